"""An index of the blocks of a Markdown document. The blocks themselves are parsed again when they are drawn."""

from array import array
from bisect import bisect_right
from collections.abc import MutableSequence
from dataclasses import dataclass, field

from popup_protocol.text.anchors import start_of_line
from popup_protocol.text.blocks import Block
from popup_protocol.text.packed import PackedTexts
from popup_protocol.text.parsing import blocks_of
from popup_protocol.text.parts import Part, Parts
from popup_protocol.text.visible import one_line


def _numbers() -> MutableSequence[int]:
    return array("I")


@dataclass
class Index:
    """The positions of a plan's parts, blocks and headings. Arrays keep the garbage collector's pauses short."""

    # These lists have one item per part.
    parts: list[Part] = field(default_factory=list)
    first_rows: MutableSequence[int] = field(default_factory=_numbers)
    # These lists have one item per block.
    first_lines: MutableSequence[int] = field(default_factory=_numbers)
    last_lines: MutableSequence[int] = field(default_factory=_numbers)
    # These lists have one item per heading.
    heading_rows: MutableSequence[int] = field(default_factory=_numbers)
    heading_levels: MutableSequence[int] = field(default_factory=_numbers)
    heading_words: PackedTexts = field(default_factory=PackedTexts)
    is_complete: bool = False


class Plan:
    """A Markdown document with one row per block. Only the slow `next_batch` may run on a worker thread."""

    def __init__(self, source: str) -> None:
        self._cutter = Parts(source, "markdown")
        self.source = self._cutter.source
        self.index = Index()

    def __len__(self) -> int:
        return len(self.index.first_lines)

    def next_batch(self, most_parts: int) -> Index:
        batch, number = Index(), len(self.index.parts)
        while len(batch.parts) < most_parts and self._cutter.has(number):
            batch.parts.append(part := self._cutter[number])
            batch.first_rows.append(len(self) + len(batch.first_lines))
            for row, block in enumerate(blocks_of(self._cutter, part), batch.first_rows[-1]):
                batch.first_lines.append(block.line)
                batch.last_lines.append(max(block.line, block.last_line))
                if block.level:
                    batch.heading_rows.append(row)
                    batch.heading_levels.append(block.level)
                    batch.heading_words.append(one_line(block.text))
            number += 1
        batch.is_complete = not self._cutter.has(number)
        return batch

    def add(self, batch: Index) -> None:
        for name, more in vars(batch).items():
            if isinstance(more, MutableSequence | PackedTexts):
                getattr(self.index, name).extend(more)
        self.index.is_complete = batch.is_complete

    def blocks_around(self, row: int) -> dict[int, Block]:
        """Parse the part of the document that contains this row, and return its blocks keyed by row."""
        number = bisect_right(self.index.first_rows, row) - 1
        return dict(enumerate(blocks_of(self._cutter, self.index.parts[number]), self.index.first_rows[number]))

    def row_of(self, line: int, column: int | None) -> int:
        last = max(0, bisect_right(self.index.first_lines, line) - 1)
        if column is None:
            return last
        # A very long line spans several parts, so use the column to choose among them.
        number = bisect_right(self.index.parts, start_of_line(self.source, line) + column, key=lambda part: part.start)
        return min(last, self.index.first_rows[number] - 1) if 0 < number < len(self.index.parts) else last
