"""The `Hub`, through which every view reads and answers requests."""

import math
from collections.abc import Callable, Sequence
from enum import Enum
from pathlib import Path

from popup_gui.hub.agenda import Item, counts_of, items_of
from popup_gui.hub.chronicle import Chronicle
from popup_gui.hub.clocks import Clocks
from popup_gui.hub.drafts import attachments
from popup_gui.hub.drafts.attachments import Attached
from popup_gui.hub.entry import Entry
from popup_gui.hub.exchange import Exchange, Pack
from popup_gui.hub.housekeeping import Housekeeping
from popup_gui.hub.inbox import Inbox, NewDraft
from popup_gui.hub.journal import Journal
from popup_gui.hub.journal_file import JournalFile
from popup_gui.hub.notices import Notices
from popup_gui.hub.origin import Origin, origin_of
from popup_gui.hub.recovery import Recovery
from popup_gui.hub.reviews.memory import Reviews
from popup_gui.hub.reviews.store import ReviewStore
from popup_gui.hub.sessions.links import LinkExchange
from popup_gui.hub.sessions.orders import Orders
from popup_gui.hub.sessions.session import Session
from popup_gui.hub.sessions.store import SessionStore
from popup_gui.hub.sessions.table import Sessions
from popup_gui.hub.settings import LiveSettings
from popup_gui.hub.signals import Signal
from popup_gui.hub.trace import Tracer
from popup_gui.hub.transport import Transport
from popup_gui.hub.unread import Unread
from popup_protocol.wire.messages import Counts, UiResponse
from popup_protocol.wire.sessions import Agent, AgentList

_SAVE_DRAFTS_SECONDS = 0.2
# After a restart, brokers have this long to reconnect and confirm that they are still waiting.
_BROKERS_RETURN_SECONDS = 2
# On quitting, brokers have this long to fetch their responses.
_BROKERS_HEAR_SECONDS = 1.5
# How long to wait before testing links, because ZeroMQ reports a disconnect just before sends start to fail.
_PROBE_LINKS_SECONDS = 0.25
# Delay the clean-up of old files by this long after start-up, so that the first request is drawn first.
_TIDY_DELAY_SECONDS = 0.5


class Receipt(Enum):
    """The result of `Hub.respond`. Unless it is ACCEPTED, nothing was sent and the view keeps its draft."""

    ACCEPTED = "accepted"
    ALREADY_ANSWERED = "already answered"
    # The request is unknown, is no longer awaited, or has changed since the view drew it.
    STALE = "stale"
    # The response is not an answer to the request.
    INVALID = "invalid"


class Hub:
    """Owns the inbox, the exchange with brokers, notices, Do Not Disturb, the history and every rule about time.

    The hub has no timer. Its owner calls `tick` at the time that the last call returned, and soon after each `wake`.
    """

    def __init__(
        self,
        transport: Transport,
        settings: LiveSettings,
        clocks: Clocks,
        *,
        journal_file: JournalFile,
        unread_folder: Path,
        agents_folder: Path,
        wake: Callable[[], object],
        pack: Pack,
        new_draft: NewDraft,
        in_background: Callable[[Callable[[], None]], object],
        echo: Callable[[str], None] | None,
    ) -> None:
        self.settings = settings
        self.clocks = clocks
        self.do_not_disturb = quiet = settings.do_not_disturb
        self._wake = wake
        # Called whenever something that a view shows may have changed. A view's callback should only schedule a redraw.
        self.changed: Signal[[]] = Signal(wake)
        # Scheduled actions, each with its due time on the monotonic clock.
        self._due: dict[Callable[[], object], float] = {}
        # Set while quitting: the callback that ends the process once the brokers have their responses.
        self._leave: Callable[[], object] | None = None
        journal, store = Journal(journal_file), SessionStore(agents_folder, settings)
        self.tracer = Tracer(transport, echo)
        self.inbox = inbox = Inbox(new_draft, journal, clocks)
        self.recovery = Recovery(inbox, journal, new_draft)
        self.exchange = Exchange(inbox, transport, pack, self.tracer, clocks, self.counts, quiet.for_brokers)
        self.sessions = Sessions(store, clocks, self.changed)
        self.orders = Orders(self.sessions, store)
        self.unread = Unread(unread_folder, new_draft, settings, self.sessions)
        self.notices = Notices(self.unread, lambda: quiet.is_on, self.changed)
        self.links = LinkExchange(self.sessions, self.orders, transport, pack, clocks.wall)
        self.reviews = Reviews(ReviewStore(settings, clocks.wall, in_background), self.sessions, clocks.wall)
        self._housekeeping = Housekeeping(clocks.wall, in_background)
        chronicle = Chronicle(settings, clocks.wall)
        inbox.indexed.connect(self.reviews.attach)
        inbox.responded.connect(self.reviews.remember_answer)
        inbox.responded.connect(self._note_closed)
        inbox.queue_changed.connect(self._queue_changed)
        inbox.draft_changed.connect(lambda: self._after(_SAVE_DRAFTS_SECONDS, inbox.save_drafts))
        inbox.posted.connect(self.notices.post)
        inbox.ended.connect(chronicle.request_ended)
        inbox.ended.connect(lambda entry, outcome, _: self._note_closed(entry) if outcome == "withdrawn" else None)
        inbox.ended.connect(lambda *_: self._after(_TIDY_DELAY_SECONDS, self._tidy))
        inbox.forgotten.connect(self._delete_attachments)
        self.sessions.turn_ended.connect(chronicle.turn_ended)
        self.orders.settled.connect(chronicle.order_settled)
        self.unread.changed.connect(self.changed)
        settings.changed.connect(self._follow_settings)

    def start(self) -> None:
        """Restore the requests and sessions that the previous process saved."""
        self.recovery.restore()
        self.sessions.restore()
        if self.inbox.entries:
            self._after(_BROKERS_RETURN_SECONDS, self.inbox.stop_waiting_for_brokers)
        self._after(_TIDY_DELAY_SECONDS, self._tidy)

    def tick(self, now: float) -> float:
        """Run the actions due at `now` (monotonic time). Return the next deadline, or infinity if there is none."""
        for action in [action for action, due in self._due.items() if due <= now]:
            del self._due[action]
            action()
        waits = self.do_not_disturb.end_if_due(), self.sessions.tick()
        deadlines = self.exchange.tick(now), self.inbox.tick(now), now + min(waits)
        if self._leave and self.exchange.all_told:
            self._leave()
        return min(*deadlines, *self._due.values(), math.inf)

    def connection_closed(self) -> None:
        """Check every connection, because one has closed and the socket does not say which."""
        self.exchange.connection_closed()
        self._after(_PROBE_LINKS_SECONDS, self.links.drop_closed)

    # The interface for views.

    def respond(
        self, uid: str, revision: int, response: UiResponse, files: Sequence[Attached], by: str, id_: str = ""
    ) -> Receipt:
        """Answer the request that a view drew. `by` names the view: `entry.WINDOW`, or for example a phone."""
        entry = self.inbox.find(uid)
        if self.inbox.is_answered(uid):
            return Receipt.ALREADY_ANSWERED
        # A dormant entry was restored after a restart, and its broker has not synced yet. Reject it, because the broker
        # may already have an earlier answer that the journal missed.
        if entry is None or not entry.is_open or entry.dormant or entry.revision != revision:
            return Receipt.STALE
        try:
            entry.tool.outcome_of(entry.draft.request, response)
        except ValueError:
            return Receipt.INVALID
        if not response.by_person:
            return Receipt.INVALID
        self.inbox.respond(entry, response, self.settings.current.undo_seconds, files, by, id_)
        return Receipt.ACCEPTED

    def counts(self, machine: str = "") -> Counts:
        """Count the waiting and unread items. For a paired machine, count only its own."""
        self.unread.restore()
        counts = counts_of(self.agenda(machine))
        notices = sum(machine in ("", entry.sender.machine) for entry in self.unread.entries)
        return counts.model_copy(update={"unread": counts.unread + notices})

    def agenda(self, machine: str = "") -> list[Item]:
        """Return the rows of the list of requests and agents. For a paired machine, return only its own."""
        requests = [entry for entry in self.inbox.open_entries() if entry.tool.window == "main"]
        return [item for item in items_of(requests, self.sessions) if machine in ("", item.machine)]

    def origin(self, source: Entry | Session) -> Origin:
        """Describe the agent behind a request or a session: its names and its current task."""
        return origin_of(source, self.sessions)

    def agents(self, machine: str = "") -> AgentList:
        agents = []
        for item in self.agenda(machine):
            if session := item.session:
                here = {"title": session.title or None, "machine": session.key.machine or None}
                agents.append(
                    Agent.of(session.report).model_copy(update={"state": item.state, "since": item.since, **here})
                )
        return AgentList(agents=tuple(agents))

    def hand_over(self) -> None:
        """Save everything that the next GUI process needs to take over."""
        self.sessions.save_everything()
        self.recovery.hand_over()

    def quit(self, response: UiResponse, leave: Callable[[], object]) -> None:
        """Give every open request this response, and call `leave` once the brokers have received it.

        A broker without a response would treat the exit as a crash, and restart the GUI.
        """
        self.exchange.closing = True
        # Undo the answers that are still in their undo period, because the person may be quitting to stop them.
        while self.inbox.last_held:
            self.inbox.take_back(self.inbox.last_held)
        for entry in self.inbox.open_entries():
            self.inbox.respond(entry, response)
        self._leave = leave
        self._after(_BROKERS_HEAR_SECONDS, leave)

    # Internal callbacks.

    def _queue_changed(self) -> None:
        self.sessions.note_held_answers((entry.sender.machine, entry.payload.asker) for entry in self.inbox.held)
        self.changed()

    def _note_closed(self, entry: Entry) -> None:
        is_settled = entry.response is None or entry.response.status == "ok"
        self.sessions.note_closed_request(entry.sender.machine, entry.payload.asker, is_settled)

    def _follow_settings(self) -> None:
        self.exchange.tell_everyone()
        self.notices.list_if_quiet()
        self.unread.follow_settings()
        if not self.settings.current.history:
            self.sessions.save_everything()
        self._after(_TIDY_DELAY_SECONDS, self._tidy)
        self.changed()

    def _delete_attachments(self, forgotten: Entry) -> None:
        """If the history is off, delete a forgotten entry's attachments, except those that another entry has too."""
        for file in () if self.settings.current.history else forgotten.files:
            if not any(file in entry.files for entry in self.inbox.entries):
                attachments.discard(file)

    def _tidy(self) -> None:
        in_use = [file for entry in self.inbox.entries for file in entry.files]
        in_use += [file for session in self.sessions for file in session.draft.files]
        self._housekeeping.tidy(self.settings.current.history_days, in_use)
        self.reviews.store.tidy()

    def _after(self, seconds: float, action: Callable[[], object]) -> None:
        """Schedule the action for a later `tick`. An action that is already scheduled keeps its time."""
        if action not in self._due:
            self._due[action] = self.clocks.steady() + seconds
            self._wake()
