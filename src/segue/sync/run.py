"""One sync, under a lock of its own, so that the network never holds up a read."""

import fcntl
import os
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

from segue import account, config, files, paths
from segue.errors import SegueError
from segue.model.times import now
from segue.progress import Progress
from segue.sync import copies, feed, pull, push, removals
from segue.sync import state as states
from segue.sync.client import Client, SignedOut
from segue.sync.link import Link

_ROUNDS = 4
_CHECK_SECONDS = 3600
_FOREVER = float("inf")


def lock_file() -> str:
    return paths.home("sync.lock")


def sync(progress: Progress) -> Link:
    with files.locked(lock_file(), progress.waiting):
        return _exchange(progress, thorough=True)


def ask_for_sync() -> None:
    """Sync now. If another process is syncing, leave a request file, which makes it repeat."""
    files.open_private(_request_file()).close()
    # Checked again after the lock is released, so a request made while it was held is not missed.
    while os.path.exists(_request_file()):
        with files.open_private(paths.home("sync.turn")) as turn:
            if not _take(turn, deadline=0):
                return
            with files.locked(lock_file()):
                _exchange(Progress(), thorough=False)


def fetch(deadline: float, remotes: Collection[str], prefix: str | None) -> None:
    """Download only, starting with what is asked for. Skipped while a sync holds the lock."""
    with files.open_private(lock_file()) as lock:
        if _take(lock, deadline):
            with linked(Progress(), deadline) as link:
                for only in (remotes, None) if remotes else (None,):
                    feed.follow(link, only)
                    pull.remove_what_is_gone(link)
                    pull.fetch_near(link, remotes, prefix)


@contextmanager
def linked(progress: Progress, deadline: float = _FOREVER) -> Iterator[Link]:
    """The caller holds the lock."""
    signed_in = account.require()
    with (
        closing(states.State()) as state,
        Client(signed_in.url, signed_in.token, deadline) as client,
    ):
        link = Link(signed_in, client, state, progress)
        try:
            yield link
        except SignedOut:
            for (repository,) in state.rows("SELECT name FROM repositories"):
                feed.close(link, repository)
            copies.remove_all()
            raise SignedOut(
                f"{signed_in.url} no longer knows this device, so teammates' sessions were removed."
                " Ask for a new code, and run `segue login --code CODE`."
            ) from None
        finally:
            progress.finish()


def _exchange(progress: Progress, *, thorough: bool) -> Link:
    files.remove(_request_file())
    try:
        with linked(progress) as link:
            config.load()  # A config that cannot be read stops the sync before its first request.
            since_check = abs(time.time() - (link.state.recall("checked") or 0))
            if thorough := thorough or since_check > _CHECK_SECONDS:
                link.state.note("doubted", [])
            # The feed comes first: it tells what was erased elsewhere, and what a restore undid.
            for _ in range(_ROUNDS):
                feed.follow(link)
                pull.remove_what_is_gone(link)
                removals.carry_out(link)
                if not push.push(link):
                    break
            if thorough:
                pull.check_copies(link)
                link.state.note("checked", time.time())
            pull.fetch(link)
    except SegueError as error:
        _note_outcome(str(error))
        raise
    _note_outcome(link.problems[0] if link.problems else None)
    return link


def _note_outcome(problem: str | None) -> None:
    if account.signed_in():
        with closing(states.State()) as state:
            state.note("last_error", problem)
            state.note("last_error_at", problem and now())
            if not problem:
                state.note("last_success", now())


def _request_file() -> str:
    return paths.home("sync.request")


def _take(lock: BinaryIO, deadline: float) -> bool:
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.05)
        else:
            return True
