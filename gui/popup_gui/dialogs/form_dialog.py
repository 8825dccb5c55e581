"""The base of the questionnaire and review dialogs, which accept attachments and confirm before cancelling."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QRect
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget

from popup_gui.dialogs.attachment_bar import AttachmentBar, accept_as_copy, holds_files
from popup_gui.dialogs.dialog import Dialog
from popup_gui.hub.drafts.draft import CancellableDraft
from popup_gui.look import sheets
from popup_gui.look.theme import BOLD, font, px
from popup_gui.look.tokens import WINDOW_RADIUS, Color
from popup_gui.widgets.button import Button, Look
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import column, discard, row
from popup_gui.widgets.shortcut_bar import ShortcutBar

D = TypeVar("D", bound=CancellableDraft[Any])


class CancelSheet(QWidget):
    """An overlay that asks whether to cancel the request, with a field for the reason."""

    def __init__(
        self,
        over: QWidget,
        draft: CancellableDraft[Any],
        context: FieldContext,
        go_back: Callable[[], None],
        cancel: Callable[[], None],
        leaves_to_terminal: bool,
    ) -> None:
        """Pass `leaves_to_terminal` if cancelling makes the host ask the question in its terminal instead."""
        super().__init__(over)
        tr = context.tr
        if leaves_to_terminal:
            heading, why = tr("Answer in the terminal?"), tr("Nothing that you wrote here is sent.")
            action, hint = tr("Answer in the terminal"), tr("answer in the terminal")
        else:
            heading, why = tr("Cancel without answering?"), tr("Tell the agent why, if you like.")
            action, hint = tr("Cancel request"), tr("cancel request")
        self.setAccessibleName(heading)
        # Disable attachments in this field, because a cancellation cannot carry files.
        self.field = Field(replace(context, attach=None), why, draft.cancel_reason, draft.write_cancel_reason, lines=2)
        self.buttons = Button(tr("Go back"), go_back), Button(action, cancel, Look.PRIMARY)
        self.buttons[1].decisive = True
        self._shortcuts = shortcuts = ShortcutBar(centered=True)
        shortcuts.set_hints([("Enter", hint), ("Esc", tr("go back"))])
        shortcuts.set_live(True)
        shortcuts.setParent(self)
        self._card = QWidget(self)
        words = Label(self.accessibleName(), font(16, BOLD)), 3, Label(why, font(12), Color.SECONDARY)
        column(*words, 3, self.field, 8, row(None, *self.buttons), margins=(16, 20, 16, 16), on=self._card)
        if leaves_to_terminal:
            # Hide the reason field, because the terminal cannot receive a reason. Redirect its focus to the button.
            self.field.hide()
            self.field.setFocusProxy(self.buttons[1])
        sheets.box(self, Color.SCRIM, radius=WINDOW_RADIUS - 1, rounded="bottom")
        sheets.box(self._card, Color.SHEET, Color.BORDER, 14)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            width, height = min(px(420), self.width() - 32), min(self._card.sizeHint().height(), self.height() - 16)
            self._card.setGeometry((self.width() - width) // 2, (self.height() - height) * 2 // 5, width, height)
            self._shortcuts.setGeometry(QRect(0, self._card.geometry().bottom() + 16, self.width(), px(20)))
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()


class FormDialog(Dialog[D]):
    """A dialog that accepts attachments, and shows an overlay (the cancel sheet) to confirm cancelling.

    A subclass puts `_attachments` into its layout, and supplies `_form_keymap` and `_focus_form`.
    """

    def __init__(self, draft: D, context: FieldContext) -> None:
        self._attachments = AttachmentBar(context.tr, draft, self._focus_form)
        super().__init__(draft, replace(context, attach=self._attachments.take))
        self.setAcceptDrops(True)
        self._sheet: CancelSheet | None = None
        # False if the cancel sheet was restored from a saved draft, for example after a crash.
        self._person_opened_sheet = False

    def take_focus(self) -> None:
        """Open or close the cancel sheet as the draft says, and focus either the sheet or the form."""
        if self.draft.cancelling and self.awaited:
            self._sheet = self._sheet or CancelSheet(
                self, self.draft, self.context, self._close_sheet, self._cancel, self.leaves_to_terminal
            )
            self._sheet.setGeometry(self.rect())
            self._sheet.show()
            self._sheet.field.setFocus()
            return
        self._focus_form()
        if self._sheet:
            discard(self._sheet)
            self._sheet = None

    def keymap(self) -> Keymap:
        if not self._sheet:
            return self._form_keymap()
        focused = self.focused
        presses = dict.fromkeys(("Enter", "Space"), focused.click) if isinstance(focused, Button) else {}
        stops = self.tab_keys([self._sheet.field, *self._sheet.buttons])
        return {**stops, "Enter": self._cancel, "Esc": self._close_sheet, **presses}

    def decides(self, chord: str) -> bool:
        # The window blocks deciding keys until the person starts to answer. Exempt a cancel sheet that the person
        # has opened, so that they can confirm it with Enter.
        return super().decides(chord) and not (self._sheet and self._person_opened_sheet)

    def close_requested(self) -> None:
        self._person_opened_sheet = True
        self.draft.set_cancelling(True)
        self.take_focus()

    def set_awaited(self, awaited: bool) -> None:
        super().set_awaited(awaited)
        if (self._sheet is not None) != (awaited and self.draft.cancelling):
            self.take_focus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._sheet:
            self._sheet.setGeometry(self.rect())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if holds_files(event.mimeData()) and not self._sheet:
            accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self._attachments.take(event.mimeData())
        accept_as_copy(event)

    def _form_keymap(self) -> Keymap:
        """The shortcuts that work while the cancel sheet is closed."""
        raise NotImplementedError

    def _focus_form(self) -> None:
        raise NotImplementedError

    def _cancel(self) -> None:
        QApplication.inputMethod().commit()
        self.responded.emit(self.draft.cancellation())

    def _close_sheet(self) -> None:
        self.draft.set_cancelling(False)
        self.take_focus()
