"""Buttons. Each paints its own label, because Qt would treat `&` in a label as a mnemonic."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QEnterEvent, QPaintEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from popup_gui.look import icons, paint
from popup_gui.look.motion import Tween
from popup_gui.look.theme import MEDIUM, Ink, color, font, pad, px
from popup_gui.look.tokens import RING, TINT, Color
from popup_gui.widgets.layout import wraps
from popup_gui.widgets.tooltip import set_tip as set_tip


def shows_focus(widget: QWidget) -> bool:
    """Return whether to draw a widget's focus ring. Inactive windows draw it too, to show what Enter would press."""
    return widget.window().focusWidget() is widget


class Pressable(QPushButton):
    """The base of every button. It sets the name for screen readers, and animates `hover` under the pointer."""

    def __init__(self, name: str, on_press: Callable[[], object], takes_focus: bool = False) -> None:
        super().__init__()
        self.hover = Tween(self)
        # True if the button ends a request. The click that activates the window must not press such a button.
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
    """A button's colours: its fill, the fill's opacity, and the colour of its text."""

    BARE = Color.CONTROL, 0, Color.SECONDARY
    PLAIN = Color.CONTROL, 1, Color.TEXT
    PRIMARY = Color.BLUE_FILL, 1, Color.ON_FILL
    DANGER = Color.RED_FILL, 1, Color.ON_FILL
    # The look of the main button while there is no answer to send yet.
    NOT_READY = Color.BLUE, TINT, Color.BLUE_TEXT


class Button(Pressable):
    """A button with a label. A `wide` one fills its row and wraps. `key` is shown on a key cap before the label."""

    def __init__(
        self, text: str, on_press: Callable[[], object], look: Look = Look.PLAIN, wide: bool = False, key: str = ""
    ) -> None:
        super().__init__(text, on_press, takes_focus=True)
        self.key = key
        self._font = font(14, MEDIUM)
        self._padding = pad(9 if wide else 7)
        self._indent = px(25) if key else 0
        self.restyle(text, look)
        if wide:
            wraps(self)

    def restyle(self, text: str, look: Look) -> None:
        self._look = look
        self._text = paint.Paragraph(text, self._font, paint.CENTER)
        self._text_width = paint.text_width(text, self._font)
        self.setAccessibleName(text)
        self.updateGeometry()
        self.update()

    def has_ring(self) -> bool:
        return shows_focus(self)

    def sizeHint(self) -> QSize:
        width = max(px(68), self._text_width + self._indent + px(26 if self.key else 34))
        return QSize(width + 2 * RING, self._text.line_height + 2 * (self._padding + RING) + 1)

    def heightForWidth(self, width: int) -> int:
        return self._text.height(self._room_for_text(width)) + 2 * (self._padding + RING) + 1

    def paintEvent(self, event: QPaintEvent) -> None:
        fill, opacity, ink = self._look.value
        face = paint.grown(QRectF(self.rect()), -RING)
        radius = min(px(9), face.height() * 0.28)
        with paint.painting(self) as painter:
            paint.box(painter, face, radius, color(fill, opacity))
            shade = Color.HOVER if fill is Color.CONTROL and not self.isDown() else Color.WELL
            paint.box(painter, face, radius, color(shade, 1 if self.isDown() else self.hover.value * 0.6))
            if self.has_ring():
                paint.focus_ring(painter, face, radius)
                if ink is Color.ON_FILL:
                    # Add a light border, because the blue focus ring alone would blend into the button's fill.
                    paint.box(painter, face, radius, None, color(Color.ON_FILL, 0.9))
            room = self._room_for_text(self.width())
            if self.key:
                left = round(face.center().x() - (min(self._text_width, room) + self._indent) / 2)
                cap = paint.square(left - px(2), face.center().y(), px(18))
                paint.box(painter, cap, px(5), color(ink, 0.14))
                paint.label(painter, cap, self.key, font(11), color(ink), paint.CENTER)
            top = round(face.center().y() - self._text.height(room) / 2)
            self._text.draw(painter, face.center().x() + (self._indent - room) / 2, top, room, color(ink))

    def _room_for_text(self, width: int) -> int:
        return width - 2 * RING - self._indent - (0 if self._look is Look.BARE else px(16))


class SmallButton(Button):
    """A smaller `Button`, which the Tab key skips."""

    def __init__(self, text: str, on_press: Callable[[], object], look: Look = Look.PLAIN, key: str = "") -> None:
        super().__init__(text, on_press, look, key=key)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._font = font(12) if look is Look.BARE else font(12, MEDIUM)
        self.restyle(text, look)

    def sizeHint(self) -> QSize:
        padding, height = (px(6), px(16)) if self._look is Look.BARE else (px(24), px(25))
        return QSize(self._text_width + self._indent + padding + 2 * RING, height + 2 * RING)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


@dataclass(frozen=True)
class Face:
    """The content and style of a `LineButton`. Sizes are in pixels at a text size of 100%."""

    text: str = ""
    ink: Color = Color.SECONDARY
    dot: Color | None = None
    icon: icons.Icon | None = None
    end_icon: icons.Icon | None = None
    fill: Ink | None = None
    border: Ink | None = None
    # The corner radius. None gives fully rounded ends.
    radius: int | None = None
    padding: float = 10
    icon_side: int = 12
    text_size: int = 12

    @property
    def ends(self) -> tuple[int, int]:
        """Return the widths needed to the left and to the right of the button's text."""
        icon = self.icon_side + 5
        left = self.padding + (13 if self.dot else 0) + (icon if self.icon else 0)
        return px(left), px(self.padding + (icon if self.end_icon else 0))

    @property
    def width(self) -> int:
        return sum(self.ends) + (paint.text_width(self.text, font(self.text_size)) if self.text else -px(5))


class LineButton(Pressable):
    """A button with one line of small text, and an optional dot and icons. If it is too narrow, the text is cut."""

    # The horizontal and vertical margins around the button's box.
    inset = (0, 0)
    face_height = 24
    icon_degrees = 0.0

    def appearance(self) -> Face:
        raise NotImplementedError

    def sizeHint(self) -> QSize:
        across, down = self.inset
        return QSize(self.appearance().width + 2 * across, px(self.face_height) + 2 * down)

    def paintEvent(self, event: QPaintEvent) -> None:
        face, (across, down) = self.appearance(), self.inset
        rect = QRectF(self.rect()).adjusted(across, down, -across, -down)
        radius = rect.height() / 2 if face.radius is None else px(face.radius)
        left, right = face.ends
        middle, ink, side = rect.center().y(), color(face.ink), px(face.icon_side)
        with paint.painting(self) as painter:
            fill, border = (color(each) if each else None for each in (face.fill, face.border))
            paint.box(painter, rect, radius, fill, border)
            paint.box(painter, rect, radius, color(Color.CONTROL, self.hover.value * (0.5 if face.fill else 1)))
            paint.focus_ring(painter, rect, radius, shows_focus(self))
            if face.dot:
                paint.box(painter, paint.square(rect.x() + px(face.padding), middle, px(7)), px(7) / 2, color(face.dot))
            if face.icon:
                place = paint.square(rect.x() + left - px(5) - side, middle, side)
                icons.draw(painter, face.icon, place, ink, self.icon_degrees)
            if face.end_icon:
                icons.draw(painter, face.end_icon, paint.square(rect.right() - right + px(5), middle, side), ink)
            if rect.width() > left + right:
                paint.label(painter, rect.adjusted(left, 0, -right, 0), face.text, font(face.text_size), ink)


class QuietButton(LineButton):
    """An icon button with optional text. Its background appears only on hover."""

    def __init__(
        self, icon: icons.Icon, name: str, on_press: Callable[[], object], text: str = "", ink: Color = Color.SECONDARY
    ) -> None:
        super().__init__(name, on_press)
        side = 17 if icon is icons.app else 13
        self.face = Face(text, ink, icon=icon, radius=7, padding=(26 - side) / 2, icon_side=side)
        if not text:
            set_tip(self, name)

    def appearance(self) -> Face:
        return self.face

    def sizeHint(self) -> QSize:
        return super().sizeHint() if self.face.text else QSize(px(26), px(26))
