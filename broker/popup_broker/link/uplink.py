"""A link's connection to the GUI. It sends session updates and receipts, and receives the user's orders."""

import logging
import secrets
import time
from collections import deque
from collections.abc import Callable

import zmq

from popup_broker.bus import launcher
from popup_broker.bus.connection import Connection
from popup_broker.link.board import Board
from popup_broker.link.loop import Loop
from popup_protocol.discovery import pairings
from popup_protocol.discovery.access import Address
from popup_protocol.discovery.seats import own_seat
from popup_protocol.sessions.orders import Order
from popup_protocol.wire.client import try_to_send
from popup_protocol.wire.codec import BadMessage, decode
from popup_protocol.wire.messages import PROTOCOL_VERSION
from popup_protocol.wire.sessions import LinkOrder, LinkSync

log = logging.getLogger(__name__)

# The shortest interval between reports of an agent's activity. A change of state is reported at once.
_ACTIVITY_SECONDS = 0.5
_RETRY_SECONDS = (0.3, 1, 2, 5)
# Stop restarting the GUI after this many crashes within a minute. The next request will start it.
_MOST_RESTARTS = 3


class Uplink:
    """A link's connection to the GUI. If no GUI is running, it waits for one, and may start one at the first turn."""

    def __init__(self, board: Board, loop: Loop, on_order: Callable[[Order], None]) -> None:
        self._board = board
        self._loop = loop
        self._on_order = on_order
        self._id = secrets.token_hex(16)
        self._connection: Connection | None = None
        self._is_looking = False
        self._looks_again = False
        self._is_paired = False
        # Start a GUI only at the first turn, and only if this link has never been connected to one. Otherwise we might
        # restart a GUI that the user has quit.
        self._may_start = True
        self._losses = 0
        self._restarts: deque[float] = deque(maxlen=_MOST_RESTARTS)
        self._sent_at = 0.0
        loop.after_each_round(self._keep_up)

    def look(self, may_start: bool = False) -> None:
        """Connect to the GUI, unless already connected. If no GUI is running, start one only if `may_start`."""
        if self._is_looking:
            self._looks_again = True
        elif self._connection is None:
            self._is_looking = True
            self._loop.in_thread(lambda: self._find(may_start), self._connect)

    def close(self) -> None:
        """Send any remaining updates, give ZeroMQ a moment to deliver them, and disconnect."""
        if self._connection:
            self._send()
            self._connection.socket.linger = 500
            self._drop()
        zmq.Context.instance().term()

    def _find(self, may_start: bool) -> Address | None:
        try:
            desktop = pairings.paired_desktop()
            self._is_paired = desktop is not None
            if desktop:
                return desktop
            endpoint = launcher.ensure_gui() if may_start else own_seat().running_endpoint()
        except (launcher.CannotStart, pairings.BadToken, OSError) as error:
            log.info("no window: %s", error)
            return None
        return endpoint.address if endpoint and endpoint.protocol >= PROTOCOL_VERSION else None

    def _connect(self, address: Address | None) -> None:
        self._is_looking = False
        looks_again, self._looks_again = self._looks_again, False
        if address:
            self._may_start = False
            self._connection = Connection(address)
            self._loop.when_readable(self._connection.socket, self._read)
            self._loop.when_readable(self._connection.monitor, self._lose)
            self._board.resend_all()
        elif looks_again:
            self.look()

    def _keep_up(self) -> None:
        board = self._board
        if board.wants_gui and not self._is_looking:
            board.wants_gui = False
            self.look(may_start=self._may_start)
            self._may_start = False
        if not (self._connection and (board.unsent_reports or board.unsent_receipts)):
            return
        wait = self._sent_at + _ACTIVITY_SECONDS - time.monotonic()
        if board.is_urgent or wait <= 0:
            self._send()
        else:
            self._loop.later_once(wait, self._keep_up)

    def _send(self) -> None:
        board = self._board
        while self._connection and (board.unsent_reports or board.unsent_receipts):
            # Send one session's report at a time, to keep each message within the size limit.
            report = next(iter(board.unsent_reports.values()), None)
            receipts = tuple(board.unsent_receipts.values())
            sync = LinkSync(link=self._id, clock=time.time(), report=report, receipts=receipts)
            if not try_to_send(self._connection.socket, sync):
                self._lose()
                return
            board.unsent_receipts.clear()
            if report:
                del board.unsent_reports[report.id]
        board.is_urgent = False
        self._sent_at = time.monotonic()

    def _read(self) -> None:
        assert self._connection
        try:
            reply = decode(self._connection.socket.recv(zmq.NOBLOCK))
        except zmq.Again:
            return  # The socket discarded the message: a connection check, or the reply to an earlier sync.
        except BadMessage:
            reply = None
        if isinstance(reply, LinkOrder):
            self._on_order(reply.order)
        else:
            # The GUI is another release, or has unpaired this machine. Exit; the host's next event starts a new link.
            self._loop.stop()

    def _lose(self) -> None:
        assert self._connection
        was_steady = time.monotonic() - self._connection.opened_at > 2 * _RETRY_SECONDS[-1]
        self._losses = 0 if was_steady else self._losses + 1
        self._drop()
        self._loop.later(_RETRY_SECONDS[min(self._losses, len(_RETRY_SECONDS) - 1)], self._come_back)

    def _come_back(self) -> None:
        # A leftover endpoint file shows that the GUI crashed, because a GUI that quits removes that file.
        has_crashed = not self._is_paired and own_seat().published_endpoint() is not None
        keeps_crashing = len(self._restarts) == _MOST_RESTARTS and time.monotonic() - self._restarts[0] < 60
        if has_crashed and not keeps_crashing:
            self._restarts.append(time.monotonic())
        self.look(may_start=has_crashed and not keeps_crashing)

    def _drop(self) -> None:
        if self._connection:
            self._loop.forget(self._connection.socket)
            self._loop.forget(self._connection.monitor)
            self._connection.close()
            self._connection = None
