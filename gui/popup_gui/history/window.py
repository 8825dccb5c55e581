"""Past requests, newest first. The file is read only as far as the list is scrolled."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial

from PySide6.QtCore import QEvent, QObject, QRectF, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QPaintEvent
from PySide6.QtWidgets import QApplication

from popup_gui.language import Translate
from popup_gui.look import paint
from popup_gui.look.theme import BOLD, MEDIUM, color, font, px
from popup_gui.look.tokens import TINT, Color
from popup_gui.widgets.button import Button, Look, Pressable
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.keys import chord_of
from popup_gui.widgets.label import Hairline, Label
from popup_gui.widgets.layout import beside_gutter, column, discard, row
from popup_gui.widgets.scrolling import Rows
from popup_gui.widgets.text import Text
from popup_gui.windows.askers import asker_name
from popup_gui.windows.small_window import SmallWindow
from popup_protocol.stored import history
from popup_protocol.stored.history import Record
from popup_protocol.text import one_line

_ROW_HEIGHT = 52
_READ_AHEAD_ROWS = 50


def _outcome(tr: Translate, record: Record) -> tuple[str, Color]:
    return {
        "answered": (tr("Answered"), Color.GREEN_TEXT),
        "confirmed": (tr("Confirmed"), Color.GREEN_TEXT),
        "declined": (tr("Declined"), Color.SECONDARY),
        "cancelled": (tr("Cancelled"), Color.SECONDARY),
        "withdrawn": (tr("Withdrawn"), Color.ORANGE_TEXT),
        "timeout": (tr("Timed out"), Color.ORANGE_TEXT),
        "error": (tr("Failed"), Color.RED_TEXT),
        "shown": (tr("Notice"), Color.SECONDARY),
    }[record.outcome]


def _when_and_who(record: Record) -> str:
    who = asker_name(record.host, record.project, record.machine)
    return f"{datetime.fromtimestamp(record.time):%Y-%m-%d %H:%M}   {who}"


class _RecordRow(Pressable):
    def __init__(
        self, tr: Translate, record: Record, select: Callable[[], None], is_selected: Callable[[], bool]
    ) -> None:
        super().__init__(one_line(record.topic), select)
        self._record = record
        self._is_selected = is_selected
        self._outcome, self._ink = _outcome(tr, record)
        self.setAccessibleDescription(f"{self._outcome} {_when_and_who(record)}")

    def heightForWidth(self, width: int) -> int:
        return px(_ROW_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        face, selected = QRectF(self.rect()).adjusted(4, 2, -4, -2), self._is_selected()
        line = QRectF(face.x() + 10, face.y() + px(7), face.width() - 20, px(18))
        topic_ends = -paint.text_width(self._outcome, font(11))
        with paint.painting(self) as painter:
            paint.box(painter, face, 9, color(Color.CONTROL, self.hover.value * 0.6))
            paint.box(painter, face, 9, color(Color.BLUE, TINT * selected), color(Color.BLUE, 0.7 * selected))
            topic = line.adjusted(0, 0, topic_ends - 8, 0)
            paint.label(painter, topic, self.accessibleName(), font(13, MEDIUM), color(Color.TEXT))
            paint.label(painter, line, self._outcome, font(11), color(self._ink), Qt.AlignmentFlag.AlignRight)
            paint.label(
                painter, line.translated(0, px(18)), _when_and_who(self._record), font(11), color(Color.SECONDARY)
            )


class HistoryWindow(SmallWindow):
    def __init__(self, tr: Translate, is_on: bool) -> None:
        super().__init__()
        self._tr = tr
        self.records: list[Record] = []
        self._selected = 0
        self._batches: Iterator[list[Record]] = iter(())
        self._reading = QTimer(self, interval=0)
        self._reading.timeout.connect(self._read_on)
        self._search = Field(FieldContext(tr), tr("Search"), "", self._find, tr("Search"))
        self._search.editor.installEventFilter(self)
        self._rows = self._new_rows()
        self._list = column(beside_gutter(self._search), 4, self._rows)
        self._topic = Label("", font(15, BOLD))
        self._question = Text(tr, font(13))
        self._answer = Text(tr, font(13))
        self._answer_label = Label(tr("Your answer"), font(12), Color.SECONDARY)
        detail = column(8, self._topic, 4, self._question, 8, self._answer_label, self._answer, None)
        panes = row(self._list, 6, detail, margins=(16, 10, 10, 6))
        panes.setStretch(0, 45)
        panes.setStretch(2, 55)
        self._clear = Button(tr("Clear"), self._clear_pressed)
        self._sure = False
        copy_all, copy = (
            Button(tr("Copy all"), partial(self._copy, True)),
            Button(tr("Copy answer"), self._copy, Look.PRIMARY),
        )
        state = Label("" if is_on else tr("History is off in the settings."), font(12), Color.ORANGE_TEXT)
        body = column(panes, Hairline(), row(self._clear, 8, state, None, copy_all, copy, margins=(16, 8, 12, 8)))
        body.setStretch(0, 1)
        self.fill(tr, tr("History"), body, 820, 560)
        self._search.setFocus()
        self._find("")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        keys: dict[str, Callable[[], object]] = {
            "Up": partial(self._select, self._selected - 1),
            "Down": partial(self._select, self._selected + 1),
            "PageDown": lambda: self._question.scroll_by(0.8) or self._answer.scroll_by(0.8),
            "PageUp": lambda: self._answer.scroll_by(-0.8) or self._question.scroll_by(-0.8),
            "Enter": self._copy,
        }
        for text in (self._question, self._answer):
            if text.textCursor().hasSelection():
                keys["Ctrl+C"] = text.copy
        if shortcut := keys.get(chord_of(event)):
            shortcut()
        return shortcut is not None

    def _new_rows(self) -> Rows:
        def make(index: int) -> _RecordRow:
            if index + _READ_AHEAD_ROWS > len(self.records):
                self._reading.start()
            return _RecordRow(
                self._tr, self.records[index], partial(self._select, index), lambda: index == self._selected
            )

        return Rows(0, make, px(_ROW_HEIGHT))

    def _find(self, words: str) -> None:
        self.records = []
        self._batches = history.search(words.split())
        old = self._rows
        self._rows = self._new_rows()
        self._list.insertWidget(self._list.indexOf(old), self._rows, 1)
        self._list.removeWidget(old)
        discard(old)
        self._select(0)
        self._reading.start()

    def _read_on(self) -> None:
        batch, had_none = next(self._batches, None), not self.records
        self.records += batch or ()
        if batch is None or len(self.records) > max(self._rows.built, default=0) + _READ_AHEAD_ROWS:
            self._reading.stop()
        self._rows.grow_to(len(self.records))
        if had_none and batch:
            self._select(0)
        elif had_none and batch is None:
            self._topic.setText(self._tr("Nothing found"))

    def _select(self, index: int) -> None:
        self._selected = max(0, min(index, len(self.records) - 1))
        record = self.records[self._selected] if self.records else None
        self._topic.setText(one_line(record.topic) if record else "")
        self._question.set_plain(record.question if record else "")
        self._answer.set_plain(record.answer if record else "")
        self._answer_label.setVisible(bool(record and record.answer))
        if record:
            self._rows.reveal(self._selected)
            self._rows.viewport().update()

    def _copy(self, with_question: bool = False) -> None:
        for record in self.records[self._selected : self._selected + 1]:
            parts = (
                (record.topic, record.question, record.answer) if with_question else (record.answer or record.question,)
            )
            QApplication.clipboard().setText("\n\n".join(filter(None, parts)))

    def _clear_pressed(self) -> None:
        tr = self._tr
        if self._sure:
            history.clear()
            self._find(self._search.editor.text())
        self._sure = not self._sure
        self._clear.restyle(
            *((tr("Delete the whole history"), Look.DANGER) if self._sure else (tr("Clear"), Look.PLAIN))
        )
