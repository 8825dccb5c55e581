"""A link's event loop. It sleeps until a socket is readable, a timer is due, or another thread posts a task.

asyncio is not used, because it cannot wait for a ZeroMQ socket on Windows, and needs several more megabytes.
"""

import heapq
import itertools
import logging
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import zmq

log = logging.getLogger(__name__)

T = TypeVar("T")
Task = Callable[[], object]


class Loop:
    def __init__(self) -> None:
        self._poller = zmq.Poller()
        self._readers: dict[Any, Task] = {}
        self._timers: list[tuple[float, int, Task]] = []
        self._order = itertools.count()
        self._posted: deque[Task] = deque()
        self._after_each: list[Task] = []
        self._is_stopped = False
        self._bell, self._bell_push = socket.socketpair()
        self._bell_push.setblocking(False)
        self.when_readable(self._bell.fileno(), lambda: self._bell.recv(4096))

    def when_readable(self, source: "int | zmq.Socket[bytes]", task: Task) -> None:
        self._readers[source] = task
        self._poller.register(source, zmq.POLLIN)

    def forget(self, source: "int | zmq.Socket[bytes]") -> None:
        if self._readers.pop(source, None):
            self._poller.unregister(source)

    def later(self, seconds: float, task: Task) -> None:
        heapq.heappush(self._timers, (time.monotonic() + seconds, next(self._order), task))

    def later_once(self, seconds: float, task: Task) -> None:
        """Schedule the task, unless it is already scheduled."""
        if all(task != scheduled for _, _, scheduled in self._timers):
            self.later(seconds, task)

    def after_each_round(self, task: Task) -> None:
        self._after_each.append(task)

    def post(self, task: Task) -> None:
        """Run a task on the loop. This is the one method that other threads may call."""
        self._posted.append(task)
        with suppress(OSError):  # A wake-up is already pending, or the loop has ended.
            self._bell_push.send(b"!")

    def in_thread(self, work: Callable[[], T], then: Callable[[T], object] = lambda _: None) -> None:
        """Do blocking work on a thread, and pass its result to `then` on the loop."""

        def run() -> None:
            result = work()
            self.post(lambda: then(result))

        threading.Thread(target=run, daemon=True).start()

    def stop(self) -> None:
        self._is_stopped = True

    def run(self) -> None:
        with self._bell, self._bell_push:
            while not self._is_stopped:
                self._round()

    def _round(self) -> None:
        wait = max(0, int((self._timers[0][0] - time.monotonic()) * 1000) + 1) if self._timers else None
        for source, _ in self._poller.poll(wait):
            # Check again, because an earlier callback in this iteration may have closed the source.
            if source in self._readers:
                _attempt(self._readers[source])
        while self._posted:
            _attempt(self._posted.popleft())
        while self._timers and self._timers[0][0] <= time.monotonic():
            _attempt(heapq.heappop(self._timers)[2])
        for task in self._after_each:
            _attempt(task)


def _attempt(task: Task) -> None:
    """Run a task and log any exception, so that one malformed event cannot crash the link."""
    try:
        task()
    except Exception:
        log.exception("a link's task failed")
