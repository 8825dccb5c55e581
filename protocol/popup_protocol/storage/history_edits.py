"""Removes entries from the history. These functions block on the disk and on a lock, so keep them off the Qt thread.

An entry is overwritten in place with spaces, which works on a full disk and leaves no copy behind. The file stays valid
JSON Lines, because JSON ignores spaces around a value.
"""

import math
import os
import re
import shutil
import time
from contextlib import suppress
from functools import partial
from typing import IO, NamedTuple

from popup_protocol.storage import paths
from popup_protocol.storage.files import append_line, delete_folder, replacing, when_not_in_use
from popup_protocol.storage.history import lock, parse
from popup_protocol.storage.history_search import Found, Query, search

_DAY_SECONDS = 86400
_CHUNK_BYTES = 1 << 20
# Pruning stops after this many consecutive unexpired entries. Stopping at the first would be unsafe, because its
# timestamp may be wrong.
_YOUNG_IN_A_ROW = 1000
_TIME = re.compile(rb'"time": ?(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)[,}]')


class Erased(NamedTuple):
    """The position and bytes of a deleted entry, which `restore` needs to undo the deletion."""

    offset: int
    data: bytes


def delete(found: Found) -> Erased | None:
    """Erase one entry, and return the data needed to restore it. Return None if the entry no longer exists."""
    if found.record.kind == "request-review":
        # Also delete the texts saved for comparing repeated reviews, because they include this entry's content.
        delete_folder(paths.reviews_folder())
    if not paths.history_file().exists():
        return None
    with lock(), _open() as file:
        place = _locate(file, found)
        if place is None:
            return None
        start, end = place.offset, place.offset + place.size
        # Erase one newline too, because a blank line would break scripts that parse each line as JSON.
        if start and _read(file, start - 1, 1) == b"\n":
            start -= 1
        else:
            file.seek(end)
            rest_of_line = file.readline()
            if rest_of_line.isspace() and file.read(1):
                end += len(rest_of_line)
        erased = Erased(start, _read(file, start, end - start))
        _blank(file, start, end)
        return erased


def restore(erased: Erased) -> None:
    """Undo a deletion, appending the entry if its old position is gone. Undo deletions in reverse order."""
    with lock():
        with suppress(FileNotFoundError), _open() as file:
            if _read(file, erased.offset, len(erased.data)) == b" " * len(erased.data):
                file.seek(erased.offset)
                file.write(erased.data)
                return
        append_line(paths.history_file(), erased.data.strip().decode())


def clear() -> None:
    delete_folder(paths.reviews_folder())
    with suppress(FileNotFoundError), lock():
        with _open() as file:
            file.truncate(0)
        # Delete the emptied file, unless it is a symbolic link or another process has it open on Windows.
        if not paths.history_file().is_symlink():
            with suppress(PermissionError):
                paths.history_file().unlink()


def keep_only(days: int) -> None:
    with suppress(FileNotFoundError), lock(), _open() as file:
        expired = _expired(file, time.time(), days)
        for start, end in expired:
            # Keep the final newline, so that the next entry still starts on its own line.
            _blank(file, start, end - 1)
        if expired:
            file.flush()
            _close_gaps(file, expired)


def _open() -> IO[bytes]:
    """Open the file for editing. The caller holds the lock."""
    path = paths.history_file().resolve(strict=True)
    # Delete temporary copies left by an interrupted prune, because they may hold the text being deleted.
    for copy in path.parent.glob(f".{path.name}.*"):
        when_not_in_use(partial(copy.unlink, missing_ok=True))
    # Use a large buffer. With a small one, this thread would take the GIL so often that the window would stutter.
    return path.open("r+b", buffering=_CHUNK_BYTES)


def _locate(file: IO[bytes], found: Found) -> Found | None:
    record = found.record
    if parse(_read(file, found.offset, found.size)) == record:
        return found
    # Search for the entry again, because pruning has moved it within the file.
    query = Query(tuple(record.topic.split()[:8]), host=record.host, outcome=record.outcome)
    return next((other for batch in search(query) for other in batch if other.record == record), None)


def _expired(file: IO[bytes], now: float, days: int) -> list[tuple[int, int]]:
    """Return the start and end offsets of each run of lines that are more than `days` days old.

    A line that is damaged or dated in the future expires together with the next line that has a valid time.
    """
    runs: list[tuple[int, int]] = []
    start = end = young = 0
    for line in file:
        end += len(line)
        written = float(match[1]) if (match := _TIME.search(line)) else math.inf
        if written > now + _DAY_SECONDS:
            continue
        if written < now - days * _DAY_SECONDS:
            runs.append((runs.pop()[0] if runs and runs[-1][1] == start else start, end))
            young = 0
        elif (young := young + 1) == _YOUNG_IN_A_ROW:
            break
        start = end
    return runs


def _close_gaps(old: IO[bytes], gaps: list[tuple[int, int]]) -> None:
    with replacing(paths.history_file()) as new:
        old.seek(0)
        for start, end in gaps:
            while data := old.read(min(_CHUNK_BYTES, start - old.tell())):
                new.write(data)
            old.seek(end)
        shutil.copyfileobj(old, new, _CHUNK_BYTES)
        # Sync before the rename, or a power cut could leave an empty file in place of the history.
        new.flush()
        os.fsync(new.fileno())
        # Windows refuses to replace a file that is open.
        old.close()


def _read(file: IO[bytes], offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


def _blank(file: IO[bytes], start: int, end: int) -> None:
    file.seek(start)
    for offset in range(start, end, _CHUNK_BYTES):
        file.write(b" " * min(_CHUNK_BYTES, end - offset))
