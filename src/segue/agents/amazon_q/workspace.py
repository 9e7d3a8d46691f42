"""Finding the folder of a history file, whose name holds only the MD5 of the folder's URI path."""

import re
from collections.abc import Iterable
from hashlib import md5
from urllib.parse import quote

from msgspec.json import Decoder

from segue.agents.shared.folders import with_ancestors
from segue.agents.shared.jsonl import decode_leniently

_NAME = re.compile(r"chat-history-([0-9a-f]{32})\.json$")
_PATH_ARGUMENT = re.compile(rb'"(?:paths?|cwd)":\s*\[?\s*("(?:[^"\\]|\\.){1,4096}")')
_STRING = Decoder(str)


def folder_named_by(history_path: str, tabs: Iterable[bytes]) -> str | None:
    """Try every folder above a path that a tool was given in any of the file's tabs."""
    if not (name := _NAME.search(history_path)):
        return None
    arguments = (argument for tab in tabs for argument in _PATH_ARGUMENT.findall(tab))
    paths = (decode_leniently(argument, _STRING) or "" for argument in arguments)
    return next((folder for folder in with_ancestors(paths) if name[1] in _hashes(folder)), None)


def _hashes(folder: str) -> set[str]:
    """Editors differ in what they percent-encode, and in the case of a drive letter."""
    paths = [folder]
    if folder[1:2] == ":":
        rest = folder[1:].replace("\\", "/")
        paths = [f"/{folder[0].lower()}{rest}", f"/{folder[0].upper()}{rest}"]
    spellings = (quote(path, safe) for path in paths for safe in ("/", "/:@!$&'()*+,;="))
    return {md5(spelling.encode(), usedforsecurity=False).hexdigest() for spelling in spellings}
