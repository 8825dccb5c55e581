"""A view of a Markdown plan, which renders each Markdown block as one row."""

from bisect import bisect_right
from functools import lru_cache, partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QAbstractTextDocumentLayout, QPainter, QPalette, QTextCharFormat, QTextCursor, QTextDocument

from popup_gui import workers
from popup_gui.look.theme import color, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.code_colours import CodeColours
from popup_gui.widgets.document import Writer, set_text_rules
from popup_gui.widgets.links import open_link
from popup_gui.widgets.reading.reader import Reader, Section
from popup_protocol.language import Translate
from popup_protocol.text.anchors import start_of_line
from popup_protocol.text.blocks import Block
from popup_protocol.text.plan import Index, Plan
from popup_protocol.text.wrapping import phrase_pattern

# The plan is split into parts. This many are parsed at once for the first frame, and a worker thread parses the rest.
_FIRST_PARTS = 1
_MOST_BATCH_PARTS = 100
_MOST_KEPT = 120


class _Drawn(NamedTuple):
    document: QTextDocument
    writer: Writer
    top: int
    height: int


class PlanView(Reader):
    def __init__(self, tr: Translate, text: str) -> None:
        super().__init__()
        self._plan = Plan(text)
        self.source = self._plan.source
        self.gutter = px(26)
        self._blocks: dict[int, Block] = {}
        self._laid_out = lru_cache(_MOST_KEPT)(self._lay_out)
        self._colours = CodeColours(self, self._recolour)
        self._top_level = 6
        self.setAccessibleName(tr("Plan"))
        self._add(self._plan.next_batch(_FIRST_PARTS))

    def start_work(self) -> None:
        if not self.is_complete:
            # Use ever larger batches, because each batch causes a repaint.
            size = min(4 * len(self._plan.index.parts), _MOST_BATCH_PARTS)
            workers.run(partial(self._plan.next_batch, size), self._parsed, owner=self, lane="parsing")

    @property
    def count(self) -> int:
        return len(self._plan)

    @property
    def is_complete(self) -> bool:
        return self._plan.index.is_complete

    @property
    def section_count(self) -> int:
        return len(self._plan.index.heading_rows)

    def section(self, index: int) -> Section:
        known = self._plan.index
        words = known.heading_words[index]
        return Section(known.heading_rows[index], words, words, known.heading_levels[index] - self._top_level)

    def section_at(self, row: int) -> int:
        return bisect_right(self._plan.index.heading_rows, row) - 1

    def lines_of(self, row: int) -> tuple[int, int]:
        return self._plan.index.first_lines[row], self._plan.index.last_lines[row]

    def row_of(self, line: int, column: int | None = None) -> int:
        return self._plan.row_of(line, column)

    def text_of(self, rows: range) -> str:
        first, last = self.lines_of(rows[0])[0], self.lines_of(rows[-1])[1]
        start, end = start_of_line(self.source, first), start_of_line(self.source, last + 1)
        return self.source[start:end].removesuffix("\n")

    def pattern_for(self, query: str) -> str:
        return phrase_pattern(query)

    def forget_layouts(self) -> None:
        self._laid_out.cache_clear()

    def text_height(self, row: int) -> int:
        return self._laid_out(row).height

    def text_clicked(self, row: int, point: QPointF) -> None:
        drawn = self._laid_out(row)
        open_link(drawn.document.documentLayout().anchorAt(point - QPointF(self.gutter, drawn.top)))

    def paint_text(self, painter: QPainter, row: int, rect: QRectF) -> None:
        document, writer, top, _ = self._laid_out(row)
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette.setColor(QPalette.ColorRole.Text, color(Color.TEXT))
        context.clip = QRectF(self.viewport().rect()).translated(-self.gutter, -rect.y() - top)
        painter.save()
        painter.translate(self.gutter, rect.y() + top)
        writer.paint_behind(painter, 0, document.characterCount())
        document.documentLayout().draw(painter, context)
        painter.restore()

    def _lay_out(self, row: int) -> _Drawn:
        if row not in self._blocks:
            if len(self._blocks) >= 5 * _MOST_KEPT:
                self._blocks.clear()
            self._blocks |= self._plan.blocks_around(row)
        block, document = self._blocks[row], QTextDocument()
        document.setUndoRedoEnabled(False)
        document.setDefaultFont(font(14))
        set_text_rules(document)
        writer = Writer(document, font(14), True, True, self._colours.spans_of)
        writer.write([block])
        self._colours.fetch()
        self._mark_matches(document)
        document.setTextWidth(max(px(120), self.viewport().width() - self.gutter - px(12)))
        above = px(10) if row == 0 or block.level else 0 if block.marker else px(2)
        below = px(5) if block.level in (1, 2) else 0 if block.marker else px(2)
        return _Drawn(document, writer, above, above + round(document.size().height()) + below)

    def _mark_matches(self, document: QTextDocument) -> None:
        text, marked, cursor = document.toRawText(), QTextCharFormat(), QTextCursor(document)
        marked.setBackground(color(Color.YELLOW, 0.4))
        for stretch in self.matches_in(text):
            # Convert the offsets, because Qt counts text positions in UTF-16 code units.
            start, end = (len(text[:at].encode("utf-16-le")) // 2 for at in stretch)
            cursor.setPosition(start)
            cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            cursor.mergeCharFormat(marked)

    def _recolour(self) -> None:
        self.forget_layouts()
        self.viewport().update()

    def _add(self, batch: Index) -> None:
        self._plan.add(batch)
        self._top_level = min([self._top_level, *batch.heading_levels])

    def _parsed(self, batch: Index) -> None:
        self._add(batch)
        self.rearrange()
        self.grown.emit()
        self.start_work()
