"""The bar that replaces a dialog's buttons when its agent has stopped waiting."""

from collections.abc import Callable

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget

from popup_gui import system
from popup_gui.hub.entry import Entry
from popup_gui.look import icons
from popup_gui.look.theme import BOLD, font
from popup_gui.look.tokens import TINT, Color
from popup_gui.widgets.button import Button, Look
from popup_gui.widgets.label import Hairline, Label
from popup_gui.widgets.layout import column, row
from popup_gui.widgets.shortcut_bar import ShortcutBar
from popup_gui.widgets.side_panes import bottom_box
from popup_gui.widgets.text import Text
from popup_protocol.language import Translate
from popup_protocol.text.visible import beginning, one_line


class UnawaitedBar(QWidget):
    def __init__(self, tr: Translate, entry: Entry, dismiss: Callable[[], None]) -> None:
        super().__init__()
        self._tr = tr
        self._entry = entry
        self.setAccessibleName(tr("Already answered") if entry.lost_to else tr("No longer awaited"))
        if entry.lost_to:
            why = tr("It was answered first on {view}. What you wrote here was not sent, and is kept.")
            why = why.format(view=one_line(entry.lost_to, 40))
        elif entry.response:
            why = tr(
                "The agent may not have received your answer. It is kept here, and goes out if the agent comes back."
            )
        elif entry.words_from_elsewhere:
            why = tr("The agent did not get the answer that you gave on another device. It is kept here.")
        else:
            why = tr("The agent stopped waiting. What you wrote is kept here, and is used if it asks again.")
        if entry.words_from_elsewhere:
            # Quote the answer that was given on another device, because the dialog shows only what was typed here.
            words, is_cut = beginning(entry.words_from_elsewhere, 300, 4)
            why += f"\n\n{words}…" if is_cut else f"\n\n{words}"
        self._copy = Button(tr("Copy answer"), self.copy, Look.PRIMARY)
        away = Button(tr("Dismiss"), dismiss)
        away.decisive = True
        shortcuts = ShortcutBar()
        shortcuts.set_hints([(f"{system.CTRL_NAME} C", tr("copy")), ("Esc", tr("dismiss"))])
        shortcuts.set_live(True)
        heading = Label(self.accessibleName(), font(13, BOLD), Color.ORANGE_TEXT, icons.warning)
        explanation = Text(tr, font(12), Color.SECONDARY).set_plain(why)
        # Put the Copy button where the dialog's main button was, so that a click meant for that button does no harm.
        body = column(heading, explanation, row(4, shortcuts, away, self._copy), margins=(20, 10, 12, 8))
        column(Hairline(), body, on=self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        bottom_box(self, (Color.ORANGE, TINT / 2))

    def copy(self) -> None:
        tr = self._tr
        QApplication.clipboard().setText(self._entry.text)
        self._copy.restyle(tr("Copied"), Look.PRIMARY)
