"""The list of a diff's files, or of a plan's headings, with the number of comments in each."""

from bisect import bisect_left
from collections import Counter

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFontMetricsF, QMouseEvent, QPainter

from popup_gui.dialogs.review.comments import Comments
from popup_gui.look import icons, paint
from popup_gui.look.theme import MEDIUM, REGULAR, color, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import set_tip
from popup_gui.widgets.reading.diff_view import DiffView
from popup_gui.widgets.reading.reader import Reader, Section
from popup_gui.widgets.reading.rows import RowView
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line


class Outline(RowView):
    """The list beside a review's text. Row 0 shows the totals, and each other row shows a file, folder or heading."""

    # Emitted with a file's index when its "viewed" mark is clicked.
    mark_clicked = Signal(int)

    def __init__(self, tr: Translate, reader: Reader, comments: Comments) -> None:
        super().__init__()
        self._tr = tr
        self._reader = reader
        self._comments = comments
        self._current = 0
        self._counts: Counter[int] = Counter()
        self.clearance = px(40)
        self.setAccessibleName(tr("Outline"))
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        reader.cursor_moved.connect(self._follow_cursor)
        reader.arranged.connect(self._follow_view)
        comments.changed.connect(self._count_comments)
        self._count_comments()

    @property
    def count(self) -> int:
        return len(self._reader.listing) + 1

    def height_of(self, row: int) -> int:
        return px(34 if not row else 24 if self._reader.listing[row - 1] < 0 else 30)

    def paint_row(self, painter: QPainter, row: int, rect: QRectF) -> None:
        face = rect.adjusted(px(8), 0, 0, -1)
        words = face.adjusted(px(9), 0, -px(8), 0)
        if not row:
            self._paint_total(painter, words.adjusted(0, px(5), 0, 0))
            return
        index, is_file = self._reader.listing[row - 1], isinstance(self._reader, DiffView)
        section = self._section(row)
        if index < 0:
            _paint_folder(painter, words.adjusted(0, px(3), 0, 0), section.name.rpartition("/")[0])
            return
        if row in (self._current, self._hovered):
            paint.box(painter, face, px(8), color(Color.BLUE, 0.18) if row == self._current else color(Color.HOVER))
        if section.added or section.removed:
            _paint_counts(painter, words, section.added, section.removed)
        else:
            _paint_at_right(painter, words, section.remark, Color.SECONDARY)
        if count := self._counts[index]:
            width = max(px(20), paint.text_width(str(count), font(11, MEDIUM)) + px(10))
            badge = QRectF(words.right() - width, words.center().y() - px(8), width, px(16))
            paint.box(painter, badge, px(8), color(Color.BLUE_FILL))
            paint.label(painter, badge, str(count), font(11, MEDIUM), color(Color.ON_FILL), paint.CENTER)
            words.setRight(badge.left() - px(5))
        words.setLeft(words.left() + px(11) * min(section.depth, 3))
        name, typeface = one_line(section.name), font(13, REGULAR if is_file or section.depth else MEDIUM)
        if is_file:
            icon, ink = (icons.check, Color.GREEN_TEXT) if section.is_viewed else (icons.circle, Color.OUTLINE)
            icons.draw(painter, icon, paint.square(words.x(), words.center().y(), px(12)), color(ink))
            words.setLeft(words.left() + px(18))
            name = one_line(section.name.rpartition("/")[2])
            name = QFontMetricsF(typeface).elidedText(name, Qt.TextElideMode.ElideMiddle, words.width())
        paint.label(painter, words, name, typeface, color(Color.SECONDARY if section.is_viewed else Color.TEXT))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if row := self.row_at(event.position().y()):
            self._comments.close()
            index = self._reader.listing[row - 1]
            is_on_mark = event.position().x() < px(33 + 11 * self._section(row).depth)
            if index >= 0 and is_on_mark and isinstance(self._reader, DiffView):
                self.mark_clicked.emit(index)
            else:
                self._reader.go_to_section(max(index, ~index))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self.row_at(event.position().y()))

    def _section(self, row: int) -> Section:
        """Return the section that a row shows. For a folder row, return the folder's first file."""
        index = self._reader.listing[row - 1]
        return self._reader.section(max(index, ~index))

    def _hover(self, row: int | None) -> None:
        if row != self._hovered:
            set_tip(self, one_line(self._section(row).tip, 400) if row else "")
        super()._hover(row)

    def _paint_total(self, painter: QPainter, words: QRectF) -> None:
        tr, reader = self._tr, self._reader
        total = tr("Outline")
        if not reader.is_complete:
            total = tr("Reading…")
        elif isinstance(reader, DiffView):
            files = reader.section_count
            total = tr("1 file") if files == 1 else tr("{count} files").format(count=f"{files:,}")
            _paint_counts(painter, words, reader.diff.added, reader.diff.removed)
        paint.label(painter, words, total, font(11, MEDIUM), color(Color.SECONDARY))

    def _follow_cursor(self) -> None:
        self._mark(self._reader.cursor_row)

    def _follow_view(self) -> None:
        """Highlight the section that contains the cursor, or the top visible section if the cursor is off screen."""
        reader = self._reader
        self._mark(reader.cursor_row if reader.cursor_row in reader.in_view() else reader.top_row)

    def _mark(self, row: int) -> None:
        section = self._reader.section_at(row)
        # Find the section's row. The listing has `~i` for the folder above file `i`, so sort `~i` just before `i`.
        place = bisect_left(self._reader.listing, (section, True), key=lambda index: (max(index, ~index), index >= 0))
        if (current := place + 1 if section >= 0 else 0) != self._current:
            self._current = current
            if self.isVisible():
                self.reveal(current)

    def _count_comments(self) -> None:
        by_row = self._comments.by_row
        self._counts = Counter(self._reader.section_at(row) for row, here in by_row.items() for _ in here)
        self.rearrange()


def _paint_folder(painter: QPainter, words: QRectF, folder: str) -> None:
    ink, typeface = color(Color.SECONDARY), font(11.5)
    icons.draw(painter, icons.folder, paint.square(words.x(), words.center().y(), px(12)), ink)
    words.setLeft(words.left() + px(17))
    name = QFontMetricsF(typeface).elidedText(one_line(folder[-200:], 400), Qt.TextElideMode.ElideLeft, words.width())
    paint.label(painter, words, name, typeface, ink)


def _paint_counts(painter: QPainter, words: QRectF, added: int, removed: int) -> None:
    _paint_at_right(painter, words, f"−{removed:,}" if removed else "", Color.RED_TEXT)
    _paint_at_right(painter, words, f"+{added:,}" if added else "", Color.GREEN_TEXT)


def _paint_at_right(painter: QPainter, words: QRectF, text: str, ink: Color) -> None:
    """Paint the text at the right end of `words`, and shrink `words` by its width."""
    if text:
        width = paint.text_width(text, font(11.5))
        place = QRectF(words.right() - width, words.y(), width, words.height())
        paint.label(painter, place, text, font(11.5), color(ink))
        words.setRight(words.right() - width - px(5))
