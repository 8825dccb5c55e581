"""The widget for an agent's text. It wraps, scrolls and allows selection, but never loads or runs anything."""

from functools import partial

from PySide6.QtCore import QMimeData, QPoint, QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import QContextMenuEvent, QFont, QImage, QMouseEvent, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QWidget

from popup_gui import system
from popup_gui.look import paint
from popup_gui.look.theme import color, px
from popup_gui.look.tokens import GUTTER, RING, Color
from popup_gui.widgets.document import SOFT_BREAK, set_text_rules
from popup_gui.widgets.layout import wraps
from popup_gui.widgets.lazy_text import LazyText
from popup_gui.widgets.links import open_link
from popup_gui.widgets.menu import add_entry, passing_menu
from popup_gui.widgets.scrolling import TALL, Fade
from popup_protocol.language import Translate
from popup_protocol.text import direction
from popup_protocol.text.blocks import Syntax
from popup_protocol.text.inline import code_spans
from popup_protocol.text.parts import Parts


def without_code_marks(text: str) -> str:
    return "".join(run.text for run in code_spans(text))


class Text(LazyText):
    def __init__(
        self, tr: Translate, typeface: QFont, ink: Color = Color.TEXT, align: Qt.AlignmentFlag = paint.LEFT
    ) -> None:
        super().__init__()
        self._tr = tr
        self._heights: dict[int, int] = {}
        self.shows_source = False
        wraps(self)
        self.fade = Fade(self)
        # Selecting must not take the focus from the option or button that Enter would press.
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.LinksAccessibleByMouse
        )
        self.horizontalScrollBar().rangeChanged.connect(self._fit_width, Qt.ConnectionType.QueuedConnection)
        self.setAcceptDrops(False)
        self.setOpenLinks(False)
        self.anchorClicked.connect(open_link)
        self.setFont(typeface)
        palette = self.palette()
        palette.setColor(QPalette.ColorRole.Text, color(ink))
        self.setPalette(palette)
        set_text_rules(self.document(), align)

    def set_plain(self, text: str) -> "Text":
        return self._set(text, "plain")

    def set_with_code_spans(self, text: str) -> "Text":
        return self._set(text, "code spans")

    def set_code(self, code: str, language: str = "", boxes_code: bool = True) -> "Text":
        """Show a command or file in a fixed-width font, always left to right."""
        self._boxes_code = boxes_code
        return self._set(code, "code", language=language)

    def set_markdown(self, source: str, boxes_code: bool = True, keeps_place: bool = False) -> "Text":
        """Show Markdown. Pass `keeps_place` to keep the scroll position, for example when text was only appended."""
        self._boxes_code = boxes_code
        return self._set(source, "markdown", keeps_place)

    @property
    def is_markdown(self) -> bool:
        return self._syntax == "markdown"

    def show_source(self, shown: bool) -> None:
        if self.is_markdown and shown != self.shows_source:
            position = self._source_position()
            self.shows_source = shown
            self._set(self._parts.source, "markdown", position=position)

    def _fit_width(self) -> None:
        """If a table is too wide for the window, show the raw Markdown instead, because that always wraps."""
        if self.isVisible() and self.document().size().width() > self.viewport().width() + RING:
            self.show_source(True)

    def createMimeDataFromSelection(self) -> QMimeData:
        data = super().createMimeDataFromSelection()
        text = direction.without_controls(data.text()).replace(SOFT_BREAK + "\n", "").replace(SOFT_BREAK, "")
        if self._has_all_selected and self._is_long:
            text = self._parts.source
        data.clear()
        data.setText(text)
        return data

    def loadResource(self, type: int, name: QUrl | str) -> QImage:
        # Return a blank image for every resource, because Qt would load the named file itself if it got None.
        image = QImage(1, 1, QImage.Format.Format_ARGB32)
        image.fill(0)
        return image

    def heightForWidth(self, width: int) -> int:
        if self._is_long:
            return TALL
        if width not in self._heights:
            document = self.document()
            in_use = document.textWidth()
            self._heights = dict(list(self._heights.items())[-3:])
            # Block the layout's signals while measuring, or the widget resets the document's width.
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
                other._select(0, 0)
        self._has_all_selected &= event.button() != Qt.MouseButton.LeftButton
        super().mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        tr, menu = self._tr, passing_menu(self)
        add_entry(menu, tr("Copy"), self.copy, self.textCursor().hasSelection())
        add_entry(menu, tr("Select all"), self.selectAll)
        if self.is_markdown:
            words = tr("Show formatted") if self.shows_source else tr("Show source")
            add_entry(menu, f"{words} ({system.CTRL_NAME}+U)", partial(self.show_source, not self.shows_source))
        menu.popup(event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._writer and self._syntax != "plain":
            # Look 40 px beyond the view, to include boxes and table rows that are only partly visible.
            first = self.cursorForPosition(QPoint(0, -px(40))).block().position()
            last = self.cursorForPosition(QPoint(self.width(), self.height() + px(40))).block()
            with paint.painting(self.viewport()) as painter:
                painter.translate(0, -self.verticalScrollBar().value())
                self._writer.paint_behind(painter, first, last.position() + last.length())
        super().paintEvent(event)

    def _set(
        self, text: str, syntax: Syntax, keeps_place: bool = False, language: str = "", position: int = 0
    ) -> "Text":
        self._syntax = syntax
        self.shows_source &= syntax == "markdown"
        self._show_parts(Parts(text, "code" if self.shows_source else syntax, language), keeps_place, position)
        self._heights.clear()
        self.updateGeometry()
        return self


def toggle_source(within: QWidget) -> None:
    """Show the source of every Markdown text in the widget. If all already show it, show them formatted."""
    texts = [text for text in within.findChildren(Text) if text.is_markdown]
    shown = not all(text.shows_source for text in texts)
    for text in texts:
        text.show_source(shown)
