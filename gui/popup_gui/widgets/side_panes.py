"""Side panes of the request window, such as the request list. They stay open when the request changes."""

from typing import ClassVar

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from popup_gui.look import sheets
from popup_gui.look.theme import Ink, px
from popup_gui.look.tokens import WINDOW_RADIUS, Color
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.layout import Growing, discard, row
from popup_gui.widgets.shortcut_bar import Hint


class SidePane(QWidget):
    # The window's size and position are saved separately for each set of open panes, which this name identifies.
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
        """Return the shortcuts that replace the request's shortcuts while this pane has the focus."""
        return {}

    def all_keys(self) -> list[Hint]:
        """Return this pane's key hints, for the list of all shortcuts that F1 opens."""
        return []

    def set_keys_live(self, live: bool) -> None:
        pass

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        radius = 0 if self.window().isMaximized() else WINDOW_RADIUS - 1
        inner: sheets.Side = "right" if self.is_on_left else "left"
        outer: sheets.Side = "left" if self.is_on_left else "right"
        sheets.box(self, (Color.WELL, 0.55), Color.LINE, radius, side=inner, rounded=outer)


def bottom_box(bar: QWidget, fill: Ink, line: Ink | None = None) -> None:
    """Style a bar at the bottom of the window. Round its corners like the window's, except next to a side pane."""
    window = bar.window()
    sides = {pane.is_on_left for pane in window.findChildren(SidePane) if not pane.isHidden()}
    corners: sheets.Corners = "bottom-right" if True in sides else "bottom-left" if sides else "bottom"
    radius = 0 if len(sides) == 2 or window.isMaximized() else WINDOW_RADIUS - 1
    sheets.box(bar, fill, line, radius, side="top", rounded=corners)


class SidePanes:
    def __init__(self, content: QWidget) -> None:
        self.open: list[SidePane] = []
        self.middle = row()
        # The request's stretch factor (3) is larger than a pane's (2), so it gets more of a narrow window's width.
        self._row = row(Growing(self.middle, 3), on=content)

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
