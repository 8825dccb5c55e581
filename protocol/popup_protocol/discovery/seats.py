"""Which GUI serves a display, whether it is running, and where it listens.

A "seat" is the set of files that belong to one GUI: its lock, its address and its drafts. Usually only the main seat
exists. A broker on another display gets a separate seat and GUI, so that requests appear where the person is looking.
"""

import contextlib
import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from popup_protocol.discovery import access
from popup_protocol.discovery.access import Address
from popup_protocol.model import Model
from popup_protocol.storage import paths
from popup_protocol.storage.files import delete, private_folder
from popup_protocol.storage.locks import Lock
from popup_protocol.system import desktop

# If the disk is too full to write endpoint.json, the GUI creates an empty file instead. That file's name is this prefix
# followed by the endpoint's fields.
_MARKER = "listening"


class Endpoint(Model):
    """Where a running GUI listens, and which release it is. The GUI writes this once it listens."""

    version: Literal[1] = 1
    address: Address
    pid: int
    written_at: float
    release: str
    protocol: int
    # The displays that the GUI uses, in the format that `desktop.displays` returns.
    displays: dict[str, str] = Field(default_factory=dict)
    # Whether the GUI started in a sandbox. Paired machines cannot reach such a GUI, so it is replaced when idle.
    sandboxed: bool = False
    # Whether the GUI has no window. If so, a process that has a display starts its own GUI.
    headless: bool = False


@dataclass(frozen=True)
class Seat:
    """The lock, endpoint and drafts of one display's GUI."""

    # Empty for the main seat.
    name: str = ""

    @property
    def drafts_file(self) -> Path:
        main = paths.drafts_file()
        return main.with_stem(f"{main.stem}-{self.name}") if self.name else main

    @property
    def unread_folder(self) -> Path:
        return paths.data_folder() / (f"unread-{self.name}" if self.name else "unread")

    @property
    def agents_folder(self) -> Path:
        return paths.data_folder() / (f"agents-{self.name}" if self.name else "agents")

    @property
    def _folder(self) -> Path:
        return paths.run_folder() / (self.name and f"seat-{self.name}")

    def file(self, name: str) -> Path:
        """Return the path of a file to write, after creating its folder. Merely looking for a GUI creates nothing."""
        return private_folder(self._folder) / name

    def lock(self) -> Lock:
        """The lock that the seat's one GUI holds for as long as it runs."""
        return Lock(self.file("gui.lock"))

    def gui_is_running(self) -> bool:
        if not (self._folder / "gui.lock").exists():
            return False
        lock = self.lock()
        is_free = lock.acquire()
        lock.release()
        return not is_free

    def published_endpoint(self) -> Endpoint | None:
        return access.read(Endpoint, self._folder / "endpoint.json") or next(map(_read_marker, self._markers()), None)

    def running_endpoint(self) -> Endpoint | None:
        endpoint = self.published_endpoint()
        return endpoint if endpoint and self.gui_is_running() else None

    def publish(self, endpoint: Endpoint) -> None:
        try:
            access.write(self.file("endpoint.json"), endpoint)
        except OSError:
            facts = (endpoint.address.port, endpoint.pid, endpoint.written_at, endpoint.protocol, endpoint.release)
            self.file("_".join(map(str, (_MARKER, *facts)))).touch(0o600)

    def retract(self) -> None:
        for path in (self.file("endpoint.json"), *self._markers()):
            delete(path)

    def _markers(self) -> list[Path]:
        return list(self._folder.glob(f"{_MARKER}_*"))


MAIN_SEAT = Seat()


def all_seats() -> list[Seat]:
    return [MAIN_SEAT, *(Seat(folder.name.removeprefix("seat-")) for folder in paths.run_folder().glob("seat-*"))]


def own_seat() -> Seat:
    """Return the `Seat` of the GUI that serves this process's display, or the main seat if there is no display."""
    # Reading the parent processes' environments is slow, so do it only if the host stripped the display variables.
    environment: Mapping[str, str] = os.environ if desktop.names_display(os.environ) else desktop.gui_environment()
    if not (displays := desktop.displays(environment)):
        return MAIN_SEAT
    main = MAIN_SEAT.running_endpoint()
    if main and not main.headless and desktop.same_display(main.displays, displays):
        return MAIN_SEAT
    extra = Seat(f"{zlib.crc32(next(iter(displays.values())).encode(errors='replace')):08x}")
    in_use = extra.drafts_file.exists() or (extra in all_seats() and extra.gui_is_running())
    return extra if main or in_use else MAIN_SEAT


def _read_marker(marker: Path) -> Endpoint | None:
    with contextlib.suppress(ValueError):
        _, port, pid, written_at, protocol, release = marker.name.split("_", 5)
        address = access.identity().local_address(int(port))
        return Endpoint(
            address=address, pid=int(pid), written_at=float(written_at), release=release, protocol=int(protocol)
        )
    return None
