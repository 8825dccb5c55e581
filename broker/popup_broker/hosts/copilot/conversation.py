"""Derives the state of one Copilot CLI session from its events."""

import re

from popup_broker.hosts.common.events import Event, text_of
from popup_broker.hosts.common.tails import REWOUND, Tail
from popup_broker.hosts.common.turns import Tools, Turn, doing_of, first_text, progress_of
from popup_broker.hosts.copilot.host import folder
from popup_broker.link.board import LiveSession
from popup_broker.link.loop import Loop

# While one of these tools is running, the agent is waiting for the user.
_ASKING_TOOLS = ("ask_user", "exit_plan_mode")
# Detect background commands from the text of a tool's result, because the log has no event for them.
_SHELL_GOES_ON = re.compile(r"<command started in background with shellId: ([^\s>]+)>")
_SHELL_ENDED = re.compile(r"shellId: ([^\s>]+) (?:completed|exited|stopped)")
# The placeholder id for a prompt that is known only from a notification hook.
_NOTIFIED = "notified"
_TOOLS: Tools = {
    "running": ("bash powershell", "command"),
    "editing": ("edit create", "path"),
    "reading": ("view", "path"),
    "searching": ("glob grep rg web_search", "pattern query"),
    "fetching": ("web_fetch", "url"),
    "delegating": ("task", "description"),
}


class Conversation:
    def __init__(self, loop: Loop, session: LiveSession, since: float) -> None:
        self.session = session
        self.tail = Tail(
            loop, session, folder() / "session-state" / session.id / "events.jsonl", since, self._on_record
        )
        self._turn = Turn(session)
        self._is_joined = False
        self._newest_hook_at = since
        self._answered: set[str] = set()
        # The description of each subagent or background command that the log shows as running, by id.
        self._tasks: dict[str, str] = {}
        self._subagents: set[str] = set()
        self._is_agent_idle = False

    def set_joined(self, is_joined: bool) -> None:
        """Record whether our extension is attached. While it is, the log is read only for permission prompts."""
        if not is_joined:
            self.tail.catch_up()
        self._is_joined = is_joined
        self.session.update(can_reply=is_joined, can_stop=is_joined, is_certain=True)

    def on_hook(self, event: Event, at: float) -> None:
        self.tail.catch_up()
        self.tail.wake()
        if self._is_joined or at < self._newest_hook_at:
            return
        self._newest_hook_at = at
        # Use the hook's event only if there is no log, because the log records the same hooks in the right order.
        if not self.tail.path.is_file():
            self.session.update(is_certain=False)
            self._on_hook_without_log(event)

    def _on_hook_without_log(self, event: Event) -> None:
        turn = self._turn
        if event.get("notification_type") in ("permission_prompt", "elicitation_dialog"):
            turn.prompts[_NOTIFIED] = text_of(event, "message")
            turn.show()
        elif "stopReason" in event:
            turn.end()
        elif "prompt" in event or "toolResult" in event:
            turn.prompts.clear()
            turn.show()
            if "prompt" in event and not event["prompt"].startswith("<system_notification>"):
                self.session.begin_turn(event["prompt"])

    def _on_record(self, record: Event) -> None:
        kind, facts, turn = record["type"], record.get("data", {}), self._turn
        if kind == "permission.requested" or not self._is_joined:
            self.on_event(record)
        if self._is_joined or record.get("agentId"):
            return
        # The log has no idle event, so infer the end of the turn from the records below.
        if kind == REWOUND:
            # Pressing Esc before the agent responds removes the user's message from the log.
            turn.would_end("stopped")
        if kind in ("abort", "session.error", REWOUND):
            self._end()
        elif kind == "hook.start" and self.session.is_in_turn:
            self._on_logged_hook(facts["hookType"], facts["input"])
        # Mark the state as uncertain while only background tasks run, because the user can end one without a record.
        if self.session.report.is_certain == self._is_agent_idle:
            self.session.update(is_certain=not self._is_agent_idle)

    def _on_logged_hook(self, name: str, given: Event) -> None:
        turn = self._turn
        # Check the session id, because subagents run the agentStop hook too.
        if name == "agentStop" and text_of(given, "sessionId") in ("", self.session.id):
            self._is_agent_idle = True
            self._show() if self._tasks else self._end()
        elif name == "errorOccurred" and given.get("recoverable") and not turn.prompts:
            self.session.work("retrying", text_of(given["error"], "message").strip('"'))
        elif "elicitation_dialog" in given.values() and turn.calls and not turn.prompts:
            # An MCP server is showing a form. Key it by the running call, so that it closes when the call ends.
            turn.prompts[next(reversed(turn.calls))] = text_of(given, "message")
            turn.show()

    def on_event(self, event: Event) -> None:
        turn, facts, is_main = self._turn, event.get("data", {}), not event.get("agentId")
        self.tail.wake()
        match event["type"]:
            case "user.message" if is_main:
                self._is_agent_idle = turn.is_chore = False
                is_persons = facts.get("source", "user") == "user" and not facts.get("isAutopilotContinuation")
                self.session.begin_turn(facts["content"] if is_persons and facts["content"] else None)
            case "assistant.turn_start" if is_main:
                turn.prompts.pop(_NOTIFIED, None)
                if self._is_agent_idle:
                    self._is_agent_idle = turn.is_chore = False
                    self.session.begin_turn()
                turn.would_end("finished")
                turn.show()
            case "assistant.message" if is_main and text_of(facts, "content").strip():
                self.session.update(said=facts["content"])
            case "session.task_complete" if is_main and text_of(facts, "summary"):
                self.session.update(said=facts["summary"])
            case "assistant.turn_retry" if is_main:
                self.session.work("retrying", text_of(facts, "reason").replace("_", " "))
            case "abort" if is_main:
                turn.would_end("stopped")
            case "session.error" if is_main and self.session.is_in_turn:
                turn.would_end("failed", text_of(facts, "message"))
            case "session.idle" if is_main:
                if facts.get("aborted"):
                    turn.would_end("stopped")
                self._end()
            case "session.title_changed" if is_main:
                self.session.update(title=facts["title"])
            case "session.compaction_start" if is_main and (self._is_joined or self.session.is_in_turn):
                turn.begin_compaction()
            case "session.compaction_complete" if is_main and self.session.is_in_turn:
                self._end() if turn.is_chore else self._show()
            case "popup.todos":
                self.session.update(progress=progress_of(facts["rows"]))
            case "popup.background" if self.session.is_in_turn:
                self._is_agent_idle, self._tasks = True, {"": facts["description"]}
                self._subagents = {""} if facts.get("hasSubagent") else set()
                self._show()
            case kind if self._note_call_or_prompt(kind, facts) and self.session.is_in_turn:
                self._show()

    def _note_call_or_prompt(self, kind: str, facts: Event) -> bool:
        """Record an event about a tool call, a prompt or a task. Return False for any other event."""
        turn, call, request = self._turn, text_of(facts, "toolCallId"), text_of(facts, "requestId")
        match kind:
            case "tool.execution_start" if facts["toolName"] in _ASKING_TOOLS:
                turn.prompts[call] = first_text(facts.get("arguments") or {}, "message question summary")
            case "tool.execution_start":
                turn.calls[call] = doing_of(facts["toolName"], facts.get("arguments"), _TOOLS)
            case "tool.execution_complete":
                turn.prompts.pop(call, None)
                _, subject = turn.calls.pop(call, (None, ""))
                result = text_of(facts.get("result") or {}, "content")
                if started := _SHELL_GOES_ON.fullmatch(result.strip()):
                    self._tasks[started[1]] = subject
                for shell in _SHELL_ENDED.findall(result[-200:]):
                    self._tasks.pop(shell, None)
            case "permission.requested" if request not in self._answered and not facts.get("resolvedByHook"):
                asked = facts.get("permissionRequest") or {}
                turn.prompts[request] = first_text(asked, "fullCommandText fileName path url toolName intention")
            case "elicitation.requested" if call not in turn.prompts:
                turn.prompts[request] = text_of(facts, "message")
            case "permission.completed" | "elicitation.completed":
                self._answered.add(request)
                turn.prompts.pop(request, None)
            case "subagent.started":
                self._tasks[call] = first_text(facts, "agentDescription agentDisplayName")
                self._subagents.add(call)
            case "subagent.completed" | "subagent.failed":
                self._tasks.pop(call, None)
            case "system.notification":
                self._tasks.pop(text_of(facts.get("kind") or {}, "shellId"), None)
            case _:
                return False
        return True

    def _show(self) -> None:
        if self._is_agent_idle and not self._turn.prompts:
            # Keep the turn open for a subagent, but not for a background command, which may be an endless server.
            is_lingering = bool(self._tasks) and self._subagents.isdisjoint(self._tasks)
            if is_lingering and not self._turn.is_chore:
                self._turn.end()
                self._turn.is_chore = True
                self.session.resume()
            self.session.work("lingering" if is_lingering else "background", next(iter(self._tasks.values()), ""))
        else:
            self._turn.show()

    def _end(self) -> None:
        if self._is_agent_idle and self._turn.ending != "finished":
            # Report the session as stopped if the user stops background commands, even though their turn has ended.
            self._turn.is_chore = False
        self._turn.end()
        self._tasks.clear()
        self._subagents.clear()
        self._is_agent_idle = False
