"""Where, below the home folder, editors and some agents keep their files on this system."""

import sys

_MACOS = "Library/Application Support"
CONFIG, DATA = (_MACOS, _MACOS) if sys.platform == "darwin" else (".config", ".local/share")
