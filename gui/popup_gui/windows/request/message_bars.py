"""The bars under the top bar: one for an answer that can still be undone, and one for temporary messages."""

import math
import time
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleEvent
from PySide6.QtWidgets import QWidget

from popup_gui import system
from popup_gui.hub.entry import Entry
from popup_gui.look import icons, sheets
from popup_gui.look.theme import font, px
from popup_gui.look.tokens import TINT, Color
from popup_gui.widgets.button import QuietButton
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import row
from popup_gui.windows.history import wording
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line

_SIDE, _BELOW = 14, 8


class MessageBar(QWidget):
    def __init__(self, text: str, tint: Color = Color.ORANGE, ink: Color = Color.ORANGE_TEXT) -> None:
        super().__init__()
        sheets.box(self, (tint, TINT), radius=px(8), margins=(_SIDE, 0, _SIDE, _BELOW))
        self._label = Label(text, font(12), ink, inset=0)
        self.setAccessibleName(text)
        self.setFixedHeight(px(30) + _BELOW)
        self._row = row(self._label, None, margins=(_SIDE + px(12), 0, _SIDE + 3, _BELOW), on=self)

    def showEvent(self, event: object) -> None:
        QAccessible.updateAccessibility(QAccessibleEvent(self, QAccessible.Event.Alert))


class UndoBar(MessageBar):
    def __init__(self, tr: Translate, entry: Entry, undo: Callable[[], None], send: Callable[[Entry], None]) -> None:
        super().__init__("", Color.BLUE, Color.TEXT)
        self._tr = tr
        self.entry = entry
        self._answer = _answer_of(tr, entry)
        words = tr("Undo")
        now = QuietButton(icons.check, tr("Send now"), lambda: send(entry), tr("Send now"))
        # Have the input guard protect this button, so that a double click on the dialog's button cannot also press it.
        now.decisive = True
        self._row.addWidget(now)
        self._row.addWidget(QuietButton(icons.undo, words, undo, f"{words} ({system.CTRL_NAME}+Z)", Color.BLUE_TEXT))
        self._tick = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._tick.timeout.connect(self._count_down)
        self._count_down()

    def _count_down(self) -> None:
        left = max(0, self.entry.held.until - time.monotonic()) if self.entry.held else 0
        text = self._tr("Sending in {seconds} s: {answer}")
        self._label.setText(text.format(seconds=math.ceil(left), answer=self._answer))
        self.setAccessibleName(self._label.text())
        if left:
            self._tick.start(int(left % 1 * 1000) + 5)


def _answer_of(tr: Translate, entry: Entry) -> str:
    """Return a short description of the answer and its topic. It uses the history's wording, which omits secrets."""
    assert entry.held
    submission = entry.held.submission
    record = entry.record(entry.tool.outcome_of(entry.draft.request, submission.response), submission, submission.at)
    said = wording.answer_line(tr, record) if record.outcome == "answered" else ""
    return f"{one_line(said or wording.outcome(tr, record), 48)} · {one_line(entry.topic, 80)}"
