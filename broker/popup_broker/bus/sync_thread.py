"""The thread that owns the socket and sends the GUI syncs: messages that list this broker's open requests.

It is a thread because zmq.asyncio does not work on Windows' default event loop.
"""

import contextlib
import logging
import socket
import threading
import time

import zmq

from popup_broker.bus.connection import Connection
from popup_broker.bus.routes import LocalRoute, PairedRoute, Route
from popup_broker.bus.ui_bus import NoWindow, UiBus
from popup_protocol.discovery import pairings
from popup_protocol.kinds.tool import Failure
from popup_protocol.wire.client import try_to_send
from popup_protocol.wire.codec import BadMessage, decode
from popup_protocol.wire.messages import Refused, Sync, SyncReply

log = logging.getLogger(__name__)

# After the last request ends, look this long for a running GUI, to tell it which answers were delivered. No GUI is
# started for that purpose.
_LOOK_SECONDS = 20


class _Connection(Connection):
    # The sync that still waits for its reply.
    unanswered: Sync | None = None
    has_replied = False
    # How many seconds the `unanswered` sync has waited.
    silence = 0.0


class SyncThread:
    """Connects to the GUI when needed, sends it the bus's syncs, and passes the replies back to the bus."""

    def __init__(self, bus: UiBus) -> None:
        self._bus = bus
        self._local = LocalRoute()
        self._route: Route = self._local
        self._connection: _Connection | None = None
        self._retry_at = 0.0
        self._look_until = 0.0
        self._closing = False
        # Other threads write a byte to this pair of sockets to wake this thread from its poll.
        self._bell, self._bell_push = socket.socketpair()
        self._bell_push.setblocking(False)
        bus.on_change = self._wake
        self._thread = threading.Thread(target=self._run, name="sync", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Cancel all requests, and wait briefly for the last sync, which confirms the delivered answers."""
        self._bus.cancel_all()
        self._closing = True
        self._wake()
        self._thread.join(0.5)
        if not self._thread.is_alive():
            self._bell.close()
            self._bell_push.close()

    def _wake(self) -> None:
        self._look_until = time.monotonic() + _LOOK_SECONDS
        with contextlib.suppress(OSError):  # A wake-up is already pending, or the thread has ended.
            self._bell_push.send(b"!")

    def _run(self) -> None:
        while not (self._closing and self._has_said_all()):
            try:
                self._step()
            except Failure as failure:
                self._fail_all(failure)
            except Exception as error:
                # If this thread died, every call would wait for ever.
                log.exception("the sync thread failed")
                self._fail_all(Failure(f"popup-mcp failed to reach its window: {error!r}. Run `popup-mcp doctor`."))

    def _has_said_all(self) -> bool:
        return self._connection is None or not (self._bus.sync_due or self._connection.unanswered)

    def _fail_all(self, failure: Failure) -> None:
        for request in self._bus.unsettled():
            # A NoWindow error makes the caller ask again in the host's own form. Use a plain Failure instead if the
            # window has shown the request, because the user may have begun to answer there.
            seen = request.reached_gui and isinstance(failure, NoWindow)
            self._bus.fail(request, Failure(str(failure)) if seen else failure)
        self._drop()
        self._look_until = 0
        self._retry_at = time.monotonic() + 0.1

    def _step(self) -> None:
        wait = min(self._bus.expire(), 86400)
        if self._connection is None and self._wants_connection():
            if time.monotonic() >= self._retry_at:
                self._connect()
            if self._connection is None:
                wait = min(wait, self._retry_at - time.monotonic())
        if (connection := self._connection) and self._bus.sync_due:
            connection.unanswered = self._bus.next_sync()
            if not try_to_send(connection.socket, connection.unanswered):
                # Mark the sync as due again, in case the send queue was merely full. A refused connection is handled
                # in `_listen`.
                self._bus.disconnected()
        if not (connection and connection.has_replied):
            self._route.not_reached_yet()
        self._listen(min(wait, 1) if connection and connection.unanswered else wait)

    def _wants_connection(self) -> bool:
        return self._bus.sync_due and (bool(self._bus.unsettled()) or time.monotonic() < self._look_until)

    def _connect(self) -> None:
        try:
            far = pairings.paired_desktop()
        except pairings.BadToken as error:
            raise Failure(str(error)) from None
        if far is None:
            self._route = self._local
        elif self._route is self._local or self._route.find(may_start=False) != far:
            self._route = PairedRoute(far, self._bus)
        address = self._route.find(may_start=bool(self._bus.unsettled()))
        self._connection = _Connection(address) if address else None
        self._retry_at = time.monotonic() + (0 if address else 0.25)

    def _listen(self, seconds: float) -> None:
        poller, connection = zmq.Poller(), self._connection
        poller.register(self._bell, zmq.POLLIN)
        if connection:
            poller.register(connection.monitor, zmq.POLLIN)
            if connection.unanswered:
                poller.register(connection.socket, zmq.POLLIN)
        began = time.monotonic()
        ready = dict(poller.poll(max(1, int(seconds * 1000))))
        if self._bell.fileno() in ready:
            self._bell.recv(4096)
        if connection is None:
            return
        # Read a reply before handling a disconnect, because a GUI that quits sends its last reply and then closes.
        if connection.socket in ready and connection.unanswered:
            self._read(connection, connection.unanswered)
        elif connection.monitor in ready:
            key_was_refused = connection.key_was_refused()
            self._drop()
            self._retry_at = time.monotonic() + self._route.lost(key_was_refused)
        elif connection.unanswered:
            # Count at most the poll's timeout, because a longer gap means that this process itself was suspended.
            connection.silence += min(time.monotonic() - began, 1.1)
            if connection.silence > self._route.patience:
                self._drop()
                self._route.silent()

    def _read(self, connection: _Connection, sync: Sync) -> None:
        try:
            reply = decode(connection.socket.recv(zmq.NOBLOCK))
        except zmq.Again:
            return  # ZeroMQ discarded the message: the GUI's test of the connection, or an outdated reply.
        except BadMessage as error:
            raise Failure(f"The window's reply could not be read ({error}). Run `popup-mcp-gui --quit`.") from None
        if isinstance(reply, Refused) and reply.no_window:
            raise NoWindow(f"No window can be shown: {reply.reason}")
        if not isinstance(reply, SyncReply):
            raise Failure(f"The window refused: {reply.reason if isinstance(reply, Refused) else 'no reason given'}")
        connection.unanswered = None
        connection.has_replied = True
        connection.silence = 0
        if reply.answers or time.monotonic() - connection.opened_at > 3:
            self._route.worked()
        self._bus.receive(sync, reply)

    def _drop(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
        self._bus.disconnected()
