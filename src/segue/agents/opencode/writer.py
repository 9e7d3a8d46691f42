"""Creating a session through `opencode import`, since its database is not Segue's to write."""

import os
import secrets
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.json import Decoder

from segue import paths
from segue.agents.base import Written, relocated
from segue.agents.opencode import IMPORTER, database
from segue.agents.shared.jsonl import decode_leniently
from segue.errors import SegueError
from segue.files import remove, write_atomically
from segue.model.handoff import Handoff
from segue.text import one_line

_TIMEOUT_SECONDS = 120
_NO_TOKENS = {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}


class _Config(Struct):
    model: str = ""


class _Choices(Struct):
    recent: list[dict[str, str]] = []


def write(handoff: Handoff) -> Written:
    native_id = f"ses_{secrets.token_hex(13)}"
    # Messages are dated a millisecond apart and in the past, so new ones sort after them.
    created = int(time.time() * 1000) - len(handoff.turns)
    info = {
        "id": native_id,
        "slug": native_id,
        "title": handoff.title,
        "version": "0",
        "time": {"created": created, "updated": created + len(handoff.turns)},
        "metadata": {"segue": handoff.origin.mark},
    }
    messages = list(_messages(handoff, native_id, created, _default_model(handoff.cwd)))
    draft = paths.handoffs(f"{native_id}.json")
    write_atomically(
        draft, msgspec.json.encode({"info": info, "messages": messages}), durable=False
    )
    try:
        answer = _run(handoff.cwd, "import", draft)
    finally:
        remove(draft)
    if f"Imported session: {native_id}" not in answer:
        raise SegueError(f"`opencode import` did not take the session: {one_line(answer)}")
    return Written(native_id, database())


def _messages(handoff: Handoff, session: str, created: int, model: str) -> Iterator[object]:
    """They name an unknown agent, so OpenCode uses its default agent and its permissions."""
    provider_id, _, model_id = model.partition("/")
    previous = ""
    for number, turn in enumerate(handoff.turns):
        # These sort before the ids that OpenCode makes.
        suffix, at = f"{number:012x}{session[-14:]}", created + number
        message_id = f"msg_{suffix}"
        info: dict[str, object] = {"id": message_id, "sessionID": session, "role": turn.role}
        info |= {"agent": IMPORTER, "time": {"created": at}}
        if turn.role == "user":
            info["model"] = {"providerID": provider_id, "modelID": model_id}
        else:
            info |= {
                "time": {"created": at, "completed": at},
                "parentID": previous,
                "providerID": IMPORTER,
                "modelID": IMPORTER,
                "mode": IMPORTER,
                "path": {"cwd": handoff.cwd, "root": handoff.cwd},
                "cost": 0,
                "tokens": _NO_TOKENS,
                "finish": "stop",
            }
        part = {"id": f"prt_{suffix}", "sessionID": session, "messageID": message_id}
        yield {"info": info, "parts": [part | {"type": "text", "text": turn.text}]}
        previous = message_id


def _default_model(cwd: str) -> str:
    """`opencode run` goes on with the model of the last prompt, so that has to be the user's."""
    config = decode_leniently(_run(cwd, "debug", "config"), Decoder(_Config))
    if config and config.model:
        return config.model
    available = _run(cwd, "models").split()
    return next((model for model in _recent_models() if model in available), "".join(available[:1]))


def _recent_models() -> Iterator[str]:
    path = os.path.join(relocated("XDG_STATE_HOME", "~/.local/state"), "opencode", "model.json")
    with suppress(OSError), open(path, "rb") as file:
        for choice in (decode_leniently(file.read(), Decoder(_Choices)) or _Choices()).recent:
            yield f"{choice.get('providerID')}/{choice.get('modelID')}"


def _run(cwd: str, *arguments: str) -> str:
    if (program := shutil.which("opencode")) is None:
        raise SegueError(
            "OpenCode is not installed, and only it can write its sessions. "
            "Put `opencode` on your PATH, or choose another agent with --to."
        )
    command = f"`opencode {arguments[0]}`"
    try:
        done = subprocess.run(
            [program, *arguments],
            cwd=cwd,
            env=os.environ | {"PWD": cwd, "NO_COLOR": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SegueError(f"{command} did not run: {error}. Check that OpenCode starts.") from error
    if done.returncode:
        cause = one_line(done.stderr) or f"exit status {done.returncode}"
        raise SegueError(f"{command} failed: {cause}. Check that OpenCode starts in {cwd}.")
    return done.stdout
