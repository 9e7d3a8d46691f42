"""Telling what the person entered from what Claude Code logs in the person's name."""

import re
from typing import Literal

from msgspec import Struct

from segue.agents.claude.records import Block, Line, Sender, blocks_in, text_of

# Commands of Claude Code's own that may be logged just like custom ones.
_BUILT_IN = frozenset(
    """
    /clear /compact /config /context /cost /exit /help /init /insights /login /mcp /memory /model
    /permissions /pr-comments /rename /resume /rewind /security-review /status /statusline
    """.split()  # noqa: SIM905
)
_NOT_TYPED = (
    "<local-command-",
    "<task-notification>",
    "<bash-notification>",
    "<teammate-message",
    "<user-memory-input>",
    "<user-prompt-submit-hook>",
    "Caveat: The messages below were generated",
)
_CONTEXT_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")


class Entry(Struct, frozen=True, gc=False):
    # A "command" is custom only if its expansion follows; "context" may be that expansion.
    kind: Literal["prompt", "command", "context", "shell", "output", "notice", "summary", "nothing"]
    text: str = ""


NOTHING = Entry("nothing")


def entry_of(line: Line) -> Entry:
    if line.type == "attachment":
        return _queued(line)
    if line.type != "user":
        return NOTHING
    blocks = line.blocks
    if line.is_compact_summary:
        return Entry("summary", _summary(text_of(blocks)))
    if line.is_meta:
        return NOTHING if text_of(blocks).startswith(("<", *_NOT_TYPED)) else Entry("context")
    for block in blocks:
        if block.type == "tool_result":
            return NOTHING
    if line.segue_origin or (line.prompt_source == "typed" and len(blocks) == 1):
        return Entry("prompt", text_of(blocks))
    if line.prompt_source == "system" or not _is_human(line.origin):
        return NOTHING
    return _by_wording(blocks)


def _queued(line: Line) -> Entry:
    """A prompt typed while the agent works gets no user line."""
    queued = line.attachment
    if not queued or queued.type != "queued_command" or queued.command_mode != "prompt":
        return NOTHING
    if queued.is_meta or not _is_human(queued.origin):
        return NOTHING
    entry = _by_wording(blocks_in(queued.prompt))
    return entry if entry.kind == "prompt" else NOTHING


def _is_human(origin: Sender | str | None) -> bool:
    return not isinstance(origin, Sender) or origin.kind == "human"


def _by_wording(blocks: list[Block]) -> Entry:
    text = "\n".join(filter(None, (_without_context(block.text) for block in blocks)))
    if text.startswith("[Request interrupted by user"):
        return Entry("notice", text.strip("[]"))
    if text.startswith(("<command-name>", "<command-message>")):
        return _command(text)
    if text.startswith("<bash-input>"):
        return Entry("shell", _inside("bash-input", text))
    if text.startswith(("<bash-stdout>", "<bash-stderr>")):
        streams = _inside("bash-stdout", text), _inside("bash-stderr", text)
        return Entry("output", "\n".join(filter(None, streams)))
    has_image = any(block.type == "image" for block in blocks)
    return (
        NOTHING if text.startswith(_NOT_TYPED) or not (text or has_image) else Entry("prompt", text)
    )


def _command(text: str) -> Entry:
    name = "/" + _inside("command-name", text).removeprefix("/")
    if name in _BUILT_IN or name == "/":
        return NOTHING
    typed = f"{name} {_inside('command-args', text)}".rstrip()
    return Entry("prompt" if text.startswith("<command-message>") else "command", typed)


def _without_context(text: str) -> str:
    """Editors put the open file or the selection before what was typed, or in its own block."""
    while tag := next((tag for tag in _CONTEXT_TAGS if text.startswith(f"<{tag}>")), None):
        _, closed, rest = text.partition(f"</{tag}>")
        if not closed:
            break
        text = rest.lstrip()
    return text


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]


def _summary(text: str) -> str:
    """Leave out the instructions to the model on either side."""
    summary = text.partition("\nSummary:\n")[2] or text
    ending = (
        r"\n+(?:If you need specific details from before|Please continue the conversation from)"
    )
    return re.split(ending, summary, maxsplit=1)[0].strip()
