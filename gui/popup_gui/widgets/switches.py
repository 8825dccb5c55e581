"""Controls for settings."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QRadioButton, QSizePolicy, QSpinBox, QWidget

from popup_gui.look import paint
from popup_gui.look.motion import Tween
from popup_gui.look.theme import MEDIUM, color, css, font, px
from popup_gui.look.tokens import RING, Color
from popup_gui.widgets.layout import row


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


class _Segment(QRadioButton):
    def sizeHint(self) -> QSize:
        return QSize(paint.text_width(self.accessibleName(), font(13, MEDIUM)) + px(26), px(30))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def hitButton(self, position: QPoint) -> bool:
        return self.rect().contains(position)

    def paintEvent(self, event: QPaintEvent) -> None:
        face, on = paint.grown(QRectF(self.rect()), -3), self.isChecked()
        with paint.painting(self) as painter:
            paint.box(painter, face, px(6), color(Color.BLUE_FILL, on))
            paint.focus_ring(painter, face, px(6), self.hasFocus())
            ink = color(Color.ON_FILL if on else Color.TEXT)
            paint.label(painter, face, self.accessibleName(), font(13, MEDIUM), ink, paint.CENTER)


class Segments(QWidget):
    def __init__(self, choices: Mapping[str, str], chosen: str, on_change: Callable[[str], None]) -> None:
        super().__init__()
        layout = row(margins=(RING, 1, RING, 1), on=self)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        for value, text in choices.items():
            segment = _Segment()
            segment.setAccessibleName(text)
            segment.setChecked(value == chosen)
            segment.toggled.connect(partial(lambda value, on: on_change(value) if on else None, value))
            layout.addWidget(segment)
            if value == chosen:
                self.chosen = segment

    def paintEvent(self, event: QPaintEvent) -> None:
        with paint.painting(self) as painter:
            paint.box(painter, QRectF(self.rect()).adjusted(RING, 1, -RING, -1), px(9), color(Color.CONTROL))


class Number(QSpinBox):
    def __init__(self, value: int, least: int, most: int, step: int, on_change: Callable[[int], None]) -> None:
        super().__init__()
        self.setRange(least, most)
        self.setSingleStep(step)
        self.setValue(value)
        self.setKeyboardTracking(False)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setFixedSize(px(76) + 2 * RING, px(34))
        self.setFont(font(13))
        self.setStyleSheet(
            f"QSpinBox {{ background: {css(Color.FIELD)}; color: {css(Color.TEXT)}; margin: 3px {RING}px;"
            f" border: 1px solid {css(Color.BORDER)}; border-radius: {px(7)}px }}"
            f"QSpinBox:focus {{ border: 2px solid {css(Color.BLUE)} }}"
        )
        self.valueChanged.connect(on_change)
