"""The diff in a permission prompt, initially scrolled to its first change."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from popup_gui.look import sheets
from popup_gui.look.theme import px
from popup_gui.look.tokens import GUTTER, RING, Color
from popup_gui.widgets.layout import column, wraps
from popup_gui.widgets.reading.code_line import line_height
from popup_gui.widgets.reading.diff_view import DiffView
from popup_gui.widgets.scrolling import TALL
from popup_protocol.language import Translate
from popup_protocol.text.diff import Kind

_CHANGED = (Kind.ADDED, Kind.REMOVED)


class ChangesWell(QWidget):
    """A diff, drawn in the same dark box that is used for commands."""

    def __init__(self, tr: Translate, text: str, names_files: bool) -> None:
        super().__init__()
        self.view = _View(tr, text, names_files)
        sheets.box(self, Color.WELL, radius=px(10), margins=(RING, RING, RING + GUTTER, RING))
        column(self.view, margins=(RING, RING + px(6), RING, RING + px(4)), on=self)
        wraps(self)

    @property
    def has_more(self) -> bool:
        """Whether there is more to read below the visible area. Unchanged context lines do not count."""
        view = self.view
        whole = [row for row, place in view.in_view().items() if place.bottom() <= view.viewport().height()]
        below = view.diff.kinds[max(whole, default=view.top_row - 1) + 1 :]
        return not view.is_complete or any(kind in below for kind in (*_CHANGED, Kind.FILE, Kind.TEXT))

    def scroll_by(self, pages: float) -> bool:
        """Scroll by this many pages, and return whether the diff moved."""
        return self.view.scroll_pages(pages)


class _View(DiffView):
    """A diff view that hides each file's first `@@` line. It also hides file names, unless `names_files` is set."""

    def __init__(self, tr: Translate, text: str, names_files: bool) -> None:
        self._names_files = names_files
        super().__init__(tr, text)
        # The last automatic scroll position. Any other position means that the person has scrolled.
        self._opened_at = (0, 0)

    def text_height(self, row: int) -> int:
        return 1 if self._is_left_out(row) else super().text_height(row)

    def paint_text(self, painter: QPainter, row: int, rect: QRectF) -> None:
        if not self._is_left_out(row):
            super().paint_text(painter, row, rect)

    def paint_over(self, painter: QPainter) -> None:
        if self._names_files:
            super().paint_over(painter)

    def heightForWidth(self, width: int) -> int:
        height = super().heightForWidth(width)
        if height >= TALL:
            return height
        left_out = [row for row in range(self.count) if self._is_left_out(row)]
        return height - sum(line_height() + self._padding(self.diff.kinds[row]) - 1 for row in left_out)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_untouched = (self.top_row, self.top_offset) == self._opened_at
        super().resizeEvent(event)
        if is_untouched:
            self._open_on_first_change()

    def wheelEvent(self, event: QWheelEvent) -> None:
        before = self.top_row, self.top_offset
        super().wheelEvent(event)
        # If the diff cannot scroll any further, pass the wheel event on to the enclosing scroll area.
        event.setAccepted(before != (self.top_row, self.top_offset))

    def _open_on_first_change(self) -> None:
        """Scroll down just far enough to show the first block of changed lines."""
        kinds = self.diff.kinds
        first = min((row for kind in _CHANGED if (row := kinds.find(kind)) >= 0), default=0)
        end = next((row for row in range(first, self.count) if kinds[row] not in _CHANGED), self.count)
        # Keep the change below the file name, which is drawn over the top of the view.
        covered = self.height_of(0) if self._names_files else 0
        spare = self.viewport().height() - sum(map(self.height_of, range(first, end)))
        self.scroll_to(first, -max(spare, covered))
        self._opened_at = self.top_row, self.top_offset

    def _is_left_out(self, row: int) -> bool:
        kinds = self.diff.kinds
        if kinds[row] == Kind.FILE:
            return not self._names_files
        is_first_hunk = kinds[row] == Kind.HUNK and row > 0 and kinds[row - 1] == Kind.FILE
        return is_first_hunk and self.diff.texts[row].endswith("@@")
