"""Follows Claude Code through its hooks alone. The hooks are asynchronous, so their events arrive in any order."""

import math
import os
from dataclasses import dataclass, field

from popup_broker.hosts.claude_code import status
from popup_broker.hosts.claude_code.conversation import Conversation
from popup_broker.hosts.common.events import Event, text_of
from popup_broker.link.board import Board
from popup_broker.link.follower import Follower
from popup_broker.link.loop import Loop

_LOOK_SECONDS = 0.25
# Require this many idle polls in a row, because the status can turn idle just before the turn's end is reported.
_IDLE_LOOKS = 3
# Read the transcript again after this delay, because Claude Code may write it after running the hook.
_TRANSCRIPT_LAG_SECONDS = 0.1
# The longest expected delay of a hook's event. An even later event means that the turn did not really end, because one
# of the user's Stop hooks made the agent continue.
_LATEST_SECONDS = 2
_BEGINNINGS = ("PermissionRequest", "Elicitation", "PreCompact")
_IN_A_TURN = ("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "Elicitation")


@dataclass
class _Order:
    """The ids and times used to detect a conversation's out-of-order events."""

    prompt_id: str = ""
    began_at: float = -math.inf
    ended_prompt_id: str = ""
    ended_at: float = -math.inf
    ended_calls: set[str] = field(default_factory=set)
    idle_looks: int = 0


class HookFollower(Follower):
    """Follows Claude Code through its hooks, when our mod is not loaded.

    During a turn it also reads Claude Code's status file, because no hook reports a Yes or an Esc in the terminal.
    """

    def __init__(self, board: Board, loop: Loop, is_attached: bool) -> None:
        super().__init__(board, loop, is_attached)
        self._followed: dict[str, tuple[Conversation, _Order]] = {}
        self._closed_at: dict[str, float] = {}

    def on_event(self, event: Event, at: float) -> None:
        name, session_id = event["hook_event_name"], event["session_id"]
        # Ignore events from VS Code and Cursor, which run Claude Code's hooks for their own agents.
        if "timestamp" in event or "cursor_version" in event:
            return
        if session_id in self._closed_at and (name != "SessionStart" or at < self._closed_at[session_id]):
            return
        self._closed_at.pop(session_id, None)
        if name == "SessionEnd":
            self._closed_at[session_id] = at
            if followed := self._followed.pop(session_id, None):
                followed[0].session.close()
            return
        if session_id not in self._followed:
            session = self.board.session(session_id, os.environ.get("CLAUDE_PROJECT_DIR") or text_of(event, "cwd"))
            self._followed[session_id] = Conversation(session), _Order()
        conversation, order = self._followed[session_id]
        conversation.note_session(event)
        _take(conversation, order, event, at)
        if name in ("PreToolUse", "PermissionRequest"):
            conversation.read_said()
            self.loop.later(_TRANSCRIPT_LAG_SECONDS, conversation.read_said)
        order.idle_looks = 0
        self._read_status(conversation)
        conversation.show()
        self._plan_look()

    def _read_status(self, conversation: Conversation) -> None:
        session = conversation.session
        conversation.note_status(text_of(status.read(session.id, session.report.pid), "status"))
        if session.report.is_certain != bool(conversation.status):
            session.update(is_certain=bool(conversation.status))

    def _plan_look(self) -> None:
        if any(each.is_busy and each.status for each, _ in self._followed.values()):
            self.loop.later_once(_LOOK_SECONDS, self._look)

    def _look(self) -> None:
        for conversation, order in self._followed.values():
            before = conversation.status
            self._read_status(conversation)
            order.idle_looks = order.idle_looks + 1 if conversation.status in ("idle", "shell") else 0
            if order.idle_looks == _IDLE_LOOKS:
                conversation.fall_idle()
            if order.idle_looks == _IDLE_LOOKS or conversation.status != before:
                conversation.show()
        self._plan_look()


def _take(conversation: Conversation, order: _Order, event: Event, at: float) -> None:
    name, prompt_id = event["hook_event_name"], text_of(event, "prompt_id")
    if event.get("agent_id"):
        conversation.note(event)
        return
    was_overtaken = bool(prompt_id) and prompt_id == order.ended_prompt_id and at < order.ended_at + _LATEST_SECONDS
    is_late = at < order.ended_at or was_overtaken
    if name == "UserPromptSubmit":
        if at >= order.began_at:
            conversation.note_prompt(text_of(event, "prompt"))
        if at >= order.ended_at and (not was_overtaken or prompt_id == order.prompt_id):
            order.ended_prompt_id = ""
            order.ended_calls.clear()
            conversation.begin_turn()
        order.prompt_id, order.began_at = prompt_id, max(at, order.began_at)
    elif name in ("Stop", "StopFailure", "Interrupt"):
        was_next_begun = at < order.began_at and (not prompt_id or prompt_id != order.prompt_id)
        order.ended_prompt_id, order.ended_at = prompt_id, at
        _end_turn(conversation, event)
        if was_next_begun:
            conversation.begin_turn()
    elif name in _BEGINNINGS and at < order.ended_at:
        return
    else:
        # A PermissionRequest is never late, because Claude Code waits for its hook before ending the turn.
        if name in _IN_A_TURN and (not is_late or name == "PermissionRequest"):
            conversation.begin_turn()
        call_id = text_of(event, "tool_use_id")
        if name == "PreToolUse" and call_id not in order.ended_calls:
            conversation.begin_call(call_id, event["tool_name"], event["tool_input"])
        elif call_id:
            order.ended_calls.add(call_id)
        conversation.note(event)


def _end_turn(conversation: Conversation, event: Event) -> None:
    message = text_of(event, "last_assistant_message")
    if conversation.session.report.state == "stopped" and event["hook_event_name"] != "Interrupt":
        # The turn was marked as stopped from the status file before this hook arrived. Reopen the turn to record how it
        # really ended.
        conversation.session.resume()
    match event["hook_event_name"]:
        case "Stop":
            conversation.note_tasks(event)
            conversation.end_turn("finished", message)
        case "StopFailure":
            conversation.end_turn("failed", message, text_of(event, "error"))
        case _:
            conversation.end_turn("stopped")
