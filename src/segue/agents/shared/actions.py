"""What kind of action a tool call is, and the text that is kept for it."""

from collections.abc import Mapping

from segue.agents.shared import loose
from segue.agents.shared.tools import describe
from segue.model.events import Action


def by_tool_name(names: Mapping[Action, str]) -> dict[str, Action]:
    """Invert a table of each action's tools, whose names are separated by spaces."""
    return {name: action for action, listed in names.items() for name in listed.split()}


def call_text(action: Action, arguments: loose.Object) -> str:
    return loose.text(arguments, "command") if action == "shell" else describe(arguments)
