"""Tracks the tool calls and prompts within a turn, for hosts that report each one by id."""

from collections.abc import Iterable
from pathlib import PureWindowsPath

from popup_broker.hosts.common.events import Event, text_of
from popup_broker.link.board import LiveSession
from popup_protocol.sessions.report import Ending, Verb

# What an agent is doing: a verb, and its subject, such as a command or a file name.
Doing = tuple[Verb, str]
# Maps each verb to the names of its tools, and to the arguments that may hold the subject. Both are space-separated.
Tools = dict[Verb, tuple[str, str]]


def doing_of(tool: str, arguments: object, known: Tools) -> Doing:
    for verb, (tools, fields) in known.items():
        if tool in tools.split() and isinstance(arguments, dict) and (subject := first_text(arguments, fields)):
            # PureWindowsPath splits at both `/` and `\`, so it handles paths from any system.
            return verb, (PureWindowsPath(subject).name or subject) if verb in ("editing", "reading") else subject
    return "using", tool


def first_text(event: Event, fields: str) -> str:
    """Return the first non-empty string among the event's `fields`, a space-separated list of names."""
    return next(filter(None, (text_of(event, field) for field in fields.split())), "")


def progress_of(todos: Iterable[Event]) -> tuple[int, int] | None:
    states = [todo.get("status") for todo in todos if todo.get("status") != "cancelled"]
    return (sum(state in ("completed", "done") for state in states), len(states)) if states else None


class Turn:
    """Tracks a turn's running tool calls and open prompts, which may overlap, and its outcome so far."""

    def __init__(self, session: LiveSession) -> None:
        self.session = session
        self.calls: dict[str, Doing] = {}
        self.prompts: dict[str, str] = {}
        self.ending: Ending = "finished"
        self.error = ""
        # True while the host is busy outside a turn, such as with a compaction that the user asked for.
        self.is_chore = False

    def show(self, otherwise: Doing = ("thinking", "")) -> None:
        """Set the session's activity to the oldest open prompt, or else to the newest running tool call."""
        if self.prompts:
            self.session.wait(next(iter(self.prompts.values())))
        else:
            self.session.work(*next(reversed(self.calls.values()), otherwise))

    def begin_compaction(self) -> None:
        self.is_chore = self.is_chore or not self.session.is_in_turn
        self.session.resume()
        self.show(("compacting", ""))

    def would_end(self, ending: Ending, error: str = "") -> None:
        self.ending, self.error = ending, error

    def end(self) -> None:
        if self.session.is_in_turn and self.is_chore:
            self.session.rest()
        elif self.session.is_in_turn:
            self.session.end_turn(self.ending, error=self.error)
        self.is_chore = False
        self.calls.clear()
        self.prompts.clear()
        self.would_end("finished")
