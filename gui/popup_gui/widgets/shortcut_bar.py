"""The keys that work right now."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy

from popup_gui.look import paint
from popup_gui.look.motion import Tween
from popup_gui.look.theme import color, font, px
from popup_gui.look.tokens import Color

# The keys, and what they do.
Hint = tuple[str, str]


class ShortcutBar(QLabel):
    """Hints come most useful first. Those that do not fit are left out."""

    def __init__(self, centered: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._centered = centered
        self._hints: Sequence[Hint] = ()
        self._live = Tween(self)

    def set_hints(self, hints: Sequence[Hint]) -> None:
        if hints != self._hints:
            self._hints = hints
            self.setText(", ".join(" ".join(hint) for hint in hints))

    def set_live(self, live: bool) -> None:
        """While the keyboard is ignored, the keys are drawn hollow."""
        self._live.to(live)

    def sizeHint(self) -> QSize:
        return QSize(0, px(20))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        small, ink, live = font(11), color(Color.SECONDARY), self._live.value
        fitted, used = [], 0
        for keys, action in self._hints:
            cap, words = max(px(18), paint.text_width(keys, small) + px(10)), paint.text_width(action, small)
            if used + cap + px(5) + words <= self.width():
                fitted.append((used, keys, cap, action, words))
                used += cap + words + px(15)
        shift = (self.width() - used + px(10)) // 2 if self._centered else 0
        with paint.painting(self) as painter:
            for left, keys, cap, action, words in fitted:
                rect = QRectF(shift + left, 1, cap, self.height() - 2)
                paint.box(painter, rect, px(5), color(Color.CONTROL, live), color(Color.LINE, 1 - live))
                paint.label(painter, rect, keys, small, ink, paint.CENTER)
                paint.label(painter, QRectF(rect.right() + px(5), 1, words, rect.height()), action, small, ink)
