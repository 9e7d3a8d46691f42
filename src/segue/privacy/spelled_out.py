"""Files whose contents a command spells out, as `cat > FILE <<EOF` and `echo … >> FILE` do."""

from collections.abc import Callable

from segue.shell.steps import Step, steps
from segue.shell.syntax import Command, Span

_LEFT_OUT = "[left out]"
_PRINTERS = ("echo", "printf")
_COPIERS = ("cat", "tee")


def without_contents(script: str, folder: str, is_inside: Callable[[str], object]) -> str:
    """The script, run in `folder`, without the text that it writes to files that are not inside."""
    if ">" not in script and "tee" not in script:
        return script
    writing = _writing_outside(list(steps(script, folder)), is_inside)
    spans = {step.script.locate(span) for step in writing for span in _contents(step)}
    kept, position = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            kept += [script[position:start], _LEFT_OUT + "\n" * script.endswith("\n", start, end)]
            position = end
    return "".join([*kept, script[position:]])


def _writing_outside(every: list[Step], is_inside: Callable[[str], object]) -> list[Step]:
    """Directly, through a pipe that only copies, or as part of a group that does."""
    found: set[Command] = set()
    for step in reversed(every):
        if not all(file.is_known and is_inside(file.path) for file in step.outputs()):
            found.add(step.command)
        if step.command in found and step.command.source and step.program in _COPIERS:
            found.add(step.command.source)
    for step in every:
        if step.command.outer in found and not step.command.writes_to:
            found.add(step.command)
    return [step for step in every if step.command in found]


def _contents(step: Step) -> list[Span]:
    """What any other program is given is its input, and not the file."""
    spans = step.command.spans
    if step.program in _PRINTERS:
        return spans[len(spans) - len(step.arguments) :]
    return step.command.inputs if step.program in _COPIERS else []
