"""The base class of the windows for the settings, the history, adding a phone and confirming Quit."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLayout, QWidget

from popup_gui import system
from popup_gui.look import icons
from popup_gui.look.theme import BOLD, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import Button, QuietButton
from popup_gui.widgets.drag_bar import DragBar
from popup_gui.widgets.keys import chord_of
from popup_gui.widgets.label import Hairline, Label
from popup_gui.widgets.layout import Growing, column, discard, row
from popup_gui.windows.frame import Frame
from popup_gui.windows.geometry import Placement
from popup_gui.windows.placer import screens
from popup_protocol.language import Translate


class SmallWindow(Frame):
    def __init__(self) -> None:
        # Stay on top, because this window would otherwise open behind the request window, which is also on top.
        super().__init__(Qt.WindowType.Window | Qt.WindowType.WindowStaysOnTopHint)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._column = column(on=self.content)
        self._view: QWidget | None = None
        self.opens_at_edge = False

    def fill(
        self, tr: Translate, title: str, body: QLayout, width: int, height: int | None = None, least_height: int = 160
    ) -> None:
        """Set the window's title and content, in place of any earlier ones."""
        bar, view = DragBar(), QWidget()
        heading = Label(title, font(14, BOLD), Color.TEXT, inset=0)
        row(heading, None, QuietButton(icons.close, tr("Close"), self.close), margins=(24, 0, 10, 0), on=bar)
        column(bar, Hairline(), Growing(body), on=view)
        if self._view:
            discard(self._view)
        self._view = view
        self._column.addWidget(view)
        view.show()
        self.set_topic(title)
        place = Placement(x=self.panel.x(), y=self.panel.y()) if self.isVisible() else Placement()
        wanted = px(height) if height else max(view.heightForWidth(px(width)), view.sizeHint().height()) + 2
        screen = place.screen(screens())
        panel = place.rect(px(width), wanted, screen)
        if self.opens_at_edge and not self.isVisible():
            panel.moveRight(screen.right())
        self.set_panel(panel, (380, least_height))

    def present(self) -> None:
        self.showNormal()
        system.platform().take_focus(self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        chord, focused = chord_of(event), self.focusWidget()
        if chord == "Esc":
            self.close()
        elif chord == "Enter" and isinstance(focused, Button) and not event.isAutoRepeat():
            focused.click()
