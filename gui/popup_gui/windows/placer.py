"""Sizes and places a window. It restores the geometry saved for the current layout, or else fits the content."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QRect, QTimer
from PySide6.QtGui import QCursor, QGuiApplication

from popup_gui import system
from popup_gui.look.theme import px
from popup_gui.windows.frame import Frame
from popup_gui.windows.geometry import MOST_OF_SCREEN, Placement, WindowState, pulled_onto, screen_under

_LEAST_WIDTH, _LEAST_HEIGHT = 380, 300


def screens() -> list[QRect]:
    """Return the usable area of each screen, beginning with the screen that has the pointer."""
    in_use = QGuiApplication.screenAt(QCursor.pos()) or QGuiApplication.primaryScreen()
    ordered = sorted(QGuiApplication.screens(), key=lambda screen: screen is not in_use)
    return [screen.availableGeometry() for screen in ordered]


class Placer(QObject):
    """Sets a window's geometry, and saves the geometry that the person gives it."""

    def __init__(self, frame: Frame, label: str, state: WindowState) -> None:
        super().__init__(frame)
        self._frame = frame
        self._label = label
        self._state = state
        self._layout = ""
        self._height_for: Callable[[int], int] | None = None
        # The window's last automatic geometry. If the actual one differs, the person has moved or resized the window.
        self._placed = self._screen = QRect()
        # The height of the bars above the dialog. It is left out of the size that is saved.
        self._strip_height = 0
        self._is_maximised = False
        self._settled = QTimer(self, singleShot=True, interval=150)
        self._settled.timeout.connect(self._remember)
        frame.moved_or_resized.connect(self._noticed)
        frame.first_painted.connect(self._accept_window_managers_choice)
        frame.content_changed.connect(self._grow)

    def place(self, layout: str, natural_width: int, height_for: Callable[[int], int], strip_height: int = 0) -> None:
        self.let_go()
        self._layout = layout
        self._height_for = height_for
        self._strip_height = strip_height
        saved = self._saved
        self._screen = screen = saved.screen(screens())
        width = self.width_of(layout, natural_width)
        height = max(saved.height or self._fitted_height(width), self._least[1])
        self._put(saved.rect(width, height, screen).adjusted(0, -strip_height, 0, 0))

    def width_of(self, layout: str, natural_width: int) -> int:
        saved = self._state.placement(self._label, layout)
        most = saved.screen(screens()).width()
        return min(max(saved.width or min(natural_width, int(most * MOST_OF_SCREEN)), px(_LEAST_WIDTH)), most)

    def follow_state(self) -> None:
        """Fit the window to its content again if it has just stopped being maximised."""
        was_maximised, self._is_maximised = self._is_maximised, self._frame.isMaximized()
        if was_maximised and not self._is_maximised and self._height_for:
            self._put(self._placed)

    def set_strip_height(self, strip_height: int) -> None:
        """Make room for bars above the dialog. The window grows upward, so that nothing moves under the pointer."""
        if self._height_for and strip_height != self._strip_height:
            self._remember()
            more, self._strip_height = strip_height - self._strip_height, strip_height
            self._put(self._placed.adjusted(0, -more, 0, 0))

    def let_go(self) -> None:
        """Save the geometry and stop resizing to fit the content. Call this before hiding or emptying the window."""
        self._remember()
        self._height_for = None

    @property
    def _saved(self) -> Placement:
        return self._state.placement(self._label, self._layout)

    @property
    def _least(self) -> tuple[int, int]:
        return min(px(_LEAST_WIDTH), self._screen.width()), min(px(_LEAST_HEIGHT), self._screen.height() * 2 // 3)

    def _fitted_height(self, width: int) -> int:
        assert self._height_for
        return min(self._height_for(width - 2) + 2, int(self._screen.height() * MOST_OF_SCREEN) - self._strip_height)

    def _grow(self) -> None:
        if self._height_for and not self._saved.height and not self._settled.isActive():
            missing = self._fitted_height(self._placed.width()) + self._strip_height - self._placed.height()
            if missing > 0:
                self._put(self._placed.adjusted(0, 0, 0, missing))

    def _put(self, rect: QRect) -> None:
        self._placed = pulled_onto(self._screen, rect)
        if not self._frame.isMaximized():
            self._frame.set_panel(self._placed, self._least)

    def _accept_window_managers_choice(self) -> None:
        if not self._frame.isMaximized():
            self._placed = self._frame.panel

    def _noticed(self) -> None:
        if self._frame.isVisible() and self._frame.panel != self._placed:
            self._settled.start()
        else:
            self._settled.stop()

    def _remember(self) -> None:
        self._settled.stop()
        now, before = self._frame.panel, self._placed
        if not self._height_for or now == before or not self._frame.isVisible() or self._frame.isMinimized():
            return
        # Never save a geometry that fills a screen, because Qt can report the end of maximising before the window
        # shrinks.
        if self._frame.isMaximized() or self._frame.geometry() in screens():
            return
        changes: dict[str, int] = {}
        if system.platform().can_place_windows:
            changes |= {"x": now.x(), "y": now.y() + self._strip_height}
        if now.size() != before.size():
            changes |= {"width": now.width(), "height": now.height() - self._strip_height}
        self._placed = now
        self._screen = screen_under(now, screens())
        self._state.remember(self._label, self._layout, **changes)
