"""The history: one JSON line for each outcome, oldest first.

This module appends to the file, `history_search` reads it, and `history_edits` removes entries from it. All writers
take the same lock.
"""

import logging
from collections import deque
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from functools import partial
from operator import not_
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from popup_protocol.model import Model, Text
from popup_protocol.privacy import mask
from popup_protocol.storage import paths
from popup_protocol.storage.files import append_line, private_folder
from popup_protocol.storage.locks import Lock

log = logging.getLogger(__name__)

_LOCK_SECONDS = 60
# Longer entries are written on a thread, because masking their credentials would delay key presses.
_MOST_CHARACTERS_AT_ONCE = 100_000
# A single thread, so that queued entries are written in order.
_writer = ThreadPoolExecutor(1, "history")
_queued: deque[Future[bool]] = deque()

Outcome = Literal["answered", "confirmed", "declined", "cancelled", "withdrawn", "timeout", "error", "shown"]


# The fixed labels that popup-mcp itself puts into an answer. They are stored in English and translated when shown.
Word = Literal[
    "",
    "confirmed",
    "declined",
    "approved",
    "changes requested",
    "allowed once",
    "always allowed",
    "denied",
    "(skipped)",
    "(secret)",
]
# How the request's text is shown. A command or a diff must not be read as Markdown.
Syntax = Literal["markdown", "diff", "code"]


class Said(Model):
    """One part of an answer: a decision, a reply to one question, a comment, a note or a file's path."""

    # The question that this part answers.
    about: Text = Field("", exclude_if=not_)
    word: Word = Field("", exclude_if=not_)
    text: Text = Field("", exclude_if=not_)
    # Whether to put a blank line between this part of the answer and the previous one.
    apart: bool = Field(False, exclude_if=not_)

    @property
    def is_blank(self) -> bool:
        return not (self.word or self.text.strip())


def as_text(answer: Iterable[Said], names: Mapping[Word, str] | None = None) -> str:
    """Format an answer as plain text. `names` gives the translations of popup-mcp's own fixed labels."""
    text: list[str] = []
    for part in answer:
        if not part.is_blank:
            words = " ".join(filter(None, ((names or {}).get(part.word, part.word), part.text)))
            text += "\n\n" if part.apart else "\n", f"{part.about} → {words}" if part.about else words
    return "".join(text[1:])


class Record(Model):
    version: Literal[1] = 1
    time: float
    kind: Text
    topic: Text
    host: Text = ""
    project: Text = ""
    machine: Text = ""
    outcome: Outcome
    question: Text = ""
    # What the person chose and typed, whether or not it was sent.
    answer: Text = ""
    # The answer in structured form. If this is empty, the plain text in `answer` is shown instead.
    said: tuple[Said, ...] = Field((), exclude_if=not_)
    syntax: Syntax | Literal[""] = Field("", exclude_if=not_)
    # The name of the phone that answered, or "" if the answer was given in the window.
    device: Text = Field("", exclude_if=not_)

    @property
    def local_time(self) -> datetime | None:
        """The entry's time in the local zone, or None if the timestamp is out of range."""
        try:
            return datetime.fromtimestamp(self.time)
        except (OverflowError, OSError, ValueError):
            return None


def lock() -> Lock:
    """Return the write lock. It is next to the resolved file, because two data folders may symlink to one history."""
    return Lock(paths.history_file().resolve().with_name("history.lock"), _LOCK_SECONDS)


def append(record: Record) -> None:
    """Add an entry, with its credentials masked. This never waits for the lock, and never raises.

    If the entry is long or the lock is busy, a background thread writes it. The process waits for that thread on exit.
    """
    write = partial(_write, record, paths.history_file(), lock())
    is_short = len(record.question) + len(record.answer) <= _MOST_CHARACTERS_AT_ONCE
    while _queued and _queued[0].done():
        _queued.popleft()
    if _queued or not is_short or not write(0):
        _queued.append(_writer.submit(write, _LOCK_SECONDS))


def _write(record: Record, path: Path, held: Lock, seconds: float) -> bool:
    """Append the record under the lock. Return False if the lock was not acquired within `seconds`."""
    try:
        private_folder(path.parent)
        if not held.acquire(seconds):
            log.log(logging.WARNING if seconds else logging.DEBUG, "the history is locked by another writer")
            return False
        append_line(path, _masked(record).model_dump_json())
    except OSError as error:
        log.warning("could not add to the history: %s", error)
    finally:
        held.release()
    return True


def _masked(record: Record) -> Record:
    """Return a copy of the record with credentials masked. Answers are masked too, as they can quote an agent."""
    said = tuple(part.model_copy(update={"about": mask(part.about), "text": mask(part.text)}) for part in record.said)
    answer = as_text(said) if said else mask(record.answer)
    texts = {"topic": mask(record.topic), "question": mask(record.question)}
    return record.model_copy(update={**texts, "answer": answer, "said": said})


def parse(line: bytes) -> Record | None:
    """Parse one line of the history. Return None if it is damaged."""
    try:
        return Record.model_validate_json(line)
    except ValidationError:
        return None
