"""The paths that a shell command may have changed.

No log says what a command wrote. So every path that it names counts, and the folder that it runs
in, unless its program is known only to read.
"""

import os
import re

from segue.privacy.shell import Command, parse, program_of

LONGEST_PATH = 4096

_READERS = r"cat|head|tail|nl|wc|ls|tree|stat|diff|grep|rg|jq|echo|printf|pwd|test|\[|true"
_READING = re.compile(
    rf"(?:{_READERS}|git (?:-C \S+ )?(?:status|log|diff|show|blame|grep|ls-files)"
    r"|sed -n(?!.* -i)|find(?!.* -(?:delete|exec|ok)))(?: |$)"
)
# Finds a path within an option, an assignment or another program's source.
_NAME = re.compile(r"""[^\s'"`=,;:|&<>()\[\]]+""")
_HOME = re.compile(r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)")


def possible_writes(script: str, start: str) -> tuple[set[str], str]:
    """The paths for a script that is run in the folder `start`, and the folder that it ends in."""
    paths: set[str] = set()
    folder = start
    for command in parse(script):
        names = {command.writes_to} if command.writes_to else set()
        if command.words[:1] in (["cd"], ["pushd"]):
            target = command.words[-1] if len(command.words) > 1 else "~"
            folder = os.path.normpath(_resolved(folder, target))
            if target == "-" or len(folder) > LONGEST_PATH:
                folder = start
        elif command.words and not _only_reads(command):
            names |= {".", *_names(script, command)}
        # From `start` too, since a subshell or `popd` may have gone back to it.
        paths.update(_resolved(base, name) for base in {start, folder} for name in names)
    return paths, folder if os.path.isdir(folder) else start


def _only_reads(command: Command) -> bool:
    line = " ".join([program_of(command.words[0]), *command.words[1:]])
    return not command.substituted and bool(_READING.match(line))


def _names(script: str, command: Command) -> set[str]:
    words = command.words
    if program_of(words[0]) == "tee":
        return {*words}
    if program_of(words[0]) in ("xargs", "while") and command.source:
        words = [*words, *command.source.words]
    in_heredocs = (name for span in command.inputs for name in _NAME.findall(script, *span))
    return {*words, *_NAME.findall(" ".join(words)), *(x for x in in_heredocs if "/" in x)}


def _resolved(folder: str, name: str) -> str:
    if home := _HOME.match(name):
        return os.path.expanduser("~") + name[home.end() :]
    return os.path.join(folder, name.removeprefix("$PWD/"))
