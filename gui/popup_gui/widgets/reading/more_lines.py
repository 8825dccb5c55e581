"""Extra context lines around a hunk. They are drawn dimmed, and cannot be selected or commented on."""

from functools import lru_cache

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from popup_gui.look import paint
from popup_gui.look.theme import color, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.reading.code_line import CodeLine, line_height
from popup_protocol.text.diff import ROW_CHARACTERS, Diff
from popup_protocol.text.visible import visible


class MoreLines:
    def __init__(self) -> None:
        # Maps a hunk's heading row or last row to the lines drawn below that row, as {line number: text}.
        self.by_row: dict[int, dict[int, str]] = {}
        self._line = lru_cache(1000)(_laid_out)

    def add(self, diff: Diff, hunk: range, lines: dict[int, str]) -> bool:
        """Add context lines around a hunk, skipping any that an adjacent hunk shows. Return whether any are new."""
        file = diff.file_at(hunk.start)
        assert file
        last_above = next(filter(None, reversed(diff.new[file.row : hunk.start])), 0)
        first_below = next(filter(None, diff.new[hunk.stop : file.end]), 1 << 32)
        floor = max((last_above, *self.by_row.get(hunk.start - 1, ())))
        ceiling = min((first_below, *self.by_row.get(hunk.stop, ())))
        first = next(filter(None, diff.new[hunk.start : hunk.stop]))
        before = self.by_row.get(hunk.start, {}), self.by_row.get(hunk[-1], {})
        above = self.by_row[hunk.start] = {number: text for number, text in lines.items() if floor < number < first}
        below = self.by_row[hunk[-1]] = {number: text for number, text in lines.items() if first < number < ceiling}
        return (above, below) != before

    def height(self, row: int, width: int) -> int:
        return sum(self._line(text, width).height for text in self.by_row[row].values())

    def paint(self, painter: QPainter, row: int, rect: QRectF, gutter: int, width: int) -> None:
        ink, y = color(Color.SECONDARY), rect.y()
        # Right-align each number with the diff's column of new line numbers.
        right = gutter - px(7) - paint.text_width("  ", font(11, mono=True))
        for number, text in self.by_row[row].items():
            line = self._line(text, width)
            if -line.height < y < painter.viewport().height():
                left = right - paint.text_width(str(number), font(11, mono=True))
                paint.label(painter, QRectF(left, y, gutter, line_height()), str(number), font(11, mono=True), ink)
                line.draw(painter, gutter, y, ink)
            y += line.height


def _laid_out(text: str, width: int) -> CodeLine:
    return CodeLine(visible(text[:ROW_CHARACTERS]) + "…" * (len(text) > ROW_CHARACTERS), font(12, mono=True), width)
