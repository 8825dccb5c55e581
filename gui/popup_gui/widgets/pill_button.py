"""A pill that can be pressed, for the top bar."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QSizePolicy

from popup_gui.look import icons, paint
from popup_gui.look.theme import color, font, px
from popup_gui.look.tokens import TINT, Color
from popup_gui.widgets.button import Pressable


class PillButton(Pressable):
    """When the room is short, its text is cut, but its dot and its icon stay."""

    def __init__(
        self, on_press: Callable[[], object], icon: icons.Icon | None = None, tint: Color | None = None
    ) -> None:
        super().__init__("", on_press)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self._icon = icon
        self._tint = tint
        self.words = ""
        self.dot: Color | None = None
        self.hide()

    def show_words(self, words: str, name: str = "") -> None:
        """It is hidden while it has neither words nor a name."""
        self.words = words
        self.setAccessibleName(name or words)
        self.setVisible(bool(name or words))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        words = paint.text_width(self.words, font(12)) if self.words else -px(5)
        return QSize(sum(self._ends) + words, px(23))

    def minimumSizeHint(self) -> QSize:
        return QSize(sum(self._ends) - px(5), px(23))

    @property
    def _ends(self) -> tuple[int, int]:
        return px(22 if self.dot else 10), px(26 if self._icon else 10)

    def paintEvent(self, event: QPaintEvent) -> None:
        face, (left, right) = QRectF(self.rect()), self._ends
        middle, ink = face.center().y(), color(Color.TEXT if self._tint else Color.SECONDARY)
        with paint.painting(self) as painter:
            paint.box(painter, face, middle, color(self._tint, 2 * TINT) if self._tint else color(Color.CONTROL))
            paint.box(painter, face, middle, color(Color.CONTROL, self.hover.value))
            if self.dot:
                paint.box(painter, paint.square(px(10), middle, px(7)), px(7) / 2, color(self.dot))
            if self._icon:
                icons.draw(painter, self._icon, paint.square(face.right() - px(21), middle, px(11)), ink)
            if face.width() > left + right:
                paint.label(painter, face.adjusted(left, 0, -right, 0), self.words, font(12), ink)
