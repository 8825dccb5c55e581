"""The dialog in which the person confirms or declines an action (the `confirm-action` tool)."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from popup_gui.dialogs.attachment_bar import AttachmentBar
from popup_gui.dialogs.dialog import Dialog
from popup_gui.dialogs.illustrations.gallery import Gallery
from popup_gui.dialogs.note import Note
from popup_gui.hub.drafts.confirm import ConfirmDraft
from popup_gui.look import icons, paint
from popup_gui.look.theme import BOLD, color, font, px
from popup_gui.look.tokens import GUTTER, Color
from popup_gui.widgets.button import Button, Look, set_tip
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Hairline, tip_for
from popup_gui.widgets.layout import Growing, beside_gutter, column, holder, row
from popup_gui.widgets.shortcut_bar import Hint, ShortcutBar
from popup_gui.widgets.text import Text
from popup_protocol.kinds.confirm import KIND
from popup_protocol.text.visible import one_line

# Buttons up to this total width share the footer with the key hints. Wider ones get their own row and can wrap.
_MOST_FOOTER_BUTTONS = 300
# A stretch factor so large that the buttons take the free width before the margins beside them get any.
_FIRST_CLAIM = 10_000


class _Emblem(QWidget):
    """The round sign above or beside the title: a question mark, or a warning for a dangerous action."""

    def __init__(self, danger: bool, side: int) -> None:
        super().__init__()
        self._danger = danger
        self.setFixedSize(px(side), px(side))

    def paintEvent(self, event: QPaintEvent) -> None:
        face, ink = QRectF(self.rect()), Color.RED if self._danger else Color.BLUE
        with paint.painting(self) as painter:
            paint.box(painter, face, face.width() / 2, color(ink, 0.17))
            sign = paint.grown(face, -face.width() / 4).translated(0, -self._danger)
            icons.draw(painter, icons.warning if self._danger else icons.question, sign, color(ink))


class ConfirmDialog(Dialog[ConfirmDraft]):
    kind = KIND

    def __init__(self, draft: ConfirmDraft, context: FieldContext) -> None:
        self._attachments = AttachmentBar(context.tr, draft, self._focus_cancel, margins=(0, 4, GUTTER, 0))
        super().__init__(draft, replace(context, attach=self._attachments.take))
        if not draft.attachments:
            self._attachments.hide()
        tr, request = context.tr, draft.request
        longest_line = max(map(len, (request.details or "")[:20_000].split("\n")))
        if request.details or len(request.message) > 400 or request.message.count("\n") > 6:
            self.layout_name = f"{KIND}:long"
        self.natural_width = 660 if longest_line > 56 or len(request.message) > 400 else 620 if request.details else 500
        self._gallery = Gallery(tr, self.view) if request.images else None
        if self._gallery:
            self.layout_name = f"{KIND}:images"
            self.natural_width = 660
        # With details or pictures, a one-line heading replaces the large centred one.
        has_more = bool(request.details or request.images)
        self.setAccessibleName(one_line(request.title))
        self.setAccessibleDescription(one_line(request.message, 1000))

        confirm, cancel = self.view.inputs[0].choices
        cancel_label, confirm_label = one_line(cancel.label), one_line(confirm.label)
        look = Look.DANGER if request.danger else Look.PRIMARY
        labels_width = sum(paint.text_width(label, font(14)) + px(44) for label in (cancel_label, confirm_label))
        wide = not has_more or labels_width > px(_MOST_FOOTER_BUTTONS)
        self._cancel = Button(cancel_label, partial(self._decide, False), wide=wide)
        self._confirm = Button(confirm_label, partial(self._decide, True), look, wide=wide)
        for button, label in ((self._cancel, cancel.label), (self._confirm, confirm.label)):
            if label != button.accessibleName():
                set_tip(button, tip_for(tr, label))
        self._cancel.decisive = self._confirm.decisive = True
        self._note = Note(self.context, draft.note, draft.write_note, self._focus_cancel)
        self._shortcuts = ShortcutBar(centered=wide)
        if wide:
            # The buttons grow to their maximum width first. Any remaining width becomes a margin on both sides.
            for button in (self._cancel, self._confirm):
                button.setMaximumWidth(px(self.natural_width) // 2)
            buttons = beside_gutter(
                None, Growing(self._cancel, _FIRST_CLAIM), Growing(self._confirm, _FIRST_CLAIM), None
            )
            actions = column(buttons, 4, beside_gutter(None, self._note.button, None))
            footer = row(self._shortcuts, margins=(12, 10, 12, 10))
        else:
            actions = row(self._note.button, None)
            footer = row(self._shortcuts, self._cancel, self._confirm, margins=(20, 8, 12, 8))
        self._actions, self._footer = holder(actions), holder(column(Hairline(), footer))
        remarks = self._note, self._attachments, 8, self._actions, 8
        if has_more:
            body = column(Growing(self._heading_and_details()), *remarks, margins=(20, 6, 20 - GUTTER, 0))
        else:
            body = column(None, self._card(), *remarks, None, margins=(28, 0, 28 - GUTTER, 0))
        column(Growing(body), self._footer, on=self)

    def take_focus(self) -> None:
        (self._confirm if self.draft.ring else self._cancel).setFocus()

    def keymap(self) -> Keymap:
        if self._note.is_open:
            return self._note.keymap()
        scroll = {"Up": partial(self.scroll_text, -0.15), "Down": partial(self.scroll_text, 0.15)}
        keys: Keymap = {**self.reading_keys(), **scroll, "N": self._note.open, "Ctrl+V": self._attachments.paste}
        if self._gallery:
            keys = {**keys, "Z": self._gallery.enlarge}
        if not self.awaited:
            return keys
        return {
            **keys,
            **dict.fromkeys(("Tab", "Shift+Tab"), partial(self._move_ring, self.focused is self._cancel)),
            "1": partial(self._choose, True),
            "2": partial(self._choose, False),
            "Left": partial(self._move_ring, False),
            "Right": partial(self._move_ring, True),
            "Enter": self._press_focused_button,
            "Esc": self.close_requested,
        }

    def how_to_take_up(self) -> str:
        return self.context.tr("Press `1` to confirm or `2` to cancel, then `Enter`")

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

    def after_input(self) -> None:
        self._shortcuts.set_hints(self._note.hints() if self._note.is_open else self._hints())

    @property
    def keeps_escape(self) -> bool:
        return self._note.is_open

    def _card(self) -> QBoxLayout:
        tr, request = self.context.tr, self.draft.request
        is_short = "\n" not in request.message and len(request.message) < 160
        title = Text(tr, font(18, BOLD), align=paint.CENTER).set_plain(request.title)
        message = Text(tr, font(14), align=paint.CENTER if is_short else paint.LEFT).set_plain(request.message)
        return column(8, beside_gutter(None, _Emblem(request.danger, 52), None), 8, title, message)

    def _heading_and_details(self) -> QBoxLayout:
        tr, request = self.context.tr, self.draft.request
        emblem = column(2, _Emblem(request.danger, 28), margins=(4, 0, 5, 0))
        emblem.setAlignment(Qt.AlignmentFlag.AlignTop)
        heading = row(emblem, Text(tr, font(18, BOLD)).set_plain(request.title))
        details = Text(tr, font(13)).set_markdown(request.details) if request.details else 0
        message = Text(tr, font(14)).set_plain(request.message)
        return column(heading, self._gallery or 0, message, 4, details, None)

    def _hints(self) -> list[Hint]:
        tr = self.context.tr
        enlarge = [("Z", tr("enlarge"))] if self._gallery else []
        choices = [("1", tr("confirm")), ("2", tr("cancel"))]
        if self.draft.is_taken_up:
            choices = [("Enter", tr("confirm") if self.draft.ring else tr("cancel")), ("1–2", tr("choose"))]
        return [*choices, *enlarge, ("Esc", tr("decline")), ("N", tr("note")), ("← →", tr("move"))]

    def _choose(self, confirm: bool) -> None:
        self.draft.choose(confirm)
        self.take_focus()

    def _move_ring(self, to_confirm: bool) -> None:
        self.draft.move_ring(to_confirm)
        self.take_focus()

    def _focus_cancel(self) -> None:
        if self.awaited:
            self._move_ring(False)
        else:
            self.setFocus()

    def _press_focused_button(self) -> None:
        if self.focused in (self._cancel, self._confirm):
            self._decide(self.focused is self._confirm)

    def _decide(self, confirmed: bool) -> None:
        self.responded.emit(self.draft.decide(confirmed))


DIALOG = ConfirmDialog
