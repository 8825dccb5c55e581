"""Writes to the history: each request that ended, each finished turn, and each reply that a host accepted."""

from collections.abc import Callable
from typing import Any

from popup_gui.hub.entry import Entry, Submission
from popup_gui.hub.sessions.session import Session, Settled
from popup_gui.hub.settings import LiveSettings
from popup_protocol.sessions import REPLY_KIND, TURN_KIND
from popup_protocol.storage import history
from popup_protocol.storage.history import Outcome, Record, Said, as_text


class Chronicle:
    def __init__(self, settings: LiveSettings, clock: Callable[[], float]) -> None:
        self._settings = settings
        self._clock = clock

    def request_ended(self, entry: Entry, outcome: Outcome, submission: Submission | None) -> None:
        if self._settings.current.history:
            history.append(entry.record(outcome, submission, self._clock()))

    def turn_ended(self, session: Session) -> None:
        turn = session.report.last_turn
        if turn and (text := "\n\n".join(filter(None, (turn.message, turn.error)))):
            self._record(session, TURN_KIND, "error" if turn.ending == "failed" else "shown", question=text)

    def order_settled(self, session: Session, settled: Settled) -> None:
        if settled.order.action == "reply" and settled.receipt.fate == "done":
            reply = settled.order.reply
            # Leave out the code that each comment quotes, because it may come from a file of credentials.
            comments = (Said(text=f"{comment.label}\n{comment.text}", apart=True) for comment in reply.comments)
            said = (Said(text=reply.text), *comments, *(Said(text=file.name) for file in reply.files))
            self._record(session, REPLY_KIND, "answered", answer=as_text(said), said=said, device=settled.order.device)

    def _record(self, session: Session, kind: str, outcome: Outcome, **fields: Any) -> None:
        if self._settings.current.history:
            report = session.report
            who = {"host": report.host_title, "project": report.project, "machine": session.key.machine}
            topic = session.title or report.host_title
            history.append(Record(time=self._clock(), kind=kind, outcome=outcome, topic=topic, **who, **fields))
