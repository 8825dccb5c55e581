"""Shows one entry's dialog, and carries what the person decides to the inbox."""

from typing import Any

from PySide6.QtWidgets import QWidget

from popup_gui.dialogs import dialog_for
from popup_gui.dialogs.dialog import Dialog
from popup_gui.state.entry import Entry
from popup_gui.state.inbox import Inbox
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.layout import column, discard
from popup_gui.widgets.text import Text
from popup_gui.windows.unawaited_bar import UnawaitedBar
from popup_gui.windows.whole_request import WholeRequest
from popup_protocol.wire.messages import UiResponse


class DialogHost(QWidget):
    def __init__(self, inbox: Inbox, entry: Entry, context: FieldContext) -> None:
        super().__init__()
        self._inbox = inbox
        self.entry = entry
        self.dialog: Dialog[Any] = dialog_for(entry.payload.kind)(entry.draft, context)
        self.dialog.responded.connect(self._responded)
        self._bar: UnawaitedBar | None = None
        # While the whole request is shown in the dialog's place: that view, and what had the focus before.
        self._whole: tuple[WholeRequest, QWidget | None] | None = None
        self._column = column(self.dialog, on=self)
        self._column.setStretch(0, 1)

    def natural_height(self, width: int) -> int:
        return self.dialog.natural_height(width) + (self._bar.heightForWidth(width) if self._bar else 0)

    def follow_entry(self) -> None:
        """Show whether anybody waits for it."""
        self._close_whole()
        if self._bar:
            discard(self._bar)
            self._bar = None
        if not self.entry.awaited:
            self._bar = UnawaitedBar(self.dialog.context.tr, self.entry, self.close_requested)
            self._column.addWidget(self._bar)
        self.dialog.set_awaited(self.entry.awaited)
        self.dialog.after_input()

    def keymap(self) -> Keymap:
        if self._whole:
            return self._whole[0].keymap()
        keys = {"Ctrl+U": self._toggle_source, "Ctrl+O": self._open_whole, **self.dialog.keymap()}
        editor = self.dialog.editor
        if self._bar:
            keys |= {"Ctrl+C": self._bar.copy} | ({} if self.dialog.keeps_escape else {"Esc": self.close_requested})
        for selectable in (*self.findChildren(Text), *filter(None, [editor])):
            if selectable.textCursor().hasSelection():
                keys["Ctrl+C"] = selectable.copy
        return {**keys, "Ctrl+R": editor.offer_quick_replies} if editor else keys

    def close_requested(self) -> None:
        self._close_whole()
        if self.entry.awaited:
            self.dialog.close_requested()
        else:
            self._inbox.dismiss(self.entry)

    def _toggle_source(self) -> None:
        texts = [text for text in self.dialog.findChildren(Text) if text.is_markdown]
        shown = not all(text.shows_source for text in texts)
        for text in texts:
            text.show_source(shown)

    def _open_whole(self) -> None:
        whole = WholeRequest(self.dialog.context.tr, self.entry, self._close_whole)
        self._whole = whole, self.dialog.focused
        self._column.insertWidget(0, whole, 1)
        whole.show()
        whole.setFocus()
        self.dialog.hide()

    def _close_whole(self) -> None:
        if self._whole:
            (whole, focused), self._whole = self._whole, None
            self.dialog.show()
            (focused or self.dialog).setFocus()
            discard(whole)

    def _responded(self, response: UiResponse) -> None:
        if self._bar:
            self._bar.copy()
        else:
            self._inbox.respond(self.entry, response)
