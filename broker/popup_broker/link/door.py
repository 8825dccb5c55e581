"""The HTTP server on a link's loopback port (its "door"). The client is in `popup_protocol.sessions.doors`."""

import secrets
import socket
from collections.abc import Callable, Mapping
from pathlib import Path

from popup_broker.link.loop import Loop
from popup_protocol.sessions.doors import Errand
from popup_protocol.storage.files import write_whole

MOST_EVENT_BYTES = 16 << 20
_MOST_HEAD_BYTES = 8192
_MOST_CALLERS = 64


class Door:
    """A non-blocking HTTP server on loopback. Callers must know the secret that it writes to `address_file`."""

    def __init__(
        self, loop: Loop, address_file: Path, errands: Mapping[Errand, Callable[[bytes], bytes | None]]
    ) -> None:
        self._loop = loop
        secret = secrets.token_hex(16)
        self._errands = {f"/{secret}/{name}".encode(): errand for name, errand in errands.items()}
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        # Make the listener non-blocking, or on macOS `accept` hangs if the caller disconnects just after the poll.
        self._listener.setblocking(False)
        self._received: dict[socket.socket, bytearray] = {}
        loop.when_readable(self._listener.fileno(), self._accept)
        write_whole(address_file, f"{self._listener.getsockname()[1]} {secret}")

    def close(self) -> None:
        for caller in [*self._received, self._listener]:
            self._hang_up(caller)

    def _accept(self) -> None:
        caller, _ = self._listener.accept()
        caller.settimeout(1)
        if len(self._received) >= _MOST_CALLERS:
            self._hang_up(next(iter(self._received)))
        self._received[caller] = bytearray()
        self._loop.when_readable(caller.fileno(), lambda: self._read(caller))

    def _read(self, caller: socket.socket) -> None:
        is_waiting = False
        try:
            more = caller.recv(1 << 20)
            self._received[caller] += more
            is_waiting = bool(more) and not self._serve(caller, self._received[caller])
        except (OSError, ValueError, LookupError):
            # The caller has gone, or did not know the secret.
            pass
        finally:
            if not is_waiting:
                self._hang_up(caller)

    def _serve(self, caller: socket.socket, received: bytearray) -> bool:
        """Handle the HTTP request if all of it has arrived. Return False if more data is needed."""
        head, blank_line, _ = bytes(received[:_MOST_HEAD_BYTES]).partition(b"\r\n\r\n")
        if not blank_line:
            return len(received) >= _MOST_HEAD_BYTES
        request, *lines = head.lower().split(b"\r\n")
        errand = self._errands[request.split()[1]]
        headers = dict(line.split(b":", 1) for line in lines)
        size, start = int(headers.get(b"content-length", 0)), len(head) + len(blank_line)
        if size > MOST_EVENT_BYTES:
            return True
        if len(received) < start + size:
            return False
        reply = errand(bytes(received[start : start + size])) or b""
        caller.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(reply), reply))
        return True

    def _hang_up(self, caller: socket.socket) -> None:
        self._loop.forget(caller.fileno())
        self._received.pop(caller, None)
        caller.close()
