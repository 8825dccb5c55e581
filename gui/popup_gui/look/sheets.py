"""Builds Qt style sheets that draw boxes and lines in the theme's colours. They update when the theme changes."""

from itertools import count
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from popup_gui.look.theme import Ink, css, opaque, theme

Side = Literal["top", "right", "bottom", "left"]
Corners = Side | Literal["bottom-left", "bottom-right"]
_CORNERS = ("top-left", "top-right", "bottom-right", "bottom-left")
_box_numbers = count()


def box(
    widget: QWidget,
    fill: Ink | None = None,
    border: Ink | None = None,
    radius: int = 0,
    margins: tuple[int, int, int, int] = (0, 0, 0, 0),
    side: Side | None = None,
    rounded: Corners | None = None,
) -> None:
    """Draw a box behind a widget. Calling it again replaces the box.

    `margins` (left, top, right, bottom) move the box in from the widget's edges. `side` limits the border to one line,
    and `rounded` limits the radius to one side or corner. Qt ignores a radius of more than half the height.
    """
    # Give the widget a unique name to select it by, because a rule with no selector would also style its children.
    name = widget.property("box") or f"n{next(_box_numbers)}"
    widget.setProperty("box", name)
    widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
    left, top, right, bottom = margins
    shape = f"margin: {top}px {right}px {bottom}px {left}px; border: none;"
    shape += "".join(f"border-{corner}-radius: {radius}px;" for corner in _CORNERS if (rounded or "") in corner)

    def sheet() -> str:
        rules = f"{shape} background: {css(fill) if fill else 'transparent'};"
        if border:
            # Make the border opaque. Qt draws sides and corners separately, so a translucent border would show dots
            # where they overlap.
            rules += f"border{f'-{side}' if side else ''}: 1px solid {opaque(*filter(None, (fill, border)))};"
        return f"[box={name}] {{ {rules} }}"

    theme.style(widget, sheet)
