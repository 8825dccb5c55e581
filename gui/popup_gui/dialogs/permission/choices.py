"""The two layouts for a permission prompt's choices: cards with explanations, or a compact row of buttons."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QWidget

from popup_gui.dialogs.cards import Card
from popup_gui.look import icons, paint
from popup_gui.look.theme import MEDIUM, color, font, px
from popup_gui.look.tokens import RING, Color
from popup_gui.widgets.layout import wraps
from popup_protocol.kinds.permission_view import Piece
from popup_protocol.kinds.view import Pieces

_PADDING = 10


class RulingCard(Card):
    """The card for one choice. It lists the permissions that the choice grants, and any warning about them."""

    def __init__(self, key: str, name: str, on_press: Callable[[], None], ink: Color = Color.TEXT) -> None:
        super().__init__(key, name, False, on_press)
        self._name = paint.Paragraph(name, font(14, MEDIUM))
        self._ink = ink
        self.explain([], "")
        wraps(self)

    def explain(self, meaning: Sequence[Piece], warning: str) -> None:
        self.setAccessibleDescription("\n".join(filter(None, (Pieces.of(meaning), warning))))
        self._meaning = paint.Paragraph(meaning or "", font(12.5))
        self._warning = paint.Paragraph(warning, font(12.5))
        self._gaps = px(3) if meaning else 0, px(4) if warning else 0
        self.updateGeometry()

    def heightForWidth(self, width: int) -> int:
        room = width - self._text_left - self._text_right
        words = self._name.height(room) + self._meaning.height(room) + self._warning.height(room - px(18))
        return 2 * (RING + px(_PADDING)) + words + sum(self._gaps)

    def _paint_words(self, painter: QPainter) -> None:
        left, top, room = self._text_left, RING + px(_PADDING), self.width() - self._text_left - self._text_right
        self._name.draw(painter, left, top, room, color(self._ink))
        top += self._name.height(room) + self._gaps[0]
        self._meaning.draw(painter, left, top, room, color(Color.SECONDARY))
        if self._gaps[1]:
            top += self._meaning.height(room) + self._gaps[1]
            place = paint.square(left, top + self._warning.line_height / 2, px(12))
            icons.draw(painter, icons.warning, place, color(Color.ORANGE_TEXT))
            self._warning.draw(painter, left + px(18), top, room - px(18), color(Color.ORANGE_TEXT))


class ButtonRow(QWidget):
    """A right-aligned row of buttons that wraps if necessary. The key hints fill the remaining width."""

    def __init__(self, hints: QWidget, buttons: Sequence[QWidget]) -> None:
        super().__init__()
        self._hints = hints
        self._buttons = buttons
        self._shown: Sequence[QWidget] = ()
        for widget in (hints, *buttons):
            widget.setParent(self)
        wraps(self)

    def show_only(self, shown: Sequence[QWidget]) -> None:
        """Show these buttons and hide the others. The first one goes in the bottom right corner."""
        self._shown = shown
        for button in self._buttons:
            button.setVisible(button in shown)
        self.setFixedHeight(self.heightForWidth(self.width()))
        self._arrange()

    def heightForWidth(self, width: int) -> int:
        return self.height_of(self._shown, width)

    def height_of(self, buttons: Sequence[QWidget], width: int) -> int:
        return -min((place.top() for place in self._places(buttons, width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(200, self.heightForWidth(self.width()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_only(self._shown)

    def _places(self, buttons: Sequence[QWidget], width: int) -> list[QRect]:
        """Return each button's rectangle, with y measured from the bottom edge."""
        places: list[QRect] = []
        right, bottom = width, 0
        for size in (button.sizeHint() for button in buttons):
            if places and size.width() > right:
                right, bottom = width, bottom - size.height()
            right -= min(size.width(), width)
            places.append(QRect(right, bottom - size.height(), min(size.width(), width), size.height()))
        return places

    def _arrange(self) -> None:
        places = [place.translated(0, self.height()) for place in self._places(self._shown, self.width())]
        for button, place in zip(self._shown, places, strict=True):
            button.setGeometry(place)
        if places:
            self._hints.setGeometry(px(8), places[-1].top(), max(0, places[-1].left() - px(12)), places[-1].height())
