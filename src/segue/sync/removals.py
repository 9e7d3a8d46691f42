"""Carrying one's own erasures and withdrawals to the workspace, again if a restore undoes them."""

from segue.store import ledger
from segue.sync.client import Refused
from segue.sync.link import Link, in_parallel
from segue.sync.state import State
from segue.wire.messages import Removal


def erased_ids() -> set[str]:
    return {session for session, cut in ledger.cuts().items() if cut.reason == ledger.ERASED}


def due(state: State, member: str) -> list[Removal]:
    erased = erased_ids()
    withdrawn = {
        (repository, id): at for repository, id, at in state.rows("SELECT * FROM withdrawals")
    }
    removals = []
    for listing in state.listings("author = ? AND standing != 'erased'", member):
        place = listing.repository, listing.id
        if listing.id in erased:
            removals.append(Removal(*place, "erased"))
        # An upload after the withdrawal is another device's, and its user's choice.
        elif (
            listing.head and place in withdrawn and listing.sequence < (withdrawn[place] or 1 << 62)
        ):
            removals.append(Removal(*place, "withdrawn"))
    return removals


def carry_out(link: Link) -> None:
    state = link.state
    with in_parallel(link.client.remove, due(state, link.account.member)) as answers:
        for removal, answer in answers:
            place = removal.repository, removal.id
            try:
                listing = answer.result()
            except Refused as refusal:
                if not refusal.is_missing:
                    raise
                state.rows(
                    "UPDATE listings SET weight = NULL WHERE (repository, id, author) = (?, ?, ?)",
                    *place,
                    link.account.member,
                )
                continue
            with state.database:
                state.put_own(listing)
                state.mark_handled([listing])
                told = "UPDATE withdrawals SET sequence = ? WHERE (repository, id) = (?, ?)"
                state.rows(told, listing.sequence, *place)
