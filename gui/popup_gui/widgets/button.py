"""Buttons. Qt would read `&` in a label as a mnemonic, so each paints its own label and sets its accessible name."""

from collections.abc import Callable
from enum import Enum

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QEnterEvent, QPaintEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from popup_gui.look import icons, paint
from popup_gui.look.motion import Tween
from popup_gui.look.theme import MEDIUM, color, font, px
from popup_gui.look.tokens import RING, TINT, Color
from popup_gui.widgets.layout import wraps
from popup_gui.widgets.tooltip import set_tip as set_tip


def shows_focus(widget: QWidget) -> bool:
    """True even while the window is inactive, so that the focus ring always shows what Enter would press."""
    return widget.window().focusWidget() is widget


class Pressable(QPushButton):
    def __init__(self, name: str, on_press: Callable[[], object], takes_focus: bool = False) -> None:
        super().__init__()
        self.hover = Tween(self)
        # A decisive button ends a request, so the click that activates the window must not press it.
        self.decisive = False
        self.setAccessibleName(name)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if takes_focus else Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: on_press())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def enterEvent(self, event: QEnterEvent) -> None:
        self.hover.to(1)

    def leaveEvent(self, event: QEvent) -> None:
        self.hover.to(0)


class Look(Enum):
    """Fill, its opacity, and the text's colour."""

    PLAIN = Color.CONTROL, 1, Color.TEXT
    PRIMARY = Color.BLUE_FILL, 1, Color.ON_FILL
    DANGER = Color.RED_FILL, 1, Color.ON_FILL
    # The main button, while there is no answer for it to send yet.
    NOT_READY = Color.BLUE, TINT, Color.BLUE_TEXT


class Button(Pressable):
    def __init__(self, text: str, on_press: Callable[[], object], look: Look = Look.PLAIN, wide: bool = False) -> None:
        super().__init__(text, on_press, takes_focus=True)
        self._padding = px(9 if wide else 7)
        self.restyle(text, look)
        if wide:
            wraps(self)

    def restyle(self, text: str, look: Look) -> None:
        self._look = look
        self._width = max(px(68), paint.text_width(text, font(14, MEDIUM)) + px(34))
        self._text = paint.Paragraph(text, font(14, MEDIUM), paint.CENTER)
        self.setAccessibleName(text)
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(self._width + 2 * RING, self._text.line_height + 2 * (self._padding + RING) + 1)

    def heightForWidth(self, width: int) -> int:
        return self._text.height(width - 2 * RING - px(16)) + 2 * (self._padding + RING) + 1

    def paintEvent(self, event: QPaintEvent) -> None:
        fill, opacity, ink = self._look.value
        face, radius = paint.grown(QRectF(self.rect()), -RING), px(9)
        with paint.painting(self) as painter:
            paint.box(painter, face, radius, color(fill, opacity))
            shade = Color.HOVER if self._look is Look.PLAIN and not self.isDown() else Color.WELL
            paint.box(painter, face, radius, color(shade, 1 if self.isDown() else self.hover.value * 0.6))
            if shows_focus(self):
                paint.focus_ring(painter, face, radius)
                if ink is Color.ON_FILL:
                    # Blue alone would merge with the fill.
                    paint.box(painter, face, radius, None, color(Color.ON_FILL, 0.9))
            width = face.width() - px(16)
            top = round(face.center().y() - self._text.height(width) / 2)
            self._text.draw(painter, face.x() + px(8), top, width, color(ink))


class QuietButton(Pressable):
    """An icon, perhaps with a few words, and no face until it is pointed at."""

    def __init__(
        self, icon: icons.Icon, name: str, on_press: Callable[[], object], text: str = "", ink: Color = Color.SECONDARY
    ) -> None:
        super().__init__(name, on_press)
        self._icon = icon
        self._text = text
        self._ink = ink
        self._side = px(17 if icon is icons.app else 13)
        if not text:
            set_tip(self, name)

    def sizeHint(self) -> QSize:
        words = paint.text_width(self._text, font(12)) + px(6) if self._text else 0
        return QSize(px(26) + words, px(24 if self._text else 26))

    def paintEvent(self, event: QPaintEvent) -> None:
        face = QRectF(self.rect())
        with paint.painting(self) as painter:
            paint.box(painter, face, px(7), color(Color.CONTROL, self.hover.value))
            icon = paint.square((px(26) - self._side) / 2, face.center().y(), self._side)
            icons.draw(painter, self._icon, icon, color(self._ink))
            paint.label(painter, face.adjusted(px(24), 0, 0, 0), self._text, font(12), color(self._ink))
