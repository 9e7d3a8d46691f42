"""Files that an agent wrote with `cat > FILE <<EOF`, which no log reports as an edit."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

_OPENING = r"""(?<!<)<<-?\s*['"]?(\w+)"""
_PATH = r"""("[^"]+"|'[^']+'|[^\s;&|<>]+)"""
_TARGET = r"(?:\bcat\b[^|;&>]*(?<!\d)>(>)?|\btee\s+(-a\s)?)\s*" + _PATH
# A folder that the shell would expand is unknown, and most often the one that it is in already.
_MOVE = r"""(?:^|[;&])\s*cd\s+(?!["']?[~$-])""" + _PATH
_LONGEST_COMMAND = 1000


def edits(tool: dict[str, Any], cwd: str | None) -> Iterator[dict[str, str]]:
    """From the fields of a `Tool`, those of the `Edit`s that it amounts to."""
    if tool["action"] != "shell" or tool.get("caller") == "user":
        return
    lines = iter(tool.get("text", "").split("\n"))
    folder = tool.get("folder") or cwd or ""
    for command in lines:
        for place in re.findall(_MOVE, command[:_LONGEST_COMMAND].partition("<<")[0]):
            folder = _below(folder, place)
        if opening := re.search(_OPENING, command):
            body = []
            for line in lines:
                if line.strip() == opening[1]:
                    break
                body.append(f"+{line}\n")
            if target := re.search(_TARGET, command[:_LONGEST_COMMAND]):
                change = "update" if target[1] or target[2] else "add"
                yield {
                    "path": _below(folder, target[3]),
                    "change": change,
                    "diff": "@@ whole lines @@\n" + "".join(body),
                }


def _below(folder: str, word: str) -> str:
    return posixpath.normpath(posixpath.join(folder, word.strip("\"'")))
