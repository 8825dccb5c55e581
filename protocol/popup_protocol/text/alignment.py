"""Aligns two versions of a plan, or two diffs of one file, to find which lines were kept, added or removed."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from popup_protocol.text.diff import CODE, ROW_CHARACTERS, Diff, Kind
from popup_protocol.text.matching import Match, matches

# Used in place of a row number when a version does not have the line.
NO_ROW = -1
# Marks a line that is not code, such as a commit message, and is the same in both versions.
SAME_TEXT = 10
# Marks a line that both diffs remove.
STILL_REMOVED = 11
UNCHANGED = (Kind.CONTEXT, SAME_TEXT, STILL_REMOVED)

# Match at most this many lines at a time, so that no single call holds the GIL for long.
_WINDOW_LINES = 20_000
_MOST_SAMPLED_ROWS = 5000
_REVERSED: dict[int, int] = {Kind.ADDED: Kind.REMOVED, Kind.REMOVED: Kind.ADDED, Kind.CONTEXT: Kind.CONTEXT}
_ADDED_THEN_REMOVED = re.compile(b"\x01+(\x02*)")
_ALL_ADDED = bytes.maketrans(bytes([Kind.CONTEXT]), bytes([Kind.ADDED]))
_APPLIED = bytes.maketrans(bytes([Kind.ADDED, Kind.REMOVED]), bytes([Kind.CONTEXT, STILL_REMOVED]))


class Version:
    """One version of a review, seen as changes to a base text. A plan adds all of its lines to an empty base."""

    def __init__(self, diff: Diff, is_plan: bool = False, is_applied: bool = False) -> None:
        """If `is_applied` is set, treat the diff as already committed, so that its result is the base."""
        self.diff = diff
        self.kinds = diff.kinds.translate(_ALL_ADDED if is_plan else _APPLIED if is_applied else None)
        self.base = diff.new if is_applied else diff.old

    def text(self, row: int) -> str:
        """Return the whole line that starts in this row. A long line spans several rows."""
        diff = self.diff
        text = diff.texts[row]
        if len(text) == ROW_CHARACTERS and diff.continues(row + 1):
            return "".join(diff.texts[part] for part in range(row, diff.rows_of(diff.lines[row]).stop))
        return text

    def token(self, row: int) -> str:
        """Return the key by which rows are matched. A base line has the same key whether it is kept or removed."""
        return "=+="[self.kinds[row]] + self.text(row) if self.kinds[row] in CODE else f" {self.text(row)}"

    def lines_in(self, stretches: Iterable[range]) -> "array[int]":
        """Return the first row of each line in these ranges, skipping hunk headers."""
        rows, skipped = array("i"), (Kind.HUNK, STILL_REMOVED)
        for stretch in stretches:
            rows.extend(row for row in stretch if self.kinds[row] not in skipped and not self.diff.continues(row))
        return rows

    def hunks(self, rows: range) -> Iterator[range]:
        start = rows.start
        while start < rows.stop:
            end = self.kinds.find(Kind.HUNK, start + 1, rows.stop)
            yield range(start, start := rows.stop if end < 0 else end)

    def base_lines(self, rows: range) -> dict[int, int]:
        """Map each line number of the unchanged file to its row in the diff. Only the first rows are read."""
        sampled = reversed(rows[:_MOST_SAMPLED_ROWS])
        return {self.base[row]: row for row in sampled if self.base[row]}


class Steps:
    """The aligned lines of two versions. Parallel arrays hold each line's kind of change and its row in each."""

    def __init__(self) -> None:
        self.kinds = bytearray()
        self.before = array("i")
        self.after = array("i")

    def add(self, kind: int, before: int, after: int) -> None:
        self.kinds.append(kind)
        self.before.append(before)
        self.after.append(after)

    def put_removals_first(self) -> None:
        """Move removed lines before added ones, as in any diff. A reverted change has them the other way round."""
        for start, end in (run.span() for run in _ADDED_THEN_REMOVED.finditer(bytes(self.kinds)) if run[1]):
            middle = self.kinds.index(Kind.REMOVED, start)
            # Swap only if the newer version has none of the removed lines, because its rows must stay in order.
            if self.after[middle:end].count(NO_ROW) == end - middle:
                self.kinds[start:end] = self.kinds[middle:end] + self.kinds[start:middle]
                for rows in (self.before, self.after):
                    rows[start:end] = rows[middle:end] + rows[start:middle]


def shared_base(old: Version, old_rows: range, new: Version, new_rows: range) -> list[int] | None:
    """Find the base lines that both versions show, and return their rows in the old version.

    Return None if any such line has different text in the two versions.
    """
    first, second = old.base_lines(old_rows), new.base_lines(new_rows)
    shared = first.keys() & second.keys()
    agree = all(old.text(first[number]) == new.text(second[number]) for number in shared)
    return [first[number] for number in shared] if agree else None


def repeats_most(old: Version, old_rows: range, new: Version, new_rows: range) -> bool:
    """Whether the new version also makes at least half of the old version's changes, as it does after a rebase."""
    first, second = (
        {(side.kinds[row], side.text(row)) for row in side.lines_in([rows]) if side.kinds[row] != Kind.CONTEXT}
        for side, rows in ((old, old_rows), (new, new_rows))
    )
    return 2 * len(first & second) >= len(first)


def align(old: Version, old_rows: range, new: Version, new_rows: range, has_same_base: bool) -> Steps:
    """Align two versions. With a shared base, compare only overlapping hunks, so that distant lines never match."""
    steps = Steps()
    groups = _overlapping(old, old_rows, new, new_rows) if has_same_base else None
    for old_hunks, new_hunks in groups or [([old_rows], [new_rows])]:
        before, after = old.lines_in(old_hunks), new.lines_in(new_hunks)
        old_from = new_from = 0
        for old_to, new_to in _matches(old, before, new, after):
            if old_from < old_to or new_from < new_to:
                _add_unmatched(steps, old, before[old_from:old_to], new, after[new_from:new_to], has_same_base)
            if old_to < len(before):
                steps.add(_fate(old.kinds[before[old_to]], new.kinds[after[new_to]]), before[old_to], after[new_to])
            old_from, new_from = old_to + 1, new_to + 1
    steps.put_removals_first()
    return steps


def _add_unmatched(
    steps: Steps, old: Version, before: Sequence[int], new: Version, after: Sequence[int], has_same_base: bool
) -> None:
    """Add the lines that only one version has. A context line is a change only if the other version replaces it."""
    have_context = (
        any(side.kinds[row] == Kind.CONTEXT for row in rows) for side, rows in ((old, before), (new, after))
    )
    is_replaced = not has_same_base and all(have_context)
    for row in before:
        is_gone = is_replaced and old.kinds[row] == Kind.CONTEXT
        steps.add(Kind.REMOVED if is_gone else _REVERSED.get(old.kinds[row], Kind.REMOVED), row, NO_ROW)
    for row in after:
        steps.add(Kind.ADDED if is_replaced and new.kinds[row] == Kind.CONTEXT else new.kinds[row], NO_ROW, row)


def _fate(old_kind: int, new_kind: int) -> int:
    """Return the kind of change for a line that appears in both versions."""
    if new_kind not in CODE:
        return SAME_TEXT
    if old_kind == Kind.REMOVED:
        return STILL_REMOVED if new_kind == Kind.REMOVED else Kind.ADDED
    return Kind.REMOVED if new_kind == Kind.REMOVED else Kind.CONTEXT


def _matches(old: Version, before: "array[int]", new: Version, after: "array[int]") -> Iterator[Match]:
    """Yield the index pairs of matching lines, then (len(before), len(after)) as a sentinel."""

    def count_equal(pairs: Iterable[tuple[int, int]], most: int) -> int:
        differing = (at for at, (a, b) in enumerate(islice(pairs, most)) if old.token(a) != new.token(b))
        return next(differing, most)

    shorter = min(len(before), len(after))
    head = count_equal(zip(before, after, strict=False), shorter)
    tail = count_equal(zip(reversed(before), reversed(after), strict=False), shorter - head)
    yield from ((at, at) for at in range(head))
    old_at = new_at = head
    while old_at < len(before) - tail and new_at < len(after) - tail:
        first = before[old_at : min(old_at + _WINDOW_LINES, len(before) - tail)]
        second = after[new_at : min(new_at + _WINDOW_LINES, len(after) - tail)]
        found = matches([old.token(row) for row in first], [new.token(row) for row in second])
        yield from ((old_at + a, new_at + b) for a, b in found)
        # Start the next batch after the last match, or after this whole batch if that match is in its first half.
        is_far = found and max(found[-1]) >= _WINDOW_LINES // 2
        old_step, new_step = (found[-1][0] + 1, found[-1][1] + 1) if is_far else (len(first), len(second))
        old_at, new_at = old_at + old_step, new_at + new_step
    yield from ((len(before) - left, len(after) - left) for left in range(tail, -1, -1))


def _overlapping(
    old: Version, old_rows: range, new: Version, new_rows: range
) -> list[tuple[list[range], list[range]]] | None:
    """Group both versions' hunks by overlap in the base. Return None if line numbers are missing or out of order."""
    placed = []
    for side, (version, rows) in enumerate(((old, old_rows), (new, new_rows))):
        spans = []
        for hunk in version.hunks(rows):
            numbers = version.base[hunk.start : hunk.stop]
            spans.append((next(filter(None, numbers), 0), max(numbers), side, hunk.start, hunk.stop))
        if not all(span[0] for span in spans) or any(a[0] > b[0] for a, b in pairwise(spans)):
            return None
        placed += spans
    groups: list[tuple[list[range], list[range]]] = []
    reach = -1
    for first, last, side, start, stop in sorted(placed):
        if first > reach + 1:
            groups.append(([], []))
        groups[-1][side].append(range(start, stop))
        reach = max(reach, last)
    return groups
