"""Shorthands for Qt's box layouts.

If a column's items do not fit, the tallest ones shrink first. Long texts and lists therefore scroll,
while buttons keep their full height.
"""

from typing import NamedTuple

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QSizePolicy, QVBoxLayout, QWidget

from popup_gui.look.tokens import GUTTER


class Growing(NamedTuple):
    """A layout item that stretches to fill the free space. `share` is its stretch factor."""

    item: QWidget | QLayout
    share: int = 1


# In a layout, an int is a gap of that many pixels, and None stretches to fill the remaining room.
Item = QWidget | QLayout | Growing | int | None
Margins = tuple[int, int, int, int]

# The margins of a dialog's page. Each control has 4 px around it for its focus ring, so content appears 24 px from the
# edge. The right margin is smaller, to leave room for a scroll bar.
PAGE_MARGINS = (20, 0, 20 - GUTTER, 0)
_ANY_WIDTH = 1 << 16


class _RowWithMargins(QHBoxLayout):
    """A row that does not limit its parent column's width when all of its widgets are hidden.

    Qt sets an empty row's maximum width to the sum of its margins, and a column is no wider than its narrowest item.
    """

    def maximumSize(self) -> QSize:
        size = super().maximumSize()
        if self.isEmpty() and isinstance(self.parent(), QVBoxLayout):
            size.setWidth(_ANY_WIDTH)
        return size


def column(*items: Item, margins: Margins = (0, 0, 0, 0), on: QWidget | None = None) -> QBoxLayout:
    return _filled(QVBoxLayout(on) if on else QVBoxLayout(), items, margins)


def row(*items: Item, margins: Margins = (0, 0, 0, 0), on: QWidget | None = None) -> QBoxLayout:
    return _filled(QHBoxLayout(on) if on else _RowWithMargins() if any(margins) else QHBoxLayout(), items, margins)


def holder(layout: QLayout) -> QWidget:
    """Return a plain widget that contains the layout, so that its items can be hidden or styled as a group."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def beside_gutter(*items: Item) -> QBoxLayout:
    """Return a row with a margin as wide as a scroll bar, so that it lines up with scrolling content."""
    return row(*items, margins=(0, 0, GUTTER, 0))


def wraps(widget: QWidget) -> None:
    """Make layouts use the widget's `heightForWidth`, so that its height can depend on its width."""
    policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    policy.setHeightForWidth(True)
    widget.setSizePolicy(policy)


def keeps_room_when_hidden(widget: QWidget) -> None:
    policy = widget.sizePolicy()
    policy.setRetainSizeWhenHidden(True)
    widget.setSizePolicy(policy)


def discard(widget: QWidget) -> None:
    widget.hide()
    if (parent := widget.parentWidget()) and (layout := parent.layout()):
        layout.removeWidget(widget)
    widget.deleteLater()


def _filled(layout: QBoxLayout, items: tuple[Item, ...], margins: Margins) -> QBoxLayout:
    layout.setContentsMargins(*margins)
    layout.setSpacing(0)
    for given in items:
        item, share = given if isinstance(given, Growing) else (given, 0)
        if isinstance(item, QWidget):
            layout.addWidget(item, share)
        elif isinstance(item, QLayout):
            layout.addLayout(item, share)
        elif item is None:
            layout.addStretch(1)
        else:
            layout.addSpacing(item)
    return layout
