"""An option's card with a picture above its label."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import QEvent, QRectF, QSize
from PySide6.QtGui import QEnterEvent, QPainter, QResizeEvent

from popup_gui.dialogs.cards import OptionCard
from popup_gui.dialogs.illustrations.canvas import Canvas
from popup_gui.look import icons, paint
from popup_gui.look.theme import color, px
from popup_gui.look.tokens import RING, Color
from popup_gui.widgets.button import QuietButton
from popup_protocol.kinds.pictures import Picture
from popup_protocol.language import Translate

_INSET = 10
_LEAST_HEIGHT = 80
_MOST_HEIGHT = 320


class PictureCard(OptionCard):
    # The pictures of all the question's options. The tallest sets every card's height, so that the labels line up.
    all_pictures: Sequence[Picture] = ()
    _canvas: Canvas | None = None
    _enlarge: QuietButton | None = None

    def set_picture(self, tr: Translate, picture: Picture | None, enlarge: Callable[[], None]) -> None:
        self._canvas = Canvas(self, tr, picture)
        self._enlarge = QuietButton(icons.enlarge, tr("Enlarge"), enlarge, ink=Color.TEXT)
        self._enlarge.face = replace(self._enlarge.face, fill=Color.SHEET, border=Color.BORDER)
        self._enlarge.setParent(self)
        self._enlarge.adjustSize()
        self._enlarge.hide()

    def heightForWidth(self, width: int) -> int:
        return super().heightForWidth(width) + self._picture_height(width) + px(_INSET)

    def sizeHint(self) -> QSize:
        return QSize(0, super().heightForWidth(self.width()) + px(_LEAST_HEIGHT + _INSET))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._enlarge:
            inset = RING + px(_INSET + 6)
            self._enlarge.move(self.width() - inset - self._enlarge.width(), inset)

    def enterEvent(self, event: QEnterEvent) -> None:
        super().enterEvent(event)
        if self._enlarge:
            self._enlarge.show()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        if self._enlarge:
            self._enlarge.hide()

    def _picture_height(self, width: int) -> int:
        room = width - 2 * (RING + px(_INSET))
        tallest = max((picture.height * min(1, room / picture.width) for picture in self.all_pictures), default=0)
        return max(px(48), min(round(tallest), px(_MOST_HEIGHT)))

    def _words_top(self) -> int:
        width = self.width()
        return min(self._picture_height(width) + px(_INSET), self.height() - super().heightForWidth(width))

    def _middle(self, face: QRectF) -> float:
        return face.y() + self._words_top() + px(21)

    def _paint_words(self, painter: QPainter) -> None:
        inset = RING + px(_INSET)
        room = QRectF(inset, inset, self.width() - 2 * inset, self._words_top() - px(_INSET))
        if self._canvas:
            self._canvas.draw(painter, room, px(7))
        else:
            paint.box(painter, room, px(7), color(Color.WELL, 0.5))
        super()._paint_words(painter)
