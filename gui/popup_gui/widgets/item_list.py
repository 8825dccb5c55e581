"""A list view for a Qt model. A subclass draws the rows."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableView

from popup_gui.widgets.scrolling import scrolls_quietly


class ItemList(QTableView):
    """A list built as a table of one column. A QListView would measure every row again after each insertion."""

    def __init__(self, name: str, row_height: int) -> None:
        super().__init__()
        scrolls_quietly(self)
        self.setAccessibleName(name)
        self.setItemDelegate(_Delegate(self))
        # Hide Qt's selection highlight, which would also cover a row's heading. `paint_row` draws its own.
        palette = self.palette()
        palette.setColor(QPalette.ColorRole.Highlight, Qt.GlobalColor.transparent)
        self.setPalette(palette)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(row_height // 3)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(row_height)

    def paint_row(self, painter: QPainter, option: QStyleOptionViewItem, row: int, /) -> None:
        raise NotImplementedError

    def select(self, row: int) -> None:
        """Put the cursor on this row, or on the nearest one that exists."""
        self.setCurrentIndex(self.model().index(max(0, min(row, self.model().rowCount() - 1)), 0))

    def step(self, rows: int) -> None:
        """Move the cursor by `rows`. If the cursor is scrolled out of view and `rows` is ±1, move it into view."""
        here, view = self.currentIndex().row(), self.viewport().rect()
        if abs(rows) > 1 or here < 0 or not self.isVisible() or self.visualRect(self.currentIndex()).intersects(view):
            self.select(here + rows)
            return
        edge = self.rowAt(view.top() if rows > 0 else view.bottom())
        if edge < 0:
            edge = self.model().rowCount() - 1
        is_whole = view.contains(self.visualRect(self.model().index(edge, 0)))
        self.select(edge if is_whole else edge + rows)


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: ItemList) -> None:
        super().__init__(view)
        self._view = view

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._view.paint_row(painter, option, index.row())
        painter.restore()
