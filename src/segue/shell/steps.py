"""What each simple command of a script runs, and in which folder.

Every `cd` is taken to have run and succeeded.
"""

import ntpath
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from segue.model.files import is_absolute, is_windows
from segue.shell.syntax import Command, Span, parse, program_of, without_lead

LONGEST_PATH = 4096
MOVERS = ("cd", "pushd", "set-location")

_DEEPEST = 3
_SHELLS = ("sh", "bash", "zsh", "dash", "pwsh", "powershell", "cmd", "nix-shell")
_SCRIPT_OPTION = re.compile(r"(?i:-command|/c)|--run|--command|-[a-z]*c[a-z]*")
_PREFIXES = ("sudo", "doas", "env", "command", "builtin", "exec", "time", "timeout")
_HIDDEN = ("~", "$", "`")
_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\})(?=/|$)")


class Place(NamedTuple):
    path: str
    # Not if it depends on a variable. `path` is then the best guess.
    is_known: bool = True

    def at(self, word: str) -> "Place":
        """What a command that runs here means by `word`. Its `..` may follow a link."""
        word = _expanded(word)
        path = word if is_absolute(word) else posixpath.join(self.path, word)
        is_known = is_absolute(word) or (self.is_known and not word.startswith(_HIDDEN))
        return Place(path, is_known)

    def normalised(self) -> "Place":
        flavour = ntpath if is_windows(self.path) else posixpath
        return self._replace(path=flavour.normpath(self.path))


class Script(NamedTuple):
    """The whole one, or one that a command of it runs."""

    text: str
    depth: int = 0
    # Where it starts in the whole one or, if it is escaped there, the word that holds it.
    position: int | Span = 0

    def locate(self, span: Span) -> Span:
        """The part of the whole script that holds this part."""
        if isinstance(self.position, int):
            return self.position + span[0], self.position + span[1]
        return self.position

    def inner(self, text: str, span: Span) -> "Script":
        start = self.text.find(text, *span)
        if start >= 0 and isinstance(self.position, int):
            return Script(text, self.depth + 1, self.position + start)
        return Script(text, self.depth + 1, self.locate(span))


class Step(NamedTuple):
    command: Command
    program: str
    arguments: list[str]
    # For a `cd`, the one that it goes to.
    folder: Place
    # What the command's spans refer to.
    script: Script

    def outputs(self) -> list[Place]:
        """The files that it is redirected to, or that `tee` is given."""
        words = [self.command.writes_to]
        if self.program == "tee":
            words += (word for word in self.arguments if not word.startswith("-"))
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
        words = (x for x in arguments if x == "-" or not (x.startswith("-") or x == "/d"))
        word = _expanded(next(words, "~"))
        folder = self.previous if word == "-" else self.folder.at(word).normalised()
        is_hidden = word.startswith(_HIDDEN) or (command.has_substitution and word[-1:] != "/")
        if is_hidden or len(folder.path) > LONGEST_PATH:
            # Most often, such a `cd` goes to where the command is already.
            folder = self.folder._replace(is_known=False)
        elif command.has_substitution:
            folder = folder._replace(is_known=False)
        return _Shell(folder, self.folder, self if program == "pushd" else self.pushed_from)


def steps(script: str, folder: str) -> Iterator[Step]:
    return _steps(Script(script), Place(folder))


def _steps(script: Script, start: Place) -> Iterator[Step]:
    shells: dict[Command | None, _Shell] = {None: _Shell(start, start._replace(is_known=False))}
    for command in parse(script.text):
        program, arguments = _invocation(command.words)
        own = command.subshell
        shell = shells[own.subshell] if own and own not in shells else shells[own]
        shell = shells[own] = shell.after(command, program, arguments)
        yield (step := Step(command, program, arguments, shell.folder, script))
        for text, span in _inner_scripts(step) if script.depth < _DEEPEST else ():
            yield from _steps(script.inner(text, span), shell.folder)


def _inner_scripts(step: Step) -> Iterator[tuple[str, Span]]:
    """Those given to a shell, and substitutions within double quotes."""
    command, text, is_shell = step.command, step.script.text, step.program in _SHELLS
    previous = ""
    for word, (start, end) in zip(command.words, command.spans, strict=True):
        if is_shell and _SCRIPT_OPTION.fullmatch(previous):
            yield word, (start, end)
        elif (opening := text.find('"$(', start, end)) >= 0 and text[end - 1] == '"':
            yield text[opening + 1 : end - 1], (start, end)
        previous = word
    for span in command.inputs if is_shell else ():
        yield text[slice(*span)], span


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
