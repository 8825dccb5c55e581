"""A thin scroll bar, and a list that builds only the rows in view."""

import itertools
from bisect import bisect_right
from collections.abc import Callable

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QLinearGradient, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QScrollArea, QScrollBar, QStyle, QStyleOptionSlider, QWidget

from popup_gui.look import paint
from popup_gui.look.theme import color
from popup_gui.look.tokens import GUTTER, Color
from popup_gui.widgets.layout import discard, wraps

# No window is this tall, so measuring a widget's content stops at this height.
TALL = 2000
_FADE = 14


class ScrollBar(QScrollBar):
    _cover: "ScrollBar | None" = None

    def cover(self) -> "ScrollBar":
        """Create and return a scroll bar that covers this one, to show the position in a partly laid out text."""
        self._cover = ScrollBar(self)
        self._cover.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._cover.resize(self.size())
        return self._cover

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._cover:
            self._cover.resize(self.size())

    def sizeHint(self) -> QSize:
        return QSize(GUTTER, 20)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.maximum() > 0 and not (self._cover and self._cover.isVisible()):
            option = QStyleOptionSlider()
            self.initStyleOption(option)
            parts = QStyle.ComplexControl.CC_ScrollBar, option, QStyle.SubControl.SC_ScrollBarSlider, self
            handle = QRectF(self.style().subControlRect(*parts))
            with paint.painting(self) as painter:
                paint.box(painter, QRectF(2, handle.y(), 5, handle.height()), 2.5, color(Color.OUTLINE, 0.75))


class Fade(QWidget):
    """A gradient at the top and bottom of a scrolling area, which shows that there is more content that way."""

    def __init__(self, area: QAbstractScrollArea) -> None:
        super().__init__(area)
        self._bar = area.verticalScrollBar()
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._bar.valueChanged.connect(lambda: self.update())
        self._bar.rangeChanged.connect(self.follow)
        self.wanted = True
        self.hide()

    def follow(self) -> None:
        """Fit the gradient to its area. Call this when the area is resized."""
        area = self.parentWidget()
        assert area
        self.setGeometry(0, 0, area.width() - GUTTER, area.height())
        self.setVisible(self.wanted and self._bar.maximum() > 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        hidden = ((0, 1, self._bar.value()), (self.height(), -1, self._bar.maximum() - self._bar.value()))
        with paint.painting(self) as painter:
            for edge, inward, more in hidden:
                depth = inward * min(more, _FADE)
                gradient = QLinearGradient(0, edge, 0, edge + depth)
                gradient.setStops([(0, color(Color.WINDOW)), (1, color(Color.WINDOW, 0))])
                painter.fillRect(QRectF(0, edge, self.width(), depth).normalized(), gradient)


def scrolls_quietly(area: QAbstractScrollArea) -> None:
    """Remove an area's frame and background, and give it a thin scroll bar whose room is always reserved."""
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.viewport().setAutoFillBackground(False)
    area.setVerticalScrollBar(ScrollBar())
    area.verticalScrollBar().setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
    area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


class PageArea(QScrollArea):
    """A transparent scroll area for one widget, which is resized to the area's width."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        scrolls_quietly(self)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def setWidget(self, page: QWidget) -> None:
        super().setWidget(page)
        page.setAutoFillBackground(False)

    def scroll_by(self, pages: float) -> bool:
        """Scroll by this many pages, and return whether the view moved."""
        bar = self.verticalScrollBar()
        before = bar.value()
        bar.setValue(before + round(pages * bar.pageStep()))
        return bar.value() != before


class WidgetArea(QAbstractScrollArea):
    """A scroll area whose subclass positions the child widgets. Its preferred height is that of its content."""

    def __init__(self, scroll_step: int) -> None:
        super().__init__()
        scrolls_quietly(self)
        wraps(self)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.verticalScrollBar().setSingleStep(scroll_step)
        self._fade = Fade(self)
        # The widgets that exist now, by their index.
        self.built: dict[int, QWidget] = {}

    def step_from(self, index: int, by: int) -> int:
        """Return `index + by`, or the index of a visible widget if the one at `index` is scrolled out of view."""
        view = self.viewport().rect()
        if index not in self.built or self.built[index].geometry().intersects(view):
            return index + by
        in_view = [each for each, widget in self.built.items() if view.contains(widget.geometry().center())]
        return (min if by > 0 else max)(in_view, default=index + by)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()
        self._fade.follow()

    def _arrange(self) -> None:
        raise NotImplementedError


class Rows(WidgetArea):
    """A list that builds only the rows in view. A row's height is a guess until it has been in view."""

    def __init__(self, count: int, make: Callable[[int], QWidget], guess: int) -> None:
        super().__init__(guess // 3)
        self._make = make
        self._guess = guess
        self._heights = [guess] * count
        self._revealed: int | None = None
        self._arranging = False

    def row(self, index: int) -> QWidget:
        if index not in self.built:
            self.built[index] = made = self._make(index)
            made.setParent(self.viewport())
            made.show()
        return self.built[index]

    def reveal(self, index: int) -> QWidget:
        self._revealed = index
        revealed = self.row(index)
        self._arrange()
        return revealed

    def heightForWidth(self, width: int) -> int:
        if len(self._heights) * self._guess > TALL // 2:
            return min(TALL, sum(self._heights))
        height = 0
        for index in range(len(self._heights)):
            height += self.row(index).heightForWidth(width - GUTTER)
            if height >= TALL:
                return TALL
        return height

    def sizeHint(self) -> QSize:
        return QSize(200, self._guess)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if not self._arranging:
            self._revealed = None
            self._arrange()

    def _arrange(self) -> None:
        if self._arranging or not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            return
        self._arranging = True
        bar, width, height = self.verticalScrollBar(), self.width() - GUTTER, self.height()
        # Repeat, because measuring a row shifts the other rows, which may bring more of them into view.
        for _ in range(4):
            tops = [0, *itertools.accumulate(self._heights)]
            bar.setRange(0, max(0, tops[-1] - height))
            bar.setPageStep(height)
            if self._revealed is not None:
                lowest, highest = tops[self._revealed + 1] - height + _FADE, tops[self._revealed] - _FADE
                bar.setValue(min(max(bar.value(), lowest), highest))
            end = min(len(self._heights), bisect_right(tops, bar.value() + height))
            in_view = range(max(0, bisect_right(tops, bar.value()) - 1), end)
            measured = [self.row(index).heightForWidth(width) for index in in_view]
            if measured == self._heights[in_view.start : end]:
                break
            self._heights[in_view.start : end] = measured
        for index, widget in list(self.built.items()):
            if index in in_view or index == self._revealed or self.window().focusWidget() is widget:
                widget.setGeometry(0, tops[index] - bar.value(), width, self._heights[index])
            else:
                discard(self.built.pop(index))
        self._arranging = False
