"""Pasted and dropped files, as thumbnails that can be removed."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QMimeData, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QDropEvent, QImage, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget
from shiboken6 import isValid

from popup_gui import workers
from popup_gui.hub.drafts import attachments
from popup_gui.hub.drafts.attachments import Attached, OverLimit
from popup_gui.hub.drafts.draft import Draft
from popup_gui.look import icons, paint
from popup_gui.look.theme import color, font, px
from popup_gui.look.tokens import RING, Color
from popup_gui.pictures import packing
from popup_gui.widgets.button import Pressable, set_tip, shows_focus
from popup_gui.widgets.layout import PAGE_MARGINS, Margins, column, discard, row
from popup_gui.widgets.text import Text
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line


def holds_files(source: QMimeData) -> bool:
    if any(url.isLocalFile() for url in source.urls()):
        return True
    # Treat copied spreadsheet cells as text, although the clipboard also holds a picture of them. Treat a picture
    # copied from a browser as a picture, although the clipboard also holds its URL.
    return source.hasImage() and (not source.text().strip() or source.text().startswith(("http", "data:")))


def accept_as_copy(event: QDropEvent) -> None:
    """Accept a drop as a copy. If it were accepted as a move, the file manager would delete the original."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()


class Thumbnail(Pressable):
    def __init__(self, tr: Translate, attached: Attached, remove: Callable[[], None]) -> None:
        self._name = one_line(attached.name)
        super().__init__(tr("Remove {name}").format(name=self._name), remove, takes_focus=True)
        set_tip(self, self._name)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self._picture: QImage | None = None
        read = partial(packing.thumbnail, Path(attached.path), px(160))
        workers.run(read, self._show_picture, owner=self, lane=packing.LANE)

    def _show_picture(self, picture: QImage | None) -> None:
        self._picture = picture
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(px(80 if self._picture else 120), px(58))

    def hitButton(self, position: QPoint) -> bool:
        return paint.grown(self._cross(), 5).contains(position)

    def _cross(self) -> QRectF:
        return QRectF(self.width() - px(18), 0, px(18), px(18))

    def paintEvent(self, event: QPaintEvent) -> None:
        face = paint.grown(QRectF(self.rect()), -RING)
        with paint.painting(self) as painter:
            paint.box(painter, face, 8, color(Color.CARD))
            if self._picture:
                outline, part = QPainterPath(), QRectF()
                outline.addRoundedRect(face, 8, 8)
                part.setSize(face.size().scaled(self._picture.size().toSizeF(), Qt.AspectRatioMode.KeepAspectRatio))
                painter.setClipPath(outline)
                painter.drawImage(face, self._picture, part)
                painter.setClipping(False)
            else:
                icons.draw(painter, icons.file, QRectF(face.x() + 7, face.y() + 7, px(16), px(16)), color(Color.BLUE))
                paint.label(painter, face.adjusted(8, px(26), -6, -4), self._name, font(11), color(Color.TEXT))
            paint.box(painter, face, 8, None, color(Color.BORDER))
            paint.focus_ring(painter, face, 8, shows_focus(self))
            paint.box(painter, self._cross(), px(9), color(Color.SHEET), color(Color.BORDER))
            icons.draw(painter, icons.close, paint.grown(self._cross(), -px(4)), color(Color.TEXT))


class AttachmentBar(QWidget):
    def __init__(
        self, tr: Translate, draft: Draft[Any], on_removed: Callable[[], None], margins: Margins = PAGE_MARGINS
    ) -> None:
        super().__init__()
        self._tr = tr
        self._draft = draft
        self._on_removed = on_removed
        self.thumbnails: list[Thumbnail] = []
        self._row = row(None)
        self._layout = column(self._row, margins=margins, on=self)
        self._complaint: Text | None = None
        for attached in draft.attachments:
            self._show(attached)

    def paste(self) -> None:
        if source := QApplication.clipboard().mimeData():
            self.take(source)

    def take(self, source: QMimeData) -> bool:
        """Attach the files or the picture in pasted or dropped data. Return False if the data holds neither."""
        if not holds_files(source):
            return False
        self.show()
        files = [Path(url.toLocalFile()) for url in source.urls() if url.isLocalFile()]
        problems = [self._add(path.name, partial(self._read, path)) for path in files] or [self._add_picture(source)]
        self._complain([problem for problem in problems if problem])
        return True

    def _add_picture(self, source: QMimeData) -> str | None:
        name = f"screenshot-{datetime.now():%H%M%S}.png"
        png = bytes(source.data("image/png").data()) if source.hasFormat("image/png") else b""
        if 0 < len(png) <= attachments.MOST_FILE_BYTES:
            return self._add(name, lambda: png)
        # Encoding is slow, so attach an empty file now and write the picture to it on a worker thread. The job that
        # reads an answer's files waits for that worker, so even an answer sent immediately contains the picture.
        return self._add(name, bytes, png or QImage(source.imageData()))

    def _fill(self, attached: Attached, picture: QImage | bytes) -> None:
        draft = self._draft
        others = [Path(other.path) for other in draft.attachments if other != attached]

        def filled(size: int) -> None:
            sized = attached.model_copy(update={"size": size})
            draft.set_attachments(tuple(sized if other == attached else other for other in draft.attachments))

        def failed(error: Exception) -> None:
            if attached in draft.attachments and isValid(self):
                self._remove(attached.path)
                self._complain([self._refusal(attached.name, str(getattr(error, "strerror", None) or error))])

        write = partial(packing.write_pasted, picture, Path(attached.path), others)
        workers.run(write, filled, failed=failed, lane=packing.LANE)

    def _read(self, path: Path) -> bytes:
        # Accept only regular files, because reading a pipe or a device might never end.
        if not path.is_file():
            raise OSError(None, self._tr("it is not a file"))
        attachments.check(path.stat().st_size, self._draft.attachments)
        return path.read_bytes()

    def _add(self, name: str, read: Callable[[], bytes], picture: QImage | bytes | None = None) -> str | None:
        """Attach the bytes that `read` returns. If they are refused, return a message that says why."""
        tr = self._tr
        try:
            attached = attachments.keep(name, read(), self._draft.attachments)
        except OverLimit as over:
            reason = {
                "files": tr("an answer takes at most {most} files").format(most=attachments.MOST_FILES),
                "file size": tr("a file may be at most {most} MiB").format(most=attachments.MOST_FILE_BYTES >> 20),
                "total size": tr("all files may be at most {most} MiB").format(most=attachments.MOST_TOTAL_BYTES >> 20),
            }[over.limit]
        except OSError as error:
            reason = str(error.strerror)
        else:
            self._draft.set_attachments((*self._draft.attachments, attached))
            if picture is not None:
                self._fill(attached, picture)
            self._show(attached)
            return None
        return self._refusal(name, reason)

    def _refusal(self, name: str, reason: str) -> str:
        tr = self._tr
        return tr("{name} was not attached: {reason}.").format(name=one_line(name, 60), reason=reason)

    def _show(self, attached: Attached) -> None:
        self.thumbnails.append(Thumbnail(self._tr, attached, partial(self._remove, attached.path)))
        self._row.insertWidget(len(self.thumbnails) - 1, self.thumbnails[-1])

    def _remove(self, path: str) -> None:
        attached = next(attached for attached in self._draft.attachments if attached.path == path)
        thumbnail = self.thumbnails.pop(self._draft.attachments.index(attached))
        if shows_focus(thumbnail):
            self._on_removed()
        discard(thumbnail)
        self._draft.set_attachments(tuple(other for other in self._draft.attachments if other != attached))
        attachments.discard(attached)
        self._complain([])

    def _complain(self, problems: list[str]) -> None:
        if self._complaint:
            discard(self._complaint)
            self._complaint = None
        if problems:
            self._complaint = Text(self._tr, font(12), Color.ORANGE_TEXT).set_plain("\n".join(problems))
            self._layout.addWidget(self._complaint)
