"""The broker's open requests. No I/O, and no clock but the one it is given.

The rules:
- A request is settled once, by the first answer, timeout or failure. Later ones are ignored.
- A settled request is collected once. Only then is the GUI told that its answer was delivered.
- A request that no call waits on stays open. The same call again joins it, except that consent which has
  already been given is only handed to its ticket, and only while it is fresh.
- A cancelled request is simply no longer wanted, so the GUI keeps whatever the person had put into it.
"""

import itertools
import math
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from popup_broker.tools.tool import Failure, UiTool
from popup_protocol.tools.arguments import ToolRequest
from popup_protocol.wire.codec import encode
from popup_protocol.wire.messages import MAX_OPEN_REQUESTS, Answer, Asker, InteractionPayload, Sync, SyncReply, UiHints

CONSENT_KEEPS_SECONDS = 600
ANSWER_KEEPS_SECONDS = 86400
# A batch ends with the payload that takes it past this, which leaves it well inside the frame limit.
_BATCH_BYTES = 1 << 20

Waiter = Callable[[], object]


@dataclass(eq=False)
class Request:
    tool: UiTool[Any]
    arguments: ToolRequest
    payload: InteractionPayload
    opened_at: float
    # While open, when it times out. Once settled, when it is dropped if nobody collects it.
    deadline: float
    # Called, on any thread, when it is settled or another call takes over the wait.
    waiter: Waiter | None
    ticket: str = field(default_factory=lambda: secrets.token_hex(12))
    outcome: Answer | Failure | None = None
    sent: bool = False
    reached_gui: bool = False


class UiBus:
    """Safe to use from the callers' thread and the link's at once."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        # Wall time, because a timeout and the freshness of consent must also run while the machine sleeps.
        self._clock = clock
        self.on_change: Callable[[], None] = lambda: None
        self._broker_id = secrets.token_hex(16)
        self._lock = threading.RLock()
        self._numbers = itertools.count(1)
        self._serials = itertools.count(1)
        self._requests: dict[str, Request] = {}
        self._delivered: set[str] = set()
        self._returned: set[str] = set()
        self._sync_due = False

    # The callers' side.

    def open(
        self, tool: UiTool[Any], arguments: ToolRequest, asker: Asker, timeout: float | None, waiter: Waiter
    ) -> Request:
        with self._lock:
            self.expire()
            for request in self._requests.values():
                if request.waiter is None and _joinable(request) and request.arguments == arguments:
                    request.waiter = waiter
                    return request
            if len(self._requests) >= MAX_OPEN_REQUESTS:
                raise Failure("One broker is limited to 1,000 open requests. Wait for answers before asking more.")
            payload = InteractionPayload(
                id=str(next(self._numbers)),
                kind=tool.kind,
                request=arguments.model_dump(exclude_defaults=True),
                ui_hints=UiHints(window=tool.window),
                asker=asker,
                timeout_seconds=timeout,
            )
            now = self._clock()
            request = Request(tool, arguments, payload, now, now + (timeout or math.inf), waiter)
            self._requests[payload.id] = request
            self._changed()
            return request

    def resume(self, ticket: str, waiter: Waiter) -> Request:
        """The newest wait wins, since a host may have abandoned an older one without saying so."""
        with self._lock:
            self.expire()
            request = next((request for request in self._requests.values() if request.ticket == ticket), None)
            if request is None:
                raise Failure(
                    "requestId is unknown, expired or already collected. This is not an answer and not consent. "
                    "If you still need one, ask again."
                )
            replaced = request.waiter
            request.waiter = waiter
            if replaced:
                replaced()
            return request

    def collect(self, request: Request, waiter: Waiter) -> Answer | Failure | None:
        """End a wait: take the outcome if there is one, or else leave the request open."""
        with self._lock:
            self.expire()
            if request.waiter is not waiter:
                return None
            request.waiter = None
            if request.outcome is not None:
                if isinstance(request.outcome, Answer):
                    self._delivered.add(request.payload.id)
                self._forget(request)
            return request.outcome

    def cancel(self, request: Request, waiter: Waiter) -> None:
        with self._lock:
            if request.waiter is waiter:
                self._forget(request)

    def give_back(self, request_id: str) -> None:
        """The host cancelled the call as its answer was on the way, and so never read it."""
        with self._lock:
            self._returned.add(request_id)
            self._changed()

    def cancel_all(self) -> None:
        with self._lock:
            for request in list(self._requests.values()):
                self._forget(request)

    def expire(self) -> float:
        """Apply the deadlines that have passed, and return the seconds until the next."""
        with self._lock:
            now = self._clock()
            for request in [request for request in self._requests.values() if request.deadline <= now]:
                if request.outcome is None:
                    self._settle(request, timed_out(request.payload.timeout_seconds or 0))
                elif request.waiter is None:
                    self._forget(request)
                else:
                    request.deadline = math.inf
            return min((request.deadline for request in self._requests.values()), default=math.inf) - now

    # The link's side.

    @property
    def sync_due(self) -> bool:
        return self._sync_due

    def unsettled(self) -> list[Request]:
        with self._lock:
            return [request for request in self._requests.values() if request.outcome is None]

    def next_sync(self) -> Sync:
        with self._lock:
            self._sync_due = False
            wanted = self._wanted()
            return Sync(
                broker=self._broker_id,
                serial=next(self._serials),
                want=tuple(wanted),
                new=self._next_batch(),
                held=tuple(id_ for id_, request in wanted.items() if request.outcome),
                delivered=tuple(self._delivered),
                returned=tuple(self._returned),
            )

    def receive(self, sync: Sync, reply: SyncReply) -> None:
        with self._lock:
            self._delivered.difference_update(sync.delivered)
            self._returned.difference_update(sync.returned)
            needed = set(reply.need)
            for request in filter(None, map(self._requests.get, sync.want)):
                request.sent = request.payload.id not in needed
                request.reached_gui |= request.sent
            for answer in reply.answers:
                if answered := self._requests.get(answer.id):
                    self._settle(answered, answer, answer.age_seconds)
            self._sync_due |= bool(self._wanted())

    def disconnected(self) -> None:
        with self._lock:
            self._sync_due = bool(self._wanted() or self._delivered or self._returned)

    def fail(self, request: Request, failure: Failure) -> None:
        with self._lock:
            self._settle(request, failure)

    def _wanted(self) -> dict[str, Request]:
        return {id_: request for id_, request in self._requests.items() if not isinstance(request.outcome, Failure)}

    def _next_batch(self) -> tuple[InteractionPayload, ...]:
        batch, size = [], 0
        for request in self.unsettled():
            if not request.sent and size < _BATCH_BYTES:
                left = request.deadline - self._clock() if request.payload.timeout_seconds else None
                batch.append(request.payload.model_copy(update={"timeout_seconds": left}))
                size += len(encode(request.payload))
                request.sent = True
        return tuple(batch)

    def _settle(self, request: Request, outcome: Answer | Failure, age: float = 0) -> None:
        if request.outcome is None:
            request.outcome = outcome
            keeps = CONSENT_KEEPS_SECONDS if request.tool.is_consent else ANSWER_KEEPS_SECONDS
            request.deadline = self._clock() + keeps - max(0, age)
            if request.waiter:
                request.waiter()
            self._changed()

    def _forget(self, request: Request) -> None:
        request.waiter = None
        del self._requests[request.payload.id]
        self._changed()

    def _changed(self) -> None:
        self._sync_due = True
        self.on_change()


def timed_out(seconds: float) -> Failure:
    return Failure(
        f"Nobody answered within {seconds:g} s. This is not an answer and not consent: the person is probably away. "
        "Leave undone whatever depends on it, and tell them so in your reply.",
        "timeout",
    )


def _joinable(request: Request) -> bool:
    if isinstance(request.outcome, Answer):
        return request.outcome.response.by_person and not request.tool.is_consent
    return request.outcome is None
