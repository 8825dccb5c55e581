"""The journal, from which a new GUI rebuilds the inbox. Each line is JSON that changes some fields of one entry.

No method raises, because a request must be shown and answered even when the disk is full or the file is damaged.
"""

import json
import logging
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import Base64Str, Field, ValidationError

from popup_gui.hub.drafts.attachments import Attached
from popup_gui.hub.entry import WINDOW, Consent, Entry
from popup_gui.hub.journal_file import JournalFile
from popup_gui.hub.journal_migration import OLD_VERSIONS, migrated
from popup_protocol.model import Model
from popup_protocol.storage.files import delete_folder
from popup_protocol.wire.messages import InteractionPayload, UiResponse

log = logging.getLogger(__name__)

_VERSION = 3
# Compact the journal when its size exceeds twice the size of its requests plus this many bytes.
_SLACK_BYTES = 4 << 20
# A request's texts of this length are saved in Base64. JSON's escapes can make a text six times larger, and writing
# that for megabytes would delay keyboard input.
_LONG_TEXT_CHARACTERS = 1 << 16
# `default=str` lets bytes be encoded. Losing them is harmless, because they occur only in a request's unknown fields.
to_json = json.JSONEncoder(separators=(",", ":"), default=str, skipkeys=True).encode


class Saved(Model):
    """One entry, after all of its lines have been applied. `Entry` explains the fields that have the same name."""

    uid: str
    machine: str
    broker: str
    payload: InteractionPayload
    # The request's long texts, which are left out of `payload` in the file.
    texts: dict[str, Base64Str] = Field(default_factory=dict)
    arrived_at: float
    deadline: float | None = None
    awaited: bool = True
    draft: dict[str, Any] = Field(default_factory=dict)
    # The parts of the entry's `Submission`.
    response: UiResponse | None = None
    files: tuple[Attached, ...] = ()
    answered_at: float = 0
    by: str = WINDOW
    answer_id: str = ""
    # True if an answer could still be undone when the entry was saved. The answer itself is then left out.
    held: bool = False
    consent: Consent = ""
    revision: int = 0
    words_from_elsewhere: str = ""
    lost_to: str = ""
    crashes: int = 0
    on_screen: bool = False
    focused: bool = False
    # Whether the GUI that showed the entry exited deliberately. If so, the exit does not count as a crash.
    handed_over: bool = False


@dataclass
class _Lines:
    """The data that the journal file holds for one entry."""

    # The entry's first line, which holds the request. It is cached as bytes, because re-encoding megabytes at each
    # compaction would delay keyboard input.
    first: bytes = b""
    # The current values of the fields that later lines have changed.
    later: dict[str, Any] = field(default_factory=dict)


class Journal:
    def __init__(self, file: JournalFile) -> None:
        self._file = file
        self._entries: dict[str, _Lines] = {}
        # The offset and length of each entry's lines, oldest first.
        self._spans: dict[str, list[tuple[int, int]]] = {}
        # Lines written by a newer release. This release cannot read them, but preserves them when it rewrites the file.
        self._foreign: list[str] = []
        self._size = 0
        # Set after a failed write. The file is then incomplete, so the next write must replace all of it.
        self._behind = False

    def load(self) -> list[Saved]:
        entries: dict[str, dict[str, Any]] = {}
        for change in self._changes():
            if change.get("removed"):
                entries.pop(change["uid"], None)
            else:
                entries.setdefault(change["uid"], {}).update(change)
        saved = []
        for uid, fields in entries.items():
            try:
                saved.append(entry := Saved.model_validate(fields))
                entry.payload.request.update(entry.texts)
                self._entries[uid] = _Lines(_line(uid, fields | {"version": _VERSION}))
            except ValidationError:
                log.warning("a damaged entry in the drafts file was dropped")
        self.compact()
        if not self._behind:
            delete_folder(self._file.old_requests_folder)
        return saved

    def save(self, entry: Entry, with_request: bool = False) -> None:
        """Write the entry's state and draft as one line, so that a crash keeps all of a transition or none of it."""
        submission = entry.submission
        if submission and submission.response.value and entry.tool.is_confidential(entry.draft.request):
            # The answer holds a secret, so save the entry as unanswered. After a crash the person is asked again.
            submission = None
        fields: dict[str, Any] = {
            "awaited": entry.awaited,
            "draft": entry.draft.snapshot(),
            "response": submission and submission.response.plain(),
            "files": [file.plain() for file in submission.files] if submission else [],
            "answered_at": submission.at if submission else 0,
            "by": submission.by if submission else WINDOW,
            "answer_id": submission.id if submission else "",
            "held": entry.held is not None,
            "consent": entry.consent,
            "revision": entry.revision,
            "words_from_elsewhere": entry.words_from_elsewhere,
            "lost_to": entry.lost_to,
            "crashes": entry.crashes,
        }
        if not with_request:
            self.change(entry.uid, **fields)
            return
        fields |= entry.sender._asdict()
        fields |= {**_packed(entry.payload), "arrived_at": entry.arrived_at, "deadline": entry.deadline}
        lines = self._entries.setdefault(entry.uid, _Lines())
        lines.first = _line(entry.uid, fields)
        lines.later = {name: value for name, value in lines.later.items() if name not in fields}
        self._append(entry.uid, lines.first)

    def change(self, uid: str, **fields: Any) -> None:
        """Update some fields of a saved entry. `fields` maps field names of `Saved` to JSON-compatible values."""
        if lines := self._entries.get(uid):
            lines.later.update(fields)
            self._append(uid, _line(uid, fields))

    def remove(self, uid: str) -> None:
        """Remove the entry and wipe its text now, because the file remains as long as it holds other entries."""
        self._entries.pop(uid, None)
        self._append(uid, _line(uid, {"removed": True}))
        # Overwrite the entry's lines in place, which is cheaper than rewriting the file and works on a full disk. Wipe
        # the oldest line first, so that a crash partway through cannot restore an earlier state.
        if spans := self._spans.pop(uid, None):
            try:
                self._file.blank(spans)
            except OSError as error:
                self._fell_behind(error)

    def keep_lines_for(self, copy: str, of: str) -> None:
        """Call this after copying an entry. If the copy could not be saved, the original's lines must stand in for it.

        Those lines are then wiped when the copy is removed, instead of when the original is.
        """
        if self._behind:
            self._spans[copy] = self._spans.pop(of, [])

    def compact(self) -> None:
        """Rewrite the file with at most two lines for each entry."""
        data = bytearray("".join(f"{line}\n" for line in self._foreign).encode())
        spans = {}
        for uid, lines in self._entries.items():
            own = lines.first + b"\n" + _line(uid, lines.later) if lines.later else lines.first
            spans[uid] = [(len(data), len(own))]
            data += own + b"\n"
        try:
            self._file.replace(bytes(data))
        except OSError as error:
            self._fell_behind(error)
            return
        self._spans = spans
        self._size = len(data)
        self._behind = False

    def _changes(self) -> Iterator[dict[str, Any]]:
        try:
            text = self._file.read().decode("utf-8", "replace")
        except OSError as error:
            log.warning("could not read the drafts: %s", error)
            return
        for line in text.split("\n"):
            try:
                change = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(change, dict) and change.get("version") not in (*OLD_VERSIONS, _VERSION):
                self._foreign.append(line)
            elif isinstance(change, dict) and isinstance(change.get("uid"), str):
                yield migrated(change, self._file.old_requests_folder) if change["version"] in OLD_VERSIONS else change

    def _append(self, uid: str, line: bytes) -> None:
        if self._behind or not self._entries or self._is_bloated():
            self.compact()
            return
        try:
            offset = self._file.append(line + b"\n")
        except OSError as error:
            self._fell_behind(error)
            return
        if offset != self._size:
            # Something else changed or deleted the file, so the recorded offsets are wrong. Rewrite it.
            self._spans.clear()
            self.compact()
            return
        self._spans.setdefault(uid, []).append((offset, len(line)))
        self._size += len(line) + 1

    def _is_bloated(self) -> bool:
        if self._size <= _SLACK_BYTES:
            return False
        return self._size > 2 * sum(len(lines.first) for lines in self._entries.values()) + _SLACK_BYTES

    def _fell_behind(self, error: OSError) -> None:
        if not self._behind:
            log.warning("drafts are not being saved: %s", error)
        self._behind = True


def _packed(payload: InteractionPayload) -> dict[str, Any]:
    """Return the journal's fields for a payload. Its long texts go into a field of their own, in Base64."""
    texts = {
        name: b64encode(value.encode()).decode()
        for name, value in payload.request.items()
        if isinstance(value, str) and len(value) >= _LONG_TEXT_CHARACTERS
    }
    return {"payload": payload.plain() | {"request": payload.request | dict.fromkeys(texts, "")}, "texts": texts}


def _line(uid: str, fields: dict[str, Any]) -> bytes:
    return to_json({"version": _VERSION, "uid": uid, **fields}).encode()
