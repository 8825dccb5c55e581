"""One connection to a GUI: a ZeroMQ socket, and a monitor socket that reports when the connection drops."""

import sys
import time

import zmq

from popup_protocol.discovery.access import Address
from popup_protocol.wire.client import client_socket

_LOSS_EVENTS = zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED | zmq.EVENT_HANDSHAKE_FAILED_AUTH


class Connection:
    """A connection to a GUI; not thread-safe. Poll `socket` for replies, and `monitor` for a dropped connection."""

    def __init__(self, address: Address) -> None:
        self.socket = client_socket(address)
        self.monitor = self.socket.get_monitor_socket(_LOSS_EVENTS)
        self.socket.connect(address.url)
        self.opened_at = time.monotonic()

    def key_was_refused(self) -> bool:
        """Read the pending event from `monitor`, and return whether the GUI rejected this client's key."""
        # The event's number is the first two bytes. pyzmq's own parser would import asyncio, which is slow.
        event = int.from_bytes(self.monitor.recv_multipart()[0][:2], sys.byteorder)
        return event == zmq.EVENT_HANDSHAKE_FAILED_AUTH

    def close(self) -> None:
        self.socket.disable_monitor()
        self.monitor.close(linger=0)
        self.socket.close()
