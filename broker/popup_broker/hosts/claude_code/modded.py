"""Follows Claude Code through popup-mcp's mod (mod.js), which also delivers the user's replies and Stop commands."""

from collections import deque
from functools import partial
from typing import NamedTuple

from popup_broker.hosts.claude_code.conversation import Conversation, text_in
from popup_broker.hosts.common.events import WINDOW_REPLY, Event, text_of
from popup_broker.link.board import Board, LiveSession
from popup_broker.link.follower import Follower
from popup_broker.link.loop import Loop
from popup_protocol.sessions.orders import Reason
from popup_protocol.sessions.report import SessionReport

# The event field that holds the project's folder. Events from mod.js have this field, and hook events do not.
_ROOT = "popupRoot"
# Wait this long before trusting "idle", which also appears between a subagent's end and the turn that follows.
_IDLE_SECONDS = 0.7
# Show a reply as queued if Claude Code has not accepted it after this long, as happens while a menu is open.
_TAKING_SECONDS = 0.5


class _Reply(NamedTuple):
    order: str
    session: str
    text: str


class ModFollower(Follower):
    """Follows Claude Code through the events that our mod sends.

    The user's replies are queued here until the turn ends, so that a refused reply is certain not to have been sent.
    """

    def __init__(self, board: Board, loop: Loop, is_attached: bool) -> None:
        super().__init__(board, loop, is_attached)
        board.defaults |= {"can_reply": True, "can_stop": True}
        self._conversations: dict[str, Conversation] = {}
        self._closed: set[str] = set()
        self._queued: deque[_Reply] = deque()
        self._replying = ""
        self._stopping: dict[str, Conversation] = {}
        self._failure: Event = {}
        self._has_seen_a_turn = False

    def inherit(self, report: SessionReport) -> None:
        """Take over a session that was followed through hooks until the mod was loaded."""
        session = self.board.session(report.id, report.project)
        self._conversations[report.id] = Conversation(session)
        kept = ("title", "instruction", "said", "first_turn_at", "last_turn")
        state = report.last_turn.ending if report.last_turn else "finished"
        session.update(state=state, **{name: getattr(report, name) for name in kept})

    def on_event(self, event: Event, at: float) -> None:
        # Ignore hook events, which duplicate the mod's, unless they report an answer given in the window.
        if _ROOT not in event and WINDOW_REPLY not in event:
            return
        name, session_id = event["hook_event_name"], event["session_id"]
        if name == "obeyed":
            self._settle(event)
        elif name == "SessionEnd":
            self._close(session_id)
        elif session_id not in self._closed or name in ("SessionStart", "turn.start"):
            self._closed.discard(session_id)
            if session_id not in self._conversations:
                self._conversations[session_id] = Conversation(self.board.session(session_id, text_of(event, _ROOT)))
            self._take(self._conversations[session_id], event)
            self._conversations[session_id].show()
        self._send_next_reply()

    def reply(self, session: LiveSession, order_id: str, text: str) -> None:
        if text.lstrip().startswith("/"):
            self.board.settle(order_id, "refused", "slash-command")
            return
        self._queued.append(_Reply(order_id, session.id, text))
        self._send_next_reply()
        delay = _TAKING_SECONDS if self._replying == order_id else 0
        self.loop.later(delay, partial(self.board.settle, order_id, "queued"))

    def stop(self, session: LiveSession, order_id: str) -> None:
        conversation = self._conversations[session.id]
        # Stop background tasks only if no turn is running, so that stopping a turn does not also kill a server that an
        # earlier turn started.
        tasks = [] if conversation.is_running else list(conversation.tasks)
        if conversation.is_running or tasks:
            self._stopping[order_id] = conversation
            self.tell_host({"order": order_id, "session": session.id, "tasks": tasks})
        else:
            self.board.settle(order_id, "refused", "no-turn")

    def _take(self, conversation: Conversation, event: Event) -> None:
        conversation.note_session(event)
        name = event["hook_event_name"]
        if name == "response" and conversation.status == "busy" and not self._has_seen_a_turn:
            # The mod was loaded in the middle of this turn, which happens when `install` updates the mod's file.
            conversation.begin_turn()
        self._has_seen_a_turn |= name.startswith("turn.")
        match name:
            case "turn.start":
                self._failure = {}
                conversation.note_prompt(text_of(event, "text"))
                conversation.begin_turn()
            case "UserPromptSubmit" if conversation.is_running:
                conversation.note_prompt(text_of(event, "prompt"))
            case "response" if conversation.is_running:
                if said := text_in(event["content"]):
                    conversation.session.update(said=said)
                for block in event["content"]:
                    if block["type"] == "tool_use":
                        conversation.begin_call(block["id"], block["name"], block["input"])
            case "command":
                # Reread the title shortly, in case the command was /rename.
                self.loop.later(_TAKING_SECONDS, conversation.read_title)
            case "Stop":
                conversation.note_tasks(event)
            case "StopFailure":
                self._failure = event
            case "turn.complete":
                self._end_turn(conversation, event)
            case "session.state":
                conversation.note_status(event["status"])
                if event["status"] == "idle":
                    self.loop.later(_IDLE_SECONDS, partial(self._check_idle, conversation))
            case "session.stop":
                conversation.session.update(needs_terminal=True)
                self._refuse_queued(conversation.session.id, "needs-terminal")
            case _:
                conversation.note(event)

    def _end_turn(self, conversation: Conversation, event: Event) -> None:
        if event["reason"] == "error":
            failure = self._failure
            conversation.end_turn("failed", text_of(failure, "last_assistant_message"), text_of(failure, "error"))
        else:
            conversation.end_turn("stopped" if event["reason"] == "aborted" else "finished", text_of(event, "answer"))

    def _check_idle(self, conversation: Conversation) -> None:
        # Clear any subagent or compaction that still appears to be running. A turn needs no such cleanup, because the
        # mod always reports its end.
        if conversation.status == "idle" and not conversation.is_running:
            conversation.fall_idle()
            conversation.show()

    def _send_next_reply(self) -> None:
        if self._queued and not self._replying and not self._conversations[self._queued[0].session].is_running:
            reply = self._queued.popleft()
            self._replying = reply.order
            self.tell_host(reply._asdict())

    def _settle(self, result: Event) -> None:
        order, drop = result["order"], text_of(result, "drop")
        stopped = self._stopping.pop(order, None)
        if order == self._replying:
            self._replying = ""
        if result.get("isOtherSession"):
            self.board.settle(order, "refused", "not-shown")
        elif "was stopped" in drop:
            self.board.session(result["session_id"]).update(needs_terminal=True)
            self.board.settle(order, "refused", "needs-terminal")
        elif drop:
            self.board.settle(order, "refused", "host", drop)
        elif stopped:
            for task in result["ended"]:
                stopped.tasks.pop(task, None)
            stopped.show()
            self.board.settle(order, "done", "commands-live-on" if stopped.tasks or result["survivors"] else None)
        else:
            self.board.settle(order, "done")

    def _close(self, session_id: str) -> None:
        self._closed.add(session_id)
        self._refuse_queued(session_id, "ended")
        if conversation := self._conversations.pop(session_id, None):
            conversation.session.close()

    def _refuse_queued(self, session_id: str, reason: Reason) -> None:
        for reply in [reply for reply in self._queued if reply.session == session_id]:
            self._queued.remove(reply)
            self.board.settle(reply.order, "refused", reason)
