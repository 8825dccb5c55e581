"""The review's find bar. For speed, it searches the whole source text at once instead of row by row."""

import re
from functools import partial
from itertools import takewhile

from PySide6.QtWidgets import QWidget

from popup_gui.look import icons
from popup_gui.look.theme import font
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import QuietButton
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Hairline, Label
from popup_gui.widgets.layout import Growing, column, row
from popup_gui.widgets.reading.reader import Reader, folded
from popup_protocol.language import Translate
from popup_protocol.text.anchors import start_of_line


class FindBar(QWidget):
    def __init__(self, tr: Translate, reader: Reader) -> None:
        super().__init__()
        self._tr = tr
        self._reader = reader
        self._text = folded(reader.source)
        # The offset in the text at which the search starts.
        self._origin = 0
        # The offset of the current match, or -1 if there is none.
        self._position = -1
        self.field = Field(FieldContext(tr), tr("Find"), "", self._search, tr("Find"))
        self._tally = Label("", font(12), Color.SECONDARY)
        onward = QuietButton(icons.chevron, tr("Next match"), partial(self.step, 1))
        close = QuietButton(icons.close, tr("Close"), self.dismiss)
        controls = row(Growing(self.field), 6, self._tally, onward, close, margins=(8, 3, 10, 3))
        column(controls, Hairline(), on=self)
        reader.grown.connect(self._search_again)

    def open(self) -> None:
        self._origin = start_of_line(self._text, self._reader.line_in_source(self._reader.cursor_row))
        self.show()
        self.field.setFocus()
        self.field.editor.selectAll()
        self._reader.set_query(folded(self.field.editor.text()))

    def dismiss(self) -> None:
        self._reader.setFocus()
        self.hide()
        self._reader.set_query("")

    def keymap(self) -> Keymap:
        onward, back = partial(self.step, 1), partial(self.step, -1)
        return {"Enter": onward, "Down": onward, "Shift+Enter": back, "Up": back, "Esc": self.dismiss}

    def step(self, by: int) -> None:
        if self._reader.query:
            here = self._pattern.match(self._text, self._position) if self._position >= 0 else None
            if by > 0:
                self._show(self._next(here.end() if here else 0))
            else:
                found = self._previous(self._position)
                self._show(found if found >= 0 else self._previous(len(self._text)))
            self._origin = max(0, self._position)

    def _search(self, typed: str) -> None:
        self._reader.set_query(folded(typed))
        self._show(self._next(self._origin) if typed else -1)

    def _search_again(self) -> None:
        if self.isVisible() and self._reader.is_complete:
            self._search(self.field.editor.text())

    def _show(self, position: int) -> None:
        self._position = position
        tr, text, reader = self._tr, self._text, self._reader
        if position < 0:
            self._tally.setText(tr("No matches") if reader.query else "")
            return
        before = self._count(0, position)
        total = before + self._count(position, len(text))
        self._tally.setText(tr("{number} of {total}").format(number=f"{before + 1:,}", total=f"{total:,}"))
        found = reader.row_in_source(text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position) - 1)
        reader.put_cursor(reader.nearest_stop(found), reveals=False)
        reader.reveal(found)

    @property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._reader.pattern_for(self._reader.query))

    def _next(self, start: int) -> int:
        """Return the position of the next match from `start`, wrapping around at the end, or -1 if there is none."""
        found = self._pattern.search(self._text, start) or self._pattern.search(self._text)
        return found.start() if found else -1

    def _previous(self, end: int) -> int:
        """Return the position of the last match that starts before `end`, or -1 if there is none."""
        # A regex cannot search backwards, so search forwards in a growing range that ends at `end`.
        length = 1000
        while True:
            start = max(0, end - length)
            matches = self._pattern.finditer(self._text, start)
            if found := list(takewhile(lambda at: at < end, (match.start() for match in matches))):
                return found[-1]
            if not start:
                return -1
            length *= 8

    def _count(self, start: int, end: int) -> int:
        query, pattern = self._reader.query, self._pattern
        # `str.count` is ten times faster than a regex, which matters when one letter is counted in megabytes of text.
        is_plain = pattern.pattern == re.escape(query)
        return self._text.count(query, start, end) if is_plain else len(pattern.findall(self._text, start, end))
