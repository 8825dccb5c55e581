"""The upper part of a permission prompt: the heading, warnings, command or diff, and arguments."""

from bisect import bisect_right
from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QAbstractScrollArea, QTextEdit, QWidget

from popup_gui.dialogs.permission.changes import ChangesWell
from popup_gui.look import icons, paint
from popup_gui.look.theme import BOLD, color, font, px
from popup_gui.look.tokens import GUTTER, RING, Color
from popup_gui.widgets.label import Label, Words
from popup_gui.widgets.layout import Growing, column, holder, row, wraps
from popup_gui.widgets.scrolling import WidgetArea
from popup_gui.widgets.text import Text
from popup_protocol.kinds.permission_view import Heading
from popup_protocol.kinds.view import Changes, Part, Prose
from popup_protocol.language import Translate
from popup_protocol.text.visible import visible

_INKS = {"": Color.TEXT, "quiet": Color.SECONDARY, "warning": Color.ORANGE_TEXT, "danger": Color.RED_TEXT}
_MOST_HIGHLIGHTS = 100
_LEAST_PART_HEIGHT = 84
_ANY_WIDTH = 1_000_000
# The search for a word to highlight includes this many preceding characters, so that it finds the right occurrence.
_LEAD_CHARACTERS = 80


class Subject(WidgetArea):
    """The area that shows the action for which a host asks permission.

    Long parts share the height and scroll separately, so that the parts below them stay visible. If that would make
    them too small to read, the whole area scrolls as well.
    """

    def __init__(self, tr: Translate, heading: Heading, parts: Sequence[Part], names_files: bool) -> None:
        """Pass `names_files` to show each file's name in a diff. Omit it if the title already names the only file."""
        super().__init__(px(20))
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._fade.wanted = False
        self._tr = tr
        # The widgets from top to bottom, each paired with its scrollable text or diff, if it has one.
        self._parts: list[tuple[QWidget, Text | ChangesWell | None]] = [(_Title(heading), None)]
        self._more = Label(tr("There is more. Scroll, or press Page Down."), font(12), Color.ORANGE_TEXT)
        self._more.setParent(self)
        self._more.hide()
        for part in parts:
            if isinstance(part, Changes):
                well = ChangesWell(tr, part.text, names_files)
                well.view.arranged.connect(self._say_if_more)
                self._parts.append((well, well))
            elif isinstance(part, Prose):
                self._add_text(part)
        for widget, _ in self._parts:
            widget.setParent(self.viewport())

    def scroll_by(self, pages: float) -> None:
        """Scroll through the parts in order, moving to the next part when one has reached its end."""
        bar = self.verticalScrollBar()
        page = max(1, round(abs(pages) * self.viewport().height()))
        for widget, area in self._parts if pages > 0 else reversed(self._parts):
            below = widget.y() + widget.height() - self.viewport().height()
            if (beyond := below if pages > 0 else -widget.y()) > 0:
                bar.setValue(bar.value() + min(beyond, page) * (1 if pages > 0 else -1))
                return
            if area and area.scroll_by(pages):
                return

    def heightForWidth(self, width: int) -> int:
        """Return the height needed to show every part in full."""
        return sum(self._whole_heights(width))

    def sizeHint(self) -> QSize:
        return QSize(200, 0)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._place([widget.height() for widget, _ in self._parts])

    def _whole_heights(self, width: int) -> list[int]:
        return [max(widget.heightForWidth(width), widget.minimumSizeHint().height()) for widget, _ in self._parts]

    def _arrange(self) -> None:
        whole, line = self._whole_heights(self.width()), self._more.sizeHint().height()
        # Reserve space for the "There is more" warning even while it is hidden, so that the layout does not jump.
        reserved = line if sum(whole) > self.height() else 0
        room = self.height() - reserved
        least = [
            min(one, px(_LEAST_PART_HEIGHT)) if area else one for one, (_, area) in zip(whole, self._parts, strict=True)
        ]
        heights = _shared(whole, least, room)
        if self.viewportMargins().bottom() != reserved:
            self.setViewportMargins(0, 0, 0, reserved)
        self._more.setGeometry(0, self.height() - line, self.width() - GUTTER, line)
        self.verticalScrollBar().setRange(0, max(0, sum(heights) - room))
        self.verticalScrollBar().setPageStep(room)
        self._place(heights)

    def _place(self, heights: list[int]) -> None:
        top = -self.verticalScrollBar().value()
        for (widget, _), height in zip(self._parts, heights, strict=True):
            widget.setGeometry(0, top, self.width(), height)
            top += height
        self._say_if_more()

    def _add_text(self, part: Prose) -> None:
        text = Text(self._tr, font(12.5 if part.tone == "quiet" else 13), _INKS[part.tone])
        if part.syntax == "code":
            text.set_code(part.text, part.language)
        else:
            text.set_plain(part.text)
        if part.marks:
            # Highlight again whenever the document is rebuilt: after syntax colouring, or when a long text scrolls.
            text.textChanged.connect(lambda: _highlight(text, part))
            _highlight(text, part)
        text.verticalScrollBar().rangeChanged.connect(self._say_if_more)
        text.verticalScrollBar().valueChanged.connect(self._say_if_more)
        if part.label:
            self._parts.append((Label(part.label, font(12), Color.SECONDARY), None))
        self._parts.append((warning_row(text, _INKS[part.tone]) if part.tone in ("warning", "danger") else text, text))

    def _say_if_more(self) -> None:
        """Show a warning while content is hidden below the view, because the hidden part could be harmful."""
        areas = [self, *(area for _, area in self._parts if area)]
        self._more.setVisible(any(area.has_more if isinstance(area, ChangesWell) else _is_cut(area) for area in areas))


def _shared(whole: list[int], least: list[int], room: int) -> list[int]:
    """Return heights that fit `room`, shrinking the tallest first and never going below those in `least`."""

    def cut_to(level: int) -> list[int]:
        return [max(low, min(high, level)) for low, high in zip(least, whole, strict=True)]

    return cut_to(bisect_right(range(max(whole) + 1), room, key=lambda level: sum(cut_to(level))) - 1)


def warning_row(text: QWidget, ink: Color) -> QWidget:
    """Return a row with the text, and a warning icon beside its first line."""
    sign = Label("", font(13), ink, icons.warning)
    sign.setFixedWidth(px(15) + 4)
    made = holder(row(column(4, sign, None), text))
    wraps(made)
    return made


class _Title(QWidget):
    """The heading, with the counts of added and removed lines after it."""

    def __init__(self, heading: Heading) -> None:
        super().__init__()
        self._words = Words(font(18, BOLD))
        self._words.say(heading.pieces, Color.TEXT)
        counts = [("+", heading.added, Color.GREEN_TEXT), ("−", heading.removed, Color.RED_TEXT)]
        labels = [Label(f"{sign}{count}", font(13, BOLD), ink, inset=3) for sign, count, ink in counts if count]
        # Limit the heading to the width of its text, so that the counts appear right after it.
        needed = paint.Paragraph(heading.pieces, font(18, BOLD)).last_line_width(_ANY_WIDTH)
        self._words.setMaximumWidth(round(needed) + 2 * RING + px(4))
        row(Growing(self._words, 1000), column(px(6), row(*labels), None), None, margins=(0, 0, GUTTER, 0), on=self)
        wraps(self)


def _is_cut(area: QAbstractScrollArea) -> bool:
    return area.verticalScrollBar().value() < area.verticalScrollBar().maximum()


def _highlight(text: Text, part: Prose) -> None:
    """Highlight in red the ranges of text that `part.marks` lists.

    Each range is found by searching for its text, because escaping invisible characters changes the offsets.
    """
    selections, position = [], 0
    for start, end, _ in part.marks[:_MOST_HIGHLIGHTS]:
        word = part.text[start:end].partition("\n")[0]
        lead = part.text[max(0, start - _LEAD_CHARACTERS) : start].rpartition("\n")[2]
        cursor = text.document().find(visible(lead + word), position, QTextDocument.FindFlag.FindCaseSensitively)
        if cursor.isNull():
            continue
        position, last = cursor.selectionStart(), cursor.selectionEnd()
        # Convert the length, because Qt counts text positions in UTF-16 code units.
        cursor.setPosition(last - len(visible(word).encode("utf-16-le")) // 2)
        cursor.setPosition(last, QTextCursor.MoveMode.KeepAnchor)
        selection = QTextEdit.ExtraSelection()
        selection.cursor = cursor
        selection.format.setForeground(color(Color.RED_TEXT))
        selection.format.setBackground(color(Color.RED, 0.22))
        selections.append(selection)
    text.setExtraSelections(selections)
