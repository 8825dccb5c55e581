"""Cuts long text into parts that can each be parsed and laid out alone, in a few milliseconds.

A view works only on the parts that are in sight, so its cost does not grow with the length of the text.
"""

import math
import re
import time
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from popup_protocol.text.blocks import Syntax

MOST_CHARACTERS = 3000
MOST_LINES = 80
_MOST_COST, _STEP = 3500, 250
_MOST_LEAD = 30_000

DIFF_START = r"diff --git |--- [^\n]*+\n\+\+\+ |@@ [^\n]{0,200}@@"
DIFF_LINE = (
    r"[-+ \\]|@@|diff |index |(?:new|old|deleted) (?:file )?mode |(?:dis)?similarity index "
    r"|(?:rename|copy) (?:from|to) |Binary files "
)
TABLE_RULE = r"[ \t]*+\|?+(?:[ \t]*+:?-++:?[ \t]*+(?:\||$))++[ \t]*+$"

_VERBATIM = re.compile(
    rf"^(?:[ \t]*+(?:(?:[-*+]|\d{{1,9}}[.)]) ++)?(?P<fence>`{{3,}}+(?![^\n]*`)|~{{3,}}+)(?P<info>[^\n]*+)"
    rf"|{DIFF_START})",
    re.MULTILINE,
)
_FENCE_END = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)[ \t]*+$\n?", re.MULTILINE)
_DIFF = re.compile(rf"(?:\n*+(?:{DIFF_LINE})[^\n]*+)++\n?")
_TABLE_HEAD = re.compile(rf"^[^\n]{{1,1000}}+\n(?=[^\n]*\|){TABLE_RULE}\n", re.MULTILINE)
# Matches text that is slow to draw: right-to-left words, uncommon scripts, and characters likely shown as ‹U+…›.
_SLOW = re.compile(
    "[\u0590-\u08ff]+|[\u0900-\u1cff\U00010000-\U0001efff]"
    "|[\x80-\xa0\xad\u0300-\u036f\u2000-\u200f\u2060-\u206f\ue000-\uf8ff]{1,2}"
)
_RULE_END = re.compile(r"-:? ?\|? *\n")
_LINES = re.compile(rf"(?:[^\n]*+\n){{{MOST_LINES}}}")
# Where to split text, best first: between blocks, between list items, between lines, between words.
_CUTS = [re.compile(rf"(?s:.*){place}") for place in (r"\n\n(?=\S)", r"\n(?=\S)", r"\n", r"[ \t，。]")]


class Part(NamedTuple):
    start: int
    end: int
    # The number of the part's first line in the whole text, counted from 1.
    line: int
    syntax: Syntax
    # If this part is a piece of a long code block or diff: the text after the opening ```, and where the code begins.
    info: str = ""
    code_start: int = 0
    # If this part continues a long table: the table's two header lines, which are repeated.
    table_head: str = ""


class Parts:
    """The parts of one text, found lazily."""

    def __init__(self, source: str, syntax: Syntax, language: str = "") -> None:
        self.source = source = source.replace("\r\n", "\n")
        self._found: list[Part] = []
        self._rest = _markdown(source) if syntax == "markdown" else _cut(source, 0, len(source), 1, syntax, language)

    def __iter__(self) -> Iterator[Part]:
        index = 0
        while self.has(index):
            yield self._found[index]
            index += 1

    def __getitem__(self, index: int) -> Part:
        self.has(index)
        return self._found[index]

    def has(self, index: int) -> bool:
        while len(self._found) <= index and (part := next(self._rest, None)):
            self._found.append(part)
        return index < len(self._found)

    def reach(self, position: int, seconds: float = math.inf) -> bool:
        """Split the text into parts up to `position`. Return False if that takes longer than `seconds`."""
        until = time.monotonic() + seconds
        while not (self._found and self._found[-1].end > position) and self.has(len(self._found)):
            if time.monotonic() > until:
                return False
        return True

    def index_at(self, position: int) -> int:
        self.reach(position)
        return max(0, bisect_right(self._found, position, key=lambda part: part.start) - 1)

    def lead(self, part: Part) -> str:
        is_near = part.info and part.start - part.code_start <= _MOST_LEAD
        return self.source[part.code_start : part.start] if is_near else ""


def _cost(text: str) -> int:
    """Estimate the time to draw the text, in units of one plain letter. Style and direction changes cost more."""
    cost = len(text) + 4 * sum(map(text.count, "*_`\x7f")) + 10 * text.count("|")
    # Each header separator (`|---|`) creates a Qt table, which takes as long as a paragraph to lay out.
    cost += 100 * len(_RULE_END.findall(text))
    if not text.isascii():
        cost += len(text.encode(errors="replace")) - len(text) + 40 * len(_SLOW.findall(text))
    return cost


def _end_of_part(source: str, start: int, stop: int) -> int:
    limit, cost = start, 0
    while limit < min(start + MOST_CHARACTERS, stop) and cost < _MOST_COST:
        step = min(limit + _STEP, start + MOST_CHARACTERS, stop)
        cost += _cost(source[limit:step])
        limit = step
    if lines := _LINES.match(source, start, limit):
        limit = lines.end()
    if limit == stop:
        return stop
    for earliest, cut in zip((4, 4, 8, 2), _CUTS, strict=True):
        if match := cut.match(source, start + (limit - start) // earliest, limit):
            return match.end()
    return limit


def _cut(source: str, start: int, stop: int, line: int, syntax: Syntax, info: str = "") -> Iterator[Part]:
    code_start = start
    while start < stop:
        end = _end_of_part(source, start, stop)
        yield Part(start, end, line, syntax, info, code_start)
        line += source.count("\n", start, end)
        start = end


def _markdown(source: str) -> Iterator[Part]:
    start, line, table_head = 0, 1, ""
    while start < len(source):
        end, position = _end_of_part(source, start, len(source)), start
        # If the previous part ended mid-line, do not parse the rest of that line as the start of a Markdown block.
        if start and source[start - 1] != "\n":
            end = source.find("\n", start, end) + 1 or end
            yield Part(start, end, line, "code spans")
        else:
            # If a code block or diff would be split, start a new part at its beginning. If it is still too long, split
            # it as code.
            while (opening := _VERBATIM.search(source, position, end)) is not None:
                code_start, code_end, position = _extent(source, opening)
                if position > end:
                    break
            if opening and opening.start() > start:
                end = opening.start()
            if opening and opening.start() == start and code_start < min(end, code_end):
                end, first = position, line + source.count("\n", start, code_start)
                info = opening["info"].strip() if opening["fence"] else "diff"
                if opening["fence"] and source[start : opening.start("fence")].strip():
                    yield Part(start, opening.start("fence"), line, "plain")
                yield from _cut(source, code_start, code_end, first, "code", info or " ")
            else:
                yield Part(start, end, line, "markdown", table_head=table_head)
        table_head = _open_table(table_head + source[start:end]) if end - start <= MOST_CHARACTERS else ""
        line += source.count("\n", start, end)
        start = end


def _extent(source: str, opening: re.Match[str]) -> tuple[int, int, int]:
    """Return three offsets for a code block or diff: its content's start and end, and the start of the next text."""
    if not (fence := opening["fence"]):
        diff = _DIFF.match(source, opening.start())
        assert diff
        return opening.start(), diff.end(), diff.end()
    code_start = opening.end() + 1
    for closing in _FENCE_END.finditer(source, code_start):
        if closing[1].startswith(fence):
            return code_start, closing.start(), closing.end()
    return code_start, len(source), len(source)


def _open_table(text: str) -> str:
    """If the text ends inside a table, return that table's two header lines. Otherwise return ""."""
    if not text.endswith("\n") or "|" not in text[text.rfind("\n", 0, -1) + 1 :]:
        return ""
    head = _TABLE_HEAD.search(text, text.rfind("\n\n") + 1)
    return head[0] if head and len(head[0]) < MOST_CHARACTERS // 2 else ""
