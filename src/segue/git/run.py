"""Running git so that it sees the folder's own repository and leaves it untouched."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

_TIMEOUT = 20
# Git sets the others for its hooks, and they would redirect us to that hook's index or repository.
_KEPT_VARIABLES = {"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"}
# A log can name any folder, and a repository's config can name programs for git to run.
_OPTIONS = ["-c", "core.fsmonitor=", "-c", "log.showSignature=false", "-c", "color.ui=false"]


def git(folder: str, *arguments: str, input: str = "") -> str | None:
    """What git prints, or `None` if it fails, takes too long or is not installed."""
    return _output(_start(folder, arguments), input)


def git_in_parallel(folder: str, *commands: Sequence[str]) -> list[str | None]:
    """`git` for each list of arguments."""
    processes = [_start(folder, arguments) for arguments in commands]
    return [_output(process) for process in processes]


def _start(folder: str, arguments: Sequence[str]) -> "Popen[bytes] | None":
    from subprocess import DEVNULL, PIPE, Popen

    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name in _KEPT_VARIABLES
    }
    try:
        return Popen(
            ["git", "--no-optional-locks", *_OPTIONS, "-C", folder, *arguments],
            env=environment | {"LC_ALL": "C", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"},
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
        )
    except (OSError, ValueError):
        return None


def _output(process: "Popen[bytes] | None", input: str = "") -> str | None:
    from subprocess import TimeoutExpired

    if process is None:
        return None
    with process:
        try:
            output, _ = process.communicate(input.encode(errors="replace"), _TIMEOUT)
        except TimeoutExpired:
            return None
        finally:
            process.kill()
    return output.decode(errors="replace") if process.returncode == 0 else None
