"""The window's draggable top bar. It shows the request's topic, who is asking, and the time left."""

import math
import time
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSizePolicy

from popup_gui import system
from popup_gui.hub.origin import Origin
from popup_gui.look import icons
from popup_gui.look.theme import BOLD, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.askers import asker_name, project_color
from popup_gui.widgets.button import QuietButton, set_tip
from popup_gui.widgets.drag_bar import DragBar
from popup_gui.widgets.label import Label, Pill, tip_for
from popup_gui.widgets.layout import Growing, column, row
from popup_gui.widgets.pill_button import PillButton
from popup_gui.windows.request.page import PageActions
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line


class TopBar(DragBar):
    def __init__(self, tr: Translate, actions: PageActions, on_close: Callable[[], None], can_maximise: bool) -> None:
        super().__init__()
        self._tr = tr
        self._deadline: float | None = None
        self._header = Label("", font(11), Color.SECONDARY, inset=0)
        self._topic = Label("", font(14, BOLD), inset=0)
        self._topic.setMinimumWidth(px(48))
        # Let the two titles shrink first, so that a long title never truncates the agent's name beside it.
        for title in (self._header, self._topic):
            title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.topic = ""
        self._names: tuple[object, ...] = ()
        self._asker = PillButton(actions.go_to_terminal, icons.arrow_out)
        self._others = PillButton(actions.open_list)
        set_tip(self._others, f"{tr('The list')} ({system.CTRL_NAME}+L)")
        self._quiet = PillButton(actions.end_do_not_disturb, icons.moon, Color.PURPLE)
        # Show a paired machine's name in a badge of its own, which an agent cannot imitate through its own name.
        self._machine = Pill(Color.PURPLE_TEXT, Color.PURPLE)
        self._machine.setMaximumWidth(px(140))
        self._countdown = Pill(Color.ORANGE_TEXT, Color.ORANGE)
        for pill in (self._machine, self._countdown, self._quiet, self._others):
            pill.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._tick = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._tick.timeout.connect(self._count_down)
        self._menu = QuietButton(icons.app, tr("Menu"), actions.open_menu, ink=Color.BLUE)
        aside = QuietButton(icons.minus, f"{tr('Set aside')} ({system.CTRL_NAME}+M)", actions.set_aside)
        self._can_maximise = can_maximise
        self._maximise = QuietButton(icons.maximise, f"{tr('Maximise')} (F11)", actions.toggle_maximised)
        close = QuietButton(icons.close, f"{tr('Close')} (Esc)", on_close)
        close.decisive = True
        titles = column(None, self._header, self._topic, None)
        pills = row(self._quiet, self._others, self._countdown, self._asker, self._machine)
        pills.setSpacing(6)
        self._row = row(self._menu, 5, Growing(titles), 8, pills, 6, aside, self._maximise, close, on=self)

    def show_others(self, waiting: int, unread: int, list_is_open: bool) -> None:
        """Show how many other entries are waiting or unread.

        While the waiting list is open, hide this count and the menu, because the list's own top bar shows both.
        """
        tr = self._tr
        words = tr("{count} more").format(count=waiting) if waiting else tr("{count} unread").format(count=unread)
        self._others.show_words(words if (waiting or unread) and not list_is_open else "")
        self._menu.setVisible(not list_is_open)
        self._row.setContentsMargins(19 if list_is_open else 9, 0, 10, 0)

    def show_do_not_disturb(self, words: str, end: str) -> None:
        self._quiet.show_words(end, words)
        set_tip(self._quiet, f"{words}\n{self._tr('Click to turn it off.')}")

    def show_maximised(self, is_maximised: bool) -> None:
        self._maximise.setVisible(is_maximised or self._can_maximise)

    def show_names(self, header: str, topic: str, origin: Origin, deadline: float | None = None) -> None:
        names = header, topic, origin.host, origin.project, origin.branch, origin.machine, deadline
        if names == self._names:
            return
        self._names, self.topic, machine = names, topic, origin.machine
        self._header.setText(one_line(header))
        self._topic.setText(one_line(topic))
        set_tip(self._topic, tip_for(self._tr, topic))
        set_tip(self._header, tip_for(self._tr, header))
        self._asker.dot = project_color(origin.project, machine)
        words = asker_name(origin.host, origin.project), one_line(origin.branch, 40)
        self._asker.show_words(" · ".join(filter(None, words)))
        if not machine:
            self._asker.setMinimumWidth(min(self._asker.sizeHint().width(), px(80)))
        who = "\n".join(filter(None, (origin.host, origin.project, origin.title, origin.branch)))
        set_tip(self._asker, f"{tip_for(self._tr, who)}\n{self._tr('Go to its terminal')} ({system.CTRL_NAME}+G)")
        self._machine.setText(one_line(machine))
        self._machine.setVisible(bool(machine))
        set_tip(self._machine, self._tr("Paired machine: {name}").format(name=machine))
        self._deadline = deadline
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
        self._countdown.recolor(Color.RED_TEXT if urgent else Color.ORANGE_TEXT, Color.RED if urgent else Color.ORANGE)
        self._countdown.setText(clock)
        self._countdown.setAccessibleName(self._tr("{time} left").format(time=clock))
        if left:
            self._tick.start(int(left % 1 * 1000) + 5)
