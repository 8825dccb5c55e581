"""Stores the sizes and positions that the person gave each window, in window-state.json.

A window has one saved geometry for each layout. A layout is the name of the dialog or of the side panes that it shows.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field
from PySide6.QtCore import QRect

from popup_protocol.model import Model
from popup_protocol.storage import records

MOST_OF_SCREEN = 0.85

_Pixels = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]


def pulled_onto(screen: QRect, rect: QRect) -> QRect:
    """Return the rectangle, shrunk and moved just enough to lie within the screen."""
    width, height = min(rect.width(), screen.width()), min(rect.height(), screen.height())
    x = max(screen.x(), min(rect.x(), screen.x() + screen.width() - width))
    y = max(screen.y(), min(rect.y(), screen.y() + screen.height() - height))
    return QRect(x, y, width, height)


def screen_under(rect: QRect, screens: Sequence[QRect]) -> QRect:
    """Return the screen that the rectangle overlaps most, or the first screen if it overlaps none."""
    return max(screens, key=lambda screen: (screen & rect).width() * (screen & rect).height())


class Placement(Model):
    """A window's saved position and size. Each is None until the person moves or resizes the window."""

    x: _Pixels | None = None
    y: _Pixels | None = None
    width: _Pixels | None = None
    height: _Pixels | None = None

    def screen(self, screens: Sequence[QRect]) -> QRect:
        """Return the screen that the saved position overlaps most, or the first screen if none is saved."""
        if self.x is None or self.y is None:
            return screens[0]
        return screen_under(QRect(self.x, self.y, self.width or 400, self.height or 300), screens)

    def rect(self, width: int, height: int, screen: QRect) -> QRect:
        x = screen.x() + (screen.width() - width) // 2 if self.x is None else self.x
        y = screen.y() + (screen.height() - height) * 2 // 5 if self.y is None else self.y
        return pulled_onto(screen, QRect(x, y, width, height))


class _Window(Model):
    layouts: dict[str, Placement] = Field(default_factory=dict)


class SidebarState(Model):
    is_open: bool = False
    width: Annotated[int, Field(gt=0, le=1_000_000)] | None = None


class _File(Model):
    version: Literal[2] = 2
    windows: dict[str, _Window] = Field(default_factory=dict)
    sidebar: SidebarState | None = None


class WindowState:
    """Reads and writes the file of saved sizes and positions."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = records.load(_File, path) or _File()

    def placement(self, window: str, layout: str) -> Placement:
        return self._file.windows.get(window, _Window()).layouts.get(layout, Placement())

    def remember(self, window: str, layout: str, **changes: int) -> None:
        placement = self.placement(window, layout).model_copy(update=changes)
        self._file.windows.setdefault(window, _Window()).layouts[layout] = placement
        records.save(self._path, self._file, indent=2)

    @property
    def sidebar(self) -> SidebarState:
        return self._file.sidebar or SidebarState()

    def remember_sidebar(self, **changes: int) -> None:
        self._file = self._file.model_copy(update={"sidebar": self.sidebar.model_copy(update=changes)})
        records.save(self._path, self._file, indent=2)
