"""Every request of every broker. The inbox has no sockets and no widgets, and is given its clock and its journal.

Each method turns what happened into an event, and `_apply` looks the event up in the table in lifecycle.py. No other
code changes an entry's state. A transition is in the journal before any signal announces it.
"""

import math
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from popup_gui.hub import limits
from popup_gui.hub.clocks import Clocks
from popup_gui.hub.delivered import Delivered
from popup_gui.hub.drafts.attachments import Attached
from popup_gui.hub.drafts.draft import Draft
from popup_gui.hub.entry import MOST_CRASHES, WINDOW, Entry, EntryIndex, Held, Sender, Submission
from popup_gui.hub.journal import Journal
from popup_gui.hub.lifecycle import FINISHED, TRANSITIONS, WITH_RESPONSE, Event, State
from popup_gui.hub.signals import Signal
from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.storage.history import Outcome
from popup_protocol.wire.messages import CONSENT_KEEPS_SECONDS, InteractionPayload, Sync, UiResponse

# Makes an empty draft for a payload. Raises ValueError, with the reason, if the request cannot be shown.
NewDraft = Callable[[InteractionPayload], Draft[ToolRequest]]
# Empty drafts that a worker thread built before their sync was processed, keyed by payload id.
Drafts = dict[str, Draft[ToolRequest]]

_HIDDEN_RESPONSE_KEEPS_SECONDS = 86400
# Send an answer at least this long before it expires or its request times out, so that it arrives in time.
_TIME_TO_ARRIVE_SECONDS = 2
_NEW_SENDER = (Event.ASKED_AGAIN, Event.ANSWERED_ELSEWHERE)
_RECEIVED = UiResponse(status="ok", value={})


class Inbox:
    """Holds the entries, and makes each transition between their states."""

    def __init__(self, new_draft: NewDraft, journal: Journal, clocks: Clocks) -> None:
        self._new_draft = new_draft
        self._journal = journal
        self._clock = clocks.wall
        self._steady = clocks.steady
        self._entries = EntryIndex()
        self._delivered = Delivered()
        # Entries whose drafts have changed. A dict keeps their order, so that a simulated run can be replayed.
        self._unsaved: dict[Entry, None] = {}
        # Restored drafts that no agent waits for. They stay hidden briefly, so that live requests are shown first.
        self._out_of_view: set[Entry] = set()
        self._held: list[Entry] = []
        self._paired_limits: dict[str, limits.PairedLimit] = defaultdict(limits.PairedLimit)
        # An entry has arrived, left or changed its state.
        self.queue_changed: Signal[[]] = Signal()
        # An entry was added, or its state, sender or draft object has changed.
        self.indexed: Signal[Entry] = Signal()
        self.draft_changed: Signal[[]] = Signal()
        # A request that needs no answer, such as a notice, has arrived. The inbox acknowledges it.
        self.posted: Signal[Entry] = Signal()
        self.responded: Signal[Entry] = Signal()
        # An entry's outcome is ready for the history. The submission is None if there is no answer to record.
        self.ended: Signal[Entry, Outcome, Submission | None] = Signal()
        # A tool call has collected the entry's answer. The entry is still in the journal at this point.
        self.collected: Signal[Entry] = Signal()
        # An entry has left the inbox and cannot come back.
        self.forgotten: Signal[Entry] = Signal()

    # Events from brokers.

    def sync(self, sender: Sender, sync: Sync, drafts: Drafts | None = None) -> dict[str, UiResponse]:
        """Update one sender's entries to match its sync. Return an error response for each refused payload, by id."""
        wanted, held, delivered = set(sync.want), set(sync.held), set(sync.delivered)
        earlier = [old for old in (*self.entries_of(sender).values(), *self._delivered.entries) if old.sender == sender]
        for id_, entry in self._entries.each_of(sender):
            response = entry.response
            if id_ in delivered and response and (response.by_person or not entry.worth_showing):
                self._collect(entry)
            # `held` lists the requests whose answers the broker already has. If a crash lost our copy of such an
            # answer, do not reopen the entry, because the broker would reject a second answer.
            elif id_ in wanted and (response or id_ not in held):
                self._apply(entry, Event.WANTED)
            else:
                self._withdraw(entry, Event.UNWANTED)
        for entry in self._delivered.take_returned(sender, sync.returned) if sync.returned else ():
            self._withdraw(entry, Event.RETURNED)
        refusals = {}
        for payload in sync.new:
            if payload.id in wanted and payload.id not in self.entries_of(sender) and self.has_room_for(sender):
                try:
                    self._arrive(sender, payload, (drafts or {}).get(payload.id), earlier)
                except ValueError as error:
                    refusals[payload.id] = UiResponse(status="error", detail_message=str(error))
        for entry in list(self.entries_of(sender).values()):
            if entry.state is State.OPEN and entry.tool.window != "main":
                self.posted(entry)
                self.respond(entry, _RECEIVED)
        return refusals

    def sender_gone(self, sender: Sender) -> None:
        for _, entry in self._entries.each_of(sender):
            self._withdraw(entry, Event.DISCONNECTED)

    def was_sent(self, entry: Entry) -> None:
        """Record that the entry's answer has been written to its broker's connection."""
        if entry.consent == "given":
            entry.consent = "sent"
            self._journal.change(entry.uid, consent=entry.consent)

    def entries_of(self, sender: Sender) -> dict[str, Entry]:
        return self._entries.of(sender)

    def has_room_for(self, sender: Sender) -> bool:
        used = sum(entry.weight for entry in self.entries_of(sender).values() if entry.awaited)
        return used < limits.MOST_BROKER_BYTES

    # Queries for views.

    @property
    def entries(self) -> list[Entry]:
        return list(self._entries)

    def find(self, uid: str) -> Entry | None:
        return self._entries.get(uid)

    def is_answered(self, uid: str) -> bool:
        """Whether some view has answered the request, even if the answer can still be undone or has been delivered."""
        entry = self.find(uid)
        if entry is None:
            return uid in self._delivered.uids
        return bool(entry.answer or entry.lost_to)

    @property
    def has_awaited(self) -> bool:
        return any(entry.awaited for entry in self._entries)

    def open_entries(self) -> list[Entry]:
        return [entry for entry in self._entries if entry.is_open]

    def queue(self, window: str) -> list[Entry]:
        """The entries that a window has to show, oldest first."""
        return [entry for entry in self._entries if self._is_listed(entry) and entry.tool.window == window]

    @property
    def held(self) -> Sequence[Entry]:
        return self._held

    @property
    def last_held(self) -> Entry | None:
        """The entry whose answer an undo would take back."""
        return self._held[-1] if self._held else None

    @property
    def is_restoring(self) -> bool:
        """Whether entries from the journal are still hidden, and may be about to appear."""
        return bool(self._out_of_view) or any(entry.dormant for entry in self._entries)

    # The person's actions.

    def respond(
        self,
        entry: Entry,
        response: UiResponse,
        undo_seconds: float = 0,
        files: Sequence[Attached] = (),
        by: str = WINDOW,
        id_: str = "",
    ) -> None:
        """Answer an open entry. Raises ValueError if the response is invalid. Views call `Hub.respond` instead."""
        if Event.RESPONDED not in TRANSITIONS[entry.state]:
            return
        entry.tool.outcome_of(entry.draft.request, response)
        entry.lost_held_answer = False
        now = self._clock()
        # Timestamp the answer now, so that the undo period counts towards the expiry of an approval.
        submission = Submission(response, tuple(files) if response.status == "ok" else (), now, by, id_)
        if response.by_person:
            entry.words_from_elsewhere = "" if by == WINDOW else entry.words_of(submission)
        hold_seconds = min(undo_seconds, (entry.deadline or math.inf) - _TIME_TO_ARRIVE_SECONDS - now)
        if hold_seconds > 0 and Event.RESPONDED_WITH_UNDO in TRANSITIONS[entry.state]:
            entry.held = Held(submission, self._steady() + hold_seconds)
            entry.recorded = entry.text
            self._held.append(entry)
            self._apply(entry, Event.RESPONDED_WITH_UNDO)
        else:
            self._submit(entry, submission, Event.RESPONDED)

    def take_back(self, entry: Entry) -> Submission | None:
        """Undo the entry's held answer, and return it."""
        held = entry.held
        if held is None:
            return None
        entry.draft.reopen()
        entry.revision += 1
        self._apply(entry, Event.TAKEN_BACK)
        return held.submission

    def send_held(self, entry: Entry) -> None:
        if entry.held:
            self._submit(entry, entry.held.submission, Event.RELEASED)

    def tick(self, now: float) -> float:
        """Send the answers whose undo period is over, and forget old delivered ones. Return the next deadline."""
        for entry in [entry for entry in self._held if entry.held and entry.held.until <= now]:
            self.send_held(entry)
        self.forget_delivered(now)
        return min([self._delivered.next_deadline, *(entry.held.until for entry in self._held if entry.held)])

    def dismiss(self, entry: Entry) -> None:
        if self._apply(entry, Event.DISMISSED) and entry.text != entry.recorded:
            self._record(entry, "withdrawn")

    def dismiss_old(self) -> None:
        """Dismiss entries that no agent waits for and that are a day old, unless they hold a draft from the window.

        A headless hub needs this, because it has no window in which the person could dismiss them.
        """
        cutoff = self._clock() - _HIDDEN_RESPONSE_KEEPS_SECONDS
        for entry in self._entries.unawaited:
            if not entry.draft.begun and (entry.submission.at if entry.submission else entry.arrived_at) < cutoff:
                self.dismiss(entry)

    # Saving and restoring.

    def save_drafts(self) -> None:
        while self._unsaved:
            self._journal.save(self._unsaved.popitem()[0])

    def save_everything(self) -> None:
        """Rewrite the whole journal. Use this when its file may have been deleted."""
        self.save_drafts()
        self._journal.compact()

    def add_restored(self, entry: Entry) -> None:
        """Add an entry that is already in the journal."""
        self._index(entry)
        if not entry.awaited:
            self._out_of_view.add(entry)

    def stop_waiting_for_brokers(self) -> None:
        """Treat every broker that has not synced since `restore` as disconnected."""
        for sender in dict.fromkeys(entry.sender for entry in self._entries if entry.dormant):
            self.sender_gone(sender)
        self._out_of_view.clear()
        self._drop_obsolete()
        self.queue_changed()

    # Transitions.

    def _apply(self, entry: Entry, event: Event) -> bool:
        """Apply the transition that `TRANSITIONS` lists for this event. Return whether there was one."""
        before, after = entry.state, TRANSITIONS[entry.state].get(event)
        if after is None:
            return False
        entry.state = after
        if after not in WITH_RESPONSE:
            entry.submission = None
            entry.consent = ""
        if before is State.HELD:
            entry.held = None
            self._held.remove(entry)
        self._unsaved.pop(entry, None)
        self._out_of_view.discard(entry)
        if after in FINISHED:
            self._entries.remove(entry)
            self._journal.remove(entry.uid)
        else:
            self._index(entry)
            self._journal.save(entry, with_request=before in FINISHED or event in _NEW_SENDER)
        if after is State.GONE:
            self.forgotten(entry)
        self.queue_changed()
        return True

    def _submit(self, entry: Entry, submission: Submission, event: Event) -> None:
        entry.submission = submission
        is_consent = entry.tool.is_consent(entry.draft.request, submission.response)
        entry.consent = "given" if is_consent else ""
        entry.recorded = entry.text
        self._apply(entry, event)
        entry = self.set_losing_draft_apart(entry)
        self.responded(entry)
        if not is_consent:
            self._record_answer(entry)

    def _collect(self, entry: Entry) -> None:
        if entry.consent:
            self._record_answer(entry)
        self.collected(entry)
        self._apply(entry, Event.COLLECTED)
        if entry.submission and entry.tool.is_confidential(entry.draft.request):
            # Drop the secrets from memory by rebuilding the draft from its snapshot, which never includes them.
            snapshot, entry.draft = entry.draft.snapshot(), self._new_draft(entry.payload)
            entry.draft.restore(snapshot)
            entry.submission = entry.submission._replace(response=_RECEIVED)
        self._delivered.add(entry, self._steady())

    def forget_delivered(self, now: float) -> None:
        for entry in self._delivered.take_expired(now):
            self.forgotten(entry)

    def set_losing_draft_apart(self, entry: Entry) -> Entry:
        """If a phone answered while the window had a draft, split the entry in two. Return the answered entry.

        The original `Entry` object keeps the draft and gets a new uid, so that its open dialog is undisturbed. A copy
        takes the answer and the original uid.
        """
        submission = entry.submission
        if not submission or submission.by == WINDOW or not entry.draft.begun:
            return entry
        answered = replace(entry, draft=self._new_draft(entry.payload))
        self._entries.remove(entry)
        entry.uid = secrets.token_hex(8)
        entry.sender = Sender(entry.sender.machine, broker="")
        entry.lost_to = submission.by
        entry.words_from_elsewhere = ""
        entry.draft.reopen()
        self._apply(entry, Event.ANSWERED_ELSEWHERE)
        self._add(answered)
        self._journal.change(answered.uid, on_screen=False)
        return answered

    def _arrive(
        self, sender: Sender, payload: InteractionPayload, draft: Draft[ToolRequest] | None, earlier: list[Entry]
    ) -> None:
        now = self._clock()
        if machine := sender.machine:
            waiting = [entry for entry in self._entries if entry.sender.machine == machine]
            self._paired_limits[machine].count_arrival(waiting, now)
        deadline = None if payload.timeout_seconds is None else now + payload.timeout_seconds
        entry = Entry(
            sender, payload, draft or self._new_draft(payload), now, deadline, weight=limits.weight_of(payload)
        )
        for outdated in (old for old in earlier if entry.draft.revises(old.draft)):
            self._supersede(outdated, entry)
        if left := _same_as(entry, (old for old in self._entries.unawaited if old.worth_showing and old.draft.begun)):
            self._take_over(left, entry)
        else:
            self._add(entry)

    def _withdraw(self, entry: Entry, event: Event) -> None:
        """Apply an event after which no agent is waiting for the entry."""
        was_open, was_awaited = entry.is_open or entry.held is not None, entry.awaited or event is Event.RETURNED
        has_work = entry.worth_showing
        consent = entry.submission if entry.consent else None
        has_expired = (
            consent is not None and self._clock() - consent.at >= CONSENT_KEEPS_SECONDS - _TIME_TO_ARRIVE_SECONDS
        )
        if event is Event.DISCONNECTED and entry.consent == "sent" and not has_expired:
            # Record the approval as answered, because the broker may have delivered it just before it ended.
            self._record_answer(entry)
            consent = None
        if not self._apply(entry, event):
            return
        if was_open or (was_awaited and (has_work or consent)):
            timed_out = has_expired or (entry.deadline is not None and self._clock() > entry.deadline - 1)
            self._record(entry, "timeout" if timed_out else "withdrawn", consent)
        if has_work:
            # Look for a repeat of this question, which can arrive before we learn that the original was withdrawn.
            untouched = (new for new in self._entries if new.state is State.OPEN and not new.worth_showing)
            if entry.draft.begun and (repeat := _same_as(entry, untouched)):
                self._apply(repeat, Event.OBSOLETE)
                self._take_over(entry, repeat)
        elif entry.state is State.UNAWAITED:
            self._apply(entry, Event.OBSOLETE)
        self._drop_obsolete()

    def _supersede(self, outdated: Entry, new: Entry) -> None:
        """Move the person's typed text to the updated version of a request, and clear their choice."""
        new.draft.restore(outdated.draft.snapshot())
        new.draft.reopen()
        outdated.is_superseded = True
        if not outdated.awaited and outdated.state not in FINISHED:
            self._apply(outdated, Event.OBSOLETE)

    def _take_over(self, left: Entry, new: Entry) -> None:
        """Reuse the old entry for the new request, so that its dialog and draft stay exactly as they are."""
        self._entries.detach_from_sender(left)
        if left.submission:
            # Move the old response to a separate hidden entry, because only the original broker may receive it.
            draft, uid = self._new_draft(left.payload), secrets.token_hex(8)
            self._add(replace(left, draft=draft, uid=uid, crashes=0, words_from_elsewhere=""))
            self._journal.keep_lines_for(uid, of=left.uid)
        left.sender = new.sender
        left.payload = new.payload
        left.deadline = new.deadline
        left.revision += 1
        left.lost_to = ""
        left.draft.reopen()
        self._apply(left, Event.ASKED_AGAIN)

    def _draft_changed(self, entry: Entry) -> None:
        if entry.state in FINISHED:
            return
        self._unsaved[entry] = None
        if entry.answer and entry.answer.by != WINDOW:
            # The answer came from a phone, so keep it. Editing in the window undoes only the window's own answer.
            self.set_losing_draft_apart(entry)
        # Compare the text only if an edit would change something, because building a long text is slow.
        elif (entry.crashes or Event.EDITED in TRANSITIONS[entry.state]) and entry.text != entry.recorded:
            entry.crashes = 0
            self._apply(entry, Event.EDITED)
        self.draft_changed()

    def _drop_obsolete(self) -> None:
        """Drop hidden entries whose response is too old for a broker to collect, or that kept crashing the GUI."""
        cutoff = self._clock() - _HIDDEN_RESPONSE_KEEPS_SECONDS
        for entry in self._entries.unawaited:
            is_old = entry.submission.at < cutoff if entry.submission else entry.crashes >= MOST_CRASHES
            if is_old and not entry.worth_showing:
                self._apply(entry, Event.OBSOLETE)

    # Bookkeeping.

    def _is_listed(self, entry: Entry) -> bool:
        if entry.awaited:
            return entry.state is State.OPEN
        # Keep listing a draft that the person has emptied, because they may be about to type something else.
        has_work = entry.worth_showing if entry.submission else entry.crashes < MOST_CRASHES
        return has_work and entry not in self._out_of_view

    def _add(self, entry: Entry) -> None:
        self._index(entry)
        self._journal.save(entry, with_request=True)
        self.queue_changed()

    def _index(self, entry: Entry) -> None:
        self._entries.put(entry)
        entry.draft.asker = entry.payload.asker
        entry.draft.machine = entry.sender.machine
        entry.draft.on_change = lambda: self._draft_changed(entry)
        self.indexed(entry)

    def _record_answer(self, entry: Entry) -> None:
        assert entry.submission
        entry.consent = ""
        self._record(entry, entry.tool.outcome_of(entry.draft.request, entry.submission.response), entry.submission)

    def _record(self, entry: Entry, outcome: Outcome, submission: Submission | None = None) -> None:
        entry.recorded = entry.text
        self.ended(entry, outcome, submission)


def _same_as(entry: Entry, others: Iterable[Entry]) -> Entry | None:
    return next((other for other in others if other.asks_the_same_as(entry)), None)
