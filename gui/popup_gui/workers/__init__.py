"""Runs slow work off the Qt thread. `run` does a job on another thread, and delivers its result on the Qt thread.

A job must not touch widgets, or state that the Qt thread changes. It must also avoid calls that hold Python's GIL for
long, such as a slow regular expression, because they would freeze the window.
"""

import logging
import sys
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

log = logging.getLogger(__name__)

T = TypeVar("T")

# Switch threads quickly. The Qt thread takes the GIL many times per key press, and by default waits 5 ms each time.
_SWITCH_SECONDS = 0.0002


@dataclass
class Job:
    """One piece of work that was given to `run`."""

    work: Callable[[], Any]
    done: Callable[[Any], object] | None
    failed: Callable[[Exception], object] | None
    owner: QObject | None
    cancelled: bool = False

    def cancel(self) -> None:
        """Skip the job if it has not begun, and call neither of its callbacks."""
        self.cancelled = True

    @property
    def wanted(self) -> bool:
        return not self.cancelled and (self.owner is None or isValid(self.owner))


def run(
    work: Callable[[], T],
    done: Callable[[T], object] | None = None,
    *,
    owner: QObject | None = None,
    failed: Callable[[Exception], object] | None = None,
    lane: str = "general",
) -> Job:
    """Start a job from the Qt thread. Later, `done` gets the result there, or `failed` gets the exception.

    Neither is called once `owner` has been deleted. Jobs in the same lane run one at a time, in the order given.
    """
    job = Job(work, done, failed, owner)
    _lanes().add(lane, job)
    return job


def is_idle() -> bool:
    """Return whether every job has finished and delivered its result."""
    return not _lanes().waiting


class _Lanes(QObject):
    """The job queues, one for each lane. Each job gets its own short-lived thread, so that no thread sits idle."""

    # Emitted on a job's thread with its lane, its result and its exception.
    _ended = Signal(str, object, object)

    def __init__(self) -> None:
        super().__init__()
        # Each lane's jobs, of which the first is running. Only the Qt thread uses this.
        self.waiting: dict[str, deque[Job]] = {}
        self._ended.connect(self._hand_back, Qt.ConnectionType.QueuedConnection)
        sys.setswitchinterval(_SWITCH_SECONDS)

    def add(self, lane: str, job: Job) -> None:
        queue = self.waiting.setdefault(lane, deque())
        queue.append(job)
        if len(queue) == 1:
            self._start_next(lane)

    def _start_next(self, lane: str) -> None:
        queue = self.waiting[lane]
        while queue and not queue[0].wanted:
            queue.popleft()
        if queue:
            threading.Thread(target=self._work, args=(lane, queue[0].work), name=lane, daemon=True).start()
        else:
            del self.waiting[lane]

    def _work(self, lane: str, work: Callable[[], Any]) -> None:
        try:
            self._ended.emit(lane, work(), None)
        except Exception as error:  # noqa: BLE001
            self._ended.emit(lane, None, error)

    def _hand_back(self, lane: str, result: object, error: Exception | None) -> None:
        job = self.waiting[lane].popleft()
        self._start_next(lane)
        if error is not None and job.failed is None:
            log.error("a job in the lane %r failed", lane, exc_info=error)
        elif error is not None and job.failed and job.wanted:
            job.failed(error)
        elif job.done and job.wanted:
            job.done(result)


@cache
def _lanes() -> _Lanes:
    return _Lanes()
