"""The platform for native Wayland, which hides other programs' input and allows no global hotkeys."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from popup_gui.system import sway
from popup_gui.system.base import OtherWindow, Platform


class Wayland(Platform):
    can_place_windows = False
    has_global_keys = False
    can_show_toasts = False

    def idle_seconds(self) -> None:
        return None

    def can_minimise(self, window: QWidget) -> bool:
        # Report that minimising is unsupported, because a Wayland compositor may silently ignore the request.
        return False

    def before_showing(self, window: QWidget) -> None:
        # Fix the width until the first paint, because that is how to make a tiling Wayland compositor float a window.
        window.windowHandle().setMinimumWidth(window.width())
        window.windowHandle().setMaximumWidth(window.width())

    def after_first_paint(self, window: QWidget) -> None:
        def free_width() -> None:
            window.windowHandle().setMinimumWidth(window.minimumWidth())
            window.windowHandle().setMaximumWidth(window.maximumWidth())
            # Repaint, because the compositor learns of the new size limits only with the next frame.
            window.update()

        QTimer.singleShot(0, window, free_width)

    def may_be_out_of_sight(self, window: QWidget) -> bool:
        # Assume that the window may be hidden, because Wayland tells programs nothing about workspaces.
        return True

    def other_windows(self) -> list[OtherWindow]:
        return sway.windows()

    def raise_other_window(self, window: int) -> None:
        sway.focus(window)

    def event_clock_ms(self) -> int:
        # Wayland does not specify the clock of event timestamps, but in practice compositors use the monotonic clock.
        return int(time.monotonic() * 1000)
