"""Driving a reader directly, by the protocol that capture follows.

Agents find their roots through the environment, which in a test is the scratch machine's.
"""

from collections import namedtuple
from pathlib import Path

from msgspec.structs import replace

from segue.agents import AGENTS
from segue.agents.reading import Problems, Reading, StaleCursor
from segue.model.events import Prompt, Reply, Result, Retraction, Rewindable, Todos, Usage


def logs_of(agent):
    """Every log that capture would give this agent's reader. It names a database for its `-wal`."""
    roots, patterns = AGENTS[agent].roots(), AGENTS[agent].patterns
    found = {path for root in roots for pattern in patterns for path in Path(root).glob(pattern)}
    return sorted({str(path).removesuffix("-wal") for path in found if path.is_file()})


def sessions_of(agent):
    """Each native id, with the files that name it."""
    sessions = {}
    for path in logs_of(agent):
        for native_id in AGENTS[agent].reader().sessions_in(path):
            sessions.setdefault(native_id, []).append(path)
    return sessions


class Follower:
    """One session, read again and again from the cursor as its logs change."""

    def __init__(self, agent, native_id):
        self.agent, self.native_id = agent, native_id
        self.cursor = None
        self.problems = Problems()  # of the latest reading
        self.restarts = 0  # how often the cursor was stale
        self._live = {}

    @property
    def events(self):
        return list(self._live.values())

    def catch_up(self):
        """Read what is new, and return all live events."""
        if paths := sessions_of(self.agent).get(self.native_id):
            try:
                self._read(Reading(self.native_id, paths, self.cursor))
            except StaleCursor:
                assert self.cursor is not None, "a reading without a cursor cannot be stale"
                self.restarts += 1
                self._read(Reading(self.native_id, paths))
        return self.events

    def _read(self, reading):
        events = list(AGENTS[self.agent].reader().read(reading))
        keys = {event.key for event in events}
        assert len(keys) == len(events), "a key was yielded twice in one reading"
        assert not any(event.revised for event in events)
        if reading.missing_is_rewound:
            self._retract(
                e.key for e in self.events if isinstance(e, Rewindable) and e.key not in keys
            )
        for event in events:
            if isinstance(event, Retraction):
                self._retract(event.keys)
            else:
                self._live[event.key] = event
        self.cursor, self.problems = reading.cursor, reading.problems

    def _retract(self, keys):
        for key in keys:
            self._live.pop(key, None)


def follow(log):
    return Follower(log.agent, log.native_id)


def read(log):
    """The live events of one fresh reading of a scripted log."""
    return follow(log).catch_up()


def read_all(agent):
    """The live events of every session that has any, by native id."""
    sessions = {name: Follower(agent, name).catch_up() for name in sessions_of(agent)}
    return {name: events for name, events in sessions.items() if events}


def read_in_pieces(log, cuts):
    """Let an append-only log grow again from nothing, reading it at each of these sizes."""
    whole, follower = log.path.read_bytes(), follow(log)
    for size in [*sorted(cuts), len(whole)]:
        log.path.write_bytes(whole[:size])
        follower.catch_up()
    return follower.events


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def texts(kind, events):
    return [event.text for event in only(kind, events)]


def said(events):
    """The prompts and replies, in order."""
    return texts(Prompt | Reply, events)


def tokens(events):
    """Uncached input, output, cache reads and cache writes."""
    fields = ("input", "output", "cache_read", "cache_write")
    return tuple(sum(getattr(usage, name) for usage in only(Usage, events)) for name in fields)


def open_todos(events):
    items = {}
    for todos in only(Todos, events):
        items = items if todos.update else {}
        for item in todos.items:
            text, is_open = items.get(item.id, (None, True))
            items[item.id] = (item.text or text, is_open if item.open is None else item.open)
    return [text for text, is_open in items.values() if is_open]


Essence = namedtuple("Essence", "conversation facts tokens")


def essence(events):
    """What two ways of reading one log must agree on.

    Facts may arrive in another order than the conversation, and tokens in other instalments.
    """
    facts = {e.key: e for e in events if not isinstance(e, Rewindable | Usage)}
    conversation = [
        replace(e, tool=None) if isinstance(e, Result) else e for e in only(Rewindable, events)
    ]
    return Essence(conversation, facts, tokens(events))
