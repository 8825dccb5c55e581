"""Host-independent types that describe a hook event. Each host's `read` function converts its events to these."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from popup_broker.permissions.build import Asked

Event = Mapping[str, Any]
Result = dict[str, Any]

# The agent id of the main agent, as opposed to a subagent.
MAIN = ""

# When the user answers a prompt in the window, the hook resends the event to the link, with the reply in this field.
WINDOW_REPLY = "popupReply"


class Session(NamedTuple):
    """One conversation in a host."""

    id: str
    folder: str
    name: str = ""
    # Returns the environments of the terminals that may be showing the session. It is set only if the hook's own
    # environment and parent processes may belong to another terminal.
    terminal_environments: Callable[[], list[dict[str, str]]] | None = None


class Prompt(NamedTuple):
    """A host's question or permission prompt that the user can answer in the window."""

    kind: str
    # A permission from `permissions.build`, or the arguments of another kind of request.
    request: Asked | dict[str, Any]
    # Converts the user's answer to the host's reply. If it returns None, the user must answer in the terminal.
    reply: Callable[[Result], object]
    # Identifies the tool call, so that the event for the call's end can withdraw this prompt.
    call: str = ""
    agent: str = MAIN
    # Whether the host shows the prompt in its terminal while the hook runs.
    is_in_terminal: bool = True
    # Returns whether the user has answered in the terminal. The hook polls this, because some hosts send no event.
    was_answered: Callable[[], bool] = lambda: False
    # True if a note on an approval is sent after the tool call ends (see `Meaning.pass_note`), not in the reply.
    defers_note: bool = False
    # Reloads a plain `request`, such as a plan, from its file, and returns whether the request changed.
    reread: Callable[[], bool] = lambda: False

    @property
    def arguments(self) -> dict[str, Any]:
        return self.request.arguments if isinstance(self.request, Asked) else self.request


class Ended(NamedTuple):
    """Says that a tool call, turn or session has ended, so its prompts must close. None matches any agent or call."""

    agent: str | None = MAIN
    call: str | None = None
    # True to collect only the note that the user typed with an approval, and leave the marker for a later event.
    only_takes_note: bool = False


class Meaning(NamedTuple):
    """The effect of one hook event: the new prompt to show, if any, and the earlier prompts to close."""

    session: Session
    shows: Prompt | None = None
    ends: tuple[Ended, ...] = ()
    # Takes the note that the user typed when approving a tool call, and builds the reply that gives it to the agent.
    pass_note: Callable[[str], object] | None = None


def text_of(event: Event, name: str) -> str:
    """Return the event's field if it is a string, and otherwise ""."""
    value = event.get(name)
    return value if isinstance(value, str) else ""


def is_refusal(result: Result) -> bool:
    return result.get("decision") in ("deny", "changes_requested")


def call_name(tool: str, arguments: object) -> str:
    """Return a key that identifies a tool call, for hosts whose events have no call id."""
    return json.dumps([tool, arguments], sort_keys=True)


def permission_reply(**decision: object) -> object:
    """Build the reply to a `PermissionRequest` event. Claude Code and Codex use the same format."""
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}
