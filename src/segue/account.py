"""Which workspace this device is signed in to, and what its user has agreed to share."""

import os
from typing import NamedTuple

from segue import files, paths
from segue.errors import SegueError
from segue.model.ids import short_hash

FORMAT = 1


class Account(NamedTuple):
    url: str
    member: str = ""
    # Empty after `logout`, which keeps only the URL.
    token: str = ""
    # The patterns that the user has said yes to on this device.
    confirmed: tuple[str, ...] = ()


def location() -> str:
    return paths.home("workspace.json")


def folder(author: str) -> str:
    """The archive's folder for an author. It is a hash, because an address may hold `../`."""
    return short_hash(author)


def last() -> Account | None:
    if not os.path.exists(location()):
        return None
    import json

    try:
        with open(location(), "rb") as file:
            saved = json.load(file)
        if saved.pop("format") > FORMAT:
            raise SegueError(f"{location()} is from a newer Segue. Upgrade Segue to go on.")
        return Account(**saved | {"confirmed": tuple(saved["confirmed"])})
    except (ValueError, TypeError, KeyError, AttributeError):
        raise SegueError(f"{location()} is damaged. Delete it, and run `segue login`.") from None


def signed_in() -> Account | None:
    account = last()
    return account if account and account.token else None


def require() -> Account:
    if account := signed_in():
        return account
    raise SegueError("You are not signed in to a workspace. Run `segue login`.")


def save(account: Account) -> None:
    import json

    content = json.dumps({"format": FORMAT, **account._asdict()}, indent=2)
    files.write_atomically(location(), content.encode() + b"\n")
