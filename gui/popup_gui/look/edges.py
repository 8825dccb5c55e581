"""Draws thin lines and edges aligned to physical pixels.

At 150% scaling, a logical pixel is 1.5 physical pixels. An unaligned line would look thin, thick or blurred depending
on its position.
"""

import math

from PySide6.QtCore import QPointF, QRect, QRectF
from PySide6.QtGui import QColor, QPainter, QPainterPath, QRegion


def hair_width(painter: QPainter) -> float:
    """Return the width, in logical pixels, of a thin line that covers a whole number of physical pixels."""
    scale = painter.deviceTransform().m11()
    return max(1, math.floor(scale)) / scale


def snapped(painter: QPainter, rect: QRectF) -> QRectF:
    """Return the rectangle aligned to physical pixels, rounded as Qt rounds a widget's edges to avoid clipping."""
    if painter.deviceTransform().m11().is_integer():
        return rect
    to_screen = painter.deviceTransform()
    on_screen = to_screen.mapRect(rect)
    corners = (on_screen.topLeft(), on_screen.bottomRight())
    top_left, bottom_right = (QPointF(math.floor(at.x() + 0.5), math.floor(at.y() + 0.5)) for at in corners)
    from_screen, _ = to_screen.inverted()
    return from_screen.mapRect(QRectF(top_left, bottom_right))


def hairline(painter: QPainter, rect: QRectF, ink: QColor) -> None:
    """Draw a sharp, thin line along a rectangle that is one pixel high or one pixel wide."""
    line = QRectF(snapped(painter, rect))
    if rect.width() > rect.height():
        line.setHeight(hair_width(painter))
    else:
        line.setWidth(hair_width(painter))
    painter.fillRect(line, ink)


def rounded_region(rect: QRect, radius: float) -> QRegion:
    """Return a mask that rounds a window's corners, for desktops with no compositor to make them transparent."""
    outline = QPainterPath()
    outline.addRoundedRect(QRectF(rect), radius, radius)
    return QRegion(outline.toFillPolygon().toPolygon())
