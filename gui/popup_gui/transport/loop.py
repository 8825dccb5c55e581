"""Connects the router's socket and the hub's deadlines to Qt's event loop. The headless hub has its own loop."""

import math
import time
from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject, QSocketNotifier, Qt, QTimer, Signal

# Use a coarse timer for longer waits than this, because on Windows Qt logs a warning for each long precise timer.
_LONGEST_PRECISE_SECONDS = 60
_LONGEST_SLEEP_SECONDS = 86400


class QtLoop(QObject):
    """Calls `tick` when a descriptor is readable, after `wake`, and at the deadline that `tick` last returned."""

    _posted = Signal(object)

    def __init__(self, tick: Callable[[float], float]) -> None:
        super().__init__()
        self._tick = tick
        self._notifiers: list[QSocketNotifier] = []
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._deadline = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self.turn)
        self._deadline.timeout.connect(self.turn)
        self._posted.connect(self._run_posted, Qt.ConnectionType.QueuedConnection)

    def post(self, action: Callable[[], object]) -> None:
        """Have the Qt thread run the action, and then tick. Any thread may call this."""
        self._posted.emit(action)

    def _run_posted(self, action: Callable[[], object]) -> None:
        self.wake()
        action()

    def watch(self, descriptors: Iterable[int]) -> None:
        self._notifiers = [QSocketNotifier(one, QSocketNotifier.Type.Read, self) for one in descriptors]
        for notifier in self._notifiers:
            notifier.activated.connect(self.turn)
        self.wake()

    def wake(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def turn(self) -> None:
        # Schedule a fallback tick, so that the loop keeps running if this one raises.
        self._deadline.start(1000)
        seconds = self._tick(time.monotonic()) - time.monotonic()
        if seconds == math.inf:
            self._deadline.stop()
        elif seconds > _LONGEST_PRECISE_SECONDS:
            # A coarse timer can be 5% late, so set it early. The next tick waits for the remainder.
            self._deadline.setTimerType(Qt.TimerType.CoarseTimer)
            self._deadline.start(int(min(seconds, _LONGEST_SLEEP_SECONDS) * 900))
        else:
            self._deadline.setTimerType(Qt.TimerType.PreciseTimer)
            self._deadline.start(max(0, math.ceil(seconds * 1000)))

    def stop(self) -> None:
        """Stop the timers and socket notifiers. Call this before closing the watched sockets."""
        self._soon.stop()
        self._deadline.stop()
        for notifier in self._notifiers:
            notifier.setEnabled(False)
