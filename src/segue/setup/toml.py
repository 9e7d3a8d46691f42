"""Adding a table to a TOML file and taking it out again, byte for byte. Used like `jsonc`."""

import re
import tomllib
from typing import Any

import tomlkit

from segue.setup.jsonc import Blanks, Path


def load(text: str) -> Any:
    return tomllib.loads(text.removeprefix("\ufeff"))


def put(text: str, path: Path, value: dict[str, Any], blanks: Blanks) -> str:
    """At the end, where it cannot come between another table and its keys."""
    group, name = map(str, path)
    if name in load(text).get(group, ()):
        text = drop(text, path, blanks)
    newline = "\r\n" if "\r\n" in text else "\n"
    table = tomlkit.dumps({group: {name: value}}).strip().replace("\n\n", "\n")
    table = table.replace("\n", newline)
    if not text.removeprefix("\ufeff"):
        changed = text + table + newline
    else:
        changed = text + newline + table + (newline if text.endswith("\n") else "")
    return _checked(changed, text, group, name, value)


def drop(text: str, path: Path, blanks: Blanks) -> str:
    group, name = map(str, path)
    key = r"""[ \t]*["']?{}["']?[ \t]*"""
    header = rf"[ \t]*\[{key.format(group)}\.{key.format(name)}[].].*"
    # Up to its last key: comments below that are about whatever follows.
    body = r"(?:(?:\n[ \t]*(?:#.*)?\r?)*\n[ \t]*[^\s#[].*)*"
    table = re.compile(rf"(?:^\r?\n)?(?:^|(?<=\A\ufeff)){header}{body}\n?", re.M)
    changed = table.sub("", text)
    if not (text.endswith("\n") or changed.endswith(text.rpartition("\n")[2])):
        changed = changed.removesuffix("\n").removesuffix("\r")
    return _checked(changed, text, group, name, None)


def _checked(changed: str, original: str, group: str, name: str, value: Any) -> str:
    """Editing by lines can misjudge TOML, so check that only this table has changed."""
    try:
        before, after = load(original), load(changed)
        before.setdefault(group, {}).pop(name, None)
        if after.setdefault(group, {}).pop(name, None) == value and before == after:
            return changed
    except tomllib.TOMLDecodeError:
        pass
    raise ValueError(f"{group} is not written as [{group}.NAME] tables")
