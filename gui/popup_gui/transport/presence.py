"""Keeps this GUI's address published so that brokers can find it, and detects when another GUI has replaced it."""

import logging

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from popup_gui.hub.inbox import Inbox
from popup_gui.transport.assembly import installation_stamp, publish
from popup_gui.transport.router import Router
from popup_protocol.discovery import access
from popup_protocol.discovery.access import Identity
from popup_protocol.discovery.seats import Seat
from popup_protocol.storage import paths
from popup_protocol.storage.locks import Lock

log = logging.getLogger(__name__)


class Presence(QObject):
    """Publishes this GUI's endpoint, and puts it back if the run folder is deleted."""

    # Emitted when the run folder was deleted, and this GUI is idle or another has replaced it. This GUI must then exit
    # at once, without writing anything.
    seat_lost = Signal()

    def __init__(self, seat: Seat, lock: Lock, identity: Identity, router: Router, inbox: Inbox) -> None:
        super().__init__()
        self.seat = seat
        self._lock = lock
        self._identity = identity
        self._router = router
        self._inbox = inbox
        self._installation = installation_stamp()
        self._watcher = QFileSystemWatcher(self)
        # Wait before recreating our files, because doing so while the folder is being deleted would fail the deletion.
        self._settled = QTimer(self, singleShot=True, interval=100)
        self._settled.timeout.connect(self._check_seat)
        self._watcher.directoryChanged.connect(lambda: self._settled.start())

    @property
    def installation_changed(self) -> bool:
        """Whether popup-mcp was upgraded or removed while this GUI ran. If so, lazy imports are no longer safe."""
        return installation_stamp() != self._installation

    def publish(self) -> None:
        publish(self.seat, self._identity, self._router)
        folders = {str(self.seat.file("")), str(paths.run_folder().parent)}
        if unwatched := folders - set(self._watcher.directories()):
            self._watcher.addPaths(list(unwatched))

    def _check_seat(self) -> None:
        if not self._lock.file_is_gone:
            if not self.seat.published_endpoint():
                self.publish()
            return
        log.info("the run folder was deleted")
        self._lock.release()
        if self._inbox.entries:
            self._lock = self.seat.lock()
            if self._lock.acquire(0.1):
                access.keep_identity(self._identity)
                self._inbox.save_everything()
                self.publish()
                return
        self.seat_lost.emit()
