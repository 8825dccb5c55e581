"""The history: one JSON line for each outcome, oldest first, read from the end so that its length costs nothing."""

import json
import logging
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import ValidationError

from popup_protocol import paths
from popup_protocol.model import Model, Text
from popup_protocol.stored.files import append_line, replacing

log = logging.getLogger(__name__)

Outcome = Literal["answered", "confirmed", "declined", "cancelled", "withdrawn", "timeout", "error", "shown"]
_BLOCK_BYTES = 1 << 18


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

    def holds(self, words: Sequence[str]) -> bool:
        fields = (self.topic, self.host, self.project, self.machine, self.outcome, self.question, self.answer)
        text = "\n".join(fields).casefold()
        return all(word.casefold() in text for word in words)


def append(record: Record) -> None:
    try:
        append_line(paths.history_file(), record.model_dump_json())
    except OSError as error:
        log.warning("could not add to the history: %s", error)


def search(words: Sequence[str] = ()) -> Iterator[list[Record]]:
    """Records that hold all the words, newest first, in batches that each take little time and may be empty."""
    # Looking at the raw line first spares parsing the many that cannot match.
    raw_words = [json.dumps(word.casefold(), ensure_ascii=False)[1:-1] for word in words]
    for block in _blocks_backwards():
        lines = [line for line in reversed(block.split("\n")) if all(word in line.casefold() for word in raw_words)]
        yield [record for record in map(_parse, lines) if record and record.holds(words)]


def clear() -> None:
    paths.history_file().unlink(missing_ok=True)


def keep_only(days: int) -> None:
    path, cutoff = paths.history_file(), time.time() - days * 86400
    if not path.exists():
        return
    with path.open("rb") as old:
        expired_bytes = 0
        for line in old:
            record = _parse(line)
            if record and record.time >= cutoff:
                break
            if record:
                expired_bytes = old.tell()
    if expired_bytes:
        with replacing(path) as new, path.open("rb") as old:
            old.seek(expired_bytes)
            shutil.copyfileobj(old, new)


def _parse(line: str | bytes) -> Record | None:
    try:
        return Record.model_validate_json(line)
    except ValidationError:
        return None


def _blocks_backwards() -> Iterator[str]:
    """Runs of whole lines. The file is closed between them, since Windows cannot replace an open one."""
    end, partial = None, b""
    while end != 0:
        try:
            with paths.history_file().open("rb") as file:
                end = file.seek(0, os.SEEK_END) if end is None else end
                start = file.seek(max(0, end - _BLOCK_BYTES))
                block = file.read(end - start) + partial
        except FileNotFoundError:
            return
        end = start
        if start:
            partial, _, block = block.partition(b"\n")
        yield block.decode("utf-8-sig", "replace")
