"""Every request of every broker. No sockets, no widgets, and no clock but the one it is given.

The rules:
- An entry is open until it gets a response, and it gets one only while it is open.
- A response is offered to the entry's own sender alone, until that sender says it was delivered.
- An entry that its sender no longer wants is withdrawn: it goes if untouched, and else stays, no longer awaited.
- A sender that merely went silent may come back, so its responses are kept for it.
- The same question from the same machine and project takes over a withdrawn draft, but never its response.
- What would be lost in a crash is in the journal before anybody hears of it.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from popup_gui.state.drafts.draft import Draft
from popup_gui.state.entry import MOST_CRASHES, Entry, Sender
from popup_gui.state.journal import Journal, Saved
from popup_protocol.stored.history import Outcome, outcome_of
from popup_protocol.tools.arguments import ToolRequest
from popup_protocol.wire.messages import InteractionPayload, Sync, UiResponse

log = logging.getLogger(__name__)

# Gives a payload's window and an empty draft. Raises ValueError, with the reason, if it cannot be shown.
Admit = Callable[[InteractionPayload], tuple[str, Draft[ToolRequest]]]

_UNSEEN_KEEPS_SECONDS = 86400
_KEEPS_CRASHING = UiResponse(
    status="error",
    detail_message="The window crashed three times while showing this request, so it was given up. Nobody answered. "
    "Shorten or simplify it before asking again.",
)


class Inbox:
    def __init__(self, admit: Admit, journal: Journal, clock: Callable[[], float] = time.time) -> None:
        self._admit = admit
        self._journal = journal
        self._clock = clock
        self._entries: dict[str, Entry] = {}
        self._by_sender: dict[Sender, dict[str, Entry]] = {}
        self._withdrawn: dict[str, Entry] = {}
        self._just_delivered: deque[Entry] = deque(maxlen=50)
        self._unsaved: set[Entry] = set()
        self.on_screen: Entry | None = None
        self.on_queue_change: Callable[[], None] = lambda: None
        self.on_draft_change: Callable[[], None] = lambda: None
        self.on_response: Callable[[Entry], None] = lambda entry: None
        self.on_outcome: Callable[[Entry, Outcome], None] = lambda entry, outcome: None

    # The brokers' side.

    def sync(self, sender: Sender, sync: Sync) -> dict[str, UiResponse]:
        """Bring one sender's entries into line with it. Returns the refusals of payloads that cannot be shown."""
        wanted, delivered = set(sync.want), set(sync.delivered)
        for id_, entry in self._each_of(sender):
            if id_ in delivered and entry.response:
                self._delivered(entry)
            elif id_ in wanted:
                self._claim(entry)
            elif entry.awaited or entry.response:
                self._withdraw(entry, may_return=False)
        for entry in list(self._just_delivered) if sync.returned else ():
            if entry.sender == sender and entry.payload.id in sync.returned:
                self._just_delivered.remove(entry)
                self._add(entry)
                self._withdraw(entry, may_return=False)
        refusals = {}
        for payload in sync.new:
            if payload.id in wanted and payload.id not in self.entries_of(sender):
                try:
                    self._arrive(sender, payload)
                except ValueError as error:
                    refusals[payload.id] = UiResponse(status="error", detail_message=str(error))
        return refusals

    def entries_of(self, sender: Sender) -> dict[str, Entry]:
        return self._by_sender.get(sender, {})

    def sender_gone(self, sender: Sender) -> None:
        for _, entry in self._each_of(sender):
            if entry.awaited:
                self._withdraw(entry, may_return=True)

    def _each_of(self, sender: Sender) -> Iterator[tuple[str, Entry]]:
        """Looks each one up when its turn comes, since withdrawing one can replace another."""
        for id_ in list(self.entries_of(sender)):
            if entry := self.entries_of(sender).get(id_):
                yield id_, entry

    # The person's side.

    def queue(self, window: str) -> list[Entry]:
        """What that window has to show, first come first."""
        return [
            entry
            for entry in self._entries.values()
            if entry.window == window
            and not entry.dormant
            and (entry.response is None or (not entry.awaited and entry.worth_showing))
        ]

    @property
    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    def open_entries(self) -> list[Entry]:
        return [entry for entry in self._entries.values() if entry.is_open]

    def respond(self, entry: Entry, response: UiResponse) -> None:
        if entry.uid not in self._entries or not entry.is_open:
            return
        entry.response = response
        entry.answered_at = self._clock()
        self._save_state(entry)
        self.on_response(entry)
        self._record(entry, outcome_of(response.status, response.value or {}))
        self.on_queue_change()

    def dismiss(self, entry: Entry) -> None:
        if entry.uid in self._withdrawn:
            if entry.draft.summary() != entry.recorded:
                self._record(entry, "withdrawn")
            self._remove(entry)

    def showing(self, entry: Entry | None) -> None:
        """Call before drawing an entry: a crash from then on is charged to it."""
        if entry is not self.on_screen:
            before = self.on_screen
            self.on_screen = entry
            for changed in filter(None, (before, entry)):
                if changed.uid in self._entries:
                    self._journal.change(changed.uid, on_screen=changed is entry)

    def save_drafts(self) -> None:
        for entry in list(self._unsaved):
            self._save_state(entry)

    # Ending, and starting again.

    def hand_over(self) -> None:
        """Call before ending on purpose: the next GUI goes on with the open request that is on screen."""
        self.save_drafts()
        if self.on_screen and self.on_screen.is_open and self.on_screen.uid in self._entries:
            self._journal.change(self.on_screen.uid, handed_over=True)
        else:
            self.showing(None)

    def restore(self) -> None:
        """Entries come back dormant, so that one whose broker has left never flashes up as awaited."""
        for saved in self._journal.load():
            try:
                entry = self._restored(saved)
            except ValueError:
                log.warning("a saved request can no longer be shown, and was dropped")
                self._journal.remove(saved.uid)
                continue
            self._index(entry)
            if saved.handed_over:
                self.on_screen = entry
                self._journal.change(entry.uid, handed_over=False)
            elif saved.on_screen and (entry.is_open or not entry.awaited):
                self._charge_crash(entry)

    def give_up_on_dormant(self) -> None:
        silent = {entry.sender for entry in self._entries.values() if entry.dormant and entry.awaited}
        for sender in sorted(silent):
            self.sender_gone(sender)
        for entry in self._entries.values():
            entry.dormant = False
        self.on_queue_change()

    def _restored(self, saved: Saved) -> Entry:
        window, draft = self._admit(saved.payload)
        try:
            draft.restore(saved.draft)
        except ValueError:
            log.warning("a damaged draft was dropped")
        entry = Entry(Sender(saved.machine, saved.broker), saved.payload, draft, window, saved.arrived_at)
        state = {name: getattr(saved, name) for name in ("uid", "deadline", "awaited", "response", "answered_at")}
        return replace(entry, **state, crashes=saved.crashes, dormant=True, recorded=draft.summary())

    def _charge_crash(self, entry: Entry) -> None:
        entry.crashes += 1
        self.on_screen = entry
        self._save_state(entry)
        if entry.crashes >= MOST_CRASHES:
            self.showing(None)
            self.respond(entry, _KEEPS_CRASHING)
            self.dismiss(entry)

    # Transitions.

    def _arrive(self, sender: Sender, payload: InteractionPayload) -> None:
        window, draft = self._admit(payload)
        now = self._clock()
        deadline = None if payload.timeout_seconds is None else now + payload.timeout_seconds
        entry = Entry(sender, payload, draft, window, now, deadline)
        left = _same_as(entry, (old for old in self._withdrawn.values() if old.worth_showing))
        if left:
            self._take_over(left, entry)
        else:
            self._add(entry)

    def _claim(self, entry: Entry) -> None:
        if entry.dormant or not entry.awaited:
            entry.dormant = False
            entry.awaited = True
            self._withdrawn.pop(entry.uid, None)
            self._save_state(entry)
            self.on_queue_change()

    def _delivered(self, entry: Entry) -> None:
        if entry.response and not entry.response.by_person and entry.worth_showing:
            self._withdraw(entry, may_return=False)
            return
        self._remove(entry)
        if entry.draft.begun:
            self._just_delivered.append(entry)

    def _withdraw(self, entry: Entry, may_return: bool) -> None:
        shown = entry.worth_showing
        if entry.is_open or (entry.awaited and shown):
            timed_out = entry.deadline is not None and self._clock() > entry.deadline - 1
            self._record(entry, "timeout" if timed_out else "withdrawn")
        if not shown and not (may_return and entry.response):
            self._remove(entry)
            return
        entry.awaited = entry.dormant = False
        entry.response = entry.response if may_return else None
        self._withdrawn[entry.uid] = entry
        self._save_state(entry)
        untouched = (new for new in self.open_entries() if not new.dormant and not new.draft.begun)
        repeat = shown and _same_as(entry, untouched)
        if repeat:
            self._remove(repeat)
            self._take_over(entry, repeat)
        self._forget_unseen()
        self.on_queue_change()

    def _take_over(self, left: Entry, new: Entry) -> None:
        """The old entry stands in for the new one, so that its dialog stays exactly as it is."""
        self._unindex_sender(left)
        left.sender = new.sender
        left.payload = new.payload
        left.deadline = new.deadline
        left.awaited = True
        left.dormant = False
        left.response = None
        left.answered_at = 0
        left.draft.reopen()
        self._add(left)

    def _edited(self, entry: Entry) -> None:
        if entry.uid not in self._entries:
            return
        entry.crashes = 0
        if not entry.awaited:
            # What would be delivered must be what the person last saw.
            entry.response = None
        self._unsaved.add(entry)
        self.on_draft_change()

    def _forget_unseen(self) -> None:
        for entry in list(self._withdrawn.values()):
            expired = entry.response and self._clock() - entry.answered_at > _UNSEEN_KEEPS_SECONDS
            if expired and not entry.worth_showing:
                self._remove(entry)

    # Bookkeeping.

    def _add(self, entry: Entry) -> None:
        self._index(entry)
        origin = {"payload": entry.payload.plain(), "arrived_at": entry.arrived_at, "deadline": entry.deadline}
        self._save_state(entry, **entry.sender._asdict(), **origin)
        self.on_queue_change()

    def _index(self, entry: Entry) -> None:
        self._entries[entry.uid] = entry
        self._by_sender.setdefault(entry.sender, {})[entry.payload.id] = entry
        if entry.awaited:
            self._withdrawn.pop(entry.uid, None)
        else:
            self._withdrawn[entry.uid] = entry
        entry.draft.on_change = lambda: self._edited(entry)

    def _remove(self, entry: Entry) -> None:
        del self._entries[entry.uid]
        self._withdrawn.pop(entry.uid, None)
        self._unsaved.discard(entry)
        self._unindex_sender(entry)
        self._journal.remove(entry.uid)
        self.on_queue_change()

    def _unindex_sender(self, entry: Entry) -> None:
        self.entries_of(entry.sender).pop(entry.payload.id, None)
        if not self.entries_of(entry.sender):
            self._by_sender.pop(entry.sender, None)

    def _save_state(self, entry: Entry, **more: object) -> None:
        self._unsaved.discard(entry)
        self._journal.change(
            entry.uid,
            awaited=entry.awaited,
            draft=entry.draft.snapshot(),
            response=entry.response and entry.response.plain(),
            answered_at=entry.answered_at,
            crashes=entry.crashes,
            **more,
        )

    def _record(self, entry: Entry, outcome: Outcome) -> None:
        entry.recorded = entry.draft.summary()
        self.on_outcome(entry, outcome)


def _same_as(entry: Entry, others: Iterable[Entry]) -> Entry | None:
    return next((other for other in others if other.asks_the_same_as(entry)), None)
