"""The drafts file: JSON lines, each changing some fields of one entry, from which a new GUI rebuilds the inbox.

Nothing here raises. A request must be shown and answered even when the disk is full or the file is damaged.
"""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from popup_protocol.model import Model
from popup_protocol.stored.files import append_line, write_whole
from popup_protocol.wire.messages import InteractionPayload, UiResponse

log = logging.getLogger(__name__)

_VERSION = 1
_SLACK_BYTES = 4 << 20


class Saved(Model):
    version: Literal[1] = 1
    uid: str
    machine: str
    broker: str
    payload: InteractionPayload
    arrived_at: float
    deadline: float | None = None
    awaited: bool = True
    draft: dict[str, Any] = Field(default_factory=dict)
    response: UiResponse | None = None
    answered_at: float = 0
    crashes: int = 0
    on_screen: bool = False
    # The GUI that had it on screen ended on purpose, so there is no crash to charge to it.
    handed_over: bool = False


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._entries: dict[str, dict[str, Any]] = {}
        # Lines that a later release wrote are kept for it.
        self._foreign: list[str] = []
        self._appended = 0
        self._compacted = 0
        self._behind = False

    def load(self) -> list[Saved]:
        for change in self._changes():
            self._apply(change)
        saved = []
        for uid, fields in list(self._entries.items()):
            try:
                saved.append(Saved.model_validate(fields))
            except ValidationError:
                log.warning("a damaged entry in the drafts file was dropped")
                del self._entries[uid]
        self._compact()
        return saved

    def change(self, uid: str, **fields: Any) -> None:
        """The fields are those of `Saved`, as plain data."""
        self._write({"version": _VERSION, "uid": uid, **fields})

    def remove(self, uid: str) -> None:
        self._write({"version": _VERSION, "uid": uid, "removed": True})

    def _changes(self) -> Iterator[dict[str, Any]]:
        try:
            text = self._path.read_text("utf-8-sig", "replace")
        except FileNotFoundError:
            return
        except OSError as error:
            log.warning("could not read the drafts: %s", error)
            return
        for line in text.split("\n"):
            try:
                change = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(change, dict) and change.get("version") != _VERSION:
                self._foreign.append(line)
            elif isinstance(change, dict) and isinstance(change.get("uid"), str):
                yield change

    def _apply(self, change: dict[str, Any]) -> None:
        if change.get("removed"):
            self._entries.pop(change["uid"], None)
        else:
            self._entries.setdefault(change["uid"], {}).update(change)

    def _write(self, change: dict[str, Any]) -> None:
        self._apply(change)
        if self._behind or not self._entries or self._appended > self._compacted + _SLACK_BYTES:
            self._compact()
            return
        line = _line(change)
        try:
            append_line(self._path, line)
            self._appended += len(line)
        except OSError as error:
            self._fell_behind(error)

    def _compact(self) -> None:
        text = "".join(f"{line}\n" for line in [*self._foreign, *map(_line, self._entries.values())])
        try:
            if text:
                write_whole(self._path, text)
            else:
                self._path.unlink(missing_ok=True)
            self._appended = 0
            self._compacted = len(text)
            self._behind = False
        except OSError as error:
            self._fell_behind(error)

    def _fell_behind(self, error: OSError) -> None:
        if not self._behind:
            log.warning("drafts are not being saved: %s", error)
        self._behind = True


def _line(change: dict[str, Any]) -> str:
    # A request's unknown fields can hold bytes, which nothing reads back.
    return json.dumps(change, separators=(",", ":"), default=str, skipkeys=True)
