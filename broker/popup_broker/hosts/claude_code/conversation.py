"""Derives the state of one Claude Code conversation from its events."""

import re
from pathlib import Path

from popup_broker.hosts.claude_code.calls import call_of
from popup_broker.hosts.common.events import MAIN, WINDOW_REPLY, Event, text_of
from popup_broker.hosts.common.logs import last_records
from popup_broker.hosts.common.turns import Doing, Tools, doing_of
from popup_broker.link.board import LiveSession
from popup_protocol.sessions.report import Ending

# Prefixes of the messages that Claude Code generates itself, but reports in the same way as the user's prompts.
_NOT_THE_PERSONS = ("<task-notification>", "<cross-session-message", "<teammate-message", "<channel")
_ENDED_TASK = re.compile(r"<task-id>([^<]+)</task-id>")
_THINKING: Doing = ("thinking", "")
_TOOLS: Tools = {
    "running": ("Bash PowerShell", "command"),
    "editing": ("Edit Write NotebookEdit", "file_path notebook_path"),
    "reading": ("Read", "file_path"),
    "searching": ("Grep Glob WebSearch", "pattern query"),
    "fetching": ("WebFetch", "url"),
    "delegating": ("Agent Task", "description"),
}


class Conversation:
    """The state of one conversation. Other methods record events, and `show` then updates the session."""

    def __init__(self, session: LiveSession) -> None:
        self.session = session
        self.is_running = False
        self.is_compacting = False
        # The status that Claude Code reports: busy, waiting or idle. Empty if unknown.
        self.status = ""
        # The running background tasks, by id.
        self.tasks: dict[str, Event] = {}
        self._transcript = ""
        self._given_title = ""
        self._call_id = ""
        self._activity = _THINKING
        # The subject of each open prompt, keyed by agent and tool call.
        self._prompts: dict[tuple[str, str], str] = {}
        self._is_done: dict[str, bool] = {}

    @property
    def is_busy(self) -> bool:
        """Whether a turn, a compaction or a subagent is running. A background shell does not count."""
        has_subagent = any(task.get("type") == "subagent" for task in self.tasks.values())
        return self.is_running or self.is_compacting or has_subagent

    def note(self, event: Event) -> None:
        """Record a hook event, other than the start or the end of a turn."""
        agent = text_of(event, "agent_id")
        match event["hook_event_name"]:
            case "PermissionRequest" if WINDOW_REPLY in event:
                self._prompts.pop((agent, call_of(event)), None)
            case "PermissionRequest":
                self._prompts[agent, call_of(event)] = _activity_of(event["tool_name"], event["tool_input"])[1]
            case "Elicitation":
                self._prompts[MAIN, text_of(event, "mcp_server_name")] = text_of(event, "message")
            case "ElicitationResult":
                self._prompts.pop((MAIN, text_of(event, "mcp_server_name")), None)
            case "PostToolUse" | "PostToolUseFailure":
                self._prompts.pop((agent, call_of(event)), None)
                if not agent:
                    self._end_call(event)
            case "SubagentStop" if agent:
                self._forget_prompts(agent)
            case "TaskCreated":
                self._is_done.setdefault(event["task_id"], False)
            case "TaskCompleted":
                self._is_done[event["task_id"]] = True
            case "PreCompact" | "PostCompact" as name if not agent:
                self.is_compacting = name == "PreCompact"

    def note_session(self, event: Event) -> None:
        self._transcript = text_of(event, "transcript_path") or self._transcript
        if title := text_of(event, "session_title"):
            self._given_title = title
            self.session.update(title=title)
        elif event["hook_event_name"] in ("SessionStart", "PermissionRequest", "Stop"):
            self.read_title()

    def note_prompt(self, text: str) -> None:
        if text.lstrip().startswith(_NOT_THE_PERSONS):
            for task in _ENDED_TASK.findall(text):
                self.tasks.pop(task, None)
        elif text:
            self.session.instruct(text)

    def note_tasks(self, stop: Event) -> None:
        self.tasks = {task["id"]: task for task in stop.get("background_tasks") or ()}

    def note_status(self, status: str) -> None:
        if self.status == "waiting" and status != "waiting":
            # The user has answered in the terminal. No event reports that, so clear the prompts here.
            self._prompts.clear()
        self.status = status

    def begin_turn(self) -> None:
        if not self.is_running:
            self.is_running, self._activity = True, _THINKING
            self.session.begin_turn()

    def begin_call(self, call_id: str, tool: str, given: Event) -> None:
        self._call_id, self._activity = call_id, _activity_of(tool, given)

    def end_turn(self, ending: Ending, message: str = "", error: str = "") -> None:
        self.is_running = self.is_compacting = False
        self._forget_prompts(MAIN)
        if self.status == "waiting" and not self._prompts:
            self.status = "busy"
        self.session.end_turn(ending, message or None, error)

    def fall_idle(self) -> None:
        """Mark the running turn and subagents as stopped, because Claude Code reports that it is idle."""
        self.tasks = {name: task for name, task in self.tasks.items() if task.get("type") != "subagent"}
        self.is_compacting = False
        if self.is_running:
            self.end_turn("stopped")

    def show(self) -> None:
        session = self.session
        if (progress := (sum(self._is_done.values()), len(self._is_done))) != (session.report.progress or (0, 0)):
            session.update(progress=progress if self._is_done else None)
        # Trust "waiting" only while busy, because Claude Code also reports it when an idle session has a menu open.
        if self._prompts or (self.status == "waiting" and self.is_busy):
            session.resume()
            session.wait(next(iter(self._prompts.values()), ""))
        elif self.is_compacting:
            session.resume()
            session.work("compacting")
        elif self.is_running:
            session.work(*self._activity)
        elif self.tasks:
            session.resume()
            subject = ", ".join(text_of(task, "description") for task in self.tasks.values())
            session.work("background" if self.is_busy else "lingering", subject)
        else:
            session.rest()

    def read_title(self) -> None:
        """Read the session's title from the transcript. Prefer the user's own title to the generated one."""
        records = list(last_records(Path(self._transcript)))

        def last(field: str) -> str:
            return next(filter(None, (text_of(record, field) for record in records)), "")

        self._given_title = last("customTitle") or self._given_title
        if title := self._given_title or last("aiTitle"):
            self.session.update(title=title)

    def read_said(self) -> None:
        """Read the agent's latest message of this turn from the transcript."""
        for record in last_records(Path(self._transcript)) if self.is_running else ():
            match record:
                case {"type": "assistant", "message": {"content": list(blocks)}} if said := text_in(blocks):
                    self.session.update(said=said)
                    return
                case {"type": "user"} if "toolUseResult" not in record and not record.get("isMeta"):
                    return

    def _end_call(self, event: Event) -> None:
        if event.get("tool_use_id", self._call_id) == self._call_id:
            self._activity = _THINKING
        match event:
            case {"hook_event_name": "PostToolUseFailure"}:
                pass
            case {"tool_name": "TodoWrite", "tool_input": {"todos": list(todos)}}:
                self._is_done = {str(place): todo.get("status") == "completed" for place, todo in enumerate(todos)}
            case {"tool_name": "TaskUpdate", "tool_input": {"taskId": str(task), "status": "deleted"}}:
                self._is_done.pop(task, None)
            case {"tool_name": "TaskUpdate", "tool_input": {"taskId": str(task), "status": str(status)}}:
                self._is_done[task] = status == "completed"
            case {"tool_name": "TaskStop", "tool_input": {"task_id": str(task)}}:
                self.tasks.pop(task, None)
            case {"tool_response": {"backgroundTaskId": str(task)}, "tool_input": given}:
                self.tasks[task] = {"description": text_of(given, "description") or text_of(given, "command")}

    def _forget_prompts(self, agent: str) -> None:
        self._prompts = {key: subject for key, subject in self._prompts.items() if key[0] != agent}


def _activity_of(tool: str, given: Event) -> Doing:
    match given:
        case {"questions": [{"question": str(question)}, *_]}:
            return "using", question
    verb, subject = doing_of(tool, given, _TOOLS)
    return verb, subject.rpartition("__")[2] if verb == "using" else subject


def text_in(blocks: list[Event]) -> str:
    return "\n\n".join(text_of(block, "text") for block in blocks if block.get("type") == "text").strip()
