"""The gallery that shows a request's `images` above its text."""

from PySide6.QtCore import QRectF, QSize, QSizeF
from PySide6.QtGui import QPaintEvent

from popup_gui.dialogs.illustrations.canvas import Canvas
from popup_gui.dialogs.illustrations.grid import Grid
from popup_gui.dialogs.illustrations.viewer import Viewer
from popup_gui.look import paint
from popup_gui.look.theme import color, font, px
from popup_gui.look.tokens import RING, Color
from popup_gui.widgets.button import Pressable
from popup_protocol.kinds.view import Image, View
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line

_MOST_HEIGHT = 260
_LEAST_HEIGHT = 60
_LEAST_WIDTH = 100


class Gallery(Grid):
    def __init__(self, tr: Translate, view: View) -> None:
        pictures = [part for part in view.parts if isinstance(part, Image)]
        tiles = [_Tile(tr, pictures, index) for index in range(len(pictures))]
        super().__init__(tiles, px(_LEAST_WIDTH))
        self.enlarge = tiles[0].click


class _Tile(Pressable):
    """One picture of a gallery. A click enlarges it."""

    def __init__(self, tr: Translate, pictures: list[Image], index: int) -> None:
        self._caption = one_line(pictures[index].label)
        name = tr("Enlarge {name}").format(name=self._caption)
        super().__init__(name, lambda: Viewer(self, tr, pictures, index).show())
        self._canvas = Canvas(self, tr, pictures[index].picture)
        # Show captions if there are several pictures, because the agent's text refers to them by name.
        self._caption_height = px(20) if len(pictures) > 1 else 0

    def heightForWidth(self, width: int) -> int:
        fitted = self._canvas.fitted(QSizeF(width - 2 * RING, px(_MOST_HEIGHT)))
        return round(fitted.height()) + 2 * RING + self._caption_height

    def sizeHint(self) -> QSize:
        return QSize(0, _LEAST_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        room = paint.grown(QRectF(self.rect()), -RING).adjusted(0, 0, 0, -self._caption_height)
        with paint.painting(self) as painter:
            self._canvas.draw(painter, room, px(8))
            if self._caption_height:
                line = QRectF(room.x(), room.bottom() + 2, room.width(), self._caption_height)
                paint.label(painter, line, self._caption, font(12), color(Color.SECONDARY), paint.CENTER)
