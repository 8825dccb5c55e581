"""Drawing helpers for the basic shapes and text that all widgets use."""

import itertools
from collections.abc import Sequence
from functools import cache, lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QPaintDevice,
    QPainter,
    QPen,
    QTextCharFormat,
    QTextLayout,
    QTextOption,
)

from popup_gui.look import edges
from popup_gui.look.theme import color, font, px, theme
from popup_gui.look.tokens import Color
from popup_protocol.text import direction

LEFT = Qt.AlignmentFlag.AlignLeft
CENTER = Qt.AlignmentFlag.AlignHCenter
_CENTERED_UNCLIPPED = Qt.AlignmentFlag.AlignVCenter.value | Qt.TextFlag.TextDontClip.value
_SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


def painting(device: QPaintDevice) -> QPainter:
    """Return an antialiasing painter. Use it in a `with` statement, which ends the painting."""
    painter = QPainter(device)
    painter.setRenderHints(_SMOOTH)
    return painter


def grown(rect: QRectF, by: float) -> QRectF:
    return rect.adjusted(-by, -by, by, by)


def square(x: float, middle: float, side: float) -> QRectF:
    return QRectF(x, round(middle - side / 2), side, side)


def box(painter: QPainter, rect: QRectF, radius: float, fill: QColor | None, border: QColor | None = None) -> None:
    if border is not None:
        rect = edges.snapped(painter, rect)
    if fill is not None and fill.alpha():
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        painter.drawRoundedRect(rect, radius, radius)
    if border is not None:
        width = edges.hair_width(painter)
        _outline(painter, grown(rect, -width / 2), radius - width / 2, border, width)


def focus_ring(painter: QPainter, rect: QRectF, radius: float, strength: float = 1) -> None:
    if strength:
        _outline(painter, grown(rect, 1.5), radius + 1.5, color(Color.BLUE, 0.5 * strength), 3)
        box(painter, rect, radius, None, color(Color.BLUE, strength))


def glow(painter: QPainter, rect: QRectF, radius: float, strength: float) -> None:
    for step, opacity in enumerate((0.2, 0.11, 0.06, 0.02) if strength else ()):
        _outline(painter, grown(rect, step + 0.5), radius + step + 0.5, color(Color.BLUE, opacity * strength), 1)


def shadow(painter: QPainter, rect: QRectF, radius: int, reach: int) -> None:
    """Draw a soft shadow around a box by stretching one small cached picture, which is cheap for a box of any size."""
    tile = _shadow_tile(radius, reach, 1 if theme.dark else 0.55)
    outer = grown(rect, reach)
    # Use smaller corner pieces in a short window such as a toast, because overlapping pieces would look darker.
    corner = min(tile.width() // 2, int(min(outer.width(), outer.height()) - 1) // 2)
    source = (0, corner, tile.width() - corner, tile.width())
    across = (outer.left(), outer.left() + corner, outer.right() - corner, outer.right())
    down = (outer.top(), outer.top() + corner, outer.bottom() - corner, outer.bottom())
    for x, y in itertools.product(range(3), repeat=2):
        if (x, y) != (1, 1):
            # Snap to physical pixels, or a lighter seam would show between the pieces.
            target = edges.snapped(painter, QRectF(QPointF(across[x], down[y]), QPointF(across[x + 1], down[y + 1])))
            painter.drawImage(
                target, tile, QRectF(QPointF(source[x], source[y]), QPointF(source[x + 1], source[y + 1]))
            )


@cache
def _shadow_tile(radius: int, reach: int, strength: float) -> QImage:
    side = 2 * (2 * reach + radius) + 1
    tile = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    tile.fill(0)
    body = grown(QRectF(tile.rect()), -reach)
    with painting(tile) as painter:
        # Paint the shadow in two layers: a wide, soft one shifted downwards, and a narrow, dark one along the edge.
        for spread, drop, depth in ((reach * 3 // 4, reach // 4, 9), (3, 1, 20)):
            for step in range(spread):
                ink = QColor(0, 0, 0, round(strength * depth * (1 - step / spread) ** 1.5))
                box(painter, grown(body, step).translated(0, drop), radius + step, ink)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationOut)
        box(painter, grown(body, -1), radius - 1, QColor(0, 0, 0))
    return tile


def label(painter: QPainter, rect: QRectF, text: str, font: QFont, ink: QColor, align: Qt.AlignmentFlag = LEFT) -> None:
    """Draw one line of text, cut with an ellipsis if it does not fit."""
    painter.setFont(font)
    painter.setPen(ink)
    if text_width(text, font) > rect.width() + 1:
        text = QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideRight, rect.width() + 1)
    painter.drawText(rect, align.value | _CENTERED_UNCLIPPED, direction.as_prose(text))


def behind_code(painter: QPainter, layout: QTextLayout, start: int, end: int, origin: QPointF) -> None:
    """Paint a code span's rounded background on each of its lines. Qt's own text backgrounds cannot be rounded."""
    while start < end and (line := layout.lineForTextPosition(start)).isValid():
        stop = min(end, line.textStart() + line.textLength())
        if stop > start and (
            glyphs := [run for run in line.glyphRuns(start, stop - start) if run.boundingRect().width()]
        ):
            left, right = (
                min(run.boundingRect().left() for run in glyphs),
                max(r.boundingRect().right() for r in glyphs),
            )
            rect = QRectF(left - 2, line.y(), right - left + 4, line.height() + 1)
            box(painter, rect.translated(origin), px(5), color(Color.CONTROL))
        start = max(stop, start + 1)


@lru_cache(256)
def text_width(text: str, font: QFont) -> int:
    return int(QFontMetricsF(font).horizontalAdvance(text)) + 1


def _outline(painter: QPainter, rect: QRectF, radius: float, ink: QColor, width: float) -> None:
    painter.setPen(QPen(ink, width))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect, radius, radius)


def format_range(start: int, length: int, look: QTextCharFormat) -> QTextLayout.FormatRange:
    made = QTextLayout.FormatRange()
    made.start = start
    made.length = length
    made.format = look
    return made


def _with_code(pieces: Sequence[tuple[str, bool]], typeface: QFont) -> tuple[str, list[QTextLayout.FormatRange]]:
    look = QTextCharFormat()
    look.setFont(font(typeface.pixelSize() / theme.scale * 0.92, mono=True))
    texts, ranges, position = direction.in_line(list(pieces)), [], 0
    for text, (_, is_code) in zip(texts, pieces, strict=True):
        # Convert the length, because Qt counts text positions in UTF-16 code units.
        length = len(text.encode("utf-16-le")) // 2
        if is_code:
            ranges.append(format_range(position, length, look))
        position += length
    return "".join(texts), ranges


class Paragraph:
    """Text that wraps, even within a word that is too long for the line.

    The text is a string, or a list of (text, is_code) pieces.
    """

    def __init__(self, text: str | Sequence[tuple[str, bool]], font: QFont, align: Qt.AlignmentFlag = LEFT) -> None:
        text, self._code = (direction.as_prose(text), []) if isinstance(text, str) else _with_code(text, font)
        option = QTextOption(align)
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self._layout = QTextLayout(text.replace("\n", "\u2028"), font)
        self._layout.setTextOption(option)
        if self._code:
            # Widen the spaces on either side of a code span, to make room for its background.
            wide = QTextCharFormat()
            wide.setFontWordSpacing(px(3))
            edges = [edge for code in self._code for edge in (code.start - 1, code.start + code.length) if edge >= 0]
            self._layout.setFormats([*(format_range(edge, 1, wide) for edge in edges), *self._code])
        self._layout.setCacheEnabled(True)
        self.line_height = round(font.pixelSize() * 1.36)
        # Fix the baseline from the main font, so that a line does not shift when it has taller Chinese characters.
        metrics = QFontMetricsF(font)
        self._baseline = round((self.line_height - metrics.height()) / 2 + metrics.ascent())
        self._width = -1.0
        self._lines = 0
        self._last_width = 0.0
        # A cache that maps a width to (line count, last line's width), because Qt asks about the same widths often.
        self._measures: dict[float, tuple[int, float]] = {}

    def height(self, width: float) -> int:
        return self._measured(width)[0] * self.line_height

    def last_line_width(self, width: float) -> float:
        return self._measured(width)[1]

    def _measured(self, width: float) -> tuple[int, float]:
        if width not in self._measures:
            # Skip the layout if the text is a single line that still fits.
            if self._lines != 1 or self._last_width > width:
                self._lay_out(width)
            self._measures = dict(list(self._measures.items())[-5:]) | {width: (self._lines, self._last_width)}
        return self._measures[width]

    def draw(self, painter: QPainter, x: float, y: float, width: float, ink: QColor) -> None:
        self._lay_out(width)
        for code in self._code:
            behind_code(painter, self._layout, code.start, code.start + code.length, QPointF(x, y))
        painter.setPen(ink)
        self._layout.draw(painter, QPointF(x, y))

    def _lay_out(self, width: float) -> None:
        if width != self._width and self._layout.text():
            self._width = width
            self._lines = 0
            self._layout.beginLayout()
            while (line := self._layout.createLine()).isValid():
                line.setLineWidth(max(width, 20))
                line.setPosition(QPointF(0, self._lines * self.line_height + self._baseline - line.ascent()))
                self._lines += 1
                self._last_width = line.naturalTextWidth()
            self._layout.endLayout()
