"""Attached pictures: thumbnails for the dialog, and copies small enough for a tool's result."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QSize, Qt
from PySide6.QtGui import QImage, QImageReader, QImageWriter, QPainter

from popup_gui.state.drafts.attachments import Attached
from popup_protocol.wire.messages import Attachment

# Not SVG, which can refer to other files.
_FORMATS = (b"png", b"jpeg", b"gif", b"webp", b"bmp")
# Base64 makes this 800 KB, which leaves the text room within a result of 1 MB.
_RESULT_BYTES = 600_000
# Models scale anything larger down themselves.
_LONGEST_SIDE = 1568


def thumbnail(path: Path, side: int) -> QImage | None:
    reader = _reader(path)
    image = reader.read() if reader else QImage()
    return None if image.isNull() else _within(image, side)


def encoded(image: QImage, most_bytes: int) -> tuple[str, bytes]:
    """As PNG if that fits, else as JPEG, made smaller until it does."""
    if len(data := _written(image, b"png")) <= most_bytes:
        return "png", data
    flat = QImage(image.size(), QImage.Format.Format_RGB32)
    flat.fill(Qt.GlobalColor.white)
    painter = QPainter(flat)
    painter.drawImage(flat.rect(), image)
    painter.end()
    while len(data := _written(flat, b"jpeg")) > most_bytes:
        flat = _within(flat, max(flat.width(), flat.height()) * 3 // 4)
    return "jpeg", data


def pack(attached: Sequence[Attached], done: Callable[[tuple[Attachment, ...]], None]) -> None:
    done(packed(attached))


def packed(attached: Sequence[Attached]) -> tuple[Attachment, ...]:
    readers = [_reader(Path(one.path)) for one in attached]
    share = _RESULT_BYTES // max(1, sum(reader is not None for reader in readers))
    return tuple(_packed(one, reader, share) for one, reader in zip(attached, readers, strict=True))


def _packed(attached: Attached, reader: QImageReader | None, most_bytes: int) -> Attachment:
    try:
        data = Path(attached.path).read_bytes()
    except OSError as error:
        # The answer is worth more than its file.
        return Attachment(name=f"{attached.name}.missing.txt", data=f"The file was lost: {error.strerror}".encode())
    if reader is None:
        return Attachment(name=attached.name, data=data)
    kind, size = bytes(reader.format().data()).decode(), reader.size()
    small = data
    if kind not in ("png", "jpeg") or len(data) > most_bytes or max(size.width(), size.height()) > _LONGEST_SIDE:
        if (image := reader.read()).isNull():
            return Attachment(name=attached.name, data=data)
        kind, small = encoded(_within(image, _LONGEST_SIDE), most_bytes)
    return Attachment(name=attached.name, data=data, image=small, image_type=f"image/{kind}")


def _reader(path: Path) -> QImageReader | None:
    reader = QImageReader(str(path))
    reader.setDecideFormatFromContent(True)
    reader.setAutoTransform(True)
    return reader if bytes(reader.format().data()) in _FORMATS and reader.size().isValid() else None


def _within(image: QImage, side: int) -> QImage:
    if max(image.width(), image.height()) <= side:
        return image
    size = image.size().scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1))
    return image.scaled(size, Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation)


def _written(image: QImage, kind: bytes) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QImageWriter(buffer, kind)
    if kind == b"jpeg":
        writer.setQuality(85)
    writer.write(image)
    return bytes(buffer.data().data())
