"""The client's end of the wire."""

from __future__ import annotations

import zmq

from popup_protocol.stored.access import Address
from popup_protocol.wire.codec import decode, encode
from popup_protocol.wire.messages import Message


def client_socket(address: Address) -> zmq.Socket[bytes]:
    """A REQ socket ready to connect to `address.url`, on which a new request supersedes the last."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
    socket.req_relaxed = True
    # Relaxed alone would hand the previous request's reply to the new one.
    socket.req_correlate = True
    socket.linger = 0
    socket.curve_serverkey = address.server_key.encode()
    socket.curve_publickey = address.client.public.encode()
    socket.curve_secretkey = address.client.secret.encode()
    return socket


def exchange(address: Address, message: Message, seconds: float = 5) -> Message:
    """Send one message and return its reply."""
    with client_socket(address) as socket:
        socket.connect(address.url)
        socket.send(encode(message))
        if not socket.poll(int(seconds * 1000)):
            raise TimeoutError(f"the popup-mcp window did not reply within {seconds:g} s")
        return decode(socket.recv())
