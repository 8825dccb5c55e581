"""The client that MCP calls, commands and hooks all use to ask the user and wait for the result."""

import math
import threading
import time
from collections.abc import Callable
from typing import NamedTuple, Self

from popup_broker.bus.results import result_of
from popup_broker.bus.sync_thread import SyncThread
from popup_broker.bus.ui_bus import Request, UiBus, Waiter
from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.kinds.tool import AnyTool, Failure, Result
from popup_protocol.storage import secret_files
from popup_protocol.system import core_dumps
from popup_protocol.wire.messages import Asker, Attachment, DoNotDisturb

# Delay a tool's background work by this long, so that the work does not compete with drawing the window.
_WORK_AHEAD_AFTER_SECONDS = 0.5


class Answered(NamedTuple):
    """The result of a request that the person answered, and the files that came with it."""

    result: Result
    attachments: tuple[Attachment, ...]


class Call:
    """A handle with which one caller waits for, or cancels, one request."""

    def __init__(self, bus: UiBus, attach: Callable[[Waiter], Request], on_ready: Waiter | None) -> None:
        self._bus = bus
        self._ready = threading.Event()

        def wake() -> None:
            self._ready.set()
            if on_ready:
                on_ready()

        self._wake = wake
        self.request = attach(wake)
        if self.request.outcome is not None:
            wake()

    @property
    def was_replaced(self) -> bool:
        """Whether a later call has taken over this request. The value is valid only until `wait` is called."""
        return self.request.waiter is not self._wake

    def wait(self, seconds: float = math.inf) -> Answered | None:
        """Wait for the result, or raise Failure. Return None if unanswered or cancelled. Call this only once."""
        until = time.monotonic() + seconds
        # Wait in short steps, because on Windows Ctrl+C does not interrupt a wait.
        while not self._ready.wait(min(0.5, until - time.monotonic())) and time.monotonic() < until:
            # The sync thread normally applies timeouts, but it cannot while it waits for a GUI to start.
            self._bus.expire()
        outcome = self._bus.collect(self.request, self._wake)
        if isinstance(outcome, Failure):
            raise outcome
        if outcome is None:
            return None
        return Answered(result_of(self.request.tool, self.request.arguments, outcome), outcome.attachments)

    def cancel(self) -> None:
        """Withdraw the request, from any thread."""
        self._bus.cancel(self.request, self._wake)
        self._ready.set()


class Client:
    """A broker's requests and its connection to the GUI. Nothing is started until the first request."""

    def __init__(self) -> None:
        secret_files.clear_abandoned()
        self._bus = UiBus(time.time)
        self._sync_thread: SyncThread | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ask(
        self,
        tool: AnyTool,
        request: ToolRequest,
        asker: Asker,
        timeout: float | None = None,
        *,
        takes_over: bool = False,
        on_ready: Waiter | None = None,
    ) -> Call:
        """Open a request, and return a `Call` with which to wait for its result.

        To avoid blocking, pass `on_ready`. It is called, on any thread, once `Call.wait(0)` can return the result.
        """
        if tool.is_confidential(request):
            core_dumps.forbid()
        if self._sync_thread is None:
            self._sync_thread = SyncThread(self._bus)
        call = Call(self._bus, lambda wake: self._bus.open(tool, request, asker, timeout, wake, takes_over), on_ready)
        if work := tool.work_ahead(request):
            # Skip the work if the request has ended by then, because it would only slow the next call.
            timer = threading.Timer(_WORK_AHEAD_AFTER_SECONDS, lambda: call.request in self._bus.unsettled() and work())
            timer.daemon = True
            timer.start()
        return call

    @property
    def do_not_disturb(self) -> DoNotDisturb | None:
        return self._bus.do_not_disturb

    def resume(self, ticket: str, on_ready: Waiter | None = None) -> Call:
        return Call(self._bus, lambda wake: self._bus.resume(ticket, wake), on_ready)

    def give_back(self, request_id: str) -> None:
        """Tell the GUI that the host never read this request's result, so the answer was not delivered."""
        self._bus.give_back(request_id)

    def close(self) -> None:
        secret_files.FILES.close()
        if self._sync_thread:
            self._sync_thread.close()
