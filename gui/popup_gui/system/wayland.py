"""Native Wayland, which tells a program nothing about input to others, and lets it grab no key."""

import time

from PySide6.QtWidgets import QWidget

from popup_gui.system.base import Platform


class Wayland(Platform):
    can_place_windows = False
    has_global_keys = False

    def idle_seconds(self) -> None:
        return None

    def can_minimise(self, window: QWidget) -> bool:
        # A compositor may ignore the request, and never says that it has.
        return False

    def event_clock_ms(self) -> int:
        # The protocol names no clock, but compositors pass on the kernel's monotonic time.
        return int(time.monotonic() * 1000)
