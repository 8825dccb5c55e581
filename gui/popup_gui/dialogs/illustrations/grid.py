"""Lays out widgets with pictures in as many columns as fit."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from popup_gui.look.theme import px
from popup_gui.look.tokens import GUTTER
from popup_gui.widgets.scrolling import TALL, WidgetArea


def columns_for(count: int) -> int:
    return 2 if count == 4 else min(count, 3)


class Grid(WidgetArea):
    """A grid of widgets. Rows that do not fit shrink as far as their `sizeHint`, and then the grid scrolls."""

    def __init__(self, cells: Sequence[QWidget], least_width: int) -> None:
        super().__init__(px(30))
        self._least_width = least_width
        self.built = dict(enumerate(cells))
        for cell in cells:
            cell.setParent(self.viewport())

    def row(self, index: int) -> QWidget:
        return self.built[index]

    def reveal(self, index: int) -> QWidget:
        cell, bar = self.built[index], self.verticalScrollBar()
        bar.setValue(bar.value() + min(cell.y(), max(0, cell.y() + cell.height() - self.height())))
        return cell

    def heightForWidth(self, width: int) -> int:
        cell_width, rows = self._rows(width)
        return min(TALL, sum(max(cell.heightForWidth(cell_width) for cell in row) for row in rows))

    def sizeHint(self) -> QSize:
        return QSize(200, px(100))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._arrange()

    def _rows(self, width: int) -> tuple[int, list[list[QWidget]]]:
        cells, room = list(self.built.values()), width - GUTTER
        columns = max(1, min(columns_for(len(cells)), room // self._least_width))
        return room // columns, [cells[start : start + columns] for start in range(0, len(cells), columns)]

    def _arrange(self) -> None:
        width, rows = self._rows(self.width())
        wanted = [max(cell.heightForWidth(width) for cell in row) for row in rows]
        excess = math.ceil(max(0, sum(wanted) - self.height()) / len(rows))
        bar, top = self.verticalScrollBar(), 0
        for row, whole in zip(rows, wanted, strict=True):
            for place, cell in enumerate(row):
                # Set the width first, because a cell's minimum height depends on it.
                cell.setGeometry(place * width, top - bar.value(), width, cell.height())
            height = min(whole, max(whole - excess, *(cell.sizeHint().height() for cell in row)))
            for cell in row:
                cell.resize(width, height)
            top += height
        bar.setPageStep(self.height())
        bar.setRange(0, max(0, top - self.height()))
