"""Draws the waiting list. The first row of each section is taller, because it includes the section's heading."""

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyleOptionViewItem

from popup_gui.look import icons, paint
from popup_gui.look.theme import BOLD, MEDIUM, color, font, px
from popup_gui.look.tokens import TINT, Color
from popup_gui.widgets.button import shows_focus
from popup_gui.widgets.item_list import ItemList
from popup_gui.windows.waiting_list.model import Row, RowFace, WaitingModel

_ROW_HEIGHT = 50
_HEADING_HEIGHT = 30
_FOLD_HEIGHT = 40
_LINE_HEIGHT = 18
_AGES_CHANGE_MS = 20_000


class WaitingView(ItemList):
    def __init__(self, model: WaitingModel) -> None:
        super().__init__(model.translate("Waiting requests"), px(_ROW_HEIGHT))
        self._model = model
        self._odd_rows: list[int] = []
        self.setModel(model)
        model.modelReset.connect(self._fit_headings)
        ages = QTimer(self, interval=_AGES_CHANGE_MS)
        ages.timeout.connect(self.viewport().update)
        ages.start()

    @property
    def row(self) -> Row | None:
        place = self.currentIndex().row()
        return self._model.rows[place] if place >= 0 else None

    @property
    def rows_in_page(self) -> int:
        return max(1, self.viewport().height() // px(_ROW_HEIGHT) - 1)

    def _fit_headings(self) -> None:
        for place in self._odd_rows:
            self.setRowHeight(place, px(_ROW_HEIGHT))
        heights = dict.fromkeys(self._model.headings, px(_ROW_HEIGHT) + px(_HEADING_HEIGHT))
        heights |= {place: px(_FOLD_HEIGHT) for place, row in enumerate(self._model.rows) if row.subject is None}
        self._odd_rows = list(heights)
        for place, height in heights.items():
            self.setRowHeight(place, height)

    def paint_row(self, painter: QPainter, option: QStyleOptionViewItem, place: int) -> None:
        model, row = self._model, self._model.rows[place]
        face = QRectF(option.rect).adjusted(px(8), 1, 0, -1)
        if heading := model.headings.get(place):
            line = QRectF(face.x() + px(10), face.y() + px(9), face.width() - px(20), px(_LINE_HEIGHT))
            paint.label(painter, line, heading, font(11, BOLD), color(Color.SECONDARY))
            face.setTop(face.top() + px(_HEADING_HEIGHT))
        elif row.subject is None:
            face.setTop(face.top() + px(8))
        if place == self.currentIndex().row():
            border = color(Color.BLUE) if shows_focus(self) else None
            paint.box(painter, face, px(9), color(Color.BLUE, TINT * 1.4), border)
        elif option.state & QStyle.StateFlag.State_MouseOver:
            paint.box(painter, face, px(9), color(Color.CONTROL, 0.6))
        if row.subject:
            _paint_row(painter, face, model.face(row))
        else:
            _paint_fold(painter, face, model.fold_words(), model.shows_ended)


def _paint_row(painter: QPainter, face: QRectF, row: RowFace) -> None:
    quiet, right = color(Color.SECONDARY), Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
    line = QRectF(face.x() + px(32), face.y() + px(6), face.width() - px(42), px(_LINE_HEIGHT))
    icons.draw(painter, row.icon, paint.square(face.x() + px(10), line.center().y(), px(13)), color(row.ink))
    paint.label(painter, line, row.corner, font(11), color(Color.BLUE_TEXT) if row.is_unread else quiet, right)
    title = line.adjusted(0, 0, -paint.text_width(row.corner, font(11)) - px(8), 0)
    paint.label(painter, title, row.title, font(13, BOLD if row.is_unread else MEDIUM), color(Color.TEXT))
    line.translate(0, px(_LINE_HEIGHT))
    paint.box(painter, paint.square(line.x(), line.center().y(), px(7)), px(7) / 2, color(row.dot))
    paint.label(painter, line.adjusted(px(12), 0, 0, 0), row.detail, font(11), quiet)


def _paint_fold(painter: QPainter, face: QRectF, words: str, is_open: bool) -> None:
    line, quiet = face.adjusted(px(10), 0, -px(10), 0), color(Color.SECONDARY)
    paint.label(painter, line, words, font(11, BOLD), quiet)
    arrow = paint.square(line.x() + paint.text_width(words, font(11, BOLD)) + px(4), line.center().y(), px(10))
    icons.draw(painter, icons.chevron_down if is_open else icons.chevron, arrow, quiet)
