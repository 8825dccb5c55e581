"""Tracks the outcome of each answer, reply and stop command from a phone, and of each request that left the list."""

import hashlib
from collections import deque
from itertools import islice
from pathlib import Path
from typing import Literal

from popup_gui.hub.entry import WINDOW, Entry, Submission
from popup_gui.hub.hub import Hub
from popup_gui.hub.phone.call import Json
from popup_gui.hub.sessions.session import Session, Settled
from popup_protocol.language import Translate
from popup_protocol.model import Model, Text
from popup_protocol.sessions.orders import Receipt
from popup_protocol.sessions.wording import reason_words
from popup_protocol.storage import records
from popup_protocol.storage.history import Outcome

_MOST_KEPT = 200
_MOST_LISTED = 50


class Sent(Model):
    """The record of one answer, reply or stop command from a phone. It stores none of the content."""

    key: Text
    own: Text
    # The uid of the answered request, or "" for a reply or a Stop.
    request: Text = ""
    ending: Literal["", "delivered", "undelivered"] = ""
    receipt: Receipt | None = None


class _Saved(Model):
    version: Literal[1] = 1
    sent: dict[str, Sent] = {}


def sent_id(key: str, own: str) -> str:
    """Return the hub's id for something a phone sent. It includes the phone's key, so phones' ids cannot collide."""
    return hashlib.sha256(f"{key} {own}".encode()).hexdigest()[:32]


class Ledger:
    """The record of what phones have sent.

    Each answer, reply or Stop is saved here before it is carried out, so a retry never repeats it, even after a crash.
    """

    def __init__(self, hub: Hub, file: Path) -> None:
        self._hub = hub
        self._file = file
        self._sent = dict((records.load(_Saved, file) or _Saved()).sent)
        self._closed: deque[tuple[str, int, Json]] = deque(maxlen=_MOST_LISTED)
        hub.inbox.responded.connect(self._responded)
        hub.inbox.collected.connect(self._collected)
        hub.inbox.ended.connect(self._ended)
        hub.orders.settled.connect(self._order_settled)

    def add(self, sent: Sent) -> str:
        self._sent[id_ := sent_id(sent.key, sent.own)] = sent
        if len(self._sent) > _MOST_KEPT:
            del self._sent[next(iter(self._sent))]
        self._save()
        return id_

    def drop(self, id_: str) -> None:
        """Forget an answer that the hub did not accept."""
        del self._sent[id_]
        self._save()

    def fate(self, key: str, own: str, tr: Translate) -> Json | None:
        """Return the delivery status of what this phone sent under the id `own`, or None if it never arrived."""
        id_ = sent_id(key, own)
        return self._fate(id_, self._under_way(), tr) if id_ in self._sent else None

    def fates(self, key: str, tr: Translate) -> Json:
        under_way = self._under_way()
        latest = islice((id_ for id_ in reversed(self._sent) if self._sent[id_].key == key), _MOST_LISTED)
        return {self._sent[id_].own: self._fate(id_, under_way, tr) for id_ in latest}

    def closed(self) -> Json:
        found = {uid: how for uid, _, how in self._closed}
        for entry in self._hub.inbox.entries:
            if entry.held:
                found[entry.uid] = _closed_by(entry.held.submission)
            elif entry.is_open:
                found.pop(entry.uid, None)
        return found

    def _under_way(self) -> dict[str, str]:
        """Return the delivery status of each answer and order that the hub still holds, by id."""
        fates = {}
        for entry in self._hub.inbox.entries:
            if entry.answer:
                fates[entry.answer.id] = "saved" if entry.awaited else "undelivered"
        for session in self._hub.sessions:
            fates |= {order.id: "queued" if order.fate == "queued" else "saved" for order in session.outgoing.values()}
        return fates

    def _fate(self, id_: str, under_way: dict[str, str], tr: Translate) -> Json:
        sent = self._sent[id_]
        if sent.receipt and sent.receipt.reason == "unknown" and id_ in under_way:
            # The reply was reported as unconfirmed, but its link has since reconnected and is still delivering it.
            return {"fate": under_way[id_], "words": ""}
        if fate := sent.ending or under_way.get(id_):
            return {"fate": fate, "words": reason_words(sent.receipt, tr) if sent.receipt else ""}
        if sent.request:
            entry = self._hub.inbox.find(sent.request)
            was_undone = entry.awaited if entry else self._hub.inbox.is_answered(sent.request)
            return {"fate": "taken-back" if was_undone else "undelivered", "words": ""}
        return {"fate": "undelivered", "words": reason_words(Receipt(order=id_, fate="refused", reason="unknown"), tr)}

    def _order_settled(self, session: Session, settled: Settled) -> None:
        receipt = settled.receipt
        if settled.order.id in self._sent:
            ending = "delivered" if receipt.fate == "done" else "undelivered"
            self._end(settled.order.id, ending, receipt.model_copy(update={"detail": receipt.detail[:300]}))

    def _responded(self, entry: Entry) -> None:
        if entry.submission and entry.tool.window == "main":
            self._closed.append((entry.uid, entry.revision, _closed_by(entry.submission)))

    def _collected(self, entry: Entry) -> None:
        if entry.submission and entry.submission.id in self._sent:
            self._end(entry.submission.id, "delivered")

    def _ended(self, entry: Entry, outcome: Outcome, _: Submission | None) -> None:
        if outcome not in ("withdrawn", "timeout"):
            return
        if not any((uid, revision) == (entry.uid, entry.revision) for uid, revision, _ in self._closed):
            self._closed.append((entry.uid, entry.revision, {"how": outcome, "by": ""}))
        # Skip an entry that still holds its answer, because the answer is delivered if its broker reconnects.
        if not entry.submission:
            for id_ in [id_ for id_, sent in self._sent.items() if sent.request == entry.uid][-1:]:
                self._end(id_, "undelivered")

    def _end(self, id_: str, ending: str, receipt: Receipt | None = None) -> None:
        self._sent[id_] = self._sent[id_].model_copy(update={"ending": ending, "receipt": receipt})
        self._save()

    def _save(self) -> None:
        records.save(self._file, _Saved(sent=self._sent))


def _closed_by(submission: Submission) -> Json:
    how = "answered" if submission.response.by_person else "withdrawn"
    return {"how": how, "by": "" if submission.by == WINDOW else submission.by}
