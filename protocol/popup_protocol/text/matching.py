"""Finds the lines that differ between two texts, in linear time.

`difflib` takes quadratic time on a repetitive file, and its remedy ("autojunk") reports such a file as wholly changed.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

# A line's index in the old text, and the index of the same line in the new text.
Match = tuple[int, int]

# Edit costs. A replacement costs less than a removal plus an addition, so that a changed line is shown in one place.
_ADD_OR_REMOVE, _REPLACE = 2, 3
# The highest edit cost that the first search, over the whole text, explores before it gives up.
_THOROUGH = 360
# The highest edit cost that each fallback search, over one part of the text, explores.
_QUICK = 48


def matches(old: Sequence[str], new: Sequence[str]) -> list[Match]:
    """Return the (old index, new index) pair of each unchanged line, in order."""
    if (found := _evident(old, new)) is not None:
        return found
    found, end = _cheapest(old, new, (0, 0), _THOROUGH)
    if end == (len(old), len(new)):
        return found
    found = []
    for (old_from, new_from), (old_to, new_to) in pairwise([(-1, -1), *_landmarks(old, new), (len(old), len(new))]):
        between = _piecewise(old[old_from + 1 : old_to], new[new_from + 1 : new_to])
        found += [(old_from + 1 + x, new_from + 1 + y) for x, y in between]
        found.append((old_to, new_to))
    return found[:-1]


def _evident(old: Sequence[str], new: Sequence[str]) -> list[Match] | None:
    """A fast path: return the matches if all common lines kept their offset from the start or the end, else None."""
    shorter, shift = min(len(old), len(new)), len(new) - len(old)
    if shift:
        head = next((x for x in range(shorter) if old[x] != new[x]), shorter)
        tail = range(len(old) - shorter + head, len(old))
        found = [(x, x) for x in range(head)] + [(x, x + shift) for x in tail if old[x] == new[x + shift]]
    else:
        found = [(x, x) for x in range(shorter) if old[x] == new[x]]
    return found if len(found) == (Counter(old) & Counter(new)).total() else None


def _landmarks(old: Sequence[str], new: Sequence[str]) -> list[Match]:
    """Return the longest in-order sequence of lines that occur exactly once in each text, as in patience diff."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: y for y, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    run_ends: list[Match] = []
    before: dict[Match, Match | None] = {}
    for match in ((x, places[line]) for x, line in enumerate(old) if line in places):
        length = bisect_left(run_ends, match[1], key=lambda end: end[1])
        before[match] = run_ends[length - 1] if length else None
        run_ends[length : length + 1] = [match]
    run = run_ends[-1:]
    while run and (earlier := before[run[-1]]):
        run.append(earlier)
    return run[::-1]


def _piecewise(old: Sequence[str], new: Sequence[str]) -> Iterator[Match]:
    """Yield matches from a series of cost-limited searches, each starting where the previous one stopped."""
    if not old or not new:
        return
    if (evident := _evident(old, new)) is not None:
        yield from evident
        return
    place = (0, 0)
    while place[0] < len(old) and place[1] < len(new):
        found, place = _cheapest(old, new, place, _QUICK)
        yield from found


def _cheapest(old: Sequence[str], new: Sequence[str], start: Match, most_cost: int) -> tuple[list[Match], Match]:
    """Return the matches on the cheapest edit path from `start`, and its end point. It stops early at `most_cost`.

    This is Myers's search with weighted edits. For each cost, it keeps the furthest point on each diagonal, where a
    diagonal is the number of lines by which the new text has moved ahead of the old.
    """
    # For each cost and diagonal, this stores the end and start of the run of equal lines, and the cost and diagonal of
    # the previous step.
    fronts: list[dict[int, tuple[int, int, int, int]]] = []
    furthest = (-1, 0, 0)
    # Limit the comparisons as well as the cost, because in a text of identical lines every diagonal has a long run.
    comparisons_left = 100_000 + 4 * (len(old) + len(new))
    for cost in range(most_cost + 1):
        steps = {start[1] - start[0]: (start[0], -1, 0)} if cost == 0 else {}
        for price, down, across in ((_REPLACE, 1, 0), (_ADD_OR_REMOVE, 1, -1), (_ADD_OR_REMOVE, 0, 1)):
            for diagonal, (x, *_) in fronts[cost - price].items() if cost >= price else ():
                x, onto = x + down, diagonal + across
                if x <= len(old) and x + onto <= len(new) and x > steps.get(onto, (-1,))[0]:
                    steps[onto] = (x, cost - price, diagonal)
        fronts.append({})
        for diagonal, (first, *came_from) in steps.items():
            x, limit = first, min(len(old), len(new) - diagonal)
            while x < limit and old[x] == new[x + diagonal]:
                x += 1
            comparisons_left -= x - first
            fronts[cost][diagonal] = (x, first, came_from[0], came_from[1])
            if 2 * x + diagonal > furthest[0]:
                furthest = (2 * x + diagonal, cost, diagonal)
        if furthest[0] == len(old) + len(new) or comparisons_left < 0:
            break
    _, cost, diagonal = furthest
    last = fronts[cost][diagonal][0]
    end = (last, last + diagonal)
    found: list[Match] = []
    while cost >= 0:
        last, first, cost, earlier = fronts[cost][diagonal]
        found += [(x, x + diagonal) for x in reversed(range(first, last))]
        diagonal = earlier
    return found[::-1], end
