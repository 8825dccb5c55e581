"""Find in a review. It searches the input and not the rows, which takes milliseconds even in 4 MiB."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from popup_gui.look import icons
from popup_gui.look.theme import font
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import QuietButton
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Hairline, Label
from popup_gui.widgets.layout import column, row
from popup_gui.widgets.reading.reader import Reader, folded

_BLOCK = 20_000


class FindBar(QWidget):
    def __init__(self, context: FieldContext, reader: Reader, on_close: Callable[[], None]) -> None:
        super().__init__()
        self._tr = tr = context.tr
        self._reader = reader
        self._on_close = on_close
        self._source = self._text = ""
        # Where the search began, and where the current match is.
        self._origin = 0
        self._position = -1
        self.field = Field(FieldContext(tr), tr("Find"), "", self._search, tr("Find"))
        self._tally = Label("", font(12), Color.SECONDARY)
        onward = QuietButton(icons.chevron, tr("Next match"), partial(self.step, 1))
        close = QuietButton(icons.close, tr("Close"), self.dismiss)
        controls = row(self.field, 6, self._tally, onward, close, margins=(8, 3, 10, 3))
        controls.setStretch(0, 1)
        column(controls, Hairline(), on=self)
        reader.grown.connect(self._search_again)

    def open(self) -> None:
        self._read_source()
        self._origin = self._start_of(self._reader.lines_of(self._reader.cursor_row)[0])
        self.show()
        self.field.setFocus()
        self.field.editor.selectAll()
        self._reader.set_query(folded(self.field.editor.text()))

    def dismiss(self) -> None:
        self._on_close()
        self.hide()
        self._reader.set_query("")

    def keymap(self) -> Keymap:
        onward, back = partial(self.step, 1), partial(self.step, -1)
        return {"Enter": onward, "Down": onward, "Shift+Enter": back, "Up": back, "Esc": self.dismiss}

    def step(self, by: int) -> None:
        if query := self._reader.query:
            text, here = self._text, self._position
            found = text.find(query, here + len(query) if here >= 0 else 0) if by > 0 else text.rfind(query, 0, here)
            self._show(found if found >= 0 else text.find(query) if by > 0 else text.rfind(query))
            self._origin = max(0, self._position)

    def _search(self, typed: str) -> None:
        self._read_source()
        self._reader.set_query(query := folded(typed))
        found = self._text.find(query, self._origin)
        self._show(-1 if not query else found if found >= 0 else self._text.find(query))

    def _search_again(self) -> None:
        if self.isVisible() and self._reader.is_complete:
            self._search(self.field.editor.text())

    def _show(self, position: int) -> None:
        self._position = position
        tr, text, reader = self._tr, self._text, self._reader
        if position < 0:
            self._tally.setText(tr("No matches") if reader.query else "")
            return
        before = text.count(reader.query, 0, position)
        total = before + text.count(reader.query, position)
        self._tally.setText(tr("{number} of {total}").format(number=f"{before + 1:,}", total=f"{total:,}"))
        found = reader.row_of(text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position) - 1)
        reader.put_cursor(reader.nearest_stop(found), reveals=False)
        reader.reveal(found)

    def _read_source(self) -> None:
        if self._reader.source is not self._source:
            self._source = self._reader.source
            self._text = folded(self._source)

    def _start_of(self, line: int) -> int:
        position, left = 0, line - 1
        while position < len(self._text) and (count := self._text.count("\n", position, position + _BLOCK)) < left:
            position, left = position + _BLOCK, left - count
        for _ in range(min(left, _BLOCK)):
            position = self._text.find("\n", position) + 1
        return position
