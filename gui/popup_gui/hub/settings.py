"""Holds the current settings and the state of Do Not Disturb mode, which can have an end time."""

import math
import time
from collections.abc import Callable
from typing import Any

from popup_gui.hub.signals import Signal
from popup_protocol.language import Translate
from popup_protocol.storage import paths, settings
from popup_protocol.wire import messages

# Check the wall clock at least this often, because timers do not advance while the machine sleeps.
_LONGEST_WAIT_SECONDS = 30


class LiveSettings:
    """The current settings. The code that watches the settings file must call `reload` when it changes."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._loaded = settings.load()
        self.current = self._loaded.settings
        self.problem = self._loaded.problem
        self.do_not_disturb = DoNotDisturb(self, clock)
        self.changed: Signal[[]] = Signal()
        self.problem_found: Signal[str] = Signal()

    def change(self, **changes: Any) -> None:
        """Change and save settings. If the file is invalid, leave it alone and keep the change until it is fixed."""
        self.reload()
        if "do_not_disturb" in changes:
            # Clear any old end time, because it would turn Do Not Disturb off early the next time that it is turned on.
            changes.setdefault("do_not_disturb_until", None)
        if self.problem is None:
            try:
                settings.save(changes)
                self._loaded = settings.load()
            except OSError as error:
                self.problem_found(f"{paths.settings_file()}: {error.strerror}")
        self._adopt(self.current.model_copy(update=changes))

    def reload(self) -> None:
        loaded = settings.load()
        if loaded != self._loaded:
            self._loaded = loaded
            self.problem = loaded.problem
            self._adopt(loaded.settings)
            if loaded.problem:
                self.problem_found(loaded.problem)

    def _adopt(self, new: settings.Settings) -> None:
        self.current = new
        self.changed()


class DoNotDisturb:
    """Tracks whether Do Not Disturb mode is on, and when it ends."""

    def __init__(self, live: LiveSettings, clock: Callable[[], float]) -> None:
        self._live = live
        self._clock = clock

    @property
    def is_on(self) -> bool:
        return self._live.current.do_not_disturb

    @property
    def until(self) -> float | None:
        return self._live.current.do_not_disturb_ends

    def turn_on(self, minutes: float | None = None) -> None:
        self._live.change(**settings.do_not_disturb(True, None if minutes is None else self._clock() + 60 * minutes))

    def turn_off(self) -> None:
        self._live.change(do_not_disturb=False)

    def end_if_due(self) -> float:
        """Turn Do Not Disturb off if its end time has passed. Return the seconds until the next check."""
        if self._clock() >= (self.until or math.inf):
            # Reload first, because a command may just have changed or removed the end time.
            self._live.reload()
            if self._clock() >= (self.until or math.inf):
                self.turn_off()
        return math.inf if self.until is None else min(self.until - self._clock(), _LONGEST_WAIT_SECONDS)

    def for_brokers(self) -> messages.DoNotDisturb | None:
        left = None if self.until is None else max(0, self.until - self._clock())
        return messages.DoNotDisturb(seconds_left=left) if self.is_on else None

    def words(self, tr: Translate) -> str:
        """Return a description of the Do Not Disturb state for display, or "" while the mode is off."""
        if self.until is None:
            return tr("Do not disturb") if self.is_on else ""
        return tr("Do not disturb until {time}").format(time=self.end)

    @property
    def end(self) -> str:
        """Return the time of day at which Do Not Disturb ends, or "" if it has no end time."""
        if self.until is None:
            return ""
        is_near = self.until - self._clock() < 86400
        return time.strftime("%H:%M" if is_near else "%m-%d %H:%M", time.localtime(self.until))
