"""The dialog for a permission prompt. It shows what the host wants to do, and no choice is preselected.

The choices are shown as cards if the whole command fits above them, and otherwise as a row of buttons.
"""

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QBoxLayout, QWidget

from popup_gui import system
from popup_gui.dialogs.dialog import Dialog
from popup_gui.dialogs.permission.choices import ButtonRow, RulingCard
from popup_gui.dialogs.permission.grant_panel import GrantPanel
from popup_gui.dialogs.permission.subject import Subject
from popup_gui.hub.drafts.permission import PermissionDraft, Pick
from popup_gui.look.motion import shake
from popup_gui.look.theme import font, px
from popup_gui.look.tokens import GUTTER, Color
from popup_gui.widgets.button import Button, Look, SmallButton
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Hairline, Label
from popup_gui.widgets.layout import PAGE_MARGINS, Growing, beside_gutter, column, holder, row
from popup_gui.widgets.shortcut_bar import Hint
from popup_protocol.kinds import permission_view
from popup_protocol.kinds.permission import KIND
from popup_protocol.text.visible import one_line
from popup_protocol.wire.messages import UiResponse

# Each choice has the same key in every prompt. If a prompt does not offer the choice, its key does nothing.
_KEYS: dict[Pick, str] = {"once": "1", "always": "2", "deny": "3", "mode": "4", "explain": "0"}
# The order of the buttons, from right to left.
_ROW: tuple[Pick, ...] = ("once", "always", "mode", "deny", "explain")
_SENT_BY_A_CLICK = ("once", "deny")
_WIDER = ("always", "mode")
# Fixed sizes, so that the choices appear in the same position in every permission prompt.
_WIDTH, _HEIGHT, _LEAST_SUBJECT_HEIGHT = 780, 570, 132
_TOP_GAP, _BOTTOM_GAP = 4, 6
_FOOTER_MARGINS = (16, 8, 16, 8)
# Below this width, the confirm button goes under the grant panel instead of beside it.
_NARROW = 480


class PermissionDialog(Dialog[PermissionDraft]):
    kind = KIND
    leaves_to_terminal = True
    choosing_letters = ("E",)

    def __init__(self, draft: PermissionDraft, context: FieldContext) -> None:
        super().__init__(draft, context)
        tr, request = context.tr, draft.request
        view, heading = self.view, permission_view.heading(request, tr)
        self.natural_width = _WIDTH
        self.setAccessibleName(view.title)
        self.setAccessibleDescription(one_line(request.subject, 1000))
        self._names: dict[Pick, str] = {choice.value: choice.label for choice in view.inputs[0].choices}
        self._subject = Subject(tr, heading, view.parts, names_files=len(request.files) != 1)
        self._cards = {pick: self._make_card(pick) for pick in draft.picks}
        self._buttons = {pick: self._make_button(pick) for pick in _ROW if pick in draft.picks}
        self._is_row = False
        self._card_list = holder(column(*map(beside_gutter, self._cards.values())))
        self._panel = GrantPanel(tr, draft, self._show_choice)
        self._note: Field | None = None
        self._note_label = Label("", font(12), Color.SECONDARY)
        self._note_area = QWidget()
        self._note_column = column(2, self._note_label, on=self._note_area)

        self._edit = Button(tr("Edit the rule"), self._edit_rules, key="E")
        self._leave = Button(view.cancel, self.close_requested)
        self._send = Button("", self._submit)
        self._leave.decisive = self._send.decisive = True
        # Some choices, such as "always allow", need a second click on this button. The button is kept away from the
        # choices, so that a double click on a choice cannot also confirm it.
        self._confirm = Button("", self._submit)
        self._confirm.decisive = True
        self._edit_beside = SmallButton(tr("Edit the rule"), self._edit_rules)
        self._beside = QWidget()
        self._beside_layout = column(None, self._edit_beside, self._confirm, margins=(0, 0, GUTTER, 0), on=self._beside)
        self._below = row(column(self._panel, self._note_area), self._beside)
        self._row = ButtonRow(self._shortcuts, [self._send, self._leave, self._edit, *self._buttons.values()])
        self._footer = holder(column(Hairline(), column(self._row, margins=_FOOTER_MARGINS)))
        body = column(_TOP_GAP, self._subject, self._card_list, None, self._below, _BOTTOM_GAP, margins=PAGE_MARGINS)
        layout = column(Growing(body), self._footer, on=self)
        layout.setSizeConstraint(QBoxLayout.SizeConstraint.SetNoConstraint)
        if draft.patterns is not None or draft.scope:
            self._panel.open_editor()
        self._show_choice()

    def take_focus(self) -> None:
        if self.draft.ring == "explain" and self.draft.picked == "explain":
            self._open_note().setFocus()
        else:
            self._focus_ring()

    def keymap(self) -> Keymap:
        stops = [*self._choices.values(), *self._panel.stops, *filter(None, [self._note])]
        keys: Keymap = {
            **self.reading_keys(),
            **self.tab_keys([*stops, self._confirm, self._edit, self._leave, self._send]),
            "Enter": self._enter,
            "Esc": self.close_requested,
        }
        if self._is_editing:
            return {**keys, "Esc": self._focus_ring}
        if editor := self.editor:
            # If the person has typed a note, Esc only leaves the field, because cancelling would discard the note.
            leaves = self.draft.reason.strip() or self.draft.picked != "explain"
            ways_out = ["Esc"] * bool(leaves) + ["Up"] * editor.on_first_line
            return {**keys, **dict.fromkeys(ways_out, self._leave_note)}
        request = self.draft.request
        # Space is not a shortcut while the selected choice has the focus. If the person types "2 errors" into this
        # window by accident, the space is then recognised as stray typing instead of pressing choice 2.
        is_on_choice = self._focused_pick is not None and self._focused_pick == self.draft.picked
        can_press = isinstance(self.focused, QAbstractButton) and not is_on_choice
        return {
            **keys,
            **{_KEYS[pick]: partial(self._pick, pick) for pick in self.draft.picks},
            **dict.fromkeys(("Up", "Right" if self._is_row else "Left"), partial(self._move, -1)),
            **dict.fromkeys(("Down", "Left" if self._is_row else "Right"), partial(self._move, 1)),
            **({"Space": self._press_focused} if can_press else {}),
            **({"E": self._edit_rules} if request.is_editable else {}),
            **({"N": self._write_note} if request.takes_note or self.draft.picked in ("deny", "explain") else {}),
        }

    def scroll_text(self, pages: float) -> None:
        self._subject.scroll_by(pages)

    def close_requested(self) -> None:
        self.responded.emit(UiResponse(status="cancelled"))

    def set_awaited(self, awaited: bool) -> None:
        super().set_awaited(awaited)
        self._footer.setVisible(awaited)
        self._show_choice()

    def after_input(self) -> None:
        self._shortcuts.set_hints(self._hints())
        # Redo the layout, because the note's field grows with its text.
        if self.editor:
            self._arrange()
        if (pick := self._focused_pick) and pick != self.draft.ring:
            self.draft.move_ring(pick)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def minimumSizeHint(self) -> QSize:
        """Return zero, because the children's fixed heights must not stop the dialog from shrinking."""
        return QSize(0, 0)

    def natural_height(self, width: int) -> int:
        return px(_HEIGHT)

    @property
    def _choices(self) -> dict[Pick, QAbstractButton]:
        """The widget for each choice: a button in the compact layout, and otherwise a card."""
        return dict(self._buttons) if self._is_row else dict(self._cards)

    @property
    def _focused_pick(self) -> Pick | None:
        return next((pick for pick, widget in self._choices.items() if widget is self.focused), None)

    @property
    def _is_editing(self) -> bool:
        """Whether the focus is in the rule editor: a rule's text field or the duration control."""
        return self.focused is not None and self._panel.isAncestorOf(self.focused)

    def _make_card(self, pick: Pick) -> RulingCard:
        name = self._names.get(pick, self.context.tr("Deny, and say what to do instead"))
        ink = Color.SECONDARY if pick == "explain" else Color.TEXT
        card = RulingCard(_KEYS[pick], name, partial(self._pick, pick), ink)
        if pick in _SENT_BY_A_CLICK:
            card.decisive = True
            card.clicked.connect(lambda: self._clicked(pick))
        return card

    def _make_button(self, pick: Pick) -> Button:
        button = Button(self._button_name(pick), partial(self._clicked, pick), key=_KEYS[pick])
        button.decisive = pick in _SENT_BY_A_CLICK
        return button

    def _button_name(self, pick: Pick) -> str:
        name = self._names.get(pick, self.context.tr("Say why not"))
        return name if pick in _SENT_BY_A_CLICK else f"{name}…"

    def _clicked(self, pick: Pick) -> None:
        self._pick(pick)
        # Do not submit if this choice would drop the typed note, so that the person sees the warning first.
        if pick in _SENT_BY_A_CLICK and (self.draft.sends_note or not self.draft.reason.strip()):
            self._submit()

    def _pick(self, pick: Pick) -> None:
        self.draft.pick(pick)
        self._show_choice()
        self.take_focus()

    def _focus_ring(self) -> None:
        (self._choices[self.draft.ring] if self.draft.ring else self).setFocus()

    def _move(self, by: int) -> None:
        picks = list(self._choices)
        here = picks.index(self._focused_pick) + by if self._focused_pick else 0
        self.draft.move_ring(picks[max(0, min(here, len(picks) - 1))])
        self._focus_ring()

    def _open_note(self) -> Field:
        if self._note is None:
            self._note = Field(self.context, self.context.tr("Note for the agent"), self.draft.reason, self._note_typed)
            self._note_column.addLayout(beside_gutter(self._note))
        self._note.show()
        self._note_area.show()
        return self._note

    def _write_note(self) -> None:
        self._open_note().setFocus()
        self._show_choice()

    def _leave_note(self) -> None:
        self._focus_ring()
        self._show_choice()

    def _note_typed(self, text: str) -> None:
        self.draft.write_reason(text)
        self._show_choice()

    def _edit_rules(self) -> None:
        self._panel.open_editor()
        self._pick("always")
        self._panel.stops[0].setFocus()

    def _press_focused(self) -> None:
        if pick := self._focused_pick:
            self._pick(pick)
        elif isinstance(self.focused, Button):
            self.focused.click()

    def _enter(self) -> None:
        # If the focused choice is not the selected one, Enter only selects it, because sending would be ambiguous.
        pick = self._focused_pick
        if (pick and pick != self.draft.picked) or (not pick and isinstance(self.focused, Button)):
            self._press_focused()
        elif self.editor and self.draft.picked is None:
            self._leave_note()
        else:
            self._submit()

    def _submit(self) -> None:
        QApplication.inputMethod().commit()
        response = self.draft.submission()
        if response is None:
            shaken = self._row if self._is_row else self._card_list
            left = _FOOTER_MARGINS[0] if self._is_row else PAGE_MARGINS[0]
            shake(self, lambda by: shaken.move(left + by, shaken.y()))
        # Send only once the list of granted permissions has been scrolled to its end. Until then, scroll it by a page.
        elif self._panel.isHidden() or not self._panel.scroll_by(0.8):
            self.responded.emit(response)

    def _show_choice(self) -> None:
        tr, draft, picked = self.context.tr, self.draft, self.draft.picked
        for pick, card in self._cards.items():
            card.set_chosen(pick == picked)
            if pick in _WIDER:
                grants = draft.grants_of(pick)
                card.explain(permission_view.grant_words(grants, tr), permission_view.grant_warnings(grants, tr))
                self._buttons[pick].setAccessibleDescription(card.accessibleDescription())
        for pick, button in self._buttons.items():
            is_sent_by_it = pick == picked and pick in _SENT_BY_A_CLICK
            look = Look.PRIMARY if is_sent_by_it else Look.NOT_READY if pick == picked else Look.PLAIN
            button.restyle(self._button_name(pick), look)
        name = self._names.get(picked, tr("Deny")) if picked else tr("Send")
        for button in (self._send, self._confirm):
            button.restyle(name, Look.PRIMARY if draft.submission() else Look.NOT_READY)
        if picked in _WIDER:
            self._panel.show_grants(picked)
        self._show_note()
        self._arrange()

    def _show_note(self) -> None:
        tr, draft = self.context.tr, self.draft
        if not (draft.picked == "explain" or draft.reason.strip() or (self._note and self.editor is self._note.editor)):
            self._note_area.hide()
            return
        is_refusal = draft.picked in ("deny", "explain")
        self._open_note().editor.setPlaceholderText(tr("What should it do instead?") if is_refusal else "")
        self._note_label.setText(permission_view.note_rule(draft.request, tr))
        self._note_label.ink = Color.SECONDARY if draft.sends_note else Color.ORANGE_TEXT
        self._note_label.update()

    def _arrange(self) -> None:
        """Choose between the card layout and the button layout, and show the matching widgets."""
        picked, had_ring = self.draft.picked, self._focused_pick is not None
        width = self.width() - PAGE_MARGINS[0] - PAGE_MARGINS[2]
        wanted = self._subject.heightForWidth(width)
        has_editor = picked == "always" and bool(self._panel.stops)
        can_edit = picked == "always" and self.draft.request.is_editable and not has_editor
        beside_cards = [self._send, self._leave, *[self._edit] * can_edit]
        spare = self._room(beside_cards) - self._card_list.heightForWidth(width)
        self._is_row = has_editor or bool(self.draft.request.diff) or not self.awaited or wanted > spare
        self._card_list.setVisible(not self._is_row)
        self._panel.setVisible(self._is_row and picked in _WIDER)
        self._beside.setVisible(self._is_row and self.awaited and picked in (*_WIDER, "explain"))
        self._edit_beside.setVisible(can_edit)
        buttons = list(self._buttons.values()) if self._is_row else beside_cards
        self._row.show_only(buttons)
        padded = wanted if self._is_row else max(wanted, min(px(_LEAST_SUBJECT_HEIGHT), spare))
        self._share_height(width, self._room(buttons), padded)
        if had_ring:
            self._focus_ring()

    def _share_height(self, width: int, room: int, wanted: int) -> None:
        """Divide the `room` height between two areas. The list of granted permissions gets up to three fifths. The
        command or diff gets the rest, up to its `wanted` height.
        """
        is_narrow, directions = width < px(_NARROW), QBoxLayout.Direction
        self._below.setDirection(directions.TopToBottom if is_narrow else directions.LeftToRight)
        self._below.setStretch(0, not is_narrow)
        self._beside_layout.setDirection(directions.LeftToRight if is_narrow else directions.TopToBottom)
        beside = QSize(0, 0) if self._beside.isHidden() else self._beside.sizeHint()
        whole = self._panel.heightForWidth(width if is_narrow else width - beside.width())
        granted = 0 if self._panel.isHidden() else min(whole, max(px(50), room * 3 // 5))
        self._panel.setFixedHeight(granted)
        note = self._note_height
        taken = granted + beside.height() if is_narrow else max(granted + note, beside.height()) - note
        self._subject.setFixedHeight(max(0, min(wanted, room - taken)))

    def _room(self, buttons: list[Button]) -> int:
        """Return the dialog's height without the note field and without a footer that holds these buttons."""
        left, top, right, bottom = _FOOTER_MARGINS
        footer = self._row.height_of(buttons, self.width() - left - right) + top + bottom + 1 if self.awaited else 0
        return self.height() - _TOP_GAP - _BOTTOM_GAP - footer - self._note_height

    @property
    def _note_height(self) -> int:
        return 0 if self._note_area.isHidden() else self._note_area.sizeHint().height()

    def _hints(self) -> list[Hint]:
        tr, request = self.context.tr, self.draft.request
        if self._is_editing:
            return [("Enter", tr("send")), ("Tab", tr("move"))]
        if self.editor:
            quick = [(f"{system.CTRL_NAME} R", tr("quick replies"))] if self.context.quick_replies else []
            return [("Enter", tr("send")), ("Shift Enter", tr("new line")), *quick]
        digits = f"1–{len(request.choices)}" if "always" in request.choices else "1 3"
        choosing = [(digits, tr("choose")), ("Enter", tr("send"))]
        more = [("N", tr("note"))] * request.takes_note + [("E", tr("edit the rule"))] * request.is_editable
        # Omit the choices' key hints in the button layout, because each button shows its own key.
        if self._is_row:
            return [*choosing[1:] * bool(self.draft.picked), ("Esc", tr("terminal")), *more]
        return [*choosing, ("Esc", tr("terminal")), *more]
