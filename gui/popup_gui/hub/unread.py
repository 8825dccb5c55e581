"""The notices that nobody saw as a toast. Each stays in the list, and on disk, until it has been read."""

import logging
from collections.abc import Iterable
from pathlib import Path

from popup_gui.hub.entry import Entry, Sender
from popup_gui.hub.inbox import NewDraft
from popup_gui.hub.sessions import migration
from popup_gui.hub.sessions.table import Sessions
from popup_gui.hub.settings import LiveSettings
from popup_gui.hub.signals import Signal
from popup_protocol.storage import unread as stored
from popup_protocol.storage.files import delete_folder

log = logging.getLogger(__name__)

# The most unread notices to keep per machine. Beyond this, that machine's oldest notice is dropped.
MOST_ROWS = 100


class Unread:
    def __init__(self, folder: Path, new_draft: NewDraft, settings: LiveSettings, sessions: Sessions) -> None:
        self._sessions = sessions
        self._folder = folder
        self._new_draft = new_draft
        self._rows: dict[tuple[str, str], Entry] = {}
        self._is_restored = False
        self._settings = settings
        self.changed: Signal[[]] = Signal()

    @property
    def entries(self) -> list[Entry]:
        """The unread notices, oldest first."""
        return list(self._rows.values())

    def restore(self) -> None:
        """Load the saved notices from disk. Later calls do nothing."""
        if self._is_restored:
            return
        self._is_restored = True
        restored = {}
        for saved in stored.load(self._folder):
            if saved.payload.kind == migration.KIND:
                if self._sessions.adopt(saved.machine, migration.report_of(saved)):
                    self._forget((saved.machine, saved.key))
                continue
            try:
                draft = self._new_draft(saved.payload)
            except ValueError:
                self._forget((saved.machine, saved.key))
                continue
            entry = Entry(Sender(saved.machine, ""), saved.payload, draft, saved.arrived_at)
            restored[saved.machine, saved.key] = entry
        if restored:
            self._rows = restored | self._rows
            self.changed()
        self.follow_settings()

    def follow_settings(self) -> None:
        """If the history is off, delete the saved notices and keep them only in memory."""
        if not self._settings.current.history:
            self.restore()
            delete_folder(self._folder)

    def keep(self, source: Entry) -> None:
        """Add a row for a notice, in place of an earlier one with the same sender and topic."""
        machine, key = name = _name_of(source)
        self._forget(name)
        self._rows[name] = entry = Entry(Sender(machine, ""), source.payload, source.draft, source.arrived_at)
        for oldest in [other for other in self._rows if other[0] == machine][:-MOST_ROWS]:
            self._forget(oldest)
        if self._settings.current.history:
            self._save(stored.SavedRow(machine=machine, key=key, arrived_at=entry.arrived_at, payload=entry.payload))
        self.changed()

    def has_row_for(self, entry: Entry) -> bool:
        return _name_of(entry) in self._rows

    def remove(self, entries: Iterable[Entry]) -> None:
        """Remove these unread notices. Keep any newer notice that has replaced one of them."""
        for entry in entries:
            if (kept := self._rows.get(_name_of(entry))) and kept.arrived_at <= entry.arrived_at:
                self._forget(_name_of(entry))
                self.changed()

    def _save(self, row: stored.SavedRow) -> None:
        try:
            stored.save(self._folder, row)
        except (OSError, ValueError) as error:
            log.warning("an unread row could not be saved (%s)", type(error).__name__)

    def _forget(self, name: tuple[str, str]) -> None:
        self._rows.pop(name, None)
        try:
            stored.remove(self._folder, *name)
        except OSError as error:
            log.warning("an unread row could not be removed: %s", error)


def _name_of(entry: Entry) -> tuple[str, str]:
    asker = entry.payload.asker
    return entry.sender.machine, "\n".join(("notice", asker.host, asker.project, entry.topic))
