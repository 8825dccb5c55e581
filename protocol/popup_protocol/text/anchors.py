"""Finds the file and lines that a review comment refers to. All views use it, so they report the same positions."""

from collections.abc import Iterable
from itertools import islice
from typing import Literal

from pydantic import PositiveInt

from popup_protocol.model import Model, Text
from popup_protocol.text.diff import CODE, Diff, Kind

# The first and last line of the reviewed text that a comment is on, counted from 1.
Lines = tuple[int, int]

MOST_QUOTE_CHARACTERS = 4000


class Place(Model):
    """The location of a review comment. `line` is None for a file without lines or a hunk without line numbers."""

    file: Text | None = None
    line: PositiveInt | None = None
    end_line: PositiveInt | None = None
    side: Literal["old"] | None = None
    quote: Text | None = None

    @property
    def position(self) -> tuple[object, ...]:
        """The file, lines and side of the comment, without the quoted text."""
        return self.file, self.line, self.end_line, self.side

    @property
    def label(self) -> str:
        """The location as a short string, such as `pay/charge.py:19-20`."""
        lines = "-".join(str(number) for number in (self.line, self.end_line) if number)
        where = f"{self.file}:{lines}" if self.file and lines else self.file or (lines and f"line {lines}")
        return f"{where or 'text'}{' (old)' if self.side else ''}"


def in_text(text: str, lines: Lines) -> Place:
    """Return the `Place` for these lines of a plan. Raise ValueError if they are out of range."""
    first, last = lines
    if not 1 <= first <= last <= text.count("\n") + 1:
        raise ValueError(f"the text has no lines {first} to {last}")
    start = start_of_line(text, first)
    quoted = text[start : start + 2 * MOST_QUOTE_CHARACTERS + 2].replace("\r\n", "\n").split("\n")[: last - first + 1]
    return Place(line=first, end_line=last if last > first else None, quote=_shortened("\n".join(quoted)))


def in_diff(diff: Diff, lines: Lines) -> Place:
    """Return the `Place` for these lines of a diff. Raise ValueError if one comment cannot cover them all.

    If the range has both removed and added lines, the line numbers and the quote come from the new file.
    """
    first, last = lines
    if not len(diff) or not 1 <= first <= last <= diff.lines[-1]:
        raise ValueError(f"the diff has no lines {first} to {last}")
    rows = range(diff.rows_of(first).start, diff.rows_of(last).stop)
    if not can_share_comment(diff, rows.start, diff.rows_of(last).start):
        raise ValueError(f"lines {first} to {last} of the diff are not in one file")
    file = diff.file_at(rows.start)
    path = file.path if file else None
    selected = diff.kinds[rows.start : rows.stop]
    is_old = Kind.REMOVED in selected and Kind.ADDED not in selected
    kinds = Kind.CONTEXT, Kind.REMOVED if is_old else Kind.ADDED
    counted = [row for row in rows if diff.kinds[row] in kinds]
    if not counted:
        return Place(file=path, quote=_quote(diff, rows, (Kind.TEXT,)) or None)
    numbers = diff.old if is_old else diff.new
    start, end = numbers[counted[0]], numbers[counted[-1]]
    return Place(
        file=path,
        line=start or None,
        end_line=end if 0 < start < end else None,
        side="old" if is_old else None,
        quote=_quote(diff, range(counted[0], counted[-1] + 1), (*kinds, Kind.HUNK)),
    )


def can_share_comment(diff: Diff, row: int, other: int) -> bool:
    """Whether both rows are in one file, and are both code or both not code."""
    same_sort = (diff.kinds[row] in CODE) == (diff.kinds[other] in CODE)
    return same_sort and diff.file_at(row) is diff.file_at(other) and diff.file_index(row) == diff.file_index(other)


def check_in_text(text: str, places: Iterable[Place]) -> None:
    """Raise ValueError if a place is not in the plan."""
    count = text.count("\n") + 1
    for place in places:
        if place.file or place.side or not (place.line or 1) <= (place.end_line or place.line or 1) <= count:
            raise ValueError("a comment is on a line that the text does not have")


def check_in_diff(diff: Diff, places: Iterable[Place]) -> None:
    """Raise ValueError if a place names a file or a line that the diff does not show."""
    rows: dict[str | None, list[slice]] = {None: []}
    end = 0
    for file in diff.files:
        rows[None].append(slice(end, file.row))
        rows.setdefault(file.path, []).append(slice(file.row, file.end))
        end = file.end
    rows[None].append(slice(end, len(diff)))
    shown: dict[tuple[str | None, str | None], set[int]] = {}
    for place in places:
        if place.file not in rows:
            raise ValueError("a comment is on a file that the diff does not have")
        key = place.file, place.side
        if key not in shown:
            column = diff.old if place.side else diff.new
            shown[key] = set().union(*(column[stretch] for stretch in rows[place.file]))
        named = [number for number in (place.line, place.end_line) if number]
        if not shown[key].issuperset(named) or named != sorted(named) or (place.end_line and not place.line):
            raise ValueError("a comment is on a line that the diff does not have")


def start_of_line(text: str, line: int) -> int:
    """Return the offset at which a line starts. Newlines are counted in blocks, which is fast even for megabytes."""
    block, position, left = 20_000, 0, line - 1
    while position < len(text) and (count := text.count("\n", position, position + block)) < left:
        position, left = position + block, left - count
    for _ in range(min(left, block)):
        position = text.find("\n", position) + 1 or len(text)
    return position


def _quote(diff: Diff, rows: range, kinds: tuple[Kind, ...]) -> str:
    wanted = (row for row in rows if diff.kinds[row] in kinds)
    return _shortened(diff.joined(islice(wanted, MOST_QUOTE_CHARACTERS + 1)))


def _shortened(quote: str) -> str:
    """Truncate a long quote. Nothing is lost, because the agent already has the full text."""
    return quote if len(quote) <= MOST_QUOTE_CHARACTERS else f"{quote[:MOST_QUOTE_CHARACTERS]}… (cut)"
