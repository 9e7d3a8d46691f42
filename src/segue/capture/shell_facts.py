"""Commits and branch switches, as the git commands of a session show them."""

import os
import re
from collections.abc import Iterator

from segue.model.events import Checkout, Commit, Event, Result, Tool
from segue.store.archive import OWN_KEY

_GIT = r"(?:^|[;&|(\n]|\w=\S*)\s*git\s+(?:-[cC]\s+\S+\s+|--\S+\s+)*"
_COMMITS = _GIT + r"(commit|cherry-pick|revert)\b"
_SWITCHES = _GIT + r"(?:checkout|switch)\b"
_CREATES_BRANCH = _SWITCHES + r"(?:\s+-[-\w]+)*?\s+-q?[bBcC]\s+['\"]?(\w[\w./@+-]*)(?:['\"\s;&]|$)"
_ELSEWHERE = r"(?:\bcd|\bpushd|\bgit\s+-C)\s+(\"[^\"]+\"|'[^']+'|[^\s;&|]+)"
_COMMITTED = r"(?m)^\[(detached HEAD|\S+)(?: \(root-commit\))? ([0-9a-f]{7,64})\] (.*)"
_SWITCHED = r"(?m)^(?:Switched to|Already on)[a-z ]* '(\S+)'|^(HEAD is now at) [0-9a-f]{7}"


def git_facts(tool: Tool, result: Result, cwd: str | None) -> list[Event]:
    if tool.action != "shell" or "git" not in tool.text or _leaves(tool, cwd):
        return []
    return [*_switches(tool, result), *_commits(tool, result)]


def _leaves(tool: Tool, cwd: str | None) -> bool:
    """Whether the command runs in, or turns to, a folder that may be another repository."""
    here = os.path.join(cwd or "/?", "")
    for target in (".", *(path.strip("\"'") for path in re.findall(_ELSEWHERE, tool.text))):
        there = os.path.join(os.path.normpath(os.path.join(here, tool.folder or "", target)), "")
        if target[:1] in "~$" or not (there.startswith(here) or here.startswith(there)):
            return True
    return False


def _switches(tool: Tool, result: Result) -> Iterator[Checkout]:
    if "checkout" not in tool.text and "switch" not in tool.text:
        return
    if not re.search(_SWITCHES, tool.text):
        return
    branches = [name or None for name, _ in re.findall(_SWITCHED, result.text)]
    if not branches and not result.failed:
        branches = re.findall(_CREATES_BRANCH, tool.text)
    for position, branch in enumerate(branches):
        yield _on_branch(branch, f"switch:{position}", result)


def _on_branch(branch: str | None, name: str, result: Result) -> Checkout:
    return Checkout(
        key=f"{OWN_KEY}{name}:{result.key}",
        at=result.at,
        inherited=result.inherited,
        branch=branch,
        detached=branch is None,
        evidence="command",
    )


def _commits(tool: Tool, result: Result) -> Iterator[Checkout | Commit]:
    """A quiet commit has no `sha` yet. The reflog supplies it, or it is dropped."""
    if not any(word in tool.text for word in ("commit", "cherry-pick", "revert")):
        return
    if not re.search(_COMMITS, tool.text):
        return
    did_nothing = "--dry-run" in tool.text or re.search("nothing (added )?to commit", result.text)
    is_quiet = not (result.failed or did_nothing)
    printed = re.findall(_COMMITTED, result.text) or ([("", "", "")] if is_quiet else [])
    for position, (branch, sha, subject) in enumerate(printed):
        if branch not in ("", "detached HEAD"):
            yield _on_branch(branch, f"branch:{position}", result)
        yield Commit(
            key=f"{OWN_KEY}commit:{position}:{result.key}",
            at=result.at,
            inherited=result.inherited,
            sha=sha,
            text=subject.strip(),
        )
