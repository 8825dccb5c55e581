"""The table of sessions. Links report into it, and views read it. orders.py handles what the person sends."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath

from popup_gui.hub.clocks import Clocks
from popup_gui.hub.drafts import attachments
from popup_gui.hub.sessions.session import LinkKey, Reply, Session, SessionKey
from popup_gui.hub.sessions.store import SessionStore
from popup_gui.hub.signals import Signal
from popup_protocol.sessions.report import EndedTurn, SessionReport
from popup_protocol.wire.messages import Asker

# A session counts as ended once its link has been disconnected this long. It is revived if the link reconnects.
LINK_GRACE_SECONDS = 3
# How long to delay saying that a session waits in its terminal. A link's report and a hook's request come from
# different processes, so the report can say "waiting" just before the request arrives or just after it is answered.
# A busy machine needs several seconds to start the hook.
TRANSIT_SECONDS = 8
KEEP_ENDED_SECONDS = 86400
# The id of a turn during which the host closed.
CUT_OFF = "cut-off"
# The most sessions to keep per machine. At this limit the oldest ended session is dropped, or, if none has ended, the
# new session is ignored.
MOST_SESSIONS = 500
# A draft is written to disk at most this long after it changed.
_SAVE_SECONDS = 0.3
# When only an agent's current activity changes, notify views at most this often, however many sessions are busy.
_ACTIVITY_SECONDS = 0.25


class Sessions:
    """Every session that the hub knows, by machine, host and id. `changed` is called after each change."""

    def __init__(self, store: SessionStore, clocks: Clocks, changed: Callable[[], object]) -> None:
        self._tell_views = changed
        self._store = store
        self._wall, self._steady = clocks
        self._sessions: dict[SessionKey, Session] = {}
        # Called once for each turn that ends. The turn is `session.report.last_turn`.
        self.turn_ended: Signal[Session] = Signal()
        # Called after `session.link` is set: to the link that has just reported, or to None when the session ends.
        self.link_assigned: Signal[Session] = Signal()
        # When each live session lost its link.
        self._unlinked_at: dict[SessionKey, float] = {}
        # When each session with an unsaved change must be saved.
        self._save_at: dict[SessionKey, float] = {}
        # When views were last notified of an activity-only change, and whether another is pending.
        self._activity_told_at = -math.inf
        self._has_untold_activity = False
        # How many live sessions share each displayed name. A change resets this to None, and `name_of` counts again.
        self._namesakes: Counter[tuple[str, ...]] | None = None

    def __iter__(self) -> Iterator[Session]:
        return iter(list(self._sessions.values()))

    def get(self, key: SessionKey) -> Session | None:
        return self._sessions.get(key)

    def name_of(self, session: Session) -> str:
        """Return the session's title, with the end of its id appended if another session would look the same."""
        if self._namesakes is None:
            self._namesakes = Counter(_looks(other) for other in self._sessions.values() if other.is_live)
        has_namesake = session.is_live and self._namesakes[_looks(session)] > 1
        return f"{session.title} #{session.key.id[-4:]}".lstrip() if has_namesake else session.title

    def session_of(self, machine: str, asker: Asker) -> Session | None:
        """Return the live session that a request belongs to, if any.

        If the request gives no session id, look for a session whose host process is an ancestor of the broker.
        """
        live = [session for session in self._sessions.values() if session.key.machine == machine and session.is_live]
        if named := [session for session in live if session.key.id == asker.session_id]:
            return named[0]
        for pid in asker.terminal.pids if asker.terminal and not asker.session_id else ():
            hosted = [session for session in live if session.report.pid == pid]
            busy = [session for session in hosted if session.report.state in ("working", "waiting")]
            if hosted:
                # If the process hosts several candidates, we cannot tell which one is asking, so do not guess.
                return candidates[0] if len(candidates := busy or hosted) == 1 else None
        return None

    def others_in_folder(self, session: Session) -> list[Session]:
        """Return the other sessions that have worked in this session's folder since it began.

        The folder's diff may include their changes.
        """
        began, folder = session.report.first_turn_at, PurePath(session.report.project)

        def overlaps(other: Session) -> bool:
            report, turn = other.report, other.report.last_turn
            is_busy = report.state in ("working", "waiting")
            has_worked = began is not None and (is_busy or (turn is not None and turn.ended_at > began))
            shares = folder.is_relative_to(report.project) or PurePath(report.project).is_relative_to(folder)
            return has_worked and bool(report.project) and shares and other.key.machine == session.key.machine

        return [other for other in self._sessions.values() if other is not session and overlaps(other)]

    # The person's actions.

    def set_draft(self, session: Session, draft: Reply) -> None:
        session.draft = draft
        self.note_change(session)

    def rename(self, session: Session, name: str) -> None:
        session.name = " ".join(name.split())
        self.note_change(session)

    def note_held_answers(self, askers: Iterable[tuple[str, Asker]]) -> None:
        """Mark the sessions whose answer can still be undone. `askers` gives each such request's machine and asker."""
        answered = {self.session_of(machine, asker) for machine, asker in askers}
        for session in self._sessions.values():
            session.has_held_answer = session in answered

    def note_closed_request(self, machine: str, asker: Asker, is_settled: bool) -> None:
        """Record that a request has closed. Unless it was answered or withdrawn, its prompt waits in the terminal."""
        if session := self.session_of(machine, asker):
            session.in_transit_until = self._steady() + TRANSIT_SECONDS if is_settled else None
            self._tell_views()

    def mark_read(self, session: Session) -> None:
        if session.is_unread:
            session.is_unread = False
            self.note_change(session)

    def forget(self, session: Session) -> None:
        """Take an ended session off the list, with whatever was typed to it."""
        for attached in session.draft.files:
            attachments.discard(attached)
        for table in (self._sessions, self._unlinked_at, self._save_at):
            table.pop(session.key, None)
        self._store.remove(session.key)
        self._tell_views()

    # Reports from links.

    def report(self, link: LinkKey, report: SessionReport) -> None:
        key = SessionKey(link.machine, report.host, report.id)
        session = self._sessions.get(key)
        before = session.report if session else None
        if session is None:
            if not self._make_room(link.machine):
                return
            session = self._sessions[key] = Session(key, report)
        elif report.state == "ended" and session.link not in (None, link):
            # Ignore an old link's report of the end, because the session has been resumed in another process.
            return
        turn, last_turn = report.last_turn, before.last_turn if before else None
        session.reported = _continued(before, report) if before and not turn else report
        was_linked, session.link = session.link is not None, link
        self._unlinked_at.pop(key, None)
        has_new_ending = turn is not None and (last_turn is None or turn.id != last_turn.id)
        if has_new_ending and turn:
            # Do not mark a stopped turn as unread, because the person stopped it themselves.
            session.is_unread = turn.ending != "stopped"
        if report.is_busy:
            session.is_unread = False
        if before and report.state == "waiting" and _subject_awaited(before) != _subject_awaited(report):
            session.in_transit_until = self._steady() + TRANSIT_SECONDS
        if before and _has_begun_with(session.draft, before, report):
            session.draft = Reply()
        if before and _is_old_news(session, before, has_new_ending):
            session.settled = None
        self.link_assigned(session)
        if report.state == "ended":
            self._end(session)
        elif before and was_linked and _is_mere_activity(before, session.report):
            self._tell_of_activity()
        else:
            self.note_change(session, saves=has_new_ending or before is None or before.state != session.reported.state)
        if has_new_ending:
            self.turn_ended(session)

    def link_lost(self, link: LinkKey) -> None:
        for session in self._sessions.values():
            if session.link == link:
                session.link = None
                self.wait_for_link(session)
                self.note_change(session, saves=False)

    def wait_for_link(self, session: Session) -> None:
        """End the session after a grace period, unless a link reports it first."""
        self._unlinked_at[session.key] = self._steady()

    # Deadlines and saving.

    def restore(self) -> None:
        for session in self._store.load():
            if session.key not in self._sessions:
                self._sessions[session.key] = session
                if session.is_live:
                    self.wait_for_link(session)
                self.note_change(session, saves=False)

    def adopt(self, machine: str, report: SessionReport) -> bool:
        """Add an ended session that was migrated from an older format. Return whether it was saved."""
        self.report(LinkKey(machine, ""), report.model_copy(update={"since": self._wall()}))
        session = self.get(SessionKey(machine, report.host, report.id))
        return session is not None and self._store.save(session)

    def save_everything(self) -> None:
        self._save_at.clear()
        for session in self._sessions.values():
            self._store.save(session)

    def tick(self) -> float:
        """Apply the deadlines that have passed. Returns the seconds until the next one."""
        now = self._steady()
        for key in [key for key, at in self._unlinked_at.items() if now >= at + LINK_GRACE_SECONDS]:
            self._end(self._sessions[key])
        for key in [key for key, at in self._save_at.items() if at <= now]:
            del self._save_at[key]
            self._store.save(self._sessions[key])
        deadlines = [*self._save_at.values(), *(at + LINK_GRACE_SECONDS for at in self._unlinked_at.values())]
        for session in self._sessions.values():
            if session.in_transit_until is not None and session.in_transit_until <= now:
                session.in_transit_until = None
                self._tell_views()
            elif session.in_transit_until is not None:
                deadlines.append(session.in_transit_until)
        if self._has_untold_activity:
            self._tell_of_activity()
        if self._has_untold_activity or now - self._activity_told_at < _ACTIVITY_SECONDS:
            deadlines.append(self._activity_told_at + _ACTIVITY_SECONDS)
        for session in self._disposable():
            if (left := session.report.since + KEEP_ENDED_SECONDS - self._wall()) <= 0:
                self.forget(session)
            else:
                deadlines.append(now + left)
        return min(deadlines, default=math.inf) - now

    def _disposable(self) -> list[Session]:
        """Return the ended sessions that have no unsent draft."""
        return [session for session in self._sessions.values() if not (session.is_live or session.draft)]

    def _make_room(self, machine: str) -> bool:
        if sum(key.machine == machine for key in self._sessions) < MOST_SESSIONS:
            return True
        ended = [session for session in self._disposable() if session.key.machine == machine]
        if ended:
            self.forget(min(ended, key=lambda session: session.report.since))
        return bool(ended)

    def _end(self, session: Session) -> None:
        self._unlinked_at.pop(session.key, None)
        session.link = None
        if session.is_live:
            ended = {"state": "ended", "since": self._wall(), "activity": None, "can_reply": False, "can_stop": False}
            session.reported = session.reported.model_copy(update=ended)
        self.link_assigned(session)
        self.note_change(session)

    def _tell_of_activity(self) -> None:
        now = self._steady()
        self._has_untold_activity = now - self._activity_told_at < _ACTIVITY_SECONDS
        if not self._has_untold_activity:
            self._activity_told_at = now
            self._tell_views()

    def note_change(self, session: Session, saves: bool = True) -> None:
        self._namesakes = None
        if saves and session.key in self._sessions:
            self._save_at.setdefault(session.key, self._steady() + _SAVE_SECONDS)
        self._tell_views()


def _looks(session: Session) -> tuple[str, ...]:
    """Return the values that identify a session on screen. An untitled session uses its host's name."""
    return session.key.machine, session.report.project, session.title or session.key.host


def _continued(before: SessionReport, report: SessionReport) -> SessionReport:
    """Add the last turn to a report from a link that has seen none, as after the session was resumed.

    If the host closed during a turn, that turn is the last one, and it failed.
    """
    turn, is_idle = before.last_turn, report.state == "finished"
    if is_idle and before.state == "ended" and before.instruction and not before.closing_turn:
        words = {"instruction": before.instruction, "message": before.said}
        turn = EndedTurn.model_validate({"id": CUT_OFF, "ending": "failed", "ended_at": before.since, **words})
    elif turn and before.state == "ended":
        # The new link compares the project with a new snapshot, so it cannot show these changes.
        turn = turn.model_copy(update={"changes": None})
    return report.model_copy(update={"last_turn": turn, "state": turn.ending if turn and is_idle else report.state})


def _subject_awaited(report: SessionReport) -> str | None:
    return (report.activity.subject if report.activity else "") if report.state == "waiting" else None


def _is_mere_activity(before: SessionReport, report: SessionReport) -> bool:
    return all(
        value == vars(before)[name]
        for name, value in vars(report).items()
        if name not in ("activity", "progress", "heard_at")
    )


def _has_begun_with(draft: Reply, before: SessionReport, report: SessionReport) -> bool:
    """Whether the draft has just become the session's instruction, as when the person pasted it into the terminal."""
    is_new = report.instruction != before.instruction and report.is_busy and not before.is_busy
    return is_new and bool(draft) and not draft.files and draft.message.strip() == report.instruction.strip()


def _is_old_news(session: Session, before: SessionReport, has_new_ending: bool) -> bool:
    """Whether the status shown for the last order is out of date.

    A delivered reply's status expires when a turn ends. Any other status expires when a turn begins.
    """
    if session.settled is None:
        return False
    order, receipt = session.settled
    if order.action == "reply" and receipt.fate == "done":
        return has_new_ending
    has_begun = session.report.is_busy and not before.is_busy
    return has_begun and not (order.action == "reply" and session.draft)
