"""The sessions of one host process, and the state transitions that all hosts share."""

import secrets
from collections.abc import Callable
from typing import Any

from popup_protocol.privacy import mask
from popup_protocol.sessions.orders import Fate, Note, Reason, Receipt
from popup_protocol.sessions.report import (
    MOST_LABEL_CHARACTERS,
    MOST_MESSAGE_CHARACTERS,
    Activity,
    EndedTurn,
    Ending,
    SessionReport,
    State,
    Verb,
)
from popup_protocol.text.visible import encodable
from popup_protocol.wire.sessions import MOST_RECEIPTS

_MOST_TITLE_CHARACTERS = 60
_LABELS = ("title", "branch")
_MESSAGES = ("instruction", "said")


def label(text: str) -> str:
    """Collapse the text to one line, truncated to the maximum length of a label."""
    line = " ".join(text[: MOST_LABEL_CHARACTERS * 4].split())
    return encodable(line if len(line) <= MOST_LABEL_CHARACTERS else f"{line[: MOST_LABEL_CHARACTERS - 1]}…")


def _first_words(instruction: str) -> str:
    """Return the start of the user's instruction, to use as the session's title until the host provides one."""
    # Mask credentials before truncating, because a truncated credential can no longer be recognised.
    line = label(mask(instruction.strip().partition("\n")[0][: MOST_LABEL_CHARACTERS * 4]))
    return line if len(line) <= _MOST_TITLE_CHARACTERS else f"{line[: _MOST_TITLE_CHARACTERS - 1].rstrip()}…"


def _message(text: str) -> str:
    rest = len(text) - MOST_MESSAGE_CHARACTERS
    ending = f"\n\n… ({rest:,} more characters are in the terminal)" if rest > 0 else ""
    return encodable(text[:MOST_MESSAGE_CHARACTERS] + ending)


class LiveSession:
    """The live state of one session. The host's `Follower` calls these methods as events arrive."""

    def __init__(
        self, report: SessionReport, clock: Callable[[], float], changed: Callable[["LiveSession", SessionReport], None]
    ) -> None:
        self.report = report
        self._clock = clock
        self._changed = changed
        self._turn_began_at: float | None = None

    @property
    def id(self) -> str:
        return self.report.id

    @property
    def is_in_turn(self) -> bool:
        return self.report.state in ("working", "waiting")

    def update(self, **fields: Any) -> None:
        """Set fields of the session's report, such as `title`, `said`, `progress` or `can_reply`."""
        fields |= {name: label(fields[name]) for name in _LABELS if name in fields}
        fields |= {name: _message(fields[name]) for name in _MESSAGES if name in fields}
        before = self.report
        if before.state == "ended":
            return
        self.report = before.model_copy(update={**fields, "heard_at": self._clock()})
        self._changed(self, before)

    def begin_turn(self, instruction: str | None = None) -> None:
        """Start a turn. `instruction` is the user's message, or None if the user did not start the turn."""
        now = self._clock()
        fields: dict[str, Any] = {"first_turn_at": self.report.first_turn_at or now, "needs_terminal": False}
        if self._turn_began_at is None:
            self._turn_began_at = now
            fields |= {"said": "", "activity": Activity(verb="thinking", since=now)}
        if instruction is not None:
            self.instruct(instruction)
        self._move("waiting" if self.report.state == "waiting" else "working", **fields)

    def instruct(self, instruction: str) -> None:
        self.update(instruction=instruction, title=self.report.title or _first_words(instruction))

    def resume(self) -> None:
        """Mark an idle session as working without starting a turn, for example while a background task runs."""
        if not self.is_in_turn:
            self._move("working")

    def rest(self) -> None:
        """Undo `resume`: return the session to the state in which its last turn ended."""
        if self.is_in_turn:
            self._move(self.report.last_turn.ending if self.report.last_turn else "finished", activity=None)

    def work(self, verb: Verb = "thinking", subject: str = "") -> None:
        """Mark the agent as working, and no longer waiting for an answer."""
        self._act("working", verb, subject)

    def wait(self, subject: str = "") -> None:
        """Mark the agent as waiting for the user to answer a prompt, in the terminal or in the window."""
        self._act("waiting", "asking", subject)

    def end_turn(self, ending: Ending, message: str | None = None, error: str = "") -> None:
        """End the turn, ignoring a duplicate ending. `message` defaults to the agent's last message."""
        report = self.report
        text = report.said if message is None else _message(message)
        is_repeat = not self.is_in_turn and report.last_turn is not None and text == report.last_turn.message
        if is_repeat or report.state == "ended":
            return
        turn = EndedTurn(
            id=secrets.token_hex(8),
            ending=ending,
            instruction=report.instruction,
            message=text,
            error=label(error),
            began_at=self._turn_began_at,
            ended_at=self._clock(),
        )
        self._turn_began_at = None
        self._move(ending, last_turn=turn, said=text, activity=None)

    def close(self) -> None:
        self._move("ended", activity=None, can_reply=False, can_stop=False)

    def _act(self, state: State, verb: Verb, subject: str) -> None:
        if not self.is_in_turn:
            self.begin_turn()
        activity = self.report.activity
        if activity is None or (activity.verb, activity.subject) != (verb, label(subject)):
            activity = Activity(verb=verb, subject=label(subject), since=self._clock())
        self._move(state, activity=activity)

    def _move(self, state: State, **fields: Any) -> None:
        since = self.report.since if state == self.report.state else self._clock()
        self.update(state=state, since=since, **fields)


class Board:
    """Holds a link's sessions and its receipts for orders, and tracks which have not been sent to the GUI yet."""

    def __init__(self, defaults: dict[str, Any], clock: Callable[[], float]) -> None:
        # The fields that every new session's report starts with.
        self.defaults = defaults
        self.sessions: dict[str, LiveSession] = {}
        self.receipts: dict[str, Receipt] = {}
        self.unsent_reports: dict[str, SessionReport] = {}
        self.unsent_receipts: dict[str, Receipt] = {}
        # True if the unsent updates must be sent at once. A mere change of activity can wait to be batched.
        self.is_urgent = False
        # Set when a session's state changes. The link then looks for a GUI, and may start one.
        self.wants_gui = False
        self._clock = clock
        self._notes: dict[str, Note] = {}
        self._watchers: list[Callable[[LiveSession, SessionReport], None]] = []

    def watch(self, watcher: Callable[[LiveSession, SessionReport], None]) -> None:
        """Register a callback that receives each changed session, and its report from before the change."""
        self._watchers.append(watcher)

    def session(self, session_id: str, project: str = "") -> LiveSession:
        """Return the session with this id, creating an idle one if needed. Its project folder is set only once."""
        session_id = label(session_id)
        session = self.sessions.get(session_id)
        if session is None:
            now = self._clock()
            report = SessionReport(id=session_id, state="finished", since=now, heard_at=now, **self.defaults)
            self.sessions[session_id] = session = LiveSession(report, self._clock, self._changed)
            self.is_urgent = True
            session.update(project=encodable(project))
        elif project and not session.report.project:
            session.update(project=encodable(project))
        return session

    def track_note(self, session_id: str, text: str) -> str:
        """Create an order for a note that the user added to an answer, and return the order's id.

        If the host refuses the order, the receipt carries the note's text back to the user's reply field.
        """
        order_id = secrets.token_hex(16)
        self._notes[order_id] = Note(session=label(session_id), text=text)
        self.settle(order_id, "taken")
        return order_id

    def close_all(self) -> None:
        for order_id in list(self._notes):
            self.settle(order_id, "refused", "unknown")
        for session in list(self.sessions.values()):
            session.close()

    def settle(self, order_id: str, fate: Fate, reason: Reason | None = None, detail: str = "") -> None:
        """Record an order's outcome in a receipt. Do nothing if the order already has a final outcome."""
        known = self.receipts.get(order_id)
        if known and known.is_final:
            return
        receipt = Receipt(order=order_id, fate=fate, reason=reason, detail=detail)
        note = self._notes.pop(order_id, None) if receipt.is_final else None
        self.unsent_receipts[order_id] = receipt.model_copy(update={"note": note if fate == "refused" else None})
        # Keep only a short copy of the receipt, or a whole diff or note would be resent on every reconnection.
        self.receipts[order_id] = receipt.model_copy(update={"detail": label(detail)})
        if len(self.receipts) > MOST_RECEIPTS:
            forgotten = next(iter(self.receipts))
            del self.receipts[forgotten]
            self.unsent_receipts.pop(forgotten, None)
        self.is_urgent = True

    def resend_all(self) -> None:
        self.unsent_reports |= {session.id: session.report for session in self.sessions.values()}
        self.unsent_receipts = self.receipts | self.unsent_receipts
        self.is_urgent = True

    def _changed(self, session: LiveSession, before: SessionReport) -> None:
        report = session.report
        self.unsent_reports[report.id] = report
        if report.state == "ended":
            self.sessions.pop(report.id, None)
        if report.state != before.state or report.last_turn is not before.last_turn:
            self.is_urgent = True
            self.wants_gui |= report.state != "ended"
        # Send a new message from the agent at once, because a request that follows it displays that message.
        self.is_urgent |= report.said != before.said
        for watcher in self._watchers:
            watcher(session, before)
