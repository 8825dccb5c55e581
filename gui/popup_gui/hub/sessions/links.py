"""The hub's side of the link protocol: tracks each link's connection and the orders to send to it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from popup_gui.hub.drafts import attachments
from popup_gui.hub.exchange import Pack
from popup_gui.hub.sessions.orders import Orders
from popup_gui.hub.sessions.session import LinkKey, Outgoing, Session, Settled
from popup_gui.hub.sessions.table import MOST_SESSIONS, Sessions
from popup_gui.hub.transport import Route, Transport
from popup_protocol.sessions.orders import Order, Receipt
from popup_protocol.wire.messages import Attachment, Refused
from popup_protocol.wire.sessions import LinkOrder, LinkSync

# If a link's clock differs from ours by less than this, assume that network delay explains it and correct nothing.
_LEAST_SKEW_SECONDS = 2


@dataclass
class _Connection:
    key: str
    # The reply address of the link's latest sync. The link would drop a reply to an earlier sync.
    route: Route
    is_answered: bool = False
    # Orders that the link has not acknowledged yet, oldest first. None means that the files are still being read.
    orders: dict[str, Order | None] = field(default_factory=dict)


class LinkExchange:
    """Takes links' syncs, and sends them orders.

    An order is dropped with the connection that it was placed on, so a reconnect never repeats one.
    """

    def __init__(
        self, sessions: Sessions, orders: Orders, transport: Transport, pack: Pack, clock: Callable[[], float]
    ) -> None:
        self._sessions = sessions
        self._orders = orders
        self._transport = transport
        self._pack = pack
        self._clock = clock
        self._connections: dict[LinkKey, _Connection] = {}
        orders.placed.connect(self._order_placed)
        orders.settled.connect(self._order_settled)

    def sync(self, machine: str, key: str, route: Route, sync: LinkSync) -> None:
        link = LinkKey(machine, sync.link)
        connection = self._connections.get(link)
        if connection is None or connection.route[0] != route[0]:
            if sum(other.machine == machine for other in self._connections) >= MOST_SESSIONS:
                self._transport.send(route, Refused(reason=f"a machine is limited to {MOST_SESSIONS} links."))
                return
            connection = self._connections[link] = _Connection(key, route)
            self._orders.link_connected(link, {receipt.order for receipt in sync.receipts})
        connection.route, connection.is_answered = route, False
        for receipt in sync.receipts:
            connection.orders.pop(receipt.order, None)
            self._orders.receive(link, receipt)
        if sync.report:
            skew = self._clock() - sync.clock if machine else 0
            self._sessions.report(link, sync.report.shifted(skew) if abs(skew) > _LEAST_SKEW_SECONDS else sync.report)
        self._send_next(connection)

    def drop_closed(self) -> None:
        """Forget the links whose connection has closed. Silent links are kept, because an idle link sends nothing."""
        self._drop(lambda connection: not self._transport.is_connected(connection.route))

    def drop_revoked(self, is_listed: Callable[[str], bool]) -> None:
        self._drop(lambda connection: not is_listed(connection.key))

    def _drop(self, is_gone: Callable[[_Connection], bool]) -> None:
        for link, connection in list(self._connections.items()):
            if is_gone(connection):
                del self._connections[link]
                self._sessions.link_lost(link)

    def _order_placed(self, session: Session, order: Outgoing) -> None:
        assert session.link
        link, connection = session.link, self._connections[session.link]
        connection.orders[order.id] = None

        def packed(files: tuple[Attachment, ...]) -> None:
            if any(map(attachments.is_lost, order.reply.files, files)):
                self._orders.receive(link, Receipt(order=order.id, fate="refused", reason="file-gone"))
            elif order.id in connection.orders:
                text = order.reply.message
                whole = tuple(Attachment(name=file.name, data=file.data) for file in files)
                connection.orders[order.id] = Order(
                    id=order.id, session=session.key.id, action=order.action, text=text, attachments=whole
                )
                self._send_next(connection)

        if order.reply.files:
            self._pack(order.reply.files, packed)
        else:
            packed(())

    def _order_settled(self, session: Session, settled: Settled) -> None:
        if connection := self._connections.get(LinkKey(session.key.machine, settled.order.link)):
            connection.orders.pop(settled.order.id, None)
            self._send_next(connection)

    def _send_next(self, connection: _Connection) -> None:
        order = next(iter(connection.orders.values()), None)
        if order and not connection.is_answered:
            connection.is_answered = True
            self._transport.send(connection.route, LinkOrder(order=order))
