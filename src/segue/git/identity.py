"""Which repository a folder is in, and who works in it."""

import os
from typing import NamedTuple

from segue.git.remotes import canonical, short_name
from segue.git.run import git, git_in_parallel


class Identity(NamedTuple):
    name: str
    root: str  # of this worktree, spelled as the folder was
    home: str  # the main checkout
    remote: str | None
    upstream: str | None


class User(NamedTuple):
    email: str | None
    name: str | None


def identify(folder: str) -> Identity | None:
    """`None` outside a repository, and without git."""
    if enclosing_checkout(folder) is None:
        return None
    places, listing = git_in_parallel(
        folder,
        ["rev-parse", "--show-toplevel", "--show-prefix", "--git-common-dir"],
        ["remote", "-v"],
    )
    if not places or places.count("\n") != 3:
        return None
    top, prefix, common, _ = places.split("\n")
    # Logs spell paths as the agent saw them, which may be through a symlink.
    spelled = os.path.join(folder, "")
    root = spelled.removesuffix(prefix).rstrip("/") if spelled.endswith("/" + prefix) else top
    common = os.path.realpath(os.path.join(folder, common))
    home = os.path.dirname(common) if os.path.basename(common) == ".git" else top
    remotes = _remotes(listing or "")
    remote = remotes.get("origin") or next(iter(remotes.values()), None)
    upstream = remotes.get("upstream")
    name = short_name(remote) if remote else os.path.basename(home)
    return Identity(name, root or "/", home, remote, upstream if upstream != remote else None)


def enclosing_checkout(folder: str) -> str | None:
    """The nearest folder at or above this one that has a `.git`. Much cheaper than asking git."""
    if not os.path.isabs(folder) or "\0" in folder:
        return None
    folder = os.path.realpath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def may_have(checkout: Identity, commit: str | None) -> bool:
    """False only for a commit that is known not to be in it."""
    return (
        not commit or git(checkout.root, "cat-file", "-e", "--end-of-options", commit) is not None
    )


def knows_branch(folder: str, branch: str) -> bool:
    """Whether the repository has the branch, here or on a remote, or has had it checked out."""
    refs = (
        git(folder, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes") or ""
    ).split()
    moves = git(folder, "log", "-g", "--format=%gs", "HEAD", "--") or ""
    return any(ref.endswith(f"/{branch}") for ref in refs) or branch in moves.split()


def user(folder: str | None) -> User:
    place = folder if folder and os.path.isdir(folder) else "/"
    entries = git(place, "config", "-z", "--get-regexp", r"^user\.(email|name)$") or ""
    settings = dict(entry.partition("\n")[::2] for entry in entries.split("\0"))
    return User(settings.get("user.email") or None, settings.get("user.name") or None)


def worktrees(folder: str) -> list[str]:
    """Including those that were deleted without telling git."""
    lines = (git(folder, "worktree", "list", "--porcelain") or "").split("\n")
    return [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]


def _remotes(listing: str) -> dict[str, str]:
    remotes = {}
    for line in listing.split("\n"):
        name, _, rest = line.partition("\t")
        url, is_fetch, _ = rest.partition(" (fetch)")
        if is_fetch and (remote := canonical(url)):
            remotes[name] = remote
    return remotes
