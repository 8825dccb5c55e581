"""The dialog for confirm-action."""

from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QWidget

from popup_gui.dialogs.dialog import Dialog
from popup_gui.dialogs.note import Note
from popup_gui.look import icons, paint
from popup_gui.look.theme import BOLD, color, font, px
from popup_gui.look.tokens import GUTTER, Color
from popup_gui.state.drafts.confirm import ConfirmDraft
from popup_gui.widgets.button import Button, Look, set_tip
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Hairline, tip_for
from popup_gui.widgets.layout import beside_gutter, column
from popup_gui.widgets.shortcut_bar import Hint, ShortcutBar
from popup_gui.widgets.text import Text
from popup_protocol.text import one_line
from popup_protocol.tools.confirm import KIND


class _Emblem(QWidget):
    def __init__(self, danger: bool) -> None:
        super().__init__()
        self._danger = danger
        self.setFixedSize(px(52), px(52))

    def paintEvent(self, event: QPaintEvent) -> None:
        face, ink = QRectF(self.rect()), Color.RED if self._danger else Color.BLUE
        with paint.painting(self) as painter:
            paint.box(painter, face, face.width() / 2, color(ink, 0.17))
            sign = paint.grown(face, -px(13)).translated(0, -self._danger)
            icons.draw(painter, icons.warning if self._danger else icons.question, sign, color(ink))


class ConfirmDialog(Dialog[ConfirmDraft]):
    kind = KIND
    draft_type = ConfirmDraft

    def __init__(self, draft: ConfirmDraft, context: FieldContext) -> None:
        super().__init__(draft, context)
        tr, request = context.tr, draft.request
        self.tool_name = tr("Confirm")
        longest_line = max(map(len, (request.details or "")[:20_000].split("\n")))
        self.natural_width = 660 if longest_line > 56 or len(request.message) > 400 else 500
        self.setAccessibleName(one_line(request.title))
        self.setAccessibleDescription(one_line(request.message, 1000))

        cancel_label = one_line(request.cancel_label or tr("Cancel"))
        confirm_label = one_line(request.confirm_label or tr("Confirm"))
        look = Look.DANGER if request.danger else Look.PRIMARY
        self._cancel = Button(cancel_label, partial(self._decide, False), wide=True)
        self._confirm = Button(confirm_label, partial(self._decide, True), look, wide=True)
        for button, label in ((self._cancel, request.cancel_label), (self._confirm, request.confirm_label)):
            if label and label != button.accessibleName():
                set_tip(button, tip_for(tr, label))
        self._cancel.decisive = self._confirm.decisive = True
        self._note = Note(context, draft.note, draft.write_note, self._focus_cancel)
        self._shortcuts = ShortcutBar(centered=True)

        is_short = "\n" not in request.message and len(request.message) < 160
        title = Text(tr, font(18, BOLD), align=paint.CENTER).set_plain(request.title)
        message = Text(tr, font(14), align=paint.CENTER if is_short else paint.LEFT).set_plain(request.message)
        card = column(8, beside_gutter(None, _Emblem(request.danger), None), 8, title, message)
        if request.details:
            card.addSpacing(4)
            card.addWidget(Text(tr, font(13)).set_markdown(request.details))
        buttons = beside_gutter(self._cancel, self._confirm)
        self._actions = QWidget()
        column(buttons, 4, beside_gutter(None, self._note.button, None), on=self._actions)
        self._footer = QWidget()
        column(Hairline(), 10, self._shortcuts, 10, on=self._footer)
        body = column(None, card, self._note, 8, self._actions, 8, None, margins=(28, 0, 28 - GUTTER, 0))
        column(body, self._footer, on=self).setStretch(0, 1)
        self._note.reveal_if_written()

    def take_focus(self) -> None:
        # A note usually says "no, because", so one brought back with the draft starts on cancel too.
        starts_on_confirm = self.draft.request.starts_on_confirm and not self.draft.note.strip()
        (self._confirm if starts_on_confirm else self._cancel).setFocus()

    def keymap(self) -> Keymap:
        if self._note.is_open:
            return self._note.keymap()
        scroll = {"Up": partial(self.scroll_text, -0.15), "Down": partial(self.scroll_text, 0.15)}
        keys: Keymap = {**self.reading_keys(), **scroll, "N": self._note.open}
        if not self.awaited:
            return keys
        return {
            **keys,
            **self.tab_keys([self._cancel, self._confirm]),
            "Left": self._cancel.setFocus,
            "Right": self._confirm.setFocus,
            "Enter": self._press_focused_button,
            "Esc": self.close_requested,
        }

    def close_requested(self) -> None:
        self._decide(False)

    def set_awaited(self, awaited: bool) -> None:
        writing, changed = self._note.is_open, awaited != self.awaited
        super().set_awaited(awaited)
        if changed and not writing:
            self.setFocus()
        self._actions.setVisible(awaited)
        self._footer.setVisible(awaited)
        if changed and awaited and not writing:
            self.take_focus()

    def set_keys_live(self, live: bool) -> None:
        self._shortcuts.set_live(live)

    def after_input(self) -> None:
        self._shortcuts.set_hints(self._note.hints() if self._note.is_open else self._hints())

    @property
    def keeps_escape(self) -> bool:
        return self._note.is_open

    def _hints(self) -> list[Hint]:
        tr = self.context.tr
        return [("← →", tr("move")), ("Enter", tr("press")), ("N", tr("add a note")), ("Esc", tr("decline"))]

    def _focus_cancel(self) -> None:
        (self._cancel if self.awaited else self).setFocus()

    def _press_focused_button(self) -> None:
        if self.focused in (self._cancel, self._confirm):
            self._decide(self.focused is self._confirm)

    def _decide(self, confirmed: bool) -> None:
        self.responded.emit(self.draft.decide(confirmed))


DIALOG = ConfirmDialog
