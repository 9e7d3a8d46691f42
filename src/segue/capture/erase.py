"""Erasing sessions for good, with every copy of their words that Segue holds."""

import os
from collections.abc import Sequence

from segue import config, files, paths
from segue.capture import catch_up_locked, exclusively, watchlist
from segue.capture.policy import Policy, without_barred
from segue.model.events import Event
from segue.progress import Progress
from segue.store import archive, catalog, indexer, layout, ledger
from segue.store.archive import Session
from segue.store.catalog import Entry
from segue.store.index import Index
from segue.store.ledger import ERASED, Cut


def erase(entries: Sequence[Entry], progress: Progress) -> None:
    """The ledger is written first, so the next capture finishes an erasure that was cut short."""
    settings = config.load()
    with exclusively(progress) as index:
        # Turns that were not captured yet have to be barred too.
        catch_up_locked(index, settings, progress)
        with index.unsettled(watchlist.signature(settings)):
            for entry in with_subagents(index, entries):
                bar(index, entry)
            enforce(index, Policy(settings))
        index.scrub()


def with_subagents(index: Index, entries: Sequence[Entry]) -> list[Entry]:
    """The sessions as the index has them now, each followed by its subagents at any depth."""
    found: dict[str, Entry] = {}
    waiting = [now for entry in entries for now in catalog.where(index, "name = ?", entry.name)]
    for entry in waiting:
        if found.setdefault(entry.name, entry) is entry:
            below = "parent = ? AND relation = 'subagent' AND owner = ?"
            waiting += catalog.where(index, below, entry.id, entry.owner)
    return list(found.values())


def bar(index: Index, entry: Entry) -> None:
    """Note in the ledger that neither the session nor a copy of its turns is to come back."""
    session = Session.load(entry.name) or Session(entry.name)
    own = (event for event in session.as_written() if not event.inherited)
    ledger.add_heirs(descendant.id for descendant in catalog.descendants(index, entry.id))
    ledger.bar(entry.id, Cut("", ERASED), session.digest.begun, own)


def enforce(index: Index, policy: Policy) -> None:
    """Remove whatever the ledger says is erased and the store still has."""
    erased = set(filter(policy.is_erased, policy.cuts))
    for name, session_id in index.rows("SELECT name, id FROM sessions") if erased else ():
        if session_id in erased:
            remove(index, name)
        elif session_id in policy.heirs and (session := Session.load(name)):
            _disinherit(index, session, policy)
    for name in os.listdir(paths.handoffs()) if os.path.isdir(paths.handoffs()) else ():
        if not {*name.split("-")}.isdisjoint(erased | policy.heirs):
            files.remove(paths.handoffs(name))


def remove(index: Index, name: str) -> None:
    """Take a session out of the store, without barring it. The index is scrubbed afterwards."""
    layout.remove(name)
    indexer.remove(index, name)
    index.remember("needs_scrub", True)


def _disinherit(index: Index, session: Session, policy: Policy) -> None:
    digest = session.digest

    def kept(events: list[Event]) -> list[Event]:
        return without_barred(events, digest.id, digest.begun, digest.lineage, policy)

    stored = (events for _, events in session.stored_frames())
    if any(kept(events) != events for events in stored):
        session.rewrite(
            event for batch in archive.batches(session.events()) for event in kept(batch)
        )
        indexer.update(index, session)
        index.remember("needs_scrub", True)
