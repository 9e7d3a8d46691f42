"""Reading sessions from OpenCode's database, whose rows change in place.

Its other tables hold credentials: no query here may name one.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import apsw
from msgspec import Struct, field
from msgspec.json import Decoder

from segue.agents.opencode import OpenCode
from segue.agents.opencode.messages import Conversation
from segue.agents.opencode.records import MESSAGE, PART, Part
from segue.agents.reading import Problems, Reading, UnrecognisedLog
from segue.agents.shared.database import as_text, read_only, tables
from segue.agents.shared.jsonl import decode_leniently
from segue.agents.shared.loose import from_milliseconds
from segue.model.events import Event, Lineage, Start, Title, Usage
from segue.model.handoff import Origin
from segue.model.ids import session_id, short_hash

_PLACEHOLDER_TITLE = re.compile(r"(New|Child) session - \d{4}-\d\d-\d\dT")
# Rises with every change to a session. Older versions and imported sessions have none.
_SEQUENCE = "(SELECT seq FROM event_sequence WHERE aggregate_id = session.id)"
_LAST_MESSAGE = """(
    SELECT id || ':' || time_updated || (
        SELECT ':' || count(*) || ':' || total(time_updated) FROM part WHERE message_id = message.id
    ) FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1
)"""
_CREATED = "coalesce(CAST(time_created AS INTEGER), 0)"
_POSSIBLE_ORIGINALS = f"""
    SELECT {as_text("id")} FROM session
    WHERE project_id = ? AND time_created < ? AND parent_id IS NULL
    AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id AND time_created = ?)
    ORDER BY time_created DESC
"""


class _Revert(Struct):
    """An undo. The rows from here on are deleted only at the next prompt."""

    message: str = field(default="", name="messageID")
    part: str | None = field(default=None, name="partID")


class _Session(NamedTuple):
    """Named like the columns, some of which older versions lack."""

    id: str
    time_created: int
    project_id: str
    parent_id: str
    directory: str
    title: str
    revert: str
    metadata: str


class _Original(NamedTuple):
    session: str
    message: str


def sessions_in(path: str) -> Mapping[str, str | None]:
    with read_only(path) as database:
        if not (present := tables(database)):
            return {}
        if not present >= {"session", "message", "part"} or "session_v2" in present:
            raise UnrecognisedLog("the database has another schema")
        change = (
            f"coalesce({_SEQUENCE}, {_LAST_MESSAGE})"
            if "event_sequence" in present
            else _LAST_MESSAGE
        )
        version = f"CAST(concat_ws(' ', time_updated, title, revert, {change}) AS BLOB)"
        rows = database.execute(f"SELECT {as_text('id')}, {version} FROM session")
        return {name: short_hash(repr(version)) for name, version in rows}


def read(reading: Reading) -> Iterator[Event]:
    # Of two copies of a database, the one that was used last has all of the session.
    path = max(reading.paths, key=os.path.getmtime)
    # One transaction, so that a half-made change cannot look like an undo.
    with read_only(path) as database, database:
        if session := _session(database, reading.native_id):
            yield from _events(database, session, reading.problems)
            reading.missing_is_rewound = not reading.problems.unreadable_lines


def _session(database: apsw.Connection, native_id: str) -> _Session | None:
    present = {name for _, name, *_ in database.execute("PRAGMA table_info(session)")}
    texts = ", ".join(as_text(name) if name in present else "''" for name in _Session._fields[2:])
    query = f"SELECT id, {_CREATED}, {texts} FROM session WHERE id = ?"
    row = database.execute(query, (native_id,)).fetchone()
    return _Session(*row) if row else None


def _events(database: apsw.Connection, session: _Session, problems: Problems) -> Iterator[Event]:
    if not (messages := _messages(database, session.id)):
        newer = "SELECT 1 FROM session_message WHERE session_id = ? LIMIT 1"
        if "session_message" in tables(database) and database.execute(newer, (session.id,)).get:
            raise UnrecognisedLog("the session is in a newer format")
        return
    cwd = session.directory or None
    originals = _originals(database, session, messages)
    yield Start(key="start", at=from_milliseconds(session.time_created), cwd=cwd)
    if lineage := _lineage(session, originals):
        yield lineage
    if session.title and not _PLACEHOLDER_TITLE.match(session.title):
        yield Title(key="title", text=session.title)

    conversation = Conversation(cwd, problems)
    revert = decode_leniently(session.revert or "{}", Decoder(_Revert)) or _Revert()
    undone = False
    for (created, _), message_id in messages.items():
        undone = undone or (message_id == revert.message and not revert.part)
        query = "SELECT CAST(data AS BLOB) FROM message WHERE id = ?"
        data = database.execute(query, (message_id,)).get
        if message := decode_leniently(data or "", MESSAGE):
            parts = list(_parts(database, message_id, revert.part, problems))
            original = originals.get(message_id)
            key = original.message if original else message_id
            for event in conversation.events_of(key, from_milliseconds(created), message, parts):
                event.inherited = event.inherited or bool(original)
                # An undone turn's tokens still count. Those that a fork copied do not.
                is_left_out = bool(original) if isinstance(event, Usage) else undone
                if not is_left_out:
                    yield event
        else:
            problems.unreadable_lines += 1
        undone = undone or message_id == revert.message


def _messages(database: apsw.Connection, session: str) -> dict[tuple[int, int], str]:
    """The ids in order, keyed by what a fork preserves: their time, and rank within that time."""
    query = f"""SELECT {_CREATED}, {as_text("id")} FROM message
        WHERE session_id = ? ORDER BY time_created, id"""
    messages, ranks = {}, Counter[int]()
    for created, message_id in database.execute(query, (session,)):
        ranks[created] += 1
        messages[created, ranks[created]] = message_id
    return messages


def _parts(
    database: apsw.Connection, message_id: str, undone_from: str | None, problems: Problems
) -> Iterator[Part]:
    query = f"SELECT {as_text('id')}, CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
    for part_id, data in database.execute(query, (message_id,)):
        if part_id == undone_from:
            return
        part = decode_leniently(data or "", PART)
        problems.unreadable_lines += part is None
        # An empty one keeps the places, and so the keys, of the parts after it.
        yield part or Part("text")


def _originals(
    database: apsw.Connection, session: _Session, messages: dict[tuple[int, int], str]
) -> dict[str, _Original]:
    """A fork names no parent, but its copied messages keep times from before it was created."""
    created, first = session.time_created, next(iter(messages))[0]
    owners = {}
    if first < created:
        for (older,) in database.execute(_POSSIBLE_ORIGINALS, (session.project_id, created, first)):
            for place, message_id in _messages(database, older).items():
                owners[place] = _Original(older, message_id)
    return {name: owners[place] for place, name in messages.items() if place in owners}


def _lineage(session: _Session, originals: dict[str, _Original]) -> Lineage | None:
    if parent := session.parent_id:
        return Lineage(key="lineage", parent=session_id(OpenCode.name, parent), relation="subagent")
    if originals:
        parent = next(reversed(originals.values())).session
        return Lineage(key="lineage", parent=session_id(OpenCode.name, parent), relation="fork")
    origin = Origin.find(session.metadata)
    return origin.lineage() if origin else None
