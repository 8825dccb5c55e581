"""A scrolling view of painted rows. Its speed depends only on the number of visible rows.

Qt's item views measure every row before they can scroll by pixels. This view keeps its place as a row and an offset
into that row, so it needs no total height.
"""

from PySide6.QtCore import QEvent, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from popup_gui.look import paint
from popup_gui.look.theme import px
from popup_gui.widgets.scrolling import scrolls_quietly

# The number of scroll bar units per row.
_STEPS = 100


class RowView(QAbstractScrollArea):
    # Emitted when the visible rows move or change height.
    arranged = Signal()

    def __init__(self) -> None:
        super().__init__()
        scrolls_quietly(self)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.verticalScrollBar().setSingleStep(_STEPS)
        self.verticalScrollBar().sliderReleased.connect(lambda: self.scroll_by(0))
        self.top_row = 0
        self.top_offset = 0
        # The row under the pointer.
        self._hovered: int | None = None
        self.viewport().setMouseTracking(True)
        # The margin that `reveal` leaves between a row and the edge of the view.
        self.clearance = 0
        # The cached result of `in_view`, which each frame needs several times.
        self._in_view: dict[int, QRectF] | None = None
        # The cached maximum scroll position, as (row, offset).
        self._furthest: tuple[int, int] | None = None

    @property
    def count(self) -> int:
        raise NotImplementedError

    def height_of(self, row: int) -> int:
        raise NotImplementedError

    def paint_row(self, painter: QPainter, row: int, rect: QRectF) -> None:
        raise NotImplementedError

    def paint_over(self, painter: QPainter) -> None:
        """Paint overlays that do not scroll, such as a pinned heading."""

    def painted(self) -> None:
        """Called after each frame."""

    def in_view(self) -> dict[int, QRectF]:
        if self._in_view is not None:
            return self._in_view
        found, row, y = {}, self.top_row, -self.top_offset
        width, bottom, count = self.viewport().width(), self.viewport().height(), self.count
        while row < count and y < bottom:
            found[row] = QRectF(0, y, width, height := self.height_of(row))
            row, y = row + 1, y + height
        self._in_view = found
        return found

    def row_at(self, y: float) -> int | None:
        return next((row for row, rect in self.in_view().items() if rect.top() <= y < rect.bottom()), None)

    def scroll_by(self, pixels: int) -> bool:
        """Scroll by this many pixels, and return whether the view moved."""
        before = self.top_row, self.top_offset
        self.scroll_to(self.top_row, self.top_offset + pixels)
        return before != (self.top_row, self.top_offset)

    def scroll_pages(self, pages: float) -> bool:
        return self.scroll_by(round(pages * self.viewport().height()))

    def scroll_to(self, row: int, offset: int = 0) -> None:
        """Scroll to `offset` pixels below the top of `row`, clamped to the scrollable range."""
        if not self.count:
            return
        self._move(self._normalised(min(row, self.count - 1), offset))
        # Check for scrolling past the end only when the last row is visible, because the check must measure that row.
        if self.count - 1 in self.in_view():
            self._move(min((self.top_row, self.top_offset), self._end()))
        if not (bar := self.verticalScrollBar()).isSliderDown():
            place = self._steps(self.top_row, self.top_offset)
            below = self.count - self.top_row - len(self.in_view()) + 1
            with QSignalBlocker(bar):
                bar.setRange(0, self._steps(*self._furthest) if self._furthest else place + below * _STEPS)
                bar.setPageStep(max(1, self.count * _STEPS - bar.maximum()))
                bar.setValue(place)
        self.viewport().update()
        self.arranged.emit()

    def rearrange(self) -> None:
        """Call when rows have been added, or have changed their heights."""
        self._furthest = self._in_view = None
        if self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.scroll_by(0)

    def reveal(self, row: int, end_first: bool = False) -> None:
        """Scroll just enough to show the row. If it is too tall, show its start, or its end with `end_first`."""
        if row >= self.count:
            return
        clearance = min(self.clearance, self.viewport().height() // 3)
        latest = self._normalised(row, -clearance)
        earliest = self._normalised(row, self.height_of(row) + clearance // 2 - self.viewport().height())
        place = self.top_row, self.top_offset
        self.scroll_to(*(max(min(place, latest), earliest) if end_first else min(max(place, earliest), latest)))

    def sizeHint(self) -> QSize:
        return QSize(200, 100)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.rearrange()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        row, steps = divmod(self.verticalScrollBar().value(), _STEPS)
        if self.count and self.verticalScrollBar().value() == self.verticalScrollBar().maximum():
            self.scroll_to(*self._end())
        elif row < self.count:
            self.scroll_to(row, self.height_of(row) * steps // _STEPS)

    def wheelEvent(self, event: QWheelEvent) -> None:
        notch = QApplication.wheelScrollLines() * px(20)
        self.scroll_by(-(event.pixelDelta().y() or round(event.angleDelta().y() / 120 * notch)))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def paintEvent(self, event: QPaintEvent) -> None:
        damaged = QRectF(event.rect())
        with paint.painting(self.viewport()) as painter:
            for row, rect in self.in_view().items():
                if rect.intersects(damaged):
                    self.paint_row(painter, row, rect)
            self.paint_over(painter)
        self.painted()

    def _hover(self, row: int | None) -> None:
        if row != self._hovered:
            self._hovered = row
            self.viewport().update()

    def _move(self, place: tuple[int, int]) -> None:
        if place != (self.top_row, self.top_offset):
            self.top_row, self.top_offset = place
            self._in_view = None

    def _normalised(self, row: int, offset: int) -> tuple[int, int]:
        while offset < 0 and row > 0:
            row -= 1
            offset += self.height_of(row)
        while row < self.count - 1 and offset >= (height := self.height_of(row)):
            row, offset = row + 1, offset - height
        return row, max(0, offset)

    def _end(self) -> tuple[int, int]:
        """Return the maximum scroll position as (row, offset)."""
        if self._furthest is None:
            last = self.count - 1
            self._furthest = self._normalised(last, self.height_of(last) + px(6) - self.viewport().height())
        return self._furthest

    def _steps(self, row: int, offset: int) -> int:
        return row * _STEPS + -(-offset * _STEPS // self.height_of(row))
