"""A button that shows the digit which chooses it, and whether it is chosen."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPaintEvent

from popup_gui.look import paint
from popup_gui.look.theme import MEDIUM, color, font, px
from popup_gui.look.tokens import RING, Color
from popup_gui.widgets.button import Look, Pressable


class DecisionButton(Pressable):
    def __init__(self, key: str, on_press: Callable[[], object]) -> None:
        super().__init__("", on_press)
        self.decisive = True
        self._key = key
        self._look = Look.PLAIN

    def restyle(self, text: str, look: Look) -> None:
        """The primary look means chosen, which is what Enter would send."""
        if (text, look) != (self.accessibleName(), self._look):
            self._look = look
            self.setAccessibleName(text)
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(paint.text_width(self.accessibleName(), font(14, MEDIUM)) + px(51) + 2 * RING, px(34) + 2 * RING)

    def paintEvent(self, event: QPaintEvent) -> None:
        fill, opacity, ink = self._look.value
        face, radius = paint.grown(QRectF(self.rect()), -RING), px(9)
        with paint.painting(self) as painter:
            paint.box(painter, face, radius, color(fill, opacity))
            paint.box(painter, face, radius, color(Color.WELL, 1 if self.isDown() else self.hover.value * 0.5))
            paint.focus_ring(painter, face, radius, self._look is Look.PRIMARY)
            cap = paint.square(face.x() + px(11), face.center().y(), px(18))
            paint.box(painter, cap, px(5), color(ink, 0.14))
            paint.label(painter, cap, self._key, font(11), color(ink), paint.CENTER)
            words = face.adjusted(px(36), 0, -px(6), 0)
            paint.label(painter, words, self.accessibleName(), font(14, MEDIUM), color(ink))
