"""The base class of the diff and plan views. It provides a cursor, a selection, sections and inline comments."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent

from popup_gui.look import paint
from popup_gui.look.theme import BOLD, color, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.reading.rows import RowView

_MOST_MARKED_MATCHES = 50
# The delay before background work starts, so that the first frame reaches the screen first.
_FIRST_FRAME_MS = 15


def folded(text: str) -> str:
    """Return the text in lower case with the same length. Replace İ first, because its lower case is two characters."""
    return text.replace("İ", "i").lower()


class Section(NamedTuple):
    """An entry of the outline: a file in a diff, or a heading in a plan."""

    row: int
    name: str
    tip: str = ""
    depth: int = 0
    added: int = 0
    removed: int = 0
    remark: str = ""
    is_viewed: bool = False


class Annotations(Protocol):
    """The interface for content that a `Reader` draws below its rows, such as comments."""

    def height_below(self, row: int) -> int: ...

    def paint_below(self, painter: QPainter, row: int, rect: QRectF) -> None: ...

    def click_below(self, row: int, rect: QRectF, point: QPointF) -> None: ...

    def covers(self, row: int) -> bool: ...


class Reader(RowView):
    """A view of a long text. Without `annotations` it has no cursor, and only shows the text."""

    cursor_moved = Signal()
    # Emitted when the person clicks or drags in the left margin to add a comment.
    comment_wanted = Signal()
    pressed = Signal()
    # Emitted with the row index when a hunk's heading is clicked.
    heading_clicked = Signal(int)
    # Emitted when more of the text has been parsed.
    grown = Signal()

    # A subclass must set both: `source` is the text to show, and `gutter` is the width of the left margin.
    source: str
    gutter: int

    def __init__(self) -> None:
        super().__init__()
        self.annotations: Annotations | None = None
        self.clearance = px(56)
        # The selected rows are those from `anchor_row` to `cursor_row`.
        self.cursor_row = self.anchor_row = 0
        self.query = ""
        # Indexed by line number: 1 if the line has changed since the last review.
        self.changed_lines = bytearray()
        self._drag: str | None = None
        self._shows_cursor = self._was_painted = False

    # Methods for subclasses to implement. A "line" is a line of the input, counted from 1.

    @property
    def is_complete(self) -> bool:
        raise NotImplementedError

    @property
    def section_count(self) -> int:
        raise NotImplementedError

    def section(self, index: int) -> Section:
        raise NotImplementedError

    def section_at(self, row: int) -> int:
        """Return the index of the file or heading that the row belongs to, or -1 if the row comes before the first."""
        raise NotImplementedError

    def text_height(self, row: int) -> int:
        raise NotImplementedError

    def paint_text(self, painter: QPainter, row: int, rect: QRectF) -> None:
        raise NotImplementedError

    def lines_of(self, row: int) -> tuple[int, int]:
        raise NotImplementedError

    def row_of(self, line: int, column: int | None = None) -> int:
        """Return the row that shows this line and column of the input. With no column, return the line's last row."""
        raise NotImplementedError

    def row_in_source(self, line: int, column: int) -> int:
        """Return the row that shows this line and column of `source`."""
        return self.row_of(line, column)

    def line_in_source(self, row: int) -> int:
        return self.lines_of(row)[0]

    def shows(self, line: int) -> bool:
        """Return whether the view has a row for this line of the input."""
        return self.is_complete or line <= self.lines_of(self.count - 1)[1]

    def takes_comment(self, row: int) -> bool:
        return True

    @property
    def listing(self) -> Sequence[int]:
        """The outline's entries: `i` for section i, or `~i` for the folder heading above section i."""
        return range(self.section_count)

    def text_of(self, rows: range) -> str:
        raise NotImplementedError

    def forget_layouts(self) -> None:
        raise NotImplementedError

    def start_work(self) -> None:
        """Start parsing and colouring in the background. This is called only after the first frame is drawn."""
        raise NotImplementedError

    def pattern_for(self, query: str) -> str:
        """Return the regular expression that finds the search phrase in `source`."""
        return re.escape(query)

    def first_stop(self) -> int:
        return 0

    def stop_from(self, row: int, step: int) -> int | None:
        """Return the nearest row that the cursor can be on, searching from `row` upwards (-1) or downwards (1)."""
        return row if 0 <= row < self.count else None

    def can_select(self, anchor: int, row: int) -> bool:
        return True

    def is_heading(self, row: int) -> bool:
        """Whether the row is a hunk's heading."""
        return False

    def is_covered(self, y: float) -> bool:
        """Return whether a fixed overlay, such as a pinned file heading, covers the rows at `y`."""
        return False

    def text_clicked(self, row: int, point: QPointF) -> None:
        """Handle a click in a row's text. `point` is relative to the row's top left corner."""

    # Cursor movement.

    @property
    def selection(self) -> range:
        return range(min(self.cursor_row, self.anchor_row), max(self.cursor_row, self.anchor_row) + 1)

    def nearest_stop(self, row: int) -> int:
        above = self.stop_from(row, -1)
        if above is not None and self.lines_of(above)[1] >= self.lines_of(row)[0]:
            return above
        below = self.stop_from(row, 1)
        return below if below is not None else row if above is None else above

    def put_cursor(self, row: int, selects: bool = False, reveals: bool = True) -> None:
        if selects and not self.can_select(self.anchor_row, row):
            return
        self.cursor_row = row
        self.anchor_row = self.anchor_row if selects else row
        if reveals:
            self.reveal(row)
        self.viewport().update()
        self.cursor_moved.emit()

    def step(self, by: int, selects: bool = False) -> None:
        in_view = self.in_view()
        if in_view and self.isVisible() and self.cursor_row not in in_view:
            # The cursor is off screen, so move it to a visible row instead of scrolling back to it.
            rows = [row for row, rect in in_view.items() if rect.bottom() > self.clearance] or list(in_view)
            if (row := self.stop_from(rows[0] if by > 0 else rows[max(0, len(rows) - 2)], by)) in in_view:
                self.put_cursor(row or 0, reveals=False)
            else:
                self.scroll_by(by * px(40))
        elif (row := self.stop_from(self.cursor_row + by, by)) is not None:
            self.put_cursor(row, selects)
        else:
            # The cursor cannot move further, but there may be more text beyond it, so scroll.
            self.put_cursor(self.cursor_row, selects, reveals=False)
            self.scroll_by(by * px(40))

    def turn_page(self, by: int) -> None:
        if not self.scroll_pages(by * 0.85):
            self.go_to_end(by)
            return
        rows = [row for row, rect in self.in_view().items() if rect.top() >= self.clearance / 2]
        if rows and self.cursor_row not in rows and (stop := self.stop_from(rows[0], 1)) in rows:
            self.put_cursor(stop or 0, reveals=False)

    def go_to_end(self, by: int) -> None:
        row = 0 if by < 0 else self.count - 1
        self.put_cursor(self.nearest_stop(row), reveals=False)
        self.reveal(row, end_first=by > 0)

    def go_to_section(self, index: int) -> None:
        if 0 <= index < self.section_count:
            row = self.section(index).row
            self.scroll_to(row)
            self.put_cursor(self.nearest_stop(row), reveals=False)

    def set_query(self, query: str) -> None:
        """Highlight the visible matches of `query`, which must be in lower case (see `folded`)."""
        if query != self.query:
            self.query = query
            self.forget_layouts()
            self.viewport().update()

    def matches_in(self, text: str) -> Iterator[tuple[int, int]]:
        lowered, start = folded(text) if self.query else "", 0
        for _ in range(_MOST_MARKED_MATCHES if self.query else 0):
            if (start := lowered.find(self.query, start)) < 0:
                return
            yield start, (start := start + len(self.query))

    # Drawing and the mouse.

    def height_of(self, row: int) -> int:
        return self.text_height(row) + (self.annotations.height_below(row) if self.annotations else 0)

    def paint_row(self, painter: QPainter, row: int, rect: QRectF) -> None:
        face = QRectF(0, rect.y(), rect.width(), self.text_height(row))
        self.paint_text(painter, row, face)
        if self.annotations is None:
            return
        if self.anchor_row <= row <= self.cursor_row or self.cursor_row <= row <= self.anchor_row:
            # The tint is light, so that added and removed lines keep their colours.
            painter.fillRect(face, color(Color.BLUE, 0.08))
            painter.fillRect(QRectF(0, face.y(), self.gutter - px(4), face.height()), color(Color.BLUE, 0.14))
            painter.fillRect(QRectF(0, face.y(), px(3), face.height()), color(Color.BLUE))
        elif self.annotations.covers(row):
            painter.fillRect(QRectF(0, face.y(), px(3), face.height()), color(Color.ORANGE, 0.8))
        first, last = self.lines_of(row)
        if 1 in self.changed_lines[first : last + 1]:
            painter.fillRect(QRectF(self.gutter - px(5), face.y(), px(3), face.height()), color(Color.PURPLE))
        if row == self._hovered and self.stop_from(row, 1) == row:
            plus = paint.square(px(5), face.y() + min(face.height() / 2, px(14)), px(16))
            paint.box(painter, plus, px(4), color(Color.BLUE_FILL))
            paint.label(painter, plus.translated(0, -1), "+", font(14, BOLD), color(Color.ON_FILL), paint.CENTER)
        if rect.height() > face.height():
            self.annotations.paint_below(painter, row, rect.adjusted(0, face.height(), 0, 0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.forget_layouts()
        # Keep the cursor visible when the view shrinks, for example because the note field has opened.
        keeps_cursor = self._shows_cursor and self.annotations is not None
        super().resizeEvent(event)
        if keeps_cursor and self.cursor_row not in self.in_view():
            self.reveal(self.cursor_row)

    def painted(self) -> None:
        self._shows_cursor = self.cursor_row in self.in_view()
        if not self._was_painted:
            self._was_painted = True
            QTimer.singleShot(_FIRST_FRAME_MS, self, self.start_work)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        row = self.row_at(point.y())
        if self.annotations is None or event.button() != Qt.MouseButton.LeftButton or self.is_covered(point.y()):
            return
        rect = None if row is None else self.in_view()[row]
        if row is not None and rect is not None and point.y() >= rect.y() + self.text_height(row):
            self.annotations.click_below(row, rect.adjusted(0, self.text_height(row), 0, 0), point)
            return
        self.pressed.emit()
        if row is None or rect is None:
            return
        if self.is_heading(row):
            self.heading_clicked.emit(row)
        self._drag = "gutter" if point.x() < self.gutter and not self.is_heading(row) else "text"
        extends = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if not (self._drag == "gutter" and row in self.selection and not extends):
            self.put_cursor(self.nearest_stop(row), extends, reveals=False)
        self._hovered = row
        self.text_clicked(row, point - rect.topLeft())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignore the second click, which would close the comment that the first one opened."""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.annotations is None:
            return
        point, height = event.position(), self.viewport().height()
        if self._drag and not 0 <= point.y() < height:
            self.scroll_by(px(20) if point.y() > 0 else -px(20))
        row = self.row_at(min(max(0, point.y()), height - 1) if self._drag else point.y())
        if self._drag and row is not None and row != self._hovered:
            self.put_cursor(self.nearest_stop(row), selects=True, reveals=False)
        in_gutter = row is not None and (point.x() < self.gutter or self.is_heading(row))
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if in_gutter else Qt.CursorShape.ArrowCursor)
        self._hover(row)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        if drag == "gutter":
            self.comment_wanted.emit()
