"""Labels for plain text that cannot be selected, and a divider line."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFont, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from popup_gui import system
from popup_gui.look import edges, icons, paint
from popup_gui.look.theme import color, font, px
from popup_gui.look.tokens import RING, TINT, Color
from popup_gui.widgets.layout import wraps
from popup_protocol.language import Translate
from popup_protocol.text import direction
from popup_protocol.text.visible import beginning


def whole_hint(tr: Translate) -> str:
    """Return the hint that follows truncated text, which names the shortcut for showing the whole request."""
    return tr("{key} shows the whole").format(key=f"{system.CTRL_NAME}+O")


def tip_for(tr: Translate, text: str) -> str:
    """Return an agent's text truncated to fit a tooltip, with a hint on how to see the rest if it was cut."""
    shown, is_cut = beginning(text, 1000, 20)
    return direction.as_prose(shown) + f"\n{whole_hint(tr)}" * is_cut


class Label(QLabel):
    """One line of plain text, cut with an ellipsis if it does not fit."""

    def __init__(
        self, text: str, typeface: QFont, ink: Color = Color.TEXT, icon: icons.Icon | None = None, inset: int = RING
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.ink = ink
        self._font = typeface
        self._icon = icon
        self._inset = inset
        self._indent = inset + (px(18) if icon else 0)

    def sizeHint(self) -> QSize:
        width = paint.text_width(self.text(), self._font) + self._indent + self._inset
        return QSize(width, round(self._font.pixelSize() * 1.36))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        face = QRectF(self.rect())
        with paint.painting(self) as painter:
            if self._icon:
                icons.draw(painter, self._icon, paint.square(self._inset, face.center().y(), px(13)), color(self.ink))
            words = face.adjusted(self._indent, 0, -self._inset, 0)
            paint.label(painter, words, self.text(), self._font, color(self.ink))


class Pill(Label):
    """A label in a tinted, rounded box."""

    def __init__(self, ink: Color, tint: Color) -> None:
        super().__init__("", font(12), ink, inset=px(10))
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.recolor(ink, tint)

    def recolor(self, ink: Color, tint: Color) -> None:
        self.ink, self._tint = ink, tint
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), px(23))

    def paintEvent(self, event: QPaintEvent) -> None:
        # Paint the box, because a style sheet would cost time in every top bar, where pills are usually hidden.
        with paint.painting(self) as painter:
            paint.box(painter, QRectF(self.rect()), self.height() / 2, color(self._tint, TINT))
        super().paintEvent(event)


class Words(QWidget):
    """A few lines of plain text that wrap. It is much cheaper than a `Text`, and cannot be selected."""

    def __init__(self, typeface: QFont, ink: Color = Color.TEXT, text: str = "") -> None:
        super().__init__()
        self._font = typeface
        wraps(self)
        self.say(text, ink)

    def say(self, text: str | Sequence[tuple[str, bool]], ink: Color = Color.SECONDARY) -> None:
        self._paragraph = paint.Paragraph(text, self._font)
        self._ink = ink
        self.setAccessibleName(text if isinstance(text, str) else "".join(piece for piece, _ in text))
        self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        # An empty text keeps one line, so that nothing moves when a hint or an error appears in it.
        return max(self._paragraph.line_height, self._paragraph.height(width - 2 * RING)) + 4

    def sizeHint(self) -> QSize:
        return QSize(100, self._paragraph.line_height + 4)

    def paintEvent(self, event: QPaintEvent) -> None:
        with paint.painting(self) as painter:
            self._paragraph.draw(painter, RING, 2, self.width() - 2 * RING, color(self._ink))


class Hairline(QWidget):
    """A dividing line. It is painted, because a style sheet's lines differ in thickness at a scale of 150%."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with paint.painting(self) as painter:
            edges.hairline(painter, QRectF(self.rect()), color(Color.LINE))
