"""The states of Copilot CLI's sessions.

Events come from extension.mjs while it is attached to the session. Copilot loads extensions only for the foreground
session, and only with `--experimental`. Otherwise the events are read from the session's log whenever a hook runs. Most
hook events have no name, and are told apart by their fields.
"""

import time

from popup_broker.hosts.common.events import text_of
from popup_broker.hosts.common.processes import has_flag
from popup_broker.hosts.common.scripts import RECEIPT, ScriptFollower
from popup_broker.hosts.common.tails import time_of
from popup_broker.hosts.copilot.conversation import Conversation
from popup_broker.link.follower import Event
from popup_protocol.sessions.report import SessionReport

_INHERITED = ("title", "instruction", "said", "state", "since", "activity", "progress", "first_turn_at", "last_turn")
# When taking over a session, read its log from this long before its current activity began, to include that start.
_LOG_LEAD_SECONDS = 1


class _CopilotFollower(ScriptFollower):
    def start(self) -> None:
        self._is_unattended = has_flag(self.board.defaults["pid"], "-p", "--prompt")
        self._conversations: dict[str, Conversation] = {}
        self._joined: Conversation | None = None
        self._ended_at: dict[str, float] = {}

    def inherit(self, report: SessionReport) -> None:
        """Take over a session from the previous link. `/new` starts a new link while the old session may still run."""
        since = report.activity.since - _LOG_LEAD_SECONDS if report.activity else time.time()
        talk = self._conversation(report.id, report.project, since)
        talk.session.update(**{name: getattr(report, name) for name in _INHERITED})
        talk.tail.wake()

    def on_event(self, event: Event, at: float) -> None:
        if self._is_unattended:
            return
        if "type" not in event:
            self._on_hook(event, time_of(event, at))
        elif event["type"] == RECEIPT:
            self.take_receipt(event)
        elif event["type"] == "popup.joined":
            self._joined = self._conversation(event["sessionId"], text_of(event, "cwd"), at)
            self._joined.set_joined(True)
        elif self._joined:
            self._joined.on_event(event)

    def on_input_closed(self) -> None:
        """Handle the user leaving the session: close it, or follow it through its log if it is still working."""
        talk, self._joined = self._joined, None
        if talk and talk.session.is_in_turn:
            talk.set_joined(False)
        elif talk:
            self._close(talk.session.id, time.time())

    def _on_hook(self, event: Event, at: float) -> None:
        name = event["sessionId"]
        if "reason" in event:
            self._close(name, at)
        # A subagent runs the same hooks under an id of its own, and its events are in its parent's log.
        elif event.get("agentId", "") == name or at <= self._ended_at.get(name, 0):
            for talk in self._conversations.values():
                talk.tail.wake()
        else:
            self._conversation(name, text_of(event, "cwd"), at).on_hook(event, at)

    def _conversation(self, name: str, folder: str, since: float) -> Conversation:
        if name not in self._conversations:
            self._conversations[name] = Conversation(self.loop, self.board.session(name, folder), since)
        return self._conversations[name]

    def _close(self, name: str, at: float) -> None:
        self._ended_at[name] = at
        if talk := self._conversations.pop(name, None):
            self._joined = None if talk is self._joined else self._joined
            talk.session.close()


FOLLOWER = _CopilotFollower
