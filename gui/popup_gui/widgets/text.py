"""An agent's text: it wraps, scrolls and can be selected, and nothing in it can load or run anything."""

import re

from PySide6.QtCore import QRectF, QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import (
    QContextMenuEvent,
    QDesktopServices,
    QFont,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QResizeEvent,
    QTextCharFormat,
    QTextCursor,
    QTextOption,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser

from popup_gui.language import Translate
from popup_gui.look import paint
from popup_gui.look.theme import color, font, px, theme
from popup_gui.look.tokens import GUTTER, RING, Color
from popup_gui.widgets.layout import wraps
from popup_gui.widgets.menu import add_entry, passing_menu
from popup_gui.widgets.scrolling import TALL, Fade, scrolls_quietly
from popup_protocol.text import visible

_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
# Longer text is taken to be tall, and is then laid out only as far as it is read.
_MEASURED_CHARACTERS = 12_000
_MOST_MARKDOWN_CHARACTERS = 100_000
# Qt lays a paragraph out whole, in time that grows faster than its length.
_LONG_LINE = re.compile(r"^[^\n]{8000,}$", re.MULTILINE)
_PIECE = re.compile(r".{3000,4000}\s|.{1,4000}", re.DOTALL)


def without_code_marks(text: str) -> str:
    return _CODE_SPAN.sub(r"\1", text)


class Text(QTextBrowser):
    def __init__(
        self, tr: Translate, typeface: QFont, ink: Color = Color.TEXT, align: Qt.AlignmentFlag = paint.LEFT
    ) -> None:
        super().__init__()
        self._tr = tr
        self._heights: dict[int, int] = {}
        self._code_spans: list[tuple[int, int]] = []
        self._boxes_code = False
        scrolls_quietly(self)
        wraps(self)
        self.fade = Fade(self)
        # Selecting must not take the focus from the option or button that Enter would press.
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.LinksAccessibleByMouse
        )
        self.setAcceptDrops(False)
        self.setOpenLinks(False)
        self.anchorClicked.connect(_open_link)
        self.setFont(typeface)
        palette = self.palette()
        palette.setColor(QPalette.ColorRole.Text, color(ink))
        self.setPalette(palette)
        option = QTextOption(align)
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTabStopDistance(px(30))
        self.document().setDefaultTextOption(option)
        self.document().setDocumentMargin(RING)
        self.document().setIndentWidth(px(20))

    def set_plain(self, text: str) -> "Text":
        self.setPlainText(_LONG_LINE.sub(lambda line: "\n".join(_PIECE.findall(line[0])), visible(text)))
        return self._changed()

    def set_with_code_spans(self, text: str) -> "Text":
        if len(text) > _MEASURED_CHARACTERS:
            return self.set_plain(text)
        cursor, code, gap = QTextCursor(self.document()), QTextCharFormat(), QTextCharFormat()
        code.setFont(font(self.font().pixelSize() / theme.scale * 0.88, mono=True))
        gap.setFontWordSpacing(px(4))
        for index, part in enumerate(parts := _CODE_SPAN.split(visible(text))):
            start = cursor.position()
            if index % 2:
                cursor.insertText(part, code)
                self._code_spans.append((start, cursor.position()))
                continue
            # The spaces beside a span are widened to make room for its background.
            lead = " " if index and part.startswith(" ") else ""
            trail = " " if index < len(parts) - 1 and part[len(lead) :].endswith(" ") else ""
            cursor.insertText(lead, gap)
            cursor.insertText(part[len(lead) : len(part) - len(trail)], QTextCharFormat())
            cursor.insertText(trail, gap)
        self.moveCursor(QTextCursor.MoveOperation.Start)
        return self._changed()

    def set_markdown(self, source: str, boxes_code: bool = True) -> "Text":
        if len(source) > _MOST_MARKDOWN_CHARACTERS or _LONG_LINE.search(source):
            return self.set_plain(source)
        from popup_gui.widgets import markdown  # Most requests have none, and it is slow to import.

        self._boxes_code = boxes_code
        self.document().setDefaultStyleSheet(markdown.style_sheet())
        self.setHtml(markdown.to_html(source, boxes_code))
        return self._changed()

    def scroll_by(self, pages: float) -> bool:
        bar = self.verticalScrollBar()
        before = bar.value()
        bar.setValue(before + round(pages * bar.pageStep()))
        return bar.value() != before

    def loadResource(self, type: int, name: QUrl | str) -> QImage:
        # Given None, Qt would go on to open the file itself.
        image = QImage(1, 1, QImage.Format.Format_ARGB32)
        image.fill(0)
        return image

    def heightForWidth(self, width: int) -> int:
        document = self.document()
        if document.characterCount() > _MEASURED_CHARACTERS:
            return TALL
        if width not in self._heights:
            in_use = document.textWidth()
            self._heights = dict(list(self._heights.items())[-3:])
            # Told of the new size, the widget would put its own width back at once.
            with QSignalBlocker(document.documentLayout()):
                if in_use != width - GUTTER:
                    document.setTextWidth(width - GUTTER)
                self._heights[width] = min(TALL, int(document.size().height()) + 1)
                if in_use != width - GUTTER and self.testAttribute(Qt.WidgetAttribute.WA_Resized):
                    document.setTextWidth(in_use)
        return self._heights[width]

    def sizeHint(self) -> QSize:
        return QSize(200, 20)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fade.follow()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for other in self.window().findChildren(Text):
            if other is not self and other.textCursor().hasSelection():
                cursor, place = other.textCursor(), other.verticalScrollBar().value()
                cursor.clearSelection()
                other.setTextCursor(cursor)
                other.verticalScrollBar().setValue(place)
        super().mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        tr, menu = self._tr, passing_menu(self)
        add_entry(menu, tr("Copy"), self.copy, self.textCursor().hasSelection())
        add_entry(menu, tr("Select all"), self.selectAll)
        menu.popup(event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._code_spans or self._boxes_code:
            with paint.painting(self.viewport()) as painter:
                painter.translate(0, -self.verticalScrollBar().value())
                self._paint_behind_code(painter)
        super().paintEvent(event)

    def _paint_behind_code(self, painter: QPainter) -> None:
        """Qt's own backgrounds cannot be rounded."""
        document = self.document()
        layout = document.documentLayout()
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable) and not frame.format().border():
                first, last = (document.findBlock(place) for place in (frame.firstPosition(), frame.lastPosition()))
                code = layout.blockBoundingRect(first).united(layout.blockBoundingRect(last))
                paint.box(painter, paint.grown(code, frame.format().cellPadding()), px(10), color(Color.WELL))
        for start, end in self._code_spans:
            block = document.findBlock(start)
            start, end, origin = start - block.position(), end - block.position(), layout.blockBoundingRect(block)
            while start < end and (line := block.layout().lineForTextPosition(start)).isValid():
                stop = min(end, line.textStart() + line.textLength())
                left, right = (line.cursorToX(place)[0] for place in (start, stop))  # type: ignore[index]
                rect = QRectF(left - 3, line.y(), right - left + 6, line.height() + 1).translated(origin.topLeft())
                paint.box(painter, rect, px(5), color(Color.CONTROL))
                start = max(stop, start + 1)

    def _changed(self) -> "Text":
        self._heights.clear()
        self.updateGeometry()
        return self


def _open_link(url: QUrl) -> None:
    if url.scheme() in ("http", "https"):
        QDesktopServices.openUrl(url)
