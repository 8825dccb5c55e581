"""Builds the JSON of the phone's list and its rows. Agent text is sanitised and parsed here, never in the page."""

import hashlib
from collections.abc import Callable
from pathlib import PureWindowsPath

from popup_gui.hub import wording
from popup_gui.hub.drafts.review import ReviewDraft
from popup_gui.hub.entry import Entry
from popup_gui.hub.hub import Hub
from popup_gui.hub.origin import Origin
from popup_gui.hub.phone.call import Json
from popup_gui.hub.project_colors import project_colors
from popup_gui.hub.sessions.orders import obstacle_to
from popup_gui.hub.sessions.session import Session
from popup_protocol.kinds.view import Part, Prose, View
from popup_protocol.kinds.view_json import as_json
from popup_protocol.language import Translate
from popup_protocol.sessions.orders import Receipt
from popup_protocol.sessions.wording import reason_words
from popup_protocol.storage import paths
from popup_protocol.text import export
from popup_protocol.text.visible import one_line
from popup_protocol.wire.relay import Refusal


def digest_of(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:20]


def request_digest(entry: Entry) -> str:
    """Return a digest that identifies the request as shown.

    Hashing its ids is enough, because a request's content cannot change within one revision. The sender is included
    because brokers use the same request ids, and a revision can be used twice if a full disk did not save it.
    """
    return digest_of(entry.uid, entry.revision, *entry.sender, entry.payload.id)


def session_id(session: Session) -> str:
    return digest_of(*session.key)


def turn_of(session: Session) -> str:
    """Return an id for the current or next turn. It changes when that turn ends."""
    return digest_of(session.report.last_turn and session.report.last_turn.id)


def part_json(part: Part) -> Json:
    """Convert one part of a request's content to JSON for the phone's page. This is slow for a long text."""
    found: Json = as_json(View("", "", (part,)))["parts"][0]
    return found


class Rows:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub

    def all(self, tr: Translate) -> list[Json]:
        self._hub.unread.restore()
        rows: list[Json] = []
        for item in self._hub.agenda():
            rows += [self._entry_row(entry, item.session) for entry in item.requests]
            if item.session and not item.requests:
                rows.append(self._session_row(item.session, tr) | {"section": item.section})
        notices = [self._entry_row(entry, None) for entry in self._hub.unread.entries]
        at = sum(row["section"] in ("needs-you", "your-turn") for row in rows)
        return [*rows[:at], *notices, *rows[at:]]

    def find(self, id_: str) -> Entry | Session:
        """The open request, notice or session of a row. Raises Refusal if the list has no such row."""
        entry = self._hub.inbox.find(id_)
        if entry and entry.is_open:
            return entry
        notice = next((entry for entry in self._hub.unread.entries if entry.uid == id_), None)
        return notice or self.session(id_)

    def session(self, id_: str) -> Session:
        if session := next((session for session in self._hub.sessions if session_id(session) == id_), None):
            return session
        raise Refusal("gone")

    def page(self, id_: str, tr: Translate) -> Callable[[], Json]:
        """Return a function that builds the row's detail page. It reads no mutable state, so any thread may call it."""
        source = self.find(id_)
        origin = self._hub.origin(source)
        if isinstance(source, Session):
            return self._session_page(source, origin, tr)
        tool, request = source.tool, source.draft.request
        row = self._entry_row(source, self._hub.sessions.session_of(source.sender.machine, source.payload.asker))
        row |= {"topic": one_line(source.topic), "deadline": source.deadline, "isConsent": tool.asks_consent}
        return lambda: (
            row
            | {
                "context": _context(origin, tr),
                "view": as_json(tool.view(request, tr)),
                "secondReview": _second_review(source),
            }
        )

    def _session_page(self, session: Session, origin: Origin, tr: Translate) -> Callable[[], Json]:
        report = session.report
        turn = report.closing_turn
        if turn:
            origin = origin._replace(instruction=turn.instruction, said="")
        obstacle = obstacle_to("reply", session)
        changes = report.last_turn.changes if report.last_turn and session.is_live else None
        section = next(item.section for item in self._hub.agenda() if item.session is session)
        row = self._session_row(session, tr) | {
            "section": section,
            "error": export.words(wording.error(tr, turn)) if turn else "",
            "changes": changes and changes.plain(),
            "turn": turn_of(session),
            "canReply": obstacle is None,
            "whyNot": reason_words(Receipt(order="none", fate="refused", reason=obstacle), tr),
            "canStop": report.state in ("working", "waiting") and obstacle_to("stop", session) is None,
            "quickReplies": wording.quick_replies(tr, self._hub.settings.current.quick_replies),
        }
        parts = [Prose(turn.message, "markdown")] if turn and turn.message else []
        return lambda: row | {"context": _context(origin, tr), "parts": [part_json(part) for part in parts]}

    def _entry_row(self, entry: Entry, session: Session | None) -> Json:
        origin = self._hub.origin(entry)
        who = _who(origin)
        names = who["project"], who["machine"], one_line(origin.title, 60), who["host"], who["branch"]
        is_request = entry.tool.window == "main"
        return who | {
            "id": entry.uid,
            "type": "request" if is_request else "notice",
            "digest": request_digest(entry),
            "section": "needs-you" if is_request else "your-turn",
            "state": "waiting" if is_request else "finished",
            "kind": entry.tool.kind,
            "title": one_line(entry.topic),
            "detail": " · ".join(dict.fromkeys(filter(None, names))),
            "since": entry.arrived_at,
            "progress": None,
            "unread": not is_request,
            "deskOnly": entry.tool.is_confidential(entry.draft.request),
            "session": session_id(session) if session else "",
        }

    def _session_row(self, session: Session, tr: Translate) -> Json:
        report, origin = session.report, self._hub.origin(session)
        who, turn = _who(origin), report.last_turn
        news = wording.news(tr, session) or who["branch"]
        detail = " · ".join(filter(None, (who["project"], who["machine"], wording.silence(tr, report), news)))
        # Use `hash`, because Python caches it for each string, so a long message is not rescanned for every list.
        shown = hash((origin.instruction, origin.said, turn and turn.message, self._hub.settings.current.quick_replies))
        obstacles = obstacle_to("reply", session), obstacle_to("stop", session)
        return who | {
            "id": session_id(session),
            "type": "session",
            "digest": digest_of(shown, report.state, turn and (turn.id, turn.changes), obstacles),
            "state": report.state,
            "kind": "",
            "title": one_line(origin.title) or who["host"],
            "detail": one_line(detail),
            "since": report.since,
            "progress": report.progress,
            "unread": session.is_unread,
            "deskOnly": False,
            "session": "",
        }


def _second_review(entry: Entry) -> Json | None:
    since = entry.draft.since() if isinstance(entry.draft, ReviewDraft) else None
    return export.since(since) if since else None


def _who(origin: Origin) -> Json:
    # Parse as a Windows path, which accepts both kinds of slash, because the project may be on any system.
    folder = PureWindowsPath(origin.project).name
    names = {"host": origin.host, "project": folder, "branch": origin.branch, "machine": origin.machine}
    color = project_colors(paths.project_colors_file()).deal(origin.project, origin.machine)
    return {**{field: one_line(name, 60) for field, name in names.items()}, "color": color}


def _context(origin: Origin, tr: Translate) -> list[Json]:
    lines = (tr("You"), origin.instruction), (one_line(origin.host, 60), origin.said)
    return [{"who": who, "text": export.words(text)} for who, text in lines if text.strip()]
