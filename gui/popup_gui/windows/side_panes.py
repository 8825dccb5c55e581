"""Panes beside the request, such as the list on its left. They stay while the request in the middle changes."""

from typing import ClassVar

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from popup_gui.look import paint
from popup_gui.look.theme import color, px
from popup_gui.look.tokens import WINDOW_RADIUS, Color
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.layout import discard, row
from popup_gui.widgets.shortcut_bar import Hint


class SidePane(QWidget):
    # While panes are open, the window's size and place are remembered under their names.
    name: ClassVar[str]
    is_on_left: ClassVar[bool]
    natural_width: int

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMaximumWidth(px(self.natural_width))

    @property
    def has_focus(self) -> bool:
        focused = self.window().focusWidget()
        return focused is self or self.isAncestorOf(focused)

    def keymap(self) -> Keymap:
        """While the pane has the focus, these take the place of the request's keys."""
        return {}

    def all_keys(self) -> list[Hint]:
        """What F1 lists under the pane's accessible name."""
        return []

    def set_keys_live(self, live: bool) -> None:
        pass

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        radius = 0 if self.window().isMaximized() else WINDOW_RADIUS - 1
        # Rounded like the window on its outer side. The other corners lie outside the widget.
        face = QRectF(self.rect()).adjusted(0 if self.is_on_left else -2 * radius, 0, 2 * radius * self.is_on_left, 0)
        with paint.painting(self) as painter:
            paint.box(painter, face, radius, color(Color.WELL, 0.55))
            painter.fillRect(self.width() - 1 if self.is_on_left else 0, 0, 1, self.height(), color(Color.LINE))


class SidePanes:
    def __init__(self, content: QWidget) -> None:
        self.open: list[SidePane] = []
        self.middle = row()
        self._row = row(self.middle, on=content)
        # In a narrow window, the request keeps the larger share.
        self._row.setStretch(0, 3)

    @property
    def focused(self) -> SidePane | None:
        return next((pane for pane in self.open if pane.has_focus), None)

    @property
    def layout_name(self) -> str:
        return "+".join(sorted(pane.name for pane in self.open))

    @property
    def natural_width(self) -> int:
        return sum(px(pane.natural_width) for pane in self.open)

    def add(self, pane: SidePane) -> None:
        self.open.append(pane)
        self._row.insertWidget(0 if pane.is_on_left else -1, pane, 2)
        pane.show()

    def remove(self, pane: SidePane) -> None:
        self.open.remove(pane)
        discard(pane)
