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
    # Makes the host's reply from the result of an answered request. None leaves the prompt to the terminal.
    reply: Callable[[Result], object]
    # Identifies the tool call, so that the event for the call's end can withdraw this prompt.
    call: str = ""
    agent: str = MAIN
    # Whether the host shows the prompt in its terminal while the hook runs.
    is_in_terminal: bool = True
    # Whether the prompt was answered in the terminal. The hook polls this, for hosts that send no event for it.
    was_answered: Callable[[], bool] = lambda: False
    # True if a note on an approval is sent after the tool call ends (see `Meaning.pass_note`), not in the reply.
    defers_note: bool = False
    # For requests other than permissions: reloads `request` from its file, and returns whether it changed.
    reread: Callable[[], bool] = lambda: False

    @property
    def arguments(self) -> dict[str, Any]:
        return self.request.arguments if isinstance(self.request, Asked) else self.request


class Ended(NamedTuple):
    """Says that a tool call, turn or session has ended, so its prompts must close. None matches any agent or call."""

    agent: str | None = MAIN
    call: str | None = None
    only_takes_note: bool = False


class Meaning(NamedTuple):
    """What one event shows in the window, and which earlier prompts it ends."""

    session: Session
    shows: Prompt | None = None
    ends: tuple[Ended, ...] = ()
    # Builds the hook reply that gives the agent the note which the user typed when allowing the finished call.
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
