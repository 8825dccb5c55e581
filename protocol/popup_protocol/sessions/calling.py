"""An HTTP client for a link's local port. Every hook loads this module, so it imports only modules that load fast."""

# ruff: noqa: PTH118, PTH123

import _socket
import os

from popup_protocol.storage import run_folder_name

_PATIENCE_SECONDS = 2


def address_name(host: str, pid: int) -> str:
    return os.path.join(run_folder_name(), "links", f"{host}.{pid}.door")


def call(address_file: str, errand: str, body: bytes = b"") -> bytes | None:
    """Send a request to a link. Return the body of its reply, or None if it is unreachable or refuses."""
    door = _socket.socket()
    try:
        with open(address_file, "rb") as file:
            port, secret = file.read().split()
        door.settimeout(_PATIENCE_SECONDS)
        # Pass the host as bytes, which avoids importing the IDNA codec.
        door.connect((b"127.0.0.1", int(port)))
        door.sendall(
            b"POST /%b/%b HTTP/1.0\r\nContent-Length: %d\r\n\r\n%b" % (secret, errand.encode(), len(body), body)
        )
        head, _, content = b"".join(iter(lambda: door.recv(1 << 16), b"")).partition(b"\r\n\r\n")
    except (OSError, ValueError):
        return None
    finally:
        door.close()
    return content if head.startswith(b"HTTP/1.0 200") else None
