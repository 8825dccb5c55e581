"""The states of Gemini CLI's sessions, from its hooks and its transcript.

No hook runs when the user presses Esc, an error occurs, or a prompt is answered. Esc and errors are read from the
transcript, and an approval is inferred when the command starts.
"""

from collections.abc import Callable
from pathlib import Path

from popup_broker.hosts.common.events import call_name, text_of
from popup_broker.hosts.common.processes import has_flag, watch_for_child
from popup_broker.hosts.common.tails import Tail, time_of
from popup_broker.hosts.common.turns import Tools, Turn, doing_of, first_text, progress_of
from popup_broker.link.board import LiveSession
from popup_broker.link.follower import Event, Follower
from popup_broker.link.loop import Loop

_NO_ANSWER = "[no response text]"
_TOOLS: Tools = {
    "running": ("run_shell_command", "command"),
    "editing": ("replace write_file", "file_path"),
    "reading": ("read_file list_directory", "file_path dir_path"),
    "searching": ("glob grep_search google_web_search", "pattern query"),
    "fetching": ("web_fetch", "url prompt"),
    "delegating": ("invoke_agent", "agent_name"),
}


class _GeminiFollower(Follower):
    def start(self) -> None:
        self._pid: int = self.board.defaults["pid"]
        self._is_unattended = has_flag(self._pid, "-p", "--prompt")
        self._conversations: dict[str, _Conversation] = {}
        # The time of each session's newest event, because hooks can arrive out of order while the link is starting.
        self._newest: dict[str, float] = {}
        # Mark the state as uncertain, because no event reports that Gemini CLI is waiting at its rate-limit dialog.
        self.board.defaults["is_certain"] = False

    def on_event(self, event: Event, at: float) -> None:
        name, kind, at = event["session_id"], event["hook_event_name"], time_of(event, at)
        talk = self._conversations.get(name)
        if self._is_unattended or at < self._newest.get(name, 0):
            if talk and kind == "BeforeAgent" and talk.session.is_in_turn and not talk.session.report.instruction:
                talk.session.begin_turn(text_of(event, "prompt"))
            return
        self._newest[name] = at
        if kind == "SessionEnd":
            if talk:
                self._conversations.pop(name).session.close()
            return
        if talk is None:
            session = self.board.session(name, text_of(event, "cwd"))
            talk = self._conversations[name] = _Conversation(self.loop, session, self._pid)
        talk.on_hook(kind, event, at)


class _Conversation:
    def __init__(self, loop: Loop, session: LiveSession, pid: int) -> None:
        self.session, self._loop, self._pid = session, loop, pid
        self._turn = Turn(session)
        self._tail: Tail | None = None
        # The command that the open prompt asks about, and a check of whether that command has started since.
        self._command = ""
        self._has_started: Callable[[], bool] = lambda: False

    def on_hook(self, kind: str, event: Event, at: float) -> None:
        session, turn = self.session, self._turn
        path = Path(text_of(event, "transcript_path"))
        if self._tail is None or self._tail.path != path:
            self._tail = Tail(self._loop, session, path, at, self._on_record)
            self._tail.also = self._see_if_allowed
        self._tail.catch_up()
        call = call_name(text_of(event, "tool_name"), event.get("tool_input"))
        match kind:
            case "BeforeAgent":
                # If the previous turn is still open, it must have been stopped without a hook or a transcript record.
                turn.would_end("stopped")
                turn.end()
                self._tail.since = at
                session.begin_turn(text_of(event, "prompt"))
            case "BeforeTool":
                # Any earlier prompt has been answered, because Gemini CLI asks about one call at a time.
                turn.prompts.clear()
                turn.calls[call] = doing_of(event["tool_name"], event["tool_input"], _TOOLS)
                if event["tool_name"] == "write_todos":
                    session.update(progress=progress_of(event["tool_input"]["todos"]))
                turn.show()
            case "Notification" if event["notification_type"] == "ToolPermission":
                details = event.get("details") or {}
                self._command = command = text_of(details, "command")
                if command:
                    self._has_started = watch_for_child(self._pid, lambda words: any(command in word for word in words))
                turn.prompts = {"": _subject_of(details) or text_of(event, "message")}
                turn.show()
            case "AfterTool" if session.is_in_turn:
                turn.calls.pop(call, None)
                # Close the prompt only if it was about the command that has just ended.
                if text_of(event["tool_input"], "command") == self._command:
                    turn.prompts.clear()
                turn.show()
            case "AfterAgent" if session.report.state not in ("failed", "stopped"):
                self._finish(text_of(event, "prompt"), text_of(event, "prompt_response"))
        if session.is_in_turn:
            self._tail.wake()

    def _finish(self, instruction: str, answer: str) -> None:
        session, said = self.session, self.session.report.said.strip()
        if not session.is_in_turn:
            session.begin_turn(instruction)
        if answer == _NO_ANSWER:
            self._turn.would_end("failed")
        elif not (said and answer.strip().endswith(said)):
            # The transcript lacks the final message, so use the hook's text, which joins all of the turn's messages.
            session.update(said=answer)
        self._turn.end()

    def _on_record(self, record: Event) -> None:
        turn, content = self._turn, text_of(record, "content")
        if not self.session.is_in_turn:
            return
        match record.get("type"):
            case "gemini":
                if content.strip():
                    self.session.update(said=content)
                # Gemini CLI logs a message again, with `toolCalls`, once all of its calls have ended.
                if record.get("toolCalls"):
                    turn.calls.clear()
                    turn.prompts.clear()
                    turn.show()
            case "info" if content == "Request cancelled.":
                turn.would_end("stopped")
                turn.end()
            case "error" if content.startswith("[API Error: "):
                turn.would_end("failed", content.removeprefix("[").partition("\n")[0].removesuffix("]"))
                turn.end()

    def _see_if_allowed(self) -> None:
        if self._turn.prompts and self._command and self._has_started():
            self._turn.prompts.clear()
            self._turn.show()


def _subject_of(details: Event) -> str:
    if details.get("type") == "mcp":
        return f"{text_of(details, 'serverName')}: {text_of(details, 'toolName')}"
    return first_text(details, "command prompt title")


FOLLOWER = _GeminiFollower
