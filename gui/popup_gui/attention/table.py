"""Decides which request is shown, set aside or kept back, and when the person is alerted.

This module has no Qt, no clock and no I/O. The window reports what is in the queue and what the person did, describes
itself as a `Screen`, and carries out the `Move` that `Attention.decide` returns.

- The first awaited request is shown, and stays until it ends or the person goes to another.
- A new request replaces a draft that no agent waits for, unless the window has the focus.
- A session or an unread notice never brings the window up, and is shown only while the list is open.
- A new request replaces a session or notice on screen if the window lacks the focus. With the focus, it does so only
  if the person did not select that row or has just replied in it, is not typing in it, and has `take_focus` on.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from math import inf
from typing import NamedTuple

from popup_gui.hub.entry import Entry
from popup_gui.hub.sessions.session import Session

# The thing that a page of the window shows: a request, an unread notice, or a session.
Subject = Entry | Session

# A prompt stays hidden while its own terminal is in front, but for at most this long, because the prompt may be in
# another tab or the person may be away.
LEFT_WAITING_SECONDS = 15
# Requests that arrive within this time of an alert get no alert of their own.
_BURST_SECONDS = 2


class Standing(Enum):
    """The display status of a queued request, which decides whether it may be shown now."""

    # Not shown yet, because the host shows the same prompt in its terminal, which may be in front.
    KEPT_BACK = auto()
    WANTED = auto()
    # The request stays out of sight until the person asks for it.
    ASIDE = auto()


class Cue(Enum):
    """An event that can change a request's `Standing`."""

    # The request arrived, was asked again, or no longer needs to stay hidden.
    ARRIVED = auto()
    ARRIVED_UNDER_DO_NOT_DISTURB = auto()
    SET_ASIDE = auto()
    # The person restored the window through the desktop, or Do Not Disturb ended.
    RESTORED = auto()
    # The person pressed the summon hotkey or otherwise asked for the window, or selected this request.
    ASKED_FOR = auto()


# Maps a request's standing and a cue to its new standing. A cue that is not listed changes nothing.
TRANSITIONS: dict[Standing, dict[Cue, Standing]] = {
    Standing.KEPT_BACK: {
        Cue.ARRIVED: Standing.WANTED,
        Cue.ARRIVED_UNDER_DO_NOT_DISTURB: Standing.ASIDE,
        Cue.ASKED_FOR: Standing.WANTED,
    },
    Standing.WANTED: {Cue.ARRIVED_UNDER_DO_NOT_DISTURB: Standing.ASIDE, Cue.SET_ASIDE: Standing.ASIDE},
    Standing.ASIDE: {Cue.ARRIVED: Standing.WANTED, Cue.RESTORED: Standing.WANTED, Cue.ASKED_FOR: Standing.WANTED},
}


class Screen(NamedTuple):
    """The state of the request window."""

    # The request, session or notice on the main page. None if the window is hidden or shows none of these.
    shown: Subject | None = None
    # Whether the person is writing a reply or reviewing changes on that page.
    is_in_use: bool = False
    # Whether the window is visible and not minimised.
    is_up: bool = False
    has_focus: bool = False
    # Whether the window is up, but perhaps on another workspace or behind a full-screen window.
    may_be_out_of_sight: bool = False
    list_is_open: bool = False
    list_cursor: Subject | None = None
    # The request that was last on screen, perhaps before a restart.
    last_shown: Entry | None = None
    # The entry whose answer an undo would take back.
    undoable: Entry | None = None
    # The value of the `take_focus` setting.
    take_focus: bool = True


class Action(Enum):
    STAY = auto()
    # Show the entry in the window, without raising or restoring the window.
    SHOW = auto()
    # Show the entry, and bring the window to the front.
    PRESENT = auto()
    # Minimise the window with the entry in it. With no entry, hide the window.
    LEAVE = auto()


class Move(NamedTuple):
    action: Action
    entry: Subject | None = None
    # Whether the entry has just arrived. Only then may it take the focus from another program.
    is_new: bool = False


class Alert(NamedTuple):
    entry: Entry
    is_reminder: bool


@dataclass
class _Record:
    # The request's sender and payload id. They change when the same question is asked again and reuses the entry.
    identity: object
    since: float
    standing: Standing = Standing.KEPT_BACK
    # `is_new` means that the request is not yet shown, and `is_unannounced` that no alert was considered for it. Both
    # are set on arrival. `decide` clears the first, and `due_alert` the second.
    is_new: bool = False
    is_unannounced: bool = False
    # Set if the agent's terminal was or may be in front, because the person may be typing there.
    never_takes_focus: bool = False


class Attention:
    """Tracks the `Standing` of each queued request, and decides from that what to show and when to alert."""

    def __init__(self) -> None:
        self._records: dict[Entry, _Record] = {}
        self.rows: Sequence[Subject] = ()
        self._is_quiet = False
        # Whether the person dismissed the window and has not asked for it since.
        self._is_sent_away = False
        self._read_rows: set[Entry] = set()
        # The session or notice on screen, if a new request may replace it. That is allowed when the person did not
        # select it or has finished with it.
        self._unchosen_row: Subject | None = None
        self._alerted_at = -inf
        # When the person last looked at a request or was reminded of one. Infinite while nothing waits.
        self._unattended_since = inf

    @property
    def queue(self) -> list[Entry]:
        return list(self._records)

    def having(self, *standings: Standing) -> list[Entry]:
        return [entry for entry, record in self._records.items() if record.standing in standings]

    def never_takes_focus(self, entry: Subject) -> bool:
        return isinstance(entry, Entry) and entry in self._records and self._records[entry].never_takes_focus

    # Events.

    def follow(
        self,
        now: float,
        queue: Sequence[Entry],
        rows: Sequence[Subject],
        shown: Subject | None,
        is_quiet: bool,
        can_see_front_window: Callable[[], bool],
    ) -> None:
        """Update the table to match the request queue, the listed sessions and notices, and Do Not Disturb mode."""
        self.rows, known, self._records = rows, self._records, {}
        if is_quiet != self._is_quiet:
            self._is_quiet = self._is_sent_away = is_quiet
            for record in known.values():
                _apply(record, Cue.SET_ASIDE if is_quiet else Cue.RESTORED)
        for entry in queue:
            identity = entry.sender, entry.payload.id
            if entry not in known:
                record = self._records[entry] = _Record(identity, now)
                # Do not take the focus for a prompt that was on screen but unfocused when the last GUI crashed.
                record.never_takes_focus = (
                    entry.payload.asker.shown_in_terminal and entry.crashes > 0 and not entry.had_focus
                )
                has_arrived = not (_may_be_answered_in_terminal(entry) and can_see_front_window())
            else:
                record = self._records[entry] = known[entry]
                has_arrived = record.identity != identity or (
                    record.standing is Standing.KEPT_BACK and not entry.awaited
                )
                record.identity = identity
            if has_arrived:
                self._arrive(record, is_shown=entry is shown)

    def terminal_checked(self, now: float, entry: Entry, is_in_front: bool) -> None:
        """Record whether a hidden request's terminal is in front. Show the request if not, or if it waited too long."""
        record = self._records.get(entry)
        if record and record.standing is Standing.KEPT_BACK:
            record.never_takes_focus |= is_in_front
            if not is_in_front or now - record.since >= LEFT_WAITING_SECONDS:
                self._arrive(record, is_shown=False)

    def set_aside(self) -> None:
        self._is_sent_away = True
        self._apply_to(self._records, Cue.SET_ASIDE)

    def restored(self) -> None:
        self._is_sent_away = False
        self._apply_to(self._records, Cue.RESTORED)

    def asked_for(self, entries: Iterable[Subject]) -> None:
        """Record that the person opened these entries themselves, so that they cause no alert."""
        self._is_sent_away, self._unchosen_row = False, None
        for record in self._records_of(entries):
            _apply(record, Cue.ASKED_FOR)
            record.is_new = record.is_unannounced = False

    def showing(self, entry: Subject) -> None:
        if isinstance(entry, Entry) and entry in self.rows:
            self._read_rows.add(entry)

    def let_go_of(self, row: Subject) -> None:
        """Let the next request that arrives replace this row on screen."""
        self._unchosen_row = row

    def list_closed(self) -> set[Entry]:
        """Return the notices that were read, for removal. Removing them from an open list would shift its rows."""
        read, self._read_rows, self._unchosen_row = self._read_rows, set(), None
        return read

    def person_is_here(self, now: float) -> None:
        self._unattended_since = max(now, self._unattended_since)

    # Decisions.

    def decide(self, screen: Screen) -> Move:
        wanted, shown = self.having(Standing.WANTED), screen.shown
        news = [entry for entry in wanted if self._records[entry].is_new]
        for record in self._records.values():
            record.is_new = False
        if wanted:
            self._is_sent_away = False
        elif self._is_sent_away:
            return self._leave(screen)
        successor = next((entry for entry in news if entry.awaited), None)
        if successor and self._makes_way(screen):
            # Keep the replaced row unread, because the person may not have read it yet.
            self._read_rows = {row for row in self._read_rows if row is not self._unchosen_row}
            return Move(Action.PRESENT, successor, is_new=True)
        if shown in self.rows and screen.list_is_open and (screen.has_focus or not news):
            return Move(Action.STAY)
        if shown in wanted:
            needs_presenting = shown in news or not screen.is_up or (news and screen.may_be_out_of_sight)
            return Move(Action.PRESENT, shown, shown in news) if needs_presenting else Move(Action.STAY)
        last = screen.last_shown
        if shown is None and not screen.is_up and last and last.dormant and last.is_open:
            # After a restart, wait briefly for the broker of the request that was on screen to reconnect.
            return Move(Action.STAY)
        return self._next(screen, wanted, news)

    def first_to_show(self, last_shown: Entry | None) -> Entry | None:
        """Return the request to show in a window that is minimised or has just been summoned."""
        return _first(self.having(Standing.WANTED, Standing.ASIDE), last_shown)

    def due_alert(self, now: float, remind_seconds: float, focused: Entry | None) -> Alert | None:
        """Return the alert that is due, if any. Call this after each `follow`, and at `next_reminder`.

        `focused` is the request that may have the focus.
        """
        waiting = [entry for entry in self.having(Standing.WANTED, Standing.ASIDE) if entry.awaited]
        arrived = [entry for entry in waiting if self._records[entry].is_unannounced]
        for record in self._records.values():
            record.is_unannounced = False
        if self._is_quiet or not waiting:
            self._unattended_since = inf
            return None
        self._unattended_since = min(now, self._unattended_since)
        if arrived and now >= self._alerted_at + _BURST_SECONDS:
            self._alerted_at = now
            return Alert(next((entry for entry in arrived if entry is not focused), arrived[0]), is_reminder=False)
        if now >= self.next_reminder(remind_seconds):
            self._unattended_since = now
            return Alert(waiting[0], is_reminder=True)
        return None

    def next_reminder(self, remind_seconds: float) -> float:
        return self._unattended_since + remind_seconds if remind_seconds else inf

    def _makes_way(self, screen: Screen) -> bool:
        if isinstance(screen.shown, Entry) and screen.shown in self._records:
            return not screen.shown.awaited and not screen.has_focus
        # Respect the `take_focus` setting, because a request that replaces a session or notice gets its keyboard input.
        is_unchosen = screen.shown in self.rows and screen.shown is self._unchosen_row
        return is_unchosen and screen.take_focus and not screen.is_in_use

    def _next(self, screen: Screen, wanted: list[Entry], news: list[Entry]) -> Move:
        """Decide what to show after the entry on screen has gone."""
        is_alone_with_list = screen.shown is None and screen.list_is_open
        # While the list is open and in use, the entry under its cursor is shown.
        cursor = screen.list_cursor if screen.is_up and (screen.has_focus or is_alone_with_list) else None
        is_reading_rows = screen.shown in self._read_rows
        if cursor and ((cursor in self._records and not is_alone_with_list) or not wanted or is_reading_rows):
            self._apply_to([cursor], Cue.ASKED_FOR)
            self._unchosen_row = None if is_reading_rows else cursor
            return Move(Action.SHOW, cursor)
        if entry := _first(wanted, screen.last_shown):
            return Move(Action.PRESENT, entry, entry in news)
        if screen.undoable and screen.is_up:
            return Move(Action.SHOW, screen.undoable)
        return Move(Action.STAY) if is_alone_with_list else self._leave(screen)

    def _leave(self, screen: Screen) -> Move:
        # Minimise the window if a request is left, so that the person can restore it. Under Do Not Disturb, hide it.
        return Move(Action.LEAVE, None if self._is_quiet else self.first_to_show(screen.last_shown))

    def _arrive(self, record: _Record, is_shown: bool) -> None:
        record.is_new = record.is_unannounced = True
        if not self._is_quiet:
            _apply(record, Cue.ARRIVED)
        elif not is_shown or record.standing is Standing.KEPT_BACK:
            _apply(record, Cue.ARRIVED_UNDER_DO_NOT_DISTURB)

    def _apply_to(self, entries: Iterable[Subject], cue: Cue) -> None:
        for record in self._records_of(entries):
            _apply(record, cue)

    def _records_of(self, subjects: Iterable[Subject]) -> list[_Record]:
        return [self._records[each] for each in subjects if isinstance(each, Entry) and each in self._records]


def _apply(record: _Record, cue: Cue) -> None:
    record.standing = TRANSITIONS[record.standing].get(cue, record.standing)


def _first(choices: list[Entry], last_shown: Entry | None) -> Entry | None:
    if last_shown in choices:
        return last_shown
    return min(choices, key=lambda entry: not entry.awaited, default=None)


def _may_be_answered_in_terminal(entry: Entry) -> bool:
    """Whether the host also shows this prompt in a local terminal, and the person has not started on it here."""
    asker = entry.payload.asker
    # Do not hide a request that was on screen when the previous GUI ended, because keys meant for that request could
    # then reach another.
    is_untouched = not (entry.crashes or entry.had_focus or entry.draft.begun)
    is_findable = asker.terminal is not None and not entry.sender.machine
    return asker.shown_in_terminal and is_findable and entry.awaited and is_untouched
