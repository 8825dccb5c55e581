"""Controls for choosing a setting's value: an on/off switch, a row of segments, and a drop-down list."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QCheckBox, QPushButton, QSizePolicy, QWidget

from popup_gui.look import icons, paint, sheets
from popup_gui.look.motion import Tween
from popup_gui.look.theme import MEDIUM, color, css, font, px, theme
from popup_gui.look.tokens import RING, Color
from popup_gui.widgets.button import Face, LineButton
from popup_gui.widgets.layout import row
from popup_gui.widgets.menu import add_choice, passing_menu


class Switch(QCheckBox):
    def __init__(self, on: bool, on_change: Callable[[bool], None]) -> None:
        super().__init__()
        self._knob = Tween(self, on)
        self.setChecked(on)
        self.setFixedSize(px(36) + 2 * RING, px(21) + 2 * RING)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.toggled.connect(self._knob.to)
        self.toggled.connect(on_change)

    def hitButton(self, position: QPoint) -> bool:
        return self.rect().contains(position)

    def paintEvent(self, event: QPaintEvent) -> None:
        track, on = paint.grown(QRectF(self.rect()), -RING), self._knob.value
        side = track.height()
        with paint.painting(self) as painter:
            paint.box(painter, track, side / 2, color(Color.OUTLINE, 0.6 * (1 - on)))
            paint.box(painter, track, side / 2, color(Color.BLUE, on))
            knob = QRectF(track.x() + on * (track.width() - side), track.y(), side, side)
            paint.box(painter, paint.grown(knob, -2), side / 2 - 2, color(Color.ON_FILL))
            paint.focus_ring(painter, track, side / 2, self.hasFocus())


class Segments(QWidget):
    """A few choices side by side, of which one is chosen. The arrow keys move between them."""

    def __init__(self, choices: Mapping[str, str], chosen: str, on_change: Callable[[str], None]) -> None:
        super().__init__()
        layout = row(margins=(RING + 2, 3, RING + 2, 3), on=self)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        sheets.box(self, Color.CONTROL, radius=px(9), margins=(RING, 1, RING, 1))
        for value, text in choices.items():
            segment = QPushButton(text)
            segment.setAccessibleName(text)
            segment.setFont(font(13, MEDIUM))
            segment.setFixedSize(paint.text_width(text, segment.font()) + px(24), px(26))
            segment.setCheckable(True)
            segment.setAutoExclusive(True)
            segment.setChecked(value == chosen)
            segment.toggled.connect(partial(lambda value, on: on_change(value) if on else None, value))
            segment.toggled.connect(partial(lambda segment, on: self.setFocusProxy(segment) if on else None, segment))
            theme.style(segment, _segment_sheet)
            layout.addWidget(segment)
            if value == chosen:
                self.setFocusProxy(segment)


def _segment_sheet() -> str:
    return (
        f"QPushButton {{ color: {css(Color.TEXT)}; border: none; outline: none; border-radius: {px(7)}px }}"
        f"QPushButton:checked {{ color: {css(Color.ON_FILL)}; background: {css(Color.BLUE_FILL)} }}"
        f"QPushButton:focus {{ border: 2px solid {css(Color.SKY)} }}"
    )


class Dropdown(LineButton):
    """A button that shows the selected value, and opens a menu of all values."""

    inset = (RING, RING)
    face_height = 28

    def __init__(self, choices: Mapping[float, str], chosen: float, on_change: Callable[[float], None]) -> None:
        super().__init__("", self._offer, takes_focus=True)
        self._choices = choices
        self._on_change = on_change
        self._show(chosen)

    def appearance(self) -> Face:
        text = self._choices[self._chosen]
        return Face(text, Color.TEXT, end_icon=icons.chevron_down, fill=Color.CONTROL, radius=7, text_size=13)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def _offer(self) -> None:
        menu = passing_menu(self)
        for value, text in self._choices.items():
            add_choice(menu, text, partial(self._choose, value), value == self._chosen)
        menu.popup(self.mapToGlobal(QPoint(RING, self.height())))

    def _choose(self, value: float) -> None:
        self._show(value)
        self._on_change(value)

    def _show(self, value: float) -> None:
        self._chosen = value
        self.setAccessibleDescription(self._choices[value])
        self.updateGeometry()
        self.update()
