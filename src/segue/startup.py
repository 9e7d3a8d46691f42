"""Loading two libraries without the imports that Segue has no use for."""

import sys
from importlib import import_module
from types import SimpleNamespace


def load_argparse() -> None:
    """Segue has no translations, and loading and searching for them takes 3 ms."""
    untranslated = SimpleNamespace(
        gettext=lambda message: message, ngettext=lambda one, many, n: one if n == 1 else many
    )
    _load("argparse", "gettext", untranslated)


def load_msgspec() -> None:
    """It loads this if it can, for 10 ms, and needs nothing of it from Python 3.11 on."""
    _load("msgspec", "typing_extensions", None)


def _load(library: str, unwanted: str, stand_in: object) -> None:
    if sys.modules.keys().isdisjoint({library, unwanted}):
        sys.modules[unwanted] = stand_in  # type: ignore[assignment]
        try:
            import_module(library)
        finally:
            del sys.modules[unwanted]
