"""Tracks each order (a reply, a Stop or a request for the diff) from when it is placed until its outcome is known."""

import secrets

from popup_gui.hub.drafts import attachments
from popup_gui.hub.sessions.session import LinkKey, Outgoing, Reply, Session, Settled
from popup_gui.hub.sessions.store import SessionStore
from popup_gui.hub.sessions.table import Sessions
from popup_gui.hub.signals import Signal
from popup_protocol.sessions.orders import MOST_REPLY_CHARACTERS, Action, Reason, Receipt


class Orders:
    """Places the orders that views give, and applies the receipts that links return."""

    def __init__(self, sessions: Sessions, store: SessionStore) -> None:
        self._sessions = sessions
        self._store = store
        self.placed: Signal[Session, Outgoing] = Signal()
        self.settled: Signal[Session, Settled] = Signal()
        sessions.link_assigned.connect(self._give_up)

    def send_draft(self, session: Session) -> None:
        """Send what is in the window's reply field. A refused reply returns there, and `session.settled` says why."""
        if reply := session.draft:
            session.draft = Reply()
            self.place(session, "reply", reply)

    def place(
        self, session: Session, action: Action, reply: Reply | None = None, device: str = "", id_: str = ""
    ) -> str:
        """Send an order to the session's link, at most once, and return its id. `self.settled` gives the outcome."""
        link = session.link.id if session.link else ""
        order = Outgoing(
            id=id_ or secrets.token_hex(16), action=action, reply=reply or Reply(), device=device, link=link
        )
        session.outgoing[order.id] = order
        if action != "changes":
            session.settled = None
            session.is_unread = False
        if reason := obstacle_to(action, session, order.reply.message):
            self._refuse(session, order, reason)
            return order.id
        if action == "reply":
            # Stop tracking this device's unconfirmed replies, because the person was warned and has sent a new one.
            session.in_doubt = {old.id: old for old in session.in_doubt.values() if old.device != device}
        # Save before sending, so that after a crash the reply's text can still be matched with its receipt.
        self._store.save(session)
        self._sessions.note_change(session)
        self.placed(session, order)
        return order.id

    def receive(self, link: LinkKey, receipt: Receipt) -> None:
        if note := receipt.note:
            for session in self._sessions:
                if (session.key.machine, session.key.id) == (link.machine, note.session):
                    order = Outgoing(id=receipt.order, action="reply", reply=Reply(text=note.text), link=link.id)
                    session.outgoing[order.id] = order
        for session, order in self._orders_of(link):
            if order.id != receipt.order:
                continue
            if order.id in session.in_doubt:
                self._receive_late(link, session, order, receipt)
            elif receipt.is_final:
                self._settle(session, order, receipt)
            elif order.fate != receipt.fate:
                session.outgoing[order.id] = order.model_copy(update={"fate": receipt.fate})
                self._sessions.note_change(session)

    def link_connected(self, link: LinkKey, known_orders: set[str]) -> None:
        """Fail the orders that a reconnected link does not know. They never reached it, and are not resent."""
        for session, order in self._orders_of(link):
            if order.id in session.outgoing and order.id not in known_orders:
                self._refuse(session, order, "unreachable")

    def _give_up(self, session: Session) -> None:
        """Fail the pending orders that went to a link other than the session's current one."""
        current = session.link.id if session.link else None
        # Take the newest first, because each failed reply is put at the start of the draft.
        for order in [order for order in reversed(session.outgoing.values()) if order.link != current]:
            self._refuse(session, order, "unknown")

    def _receive_late(self, link: LinkKey, session: Session, order: Outgoing, receipt: Receipt) -> None:
        """Handle a late receipt for a reply that was reported as unconfirmed.

        If the host did get the reply, remove it from the draft, so that the person does not send it twice.
        """
        is_replaced = session.link not in (None, link)
        if receipt.reason == "unknown" or (is_replaced and not receipt.is_final):
            return
        del session.in_doubt[order.id]
        if session.settled and session.settled.order.id == order.id:
            session.settled = Settled(order, receipt) if receipt.is_final else None
        if receipt.fate != "refused":
            session.outgoing[order.id] = order
            if not order.device:
                session.draft = session.draft.without(order.reply)
            if session.link is None:
                self._sessions.wait_for_link(session)
            self.receive(link, receipt)
        self._sessions.note_change(session)

    def _orders_of(self, link: LinkKey) -> list[tuple[Session, Outgoing]]:
        sessions = [session for session in self._sessions if session.key.machine == link.machine]
        return [
            (session, order)
            for session in sessions
            for order in (session.outgoing | session.in_doubt).values()
            if order.link == link.id
        ]

    def _refuse(self, session: Session, order: Outgoing, reason: Reason) -> None:
        self._settle(session, order, Receipt(order=order.id, fate="refused", reason=reason))

    def _settle(self, session: Session, order: Outgoing, receipt: Receipt) -> None:
        del session.outgoing[order.id]
        settled = Settled(order, receipt)
        if order.action != "changes":
            session.settled = settled
        if order.action == "reply" and receipt.reason == "unknown":
            session.in_doubt[order.id] = order
        if receipt.fate == "refused" and not order.device:
            session.draft = order.reply.followed_by(session.draft)
        self.settled(session, settled)
        if receipt.fate == "done" or order.device:
            for attached in (file for file in order.reply.files if file not in session.draft.files):
                attachments.discard(attached)
        self._sessions.note_change(session)


def obstacle_to(action: Action, session: Session, message: str = "") -> Reason | None:
    """Return the reason why this order cannot be sent to the session, or None if it can."""
    report = session.report
    if not session.is_live:
        return "ended"
    if session.link is None:
        return "unreachable"
    if action == "reply" and report.needs_terminal:
        return "needs-terminal"
    if len(message) > MOST_REPLY_CHARACTERS:
        return "too-large"
    has_route = {"reply": report.can_reply, "stop": report.can_stop, "changes": True}[action]
    return None if has_route else "no-route"
