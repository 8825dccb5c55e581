"""A link's door is the loopback port on which it receives its host's events. It never accepts orders for the agent.

Each link writes its door's address to a file named after its host's process. The door speaks minimal HTTP.
"""

from pathlib import Path
from typing import Literal

from popup_protocol.sessions import calling
from popup_protocol.storage import paths

# The HTTP requests that a link accepts. `event` delivers one event from the host. `knock` says that a GUI has started.
# `reports` asks for the link's sessions. `leave` tells the link to exit, so that one started by the host can take over.
Errand = Literal["event", "knock", "reports", "leave"]


def folder() -> Path:
    return paths.run_folder() / "links"


def address_file(host: str, pid: int) -> Path:
    """Return the path of the file that holds a link's port and secret, separated by a space."""
    return Path(calling.address_name(host, pid))


def all_address_files() -> list[Path]:
    return list(folder().glob("*.door"))


def knock_at_all() -> None:
    """Tell every link that a GUI has started, because a link without a GUI sleeps until it is told."""
    for path in all_address_files():
        call(path, "knock")


def call(address_file: Path, errand: Errand, body: bytes = b"") -> bytes | None:
    return calling.call(str(address_file), errand, body)
