"""The broker's open requests. This module does no I/O and takes its clock as an argument, so tests can simulate it.

The rules:
- A request is settled once, by the first answer, timeout or failure. Later ones are ignored.
- A caller collects the outcome once. Only then is the GUI told that the answer was delivered.
- A request stays open when its caller stops waiting, and an identical call reuses it. The exception is a request for
  consent that is already answered: asking again opens a new request, so that an earlier yes is never reused.
- Consent expires ten minutes after the person gave it, even if a caller was waiting all along.
- A cancelled request is just left out of the next sync. The GUI keeps whatever the person had typed into it.
"""

import itertools
import math
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.kinds.tool import AnyTool, Failure
from popup_protocol.wire.codec import encode
from popup_protocol.wire.messages import (
    CONSENT_KEEPS_SECONDS,
    MAX_FRAME_BYTES,
    MAX_OPEN_REQUESTS,
    Answer,
    Asker,
    DoNotDisturb,
    InteractionPayload,
    Sync,
    SyncReply,
    UiHints,
)

ANSWER_KEEPS_SECONDS = 86400
# The most bytes of new requests in one sync. A larger request is sent alone.
_BATCH_BYTES = 1 << 20
# The size limit of one request. It leaves room in the frame for the sync's lists of request ids.
_MOST_PAYLOAD_BYTES = MAX_FRAME_BYTES - (1 << 18)

Waiter = Callable[[], object]


class NoWindow(Failure):
    """The GUI could not be started, so the request never reached the person."""


@dataclass(eq=False)
class Request:
    """One request in the broker, from when it is opened until its outcome is collected."""

    tool: AnyTool
    arguments: ToolRequest
    payload: InteractionPayload
    size: int
    opened_at: float
    # While `outcome` is None, the time at which the request times out. Afterwards, the time at which `outcome` expires.
    deadline: float
    # Called, on any thread, when the request is settled or another call takes over the wait.
    waiter: Waiter | None
    # The `requestId` that a `pending` result gives to the agent.
    ticket: str = field(default_factory=lambda: secrets.token_hex(12))
    outcome: Answer | Failure | None = None
    sent: bool = False
    reached_gui: bool = False


class UiBus:
    """One broker's requests, from opening to collection. Callers and the sync thread may use it at once."""

    def __init__(self, clock: Callable[[], float]) -> None:
        """`clock` must give wall time, so that timeouts and consent also expire while the machine sleeps."""
        self._clock = clock
        self.on_change: Callable[[], None] = lambda: None
        self.broker_id = secrets.token_hex(16)
        self._lock = threading.RLock()
        self._numbers = itertools.count(1)
        self._serials = itertools.count(1)
        self._requests: dict[str, Request] = {}
        self._delivered: set[str] = set()
        self._returned: set[str] = set()
        self.sync_due = False
        self._last_sync_at = 0.0
        # The Do Not Disturb state from the GUI's last reply. At most a few seconds old while a request is open.
        self.do_not_disturb: DoNotDisturb | None = None

    # Methods for callers.

    def open(
        self,
        tool: AnyTool,
        arguments: ToolRequest,
        asker: Asker,
        timeout: float | None,
        waiter: Waiter,
        takes_over: bool = False,
    ) -> Request:
        """Open a request, or reuse an identical one. One that has a waiter is reused only if `takes_over` is set."""
        with self._lock:
            self.expire()
            for request in self._requests.values():
                if (takes_over or request.waiter is None) and _joinable(request) and request.arguments == arguments:
                    return _wait_on(request, waiter)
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
            request = Request(tool, arguments, payload, _size_of(payload), now, now + (timeout or math.inf), waiter)
            self._requests[payload.id] = request
            self._changed()
            return request

    def resume(self, ticket: str, waiter: Waiter) -> Request:
        """Wait again on a pending request. Replace any earlier waiter, because a host may drop a call silently."""
        with self._lock:
            self.expire()
            request = next((request for request in self._requests.values() if request.ticket == ticket), None)
            if request is None:
                raise Failure(
                    "requestId is unknown, expired or already collected. This is not an answer and not consent. "
                    "If you still need one, ask again."
                )
            return _wait_on(request, waiter)

    def collect(self, request: Request, waiter: Waiter) -> Answer | Failure | None:
        """Stop waiting, and return the outcome. If there is none yet, return None and leave the request open."""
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
        """Tell the GUI that an answer was not delivered after all, because the host had just cancelled the call."""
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
                    if _is_consent(request, request.outcome):
                        request.outcome = _stale_consent()
                        self._changed()
            return min((request.deadline for request in self._requests.values()), default=math.inf) - now

    # Methods for the sync thread.

    def unsettled(self) -> list[Request]:
        with self._lock:
            return [request for request in self._requests.values() if request.outcome is None]

    def next_sync(self) -> Sync:
        with self._lock:
            self.sync_due = False
            self._last_sync_at = self._clock()
            wanted, batch = self._wanted(), self._next_batch()
            return Sync(
                broker=self.broker_id,
                serial=next(self._serials),
                want=tuple(wanted),
                new=tuple(map(self._payload_to_send, batch)),
                held=tuple(id_ for id_, request in wanted.items() if request.outcome),
                delivered=tuple(self._delivered),
                returned=tuple(self._returned),
            )

    def receive(self, sync: Sync, reply: SyncReply) -> None:
        """Apply the GUI's reply to the latest sync."""
        with self._lock:
            self._delivered.difference_update(sync.delivered)
            self._returned.difference_update(sync.returned)
            self.do_not_disturb = reply.do_not_disturb
            needed = set(reply.need)
            for request in filter(None, map(self._requests.get, sync.want)):
                request.sent = request.payload.id not in needed
                request.reached_gui |= request.sent
            for answer in reply.answers:
                if answered := self._requests.get(answer.id):
                    self._take_answer(answered, answer)
            self.sync_due |= bool(self._wanted())

    def disconnected(self) -> None:
        with self._lock:
            self.sync_due = bool(self._wanted() or self._delivered or self._returned)

    def fail(self, request: Request, failure: Failure) -> None:
        with self._lock:
            self._settle(request, failure)

    def _wanted(self) -> dict[str, Request]:
        return {id_: request for id_, request in self._requests.items() if not isinstance(request.outcome, Failure)}

    def _next_batch(self) -> list[Request]:
        batch: list[Request] = []
        size = 0
        for request in self.unsettled():
            if not request.sent:
                size += request.size
                if batch and size > _BATCH_BYTES:
                    break
                batch.append(request)
                request.sent = True
        return batch

    def _payload_to_send(self, request: Request) -> InteractionPayload:
        if not request.payload.timeout_seconds:
            return request.payload
        return request.payload.model_copy(update={"timeout_seconds": request.deadline - self._clock()})

    def _take_answer(self, request: Request, answer: Answer) -> None:
        stated_age = max(0, answer.age_seconds)
        if not _is_consent(request, answer):
            self._settle(request, answer, ANSWER_KEEPS_SECONDS - stated_age)
            return
        # The consent is older than the GUI stated if its reply sat unread while this process was suspended. Add the
        # time since the sync was sent, to get an upper bound on the age.
        greatest_age = stated_age + max(0, self._clock() - self._last_sync_at)
        if greatest_age < CONSENT_KEEPS_SECONDS:
            self._settle(request, answer, CONSENT_KEEPS_SECONDS - greatest_age)
        elif stated_age >= CONSENT_KEEPS_SECONDS:
            self._settle(request, _stale_consent())
        # Otherwise the consent may or may not have expired. Wait for the next reply, which states its age again.

    def _settle(self, request: Request, outcome: Answer | Failure, keeps_seconds: float = ANSWER_KEEPS_SECONDS) -> None:
        if request.outcome is None:
            request.outcome = outcome
            request.deadline = self._clock() + keeps_seconds
            if request.waiter:
                request.waiter()
            self._changed()

    def _forget(self, request: Request) -> None:
        request.waiter = None
        del self._requests[request.payload.id]
        self._changed()

    def _changed(self) -> None:
        self.sync_due = True
        self.on_change()


def timed_out(seconds: float) -> Failure:
    return Failure(
        f"Nobody answered within {seconds:g} s. This is not an answer and not consent: the person is probably away. "
        "Leave undone whatever depends on it, and tell them so in your reply.",
        "timeout",
    )


def _stale_consent() -> Failure:
    return Failure(
        "The user's answer expired: it could not be delivered within ten minutes, perhaps because the machine slept. "
        "This is not consent. If you still need it, ask again."
    )


def _size_of(payload: InteractionPayload) -> int:
    """Return the payload's encoded size. Raise Failure if it cannot be sent, before it can fail other requests."""
    try:
        size = len(encode(payload))
    except (ValueError, TypeError, OverflowError) as error:
        raise Failure(f"Nothing was shown, because the request cannot be encoded: {error}.") from None
    if size > _MOST_PAYLOAD_BYTES:
        raise Failure(f"One request is limited to {_MOST_PAYLOAD_BYTES:,} bytes, and this one takes {size:,}.")
    return size


def _wait_on(request: Request, waiter: Waiter) -> Request:
    replaced, request.waiter = request.waiter, waiter
    if replaced:
        replaced()
    return request


def _is_consent(request: Request, outcome: Answer | Failure) -> bool:
    try:
        return isinstance(outcome, Answer) and request.tool.is_consent(request.arguments, outcome.response)
    except ValueError:
        return False  # The answer does not fit the request, so the call will fail.


def _joinable(request: Request) -> bool:
    if isinstance(request.outcome, Answer):
        return request.outcome.response.by_person and not request.tool.asks_consent
    return request.outcome is None
