"""The GUI's half of the sync exchange: which broker waits where, and when it gets its reply."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from popup_gui.state.drafts.attachments import Attached
from popup_gui.state.entry import Entry, Sender
from popup_gui.state.inbox import Inbox
from popup_gui.state.trace import Tracer
from popup_gui.state.transport import Route, Transport
from popup_protocol.wire.messages import PARK_SECONDS, Answer, Attachment, Refused, Sync, SyncReply, UiResponse

Pack = Callable[[Sequence[Attached]], tuple[Attachment, ...]]


@dataclass
class _Session:
    route: Route
    sync: Sync
    # When the sync arrived, while it has had no reply.
    parked_at: float | None


class Exchange:
    def __init__(
        self, inbox: Inbox, transport: Transport, pack: Pack, tracer: Tracer, clock: Callable[[], float] = time.time
    ) -> None:
        self._inbox = inbox
        self._transport = transport
        self._pack = pack
        self._tracer = tracer
        self._clock = clock
        self._sessions: dict[Sender, _Session] = {}
        # While closing, new requests are left for the next GUI.
        self.closing = False
        inbox.on_response = self._responded

    @property
    def has_sessions(self) -> bool:
        return bool(self._sessions)

    @property
    def all_told(self) -> bool:
        return not any(self._untold(sender, session.sync) for sender, session in self._sessions.items())

    def sync(self, machine: str, route: Route, sync: Sync) -> None:
        sender = Sender(machine, sync.broker)
        before = self._sessions.get(sender)
        if before and sync.serial < before.sync.serial:
            return
        is_first = before is None or before.route[0] != route[0]
        self._sessions[sender] = session = _Session(route, sync, None)
        self._trace_sync(sender, sync, is_first)
        refusals = self._inbox.sync(sender, sync.model_copy(update={"new": ()}) if self.closing else sync)
        known = {*self._inbox.entries_of(sender), *sync.held, *refusals}
        need = () if self.closing else tuple(id_ for id_ in sync.want if id_ not in known)
        has_news = is_first or need or sync.new or sync.delivered or sync.returned or self._untold(sender, sync)
        if has_news or not sync.want:
            self._reply(sender, session, need, refusals)
        else:
            session.parked_at = self._clock()
        if not sync.want:
            self._sessions.pop(sender, None)

    def tick(self) -> None:
        """Call once a second while there are sessions. Only a closed connection counts as gone, never silence."""
        for sender, session in list(self._sessions.items()):
            if not self._transport.is_connected(session.route):
                self._gone(sender)
            elif session.parked_at is not None and abs(self._clock() - session.parked_at) > PARK_SECONDS - 1:
                self._reply(sender, session)

    def drop(self, is_revoked: Callable[[Route], bool], refusal: Refused) -> None:
        for sender, session in list(self._sessions.items()):
            if is_revoked(session.route):
                self._transport.send(session.route, refusal)
                self._gone(sender)

    def _responded(self, entry: Entry) -> None:
        session = self._sessions.get(entry.sender)
        if session and session.parked_at is not None:
            self._reply(entry.sender, session)
        if self._tracer.is_on and entry.response:
            took = entry.answered_at - entry.arrived_at
            response = json.dumps(entry.response.plain(), ensure_ascii=False)
            self._trace(entry.sender, f"response {entry.payload.id} after {took:.3f} s {response}")

    def _untold(self, sender: Sender, sync: Sync) -> list[Entry]:
        held = set(sync.held)
        entries = self._inbox.entries_of(sender).items()
        return [entry for id_, entry in entries if entry.response and entry.awaited and id_ not in held]

    def _reply(
        self,
        sender: Sender,
        session: _Session,
        need: tuple[str, ...] = (),
        refusals: dict[str, UiResponse] | None = None,
    ) -> None:
        answers = [Answer(id=id_, response=response) for id_, response in (refusals or {}).items()]
        for entry in self._untold(sender, session.sync):
            assert entry.response
            files = self._pack(entry.draft.attachments) if entry.response.status == "ok" else ()
            age = self._clock() - entry.answered_at
            answers.append(Answer(id=entry.payload.id, response=entry.response, attachments=files, age_seconds=age))
            if files:
                break  # One load of files is enough for a message. The next sync gets the rest.
        session.parked_at = None
        self._transport.send(session.route, SyncReply(answers=tuple(answers), need=need))

    def _gone(self, sender: Sender) -> None:
        del self._sessions[sender]
        self._trace(sender, "gone")
        self._inbox.sender_gone(sender)

    def _trace_sync(self, sender: Sender, sync: Sync, is_first: bool) -> None:
        if not self._tracer.is_on:
            return
        if is_first:
            self._trace(sender, f"connected, protocol {sync.version}")
        for payload in sync.new:
            self._trace(sender, f"payload {payload.id} {json.dumps(payload.plain(), ensure_ascii=False, default=str)}")
        for id_, entry in self._inbox.entries_of(sender).items():
            if id_ in sync.delivered:
                self._trace(sender, f"delivered {id_} after {self._clock() - entry.answered_at:.3f} s")
            elif entry.awaited and id_ not in sync.want:
                self._trace(sender, f"withdrawn {id_}")

    def _trace(self, sender: Sender, text: str) -> None:
        self._tracer.say(f"broker {sender.broker[:8]}{'@' if sender.machine else ''}{sender.machine} {text}")
