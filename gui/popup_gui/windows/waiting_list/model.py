"""The waiting list's model: its rows, grouped by section, and each row's text and icon."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from popup_gui.attention.table import Subject
from popup_gui.hub import wording
from popup_gui.hub.agenda import Item, Section
from popup_gui.hub.entry import Entry
from popup_gui.hub.hub import Hub
from popup_gui.hub.sessions.session import Session
from popup_gui.look import icons
from popup_gui.look.tokens import Color
from popup_gui.widgets.askers import project_color, project_name
from popup_protocol.kinds.notice import Notice
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line

Index = QModelIndex | QPersistentModelIndex

_NO_PARENT = QModelIndex()


class Row(NamedTuple):
    """A row of the waiting list: a session with its requests, a single request, or a notice.

    A row with no session and no entries is the button that shows or hides the ended sessions.
    """

    section: Section | Literal["notices"]
    session: Session | None = None
    entries: tuple[Entry, ...] = ()

    @property
    def subject(self) -> Subject | None:
        """The request, session or notice that the window shows when this row is selected."""
        return self.entries[0] if self.entries else self.session

    def holds(self, subject: Subject | None) -> bool:
        return subject is not None and (subject is self.session or subject in self.entries)


class RowFace(NamedTuple):
    """The texts, icon and colours that a row of the waiting list shows."""

    title: str
    # The meaning of the icon, for screen readers.
    state: str
    detail: str
    corner: str
    icon: icons.Icon
    ink: Color
    dot: Color
    is_unread: bool


class WaitingModel(QAbstractListModel):
    def __init__(self, tr: Translate, hub: Hub, parent: QObject) -> None:
        super().__init__(parent)
        self.translate = tr
        self._hub = hub
        self.rows: list[Row] = []
        # Maps the index of each section's first row to the section's heading.
        self.headings: dict[int, str] = {}
        self.shows_ended = False
        self._ended: list[Session] = []

    def show_rows(self, items: Sequence[Item], drafts: Sequence[Entry], kept: Subject | None) -> None:
        """Rebuild the rows.

        `drafts` are requests whose agents have stopped waiting. `kept` stays listed even if it is an ended session.
        """
        tr, rows = self.translate, [Row(item.section, item.session, item.requests) for item in items]
        self._ended = [row.session for row in rows if row.section == "ended" and row.session]
        asking = sum(row.section == "needs-you" for row in rows)
        rows[asking:] = [
            *(Row("needs-you", entries=(entry,)) for entry in drafts),
            *rows[asking : len(rows) - len(self._ended)],
            *(Row("notices", entries=(entry,)) for entry in reversed(self._hub.unread.entries)),
            *[Row("ended")] * bool(self._ended),
            *(Row("ended", session) for session in self._ended if self.shows_ended or session.draft or session is kept),
        ]
        if rows != self.rows:
            names = {
                "needs-you": tr("Needs you"),
                "your-turn": tr("Your turn"),
                "working": tr("Working"),
                "notices": tr("Notices"),
            }
            self.beginResetModel()
            self.rows = rows
            self.headings = {place: name for place, row in enumerate(rows) if (name := names.pop(row.section, ""))}
            self.endResetModel()

    def place_of(self, subject: Subject | None) -> int | None:
        return next((place for place, row in enumerate(self.rows) if row.holds(subject)), None)

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.AccessibleTextRole or not index.isValid():
            return None
        row = self.rows[index.row()]
        return ", ".join(filter(None, self.face(row)[:4])) if row.subject else self.fold_words()

    def fold_words(self) -> str:
        tr, unread = self.translate, sum(session.is_unread for session in self._ended)
        words = tr("Ended today ({count})").format(count=len(self._ended))
        return f"{words} · {tr('{count} unread').format(count=unread)}" if unread else words

    def face(self, row: Row) -> RowFace:
        tr, subject = self.translate, row.subject
        assert subject
        origin = self._hub.origin(subject)
        where, dot = project_name(origin.project, origin.machine), project_color(origin.project, origin.machine)
        if isinstance(subject, Entry):
            state, icon, ink = self._kind(subject)
            more = tr("{count} more").format(count=len(row.entries) - 1) if row.entries[1:] else ""
            news = "" if subject.awaited or row.section == "notices" else tr("No longer awaited")
            detail = _joined(news, more, where, origin.title, origin.host, origin.branch)
            corner = wording.age(tr, subject.arrived_at)
            return RowFace(one_line(subject.topic, 120), state, detail, corner, icon, ink, dot, False)
        report = subject.report
        (state, icon, ink), news = self._state(subject), wording.news(tr, subject)
        detail = _joined(where, self._unsent(subject), wording.silence(tr, report), news or origin.branch)
        corner = (report.state == "working" and wording.progress(tr, report)) or wording.age(tr, report.since)
        title = one_line(origin.title or origin.host, 120)
        return RowFace(title, state, detail, corner, icon, ink, dot, subject.is_unread)

    def _unsent(self, session: Session) -> str:
        tr, settled = self.translate, session.settled
        if session.draft:
            was_refused = settled and settled.order.action == "reply" and settled.receipt.fate == "refused"
            return tr("Reply came back") if was_refused else tr("Draft")
        return tr("Reply queued") if any(order.fate == "queued" for order in session.outgoing.values()) else ""

    def _state(self, session: Session) -> tuple[str, icons.Icon, Color]:
        tr, report = self.translate, session.report
        if report.state == "finished" and report.last_turn is None:
            return tr("Idle"), icons.circle, Color.SECONDARY
        return {
            "waiting": (
                tr("Needs you"),
                icons.arrow_out if session.waits_in_terminal else icons.prompt,
                Color.ORANGE_TEXT,
            ),
            "working": (tr("Working"), icons.current, Color.BLUE_TEXT),
            "failed": (tr("Failed"), icons.warning, Color.RED_TEXT),
            "stopped": (tr("Stopped"), icons.maximise, Color.SECONDARY),
            "ended": (tr("Ended"), icons.minus, Color.SECONDARY),
            "finished": (tr("Finished"), icons.check, Color.GREEN_TEXT),
        }[report.state]

    def _kind(self, entry: Entry) -> tuple[str, icons.Icon, Color]:
        tr, request = self.translate, entry.draft.request
        if isinstance(request, Notice):
            icon, ink = {
                "success": (icons.check, Color.GREEN_TEXT),
                "info": (icons.info, Color.SECONDARY),
                "warning": (icons.warning, Color.ORANGE_TEXT),
            }.get(request.level, (icons.warning, Color.RED_TEXT))
            return tr("Notice"), icon, ink
        name, icon = {
            "confirm-action": (tr("Confirm"), icons.multiple),
            "request-review": (tr("Review"), icons.plus_minus),
            "host-permission": (tr("Permission"), icons.prompt),
        }.get(entry.payload.kind, (tr("Question"), icons.question))
        if not entry.awaited:
            return name, icons.pencil, Color.SECONDARY
        return (name, icons.warning, Color.RED_TEXT) if entry.draft.is_dangerous else (name, icon, Color.ORANGE_TEXT)


def _joined(*parts: str) -> str:
    return " · ".join(dict.fromkeys(one_line(part, 130) for part in parts if part))
