"""Turns history records into text in the window's language. The records themselves are always stored in English."""

import re
from datetime import date

from popup_gui.look.tokens import Color
from popup_protocol.language import Translate
from popup_protocol.sessions import REPLY_KIND, TURN_KIND
from popup_protocol.storage.history import Outcome, Record, Said, Syntax, Word, as_text
from popup_protocol.text import inline
from popup_protocol.text.formats import format_of
from popup_protocol.text.visible import one_line

_HEADING_MARK = re.compile(r"^#{1,6} +")
# A row of the list uses only this much of an entry's text, because an entry can hold megabytes.
_ROW_CHARACTERS = 300
_ROW_PARTS = 40

_INKS: dict[Outcome, Color] = {
    "answered": Color.GREEN_TEXT,
    "confirmed": Color.GREEN_TEXT,
    "declined": Color.RED_TEXT,
    "withdrawn": Color.ORANGE_TEXT,
    "timeout": Color.ORANGE_TEXT,
    "error": Color.RED_TEXT,
}
# Maps a request's kind and outcome to a label such as "approved", for records that do not store that label.
_IMPLIED_DECISIONS: dict[tuple[str, Outcome], Word] = {
    ("request-review", "confirmed"): "approved",
    ("request-review", "declined"): "changes requested",
    ("host-permission", "confirmed"): "allowed once",
    ("host-permission", "declined"): "denied",
}


def outcome_names(tr: Translate) -> dict[Outcome, str]:
    return {
        "answered": tr("Answered"),
        "confirmed": tr("Confirmed"),
        "declined": tr("Declined"),
        "cancelled": tr("Cancelled"),
        "withdrawn": tr("Withdrawn"),
        "timeout": tr("Timed out"),
        "error": tr("Failed"),
        "shown": tr("Notice"),
    }


def outcome(tr: Translate, record: Record) -> str:
    """Return a label for the decision that was sent, or else for how the request ended."""
    if record.kind == REPLY_KIND:
        return tr("Your reply")
    if record.kind == TURN_KIND and record.outcome == "shown":
        return tr("Turn ended")
    decision = record.said[0].word if record.said else _IMPLIED_DECISIONS.get((record.kind, record.outcome))
    if decision and record.outcome in ("confirmed", "declined"):
        return _word_names(tr)[decision]
    return outcome_names(tr)[record.outcome]


def outcome_ink(record: Record) -> Color:
    return _INKS.get(record.outcome, Color.SECONDARY)


def answer(tr: Translate, record: Record) -> str:
    """Return the whole answer, with fixed words such as "approved" translated."""
    return as_text(record.said, _word_names(tr)) if record.said else record.answer


def answer_beside_outcome(tr: Translate, record: Record) -> str:
    return as_text(_beside_outcome(record), _word_names(tr))


def answer_line(tr: Translate, record: Record) -> str:
    """Return one line with what the person chose and typed, leaving out the questions."""
    names = _word_names(tr)
    texts = (part.text[:_ROW_CHARACTERS] or names[part.word] for part in _beside_outcome(record)[:_ROW_PARTS])
    return one_line(" · ".join(line for text in texts for line in text.split("\n") if line.strip()))


def syntax_of(record: Record) -> Syntax:
    if record.syntax:
        return record.syntax
    if record.kind == "request-review":
        return format_of(record.question)
    return "code" if record.kind == "host-permission" else "markdown"


def question_line(record: Record) -> str:
    """Return a one-line summary of the question: the first line of each paragraph, without Markdown marks."""
    if syntax_of(record) == "code":
        return one_line(record.question[:_ROW_CHARACTERS])
    paragraphs = record.question[:_ROW_CHARACTERS].split("\n\n")
    lines = (_HEADING_MARK.sub("", paragraph.strip().partition("\n")[0]) for paragraph in paragraphs)
    words = ("".join(run.text for run in inline.parse(line)) for line in lines if not line.startswith("```"))
    return one_line(" · ".join(filter(None, words)))


def day_of(record: Record) -> date | None:
    return when.date() if (when := record.local_time) else None


def day_name(tr: Translate, record: Record) -> str:
    if (day := day_of(record)) is None:
        return tr("No date")
    weekdays = tr("Monday Tuesday Wednesday Thursday Friday Saturday Sunday").split()
    months = tr("January February March April May June July August September October November December").split()
    whole = tr("{weekday}, {day} {month} {year}").format(
        weekday=weekdays[day.weekday()], day=day.day, month=months[day.month - 1], year=day.year
    )
    return {0: tr("Today"), 1: tr("Yesterday")}.get((date.today() - day).days, whole)


def clock(record: Record) -> str:
    return f"{when:%H:%M}" if (when := record.local_time) else ""


def _beside_outcome(record: Record) -> tuple[Said, ...]:
    """Return the parts of the answer, except the decision, which the outcome label already shows."""
    if not record.said:
        return (Said(text=record.answer),) if record.answer else ()
    return record.said[1:] if record.said[0].word and record.outcome in ("confirmed", "declined") else record.said


def _word_names(tr: Translate) -> dict[Word, str]:
    return {
        "": "",
        "confirmed": tr("Confirmed"),
        "declined": tr("Declined"),
        "approved": tr("Approved"),
        "changes requested": tr("Changes requested"),
        "allowed once": tr("Allowed"),
        "always allowed": tr("Always allowed"),
        "denied": tr("Denied"),
        "(skipped)": tr("(skipped)"),
        "(secret)": tr("(secret)"),
    }
