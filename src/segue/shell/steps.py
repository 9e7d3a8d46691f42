"""What each simple command of a script runs, and in which folder.

Every `cd` is taken to have run and succeeded.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from segue.model.files import is_absolute
from segue.shell.syntax import Command, Span, parse, program_of, without_lead

LONGEST_PATH = 4096
MOVERS = ("cd", "pushd", "set-location")

_DEEPEST = 3
_SHELLS = ("sh", "bash", "zsh", "dash")
_PREFIXES = ("sudo", "doas", "env", "command", "builtin", "exec", "time", "timeout")
_HIDDEN = ("~", "$", "`")
_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\})(?=/|$)")


class Place(NamedTuple):
    path: str
    # Not if it depends on a variable. `path` is then the best guess.
    is_known: bool = True

    def at(self, word: str) -> "Place":
        """What a command that runs here means by `word`."""
        word = _expanded(word)
        path = word if is_absolute(word) else posixpath.join(self.path, word)
        is_known = is_absolute(word) or (self.is_known and not word.startswith(_HIDDEN))
        return Place(posixpath.normpath(path), is_known)


class Step(NamedTuple):
    command: Command
    program: str
    arguments: list[str]
    # For a `cd`, the one that it goes to.
    folder: Place
    # What the command's spans refer to: the whole script, or one that was given to `sh -c`.
    script: str
    # Where the latter stands in the former.
    quoted_at: Span | None

    @property
    def operands(self) -> list[str]:
        return [word for word in self.arguments if not word.startswith("-")]

    def outputs(self) -> list[Place]:
        """The files that it is redirected to, or that `tee` is given."""
        words = [self.command.writes_to, *(self.operands if self.program == "tee" else ())]
        return [self.folder.at(x) for x in words if x and not x.startswith("/dev/")]


class _Shell(NamedTuple):
    folder: Place
    previous: Place
    # Where `popd` goes back to.
    pushed_from: "_Shell | None" = None

    def after(self, command: Command, program: str, arguments: list[str]) -> "_Shell":
        if program == "popd" and self.pushed_from:
            return self.pushed_from._replace(previous=self.folder)
        if program not in MOVERS:
            return self
        word = _expanded(arguments[-1] if arguments else "~")
        folder = self.previous if word == "-" else self.folder.at(word)
        if command.has_substitution or word.startswith(_HIDDEN) or len(folder.path) > LONGEST_PATH:
            # Most often, such a `cd` goes to where the command is already.
            folder = self.folder._replace(is_known=False)
        return _Shell(folder, self.folder, self if program == "pushd" else self.pushed_from)


def steps(script: str, folder: str) -> Iterator[Step]:
    return _steps(script, Place(folder), None, 0)


def _steps(script: str, start: Place, quoted_at: Span | None, depth: int) -> Iterator[Step]:
    shells: dict[Command | None, _Shell] = {None: _Shell(start, start._replace(is_known=False))}
    for command in parse(script):
        program, arguments = _invocation(command.words)
        own = command.subshell
        shell = shells[own.subshell] if own and own not in shells else shells[own]
        shell = shells[own] = shell.after(command, program, arguments)
        yield Step(command, program, arguments, shell.folder, script, quoted_at)
        if program in _SHELLS and depth < _DEEPEST and (inner := _inline_script(arguments)):
            span = command.spans[inner - len(arguments)]
            yield from _steps(arguments[inner], shell.folder, quoted_at or span, depth + 1)


def _expanded(word: str) -> str:
    home = _HOME.match(word)
    return posixpath.expanduser("~") + word[home.end() :] if home else word.removeprefix("$PWD/")


def _invocation(words: list[str]) -> tuple[str, list[str]]:
    words = without_lead(words)
    previous = ""
    for index, word in enumerate(words):
        is_option = word[:1] in "-0123456789" or "=" in word or previous in ("-u", "-g")
        if program_of(word) not in _PREFIXES and not (index and is_option):
            return program_of(word), words[index + 1 :]
        previous = word
    return "", []


def _inline_script(arguments: list[str]) -> int | None:
    """Which argument follows `-c`."""
    options = enumerate(arguments[:-1], start=1)
    return next((n for n, word in options if re.fullmatch("-[a-z]*c[a-z]*", word)), None)
