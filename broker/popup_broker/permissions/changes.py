"""Works out how a tool call would change a file, given the file's current content."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from popup_broker.permissions import diffs
from popup_broker.permissions.diffs import Hunk

Effect = Literal["created", "changed", "replaced", "moved", "moved_onto", "deleted"]


class Change(NamedTuple):
    """The proposed change to one file."""

    path: Path
    effect: Effect
    hunks: list[Hunk]
    # For a move, the file's path before the move.
    source: Path | None = None
    # True if the change destroys content that the hunks do not show, as when a binary file is overwritten.
    hides_old_content: bool = False
    cell: int | None = None
    # True if the single hunk applies to every occurrence of its old text.
    repeats: bool = False


# A function that computes a change by reading the disk. It is called again whenever the file is modified.
Proposal = Callable[[], Change]


def edit(path: Path, old: str, new: str, everywhere: bool = False) -> Change:
    """Return the change that replaces `old` with `new` in a file. An empty `old` fills an empty or new file."""
    # Convert to LF, because hosts match text that way and restore the file's line endings afterwards.
    text = (diffs.text_in(path) or "").replace("\r\n", "\n")
    if not old and not text:
        return write(path, new)
    if not old or old not in text:
        return Change(path, "changed", [diffs.unplaced(old, new)], repeats=everywhere)
    # When text is deleted, hosts also delete the newline that follows it.
    piece = f"{old}\n" if not new and not old.endswith("\n") and f"{old}\n" in text else old
    return Change(path, "changed", diffs.replacement(text, piece, new, everywhere))


def notebook_edit(path: Path, cell_id: str, source: str, mode: str = "replace") -> Change:
    """Return the change to a Jupyter notebook's cell. `mode` is "replace", "delete" or "insert" (after the cell)."""
    number, old = _cell(path, cell_id)
    new = "" if mode == "delete" else source
    if mode == "insert":
        number, old = number and number + 1 if cell_id else 1, ""
    hunks = diffs.hunks(diffs.ended(old or ""), diffs.ended(new))
    return Change(path, "changed", hunks, hides_old_content=old is None, cell=number)


def from_diff(path: Path, diff: str, move_to: Path | None = None) -> Proposal:
    """Propose a change to one file, from the host's unified diff.

    The host has already computed the new content, and will write it even if the file changes meanwhile. So the diff is
    applied only once here, and each call of the proposal compares the result with the file's current text.
    """
    given = diffs.parsed(diff)
    first_seen = diffs.text_in(path) if exists(path) else ""
    content = None if first_seen is None else diffs.applied(first_seen, given)

    def look() -> Change:
        now = diffs.text_in(path) if exists(path) else ""
        is_compared = content is not None and now is not None
        hunks = diffs.hunks(now or "", content or "") if is_compared else given
        if move_to:
            return move(path, move_to, hunks)
        if not exists(path) and all(line[0] in "+\\" for hunk in hunks for line in hunk.lines):
            return Change(path, "created", hunks)
        if not is_compared and now != first_seen:
            return Change(path, "replaced", hunks, hides_old_content=True)
        # If no hunk could be parsed, flag hidden content, so that the edit does not appear to change nothing.
        return Change(path, "changed", hunks, hides_old_content=not given)

    return look


def write(path: Path, content: str) -> Change:
    old = diffs.text_in(path)
    effect: Effect = "replaced" if exists(path) else "created"
    return Change(path, effect, diffs.hunks(old or "", content), hides_old_content=old is None and exists(path))


def delete(path: Path) -> Change:
    old = diffs.text_in(path)
    return Change(path, "deleted", diffs.hunks(old or "", ""), hides_old_content=old is None)


def move(source: Path, target: Path, hunks: list[Hunk]) -> Change:
    if source == target:
        return Change(source, "changed", hunks)
    return Change(target, "moved_onto" if exists(target) else "moved", hunks, source, hides_old_content=exists(target))


def exists(path: Path) -> bool:
    """Whether the path exists. Assume that it does if it cannot be checked, as when permission is denied."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False
    except OSError:
        pass
    return True


def _cell(notebook: Path, cell_id: str) -> tuple[int | None, str | None]:
    """Return a cell's 1-based number and text, or (None, None). A cell with no id is `cell-0`, `cell-1` and so on."""
    try:
        # Raise the size limit, because images in the outputs make notebooks much larger than text files.
        cells = json.loads(diffs.text_in(notebook, 64 << 20) or "")["cells"]
        ids = [cell.get("id") for cell in cells]
        index = (ids if cell_id in ids else [f"cell-{index}" for index in range(len(ids))]).index(cell_id)
        return index + 1, "".join(cells[index]["source"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return None, None
