"""A diff view with old and new line numbers, syntax colours and word-level changes. It is read-only by default."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import islice

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from popup_gui import workers
from popup_gui.look import icons, paint
from popup_gui.look.theme import color, font, px, theme
from popup_gui.look.tokens import GUTTER, Color
from popup_gui.syntax import diff_styles
from popup_gui.widgets.layout import wraps
from popup_gui.widgets.reading.code_line import CodeLine, line_height
from popup_gui.widgets.reading.more_lines import MoreLines
from popup_gui.widgets.reading.reader import Reader, Section
from popup_gui.widgets.reading.row_styles import RowStyles
from popup_gui.widgets.scrolling import TALL
from popup_protocol.language import Translate
from popup_protocol.text.anchors import can_share_comment
from popup_protocol.text.diff import CODE, ROW_CHARACTERS, Diff, Kind, as_source, parse
from popup_protocol.text.diff_headers import File
from popup_protocol.text.visible import MARK, one_line

# This many rows are parsed immediately, for the first frame. A worker then parses the whole diff.
_FIRST_ROWS = 200
_MOST_KEPT_LINES = 300
_TINTS = {Kind.ADDED: Color.GREEN, Kind.REMOVED: Color.RED}
_SIGNS: dict[int, tuple[str, Color]] = {Kind.ADDED: ("+", Color.GREEN_TEXT), Kind.REMOVED: ("−", Color.RED_TEXT)}


class DiffView(Reader):
    def __init__(
        self, tr: Translate, text: str | Diff, is_source: bool = False, whole: Callable[[], Diff] | None = None
    ) -> None:
        """Show `text` as a diff, or as plain numbered lines if `is_source` is set.

        Only the first rows are parsed at once. A worker then parses the rest, or calls `whole` for it if given.
        """
        super().__init__()
        self._tr = tr
        self._is_source = is_source
        read = as_source if is_source else parse
        self.diff = read(text, _FIRST_ROWS) if isinstance(text, str) else text
        self.source = self.diff.source
        self._parse_whole = whole or partial(read, text if isinstance(text, str) else "")
        self._is_excerpt = isinstance(text, Diff)
        self.more_lines = MoreLines()
        self.is_viewed: Callable[[str], bool] = lambda path: False
        self._is_styled = False
        self._lines: dict[int, CodeLine] = {}
        self._heights: dict[int, int] = {}
        self._colours = RowStyles(self, diff_styles.syntax_colours, self._restyle, "colours")
        self._words = RowStyles(self, diff_styles.changed_words, self._restyle, "changed words")
        self._gutter_line = lru_cache(_MOST_KEPT_LINES)(self._lay_out_gutter)
        self._ink, self._quiet_ink = color(Color.TEXT), color(Color.SECONDARY)
        self._tints = {Kind.HUNK: color(Color.BLUE, 0.06)} | {kind: color(tint, 0.13) for kind, tint in _TINTS.items()}
        self._measure_gutter()
        self.setAccessibleName(tr("Source") if is_source else tr("Changes"))
        wraps(self)

    def start_work(self) -> None:
        self._is_styled = not self._is_source
        self._fetch_styles()
        if not self.diff.is_complete:
            workers.run(self._parse_whole, self._parsed, owner=self, lane="parsing")

    def heightForWidth(self, width: int) -> int:
        """Estimate the height, so that a layout can shrink the view to fit a short diff."""
        columns = max(10, (width - GUTTER - self.gutter - px(8)) // px(7.2))
        texts = zip(self.diff.kinds, islice(self.diff.texts, TALL // line_height()), strict=False)
        rows = ((len(text) // columns + 1) * line_height() + self._padding(kind) for kind, text in texts)
        return min(TALL, sum(rows) + px(6))

    @property
    def count(self) -> int:
        return len(self.diff)

    @property
    def is_complete(self) -> bool:
        return self.diff.is_complete

    @property
    def section_count(self) -> int:
        return len(self.diff.files)

    @property
    def listing(self) -> Sequence[int]:
        return self.diff.listing

    def section(self, index: int) -> Section:
        file = self.diff.files[index]
        counts, depth = (file.added, file.removed), int(bool(file.folder))
        return Section(
            file.row, file.path, file.title, depth, *counts, self._change_name(file), self.is_viewed(file.path)
        )

    def section_at(self, row: int) -> int:
        return self.diff.file_index(row)

    def lines_of(self, row: int) -> tuple[int, int]:
        return self.diff.origin_of(row), self.diff.origin_of(row)

    def row_of(self, line: int, column: int | None = None) -> int:
        return _row_at(self.diff.rows_from(line), column)

    def row_in_source(self, line: int, column: int) -> int:
        return _row_at(self.diff.rows_of(line), column)

    def line_in_source(self, row: int) -> int:
        return self.diff.lines[row]

    def shows(self, line: int) -> bool:
        return self.diff.origin_of(self.row_of(line)) == line if self._is_excerpt else super().shows(line)

    def takes_comment(self, row: int) -> bool:
        return not self._is_excerpt or bool(self.diff.stops[row])

    def is_heading(self, row: int) -> bool:
        return self.diff.kinds[row] == Kind.HUNK

    def first_change(self, row: int) -> int:
        """Return the first added or removed row at or after `row`, or `row` itself if there is none."""
        found = (self.diff.kinds.find(kind, row) for kind in (Kind.ADDED, Kind.REMOVED))
        return min((at for at in found if at >= 0), default=row)

    def first_stop(self) -> int:
        if self._is_excerpt:
            return self.nearest_stop(self.first_change(0))
        starts = [row for kind in CODE if (row := self.diff.kinds.find(kind)) >= 0]
        return min(starts) if starts else self.stop_from(self.diff.files[0].row if self.diff.files else 0, 1) or 0

    def nearest_stop(self, row: int) -> int:
        """Return the nearest row that the cursor can be on."""
        stop, file = super().nearest_stop(row), self.diff.file_at(row)
        # A view of the changes since the last review has rows that the cursor skips. Avoid jumping to the next file.
        if self._is_excerpt and file and stop >= file.end and (above := self.stop_from(row, -1) or 0) > file.row:
            return above
        return stop

    def stop_from(self, row: int, step: int) -> int | None:
        found = self.diff.stops.find(1, row) if step > 0 else self.diff.stops.rfind(1, 0, row + 1)
        return None if found < 0 else found

    def can_select(self, anchor: int, row: int) -> bool:
        return can_share_comment(self.diff, anchor, row)

    def is_covered(self, y: float) -> bool:
        return self._pinned_file is not None and y < line_height() + self._padding(Kind.FILE)

    def text_of(self, rows: range) -> str:
        return self.diff.joined(range(rows.start, self.diff.rows_of(self.diff.lines[rows[-1]]).stop))

    def forget_layouts(self) -> None:
        self._lines.clear()
        self._gutter_line.cache_clear()
        self._heights.clear()

    def _restyle(self, rows: list[int]) -> None:
        for row in rows:
            self._lines.pop(row, None)
        self.viewport().update()

    def text_height(self, row: int) -> int:
        if (height := self._heights.get(row)) is None:
            text, kind = self.diff.texts[row], self.diff.kinds[row]
            fits = len(text) * px(8) < self._text_width(kind) and text.isascii() and text.isprintable()
            height = (line_height() if fits else self._line(row).height) + self._padding(kind)
            if len(self._heights) > 5000:
                self._heights.clear()
            self._heights[row] = height
        return height

    def height_of(self, row: int) -> int:
        more = self.more_lines.height(row, self._text_width(Kind.CONTEXT)) if row in self.more_lines.by_row else 0
        return super().height_of(row) + more

    def paint_row(self, painter: QPainter, row: int, rect: QRectF) -> None:
        super().paint_row(painter, row, rect)
        if row in self.more_lines.by_row:
            below = rect.adjusted(0, super().height_of(row), 0, 0)
            self.more_lines.paint(painter, row, below, self.gutter, self._text_width(Kind.CONTEXT))

    def painted(self) -> None:
        super().painted()
        self._fetch_styles()

    def _fetch_styles(self) -> None:
        if self._is_styled and (rows := [row for row in self.in_view() if self.diff.kinds[row] in CODE]):
            self._words.fetch(self.diff, rows)
            self._colours.fetch(self.diff, rows)

    def paint_text(self, painter: QPainter, row: int, rect: QRectF) -> None:
        diff, kind = self.diff, Kind(self.diff.kinds[row])
        if kind is Kind.FILE:
            self._paint_heading(painter, diff.files[diff.file_index(row)], rect)
            self._line(row).draw(painter, px(14), rect.y() + px(7), color(Color.TEXT))
            return
        if kind in self._tints:
            painter.fillRect(rect, self._tints[kind])
        if kind in CODE and not diff.continues(row):
            self._gutter_line(row).draw(painter, 0, rect.y(), self._quiet_ink)
        ink = self._quiet_ink if kind in (Kind.HUNK, Kind.REMARK) else self._ink
        self._line(row).draw(painter, self._indent(kind), rect.y(), ink)

    def paint_over(self, painter: QPainter) -> None:
        """Paint the current file's heading pinned to the top, with the name of the current hunk's function."""
        diff, file = self.diff, self._pinned_file
        if file is None:
            return
        height = line_height() + self._padding(Kind.FILE)
        after = self.in_view().get(file.end)
        rect = QRectF(0, min(0, after.y() - height) if after else 0, self.viewport().width(), height)
        backing = color(Color.WINDOW)
        backing.setAlpha(255)
        painter.fillRect(rect, backing)
        hunk = diff.kinds.rfind(Kind.HUNK, file.row, self.top_row + 2)
        self._paint_heading(painter, file, rect, diff.texts[hunk].rpartition("@@")[2] if hunk >= 0 else "")
        face = rect.adjusted(px(14), 0, -self._remark_width, 0)
        paint.label(painter, face, one_line(file.title), font(12, mono=True), color(Color.TEXT))

    def _paint_heading(self, painter: QPainter, file: File, rect: QRectF, function: str = "") -> None:
        painter.fillRect(rect, color(Color.CARD))
        for y in (rect.top(), rect.bottom() - 1)[rect.top() <= 0 :]:
            painter.fillRect(QRectF(0, y, rect.width(), 1), color(Color.LINE))
        typeface = font(11, mono=bool(function.strip()))
        remark = one_line(function, 60) or self._change_name(file)
        if is_viewed := self.is_viewed(file.path):
            typeface, remark = font(11), self._tr("viewed")
        width = min(paint.text_width(remark, typeface), self._remark_width - px(20))
        face = QRectF(rect.right() - width - px(10), rect.y(), width, line_height() + self._padding(Kind.FILE))
        ink = color(Color.GREEN_TEXT if is_viewed else Color.SECONDARY)
        paint.label(painter, face, remark, typeface, ink)
        if is_viewed:
            icons.draw(painter, icons.check, paint.square(face.x() - px(16), face.center().y(), px(12)), ink)

    def _gutter_text(self, old: int, new: int, signs: str) -> str:
        numbers = "".join(f"{number or '':>{self._digits + 2}}" for number in (old, new)[self._is_source :])
        return f" {numbers} {signs:>{1 + bool(self.diff.merge_signs)}}"

    def _lay_out_gutter(self, row: int) -> CodeLine:
        """Lay out a row's line numbers and +/- sign. They form one text, because each call to Qt is slow."""
        sign, ink = _SIGNS.get(self.diff.kinds[row], ("", Color.SECONDARY))
        text = self._gutter_text(self.diff.old[row], self.diff.new[row], self.diff.merge_signs.get(row, sign))
        return CodeLine(text, font(11, mono=True), 2 * self.gutter, [(len(text) - 2, len(text), ink)] if sign else [])

    def _line(self, row: int) -> CodeLine:
        if (line := self._lines.get(row)) is None:
            text, kind = diff_styles.shown(self.diff, row), Kind(self.diff.kinds[row])
            inks = [*self._colours.of(row), *((*mark.span(), Color.ORANGE_TEXT) for mark in MARK.finditer(text))]
            if self.diff.texts[row].endswith("\r") and text.endswith("‹CR›"):
                inks.append((len(text) - 4, len(text), Color.OUTLINE))
            strong = color(_TINTS.get(kind, Color.BLUE), 0.3 if theme.dark else 0.26)
            fills = [(start, end, strong) for start, end in self._words.of(row)]
            for start, end in self.matches_in(text):
                inks.append((start, end, Color.TEXT))
                fills.append((start, end, color(Color.YELLOW, 0.4)))
            typeface = font(11 if kind in (Kind.HUNK, Kind.REMARK) else 12, mono=True)
            if len(self._lines) > _MOST_KEPT_LINES:
                del self._lines[next(iter(self._lines))]
            line = self._lines[row] = CodeLine(text, typeface, self._text_width(kind), inks, fills)
        return line

    def _change_name(self, file: File) -> str:
        tr = self._tr
        names = {"new": tr("new"), "deleted": tr("deleted"), "renamed": tr("renamed"), "binary": tr("binary")}
        return {**names, "mode": tr("mode"), "dropped": tr("no longer here")}.get(file.change, "")

    @property
    def _pinned_file(self) -> File | None:
        file = self.diff.file_at(self.top_row)
        return None if file is None or (file.row, 0) == (self.top_row, self.top_offset) else file

    @property
    def _remark_width(self) -> int:
        return max(px(80), self.viewport().width() // 4)

    def _indent(self, kind: int) -> int:
        return px(14) if kind in (Kind.FILE, Kind.TEXT) else self.gutter

    def _padding(self, kind: int) -> int:
        return px(14) if kind == Kind.FILE else 0

    def _text_width(self, kind: int) -> int:
        return self.viewport().width() - self._indent(kind) - (px(80) if kind == Kind.FILE else px(8))

    def _measure_gutter(self) -> None:
        self._digits = len(f"{self.diff.highest_number:02}")
        self.gutter = paint.text_width(self._gutter_text(0, 0, ""), font(11, mono=True)) + px(7)

    def _parsed(self, diff: Diff) -> None:
        self.diff = diff
        self._measure_gutter()
        self.forget_layouts()
        self.rearrange()
        self.grown.emit()


def _row_at(rows: range, column: int | None) -> int:
    return rows[-1 if column is None else min(column // ROW_CHARACTERS, len(rows) - 1)]
