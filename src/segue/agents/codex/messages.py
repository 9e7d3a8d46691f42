"""What was said: logged for the screen, and again, among injected text, for the model."""

import re

from segue.agents.codex.records import Item, Line, Message, Shown, decode, text_of
from segue.agents.codex.rollouts import Lines
from segue.agents.codex.state import State
from segue.model.events import Compaction, Event, Notice, Prompt, Reply, Thought
from segue.model.handoff import OWN_WORDS
from segue.model.times import timestamp

_INJECTED = (
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<user_shell_command>",
    "<user_action>",
    "<turn_aborted>",
    "<subagent_notification>",
    "<skill>",
    "<image",
    "</image>",
)
_IMPORTERS_WORDS = (OWN_WORDS, "<EXTERNAL SESSION IMPORTED>")
_SUMMARY_PREAMBLE = "Another language model started"


class Messages:
    """The messages in one file."""

    def __init__(self, state: State, lines: Lines, bare: bool) -> None:
        self._state = state
        self._lines = lines
        self._bare = bare
        self._held: Line | None = None

    def user_event(self, line: Line, at: str | None) -> list[Event]:
        shown = decode(line.payload, Shown)
        return self._shown_prompt(shown.message, at) if shown.kind in (None, "plain") else []

    def user_item(self, item: Item, at: str | None) -> list[Event]:
        has_image = any("image" in part.type for part in item.content or ())
        return self._shown_prompt(text_of(item.content) or "[image]" * has_image, at)

    def agent_event(self, line: Line, at: str | None) -> list[Event]:
        shown = decode(line.payload, Shown)
        return self._shown_reply("" if shown.questions else shown.message, at)

    def agent_item(self, item: Item, at: str | None) -> list[Event]:
        # A question tool's call is echoed as a message. A proposed plan has `text`.
        return self._shown_reply("" if item.questions else item.text or text_of(item.content), at)

    def model_message(self, line: Line, at: str | None) -> list[Event]:
        if self._state.has_events:
            return []
        message = decode(line.payload, Message)
        if message.role == "assistant":
            return self.release_prompt() + self._reply(text_of(message.content), at)
        if message.role != "user" or not _typed(message):
            return []
        earlier = self.release_prompt()
        self._state.held_prompt, self._held = self._lines.log.offset, line
        return earlier + self.release_prompt() if self._bare else earlier

    def release_prompt(self) -> list[Event]:
        """The model has answered a message that no event showed, so it was a prompt."""
        if (offset := self._state.held_prompt) is None:
            return []
        self._state.held_prompt = None
        line = self._held or self._lines.at(offset)
        return self._prompt(_typed(decode(line.payload, Message)), timestamp(line.timestamp))

    def reasoning(self, line: Line, at: str | None) -> list[Event]:
        message = decode(line.payload, Message)
        events = self.release_prompt()
        if text := text_of(message.summary or message.content, "\n\n"):
            events.append(Thought(key=self._state.next_key("thought"), at=at, text=text))
        return events

    def between_agents(self, line: Line, at: str | None) -> list[Event]:
        """A subagent's task is its prompt. Its answer is in its own session."""
        parts = decode(line.payload, Message).content or []
        heading, _, task = text_of(parts).partition("Payload:\n")
        if not heading.startswith("Message Type: NEW_TASK"):
            return []
        sealed = "".join(part.encrypted_content for part in parts)
        legible = "" if re.fullmatch(r"[\w+/=-]{40,}", sealed, re.ASCII) else sealed
        name = heading.partition("\n")[2].partition("\n")[0]
        return self._shown_prompt(task or legible or name, at)

    def compacted(self, line: Line, at: str | None) -> list[Event]:
        summary = decode(line.payload, Shown).message
        if summary.startswith(_SUMMARY_PREAMBLE):
            summary = summary.partition("\n")[2]
        return [Compaction(key=self._state.next_key("compaction"), at=at, text=summary.strip())]

    def turn_ended(self, line: Line, at: str | None) -> list[Event]:
        shown = decode(line.payload, Shown)
        error = shown.error.get("message") if isinstance(shown.error, dict) else shown.error
        text = error or shown.message or (shown.reason and f"Turn {shown.reason}")
        return [Notice(key=self._state.next_key("notice"), at=at, text=str(text))] if text else []

    def _shown_prompt(self, text: str, at: str | None) -> list[Event]:
        self._state.has_events, self._state.held_prompt = True, None
        return self._prompt(text, at)

    def _shown_reply(self, text: str, at: str | None) -> list[Event]:
        self._state.has_events = True
        return self.release_prompt() + self._reply(text, at)

    def _prompt(self, text: str, at: str | None) -> list[Event]:
        if not self._is_conversation(text):
            return []
        return [Prompt(key=self._state.next_key("prompt"), at=at, text=text)]

    def _reply(self, text: str, at: str | None) -> list[Event]:
        if not self._is_conversation(text):
            return []
        return [Reply(key=self._state.next_key("reply"), at=at, text=text, model=self._state.model)]

    def _is_conversation(self, text: str) -> bool:
        return bool(text.strip()) and not (
            self._state.imported and text.startswith(_IMPORTERS_WORDS)
        )


def _typed(message: Message) -> str:
    return text_of([p for p in message.content or () if not p.text.lstrip().startswith(_INJECTED)])
