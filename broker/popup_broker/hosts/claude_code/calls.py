"""Identifies Claude Code's tool calls."""

from popup_broker.hosts.common.events import Event, call_name

# Identify calls to these tools by name alone, because Claude Code changes their input when the user answers.
_DIALOG_TOOLS = ("AskUserQuestion", "ExitPlanMode")


def call_of(event: Event) -> str:
    """Return a key for the event's tool call, built from its name and input, because prompt events carry no call id."""
    tool = event["tool_name"]
    return call_name(tool, None if tool in _DIALOG_TOOLS else event["tool_input"])
