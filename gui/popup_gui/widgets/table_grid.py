"""Paints the grid lines of a table in a QTextDocument. Qt's own table borders are ten times slower to paint."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QTextTable

from popup_gui.look.theme import color
from popup_gui.look.tokens import Color


def area(table: QTextTable) -> QRectF:
    """Return the rectangle that a table's grid covers. Qt's own rectangle is offset, and includes the margins."""
    shape, whole = table.format(), table.document().documentLayout().frameBoundingRect(table)
    whole.adjust(0, 0, -shape.leftMargin(), -shape.topMargin() - shape.bottomMargin())
    return QRectF(_corner(table, 0, 0), whole.size())


def draw(painter: QPainter, table: QTextTable) -> None:
    face, ink = area(table).toRect(), color(Color.BORDER)
    for x in (*(round(_corner(table, 0, column).x()) for column in range(table.columns())), face.right()):
        painter.fillRect(x, face.top(), 1, face.height(), ink)
    for y in (*(round(_corner(table, row, 0).y()) for row in range(table.rows())), face.bottom()):
        painter.fillRect(face.left(), y, face.width(), 1, ink)


def _corner(table: QTextTable, row: int, column: int) -> QPointF:
    text, padding = table.cellAt(row, column).firstCursorPosition().block(), table.format().cellPadding()
    return table.document().documentLayout().blockBoundingRect(text).topLeft() - QPointF(padding, padding)
