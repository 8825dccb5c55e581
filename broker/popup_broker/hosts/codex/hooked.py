"""The state of sessions outside Codex's daemon, from their hooks and their transcripts.

Hooks run concurrently, so their events arrive in any order. Each event has a turn id, and those ids sort by age. No
hook reports a failed turn or an approval in the terminal, so a session is also polled during a turn.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath

import psutil

from popup_broker.hosts.codex import records
from popup_broker.hosts.codex.queued import Queue
from popup_broker.hosts.codex.terminals import open_threads
from popup_broker.hosts.common.events import WINDOW_REPLY, Event, text_of
from popup_broker.hosts.common.processes import watch_for_child
from popup_broker.hosts.common.turns import Doing, progress_of
from popup_broker.link.board import Board, LiveSession
from popup_broker.link.loop import Loop
from popup_protocol.sessions.report import Ending

_LOOK_SECONDS = 0.5
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)


@dataclass
class _Hooked:
    """The internal state of one session that is followed through hooks."""

    session: LiveSession
    transcript: str
    turn_id: str = ""
    is_turn_over: bool = False
    # When the hook of the latest tool event started.
    acted_at: float = 0
    # The tool call that awaits the user's answer.
    asked: Doing | None = None
    # Returns whether that call's command has begun to run.
    has_started: Callable[[], bool] = lambda: False
    ended_calls: set[str] = field(default_factory=set)
    # Maps each subagent to whether it is still working.
    subagents: dict[str, bool] = field(default_factory=dict)


class HookedSessions:
    def __init__(self, board: Board, loop: Loop, process: psutil.Process, queue: Queue) -> None:
        self._board, self._loop, self._process, self._queue = board, loop, process, queue
        # A terminal shows one session at a time. For an app server, there is no way to tell which sessions are shown.
        self._is_terminal = "app-server" not in process.cmdline()
        self._known: dict[str, _Hooked] = {}

    def on_event(self, event: Event, at: float) -> None:
        name, agent, turn_id = event["hook_event_name"], text_of(event, "agent_id"), text_of(event, "turn_id")
        if (hooked := self._session_of(event)) is None:
            return
        if agent:
            if name == "SubagentStop" or agent not in hooked.subagents:
                hooked.subagents[agent] = name != "SubagentStop"
        elif turn_id > hooked.turn_id:
            self._begin(hooked, turn_id)
        if name == "UserPromptSubmit" and not agent:
            # The event has no message id, so recognise a queued reply by its text.
            for reply in self._queue.replies_for(hooked.session.id):
                if reply.text.strip() == event["prompt"].strip():
                    self._queue.arrived(reply.order_id)
                    break
        is_current = hooked.subagents[agent] if agent else turn_id == hooked.turn_id and not hooked.is_turn_over
        if is_current:
            self._take(hooked, event, at)
        if hooked.is_turn_over and hooked.session.is_in_turn and not any(hooked.subagents.values()):
            hooked.session.end_turn("finished")
        self._look(hooked)

    def reply(self, session: LiveSession, order_id: str, text: str) -> None:
        hooked = self._known[session.id]
        if session.report.needs_terminal:
            self._board.settle(order_id, "refused", "needs-terminal")
        elif not self._is_terminal or self._was_left(hooked):
            self._board.settle(order_id, "refused", "not-shown")
        else:
            self._queue.add(session.id, order_id, text)
            self._look(hooked)

    def _session_of(self, event: Event) -> _Hooked | None:
        session_id, transcript = event["session_id"], text_of(event, "transcript_path")
        if session_id in self._known:
            return self._known[session_id]
        if "exec" in self._process.cmdline()[1:2] or records.is_unattended(transcript):
            return None
        if self._is_terminal:
            turn_id = text_of(event, "turn_id")
            if event.get("agent_id") or any(turn_id and turn_id < each.turn_id for each in self._known.values()):
                return None  # Ignore a late event from the terminal's previous session.
            left = set(self._known)
        else:
            still_open = open_threads(self._process)
            left = set(self._known) - still_open if still_open else set()
        for other in left:
            self._queue.take_back(other, "ended")
            self._known.pop(other).session.close()
        session = self._board.session(session_id, text_of(event, "cwd"))
        session.update(is_certain=False, can_reply=self._is_terminal)
        return self._known.setdefault(session_id, _Hooked(session, transcript))

    def _begin(self, hooked: _Hooked, turn_id: str) -> None:
        # Read the transcript first, in case the previous turn ended unnoticed.
        self._read_transcript(hooked)
        hooked.turn_id, hooked.is_turn_over, hooked.asked = turn_id, False, None
        hooked.ended_calls.clear()
        hooked.session.begin_turn(records.text_in(list(records.news_of(turn_id, hooked.transcript)), "UserMessage"))
        hooked.session.work()

    def _take(self, hooked: _Hooked, event: Event, at: float) -> None:
        session, is_main = hooked.session, not event.get("agent_id")
        match event["hook_event_name"]:
            case "UserPromptSubmit" if is_main:
                session.begin_turn(event["prompt"])
            case "Stop" if is_main:
                self._end(hooked, "finished", text_of(event, "last_assistant_message"))
            case "Interrupt" if is_main:
                self._end(hooked, "stopped")
            case "PreCompact" if at >= hooked.acted_at:
                session.work("compacting")
            case "PostCompact":
                hooked.acted_at = max(at, hooked.acted_at)
                session.work()
            case "PreToolUse" | "PostToolUse" | "PermissionRequest":
                self._take_call(hooked, event, at)

    def _take_call(self, hooked: _Hooked, event: Event, at: float) -> None:
        session, name, activity = hooked.session, event["hook_event_name"], _activity_of(event)
        is_late, hooked.acted_at = at < hooked.acted_at, max(at, hooked.acted_at)
        if event["tool_name"] == "update_plan" and not is_late and not event.get("agent_id"):
            session.update(progress=progress_of(event["tool_input"]["plan"]))
        call_id = text_of(event, "tool_use_id")
        if name == "PostToolUse":
            hooked.ended_calls.add(call_id)
            if hooked.asked in (None, activity):
                self._go_on(hooked, ("thinking", ""))
        elif WINDOW_REPLY in event:
            self._go_on(hooked, activity)
        elif call_id and call_id in hooked.ended_calls:
            return
        elif activity[0] == "asking" or (name == "PermissionRequest" and not _is_reviewed_by_model(hooked)):
            hooked.asked, hooked.has_started = activity, watch_for_child(self._process.pid, partial(_runs, activity[1]))
            session.wait(activity[1])
        elif hooked.asked is None and not is_late:
            session.work(*activity)

    def _go_on(self, hooked: _Hooked, activity: Doing) -> None:
        hooked.asked = None
        hooked.session.work(*(("background", "") if hooked.is_turn_over else activity))

    def _end(self, hooked: _Hooked, ending: Ending, message: str = "", error: str = "") -> None:
        session = hooked.session
        hooked.is_turn_over, hooked.asked = True, None
        session.update(said=message or session.report.said, title=records.name_of(session.id) or session.report.title)
        if ending != "finished":
            hooked.subagents = dict.fromkeys(hooked.subagents, False)
        if any(hooked.subagents.values()):
            session.work("background")
            return
        session.end_turn(ending, error=error)
        if ending == "stopped":
            # An interrupt pauses Codex's queue until the person has begun another turn in the terminal.
            session.update(needs_terminal=True)
        if ending != "finished":
            self._queue.take_back(session.id, "interrupted")

    def _look_at_all(self) -> None:
        for hooked in self._known.values():
            self._look(hooked)

    def _look(self, hooked: _Hooked) -> None:
        session = hooked.session
        self._read_transcript(hooked)
        if hooked.asked and hooked.asked[0] == "running" and hooked.has_started():
            self._go_on(hooked, hooked.asked)
        replies = self._queue.replies_for(session.id)
        if replies and not session.is_in_turn and self._was_left(hooked):
            self._queue.take_back(session.id, "not-shown")
        if session.is_in_turn or replies:
            self._loop.later_once(_LOOK_SECONDS, self._look_at_all)

    def _read_transcript(self, hooked: _Hooked) -> None:
        if hooked.is_turn_over or not hooked.turn_id:
            return
        session, news = hooked.session, list(records.news_of(hooked.turn_id, hooked.transcript))
        said = records.text_in(news, "AgentMessage")
        if said and said != session.report.said:
            session.update(said=said, title=records.name_of(session.id) or session.report.title)
        for record in news:
            if record.get("type") == "turn_aborted":
                self._end(hooked, "stopped")
            elif record.get("type") == "task_complete":
                error = text_of(record.get("error") or {}, "message")
                self._end(hooked, "failed" if error else "finished", text_of(record, "last_agent_message"), error)

    def _was_left(self, hooked: _Hooked) -> bool:
        """Whether the terminal has switched to a newer session. No hook reports that until the user sends a message."""
        with suppress(psutil.Error):
            others = open_threads(self._process) - {hooked.session.id, *hooked.subagents}
            return any(other > hooked.turn_id for other in others)
        return False


def _runs(command: str, words: list[str]) -> bool:
    """Whether a process with these arguments runs the command, or a part of it that a shell has exec'd."""
    return command in words or (bool(words) and all(word in command for word in words))


def _is_reviewed_by_model(hooked: _Hooked) -> bool:
    """Whether Codex's automatic reviewer answers permission prompts, so that the user is not asked."""
    news = records.news_of(hooked.turn_id, hooked.transcript)
    return any(record.get("approvals_reviewer") not in (None, "user") for record in news)


def _activity_of(event: Event) -> Doing:
    match event["tool_name"], event.get("tool_input"):
        case "Bash", {"command": str(command)}:
            return "running", command
        case "apply_patch", {"command": str(patch)}:
            return "editing", ", ".join(PurePath(name).name for name in _PATCHED_FILE.findall(patch))
        case "request_user_input", {"questions": [{"question": str(question)}, *_]}:
            return "asking", question
    return "using", event["tool_name"].rpartition("__")[2]
