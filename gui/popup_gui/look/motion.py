"""Animations. They affect only drawing, so a key or click never has to wait for one to finish."""

import math
from collections.abc import Callable
from functools import cache

from PySide6.QtCore import QAbstractAnimation, QEasingCurve, QElapsedTimer, QObject, QPointF, QTimer, QVariantAnimation
from PySide6.QtWidgets import QWidget

from popup_gui.look.theme import theme
from popup_gui.look.tokens import MOTION_MS

_AMBIENT_LOOP_MS = 2000
_AMBIENT_LOOPS = 2


@cache
def _curve() -> QEasingCurve:
    curve = QEasingCurve(QEasingCurve.Type.BezierSpline)
    curve.addCubicBezierSegment(QPointF(0.4, 0), QPointF(0.2, 1), QPointF(1, 1))
    return curve


class Tween:
    """An animated number: it moves smoothly to each new value, and repaints its widget on the way."""

    def __init__(self, widget: QWidget, value: float = 0, on_step: Callable[[], None] | None = None) -> None:
        self.value = self._from = self._target = value
        self._widget = widget
        self._on_step = on_step or widget.update
        self._animation: QVariantAnimation | None = None
        self._delay_ms = 0

    def to(self, target: float) -> None:
        if target != self._target:
            self.run(self.value if self._widget.isVisible() else target, target)

    def run(self, start: float, target: float, delay_ms: int = 0) -> None:
        self._from = start
        self._target = target
        self._delay_ms = delay_ms
        if self._animation:
            self._animation.stop()
        if theme.motion and start != target:
            if self._animation is None:
                self._animation = QVariantAnimation(self._widget, startValue=0.0, endValue=1.0)
                self._animation.valueChanged.connect(self._step)
            self._animation.setDuration(MOTION_MS + delay_ms)
            self._animation.start()
        self.value = start if theme.motion else target
        self._on_step()

    def _step(self, part: float) -> None:
        progress = max(0, part * (MOTION_MS + self._delay_ms) - self._delay_ms) / MOTION_MS
        eased = 1 if part == 1 else _curve().valueForProgress(progress)
        self.value = self._from + (self._target - self._from) * eased
        self._on_step()


def shake(owner: QWidget, move_by: Callable[[int], None]) -> None:
    if theme.motion:
        animation = QVariantAnimation(owner, startValue=0.0, endValue=1.0, duration=2 * MOTION_MS)
        animation.valueChanged.connect(lambda part: move_by(round(9 * (1 - part) * math.sin(part * 6 * math.pi))))
        animation.start(QAbstractAnimation.DeletionPolicy.DeleteWhenStopped)


class Ambient(QObject):
    """A looping animation. `stir` starts or prolongs it, and `phase` then cycles from 0 to 1 for a few seconds."""

    def __init__(self, parent: QWidget, on_step: Callable[[], None]) -> None:
        super().__init__(parent)
        self.phase = 0.0
        self._on_step = on_step
        self._last_loop = 0
        self._clock = QElapsedTimer()
        self._timer = QTimer(self, interval=33)
        self._timer.timeout.connect(self._step)

    def stir(self) -> None:
        if theme.motion:
            if not self._timer.isActive():
                self._clock.start()
                self._timer.start()
            self._last_loop = self._clock.elapsed() // _AMBIENT_LOOP_MS + _AMBIENT_LOOPS

    def _step(self) -> None:
        loop, within = divmod(self._clock.elapsed(), _AMBIENT_LOOP_MS)
        self.phase = within / _AMBIENT_LOOP_MS
        if loop >= self._last_loop:
            self._timer.stop()
            self.phase = 0
        self._on_step()
