"""The state of a Codex thread (a conversation), and helpers that describe the items of its turns for display."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath

from popup_broker.hosts.common.events import Event, text_of
from popup_protocol.sessions.report import Verb

_SHELL = re.compile(r"(/usr)?/bin/(ba|z|da)?sh")


@dataclass
class Thread:
    """One Codex thread: the conversation of a session's main agent, or of one of its subagents."""

    id: str
    # The session's id. It equals the thread's id, unless the thread belongs to a subagent.
    root_id: str
    folder: str
    title: str
    created_at: float
    is_active: bool = False
    is_waiting: bool = False
    is_subscribed: bool = False
    # Whether the terminal that showed this thread has quit or been killed.
    is_abandoned: bool = False
    # The ids of the running turn and of the last turn that ended.
    turn_id: str = ""
    ended_turn_id: str = ""
    # The items of the turn that have started and not completed, by id.
    running: dict[str, Event] = field(default_factory=dict)
    # The last turn, if it has ended while subagents still run. Its end is reported once they finish.
    unreported_turn: Event | None = None

    @property
    def is_subagent(self) -> bool:
        return self.id != self.root_id


def activity_of(item: Event) -> tuple[Verb, str] | None:
    match item:
        case {"type": "commandExecution", "commandActions": [{"type": "read", "name": name}]}:
            return "reading", name
        case {"type": "commandExecution"}:
            return "running", script_of(item["command"])
        case {"type": "fileChange"}:
            return "editing", ", ".join(PurePath(change["path"]).name for change in item["changes"])
        case {"type": "mcpToolCall" | "dynamicToolCall"}:
            return "using", item["tool"]
        case {"type": "collabAgentToolCall"}:
            return "delegating", text_of(item, "prompt")
        case {"type": "webSearch"}:
            return "searching", text_of(item, "query")
        case {"type": "contextCompaction"}:
            return "compacting", ""
    return None


def instruction_in(message: Event) -> str:
    return "\n".join(part["text"] for part in message["content"] if part["type"] == "text")


def script_of(command: str) -> str:
    """Strip a `sh -c` wrapper from a command. Keep any other wrapper, because it could change what runs."""
    with suppress(ValueError):
        match shlex.split(command):
            case [shell, "-lc" | "-c", script] if _SHELL.fullmatch(shell):
                return script
    return command
