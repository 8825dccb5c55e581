"""The bar that a window is dragged by: what is asked, by whom, and for how much longer."""

import math
import time
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from popup_gui import system
from popup_gui.language import Translate
from popup_gui.look import icons
from popup_gui.look.theme import BOLD, font, px
from popup_gui.look.tokens import Color
from popup_gui.state.entry import Entry
from popup_gui.widgets.button import QuietButton, set_tip
from popup_gui.widgets.label import Label, Pill, tip_for
from popup_gui.widgets.layout import column, row
from popup_gui.windows.askers import asker_name
from popup_protocol.text import one_line


class DragBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(px(53))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.window().windowHandle().startSystemMove()


class TopBar(DragBar):
    def __init__(
        self, tr: Translate, on_menu: Callable[[], None], on_set_aside: Callable[[], None], on_close: Callable[[], None]
    ) -> None:
        super().__init__()
        self._tr = tr
        self._deadline: float | None = None
        self._header = Label("", font(11), Color.SECONDARY, inset=0)
        self._topic = Label("", font(14, BOLD), inset=0)
        self._topic.setMinimumWidth(px(84))
        self._asker = Pill()
        # Apart from the names that an agent chooses, so that none of them can pass for it.
        self._machine = Pill(Color.PURPLE_TEXT, Color.PURPLE)
        self._machine.setMaximumWidth(px(140))
        self._countdown = Pill(Color.ORANGE_TEXT, Color.ORANGE)
        for pill in (self._machine, self._countdown):
            pill.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._tick = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._tick.timeout.connect(self._count_down)
        menu = QuietButton(icons.app, tr("Menu"), on_menu, ink=Color.BLUE)
        aside = QuietButton(icons.minus, f"{tr('Set aside')} ({system.CTRL_NAME}+M)", on_set_aside)
        close = QuietButton(icons.close, f"{tr('Close')} (Esc)", on_close)
        close.decisive = True
        titles = column(None, self._header, self._topic, None)
        pills = row(self._countdown, self._asker, self._machine)
        pills.setSpacing(6)
        row(menu, 5, titles, 8, None, pills, 6, aside, close, margins=(9, 0, 10, 0), on=self)

    def show_entry(self, entry: Entry, tool_name: str) -> None:
        asker, machine = entry.payload.asker, entry.sender.machine
        self._header.setText(one_line(asker.header or tool_name))
        self._topic.setText(one_line(entry.topic))
        set_tip(self._topic, tip_for(self._tr, entry.topic))
        set_tip(self._header, tip_for(self._tr, asker.header or tool_name))
        self._asker.setText(asker_name(asker.host, asker.project))
        self._asker.setMinimumWidth(0 if machine else min(self._asker.sizeHint().width(), px(110)))
        self._asker.setVisible(bool(self._asker.text()))
        set_tip(self._asker, tip_for(self._tr, f"{asker.host}\n{asker.project}".strip()))
        self._machine.setText(one_line(machine))
        self._machine.setVisible(bool(machine))
        set_tip(self._machine, self._tr("Paired machine: {name}").format(name=machine))
        self._deadline = entry.deadline if entry.awaited else None
        self._count_down()

    def _count_down(self) -> None:
        self._countdown.setVisible(self._deadline is not None)
        if self._deadline is None:
            self._tick.stop()
            return
        left = max(0, self._deadline - time.time())
        minutes, seconds = divmod(math.ceil(left), 60)
        clock = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
        urgent = left <= 10
        self._countdown.ink = Color.RED_TEXT if urgent else Color.ORANGE_TEXT
        self._countdown.tint = Color.RED if urgent else Color.ORANGE
        self._countdown.setText(clock)
        self._countdown.setAccessibleName(self._tr("{time} left").format(time=clock))
        if left:
            self._tick.start(int(left % 1 * 1000) + 5)
