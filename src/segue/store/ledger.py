"""What must not be captured, kept apart from the index because nothing could derive it again.

It holds ids and hashes, never conversation. A reason is `ERASED`, which is for good, or the branch
or repository that was excluded, which holds for as long as a setting excludes it.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

import apsw

from segue import files, paths
from segue.errors import SegueError
from segue.model.events import Copied, Event
from segue.model.ids import short_hash
from segue.privacy.masks import MASK_START

FORMAT = 1
ERASED = "erased"
_MASKED = ""

_SCHEMA = f"""
-- Nothing of this session is kept from `since` on; '' is from its start.
CREATE TABLE IF NOT EXISTS cuts (session TEXT PRIMARY KEY, since TEXT, reason TEXT) WITHOUT ROWID;
-- Events that a copy must not bring back, in any log begun since their own was.
-- `key` and `words` are hashes.
CREATE TABLE IF NOT EXISTS events (
    key TEXT, words TEXT, at TEXT, session TEXT, begun TEXT, reason TEXT,
    PRIMARY KEY (key, words)
) WITHOUT ROWID;
-- Sessions that hand on the words of an erased ancestor.
CREATE TABLE IF NOT EXISTS heirs (session TEXT PRIMARY KEY) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
"""


class Cut(NamedTuple):
    since: str
    reason: str


def location() -> str:
    return paths.home("ledger.db")


def cuts() -> dict[str, Cut]:
    return {session: Cut(*cut) for session, *cut in _rows("SELECT * FROM cuts")}


def heirs() -> set[str]:
    return {session for (session,) in _rows("SELECT * FROM heirs")}


def barred(events: Sequence[Event], session: str, begun: str) -> set[str]:
    """The keys of those events that a session, begun then, has copied from a barred one."""
    by_hash = {short_hash(event.key): event for event in events if isinstance(event, Copied)}
    sql = """SELECT key, words, at FROM events
        WHERE key IN (SELECT value FROM json_each(?1))
        AND session != ?2 AND (begun <= ?3 OR ?3 = '')"""
    found = set()
    for key, words, at in _rows(sql, json.dumps(list(by_hash)), session, begun):
        event = by_hash[key]
        is_alike = _MASKED in (words, theirs := _words_hash(event)) or words == theirs
        if is_alike and (event.inherited or event.at == at):
            found.add(event.key)
    return found


def bar(session: str, cut: Cut, begun: str, events: Iterable[Event]) -> None:
    """Cut a session, and bar its events. An erasure is never replaced."""
    with _open() as ledger, ledger:
        ledger.execute(
            "INSERT INTO cuts VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
            " SET since = excluded.since, reason = excluded.reason WHERE reason != ?",
            (session, *cut, ERASED),
        )
        ledger.executemany(
            """INSERT INTO events VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
            SET at = ?3, session = ?4, begun = ?5, reason = ?6
            WHERE reason != ?7 AND (?5 < begun OR ?6 = ?7)""",
            (
                (short_hash(e.key), _words_hash(e), e.at, session, begun, cut.reason, ERASED)
                for e in events
                if isinstance(e, Copied)
            ),
        )


def add_heirs(sessions: Iterable[str]) -> None:
    with _open() as ledger, ledger:
        ledger.executemany("INSERT OR IGNORE INTO heirs VALUES (?)", ((s,) for s in sessions))


def lift(reason: str) -> None:
    with _open() as ledger, ledger:
        for table in ("cuts", "events"):
            ledger.execute(f"DELETE FROM {table} WHERE reason = ?", (reason,))


def _words_hash(event: Copied) -> str:
    """Masked words cannot be compared: the rules may have changed between the two copies."""
    return _MASKED if MASK_START in event.words else short_hash(event.key + event.words)


def _rows(sql: str, *values: str) -> list[tuple[str, ...]]:
    if not os.path.exists(location()):
        return []
    with _open() as ledger:
        return ledger.execute(sql, values).fetchall()  # type: ignore[return-value]


@contextmanager
def _open() -> Iterator[apsw.Connection]:
    """Opened for each use, since capture's workers are forks and must not share a connection."""
    if not os.path.exists(location()):
        files.open_private(location()).close()
    try:
        with closing(apsw.Connection(location())) as ledger:
            ledger.set_busy_timeout(60_000)
            version = ledger.pragma("user_version")
            if version > FORMAT:
                raise SegueError(f"{location()} is from a newer Segue. Upgrade Segue to go on.")
            if version < FORMAT:
                ledger.execute(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
            yield ledger
    except (apsw.CorruptError, apsw.NotADBError):
        raise SegueError(
            f"{location()} is damaged, so capture is stopped. Restore it from a backup, or delete "
            "it to let erased sessions be captured again."
        ) from None
