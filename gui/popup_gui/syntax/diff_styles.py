"""Computes syntax colours and word-level changes for diff rows. Both are slow, so call them on a worker thread."""

import re
from bisect import bisect_right
from difflib import SequenceMatcher
from itertools import accumulate

from popup_gui.syntax.highlight import Span, highlight
from popup_protocol.text.diff import CODE, Diff, Kind
from popup_protocol.text.visible import visible

Stretch = tuple[int, int]

_BATCH_ROWS = 200
# Give the lexer up to this many preceding rows too, because it colours everything wrongly if it starts inside a string.
_LEAD_ROWS = 600
_MOST_CHARACTERS = 60_000
_WORD = re.compile(r"[A-Za-z0-9_]+|\s+|‹U\+\w+›|.")
# Matches a run of removed rows followed by a run of added rows, in the bytes of `Diff.kinds`.
_CHANGE = re.compile(b"(\x02+)\x05?(\x01+)")
_MOST_WORDS = 150
# Each removed line is compared with this many added lines, to find the one that replaced it.
_CANDIDATES = 6
# Two lines count as versions of each other only if they share at least this fraction of their words.
_LEAST_LIKENESS = 0.5


def shown(diff: Diff, row: int) -> str:
    """Return the text that is drawn for a row. All offsets in this module refer to this text."""
    text = diff.texts[row]
    ends_in_return = text.endswith("\r") and not diff.continues(row + 1)
    return visible(text[:-1]) + "‹CR›" if ends_in_return else visible(text).replace("\n", "‹U+000A›")


def batch_of(diff: Diff, row: int) -> range:
    """Return the batch of rows that are styled together with this row. A batch never extends beyond one hunk."""
    first = _hunk_start(diff, row)
    first += (row - first) // _BATCH_ROWS * _BATCH_ROWS
    limit = min(first + _BATCH_ROWS, len(diff))
    ends = (diff.kinds.find(kind, row, limit) for kind in (Kind.HUNK, Kind.FILE))
    return range(first, min((end for end in ends if end >= 0), default=limit))


def syntax_colours(diff: Diff, batch: range) -> dict[int, list[Span]]:
    """Return the syntax colours of each row in a batch. The old and the new version of the code are lexed apart."""
    if (file := diff.file_at(batch.start)) is None:
        return {}
    start = _hunk_start(diff, batch.start)
    rows = range(start if batch.start - start <= _LEAD_ROWS else batch.start, batch.stop)
    if sum(len(diff.texts[row]) for row in rows) > _MOST_CHARACTERS:
        return {}
    found: dict[int, list[Span]] = {}
    has_removed = diff.kinds.find(Kind.REMOVED, batch.start, batch.stop) >= 0
    for other_side in (Kind.ADDED, Kind.REMOVED) if has_removed else (Kind.REMOVED,):
        side = [row for row in rows if diff.kinds[row] in CODE and diff.kinds[row] != other_side]
        texts = [shown(diff, row).removesuffix("‹CR›") for row in side]
        starts = [0, *accumulate(len(text) + 1 for text in texts)]
        found |= {row: [] for row in side if row in batch}
        for begin, end, ink in highlight("\n".join(texts), file_name=file.path):
            for index in range(bisect_right(starts, begin) - 1, bisect_right(starts, end - 1)):
                if side[index] in batch:
                    stop = min(end - starts[index], len(texts[index]))
                    found[side[index]].append(Span(max(0, begin - starts[index]), stop, ink))
    return found


def changed_words(diff: Diff, batch: range) -> dict[int, list[Stretch]]:
    """Return the ranges that differ between each removed line and the most similar added line, by row."""
    found: dict[int, list[Stretch]] = {}
    nearby = bytes(diff.kinds[(offset := max(0, batch.start - _BATCH_ROWS)) : batch.stop + _BATCH_ROWS])
    for change in _CHANGE.finditer(nearby):
        if change.end() + offset <= batch.start or change.start() + offset >= batch.stop:
            continue
        removed, added = (range(change.start(side) + offset, change.end(side) + offset) for side in (1, 2))
        words = {row: _WORD.findall(shown(diff, row)) for row in (*removed, *added)}
        for old in removed:
            likeness, new = max((_likeness(words[old], words[row]), -row) for row in added[:_CANDIDATES])
            if likeness >= _LEAST_LIKENESS:
                found[old], found[-new] = _differences(words[old], words[-new])
                if not (added := range(-new + 1, added.stop)):
                    break
    return found


def _hunk_start(diff: Diff, row: int) -> int:
    return max(diff.kinds.rfind(Kind.HUNK, 0, row), diff.kinds.rfind(Kind.FILE, 0, row)) + 1


def _likeness(old: list[str], new: list[str]) -> float:
    first, second = ({word for word in words if not word.isspace()} for words in (old, new))
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1


def _differences(old: list[str], new: list[str]) -> tuple[list[Stretch], list[Stretch]]:
    shorter = min(len(old), len(new))
    # A change of indentation is marked only if it is the only change.
    start = int(shorter > 0 and old[0].isspace() and new[0].isspace() and old[1:] != new[1:])
    head = next((at for at in range(start, shorter) if old[at] != new[at]), shorter)
    tail = next((at for at in range(shorter - head) if old[-1 - at] != new[-1 - at]), shorter - head)
    middles = old[head : len(old) - tail], new[head : len(new) - tail]
    edits = [(0, len(middles[0]), 0, len(middles[1]))]
    if max(map(len, middles)) <= _MOST_WORDS:
        matcher = SequenceMatcher(str.isspace, *middles, autojunk=False)
        edits = [(a, b, c, d) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]
    old_at, new_at = ([0, *accumulate(map(len, words))][head:] for words in (old, new))
    return (
        [(old_at[start], old_at[end]) for start, end, _, _ in edits if end > start],
        [(new_at[start], new_at[end]) for _, _, start, end in edits if end > start],
    )
