"""The sessions on disk. Each is a file, so that one is written or removed without touching the others."""

import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from popup_gui.hub.sessions.session import Outgoing, Reply, Session, SessionKey, Settled
from popup_gui.hub.settings import LiveSettings
from popup_protocol.model import Model, Text
from popup_protocol.privacy import mask
from popup_protocol.sessions.orders import Receipt
from popup_protocol.sessions.report import SessionReport
from popup_protocol.storage import records
from popup_protocol.storage.files import delete

log = logging.getLogger(__name__)


class _Saved(Model):
    version: Literal[1] = 1
    machine: Text
    report: SessionReport
    name: Text = ""
    is_unread: bool = False
    draft: Reply = Reply()
    outgoing: tuple[Outgoing, ...] = ()
    in_doubt: tuple[Outgoing, ...] = ()


class SessionStore:
    def __init__(self, folder: Path, settings: LiveSettings) -> None:
        self._folder = folder
        self._settings = settings

    def load(self) -> Iterator[Session]:
        """Yield the saved sessions. Skip, but do not delete, a file that is damaged or from a later release."""
        for saved in filter(None, (records.load(_Saved, path) for path in self._folder.glob("*.json"))):
            key = SessionKey(saved.machine, saved.report.host, saved.report.id)
            outgoing = {order.id: order for order in saved.outgoing}
            session = Session(key, saved.report, None, saved.name, saved.is_unread, saved.draft, outgoing)
            for order in saved.in_doubt:
                session.in_doubt[order.id] = order
                if session.draft and not order.device:
                    session.settled = Settled(order, Receipt(order=order.id, fate="refused", reason="unknown"))
            yield session

    def save(self, session: Session) -> bool:
        """Write the session to its file, and return whether it was written."""
        saved = _Saved(
            machine=session.key.machine,
            report=self._fit_to_keep(session.report),
            name=session.name,
            is_unread=session.is_unread,
            draft=session.draft,
            outgoing=tuple(order for order in session.outgoing.values() if order.action == "reply"),
            in_doubt=tuple(session.in_doubt.values()),
        )
        return records.save(self._file(session.key), saved)

    def remove(self, key: SessionKey) -> None:
        try:
            delete(self._file(key))
        except OSError as error:
            log.warning("a session's file could not be removed: %s", error)

    def _fit_to_keep(self, report: SessionReport) -> SessionReport:
        """Return the report as it may be stored: with secrets masked, and with no texts if the history is off.

        A live link sends the full texts again after a restart.
        """

        def kept(text: str) -> str:
            return mask(text) if self._settings.current.history else ""

        turn = report.last_turn
        if turn:
            texts = {"instruction": kept(turn.instruction), "message": kept(turn.message), "error": ""}
            turn = turn.model_copy(update=texts)
        title = kept(report.title)[: len(report.title)]
        # Keep an ended session's current texts, because they show that its host closed in the middle of a turn.
        words = {name: kept(vars(report)[name]) if report.state == "ended" else "" for name in ("instruction", "said")}
        return report.model_copy(update={"title": title, "activity": None, "last_turn": turn, **words})

    def _file(self, key: SessionKey) -> Path:
        return self._folder / f"{hashlib.sha256(repr(tuple(key)).encode()).hexdigest()[:32]}.json"
