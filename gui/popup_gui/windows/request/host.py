"""Holds a dialog, adds the keys that all dialogs share, and can show something else in the dialog's place."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from popup_gui.attention.guard import Role
from popup_gui.dialogs.dialog import Dialog
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.layout import Growing, column, discard
from popup_gui.widgets.shortcut_bar import Hint, ShortcutBar
from popup_gui.widgets.text import Text, toggle_source


class Cover(QWidget):
    """A widget that is shown in place of the dialog, and receives the keys while it is shown."""

    def keymap(self) -> Keymap:
        """Return the cover's shortcuts. The hidden dialog's shortcuts do not work while the cover is shown."""
        return {}


class Host(QWidget):
    """The container for a page's dialog. The subclass `DialogHost` adds what is specific to requests."""

    # Emitted when a `Cover` is shown or removed, which puts different buttons under the pointer.
    covered = Signal()

    def __init__(self, dialog: Dialog[Any]) -> None:
        super().__init__()
        self.dialog = dialog
        self.cover: Cover | None = None
        self._focus_under_cover: QWidget | None = None
        self._column = column(Growing(dialog), on=self)

    def natural_height(self, width: int) -> int:
        return self.dialog.natural_height(width)

    def keymap(self) -> Keymap:
        if self.cover:
            return self.cover.keymap()
        keys = {"Ctrl+U": lambda: toggle_source(self.dialog), **self._dialog_keys()}
        editor = self.dialog.editor
        for selectable in (*(self.parentWidget() or self).findChildren(Text), *filter(None, [editor])):
            if selectable.textCursor().hasSelection():
                keys["Ctrl+C"] = selectable.copy
        return {**keys, "Ctrl+R": editor.offer_quick_replies} if editor else keys

    def role_of(self, chord: str, types: bool) -> Role:
        """Return what a key would do to the dialog. `types` is True if it would type a character into a field."""
        if self.cover:
            return Role.OTHER
        if types:
            return Role.TAKES_UP
        return Role.DECIDES if chord in self.keymap() and self.dialog.decides(chord) else Role.OTHER

    def close_requested(self) -> None:
        self.dialog.close_requested()

    def hints(self) -> list[Hint]:
        bars = [bar for bar in self.findChildren(ShortcutBar) if bar.isVisibleTo(self) and bar.isEnabled()]
        # Use the last bar, because an overlay such as the cancel sheet adds its own bar after the dialog's.
        return list(bars[-1].hints) if bars else []

    def take_focus(self) -> None:
        if self.cover:
            self.cover.setFocus()
        else:
            self.dialog.take_focus()

    def cover_with(self, cover: Cover) -> None:
        self.cover = cover
        self._focus_under_cover = self.dialog.focused
        self._column.insertWidget(0, cover, 1)
        cover.show()
        cover.setFocus()
        self.dialog.hide()
        self.covered.emit()

    def uncover(self) -> None:
        if cover := self.cover:
            self.cover = None
            self.dialog.show()
            focused = self._focus_under_cover
            (focused if focused and isValid(focused) else self.dialog).setFocus()
            discard(cover)
            self.covered.emit()

    def _dialog_keys(self) -> Keymap:
        return self.dialog.keymap()
