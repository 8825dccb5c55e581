"""An agent's text: it wraps, scrolls and can be selected, and nothing in it can load or run anything.

Qt lays text out on its own thread, so the document only ever holds the parts of a long text that are near the view.
More are written as the person scrolls, and a second scroll bar, laid over Qt's own, stands for the whole text.
"""

import time
from bisect import bisect_right
from functools import partial

from PySide6.QtCore import QMimeData, QPoint, QSignalBlocker, QSize, Qt, QTimer, QUrl
from PySide6.QtGui import (
    QContextMenuEvent,
    QDesktopServices,
    QFont,
    QImage,
    QMouseEvent,
    QPaintEvent,
    QPalette,
    QResizeEvent,
    QTextCursor,
    QTextOption,
)
from PySide6.QtWidgets import QTextBrowser

from popup_gui import system
from popup_gui.language import Translate
from popup_gui.look import direction, paint
from popup_gui.look.theme import color, px
from popup_gui.look.tokens import GUTTER, RING, Color
from popup_gui.markup.inline import code_spans
from popup_gui.markup.parsing import blocks_of
from popup_gui.markup.parts import Parts, Syntax
from popup_gui.widgets.code_colours import CodeColours
from popup_gui.widgets.document import SOFT_BREAK, Writer
from popup_gui.widgets.layout import wraps
from popup_gui.widgets.menu import add_entry, passing_menu
from popup_gui.widgets.scrolling import TALL, Fade, ScrollBar, scrolls_quietly

# A text of more parts is taken to be tall, and is laid out only as far as it is read.
_MEASURED_PARTS = 2
# Parts that have scrolled out of sight are dropped once there are this many.
_MOST_PARTS_ABOVE = 4
# After writing for this long, keys and other agents get a turn.
_TURN_SECONDS = 0.008


def without_code_marks(text: str) -> str:
    return "".join(run.text for run in code_spans(text))


class Text(QTextBrowser):
    def __init__(
        self, tr: Translate, typeface: QFont, ink: Color = Color.TEXT, align: Qt.AlignmentFlag = paint.LEFT
    ) -> None:
        super().__init__()
        self._tr = tr
        self._heights: dict[int, int] = {}
        self._syntax: Syntax = "plain"
        self._parts = Parts("", "plain")
        self._boxes_code = True
        self._shows_source = False
        self._writer: Writer | None = None
        # The first part in the document, and the position at which it and each later one starts.
        self._first = 0
        self._starts: list[int] = []
        self._is_arranging = self._has_all_selected = self._is_going_up = False
        self._colours = CodeColours(self, self._rewrite)
        self._whole_bar: ScrollBar | None = None
        self._fill_soon = QTimer(self, singleShot=True, interval=5)
        self._fill_soon.timeout.connect(self._arrange)
        # A jump far into a long text takes several turns, because the parts before it must be found first.
        self._jump_target = 0
        self._jump_soon = QTimer(self, singleShot=True, interval=2)
        self._jump_soon.timeout.connect(self._go_on_jumping)
        scrolls_quietly(self)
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

    def set_plain(self, text: str) -> "Text":
        return self._set(text, "plain")

    def set_with_code_spans(self, text: str) -> "Text":
        return self._set(text, "code spans")

    def set_code(self, code: str, language: str = "", boxes_code: bool = True) -> "Text":
        """A command or a file, in a fixed-width font and from left to right."""
        self._boxes_code = boxes_code
        return self._set(code, "code", language=language)

    def set_markdown(self, source: str, boxes_code: bool = True, keeps_place: bool = False) -> "Text":
        """With `keeps_place`, the source is the last one with more at its end, and the view stays where it is."""
        self._boxes_code = boxes_code
        return self._set(source, "markdown", keeps_place)

    @property
    def is_markdown(self) -> bool:
        return self._syntax == "markdown"

    @property
    def shows_source(self) -> bool:
        return self._shows_source

    def show_source(self, shown: bool) -> None:
        if self.is_markdown and shown != self._shows_source:
            position = self._source_position()
            self._shows_source = shown
            self._set(self._parts.source, "markdown", position=position)

    def _fit_width(self) -> None:
        """A table can be too wide for a narrow window. Its source can always wrap."""
        if self.isVisible() and self.document().size().width() > self.viewport().width() + RING:
            self.show_source(True)

    def scroll_by(self, pages: float) -> bool:
        bar = self.verticalScrollBar()
        while pages > 0 and bar.value() == bar.maximum() and self._write_next():
            self._scroll_to(bar.value())
        before = self._first, bar.value()
        bar.setValue(bar.value() + round(pages * bar.pageStep()))
        return (self._first, bar.value()) != before

    def scroll_to_start(self) -> None:
        self._go_to(0)
        self._show_whole_bar()

    def scroll_to_end(self) -> None:
        self._go_to(len(self._parts.source))
        self._show_whole_bar()

    def selectAll(self) -> None:
        super().selectAll()
        self._has_all_selected = True

    def createMimeDataFromSelection(self) -> QMimeData:
        data = super().createMimeDataFromSelection()
        text = direction.without_controls(data.text()).replace(SOFT_BREAK + "\n", "").replace(SOFT_BREAK, "")
        if self._has_all_selected and self._is_long:
            text = self._parts.source
        data.clear()
        data.setText(text)
        return data

    def loadResource(self, type: int, name: QUrl | str) -> QImage:
        # Given None, Qt would go on to open the file itself.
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
        # A new dialog is resized several times before it is shown.
        if self._is_long:
            self._fill_soon.start()
        self.fade.follow()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._is_going_up = dy > 0 and not self._is_arranging
        self._arrange()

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
            words = tr("Show formatted") if self._shows_source else tr("Show source")
            add_entry(menu, f"{words} ({system.CTRL_NAME}+U)", partial(self.show_source, not self._shows_source))
        menu.popup(event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._writer and self._syntax != "plain":
            # The margins take in a box or a table row that is only partly in sight.
            first = self.cursorForPosition(QPoint(0, -px(40))).block().position()
            last = self.cursorForPosition(QPoint(self.width(), self.height() + px(40))).block()
            with paint.painting(self.viewport()) as painter:
                painter.translate(0, -self.verticalScrollBar().value())
                self._writer.paint_behind(painter, first, last.position() + last.length())
        super().paintEvent(event)

    # Which parts are in the document.

    @property
    def _is_long(self) -> bool:
        return self._parts.has(_MEASURED_PARTS)

    def _set(
        self, text: str, syntax: Syntax, keeps_place: bool = False, language: str = "", position: int = 0
    ) -> "Text":
        self._syntax = syntax
        self._shows_source &= syntax == "markdown"
        self._parts = Parts(text, "code" if self._shows_source else syntax, language)
        self._has_all_selected = False
        self._jump_soon.stop()
        if keeps_place and self._parts.has(self._first):
            self._rewrite()
        elif position:
            # The document still holds the old parts, so this jump cannot wait for a later turn.
            self._parts.reach(position)
            self._go_to(position)
        else:
            self._is_arranging = True
            self._write_from(0, 1)
            self._select(0, 0)
            self.verticalScrollBar().setValue(0)
            self._is_arranging = False
            self._arrange()
        self._show_whole_bar()
        self._heights.clear()
        self.updateGeometry()
        return self

    def _write_from(self, first: int, count: int) -> None:
        is_markdown = self._syntax in ("markdown", "code")
        self._writer = Writer(self.document(), self.font(), is_markdown, self._boxes_code, self._colours.spans_of)
        self._first = first
        self._starts = []
        while len(self._starts) < (count if self._is_long else _MEASURED_PARTS) and self._write_next():
            pass

    def _write_next(self) -> bool:
        index = self._first + len(self._starts)
        if self._writer is None or not self._parts.has(index):
            return False
        self._starts.append(self._writer.write(blocks_of(self._parts, self._parts[index])))
        self._colours.fetch()
        return True

    def _rewrite(self) -> None:
        """Writes the same parts again, because their colours have arrived or the text has grown."""
        bar, cursor = self.verticalScrollBar(), self.textCursor()
        place, anchor, position = bar.value(), cursor.anchor(), cursor.position()
        self._is_arranging = True
        self._write_from(self._first, max(1, len(self._starts)))
        self._select(anchor, position)
        self._scroll_to(place)
        self._is_arranging = False
        self._arrange()

    def _arrange(self) -> None:
        """Keeps a screenful of text written above the view and below it."""
        if self._is_arranging or not self._is_long or not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            return
        self._is_arranging = True
        bar, height = self.verticalScrollBar(), self.viewport().height()
        index, offset = self._place()
        is_far_down = index - self._first > _MOST_PARTS_ABOVE and bar.value() > 4 * height
        is_near_top = bar.value() < height and (index == self._first or self._is_going_up)
        self._is_going_up = False
        if (self._first and is_near_top) or (is_far_down and not self._is_selecting):
            self._write_around(index, offset)
        self._fill_below(bar.value())
        self._is_arranging = False
        self._show_whole_bar()

    @property
    def _is_selecting(self) -> bool:
        return self.textCursor().hasSelection() and not self._has_all_selected

    def _write_around(self, index: int, offset: float, share: float = 0) -> None:
        """Puts the top of the view `offset` pixels, and that share of the part's height, into the part."""
        above, until = 1, time.monotonic() + 2 * _TURN_SECONDS
        while True:
            first = max(0, index - above)
            self._write_from(first, index - first + 1)
            top = self._top_of(index)
            self._fill_below(round(top + offset + share * (self._top_of(index + 1) - top)))
            place = self.verticalScrollBar().value()
            if not first or place >= self.viewport().height() or (place and time.monotonic() > until):
                break
            above *= 2
        if self._has_all_selected:
            self._select(0, self.document().characterCount() - 1)

    def _fill_below(self, place: int) -> None:
        height, until = self.viewport().height(), time.monotonic() + _TURN_SECONDS
        while (written := self.document().size().height()) < place + 2 * height:
            can_reach_place = not place or written >= place + height
            if can_reach_place and time.monotonic() > until:
                self._fill_soon.start()
                break
            if not self._write_next():
                break
        self._scroll_to(place)

    def _go_to(self, position: int) -> None:
        self._jump_soon.stop()
        if not self._parts.has(0):
            return
        if not self._parts.reach(position, _TURN_SECONDS):
            self._jump_target = position
            self._jump_soon.start()
            return
        index = self._parts.index_at(position)
        part = self._parts[index]
        self._is_arranging = True
        share = max(0, position - part.start) / (part.end - part.start)
        self._write_around(index, 0 if position else -TALL, share)
        self._is_arranging = False

    def _go_on_jumping(self) -> None:
        self._go_to(self._jump_target)
        if not self._jump_soon.isActive():
            self._show_whole_bar()

    def _scroll_to(self, place: int) -> None:
        bar = self.verticalScrollBar()
        bar.setMaximum(max(0, round(self.document().size().height()) - self.viewport().height()))
        bar.setValue(place)

    def _select(self, anchor: int, position: int) -> None:
        bar, cursor, last = self.verticalScrollBar(), QTextCursor(self.document()), self.document().characterCount() - 1
        place, was_arranging = bar.value(), self._is_arranging
        cursor.setPosition(min(anchor, last))
        cursor.setPosition(min(position, last), QTextCursor.MoveMode.KeepAnchor)
        self._has_all_selected &= anchor != position
        if cursor.hasSelection() or self.textCursor().position() != cursor.position() or self._is_selecting:
            self._is_arranging = True
            self.setTextCursor(cursor)
            bar.setValue(place)
            self._is_arranging = was_arranging

    def _top_of(self, index: int) -> float:
        document = self.document()
        if index - self._first >= len(self._starts):
            return document.size().height()
        block = document.findBlock(start := self._starts[index - self._first])
        # A part that continues a paragraph begins with the break at the end of the block before its own.
        if start > block.position() and block.next().isValid():
            block = block.next()
        return document.documentLayout().blockBoundingRect(block).top()

    def _place(self) -> tuple[int, float]:
        """The part at the top of the view, and how far down in it."""
        written, value = range(self._first, self._first + len(self._starts)), self.verticalScrollBar().value()
        index = self._first + max(0, bisect_right(written, float(value), key=self._top_of) - 1)
        return index, value - self._top_of(index)

    def _source_position(self, below: int = 0) -> int:
        """Roughly which character of the source is at the top of the view, or so many pixels below it."""
        if not self._starts or not (below or self._first or self.verticalScrollBar().value()):
            return 0
        index, offset = self._place()
        part, height = self._parts[index], self._top_of(index + 1) - self._top_of(index)
        return part.start + round((part.end - part.start) * (offset + below) / max(1, height))

    def _show_whole_bar(self) -> None:
        own = self.verticalScrollBar()
        assert isinstance(own, ScrollBar)
        if self._is_long and self._whole_bar is None:
            self._whole_bar = own.cover()
            self._whole_bar.valueChanged.connect(self._go_to)
        if (bar := self._whole_bar) is None:
            return
        own.set_covered(self._is_long)
        if self._is_long and self.testAttribute(Qt.WidgetAttribute.WA_Resized) and not bar.isSliderDown():
            position, length = self._source_position(), len(self._parts.source)
            is_at_end = own.value() == own.maximum() and not self._parts.has(self._first + len(self._starts))
            with QSignalBlocker(bar):
                bar.setRange(0, length)
                bar.setPageStep(max(1, self._source_position(own.pageStep() * 4 // 5) - position))
                bar.setSingleStep(max(1, bar.pageStep() // 20))
                bar.setValue(length if is_at_end else position)


def _open_link(url: QUrl) -> None:
    if url.scheme() in ("http", "https"):
        QDesktopServices.openUrl(url)
