"""The GUI's side of the sync protocol: tracks each waiting broker's connection and decides when to reply to it."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from popup_gui.hub.clocks import Clocks
from popup_gui.hub.drafts.attachments import Attached
from popup_gui.hub.entry import Entry, Sender, Submission
from popup_gui.hub.inbox import Drafts, Inbox
from popup_gui.hub.limits import MOST_PAIRED_REQUESTS
from popup_gui.hub.trace import Tracer
from popup_gui.hub.transport import Route, Transport
from popup_protocol.kinds.pictures import without_picture_data
from popup_protocol.wire.messages import (
    PARK_SECONDS,
    Answer,
    Attachment,
    Counts,
    DoNotDisturb,
    Refused,
    Sync,
    SyncReply,
    UiResponse,
)

Files = tuple[Attachment, ...]
# A function that reads an answer's files and passes them to a callback, either immediately or later.
Pack = Callable[[Sequence[Attached], Callable[[Files], None]], None]

# Keep a paired machine's requests open for this long after its connection closes, because SSH tunnels often reconnect.
TUNNEL_GRACE_SECONDS = 30
_CHECK_EVERY_SECONDS = 1
# How long to wait before testing connections, because ZeroMQ reports a disconnect just before sends start to fail.
_CLOSING_SECONDS = 0.02
_MOST_ENDED_BROKERS = 1000
_TOO_MANY_BROKERS = Refused(reason=f"a paired machine is limited to {MOST_PAIRED_REQUESTS} waiting brokers.")


@dataclass
class _Broker:
    """One waiting broker: its connection and its latest sync."""

    sender: Sender
    # The client key with which the broker connected.
    key: str
    route: Route
    sync: Sync
    # When we began to delay the reply to this sync, or None once the reply is sent.
    parked_at: float | None = None
    # When the connection was found closed.
    lost_at: float | None = None


@dataclass
class _Packing:
    """The files of one answer, kept from when reading them starts until they are sent."""

    submission: Submission
    files: Files | None = None


@dataclass(eq=False)
class Exchange:
    """Replies to brokers' syncs. If there is nothing to report, the sync is "parked": the reply waits a few seconds."""

    _inbox: Inbox
    _transport: Transport
    _pack: Pack
    _tracer: Tracer
    _clocks: Clocks
    _counts_for: Callable[[str], Counts]
    _do_not_disturb: Callable[[], DoNotDisturb | None]

    def __post_init__(self) -> None:
        self._check_at = math.inf
        self._brokers: dict[Sender, _Broker] = {}
        # The serial number of each departed broker's last sync, so that an older sync that arrives late is ignored.
        self._last_serials: dict[Sender, int] = {}
        # The answer whose files are being read for each broker. Only one is read at a time, because its files can fill
        # a whole message.
        self._packing: dict[Sender, _Packing] = {}
        # Set while the GUI is closing. New requests are then ignored, and their brokers resend them to the next GUI.
        self.closing = False
        self._inbox.responded.connect(self._responded)

    @property
    def all_told(self) -> bool:
        """Whether every broker has received all of its responses."""
        return not any(self._untold(sender, broker.sync) for sender, broker in self._brokers.items())

    def sync(self, machine: str, route: Route, sync: Sync, drafts: Drafts | None = None, key: str = "") -> None:
        """Handle a broker's sync. Reply at once if there is something to report, and otherwise delay the reply."""
        sender = Sender(machine, sync.broker)
        before = self._brokers.get(sender)
        if sync.serial < (before.sync.serial if before else self._last_serials.get(sender, 0)):
            return
        if machine and not before and sum(other.machine == machine for other in self._brokers) >= MOST_PAIRED_REQUESTS:
            self._transport.send(route, _TOO_MANY_BROKERS)
            return
        is_first = before is None or before.route[0] != route[0]
        self._brokers[sender] = broker = _Broker(sender, key, route, sync)
        self._check_at = min(self._check_at, self._clocks.steady() + _CHECK_EVERY_SECONDS)
        self._trace_sync(sender, sync, is_first)
        refusals = self._inbox.sync(sender, sync.model_copy(update={"new": ()}) if self.closing else sync, drafts)
        need: tuple[str, ...] = ()
        if not self.closing and self._inbox.has_room_for(sender):
            known = {*self._inbox.entries_of(sender), *sync.held, *refusals}
            need = tuple(id_ for id_ in sync.want if id_ not in known)
        answers = self._answers(sender, sync, refusals)
        if answers or need or is_first or sync.new or sync.delivered or sync.returned or not sync.want:
            self._reply(broker, answers, need)
        else:
            broker.parked_at = self._clocks.steady()
        if not sync.want:
            self._forget(sender)

    def connection_closed(self) -> None:
        """Schedule a check of all connections, because one has closed and the socket does not say which."""
        self._check_at = min(self._check_at, self._clocks.steady() + _CLOSING_SECONDS)

    def tick(self, now: float) -> float:
        """Drop brokers whose connection has closed, and reply to long-parked syncs. Return the next deadline."""
        if now >= self._check_at:
            self._check_at = now + _CHECK_EVERY_SECONDS
            for sender, broker in list(self._brokers.items()):
                if not self._transport.is_connected(broker.route):
                    broker.lost_at = broker.lost_at or now
                    if not sender.machine or now - broker.lost_at >= TUNNEL_GRACE_SECONDS:
                        self._gone(sender)
                elif broker.parked_at is not None and now - broker.parked_at > PARK_SECONDS - 1:
                    self._reply(broker, [])
        if not self._brokers:
            self._check_at = math.inf
        return self._check_at

    def tell_everyone(self) -> None:
        """Reply now to every waiting broker, so that it learns that the Do Not Disturb setting has changed."""
        for broker in self._brokers.values():
            if broker.parked_at is not None:
                self._reply(broker, [])

    def drop_revoked(self, is_listed: Callable[[str], bool], refusal: Refused) -> None:
        """Send `refusal` to each broker whose key has been revoked, and forget that broker."""
        for sender, broker in list(self._brokers.items()):
            if not is_listed(broker.key):
                self._transport.send(broker.route, refusal)
                self._gone(sender)

    def _responded(self, entry: Entry) -> None:
        self._tell(entry.sender)
        if self._tracer.is_on and entry.submission:
            took = entry.submission.at - entry.arrived_at
            shown = entry.submission.response.plain()
            if "value" in shown and entry.tool.is_confidential(entry.draft.request):
                shown["value"] = "(withheld, because it holds a secret)"
            response = json.dumps(shown, ensure_ascii=False)
            self._trace(entry.sender, f"response {entry.payload.id} after {took:.3f} s {response}")

    def _tell(self, sender: Sender) -> None:
        """Send the delayed reply to the sender's last sync, if an answer is ready."""
        broker = self._brokers.get(sender)
        if broker and broker.parked_at is not None:
            # Clear `parked_at` first, because `_answers` can call this method again, which would send a second reply.
            parked_at, broker.parked_at = broker.parked_at, None
            if answers := self._answers(sender, broker.sync, {}):
                self._reply(broker, answers)
            else:
                broker.parked_at = parked_at

    def _untold(self, sender: Sender, sync: Sync) -> dict[str, Submission]:
        """Return the answers that the broker is waiting for and has not received, keyed by request id."""
        held = set(sync.held)
        entries = self._inbox.entries_of(sender).items()
        return {
            id_: entry.submission for id_, entry in entries if entry.submission and entry.awaited and id_ not in held
        }

    def _answers(self, sender: Sender, sync: Sync, refusals: dict[str, UiResponse]) -> list[Answer]:
        """Return the answers that can be sent now. An answer whose files are still being read is sent later."""
        answers = [Answer(id=id_, response=response) for id_, response in refusals.items()]
        untold = self._untold(sender, sync)
        first_with_files = next((submission for submission in untold.values() if submission.files), None)
        packed = self._files_of(sender, first_with_files) if first_with_files else None
        for id_, submission in untold.items():
            files = packed if submission is first_with_files else None if submission.files else ()
            if files is not None:
                age = self._clocks.wall() - submission.at
                answers.append(Answer(id=id_, response=submission.response, attachments=files, age_seconds=age))
        return answers

    def _files_of(self, sender: Sender, submission: Submission) -> Files | None:
        packing = self._packing.get(sender)
        if packing is None or packing.submission is not submission:
            self._packing[sender] = packing = _Packing(submission)

            def packed(files: Files) -> None:
                packing.files = files
                self._tell(sender)

            self._pack(submission.files, packed)
        if packing.files is not None:
            del self._packing[sender]
        return packing.files

    def _reply(self, broker: _Broker, answers: list[Answer], need: tuple[str, ...] = ()) -> None:
        broker.parked_at = None
        counts = self._counts_for(broker.sender.machine) if broker.sync.wants_counts else None
        reply = SyncReply(answers=tuple(answers), need=need, counts=counts, do_not_disturb=self._do_not_disturb())
        if self._transport.send(broker.route, reply):
            entries = self._inbox.entries_of(broker.sender)
            for answer in answers:
                if answer.id in entries:
                    self._inbox.was_sent(entries[answer.id])

    def _gone(self, sender: Sender) -> None:
        self._forget(sender)
        self._trace(sender, "gone")
        self._inbox.sender_gone(sender)

    def _forget(self, sender: Sender) -> None:
        self._last_serials.pop(sender, None)
        self._last_serials[sender] = self._brokers.pop(sender).sync.serial
        if len(self._last_serials) > _MOST_ENDED_BROKERS:
            del self._last_serials[next(iter(self._last_serials))]
        self._packing.pop(sender, None)

    def _trace_sync(self, sender: Sender, sync: Sync, is_first: bool) -> None:
        if not self._tracer.is_on:
            return
        if is_first:
            self._trace(sender, f"connected, protocol {sync.version}")
        for payload in sync.new:
            shown = payload.plain() | {"request": without_picture_data(payload.request)}
            self._trace(sender, f"payload {payload.id} {json.dumps(shown, ensure_ascii=False, default=str)}")
        for id_, entry in self._inbox.entries_of(sender).items():
            if id_ in sync.delivered and entry.submission:
                self._trace(sender, f"delivered {id_} after {self._clocks.wall() - entry.submission.at:.3f} s")
            elif entry.awaited and id_ not in sync.want:
                self._trace(sender, f"withdrawn {id_}")

    def _trace(self, sender: Sender, text: str) -> None:
        self._tracer.say(f"broker {sender.broker[:8]}{'@' if sender.machine else ''}{sender.machine} {text}")
