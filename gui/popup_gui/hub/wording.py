"""Short descriptions of an agent's state, shared by the list, the tray, a session's page and the phone."""

import re
import time
from collections.abc import Iterable

from popup_gui.hub.agenda import Item, counts_of
from popup_gui.hub.sessions.session import Session
from popup_gui.hub.sessions.table import CUT_OFF, Sessions
from popup_protocol.language import Translate
from popup_protocol.sessions.report import EndedTurn, SessionReport
from popup_protocol.sessions.wording import activity_words
from popup_protocol.text import inline
from popup_protocol.text.visible import one_line

_LINE_MARK = re.compile(r"(?m)^(?:#{1,6}|[-*]) +")
_HEADING = re.compile(r"(?m)^(#{1,6} .*\w)$(?=\s+\S)")
_MINUTE = 60


def glimpse(markdown: str, limit: int = 120) -> str:
    """The beginning of a message as one line, without Markdown's marks."""
    # End each heading with a colon, or it would run into the sentence below it.
    lines = _LINE_MARK.sub("", _HEADING.sub(r"\1:", markdown.lstrip()[: limit * 2])).split("\n")
    words = " ".join("".join(run.text for run in inline.parse(line)) for line in lines if not line.startswith("```"))
    return one_line(words + "…" * (len(markdown) > limit * 2), limit)


def span(tr: Translate, seconds: float) -> str:
    minutes = int(seconds) // _MINUTE
    if minutes < 1:
        return tr("{count} s").format(count=max(0, int(seconds)))
    if minutes < 60:
        return tr("{count} min").format(count=minutes)
    hours = minutes // 60
    return tr("{count} h").format(count=hours) if hours < 48 else tr("{count} d").format(count=hours // 24)


def age(tr: Translate, since: float) -> str:
    seconds = time.time() - since
    return tr("now") if seconds < _MINUTE else span(tr, seconds)


def progress(tr: Translate, report: SessionReport) -> str:
    done, total = report.progress or (0, 0)
    return tr("{done} of {total}").format(done=done, total=total) if total else ""


def silence(tr: Translate, report: SessionReport) -> str:
    """Return a "Silent for …" label if a busy session has reported nothing for a minute, and otherwise "".

    Only hosts that do not report interruptions get the label, because their agent may have stopped unnoticed.
    """
    seconds = time.time() - report.heard_at
    is_doubtful = not report.is_certain and report.state in ("working", "waiting") and seconds >= _MINUTE
    return tr("Silent for {time}").format(time=span(tr, seconds)) if is_doubtful else ""


def doing(tr: Translate, report: SessionReport) -> str:
    """Describe what a working agent is doing. Include the duration if it is a minute or more."""
    if (activity := report.activity) is None:
        return tr("Working")
    words, seconds = one_line(activity_words(activity, tr), 120), time.time() - activity.since
    is_lasting = activity.since and seconds >= _MINUTE and report.is_certain
    return tr("{activity}, for {time}").format(activity=words, time=span(tr, seconds)) if is_lasting else words


def error(tr: Translate, turn: EndedTurn) -> str:
    return tr("Its host closed during this turn") if turn.id == CUT_OFF else turn.error


def news(tr: Translate, session: Session) -> str:
    """Return the status text for a session's row in the list."""
    report, turn = session.report, session.report.closing_turn
    match report.state:
        case "waiting" if session.waits_in_terminal:
            return tr("Waits in its terminal")
        case "waiting":
            return one_line(report.activity.subject, 120) if report.activity else ""
        case "working":
            return doing(tr, report)
        case "failed":
            return (turn and error(tr, turn)) or tr("Stopped with an error")
        case "stopped":
            return tr("Stopped by you")
    return glimpse(turn.message) if turn else ""


def quick_replies(tr: Translate, own: Iterable[str]) -> list[str]:
    """Return the quick replies to offer for an agent: the person's custom phrases, or else the defaults."""
    return [line for line in own if line.strip()] or [tr("Go on"), tr("Run the tests"), tr("Commit it")]


def shared_folder(tr: Translate, sessions: Sessions, session: Session) -> str:
    """The warning above a session's changes, if another agent has worked in its folder."""
    names = (sessions.name_of(other) or other.report.host_title for other in sessions.others_in_folder(session))
    others = ", ".join(dict.fromkeys(names))
    warning = tr("Some of these changes may be another agent's. Also in this folder: {names}")
    return warning.format(names=one_line(others)) if others else ""


def headline(tr: Translate, items: Iterable[Item]) -> tuple[str, str]:
    """Return two short texts: how many items need the person, and how many agents are working."""
    items = list(items)
    counts, turns = counts_of(items), sum(item.wants_person for item in items)
    if counts.waiting:
        first = tr("1 needs you") if counts.waiting == 1 else tr("{count} need you").format(count=counts.waiting)
    else:
        first = tr("Your turn: {count}").format(count=turns) if turns else tr("Nothing is waiting")
    return first, tr("{count} working").format(count=counts.working) if counts.working else ""
