"""Tells input meant for a request from input that was meant for whatever was there a moment ago."""

import time
from collections.abc import Callable

WAIT_SECONDS = 0.5
# A click this soon after the window became active is the click that activated it.
_ACTIVATION_SECONDS = 0.2
# A check that comes this late means that the process was busy, and key presses may be queued behind it.
_LATE_SECONDS = 0.08


class Guard:
    def __init__(self, any_key_down: Callable[[], bool], clock: Callable[[], float] = time.monotonic) -> None:
        self._any_key_down = any_key_down
        self._clock = clock
        self._appeared_at = self._opens_at = self._focused_at = clock()
        self._focused = False
        self._down: set[int] = set()
        self.keys_open = False

    def appeared(self, in_text_field: bool = False) -> None:
        """A request came up, or the one being typed into changed its buttons."""
        self._appeared_at = self._clock()
        if not in_text_field:
            self.wait_again()

    def wait_again(self) -> None:
        self.keys_open = False
        self._opens_at = self._clock() + WAIT_SECONDS

    def focus_changed(self, focused: bool, in_text_field: bool) -> None:
        self._focused = focused
        self._focused_at = self._clock()
        self._down.clear()
        # The focus can come back by itself, when another window closes. But words begun here may go on at once.
        if not (self.keys_open and in_text_field):
            self.wait_again()

    def key(self, code: int, down: bool) -> bool:
        """Whether this press or release may be acted on."""
        if down:
            self._down.add(code)
        else:
            self._down.discard(code)
        if not self.keys_open:
            self.wait_again()
        return self.keys_open

    def check(self) -> float | None:
        """Open the keyboard if its wait is over. Returns the seconds until the next check, if one is needed."""
        if self.keys_open or not self._focused:
            return None
        now = self._clock()
        if now >= self._opens_at:
            if self._down or self._any_key_down():
                # Ask the system again next time, in case a release went to another window.
                self._down.clear()
                self.wait_again()
            elif now > self._opens_at + _LATE_SECONDS:
                self._opens_at = now + _LATE_SECONDS / 2
            else:
                self.keys_open = True
                return None
        return self._opens_at - now

    def clicked_into_text_field(self) -> None:
        self.keys_open = True

    @property
    def mouse_open(self) -> bool:
        return self._clock() >= self._appeared_at + WAIT_SECONDS

    @property
    def click_only_activates(self) -> bool:
        return not self._focused or self._clock() < self._focused_at + _ACTIVATION_SECONDS
