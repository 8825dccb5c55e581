"""Finds what has changed in a diff or plan since its last review, and where that review's comments now belong.

Two diffs of a file are compared by their results: a line that the first added and the second does not is shown as
removed. `compare` is slow for a large text, so a view calls it on a worker.
"""

import re
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from popup_protocol.text.alignment import (
    NO_ROW,
    SAME_TEXT,
    STILL_REMOVED,
    UNCHANGED,
    Steps,
    Version,
    align,
    repeats_most,
    shared_base,
)
from popup_protocol.text.anchors import Place
from popup_protocol.text.diff import CODE, Diff, Kind
from popup_protocol.text.diff_headers import File

_CONTEXT_LINES = 3
_HASHES = re.compile(r"index (\w+)\.\.(\w+)(?: \d+)?")
_IS_CHANGE = bytes(kind not in UNCHANGED for kind in range(256))


class Excerpt(Diff):
    """The changes between two versions, as a diff. Only rows that exist in the newer version can be commented on."""

    def __init__(self) -> None:
        super().__init__("")
        # Each row's line number in the newer version. A row that the newer version lacks takes the next row's number.
        self.origins = array("I")

    def origin_of(self, row: int) -> int:
        return self.origins[row]

    def rows_from(self, line: int) -> range:
        return self.rows_of(self.lines[max(0, bisect_right(self.origins, line) - 1)])


class EarlierComment(NamedTuple):
    # The comment's original location in the diff, such as `pay/charge.py:19-20`.
    label: str
    text: str
    has_changed: bool
    # The line below which to show the comment when the whole newer version is displayed.
    line: int
    # The row below which to show the comment when only the changes are displayed.
    row: int


@dataclass
class Since:
    changes: Excerpt = field(default_factory=Excerpt)
    comments: list[EarlierComment] = field(default_factory=list)
    # Indexed by line number in the newer version: 1 if the line has changed.
    changed_lines: bytearray = field(default_factory=bytearray)
    changed_files: set[str] = field(default_factory=set)
    # The files that were marked as viewed, and have not changed.
    viewed: set[str] = field(default_factory=set)
    is_same: bool = True


class _Part(NamedTuple):
    """The rows under a file's heading, or the text between two files."""

    file: File | None
    rows: range


_ABSENT = _Part(None, range(0))
# A comment with the first and the last of its rows in the older version.
_Placed = tuple[Place, str, int, int]


def compare(old: Diff, new: Diff, comments: Sequence[tuple[Place, str]], is_plan: bool) -> Since:
    """Compare two versions of a diff or plan. `comments` are those that the person made on the older version."""
    return _Comparison(old, new, is_plan).run(comments)


class _Comparison:
    def __init__(self, old: Diff, new: Diff, is_plan: bool) -> None:
        self._old, self._new = Version(old, is_plan), Version(new, is_plan)
        self._applied = Version(old, is_applied=True)
        self._is_plan = is_plan
        self._since = Since(changed_lines=bytearray(new.lines[-1] + 1 if len(new) else 0))
        self._excerpt = self._since.changes
        self._line_count = 0
        # The excerpt's file that rows are being added to.
        self._file: File | None = None
        # The last heading that `_hunk_name` found, and the row at which its search resumes.
        self._heading, self._searched = "", 0

    def run(self, comments: Sequence[tuple[Place, str]]) -> Since:
        old, new, excerpt = self._old.diff, self._new.diff, self._excerpt
        old_parts = dict(_parts(old))
        placed: dict[str, list[_Placed]] = {}
        for place, text in comments:
            key, first, last = _find(old, old_parts, place)
            placed.setdefault(key, []).append((place, text, first, last))
        for key, part in _parts(new):
            self._compare(old_parts.pop(key, _ABSENT), part, placed.pop(key, []))
        last_line = new.lines[-1] if len(new) else 1
        for key, (file, _) in old_parts.items():
            if file:
                self._since.is_same = False
                self._open_file(replace(file, change="dropped"), NO_ROW)
            self._stand_apart(placed.pop(key, []), last_line)
        self._stand_apart(placed.get("", []), last_line)
        excerpt.origins.extend([last_line + 1] * (len(excerpt) - len(excerpt.origins)))
        rows = range(len(excerpt))
        excerpt.source = "".join(excerpt.texts[row] + "\n" * (not excerpt.continues(row + 1)) for row in rows)
        return self._since

    def _compare(self, old: _Part, new: _Part, comments: list[_Placed]) -> None:
        old_remark, old_rows = _split_remark(self._old.diff, old)
        new_remark, new_rows = _split_remark(self._new.diff, new)
        version, has_same_base = self._base_of(old_remark, old_rows, new_remark, new_rows)
        # On another base, changes that the newer diff lacks may have been committed rather than undone. Unless it
        # repeats them, show all of its own changes.
        is_comparable = has_same_base or self._is_plan or repeats_most(version, old_rows, self._new, new_rows)
        steps = align(version, old_rows if is_comparable else range(0), self._new, new_rows, has_same_base)
        changes = steps.kinds.translate(_IS_CHANGE)
        has_new_heading = _heading_of(old, old_remark, old_rows) != _heading_of(new, new_remark, new_rows)
        # Treat a binary file without git's hashes as changed, because there is no way to compare it.
        has_new_heading |= bool(new.file and not new_rows and not _HASHES.search(new_remark) and "inary" in new_remark)
        if has_changed := has_new_heading or 1 in changes:
            self._since.is_same = False
            self._since.changed_files.update([new.file.path] if new.file else [])
        elif not comments:
            return
        self._file = None
        if new.file:
            self._open_file(new.file, new.file.row)
            if has_new_heading and new_remark:
                self._add(Kind.REMARK, new_remark, NO_ROW)
        spans = [_span(steps, first, last) for _, _, first, last in comments]
        stands = [_stand(steps, span) if span else -1 for span in spans]
        rows = self._add_steps(steps, version, _shown(changes, spans), set(stands))
        for (place, text, *_), span, stand in zip(comments, spans, stands, strict=True):
            is_changed = 1 in changes[span.start : span.stop] if span else has_changed
            start = new.file.row if new.file else new.rows.start
            at = _nearest_row(steps, stand, start) if span else start
            row = rows.get(stand, len(self._excerpt) - 1)
            self._since.comments.append(EarlierComment(_label(place), text, is_changed, self._new.diff.lines[at], row))

    def _base_of(self, old_remark: str, old_rows: range, new_remark: str, new_rows: range) -> tuple[Version, bool]:
        """Return the older version to compare against, and whether both versions have the same base.

        If the newer diff builds on the older one, the older one is treated as already committed.
        """
        old_hashes, new_hashes = _HASHES.search(old_remark), _HASHES.search(new_remark)
        if old_hashes and new_hashes:
            is_on_top = new_hashes[1] == old_hashes[2] != old_hashes[1]
            return (self._applied, True) if is_on_top else (self._old, new_hashes[1] == old_hashes[1])
        if self._is_plan or not old_rows:
            return self._old, False
        # If the second diff's base has lines that the first diff added, the first was committed in between.
        shared = shared_base(self._old, old_rows, self._new, new_rows)
        on_top = [] if shared else shared_base(self._applied, old_rows, self._new, new_rows) or []
        if any(self._old.kinds[row] == Kind.ADDED for row in on_top):
            return self._applied, True
        return self._old, shared is not None

    def _add_steps(self, steps: Steps, old: Version, shown: bytearray, wanted: set[int]) -> dict[int, int]:
        """Add the lines flagged in `shown` to the excerpt. Return the excerpt's row for each line index in `wanted`."""
        new, rows = self._new, {}
        # `shift` is the new line number minus the old one. `next_old` and `next_new` are the numbers expected next.
        shift = next_old = next_new = 0
        is_after_gap = True
        for step, kind in enumerate(steps.kinds):
            before, after = steps.before[step], steps.after[step]
            old_number = old.diff.new[before] if before != NO_ROW and kind != Kind.ADDED else 0
            new_number = new.diff.new[after] if after != NO_ROW else 0
            if kind == Kind.CONTEXT and (old_number or new_number):
                old_number, new_number = old_number or new_number - shift, new_number or old_number + shift
                shift = new_number - old_number
            elif kind == Kind.ADDED:
                new_number, shift = new_number or next_new, shift + 1
            elif kind == Kind.REMOVED:
                old_number, shift = old_number or next_old, shift - 1
            is_after_gap |= not shown[step] or 0 < next_new < new_number
            if shown[step] and kind != STILL_REMOVED:
                if is_after_gap and kind in CODE:
                    self._add(Kind.HUNK, f"@@ {self._hunk_name(_first_row(steps, step))}".rstrip(), NO_ROW)
                is_after_gap = False
                text = old.text(before) if after == NO_ROW else new.text(after)
                shown_kind = Kind(new.kinds[after] if kind == SAME_TEXT else kind)
                self._add(shown_kind, text, after, max(0, old_number), max(0, new_number))
                if after != NO_ROW and kind not in UNCHANGED:
                    self._since.changed_lines[new.diff.lines[after]] = 1
            next_old = old_number + 1 if old_number > 0 else next_old
            next_new = new_number + 1 if new_number > 0 else next_new
            if step in wanted:
                rows[step] = len(self._excerpt) - 1
        return rows

    def _hunk_name(self, row: int) -> str:
        """Return the heading or function name that encloses this row of the newer version."""
        diff = self._new.diff
        for above in range(self._searched, row + 1):
            if self._is_plan and diff.texts[above].startswith("#"):
                self._heading = diff.texts[above].lstrip("# ")
            elif diff.kinds[above] in (Kind.HUNK, Kind.FILE):
                self._heading = "".join(diff.texts[above].rsplit("@@", 1)[1:]).strip()
        self._searched = max(self._searched, row + 1)
        return "" if row == NO_ROW else self._heading[:200]

    def _open_file(self, file: File, row: int) -> None:
        start = len(self._excerpt)
        self._add(Kind.FILE, file.title, row)
        self._file = replace(file, row=start, end=start + 1, added=0, removed=0)
        self._excerpt.add_file(self._file)

    def _add(self, kind: Kind, text: str, row: int, old: int = 0, new: int = 0) -> None:
        """Add a line to the excerpt. `row` is its row in the newer version, or NO_ROW."""
        excerpt, newer = self._excerpt, self._new.diff
        self._line_count += 1
        excerpt.add(kind, text, self._line_count, old, new, stop=row != NO_ROW and bool(newer.stops[row]))
        excerpt.added += kind is Kind.ADDED
        excerpt.removed += kind is Kind.REMOVED
        if row != NO_ROW:
            excerpt.origins.extend([newer.lines[row]] * (len(excerpt) - len(excerpt.origins)))
        if self._file and kind is not Kind.FILE:
            self._file.end = len(excerpt)
            self._file.added += kind is Kind.ADDED
            self._file.removed += kind is Kind.REMOVED

    def _stand_apart(self, comments: list[_Placed], line: int) -> None:
        """Put these comments at the end, because their file or text no longer exists."""
        row = max(0, len(self._excerpt) - 1)
        self._since.comments += [EarlierComment(_label(place), text, True, line, row) for place, text, *_ in comments]


def _parts(diff: Diff) -> Iterator[tuple[str, _Part]]:
    """Yield each file, and each text between files, with a key that identifies it across versions."""
    seen: Counter[str] = Counter()
    end = 0
    for file in diff.files:
        # Number each occurrence of a path, because a series of commits can change the same file several times.
        seen[file.path] += 1
        key = f"{seen[file.path]} {file.path}"
        if end < file.row:
            yield f"before {key}" if end else "start", _Part(None, range(end, file.row))
        yield key, _Part(file, range(file.row + 1, end := file.end))
    if end < len(diff):
        yield "end" if end else "start", _Part(None, range(end, len(diff)))


def _find(diff: Diff, parts: dict[str, _Part], place: Place) -> tuple[str, int, int]:
    """Return the key of the part that holds this comment, and the comment's first and last row."""
    numbers, first_line = diff.old if place.side else diff.new, (place.quote or "").partition("\n")[0][:200]
    found = "", NO_ROW, NO_ROW
    for key, (file, rows) in parts.items():
        if (file.path if file else None) != place.file:
            continue
        if place.line:
            with suppress(ValueError):
                first = numbers.index(place.line, rows.start, rows.stop)
                return key, first, numbers.index(place.end_line or place.line, first, rows.stop)
        elif first_line and (row := next((row for row in rows if diff.texts[row].startswith(first_line)), -1)) >= 0:
            return key, row, row
        found = key, NO_ROW, NO_ROW
    return found


def _label(place: Place) -> str:
    return place.model_copy(update={"side": None}).label if place.file else ""


def _split_remark(diff: Diff, part: _Part) -> tuple[str, range]:
    """Split a file's rows into the header's extra details (such as mode and hashes) and the remaining rows."""
    rows = part.rows
    if part.file and rows and diff.lines[rows.start] == diff.lines[part.file.row]:
        end = diff.rows_of(diff.lines[rows.start]).stop
        return diff.joined(range(rows.start, end)), range(end, rows.stop)
    return "", rows


def _heading_of(part: _Part, remark: str, rows: range) -> tuple[str, ...]:
    """Return the header fields to compare between versions. Hashes count only if the file shows no lines."""
    if part.file is None:
        return ()
    said = (words for words in remark.split("  ·  ") if "mode" in words or not rows)
    return part.file.title, part.file.change, *said


def _span(steps: Steps, first: int, last: int) -> range:
    """Return the range of `steps` that covers the older version's rows `first` to `last`."""
    if first == NO_ROW:
        return range(0)
    try:
        ends = steps.before.index(first), steps.before.index(last)
    except ValueError:
        # The lines were removed by changes that have been committed since.
        return range(0)
    return range(min(ends), max(ends) + 1)


def _stand(steps: Steps, span: range) -> int:
    """Return the index in `steps` to show a comment below: its last line, or the line that replaced it."""
    kinds, start, end = steps.kinds, span[-1], span[-1]
    if kinds[start] != Kind.REMOVED:
        return start
    while start > 0 and kinds[start - 1] == Kind.REMOVED:
        start -= 1
    while end < len(kinds) and kinds[end] == Kind.REMOVED:
        end += 1
    stand = span[-1]
    for step in range(end, min(len(kinds), end + span.stop - start)):
        if kinds[step] != Kind.ADDED:
            break
        stand = step
    return stand


def _shown(changes: bytearray, spans: list[range]) -> bytearray:
    """Flag the aligned lines to show: changed lines, commented lines, and the context around them."""
    shown = bytearray(len(changes))
    runs = (run.span() for run in re.finditer(b"\1+", changes))
    for start, end in chain(runs, ((span.start, span.stop) for span in spans if span)):
        low, high = max(0, start - _CONTEXT_LINES), min(len(shown), end + _CONTEXT_LINES)
        shown[low:high] = b"\1" * (high - low)
    return shown


def _first_row(steps: Steps, step: int) -> int:
    """Return the newer version's row for the first change in the hunk that starts at `step`.

    If the newer version has no row for that change, return the preceding row.
    """
    return max(steps.after[step : step + _CONTEXT_LINES + 1])


def _nearest_row(steps: Steps, step: int, otherwise: int) -> int:
    """Return the newer version's row at `step`. If it has none, use the nearest row above, or else below."""
    near = chain(range(step, -1, -1), range(step, len(steps.after)))
    return next((steps.after[at] for at in near if steps.after[at] != NO_ROW), otherwise)
