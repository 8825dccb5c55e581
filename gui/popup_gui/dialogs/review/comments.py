"""The inline comments of a review. Only the comment being edited is a widget, and the others are painted."""

from functools import lru_cache

from PySide6.QtCore import QObject, QPointF, QRectF, Signal
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QApplication

from popup_gui.dialogs.review.earlier_card import earlier_height, paint_earlier
from popup_gui.hub.drafts.review import ReviewDraft
from popup_gui.look import icons, paint
from popup_gui.look.theme import color, font, px
from popup_gui.look.tokens import RING, Color
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.layout import discard
from popup_gui.widgets.reading.diff_view import DiffView
from popup_gui.widgets.reading.reader import Reader
from popup_protocol.text.anchors import Lines
from popup_protocol.text.since import EarlierComment, Excerpt, Since
from popup_protocol.text.visible import beginning

# A comment is truncated to these limits unless it is being edited.
_MOST_CHARACTERS, _MOST_LINES = 1500, 12
_GAP = 2


class Comments(QObject):
    # Emitted when a comment is opened, closed, deleted or restored.
    changed = Signal()

    def __init__(self, reader: Reader, draft: ReviewDraft, context: FieldContext) -> None:
        super().__init__(reader)
        self._reader = reader
        self._draft = draft
        self._context = context
        self.field: Field | None = None
        self.by_row: dict[int, list[Lines]] = {}
        self.earlier_by_row: dict[int, list[EarlierComment]] = {}
        self._earlier: list[EarlierComment] = []
        self._paragraph = lru_cache(200)(_paragraph)
        reader.annotations = self
        reader.arranged.connect(self._place_field)
        reader.grown.connect(self._index)
        reader.comment_wanted.connect(self.open_at_cursor)
        reader.pressed.connect(self.close)
        self._index()

    @property
    def at_cursor(self) -> Lines | None:
        """Return the line range of the comment attached to the selection or to the cursor's row, or None."""
        lines = self._selected_lines
        if lines in self._draft.remarks:
            return lines
        is_single = len(self._reader.selection) == 1
        return next(iter(self.by_row.get(self._reader.row_of(lines[1]), ())), None) if is_single else None

    def open_at_cursor(self) -> None:
        self.close()
        reader = self._reader
        if reader.takes_comment(reader.cursor_row):
            parsed = reader.diff if isinstance(reader, DiffView) and not self._is_on_excerpt else None
            self._draft.open_comment(self.at_cursor or self._selected_lines, parsed)
            self.show_field()

    def show_earlier(self, since: Since) -> None:
        self._earlier = since.comments
        self._index()

    def show_field(self) -> None:
        """Show the text field for the comment that is being edited."""
        lines = self._draft.editing
        if lines is None or not self._reader.shows(lines[1]):
            return
        if self.field is None:
            tr, text = self._context.tr, self._draft.remarks[lines].text
            self.field = Field(self._context, tr("Comment"), text, self._written, tr("Comment"))
            self.field.setParent(self._reader.viewport())
            self.field.editor.document().documentLayout().documentSizeChanged.connect(self._reveal_field)
            self._index()
            self.field.show()
        self.field.setFocus()
        self._reveal_field()

    def close(self) -> None:
        if field := self.field:
            QApplication.inputMethod().commit()
            if field.has_cursor:
                self._reader.setFocus()
            self.field = None
            discard(field)
            self._draft.close_comment()
            self._reader.put_cursor(self._reader.cursor_row, reveals=False)
            self._index()

    def delete(self, lines: Lines | None) -> None:
        if lines:
            self.close()
            self._draft.delete_comment(lines)
            self._index()

    def undo_deletion(self) -> None:
        lines = self._draft.undo_deletion()
        self._index()
        self._reader.put_cursor(self._reader.nearest_stop(self._reader.row_of(lines[1])))

    # The methods that the `Reader` widget calls to measure, paint and click the comments below its rows.

    def height_below(self, row: int) -> int:
        here = self.by_row.get(row)
        return (sum(map(self._height, here)) + 2 * _GAP if here else 0) + sum(self._earlier_heights(row))

    def covers(self, row: int) -> bool:
        first, last = self._reader.lines_of(row)
        return self._reader.takes_comment(row) and any(
            start <= last and first <= end for start, end in self._draft.remarks
        )

    def paint_below(self, painter: QPainter, row: int, rect: QRectF) -> None:
        y = rect.y()
        for comment, height in zip(self.earlier_by_row.get(row, ()), self._earlier_heights(row), strict=True):
            words, place = self._paragraph(comment.text, font(13)), QRectF(self._left, y, self._width, height)
            paint_earlier(painter, self._context.tr, comment, words, place, self._text_width)
            y += height
        for lines, outer in self._cards(row, rect.y()).items():
            if self.field and lines == self._draft.editing:
                continue
            card = paint.grown(outer, -RING)
            paint.box(painter, card, px(9), color(Color.SHEET), color(Color.BORDER))
            self._words(lines).draw(painter, card.x() + px(11), card.y() + px(8), self._text_width, color(Color.TEXT))
            icons.draw(painter, icons.close, paint.grown(self._cross(outer), -px(8)), color(Color.SECONDARY))

    def click_below(self, row: int, rect: QRectF, point: QPointF) -> None:
        for lines, outer in self._cards(row, rect.y()).items():
            if self._cross(outer).contains(point):
                self.delete(lines)
            elif outer.contains(point) and lines != self._draft.editing:
                self.close()
                self._reader.put_cursor(self._reader.nearest_stop(row), reveals=False)
                self._draft.open_comment(lines)
                self.show_field()

    # Geometry.

    @property
    def _selected_lines(self) -> Lines:
        rows = self._reader.selection
        return self._reader.lines_of(rows[0])[0], self._reader.lines_of(rows[-1])[1]

    @property
    def _left(self) -> int:
        return min(self._reader.gutter - RING, self._reader.viewport().width() // 6)

    @property
    def _width(self) -> int:
        return self._reader.viewport().width() - self._left - px(4)

    @property
    def _text_width(self) -> int:
        return self._width - 2 * RING - px(44)

    def _words(self, lines: Lines) -> paint.Paragraph:
        return self._paragraph(self._draft.remarks[lines].text, font(14))

    def _height(self, lines: Lines) -> int:
        if self.field and lines == self._draft.editing:
            return self.field.sizeHint().height()
        return self._words(lines).height(self._text_width) + px(17) + 2 * RING

    def _earlier_heights(self, row: int) -> list[int]:
        here = self.earlier_by_row.get(row, ())
        return [earlier_height(self._paragraph(comment.text, font(13)), self._text_width) for comment in here]

    def _cards(self, row: int, top: float) -> dict[Lines, QRectF]:
        cards, y = {}, top + _GAP + sum(self._earlier_heights(row))
        for lines in self.by_row.get(row, ()):
            cards[lines] = QRectF(self._left, y, self._width, self._height(lines))
            y = cards[lines].bottom()
        return cards

    def _cross(self, card: QRectF) -> QRectF:
        return QRectF(card.right() - RING - px(32), card.y() + RING + px(4), px(28), px(28))

    @property
    def _is_on_excerpt(self) -> bool:
        return isinstance(self._reader, DiffView) and isinstance(self._reader.diff, Excerpt)

    def _index(self) -> None:
        self.by_row = {}
        for lines in sorted(self._draft.remarks):
            if self._reader.shows(lines[1]):
                self.by_row.setdefault(self._reader.row_of(lines[1]), []).append(lines)
        self.earlier_by_row = {}
        for comment in self._earlier:
            if self._is_on_excerpt or self._reader.shows(comment.line):
                row = comment.row if self._is_on_excerpt else self._reader.row_of(comment.line)
                self.earlier_by_row.setdefault(row, []).append(comment)
        self._reader.rearrange()
        self.changed.emit()

    def _written(self, text: str) -> None:
        self._draft.write_comment(text)
        self._reveal_field()

    def _reveal_field(self) -> None:
        self._reader.rearrange()
        if self.field and self._draft.editing and self._reader.isVisible():
            self._reader.reveal(self._reader.row_of(self._draft.editing[1]), end_first=True)

    def _place_field(self) -> None:
        if self.field and (lines := self._draft.editing):
            row, reader = self._reader.row_of(lines[1]), self._reader
            # If the field's row is out of view, move the field off screen. Hiding it would take its focus away.
            rect = reader.in_view().get(row)
            top = rect.y() + reader.text_height(row) if rect else reader.height()
            if card := self._cards(row, top).get(lines):
                self.field.setGeometry(card.toRect())


def _paragraph(text: str, typeface: QFont) -> paint.Paragraph:
    return paint.Paragraph(beginning(text, _MOST_CHARACTERS, _MOST_LINES)[0], typeface)
