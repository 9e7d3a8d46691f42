"""Following the workspace's change feed, one repository at a time."""

from collections.abc import Collection

from segue.sync import copies
from segue.sync.client import Refused, Unreachable
from segue.sync.link import Link


def follow(link: Link, only: Collection[str] | None = None) -> None:
    """Bring the listings up to date, and drop the copies of repositories that are now closed."""
    overview = link.client.overview()
    link.state.note("patterns", overview.patterns)
    known = dict(link.state.rows("SELECT name, checksum FROM repositories"))
    for repository in sorted({*overview.repositories, *known} - {*overview.undecided}):
        # One that the overview lacks is closed, or else a restore has emptied it.
        is_current = known.get(repository) == overview.repositories.get(repository, -1)
        if not is_current and (only is None or repository in only) and not read(link, repository):
            close(link, repository)


def read(link: Link, repository: str) -> bool:
    """Update the repository's listings. Returns whether the member has access to it."""
    try:
        if not _catch_up(link, repository):
            with link.state.database:
                link.state.rows(
                    "UPDATE listings SET weight = NULL WHERE repository = ?", repository
                )
                link.state.rows("UPDATE repositories SET cursor = 0 WHERE name = ?", repository)
            if not _catch_up(link, repository):
                raise Unreachable("The workspace's feed contradicts itself. Tell its admin.")
    except Refused as refusal:
        if refusal.is_missing:
            return False
        raise
    return True


def close(link: Link, repository: str) -> None:
    """Forget a repository after losing access. The member's listings stay, for erasing."""
    link.removed += copies.remove_where("remote = ?", repository)
    state, member = link.state, link.account.member
    with state.database:
        state.rows("DELETE FROM listings WHERE repository = ? AND author != ?", repository, member)
        state.rows("UPDATE listings SET handled = 0 WHERE repository = ?", repository)
        state.rows("DELETE FROM repositories WHERE name = ?", repository)


def _catch_up(link: Link, repository: str) -> bool:
    """Read the new listings. Returns whether all now add up to the server's checksum."""
    state, more = link.state, True
    known = state.rows("SELECT cursor FROM repositories WHERE name = ?", repository)
    cursor = known[0][0] if known else 0
    while more:
        page = link.client.changes(repository, cursor)
        listings = [x for x in page.listings if x.repository == repository and x.sequence > cursor]
        cursor = max((listing.sequence for listing in listings), default=cursor)
        more = page.more and bool(listings)
        with state.database:
            state.put(listings)
            state.rows(
                "INSERT OR REPLACE INTO repositories VALUES (?, ?, NULL)", repository, cursor
            )
    ((total,),) = state.rows("SELECT sum(weight) FROM listings WHERE repository = ?", repository)
    if (total or 0) != page.checksum:
        return False
    state.rows("UPDATE repositories SET checksum = ? WHERE name = ?", page.checksum, repository)
    return True
