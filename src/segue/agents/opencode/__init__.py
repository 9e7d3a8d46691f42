"""OpenCode."""

import os
from collections.abc import Sequence

from segue.agents.base import Agent, Reader, Writer, relocated
from segue.agents.shared.locations import within

# The OpenCode agent and provider that imported messages name. Unlike ids, these survive a fork.
IMPORTER = "segue-handoff"


class OpenCode(Agent):
    name = "opencode"
    title = "OpenCode"
    below_home = (".local/share/opencode",)
    executables = ("opencode",)
    budget = 40_000
    presence_variable = "OPENCODE"
    relocation_variables = ("XDG_DATA_HOME", "OPENCODE_DB")

    @property
    def patterns(self) -> tuple[str, ...]:  # type: ignore[override]
        # Builds from other release channels add the channel to the name.
        names = {"opencode.db", "opencode-*.db", os.path.basename(database())}
        return tuple(name + suffix for name in sorted(names) for suffix in ("", "-wal"))

    def roots(self) -> list[str]:
        return sorted({_data_folder(), os.path.dirname(database())})

    def reader(self) -> Reader:
        from segue.agents.opencode import reader

        return reader

    def writer(self) -> Writer:
        from segue.agents.opencode import writer

        return writer

    def resume_arguments(self, native_id: str, logs: Sequence[str]) -> list[str] | None:
        # OPENCODE_DB hides the usual databases from it.
        found = database() in logs if os.environ.get("OPENCODE_DB") else within(self.roots(), logs)
        return ["--session", native_id] if found else None

    def caveats(self) -> list[str]:
        old_sessions = os.path.join(_data_folder(), "storage", "session")
        if os.path.isdir(old_sessions) and not os.path.exists(database()):
            return ["Its history is in the JSON files of an old version. Run a current one once."]
        return []


def database() -> str:
    name = os.environ.get("OPENCODE_DB") or "opencode.db"
    return os.path.abspath(os.path.join(_data_folder(), name))


def _data_folder() -> str:
    """The same on Linux, macOS and Windows."""
    return os.path.join(relocated("XDG_DATA_HOME", "~/.local/share"), "opencode")
