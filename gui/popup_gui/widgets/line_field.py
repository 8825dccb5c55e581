"""A field for one line, such as a number, a path or a secret."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QContextMenuEvent, QInputMethodEvent
from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from popup_gui.look.theme import css, font, pad, px
from popup_gui.look.tokens import RING, Color
from popup_gui.widgets.field import FieldFrame
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import Growing, row
from popup_gui.widgets.menu import editing_menu
from popup_protocol.language import Translate

# Qt's default limit is 32,767 characters, and it silently cuts a longer paste.
_MOST_CHARACTERS = (1 << 31) - 1


class LineEditor(QLineEdit):
    is_composing = False

    def __init__(self, tr: Translate) -> None:
        super().__init__()
        self._tr = tr
        self.setFrame(False)
        self.setMaxLength(_MOST_CHARACTERS)
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self.setStyleSheet(
            f"QLineEdit {{ background: transparent; border: none; color: {css(Color.TEXT)};"
            f" placeholder-text-color: {css(Color.SECONDARY)} }}"
        )
        self.setFont(font(14))
        # Refuse drops, so that dropped files reach the enclosing page or dialog.
        self.setAcceptDrops(False)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.is_composing = bool(event.preeditString())
        super().inputMethodEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        can_copy = self.hasSelectedText() and self.echoMode() == QLineEdit.EchoMode.Normal
        editing_menu(self._tr, self, can_copy, can_paste=True).popup(event.globalPos())


class LineField(FieldFrame):
    def __init__(self, tr: Translate, name: str, text: str, on_edit: Callable[[str], None], placeholder: str) -> None:
        editor = LineEditor(tr)
        super().__init__(editor, name)
        self.editor = editor
        editor.setPlaceholderText(placeholder)
        editor.setText(text)
        editor.textChanged.connect(lambda _: on_edit(editor.text()))
        self._row = row(editor, margins=(RING + px(9), RING, RING + px(6), RING), on=self)

    def add_button(self, button: QWidget) -> None:
        self._row.addWidget(button)

    def labelled(self) -> QLayout:
        """Return a row that shows the field's name, followed by the field."""
        label = Label(self.editor.accessibleName(), font(13))
        label.setFixedWidth(px(72))
        return row(label, Growing(self))

    def sizeHint(self) -> QSize:
        return QSize(200, px(24) + 2 * (pad(8) + RING))
