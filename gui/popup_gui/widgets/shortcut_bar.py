"""The keys that work right now."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy

from popup_gui.look import paint
from popup_gui.look.motion import Tween
from popup_gui.look.theme import color, font, px
from popup_gui.look.tokens import Color

_GAP = 10
_LINE_HEIGHT = 20

# The keys, and what they do.
Hint = tuple[str, str]

# A window that lists all keys on F1 has this property, which holds the words for that hint.
ALL_KEYS_WORDS = "allKeysWords"


class ShortcutBar(QLabel):
    """Hints come most useful first. Beside buttons there is room for a second line of them.

    Those that still do not fit are behind F1, whose own hint always stays.
    """

    def __init__(self, centered: bool = False, names_all_keys: bool = True) -> None:
        super().__init__()
        self._names_all_keys = names_all_keys
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(
            QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed if centered else QSizePolicy.Policy.Minimum
        )
        self._centered = centered
        self.hints: Sequence[Hint] = ()
        self._live = Tween(self)

    def set_hints(self, hints: Sequence[Hint]) -> None:
        if hints != self.hints:
            self.hints = hints
            self.setText(", ".join(" ".join(hint) for hint in hints))

    def set_live(self, live: bool) -> None:
        """While the keyboard is ignored, the keys are drawn hollow."""
        self._live.to(live)

    def sizeHint(self) -> QSize:
        return QSize(0, px(_LINE_HEIGHT))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        small, ink, live = font(11), color(Color.SECONDARY), self._live.value
        lines = self._lines()
        top = (self.height() - len(lines) * px(_LINE_HEIGHT)) // 2
        with paint.painting(self) as painter:
            for line in lines:
                left = (self.width() - _width_of(line)) // 2 if self._centered else 0
                for hint in line:
                    cap = QRectF(left, top + 1, hint.cap, px(_LINE_HEIGHT) - 2)
                    paint.box(painter, cap, px(5), color(Color.CONTROL, live), color(Color.LINE, 1 - live))
                    paint.label(painter, cap, hint.keys, small, ink, paint.CENTER)
                    paint.label(
                        painter, QRectF(cap.right() + px(5), cap.y(), hint.width, cap.height()), hint.action, small, ink
                    )
                    left += hint.width
                top += px(_LINE_HEIGHT)

    def _lines(self) -> "list[list[_Measured]]":
        all_keys = self._names_all_keys and self.window().property(ALL_KEYS_WORDS)
        last = [_measured(("F1", all_keys))] if all_keys else []
        hints, lines = list(map(_measured, self.hints)), []
        if self.height() >= 2 * px(_LINE_HEIGHT) and _width_of(hints + last) > self.width():
            lines.append(self._fitting(hints, []))
            hints = [hint for hint in hints if hint not in lines[0]]
        return [*lines, self._fitting(hints, last) + last * (_width_of(last) <= self.width())]

    def _fitting(self, hints: "list[_Measured]", beside: "list[_Measured]") -> "list[_Measured]":
        fitted: list[_Measured] = []
        for hint in hints:
            if _width_of([*fitted, hint, *beside]) <= self.width():
                fitted.append(hint)
        return fitted


class _Measured(NamedTuple):
    keys: str
    action: str
    cap: int
    # With the gap after it.
    width: int


def _measured(hint: Hint) -> _Measured:
    cap = max(px(18), paint.text_width(hint[0], font(11)) + px(10))
    return _Measured(*hint, cap, cap + px(5) + paint.text_width(hint[1], font(11)) + px(_GAP))


def _width_of(line: list[_Measured]) -> int:
    return sum(hint.width for hint in line) - px(_GAP)
