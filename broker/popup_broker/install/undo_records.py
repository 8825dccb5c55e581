"""Records for undoing our edits to hosts' files. They are stored in popup-mcp's data folder.

A record holds only the text that the edit replaced, because a full copy would include other servers' secrets.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from popup_broker.install.writing import remove_leftovers, write_keeping_identity
from popup_protocol.storage import paths
from popup_protocol.storage.files import delete

_VERSION = 1


class Record(NamedTuple):
    """Records the single range of text in which an edited file differs from the original."""

    edited_sha256: str
    # To undo, replace `edited[start:end]` with `replaced`. None means that the file did not exist.
    start: int
    end: int
    replaced: str | None

    def original(self, text: str | None) -> str | None:
        """Return the text from before the edit, or `text` unchanged if the file has been modified since."""
        if text is None or _sha256(text) != self.edited_sha256:
            return text
        return None if self.replaced is None else text[: self.start] + self.replaced + text[self.end :]


def load(path: Path) -> Record | None:
    try:
        fields = json.loads(_record_file(path).read_bytes())
        return Record(*(fields[name] for name in Record._fields)) if fields["version"] == _VERSION else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def keep(path: Path, original: str | None, edited: str) -> None:
    old = original or ""
    start = _shared_length(old, edited)
    tail = _shared_length(old[start:][::-1], edited[start:][::-1])
    replaced = None if original is None else old[start : len(old) - tail]
    record = Record(_sha256(edited), start, len(edited) - tail, replaced)
    fields = {"version": _VERSION, "path": str(path), **record._asdict()}
    remove_leftovers(_record_file(path))
    write_keeping_identity(_record_file(path), json.dumps(fields).encode())


def forget(path: Path) -> None:
    file = _record_file(path)
    remove_leftovers(file)
    delete(file)
    # Remove the folder, and then popup-mcp's data folder, if they are now empty.
    with suppress(OSError):
        file.parent.rmdir()
        paths.data_folder().rmdir()


def _record_file(path: Path) -> Path:
    return paths.data_folder() / "installs" / f"{hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]}.json"


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _shared_length(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (left, right) in pairs if left != right), min(len(one), len(other)))
