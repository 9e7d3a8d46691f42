"""The paths that a shell command may have changed.

No log says what a command wrote. So every path that it names counts, and the folder that it runs
in, unless its program is known only to read.
"""

import os
import re

from segue.shell.steps import MOVERS, Place, steps
from segue.shell.syntax import Command, program_of

_READERS = r"cat|head|tail|nl|wc|ls|tree|stat|diff|grep|rg|jq|echo|printf|pwd|test|\[|true"
_READING = re.compile(
    rf"(?:{_READERS}|git (?:-C \S+ )?(?:status|log|diff|show|blame|grep|ls-files)"
    r"|sed -n(?!.* -i)|find(?!.* -(?:delete|exec|ok)))(?: |$)"
)
# Finds a path within an option, an assignment or another program's source.
_NAME = re.compile(r"""[^\s'"`=,;:|&<>()\[\]]+""")


def possible_writes(script: str, start: str) -> tuple[set[str], str]:
    """The paths for a script that is run in the folder `start`, and the folder that it ends in."""
    paths: set[str] = set()
    end = start
    for step in steps(script, start):
        command = step.command
        names = {command.writes_to} if command.writes_to else set()
        if command.words and step.program not in MOVERS and not _only_reads(command):
            names |= {".", *_names(step.script.text, command)}
        # From `start` too, since a `cd` may have failed or been skipped.
        paths.update(base.at(name).path for base in {Place(start), step.folder} for name in names)
        if not (command.subshell or step.script.depth):
            end = step.folder.path
    return paths, end if os.path.isdir(end) else start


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
