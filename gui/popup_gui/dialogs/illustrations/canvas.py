"""Draws one picture. On the first paint, a worker decodes the picture at its on-screen size."""

from base64 import b64decode
from functools import partial

from PySide6.QtCore import QBuffer, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QImageReader, QPainter, QPainterPath
from PySide6.QtWidgets import QWidget

from popup_gui import workers
from popup_gui.look import paint
from popup_gui.look.theme import color, font
from popup_gui.look.tokens import Color
from popup_gui.pictures.packing import LANE
from popup_protocol.kinds.pictures import MOST_SENT_PIXELS, Picture
from popup_protocol.language import Translate

_FORMATS = (b"png", b"jpeg", b"gif", b"webp")


class Canvas:
    def __init__(self, widget: QWidget, tr: Translate, picture: Picture | None) -> None:
        self._widget = widget
        self._tr = tr
        self._picture = picture
        self._size = QSize(picture.width, picture.height) if picture else QSize(320, 80)
        self._is_decoding = False
        self._decoded_for = QSize()
        # None until the picture is decoded. A null QImage if the picture is missing or cannot be decoded.
        self.image: QImage | None = None if picture else QImage()

    def fitted(self, room: QSizeF, most_scale: float = 1) -> QSizeF:
        scale = min(room.width() / self._size.width(), room.height() / self._size.height(), most_scale)
        return QSizeF(self._size) * max(scale, 0)

    def draw(self, painter: QPainter, room: QRectF, radius: float, most_scale: float = 1) -> None:
        if self.image is not None and self.image.isNull():
            paint.box(painter, room, radius, color(Color.WELL))
            words = self._tr("This picture cannot be shown.")
            paint.label(painter, room, words, font(12), color(Color.ORANGE_TEXT), paint.CENTER)
            return
        # Align the picture to whole device pixels, so that it is not resampled a second time.
        ratio = self._widget.devicePixelRatioF()
        pixels = (self.fitted(room.size(), most_scale) * ratio).toSize().expandedTo(QSize(1, 1))
        left = round(room.center().x() * ratio - pixels.width() / 2)
        top = round(room.center().y() * ratio - pixels.height() / 2)
        place = QRectF(left / ratio, top / ratio, pixels.width() / ratio, pixels.height() / ratio)
        self._decode(pixels.boundedTo(self._size))
        if self.image is None:
            paint.box(painter, place, radius, color(Color.WELL))
            return
        outline = QPainterPath()
        outline.addRoundedRect(place, radius, radius)
        painter.save()
        painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if self.image.hasAlphaChannel():
            # Put grey behind a transparent picture, so that both black and white lines are visible.
            painter.fillRect(place, color(Color.OUTLINE, 0.7))
        painter.drawImage(place, self.image)
        painter.restore()
        paint.box(painter, place, radius, None, color(Color.LINE))

    def _decode(self, size: QSize) -> None:
        if self._picture and size != self._decoded_for and not self._is_decoding:
            self._is_decoding = True
            self._decoded_for = size
            work = partial(_decoded, self._picture.data, size)
            workers.run(work, self._show, owner=self._widget, failed=lambda _: self._show(QImage()), lane=LANE)

    def _show(self, image: QImage) -> None:
        self._is_decoding = False
        self.image = image
        self._widget.update()


def _decoded(data: str, size: QSize) -> QImage:
    buffer = QBuffer()
    buffer.setData(b64decode(data))
    reader = QImageReader(buffer)
    whole = reader.size()
    # Do not rely on the sender's check of the format and size, because the sender may be on another machine.
    if bytes(reader.format().data()) not in _FORMATS or whole.width() * whole.height() > MOST_SENT_PIXELS:
        return QImage()
    reader.setScaledSize(size)
    return reader.read()
