"""What this device knows of the workspace, and how far it has got with it.

Losing it costs traffic and no data: the feed is read again, and sessions are merged by key.
"""

import json
import os
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import quote

import apsw

from segue import files, paths
from segue.errors import SegueError
from segue.store.index import DAMAGED
from segue.wire.messages import Listing

FORMAT = 1

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, json TEXT) WITHOUT ROWID;
-- Those the member can read. `checksum` last matched the server's, or is NULL after an upload.
CREATE TABLE IF NOT EXISTS repositories (
    name TEXT PRIMARY KEY, cursor INTEGER, checksum INTEGER
) WITHOUT ROWID;
-- The feed. `weight` is NULL for a session that a restored server no longer has.
-- `handled` is the newest sequence that the archive reflects, so an older one changes nothing.
CREATE TABLE IF NOT EXISTS listings (
    repository TEXT, author TEXT, id TEXT, upstream TEXT, standing TEXT, head TEXT,
    created INTEGER, sequence INTEGER, weight INTEGER, handled INTEGER DEFAULT 0,
    PRIMARY KEY (id, author, repository)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS weights ON listings (repository, weight);
CREATE INDEX IF NOT EXISTS by_author ON listings (author);
CREATE INDEX IF NOT EXISTS unhandled ON listings (sequence) WHERE sequence > handled;
-- How much of each transcript here the workspace had, when its head was this.
CREATE TABLE IF NOT EXISTS sent (
    id TEXT PRIMARY KEY, repository TEXT, generation TEXT, size INTEGER, head TEXT
) WITHOUT ROWID;
-- `sequence` is NULL until the workspace has been told.
CREATE TABLE IF NOT EXISTS withdrawals (
    repository TEXT, id TEXT, sequence INTEGER, PRIMARY KEY (repository, id)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
"""
_COLUMNS = ", ".join(Listing.__struct_fields__)
_PUT = f"""
INSERT INTO listings ({_COLUMNS}, weight) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
SET upstream = excluded.upstream, standing = excluded.standing, head = excluded.head,
    created = min(created, excluded.created), sequence = excluded.sequence, weight = excluded.weight
"""


class Sent(NamedTuple):
    repository: str
    generation: str
    size: int
    head: str


def location() -> str:
    return paths.home("sync.db")


class State:
    def __init__(self, *, read_only: bool = False) -> None:
        if read_only:
            # `immutable`, because even a reader in WAL mode writes files beside the database.
            flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
            self.database = apsw.Connection(f"file:{quote(location())}?immutable=1", flags=flags)
            return
        try:
            self._open()
        except DAMAGED:
            self.close()
            for ending in ("", "-wal", "-shm"):
                files.remove(location() + ending)
            self._open()

    def _open(self) -> None:
        if not os.path.exists(location()):
            files.open_private(location()).close()
        self.database = apsw.Connection(location())
        self.database.set_busy_timeout(10_000)
        version = self.database.pragma("user_version")
        if version > FORMAT:
            raise SegueError(f"{location()} is from a newer Segue. Upgrade Segue to go on.")
        if version < FORMAT:
            self.database.pragma("journal_mode", "wal")
            self.rows(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
        self.database.pragma("synchronous", "normal")

    def close(self) -> None:
        self.database.close()

    def forget(self) -> None:
        """Forget all but the withdrawals, which may have yet to reach the workspace."""
        with self.database:
            for table in ("notes", "repositories", "listings", "sent"):
                self.rows(f"DELETE FROM {table}")
        self.rows("VACUUM")

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.database.execute(sql, values).fetchall()

    def recall(self, name: str) -> Any:
        found = self.rows("SELECT json FROM notes WHERE name = ?", name)
        return json.loads(found[0][0]) if found else None

    def note(self, name: str, value: object) -> None:
        self.rows("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, json.dumps(value))

    def listings(self, condition: str, *values: Any) -> list[Listing]:
        """Of the sessions that the workspace has."""
        sql = f"SELECT {_COLUMNS} FROM listings WHERE weight NOT NULL AND {condition}"
        return [Listing(*row) for row in self.rows(sql, *values)]

    def put(self, listings: Iterable[Listing]) -> None:
        rows = (
            (*(getattr(listing, field) for field in listing.__struct_fields__), listing.weight)
            for listing in listings
        )
        self.database.executemany(_PUT, rows)

    def put_own(self, listing: Listing) -> None:
        """Store the listing that the workspace returned for a change made here."""
        self.put([listing])
        self.rows("UPDATE repositories SET checksum = NULL WHERE name = ?", listing.repository)

    def mark_handled(self, listings: Iterable[Listing]) -> None:
        sql = (
            "UPDATE listings SET handled = max(handled, ?) WHERE (repository, author, id) = (?,?,?)"
        )
        with self.database:
            self.database.executemany(sql, ((each.sequence, *each.name) for each in listings))

    def sent(self) -> dict[str, Sent]:
        return {id: Sent(*rest) for id, *rest in self.rows("SELECT * FROM sent")}

    def mark_sent(self, session: str, sent: Sent) -> None:
        self.rows("INSERT OR REPLACE INTO sent VALUES (?, ?, ?, ?, ?)", session, *sent)

    def withdraw(self, repository: str, session: str) -> None:
        self.rows("INSERT OR REPLACE INTO withdrawals VALUES (?, ?, NULL)", repository, session)
        self.rows("DELETE FROM sent WHERE repository = ? AND id = ?", repository, session)
