"""The base class for platforms. Its defaults suit Qt plugins that have no desktop, such as offscreen."""

import math
import warnings
from collections.abc import Callable, Mapping
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QInputEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

from popup_protocol.storage.hotkey import Hotkey

# A function that releases a grabbed hotkey, so that other programs get the key again.
Release = Callable[[], None]

# Maps a PC scan code to the character at that position on a US keyboard. Linux uses the same numbers as key codes.
PC_POSITIONS = {
    first + offset: character
    for first, row in ((2, "1234567890"), (16, "QWERTYUIOP[]"), (30, "ASDFGHJKL"), (44, "ZXCVBNM,"))
    for offset, character in enumerate(row)
}
# The same map for X11 and Wayland, whose key codes are the PC scan codes plus 8.
XKB_POSITIONS = {code + 8: character for code, character in PC_POSITIONS.items()}

# If an event appears older than this, assume that its timestamp comes from a different clock.
_OLDEST_EVENT_MS = 3_600_000


class OtherWindow(NamedTuple):
    """A window that belongs to any program. On macOS it stands for a whole application, as windows are not listed."""

    id: int
    pid: int | None
    title: str = ""


def native_id(window: QWidget) -> int:
    window.createWinId()
    # Ask the window handle, because `QWidget.winId` goes stale when a flag change makes Qt replace the native window.
    return int(window.windowHandle().winId())


class Platform:
    can_place_windows = True
    # Whether a grabbed key also works while another program has the focus.
    has_global_keys = True
    # Some desktops focus a new window even when asked not to. This is how long after its first paint that can happen.
    forced_focus_seconds = 0.5
    # Whether our toast windows can be shown. It is False on platforms where a toast would steal the focus.
    can_show_toasts = True
    # Extra window flags for all windows, and for toasts.
    frame_flags = Qt.WindowType(0)
    toast_flags = Qt.WindowType(0)
    key_positions: Mapping[int, str] = XKB_POSITIONS

    def idle_seconds(self) -> float | None:
        """Return the seconds since the last input to any program, or None if the system does not report that."""
        return math.inf

    def key_idle_seconds(self) -> float | None:
        """Return the seconds since the last key in any program, or None if the system does not time keys separately."""
        return None

    def any_key_down(self) -> bool | None:
        """Whether any key is held down, even if it was pressed in another program. None if the system cannot tell."""
        return None

    def event_clock_ms(self) -> int | None:
        """Return the current time on the clock that timestamps input events."""
        return None

    def event_age(self, event: QInputEvent) -> float:
        """Return the seconds since the event was generated."""
        # Treat an event with no timestamp as new. Input methods and on-screen keyboards create such events.
        if not event.timestamp() or (now := self.event_clock_ms()) is None:
            return 0
        age = (now - event.timestamp()) % 2**32  # Most of these clocks wrap after 49 days.
        return age / 1000 if age < _OLDEST_EVENT_MS else 0

    def key_code(self, event: QKeyEvent) -> int:
        """Return a code for the physical key, independent of layout and modifiers. It indexes `key_positions`."""
        return event.nativeScanCode()

    def grab_key(self, hotkey: Hotkey, on_press: Callable[[], object]) -> Release | None:
        """Register a global hotkey and return a function that releases it, or None if the key cannot be grabbed."""
        return None

    def manager_name(self) -> str:
        """Return the name of the X11 window manager, or "" if there is none."""
        return ""

    def before_showing(self, window: QWidget) -> None:
        """Prepare a window just before it is shown. Its native window already exists."""

    def after_first_paint(self, window: QWidget) -> None:
        """Finish setting up a window. This is called at the first paint after each time that the window is shown."""

    def after_hiding(self, window: QWidget) -> None:
        pass

    def may_be_out_of_sight(self, window: QWidget) -> bool:
        """Whether an unfocused window may be hidden, as on another workspace, and so must be shown again."""
        return False

    def raise_without_focus(self, window: QWidget) -> None:
        window.raise_()

    def take_focus(self, window: QWidget) -> None:
        """Bring the window to the current workspace, and give it the focus."""
        self._activate(window)
        if window.windowHandle().isActive() and not window.isActiveWindow():
            # Activate the window explicitly. Qt sends no activation event if the window was hidden and shown again
            # before Qt noticed that it had lost the focus.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                QApplication.setActiveWindow(window)

    def can_minimise(self, window: QWidget) -> bool:
        """Return whether the desktop can minimise the window. The answer is valid only after the window was shown."""
        return True

    def other_windows(self) -> list[OtherWindow]:
        """Return the windows of all programs, topmost first, or an empty list if the system does not list them."""
        return []

    def front_window(self) -> int | None:
        """Return the id of the window that has the focus, or None if that is unknown."""
        return None

    def raise_other_window(self, window: int) -> None:
        """Raise and focus one of `other_windows`, switching workspace if needed."""

    def has_compositor(self) -> bool:
        return True

    def blur_behind(self, window: QWidget, area: QRect) -> None:
        """Blur the desktop behind this area of the translucent window, if the system can do that cheaply."""

    def _activate(self, window: QWidget) -> None:
        window.raise_()
        window.activateWindow()
