"""The socket of every client. This module does not import the message models, which are slow to load."""

from __future__ import annotations

import zmq


def keyed_socket(server_key: str, public_key: str, secret_key: str) -> zmq.Socket[bytes]:
    """A REQ socket that is ready to connect, and on which a new request supersedes the last."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
    socket.req_relaxed = True
    # Without this, a late reply to the previous request would be taken for the reply to the new one.
    socket.req_correlate = True
    socket.linger = 0
    socket.curve_serverkey = server_key.encode()
    socket.curve_publickey = public_key.encode()
    socket.curve_secretkey = secret_key.encode()
    return socket
