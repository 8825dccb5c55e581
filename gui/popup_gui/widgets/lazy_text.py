"""A text browser for text of any length.

Laying out a long text would freeze the window, so the text is split into parts. The document holds only the parts near
the view, and more are added during scrolling.

A second scroll bar covers Qt's own and shows the position in the whole text.
"""

import time
from bisect import bisect_right

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QResizeEvent, QTextCursor
from PySide6.QtWidgets import QTextBrowser

from popup_gui.widgets.code_colours import CodeColours
from popup_gui.widgets.document import Writer
from popup_gui.widgets.scrolling import TALL, ScrollBar, scrolls_quietly
from popup_protocol.text.blocks import Syntax
from popup_protocol.text.parsing import blocks_of
from popup_protocol.text.parts import Parts

# A text with more parts than this counts as long. Its height is not measured, and it is laid out only near the view.
_MEASURED_PARTS = 2
# Parts above the view are removed from the document once there are more than this many.
_MOST_PARTS_ABOVE = 4
# After adding text to the document for this long, return to the event loop, so that the window stays responsive.
_TURN_SECONDS = 0.008
# A longer limit, in CPU time, that applies while the document does not yet reach the position being scrolled to.
_LONGEST_TURN_SECONDS = 0.025


class LazyText(QTextBrowser):
    """The base class of `Text`. It loads and unloads parts of a long text without moving the visible content."""

    def __init__(self) -> None:
        super().__init__()
        self._syntax: Syntax = "plain"
        self._parts = Parts("", "plain")
        self._boxes_code = True
        self._writer: Writer | None = None
        # The index of the first part that the document holds.
        self._first = 0
        # The position in the document at which each of its parts starts.
        self._starts: list[int] = []
        self._is_arranging = self._has_all_selected = self._is_going_up = False
        self._colours = CodeColours(self, self._rewrite)
        self._whole_bar: ScrollBar | None = None
        self._fill_soon = QTimer(self, singleShot=True, interval=5)
        self._fill_soon.timeout.connect(self._arrange)
        # A scroll position that the document is still too short for, or 0. The view goes there as text is added.
        self._owed_place = 0
        # The target of a jump in progress. A long jump takes several event loop iterations, because all text before the
        # target must first be split into parts.
        self._jump_target = 0
        self._jump_soon = QTimer(self, singleShot=True, interval=2)
        self._jump_soon.timeout.connect(self._go_on_jumping)
        scrolls_quietly(self)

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

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        # Defer the layout, because a new dialog is resized several times before it is shown.
        if self._is_long:
            self._fill_soon.start()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._is_going_up = dy > 0 and not self._is_arranging
        if not self._is_arranging:
            self._owed_place = 0
        self._arrange()

    @property
    def _is_long(self) -> bool:
        return self._parts.has(_MEASURED_PARTS)

    def _show_parts(self, parts: Parts, keeps_place: bool, position: int) -> None:
        """Replace the text. Unless `keeps_place` is set, scroll to the character at offset `position`."""
        self._parts = parts
        self._has_all_selected = False
        self._jump_soon.stop()
        if keeps_place and self._parts.has(self._first):
            self._rewrite()
        elif position:
            # Split the text up to `position` now, because a gradual jump would leave the old text on screen meanwhile.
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

    def _write_from(self, first: int, count: int) -> None:
        is_markdown = self._syntax in ("markdown", "code")
        self._writer = Writer(self.document(), self.font(), is_markdown, self._boxes_code, self._colours.spans_of)
        self._first = first
        self._starts = []
        self._owed_place = 0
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
        """Rebuild the document from the same parts, after syntax colours arrive or the text grows."""
        bar, cursor = self.verticalScrollBar(), self.textCursor()
        place, anchor, position = self._owed_place or bar.value(), cursor.anchor(), cursor.position()
        self._is_arranging = True
        self._write_from(self._first, max(1, len(self._starts)))
        self._select(anchor, position)
        self._scroll_to(place)
        self._owed_place = place if bar.value() < place else 0
        self._is_arranging = False
        self._arrange()

    def _arrange(self) -> None:
        """Add or remove parts so that the document has a screenful of text above and below the view."""
        if self._is_arranging or not self._is_long or not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            return
        self._is_arranging = True
        bar, height = self.verticalScrollBar(), self.viewport().height()
        index, offset = self._place()
        is_far_down = index - self._first > _MOST_PARTS_ABOVE and bar.value() > 4 * height
        is_near_top = bar.value() < height and (index == self._first or self._is_going_up)
        self._is_going_up = False
        if not self._owed_place and ((self._first and is_near_top) or (is_far_down and not self._is_selecting)):
            self._write_around(index, offset)
        else:
            self._fill_below(self._owed_place or bar.value())
        self._is_arranging = False
        self._show_whole_bar()

    @property
    def _is_selecting(self) -> bool:
        return self.textCursor().hasSelection() and not self._has_all_selected

    def _write_around(self, index: int, offset: float, share: float = 0) -> None:
        """Rebuild the document around the part at `index`. Then scroll to the top of that part, plus `offset` pixels,
        plus the fraction `share` of the part's height.
        """
        above, until = 1, time.monotonic() + 2 * _TURN_SECONDS
        while True:
            first = max(0, index - above)
            self._write_from(first, index - first + 1)
            top = self._top_of(index)
            self._fill_below(round(top + offset + share * (self._top_of(index + 1) - top)))
            place = self._owed_place or self.verticalScrollBar().value()
            if not first or place >= self.viewport().height() or (place and time.monotonic() > until):
                break
            above *= 2
        if self._has_all_selected:
            self._select(0, self.document().characterCount() - 1)

    def _fill_below(self, place: int) -> None:
        height, until = self.viewport().height(), time.monotonic() + _TURN_SECONDS
        last_moment, self._owed_place = time.thread_time() + _LONGEST_TURN_SECONDS, 0
        while (written := self.document().size().height()) < place + 2 * height:
            can_reach_place = not place or written >= place + height
            if time.monotonic() > until if can_reach_place else time.thread_time() > last_moment:
                self._owed_place = 0 if can_reach_place else place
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
        # If the part continues a paragraph, its start position is in the previous block, so use the next block.
        if start > block.position() and block.next().isValid():
            block = block.next()
        return document.documentLayout().blockBoundingRect(block).top()

    def _place(self) -> tuple[int, float]:
        """Return the index of the part at the top of the view, and the view's offset into it in pixels."""
        written, value = range(self._first, self._first + len(self._starts)), self.verticalScrollBar().value()
        index = self._first + max(0, bisect_right(written, float(value), key=self._top_of) - 1)
        return index, value - self._top_of(index)

    def _source_position(self, below: int = 0) -> int:
        """Estimate the source offset of the character that is `below` pixels under the top of the view."""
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
        bar.setVisible(self._is_long)
        if self._is_long and self.testAttribute(Qt.WidgetAttribute.WA_Resized) and not bar.isSliderDown():
            position, length = self._source_position(), len(self._parts.source)
            is_at_end = own.value() == own.maximum() and not self._parts.has(self._first + len(self._starts))
            with QSignalBlocker(bar):
                bar.setRange(0, length)
                bar.setPageStep(max(1, self._source_position(own.pageStep() * 4 // 5) - position))
                bar.setSingleStep(max(1, bar.pageStep() // 20))
                bar.setValue(length if is_at_end else position)
