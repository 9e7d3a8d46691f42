"""What Copilot CLI keeps beside a session's events: its name and its to-dos."""

import os
import re
from contextlib import suppress

from msgspec.json import Decoder

from segue.agents.copilot import DATABASE, WORKSPACE
from segue.agents.reading import Problems, UnrecognisedLog
from segue.agents.shared.database import as_text, read_only, tables
from segue.agents.shared.jsonl import decode_leniently
from segue.model.events import Todo

# A key at the margin, and its value with the indented lines that continue it.
_FIELD = re.compile(r"^(\w+): *(.*(?:\n(?:[ \t].*)?$)*)", re.MULTILINE)
_STRING = Decoder(str)


def workspace(folder: str) -> dict[str, str]:
    """The fields of `workspace.yaml`, a flat mapping of scalars, each on one line."""
    path = os.path.join(folder, WORKSPACE)
    with suppress(FileNotFoundError), open(path, encoding="utf-8-sig", errors="replace") as file:
        return {name: _scalar(value) for name, value in _FIELD.findall(file.read())}
    return {}


def _scalar(value: str) -> str:
    if value.startswith(("|", ">")):
        return _folded(value.partition("\n")[2])
    value = _folded(value)
    if value.startswith("'"):
        return value[1:-1].replace("''", "'")
    if value.startswith('"'):
        return decode_leniently(value, _STRING) or value[1:-1]
    return "" if value in ("null", "~") else value


def _folded(text: str) -> str:
    return " ".join(filter(None, map(str.strip, text.split("\n"))))


def todos(folder: str, problems: Problems) -> list[Todo] | None:
    """The model can alter this database, so an unknown schema is counted and not raised."""
    try:
        with read_only(os.path.join(folder, DATABASE)) as database:
            if "todos" in tables(database):
                columns = ", ".join(map(as_text, ("id", "title", "status")))
                rows = database.execute(f"SELECT {columns} FROM todos ORDER BY rowid")
                return [Todo(name, text, status != "done") for name, text, status in rows]
    except FileNotFoundError:
        pass
    except UnrecognisedLog:
        problems.unknown(DATABASE)
    return None
