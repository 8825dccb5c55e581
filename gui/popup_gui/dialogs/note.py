"""An optional free-text note that the person can send along with an answer."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from popup_gui.look import icons
from popup_gui.look.theme import font
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import QuietButton
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import beside_gutter, column, keeps_room_when_hidden
from popup_gui.widgets.shortcut_bar import Hint


class Note(QWidget):
    """A field for a note. It takes no room until it is opened, and stays in view while it has text."""

    def __init__(
        self, context: FieldContext, text: str, on_edit: Callable[[str], None], on_close: Callable[[], None]
    ) -> None:
        super().__init__()
        self._context = context
        self._on_edit = on_edit
        self._on_close = on_close
        self._field: Field | None = None
        self.button = QuietButton(icons.pencil, context.tr("Add a note"), self.open, context.tr("Add a note"))
        keeps_room_when_hidden(self.button)
        if text.strip():
            self._build(text)
        else:
            self.hide()

    def showEvent(self, event: object) -> None:
        self.button.hide()

    @property
    def is_open(self) -> bool:
        return self._field is not None and self._field.has_cursor

    def open(self) -> None:
        field = self._field or self._build("")
        self.show()
        field.setFocus()

    def keymap(self) -> Keymap:
        keys = dict.fromkeys(("Enter", "Esc", "Tab", "Shift+Tab"), self._close)
        return {**keys, "Up": self._close} if self._field and self._field.editor.on_first_line else keys

    def hints(self) -> list[Hint]:
        tr = self._context.tr
        return [("Enter", tr("done")), ("Shift Enter", tr("new line"))]

    def _close(self) -> None:
        self._on_close()
        if self._field and not self._field.editor.text().strip():
            self.hide()
            self.button.show()

    def _build(self, text: str) -> Field:
        tr = self._context.tr
        self._field = Field(self._context, tr("Note"), text, self._on_edit, tr("A remark for the agent"))
        column(4, Label(tr("Note"), font(12), Color.SECONDARY, icons.pencil), 1, beside_gutter(self._field), on=self)
        return self._field
