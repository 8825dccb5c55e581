"""Code shared by the GUI and the headless hub: publishes the address, and detects upgrades. It uses no Qt."""

import os
import time
from pathlib import Path

from popup_gui.transport.router import Router
from popup_protocol.discovery.access import Identity
from popup_protocol.discovery.seats import Endpoint, Seat
from popup_protocol.system import desktop, namespaces, programs
from popup_protocol.version import release
from popup_protocol.wire.messages import PROTOCOL_VERSION, UiResponse

QUIT_BY_COMMAND = UiResponse(
    status="error",
    detail_message="The window was closed with `popup-mcp-gui --quit` before anybody answered. This is not consent.",
)


def publish(seat: Seat, identity: Identity, router: Router, headless: bool = False) -> None:
    address = identity.local_address(router.port)
    socket = seat.file("gui.sock")
    sandboxed = desktop.SANDBOXED_VARIABLE in os.environ
    if (network := namespaces.network_of()) and router.also_listen(namespaces.socket_url(socket)):
        socket.chmod(0o600)
        # In a sandbox, make local brokers use the Unix socket too, because the loopback interface may be down.
        address = address.model_copy(update={"network": None if sandboxed else network, "socket": str(socket)})
    seat.publish(
        Endpoint(
            address=address,
            pid=os.getpid(),
            written_at=time.time(),
            release=release(),
            protocol=PROTOCOL_VERSION,
            displays={} if headless else desktop.displays(os.environ),
            sandboxed=sandboxed,
            headless=headless,
        )
    )


def installation_stamp() -> tuple[int, int] | None:
    """A value that changes when popup-mcp is upgraded or removed."""
    try:
        # The stand-alone executable has no source files, but unpacks itself into a folder that can be cleaned away.
        facts = (Path(__file__).parents[1] if programs.FROZEN else Path(__file__)).stat()
    except OSError:
        return None
    return facts.st_ino, facts.st_mtime_ns
