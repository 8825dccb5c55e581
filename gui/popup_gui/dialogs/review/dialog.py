"""The review dialog: a pane for reading and commenting, above a note field and the two decision buttons."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget

from popup_gui import system
from popup_gui.dialogs.form_dialog import FormDialog
from popup_gui.dialogs.note import Note
from popup_gui.dialogs.review.bars import ModeBar
from popup_gui.dialogs.review.pane import Pane
from popup_gui.hub.drafts.review import ReviewDraft
from popup_gui.look.motion import shake
from popup_gui.look.theme import BOLD, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import Button, Look
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Hairline
from popup_gui.widgets.layout import Growing, column, holder, row
from popup_gui.widgets.shortcut_bar import Hint
from popup_gui.widgets.text import Text
from popup_protocol.kinds.review import KIND, Decision, decisions
from popup_protocol.kinds.view import Prose
from popup_protocol.text.visible import one_line

# Below this width the footer has room for the two decisions only.
_LEAST_WIDTH_WITH_NOTE_BUTTON = 520


class _DecisionButton(Button):
    """The "Approve" or "Request changes" button. It never has the focus, so its ring shows that it is selected."""

    def has_ring(self) -> bool:
        return self._look is Look.PRIMARY


class ReviewDialog(FormDialog[ReviewDraft]):
    kind = KIND

    def __init__(self, draft: ReviewDraft, context: FieldContext) -> None:
        super().__init__(draft, context)
        request = draft.request
        self.leaves_to_terminal = request.leaves_to_terminal
        self.layout_name = f"{KIND}:{request.format}"
        self.natural_width = 1040 if request.format == "diff" else 940
        self.setAccessibleName(one_line(self.view.title))
        # True after Enter was pressed with no decision selected. The key hints then explain how to select one.
        self._asks_for_choice = False
        self._pane = Pane(draft, self.context)
        self._modes = ModeBar(context.tr, draft.pick_next_mode) if request.next_modes else None
        self._note = Note(self.context, draft.note, draft.write_note, self._focus_form)
        self._approve = _DecisionButton("", partial(self._decide, "approved"), key="1")
        self._request_changes = _DecisionButton("", partial(self._decide, "changes_requested"), key="2")
        for button in (self._approve, self._request_changes):
            button.decisive = True
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._note_button = holder(row(self._note.button, 6))
        buttons = self._note_button, self._approve, self._request_changes
        controls = row(Growing(self._shortcuts), *buttons, margins=(18, 7, 12, 7))
        self._footer = holder(column(Hairline(), self._modes or 0, controls))
        self._note.setContentsMargins(14, 4, 2, 6)
        column(Hairline(), self._heading(), Growing(self._pane), self._note, self._attachments, self._footer, on=self)
        self._pane.changed.connect(self._show_hints)
        self.after_input()

    def natural_height(self, width: int) -> int:
        """Return a height that grows with the text, within limits, and leaves space for a few comments."""
        content = self.draft.request.content[:20_000]
        lines = content.count("\n") + len(content) // 160
        return px(min(760, max(440, 200 + 22 * lines)))

    def _form_keymap(self) -> Keymap:
        if self._note.is_open:
            return self._note.keymap()
        if self._pane.is_typing:
            return self._pane.keymap()
        keys = {"N": self._note.open, "Ctrl+V": self._attachments.paste, "Esc": self.close_requested}
        if self.draft.request.format != "diff":
            keys["Ctrl+U"] = self._pane.toggle_source
        if self.awaited:
            keys |= {
                "1": partial(self.draft.choose, "approved"),
                "2": partial(self.draft.choose, "changes_requested"),
                **dict.fromkeys(("Enter", "Ctrl+Enter"), self._send),
            }
            if self._modes:
                keys["M"] = self.draft.pick_next_mode
        return {**keys, **self._pane.keymap()}

    def close_requested(self) -> None:
        self._pane.comments.close()
        super().close_requested()

    def set_awaited(self, awaited: bool) -> None:
        super().set_awaited(awaited)
        self._footer.setVisible(awaited)

    def after_input(self) -> None:
        tr, draft, field = self.context.tr, self.draft, self._pane.comments.field
        if field and self.editor not in (None, field.editor):
            self._pane.comments.close()
        count = draft.comment_count
        # If there are comments, tint "Request changes" as a suggestion. Only the selected button gets a solid fill.
        suggested = Look.NOT_READY if count and draft.chosen is None else Look.PLAIN
        approve, request_changes = decisions(tr)
        self._approve.restyle(approve.label, Look.PRIMARY if draft.chosen == "approved" else Look.PLAIN)
        self._request_changes.restyle(
            tr("Request changes ({count})").format(count=count) if count else request_changes.label,
            Look.PRIMARY if draft.chosen == "changes_requested" else suggested,
        )
        if self._modes:
            self._modes.show_mode(draft.mode_after_approval)
        self._show_hints()

    @property
    def keeps_escape(self) -> bool:
        return self._note.is_open or "Esc" in self._pane.keymap()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._note_button.setVisible(self.width() >= px(_LEAST_WIDTH_WITH_NOTE_BUTTON))
        super().resizeEvent(event)

    def _heading(self) -> QWidget | int:
        tr, request = self.context.tr, self.draft.request
        texts = [Text(tr, font(14, BOLD)).set_plain(request.title)] if request.title else []
        for part in self.view.parts:
            if isinstance(part, Prose):
                texts.append(Text(tr, font(11 if part.tone == "quiet" else 12), Color.SECONDARY).set_plain(part.text))
        if not texts:
            return 0
        for text in texts:
            text.setMaximumHeight(px(64))
        return holder(column(column(*texts, margins=(13, 3, 4, 3)), Hairline()))

    def _show_hints(self) -> None:
        self._shortcuts.set_hints(self._hints())

    def _hints(self) -> list[Hint]:
        tr = self.context.tr
        if self._note.is_open:
            return self._note.hints()
        if self._pane.is_typing:
            return self._pane.hints()
        sending = (
            [("Enter", tr("send"))] if self.draft.chosen else [("1–2", tr("choose first"))] * self._asks_for_choice
        )
        source = [(f"{system.CTRL_NAME} U", tr("source"))] * (self.draft.request.format != "diff")
        mode = [("M", tr("mode after Approve"))] * bool(self._modes)
        leaving = tr("answer in the terminal") if self.leaves_to_terminal else tr("cancel")
        return [*sending, *self._pane.hints(), ("N", tr("note")), ("Esc", leaving), *source, *mode]

    def _focus_form(self) -> None:
        self._pane.take_focus()

    # Submitting.

    def _decide(self, decision: Decision) -> None:
        self.draft.choose(decision)
        self._send()

    def _send(self) -> None:
        QApplication.inputMethod().commit()
        self._pane.comments.close()
        if self.draft.chosen:
            self.responded.emit(self.draft.submission())
        else:
            self._asks_for_choice = True
            shake(self, lambda by: self._footer.move(by, self._footer.y()))
