"""The model of the history entries that match a query, newest first. A worker reads more as the list is scrolled."""

import os
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import (
    QAbstractListModel,
    QFileSystemWatcher,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
    QTimer,
    Signal,
)
from shiboken6 import isValid

from popup_gui import workers
from popup_gui.widgets.askers import asker_name
from popup_gui.windows.history import wording
from popup_protocol.language import Translate
from popup_protocol.storage import history_edits, history_search, paths
from popup_protocol.storage.history_edits import Erased
from popup_protocol.storage.history_search import Found, Project, Query, Rewritten, Span
from popup_protocol.text.visible import one_line

T = TypeVar("T")
Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_READING = "history reading"
_EDITING = "history editing"
# The history is read in jobs of at most this length, so that a new query never waits long for an old one.
_STEP_SECONDS = 0.02
# The number of rows to read at first. The view asks for more as it scrolls.
_FIRST_ROWS = 30


class HistoryModel(QAbstractListModel):
    # Emitted when `is_searching`, `problem` or `can_undo` changes.
    state_changed = Signal()
    restored = Signal(int)

    def __init__(self, tr: Translate, parent: QObject) -> None:
        super().__init__(parent)
        self.translate = tr
        self.query = Query()
        self.entries: list[Found] = []
        self.problem = ""
        # The projects and hosts that the filter menus offer, most recently used first. The dicts serve as ordered sets.
        self.projects: dict[Project, None] = {}
        self.hosts: dict[str, None] = {}
        self._span = Span(0, 0, 0)
        self._batches: Iterator[list[Found]] | None = None
        self._askers: list[Iterator[tuple[list[Project], list[str]]]] = []
        self._reading: workers.Job | None = None
        self._listing: workers.Job | None = None
        # Set while the previous query's rows are still shown. They stay until new rows arrive, to avoid flicker.
        self._is_stale = False
        self._loads = 0
        self._deleted: list[tuple[Found, Erased, int]] = []
        self._settled = QTimer(self, singleShot=True, interval=150)
        self._settled.timeout.connect(self._follow_file)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(self._file_changed)
        self._watcher.directoryChanged.connect(self._file_changed)
        self._watch()
        self._reload()

    @property
    def is_searching(self) -> bool:
        return self._reading is not None

    @property
    def can_undo(self) -> bool:
        return bool(self._deleted)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.entries)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """Return a row's text for screen readers. The list paints from `entries`, not from this method."""
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        tr, record = self.translate, self.entries[index.row()].record
        said = (one_line(record.topic), wording.question_line(record), wording.outcome(tr, record))
        when = f"{wording.day_name(tr, record)} {wording.clock(record)}"
        who = asker_name(record.host, record.project, record.machine)
        return ", ".join(filter(None, (*said, wording.answer_line(tr, record), who, when)))

    def starts_day(self, row: int) -> bool:
        return row == 0 or wording.day_of(self.entries[row].record) != wording.day_of(self.entries[row - 1].record)

    def canFetchMore(self, parent: Index = _ROOT) -> bool:
        return not parent.isValid() and self._batches is not None and self._reading is None

    def fetchMore(self, parent: Index = _ROOT) -> None:
        if self._batches is not None and self._reading is None:
            step = partial(_step, self._batches, stops_when_found=True)
            self._reading = workers.run(step, self._read, owner=self, failed=self._read_failed, lane=_READING)
            self.state_changed.emit()

    def find(self, query: Query) -> None:
        if self._reading:
            self._reading.cancel()
        self.query = query
        self.problem = ""
        self._reading = None
        self._is_stale = True
        self._loads += 1
        self._batches = history_search.search(query, self._span)
        self.fetchMore()

    # Methods that edit the history. Once started, an edit finishes even if the window closes.

    def delete(self, row: int) -> None:
        found = self.entries[row]
        self._edit(partial(history_edits.delete, found), partial(self._was_deleted, found))

    def undo(self) -> None:
        if self._deleted:
            found, erased, loads = self._deleted.pop()
            self._edit(partial(history_edits.restore, erased), lambda _: self._was_restored(found, loads))

    def clear(self) -> None:
        self._edit(history_edits.clear, lambda _: self._was_cleared())

    def _edit(self, work: Callable[[], T], done: Callable[[T], None]) -> None:
        self.problem = ""
        workers.run(
            work,
            lambda result: done(result) if isValid(self) else None,
            failed=lambda error: self._report(error) if isValid(self) else None,
            lane=_EDITING,
        )

    def _was_deleted(self, found: Found, erased: Erased | None) -> None:
        if erased:
            self._deleted.append((found, erased, self._loads))
        row = self._row_for(found)
        if self.entries[row : row + 1] == [found]:
            self.beginRemoveRows(_ROOT, row, row)
            del self.entries[row]
            self.endRemoveRows()
        self.state_changed.emit()

    def _was_restored(self, found: Found, loads: int) -> None:
        if loads == self._loads:
            row = self._row_for(found)
            self._insert(row, [found])
            self.restored.emit(row)
        else:
            self.find(self.query)
        self.state_changed.emit()

    def _was_cleared(self) -> None:
        self._deleted.clear()
        self._reload()

    def _row_for(self, found: Found) -> int:
        return bisect_left(self.entries, -found.offset, key=lambda entry: -entry.offset)

    # Methods that read the history.

    def _reload(self) -> None:
        try:
            self._span = history_search.whole_file()
        except OSError as error:
            self._report(error)
            return
        if self._listing:
            self._listing.cancel()
        self._listing = None
        self._askers = [history_search.askers(self._span)]
        self.projects = {}
        self.hosts = {}
        self.find(self.query)

    def _read(self, step: tuple[list[list[Found]], bool]) -> None:
        batches, is_finished = step
        found = [entry for batch in batches for entry in batch]
        if is_finished:
            self._batches = None
        self._replace_stale_rows()
        self._insert(len(self.entries), found)
        self._reading = None
        if not found or len(self.entries) < _FIRST_ROWS:
            self.fetchMore()
        self.state_changed.emit()
        self._list_askers()

    def _read_failed(self, error: Exception) -> None:
        self._reading = None
        self._batches = None
        if isinstance(error, Rewritten):
            self._reload()
        else:
            self._replace_stale_rows()
            self._report(error)

    def _replace_stale_rows(self) -> None:
        if self._is_stale:
            self._is_stale = False
            self.beginResetModel()
            self.entries = []
            self.endResetModel()

    def _insert(self, row: int, found: list[Found]) -> None:
        if found:
            self.beginInsertRows(_ROOT, row, row + len(found) - 1)
            self.entries[row:row] = found
            self.endInsertRows()

    def _list_askers(self) -> None:
        if self._askers and self._listing is None and not self.is_searching:
            # Ignore a read error here, because the search reads the same file and reports the error.
            step = partial(_step, self._askers[0], stops_when_found=False)
            self._listing = workers.run(step, self._listed, owner=self, failed=lambda _: None, lane=_READING)

    def _listed(self, step: tuple[list[tuple[list[Project], list[str]]], bool]) -> None:
        blocks, is_finished = step
        for projects, hosts in blocks:
            self.projects |= dict.fromkeys(projects)
            self.hosts |= dict.fromkeys(hosts)
        if is_finished:
            del self._askers[0]
        self._listing = None
        self._list_askers()

    def _report(self, error: Exception) -> None:
        self.problem = f"{paths.history_file().name}: {getattr(error, 'strerror', None) or error}"
        self.state_changed.emit()

    # Methods that watch the history file for new entries, which any process can add.

    def _watch(self) -> None:
        # Add the paths again, because Qt stops watching a replaced file and cannot watch one that does not exist yet.
        wanted = {str(path) for path in (paths.data_folder(), paths.history_file()) if os.access(path, os.R_OK)}
        if unwatched := wanted - {*self._watcher.files(), *self._watcher.directories()}:
            self._watcher.addPaths(list(unwatched))

    def _file_changed(self) -> None:
        if not self._settled.isActive():
            self._settled.start()

    def _follow_file(self) -> None:
        self._watch()
        try:
            now = history_search.whole_file()
        except OSError as error:
            self._report(error)
            return
        if now.inode != self._span.inode or now.end < self._span.end:
            self._reload()
        elif now.end > self._span.end:
            added = now._replace(start=self._span.end)
            self._span = now
            self._askers.append(history_search.askers(added))
            batches = history_search.search(self.query, added)
            done = partial(self._add_newer, self._loads)
            workers.run(partial(list, batches), done, owner=self, failed=lambda _: self._reload(), lane=_READING)

    def _add_newer(self, loads: int, batches: list[list[Found]]) -> None:
        # Ignore the result if a newer query has started, because that query reads these entries itself.
        if loads == self._loads:
            self._insert(0, [entry for batch in batches for entry in batch])
            self.state_changed.emit()
        self._list_askers()


def _step(source: Iterator[T], stops_when_found: bool) -> tuple[list[T], bool]:
    """Read items from `source` for one time slice. Return them, and whether `source` is exhausted."""
    items, deadline = [], time.monotonic() + _STEP_SECONDS
    for item in source:
        items.append(item)
        if (item and stops_when_found) or time.monotonic() > deadline:
            return items, False
    return items, True
