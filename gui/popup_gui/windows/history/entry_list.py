"""The history window's list of entries. The first row of each day is taller, because it includes the day's heading."""

from functools import lru_cache

from PySide6.QtCore import QModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyleOptionViewItem

from popup_gui.look import paint
from popup_gui.look.theme import BOLD, MEDIUM, color, font, px
from popup_gui.look.tokens import RING, TINT, Color
from popup_gui.widgets.askers import project_color, project_name
from popup_gui.widgets.item_list import ItemList
from popup_gui.windows.history import wording
from popup_gui.windows.history.model import HistoryModel
from popup_protocol.language import Translate
from popup_protocol.storage.history import Record
from popup_protocol.text.visible import one_line

_ROW_HEIGHT = 72
_HEADING_HEIGHT = 28
_LINE_HEIGHT = 18
_RIGHT = Qt.AlignmentFlag.AlignRight


class EntryList(ItemList):
    current_changed = Signal()

    def __init__(self, model: HistoryModel) -> None:
        super().__init__(model.translate("History"), px(_ROW_HEIGHT))
        self._model = model
        # Cache the rows' text on this widget and not globally, so that closing the window frees that text.
        self._lines = lru_cache(64)(_lines)
        self.setModel(model)
        self.verticalScrollBar().valueChanged.connect(self._read_ahead)
        model.rowsInserted.connect(self._inserted)
        model.rowsRemoved.connect(self._removed)
        model.modelReset.connect(self.current_changed)
        model.restored.connect(self.select)
        self.selectionModel().currentChanged.connect(self.current_changed)
        self._fit_headings(0, model.rowCount())

    @property
    def record(self) -> Record | None:
        row = self.currentIndex().row()
        return self._model.entries[row].record if 0 <= row < self._model.rowCount() else None

    def keyboardSearch(self, search: str) -> None:
        """Disable Qt's type-ahead search, which would scan every row. Typing goes to the search field instead."""

    def _read_ahead(self) -> None:
        bar = self.verticalScrollBar()
        if bar.maximum() - bar.value() < 2 * self.height():
            self._model.fetchMore()

    def _inserted(self, _parent: QModelIndex, first: int, last: int) -> None:
        self._fit_headings(first, last + 1)
        bar = self.verticalScrollBar()
        if not self.currentIndex().isValid():
            self.select(0)
        elif first == 0 and bar.value():
            # Scroll down by the height of the new entries, so that the rows being read stay in place.
            self.updateGeometries()
            bar.setValue(bar.value() + self.verticalHeader().sectionPosition(last + 1))

    def _removed(self, _parent: QModelIndex, first: int) -> None:
        self._fit_headings(first, first)
        self.select(first)
        self.current_changed.emit()

    def _fit_headings(self, first: int, last: int) -> None:
        for row in range(first, min(last + 1, self._model.rowCount())):
            self.setRowHeight(row, px(_ROW_HEIGHT) + px(_HEADING_HEIGHT) * self._model.starts_day(row))

    def paint_row(self, painter: QPainter, option: QStyleOptionViewItem, row: int) -> None:
        tr, record = self._model.translate, self._model.entries[row].record
        face = QRectF(option.rect).adjusted(RING, 1, -RING, -1)
        if self._model.starts_day(row):
            heading = QRectF(face.x() + 10, face.y() + px(6), face.width() - 20, px(_LINE_HEIGHT))
            paint.label(painter, heading, wording.day_name(tr, record), font(11, BOLD), color(Color.SECONDARY))
            face.setTop(face.top() + px(_HEADING_HEIGHT))
        if row == self.currentIndex().row():
            border = color(Color.BLUE) if self.hasFocus() else None
            paint.box(painter, face, px(9), color(Color.BLUE, TINT), border)
        elif option.state & QStyle.StateFlag.State_MouseOver:
            paint.box(painter, face, px(9), color(Color.CONTROL, 0.6))
        line = QRectF(face.x() + 10, face.y() + px(7), face.width() - 20, px(_LINE_HEIGHT))
        question, outcome, answer = self._lines(tr, record)
        _paint_title(painter, line, record)
        line.translate(0, px(_LINE_HEIGHT) + 1)
        paint.label(painter, line, question, font(12), color(Color.SECONDARY))
        line.translate(0, px(_LINE_HEIGHT) + 1)
        paint.label(painter, line, outcome, font(12, MEDIUM), color(wording.outcome_ink(record)))
        line.setLeft(line.left() + paint.text_width(outcome, font(12, MEDIUM)) + px(7))
        paint.label(painter, line, answer, font(12), color(Color.TEXT))


def _lines(tr: Translate, record: Record) -> tuple[str, str, str]:
    return wording.question_line(record), wording.outcome(tr, record), wording.answer_line(tr, record)


def _paint_title(painter: QPainter, line: QRectF, record: Record) -> None:
    """Paint a row's title line, right to left: the time, the project with its colour, and then the topic."""
    small, ink, room = font(11), color(Color.SECONDARY), QRectF(line)
    paint.label(painter, room, wording.clock(record), small, ink, _RIGHT)
    room.setRight(room.right() - paint.text_width("00:00", small) - px(10))
    if name := project_name(record.project, record.machine):
        width = min(paint.text_width(name, small), room.width() * 0.4)
        paint.label(painter, QRectF(room.right() - width, room.y(), width, room.height()), name, small, ink)
        dot = paint.square(room.right() - width - px(11), room.center().y(), px(6))
        paint.box(painter, dot, px(6) / 2, color(project_color(record.project, record.machine, keeps=False)))
        room.setRight(dot.left() - px(8))
    paint.label(painter, room, one_line(record.topic), font(13, MEDIUM), color(Color.TEXT))
