"""Make the pictures in docs/images from invented data. Needs tmux and Chromium.

Run it with .venv/bin/python.
"""

import io
import re
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

from environments import CHECKOUT
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

sys.path.insert(0, str(CHECKOUT))
browsers, invented, machines, terminals = (
    import_module(f"tests.support.{name}")
    for name in ("browser", "invented", "machine", "terminal")
)

IMAGES = CHECKOUT / "docs/images"
COLUMNS, ROWS = 120, 20
PALETTE = "1a1d20 f58a84 6fd08c e8b662 88b6f8 cd9df2 5ccfc0 e4e6e8 8d959d"
WINDOW = """<meta charset="utf-8"><body style="background: {background}; color: {foreground}">
    <pre style="width: max-content; padding: 22px 24px; font: 15px/22px 'JetBrains Mono', monospace"
    >{code}</pre>"""


def picker(machine: Any, page: Any) -> None:
    with terminals.Terminal(machine, *machines.SEGUE, "resume", size=(COLUMNS, ROWS)) as terminal:
        terminal.wait_for("Resume", "To do")
        screen = terminal.coloured_screen()
    colours = [(r, g, b) for r, g, b in map(bytes.fromhex, PALETTE.split())]
    theme = TerminalTheme(colours[0], colours[7], colours[:8], [colours[8], *colours[1:8]])
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    # Rich cannot reverse the default colours.
    screen = re.sub(r"\x1b\[(0;)?7m(\x1b\[[34]9m)*", "\x1b[0;30;47m", screen)
    console.print(Text.from_ansi(screen.rstrip()), no_wrap=True)
    page.set_content(console.export_html(theme=theme, code_format=WINDOW, inline_styles=True))
    page.locator("pre").screenshot(path=IMAGES / "picker.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, browsers.chromium() as browser:
        machine = machines.Machine(Path(folder))
        session = invented.furnish(machine)
        page = browser.new_page(viewport={"width": 1240, "height": 988}, locale="en-GB")
        picker(machine, page)
        with browsers.viewer(machine) as url:
            page.goto(f"{url}s/{session.id}")
            page.screenshot(path=IMAGES / "session.png")


if __name__ == "__main__":
    main()
