"""The two clocks that the hub is given."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Clocks(NamedTuple):
    # Seconds since 1970. Timeouts and the expiry of approvals use this clock, because it advances during system sleep.
    wall: Callable[[], float] = time.time
    # A monotonic clock. Short delays such as the undo period use it, so that changing the system time has no effect.
    steady: Callable[[], float] = time.monotonic
