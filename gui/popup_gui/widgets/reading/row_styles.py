"""Computes one kind of diff styling, such as syntax colours, on a worker. Only the visible rows are styled."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QObject

from popup_gui import workers
from popup_gui.syntax.diff_styles import batch_of
from popup_protocol.text.diff import Diff

T = TypeVar("T")

_MOST_BATCHES = 60


@dataclass
class RowStyles(Generic[T]):
    owner: QObject
    find: Callable[[Diff, range], dict[int, list[T]]]
    # Called with the rows that have just got a style.
    on_found: Callable[[list[int]], None]
    lane: str
    _batches: dict[range, dict[int, list[T]]] = field(default_factory=dict)
    _is_fetching: bool = False

    def of(self, row: int) -> list[T]:
        return next((found.get(row, []) for batch, found in reversed(self._batches.items()) if row in batch), [])

    def fetch(self, diff: Diff, rows: list[int]) -> None:
        """Start styling one batch of these rows. Only one runs at a time, so fast scrolling queues no work."""
        if self._is_fetching:
            return
        near = [batch for batch in self._batches if batch.start <= rows[-1] and batch.stop > rows[0]]
        if (row := next((row for row in rows if not any(row in batch for batch in near)), None)) is not None:
            self._is_fetching = True
            batch = batch_of(diff, row)
            work = partial(self.find, diff, batch)
            workers.run(work, partial(self._found, batch), owner=self.owner, lane=self.lane)

    def _found(self, batch: range, found: dict[int, list[T]]) -> None:
        self._is_fetching = False
        self._batches = dict([*self._batches.items(), (batch, found)][-_MOST_BATCHES:])
        self.on_found([row for row, styles in found.items() if styles and row in batch])
