"""Makes thumbnails of attached pictures, and copies of them that are small enough for a tool's result."""

import ctypes
import errno
import os
import re
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QSize, Qt
from PySide6.QtGui import QImage, QImageReader, QImageWriter, QPainter

from popup_gui import workers
from popup_gui.hub.drafts.attachments import MOST_FILE_BYTES, MOST_TOTAL_BYTES, RESULT_PICTURE_BYTES, Attached, lost
from popup_protocol.wire.messages import Attachment

# The name of the worker queue for pictures. It runs one job at a time, because a decoded picture takes much memory.
LANE = "pictures"

# The image formats that may be decoded. SVG is excluded, because an SVG file can refer to other files.
_FORMATS = (b"png", b"jpeg", b"gif", b"webp", b"bmp")
# Scale pictures down to this many pixels on the longest side, because language models shrink larger ones anyway.
_LONGEST_SIDE = 1568
# Enough pixels for a 6K screenshot. A larger picture would take too much memory to decode, and is sent as a plain file.
_MOST_PIXELS = 21_000_000
_LEAST_ROOM = 50_000
_M_MMAP_THRESHOLD = -3


def thumbnail(path: Path, side: int) -> QImage | None:
    reader = _reader(path)
    image = _read(reader, side) if reader else QImage()
    return None if image.isNull() else image


def write_pasted(picture: QImage | bytes, path: Path, others: Sequence[Path]) -> int:
    """Save a pasted image, shrunk if needed to fit the total attachment limit. Return its size in bytes."""
    if isinstance(picture, bytes):
        path.write_bytes(picture)
        picture = QImageReader(str(path)).read()
    room = min(MOST_FILE_BYTES, MOST_TOTAL_BYTES - sum(other.stat().st_size for other in others if other.exists()))
    if picture.isNull() or room < _LEAST_ROOM:
        number = errno.EINVAL if picture.isNull() else errno.EFBIG
        raise OSError(number, os.strerror(number))
    return path.write_bytes(encoded(picture, room)[1])


def encoded(image: QImage, most_bytes: int) -> tuple[str, bytes]:
    """Encode an image within `most_bytes`, and return (format, data). Prefer PNG, or else shrink it as a JPEG."""
    if len(data := _written(image, b"png")) <= most_bytes:
        return "png", data
    flat = image
    if image.hasAlphaChannel():
        flat = QImage(image.size(), QImage.Format.Format_RGB32)
        flat.fill(Qt.GlobalColor.white)
        painter = QPainter(flat)
        painter.drawImage(flat.rect(), image)
        painter.end()
    while len(data := _written(flat, b"jpeg")) > most_bytes:
        smaller = (flat.size() * 0.75).expandedTo(QSize(1, 1))
        flat = flat.scaled(smaller, mode=Qt.TransformationMode.SmoothTransformation)
    return "jpeg", data


def pack(attached: Sequence[Attached], done: Callable[[tuple[Attachment, ...]], None]) -> None:
    def failed(error: Exception) -> None:
        done(tuple(lost(one, str(error)) for one in attached))

    workers.run(partial(packed, attached), done, failed=failed, lane=LANE)


def packed(attached: Sequence[Attached]) -> tuple[Attachment, ...]:
    readers = [_reader(Path(one.path)) for one in attached]
    share = RESULT_PICTURE_BYTES // max(1, sum(reader is not None for reader in readers))
    return tuple(_packed(one, reader, share) for one, reader in zip(attached, readers, strict=True))


def _packed(attached: Attached, reader: QImageReader | None, most_bytes: int) -> Attachment:
    try:
        data = Path(attached.path).read_bytes()
    except OSError as error:
        return lost(attached, str(error.strerror))
    if reader is None:
        return Attachment(name=attached.name, data=data)
    kind, size = bytes(reader.format().data()).decode(), reader.size()
    # Fix the extension. A pasted picture is named .png before encoding, but is saved as JPEG if it is too large.
    name = re.sub(r"^(screenshot-\d+)\.png$", r"\1.jpeg", attached.name) if kind == "jpeg" else attached.name
    small = data
    if kind not in ("png", "jpeg") or len(data) > most_bytes or max(size.width(), size.height()) > _LONGEST_SIDE:
        if (image := _read(reader, _LONGEST_SIDE)).isNull():
            return Attachment(name=attached.name, data=data)
        kind, small = encoded(image, most_bytes)
    return Attachment(name=name, data=data, image=small, image_type=f"image/{kind}")


def _read(reader: QImageReader, side: int) -> QImage:
    """Read the picture, scaled to fit `side`. Scale while reading, because QImage.scaled holds the GIL."""
    _return_large_blocks()
    size = reader.size()
    # JPEG is exempt from the pixel limit, because it is decoded directly at the smaller size.
    if size.width() * size.height() > _MOST_PIXELS and bytes(reader.format().data()) != b"jpeg":
        return QImage()
    if max(size.width(), size.height()) > side:
        reader.setScaledSize(size.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1)))
    return reader.read()


@cache
def _return_large_blocks() -> None:
    """Make glibc return large blocks to the system. By default it keeps the memory of decoded pictures."""
    if sys.platform == "linux":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 1 << 20)


def _reader(path: Path) -> QImageReader | None:
    reader = QImageReader(str(path))
    reader.setDecideFormatFromContent(True)
    reader.setAutoTransform(True)
    return reader if bytes(reader.format().data()) in _FORMATS and reader.size().isValid() else None


def _written(image: QImage, kind: bytes) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QImageWriter(buffer, kind)
    if kind == b"jpeg":
        writer.setQuality(85)
    writer.write(image)
    return bytes(buffer.data().data())
