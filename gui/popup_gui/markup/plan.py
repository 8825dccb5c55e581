"""An index of the blocks of a Markdown document. The blocks themselves are parsed again when they are drawn."""

from array import array
from bisect import bisect_right
from typing import NamedTuple

from popup_gui.markup.blocks import Block
from popup_gui.markup.parsing import blocks_of
from popup_gui.markup.parts import Part, Parts
from popup_protocol.text import one_line


class Heading(NamedTuple):
    row: int
    level: int
    words: str


class Batch(NamedTuple):
    """Some parts. For each, the first and last line of its blocks; and the headings, with rows counted from here."""

    parts: list[tuple[Part, "array[int]", "array[int]"]]
    headings: list[Heading]
    is_last: bool


class Plan:
    """A row is a block. `next_batch` is slow and may run on a worker; everything else is for the Qt thread."""

    def __init__(self, source: str) -> None:
        self._cutter = Parts(source, "markdown")
        self.source = self._cutter.source
        self.is_complete = False
        self.headings: list[Heading] = []
        self.first_lines = array("I")
        self.last_lines = array("I")
        self._parts: list[Part] = []
        self._first_rows: list[int] = []

    def __len__(self) -> int:
        return len(self.first_lines)

    def next_batch(self, most_parts: int) -> Batch:
        index, row = len(self._parts), 0
        parts: list[tuple[Part, array[int], array[int]]] = []
        headings: list[Heading] = []
        while len(parts) < most_parts and self._cutter.has(index):
            blocks = blocks_of(self._cutter, part := self._cutter[index])
            parts.append((part, array("I", (b.line for b in blocks)), array("I", (b.last_line for b in blocks))))
            headings += [Heading(at, b.level, one_line(b.text)) for at, b in enumerate(blocks, row) if b.level]
            index, row = index + 1, row + len(blocks)
        return Batch(parts, headings, not self._cutter.has(index))

    def add(self, batch: Batch) -> None:
        self.headings += [heading._replace(row=heading.row + len(self)) for heading in batch.headings]
        for part, first_lines, last_lines in batch.parts:
            self._parts.append(part)
            self._first_rows.append(len(self))
            self.first_lines += first_lines
            self.last_lines += last_lines
        self.is_complete = batch.is_last

    def blocks_around(self, row: int) -> dict[int, Block]:
        """Those of the part that this row is in."""
        index = bisect_right(self._first_rows, row) - 1
        return dict(enumerate(blocks_of(self._cutter, self._parts[index]), self._first_rows[index]))

    def row_of(self, line: int, column: int | None) -> int:
        last = max(0, bisect_right(self.first_lines, line) - 1)
        if column is None:
            return last
        # A very long line is spread over several parts.
        index = bisect_right(self._parts, self._start_of(line) + column, key=lambda part: part.start)
        return min(last, self._first_rows[index] - 1) if 0 < index < len(self._parts) else last

    def text_between(self, first: int, last: int) -> str:
        return self.source[self._start_of(first) : self._start_of(last + 1)].removesuffix("\n")

    def _start_of(self, line: int) -> int:
        part = self._parts[max(0, bisect_right(self._parts, line, key=lambda part: part.line) - 1)]
        position = self.source.rfind("\n", 0, part.start) + 1
        for _ in range(line - part.line):
            position = self.source.find("\n", position) + 1 or len(self.source)
        return position
