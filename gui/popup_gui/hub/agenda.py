"""Builds the list of open requests and agents that the window, the phone and `popup-mcp agents` all show."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from popup_gui.hub.entry import Entry
from popup_gui.hub.sessions.session import Session
from popup_gui.hub.sessions.table import Sessions
from popup_protocol.sessions.report import State
from popup_protocol.wire.messages import Counts

Section = Literal["needs-you", "your-turn", "working", "ended"]

_SECTIONS: dict[State, Section] = {
    "waiting": "needs-you",
    "finished": "your-turn",
    "failed": "your-turn",
    "stopped": "your-turn",
    "working": "working",
    "ended": "ended",
}
_SECTION_ORDER = ("needs-you", "your-turn", "working", "ended")


class Item(NamedTuple):
    """One row of the list: a session with its open requests, or a request that comes from no known session."""

    state: State
    since: float
    session: Session | None
    # The open requests, oldest first. A waiting session with no request here is showing a prompt in its terminal.
    requests: tuple[Entry, ...]

    @property
    def section(self) -> Section:
        return _SECTIONS[self.state]

    @property
    def has_unread_turn(self) -> bool:
        """Whether the last finished turn is unread. A session whose command outlasts the turn is still "working"."""
        return self.section in ("your-turn", "working") and self.session is not None and self.session.is_unread

    @property
    def wants_person(self) -> bool:
        return self.section in ("needs-you", "your-turn") or self.has_unread_turn

    @property
    def machine(self) -> str:
        return self.session.key.machine if self.session else self.requests[0].sender.machine


def items_of(requests: Iterable[Entry], sessions: Sessions) -> list[Item]:
    """Return the list's rows, sorted by section and then oldest first. Ended sessions are sorted newest first."""
    items: list[Item] = []
    asked: dict[Session, list[Entry]] = {}
    for entry in requests:
        if session := sessions.session_of(entry.sender.machine, entry.payload.asker):
            asked.setdefault(session, []).append(entry)
        else:
            items.append(Item("waiting", entry.arrived_at, None, (entry,)))
    for session in sessions:
        report = session.report
        if entries := asked.get(session):
            # Show the session as waiting. Its host reports "working" while the agent waits in one of our MCP tools.
            items.append(Item("waiting", entries[0].arrived_at, session, tuple(entries)))
        else:
            items.append(Item(report.state, report.since, session, ()))
    return sorted(items, key=_place)


def counts_of(items: Iterable[Item]) -> Counts:
    waiting = unread = working = 0
    for item in items:
        if item.state == "waiting":
            waiting += len(item.requests) or 1
        else:
            working += item.state == "working"
            unread += item.session is not None and item.session.is_unread
    return Counts(waiting=waiting, unread=unread, working=working)


def next_turn(items: Iterable[Item]) -> Session | None:
    """Return the session for the summon hotkey to open when no request is waiting.

    Prefer the session with the oldest finished turn. Otherwise take any session that needs the person.
    """
    waiting = [(item, item.session) for item in items if item.session and item.wants_person]
    turns = [session for item, session in waiting if item.section != "needs-you" and session.report.last_turn]
    return next(iter(turns or [session for _, session in waiting]), None)


def _place(item: Item) -> tuple[int, float]:
    return _SECTION_ORDER.index(item.section), -item.since if item.state == "ended" else item.since
