"""Writes parsed paragraphs, code and tables into a QTextDocument, and paints their boxes, lines and check boxes."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QPainter,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextOption,
    QTextTable,
    QTextTableFormat,
)

from popup_gui.look import icons, paint
from popup_gui.look.theme import BOLD, color, font, px, theme
from popup_gui.look.tokens import RING, Color
from popup_gui.syntax.highlight import Span, pieces
from popup_gui.widgets import table_grid
from popup_protocol.text import direction
from popup_protocol.text.blocks import DRAWING, Block, Run, Runs, Style
from popup_protocol.text.visible import MARK

SpansOf = Callable[[Block], list[Span]]

# The character that marks where we split a very long line. An agent's text cannot contain it, because it is escaped.
SOFT_BREAK = "\u2060"
_HEADING_SIZES = {1: 19, 2: 16, 3: 14}
_INDENTS = {"l": 24, "q": 14}
_ALIGNMENTS = {"left": paint.LEFT, "center": paint.CENTER, "right": Qt.AlignmentFlag.AlignRight}
_WIDE = "([\u2e80-\u9fff\uac00-\ud7af\uff01-\uff60]+)"
# Placeholders for invisible characters, such as ‹U+200B›, are drawn in orange. A text with more than this many gets no
# such colouring, because each change of style is slow.
_MOST_COLOURED_MARKS = 100


@dataclass
class _Placed:
    """A block that needs a box, line or other decoration, with its start and end positions in the document."""

    block: Block
    start: int
    end: int
    table: QTextTable | None


def set_text_rules(document: QTextDocument, align: Qt.AlignmentFlag = paint.LEFT) -> None:
    """Set a document's alignment, tab width and margin, and let it break a word that is too long for a line."""
    option = QTextOption(align)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setTabStopDistance(px(30))
    document.setDefaultTextOption(option)
    document.setDocumentMargin(RING)


class Writer:
    """Writes blocks into an emptied document, and remembers where their boxes and lines must be painted."""

    def __init__(
        self, document: QTextDocument, typeface: QFont, is_markdown: bool, boxes_code: bool, spans_of: SpansOf
    ) -> None:
        document.clear()
        self._document = document
        self._cursor = QTextCursor(document)
        self._size = typeface.pixelSize() / theme.scale
        self._is_markdown = is_markdown
        self._padding = px(12) if boxes_code else 0
        self._spans_of = spans_of
        self._formats: dict[tuple[object, ...], QTextCharFormat] = {}
        self._placed: list[_Placed] = []
        self._code_spans: list[tuple[int, int]] = []
        self._last: Block | None = None
        self._table: QTextTable | None = None
        # True if Qt has already made an empty paragraph to write into, as in a new document or after a table.
        self._has_spare_line = True

    def write(self, blocks: Iterable[Block]) -> int:
        """Append blocks to the document, and return the position at which they start."""
        self._cursor.beginEditBlock()
        start = self._cursor.position() + (not self._has_spare_line)
        for block in blocks:
            self._write(block)
        self._cursor.endEditBlock()
        return start

    def _write(self, block: Block) -> None:
        if block.continues_line and self._last:
            self._cursor.insertText(SOFT_BREAK)
        gap = self._gap_before(block)
        if self._table:
            # Put the gap below the table, because Qt ignores the top margin of a paragraph that follows a table.
            grid = self._table.format()
            grid.setBottomMargin(gap)
            self._table.setFormat(grid)
            self._table = None
        if self._last is None or block.kind == "code" or self._last.kind == "code":
            self._set_edge(self._last is None, self._padding * (block.kind == "code"))
        start = self._cursor.position() + (not self._has_spare_line)
        if block.kind == "table":
            self._write_table(block, gap)
        elif block.kind in ("code", "columns"):
            self._write_code(block, gap)
        else:
            self._write_words(block, gap)
        if block.kind == "code" and block.continues and self._placed and self._placed[-1].block.kind == "code":
            self._placed[-1].end = self._cursor.position()
        elif block.kind in ("code", "rule", "heading", "table") or "q" in block.within or block.marker.startswith("["):
            self._placed.append(_Placed(block, start, self._cursor.position(), self._table))
        self._last = block

    def _gap_before(self, block: Block) -> int:
        last = self._last
        if last is None or block.continues:
            return 0
        boxes = self._padding * ((block.kind == "code") + (last.kind == "code"))
        if block.kind == "heading":
            return boxes + px(14)
        if last.kind == "heading":
            return boxes + px(11 if last.level < 3 else 5)
        return boxes + px(3 if block.marker and "l" in last.within and not boxes else 8)

    def _set_edge(self, is_top: bool, room: int) -> None:
        """Make room for a code box at the document's edge. Qt ignores the first and last paragraphs' margins."""
        root = self._document.rootFrame()
        edges = root.frameFormat()
        if is_top:
            edges.setTopMargin(RING + room)
        edges.setBottomMargin(RING + room)
        root.setFrameFormat(edges)

    def _line_format(self, block: Block) -> QTextBlockFormat:
        shape = QTextBlockFormat()
        shape.setLeftMargin(_indent(block.within))
        if self._is_markdown and block.kind != "heading":
            shape.setLineHeight(115, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        return shape

    def _start_line(self, shape: QTextBlockFormat, gap: int = 0) -> None:
        if gap:
            shape = QTextBlockFormat(shape)
            shape.setTopMargin(gap)
        if self._has_spare_line:
            self._has_spare_line = False
            self._cursor.setBlockFormat(shape)
            self._cursor.setBlockCharFormat(QTextCharFormat())
        else:
            self._cursor.insertBlock(shape, QTextCharFormat())

    def _write_words(self, block: Block, gap: int) -> None:
        shape = self._line_format(block)
        size = _HEADING_SIZES.get(block.level, self._size) if block.level else None
        ink = Color.SECONDARY if "q" in block.within or block.level > 4 else None
        for number, line in enumerate(_lines(block.runs)):
            if block.marker and not number:
                self._write_marker(block, gap)
            else:
                self._start_line(shape, 0 if number else gap)
            texts = self._write_runs(self._cursor, line, Style.BOLD if block.level else Style.PLAIN, size, ink)
            if texts and direction.reads_right_to_left(texts[0]) and not block.within:
                mirrored = self._cursor.blockFormat()
                mirrored.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
                self._cursor.setBlockFormat(mirrored)

    def _write_marker(self, block: Block, gap: int) -> None:
        """Write a list item's bullet or number in the margin. Qt's own lists would renumber the items."""
        shape, is_task = self._line_format(block), block.marker.startswith("[")
        hang = px(_INDENTS["l"])
        width = 0 if is_task else paint.text_width(block.marker, font(self._size)) + px(5)
        shape.setTextIndent(-hang + (px(7) if block.marker == "•" else 0))
        shape.setTabPositions([QTextOption.Tab(max(width, -shape.textIndent()), QTextOption.TabType.LeftTab)])
        self._start_line(shape, gap)
        look = QTextCharFormat()
        look.setForeground(color(Color.SECONDARY, 0 if is_task else 1))
        self._cursor.insertText(block.marker + "\t", look)

    def _write_runs(
        self, cursor: QTextCursor, runs: Runs, more: Style, size: float | None, ink: Color | None
    ) -> list[str]:
        texts = direction.in_line([(run.text, Style.CODE in run.style or run.link == run.text) for run in runs])
        for index, (run, text) in enumerate(zip(runs, texts, strict=True)):
            start, style = cursor.position(), run.style | more if more else run.style
            if Style.CODE in style:
                self._insert(cursor, text, style, (size or self._size) * 0.9, ink, run.link)
                self._code_spans.append((start, cursor.position()))
                continue
            # The spaces beside a code span are widened to make room for its background.
            lead = " " if index and text[:1] == " " and Style.CODE in runs[index - 1].style else ""
            is_before_code = index + 1 < len(runs) and Style.CODE in runs[index + 1].style
            trail = " " if is_before_code and text[len(lead) :].endswith(" ") else ""
            for piece, spacing in ((lead, px(3)), (text[len(lead) : len(text) - len(trail)], 0), (trail, px(3))):
                if piece:
                    self._insert(cursor, piece, style, size, ink, run.link, spacing)
        return texts

    def _write_code(self, block: Block, gap: int) -> None:
        shape, code = self._line_format(block), block.text
        padding = self._padding if block.kind == "code" else 0
        shape.setLeftMargin(shape.leftMargin() + padding)
        shape.setRightMargin(padding)
        shape.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        shape.setAlignment(paint.LEFT | Qt.AlignmentFlag.AlignAbsolute)
        is_drawing = DRAWING.search(code) is not None
        if is_drawing:
            # In a text diagram, the vertical strokes of neighbouring lines must touch.
            shape.setLineHeight(100, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        if block.caption:
            self._start_line(shape, gap)
            self._insert(self._cursor, direction.as_code(block.caption), Style.QUIET, 11, None)
        self._start_line(shape, px(4) if block.caption else gap)
        # In a text diagram, widen each CJK character to two columns, which is its width in a terminal.
        widening = 2 * QFontMetricsF(font(12, mono=True)).horizontalAdvance("0") - px(12) if is_drawing else 0
        for text, ink in pieces(code, self._spans_of(block)):
            for number, line in enumerate(text.split("\n")):
                if number:
                    self._start_line(shape)
                for index, piece in enumerate(re.split(_WIDE, line) if is_drawing else [line]):
                    if piece:
                        spacing = widening if index % 2 else 0
                        self._insert(self._cursor, direction.as_code(piece), Style.CODE, 12, ink, "", spacing)

    def _write_table(self, block: Block, gap: int) -> None:
        grid = QTextTableFormat()
        # Turn off Qt's borders, because `table_grid` paints the grid lines.
        grid.setBorder(0)
        grid.setBorderCollapse(False)
        grid.setCellSpacing(0)
        grid.setCellPadding(px(6))
        grid.setTopMargin(gap)
        grid.setLeftMargin(_indent(block.within))
        table = self._table = self._cursor.insertTable(len(block.rows), len(block.alignments), grid)
        shapes = [QTextBlockFormat() for _ in block.alignments]
        for shape, alignment in zip(shapes, block.alignments, strict=True):
            shape.setAlignment(_ALIGNMENTS[alignment])
            shape.setLeftMargin(px(4))
            shape.setRightMargin(px(4))
        for row, cells in enumerate(block.rows):
            for column, runs in enumerate(cells):
                cursor = table.cellAt(row, column).firstCursorPosition()
                cursor.setBlockFormat(shapes[column])
                self._write_runs(cursor, runs, Style.PLAIN if row else Style.BOLD, None, None)
        self._cursor.movePosition(QTextCursor.MoveOperation.End)
        self._has_spare_line = True

    def _insert(
        self,
        cursor: QTextCursor,
        text: str,
        style: Style,
        size: float | None,
        ink: Color | None,
        link: str = "",
        spacing: float = 0,
    ) -> None:
        position = 0
        if 0 < text.count("‹U+") <= _MOST_COLOURED_MARKS:
            for mark in MARK.finditer(text):
                cursor.insertText(text[position : mark.start()], self._format(style, size, ink, link, spacing))
                cursor.insertText(mark[0], self._format(style, size, Color.ORANGE_TEXT, link, 0))
                position = mark.end()
        cursor.insertText(text[position:], self._format(style, size, ink, link, spacing))

    def _format(self, style: Style, size: float | None, ink: Color | None, link: str, gap: float) -> QTextCharFormat:
        if (key := (style, size, ink, link, gap)) not in self._formats:
            made = self._formats[key] = QTextCharFormat()
            if size:
                made.setFont(font(size, mono=Style.CODE in style))
            if Style.BOLD in style:
                made.setFontWeight(BOLD)
            made.setFontItalic(Style.ITALIC in style)
            made.setFontStrikeOut(Style.STRUCK in style)
            if gap and Style.CODE not in style:
                made.setFontWordSpacing(gap)
            elif gap:
                made.setFontLetterSpacingType(QFont.SpacingType.AbsoluteSpacing)
                made.setFontLetterSpacing(gap)
            if link:
                made.setAnchor(True)
                made.setAnchorHref(link)
            if ink := ink or (Color.BLUE_TEXT if link else Color.SECONDARY if Style.QUIET in style else None):
                made.setForeground(color(ink))
        return self._formats[key]

    def paint_behind(self, painter: QPainter, first: int, last: int) -> None:
        """Paint the boxes and lines behind the text between two positions in the document."""
        document, layout = self._document, self._document.documentLayout()
        for placed in self._placed:
            if placed.end < first or placed.start > last:
                continue
            block = placed.block
            top, bottom = (layout.blockBoundingRect(document.findBlock(at)) for at in (placed.start, placed.end))
            left = RING + _indent(block.within)
            area = QRectF(left, top.top(), document.textWidth() - RING - left, bottom.bottom() - top.top())
            if placed.table:
                area = table_grid.area(placed.table)
                table_grid.draw(painter, placed.table)
            elif block.kind == "code" and self._padding:
                area.adjust(0, -self._padding, 0, self._padding)
                paint.box(painter, area, px(10), color(Color.WELL))
            elif block.kind == "rule" or block.level in (1, 2):
                height = area.center().y() if block.kind == "rule" else area.bottom() + px(4)
                painter.fillRect(QRectF(left, round(height), area.width(), 1), color(Color.BORDER))
            for depth in (depth for depth, kind in enumerate(block.within) if kind == "q"):
                bar = QRectF(RING + _indent(block.within[:depth]), area.top(), px(3), area.height())
                paint.box(painter, bar, px(1.5), color(Color.OUTLINE, 0.6))
            if block.marker.startswith("["):
                middle = top.top() + document.findBlock(placed.start).layout().lineAt(0).height() / 2
                _paint_check_box(painter, paint.square(left - px(22), middle, px(14)), block.marker == "[x]")
        for start, end in self._code_spans:
            if end >= first and start <= last:
                line = document.findBlock(start)
                origin = layout.blockBoundingRect(line).topLeft()
                paint.behind_code(painter, line.layout(), start - line.position(), end - line.position(), origin)


def _paint_check_box(painter: QPainter, box: QRectF, is_done: bool) -> None:
    paint.box(painter, box, px(4), color(Color.BLUE) if is_done else None, None if is_done else color(Color.OUTLINE))
    if is_done:
        icons.draw(painter, icons.check, paint.grown(box, -px(2)), color(Color.ON_FILL))


def _indent(within: str) -> int:
    return sum(px(_INDENTS[kind]) for kind in within)


def _lines(runs: Runs) -> list[Runs]:
    lines: list[list[Run]] = [[]]
    for run in runs:
        for number, text in enumerate(run.text.split("\n")):
            if number:
                lines.append([])
            if text:
                lines[-1].append(Run(text, run.style, run.link))
    return [tuple(line) for line in lines]
