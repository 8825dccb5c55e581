"""The page for a multiple-choice question."""

import time
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QWidget

from popup_gui.dialogs.cards import Card, OptionCard, OtherCard
from popup_gui.dialogs.illustrations.grid import Grid
from popup_gui.dialogs.illustrations.viewer import Viewer
from popup_gui.dialogs.questionnaire.page import QuestionPage
from popup_gui.dialogs.questionnaire.picture_card import PictureCard
from popup_gui.dialogs.questionnaire.preview import Preview
from popup_gui.look import icons
from popup_gui.look.theme import px
from popup_gui.widgets.field import Field
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.layout import Growing, beside_gutter, column, row
from popup_gui.widgets.scrolling import Rows
from popup_gui.widgets.shortcut_bar import Hint
from popup_protocol.kinds.view import Image, Input
from popup_protocol.text.visible import one_line

_SIDE_BY_SIDE_WIDTH = 620
_LEAST_CARD_WIDTH = 230
_STAGGER_MS = 30
# With more options than this, use a list, which builds only the visible cards. A grid builds them all.
_MOST_IN_GRID = 60


def card_height(described: bool) -> int:
    return px(68 if described else 51)


class ChoicePage(QuestionPage):
    """The page for a question with options. Options are indexed from 0, and "Other" has the index after the last."""

    def _build(self) -> None:
        tr, options, several = self._context.tr, self._question.options, self._question.multi_select
        self._other_index = len(options)
        self._entering = True
        self._clicked_at = 0.0
        # True once the person has moved the focus to an option with the keyboard.
        self._has_pointed = False
        # If True, Enter does not pick the focused option until `_has_pointed` is True.
        self._needs_pointing = self._question.optional
        self._illustrated = [index for index, option in enumerate(options) if option.image]
        self._rows: Rows | Grid
        if self._illustrated and len(options) <= _MOST_IN_GRID:
            self._rows = Grid([self._make_card(index) for index in range(len(options))], px(_LEAST_CARD_WIDTH))
        else:
            self._rows = Rows(len(options), self._make_card, card_height(bool(options[0].description)))
        self._rows.setAccessibleName(self.accessibleName())
        # Create the "Other" card even if it is not offered, and hide it, so that this page needs no special cases.
        self._other_input = self._input.other or Input("text", (), "")
        press_other = partial(self._clicked, self._other_index)
        self._other = OtherCard(tr, self._other_input, press_other, several, self._make_field)
        self._other.entrance.run(0, 1, min(len(options), 6) * _STAGGER_MS)
        # Keep the "Other" card outside the scrolling list, so that it is always visible.
        choices = column(self._rows, beside_gutter(self._other), self.note, None)
        self._preview = Preview(tr, self._input) if self._question.has_previews else None
        self._split = row(choices, self._preview) if self._preview else row(choices)
        self._lay_out(icons.multiple if several else icons.single, Growing(self._split))
        self._arrange_preview(side_by_side=True)
        self._show_choices()
        if not self._question.offers_other:
            self._other.hide()

    def keymap(self) -> Keymap:
        if self._other.field and self._other.field.has_cursor:
            return {"Up": self._other.setFocus} if self._other.field.editor.on_first_line else {}
        return {
            **{str(index + 1): partial(self._pick, index) for index in range(min(9, self._other_index))},
            **({"0": self._type_other} if self._question.offers_other else {}),
            "Up": partial(self._point_at, self._rows.step_from(self._focus, -1)),
            "Down": self._move_down,
            "Home": partial(self._point_at, 0),
            "End": partial(self._point_at, self._other_index),
            "Space": partial(self._toggle, self._focus),
            "Enter": self._enter,
            "N": self.note.open,
            **self._picture_keys(),
        }

    def hints(self) -> list[Hint]:
        tr, digits = self._context.tr, f"1–{min(9, self._other_index)}"
        if self._question.multi_select:
            first = [(digits, tr("toggle")), ("Enter", tr("next")), ("↑ ↓", tr("move")), (tr("Space"), tr("toggle"))]
        else:
            first = [("↑ ↓", tr("move")), (digits, tr("choose"))]
            first += [] if self._draft.is_lone else [("← →", tr("step"))]
        if self._illustrated:
            first.insert(2, ("Z", tr("enlarge")))
        if self._draft.is_skipped(self._step) and not self._has_pointed and not self._question.multi_select:
            first.insert(0, ("Enter", tr("skip")))
        elif not self._question.multi_select:
            first.insert(2, ("Enter", tr("next")))
        other = [("0", tr("Other"))] * self._question.offers_other
        return [*first, ("Esc", tr("cancel")), *other, ("N", tr("add a note"))]

    def take_focus(self) -> None:
        if self._focus == self._other_index and self._draft.is_chosen(self._other_index):
            self._type_other()
        else:
            self._move_to(self._focus)

    def insist_on_a_choice(self) -> None:
        self._needs_pointing = True
        self._has_pointed = False

    def tab_stops(self) -> list[QWidget]:
        return [self._card(self._focus), *filter(None, [self._other.field])]

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange_preview(self.width() >= px(_SIDE_BY_SIDE_WIDTH))
        # Limit the question's text to the height that the options leave free, but allow it at least 30% of the page.
        left = self.height() - self._split.heightForWidth(self.width() - 30) - px(28)
        self._heading.setMaximumHeight(max(left, self.height() * 3 // 10, px(60)))

    @property
    def _focus(self) -> int:
        return self._draft.focus(self._step)

    def _picture_keys(self) -> Keymap:
        if not self._illustrated:
            return {}
        keys = {"Z": partial(self._enlarge, self._focus)}
        # Left and Right move between the picture cards. Past the first or last card, they go to the adjacent question.
        if self._focus > 0:
            keys["Left"] = partial(self._point_at, self._focus - 1)
        if self._focus < self._other_index - 1:
            keys["Right"] = partial(self._point_at, self._focus + 1)
        return keys

    def _enlarge(self, index: int) -> None:
        parts = (part for one in self._illustrated for part in self._input.choices[one].parts)
        pictures = [part for part in parts if isinstance(part, Image)]
        first = self._illustrated.index(index) if index in self._illustrated else 0
        Viewer(self, self._context.tr, pictures, first).show()

    def _note_closed(self) -> None:
        self._move_to(self._focus)

    def _arrange_preview(self, side_by_side: bool) -> None:
        if self._preview:
            directions = QBoxLayout.Direction
            self._split.setDirection(directions.LeftToRight if side_by_side else directions.TopToBottom)
            self._split.setStretch(0, 44 if side_by_side else 0)
            self._split.setStretch(1, 56)

    def _make_card(self, index: int) -> Card:
        tr, option, several = self._context.tr, self._question.options[index], self._question.multi_select
        chosen = index in self._draft.filling(self._step).chosen
        kind = PictureCard if self._illustrated else OptionCard
        card = kind(tr, index, self._input.choices[index], chosen, partial(self._clicked, index), several)
        if isinstance(card, PictureCard):
            data = self._draft.request.picture_data
            paths = {self._question.options[one].image for one in self._illustrated}
            card.all_pictures = [data[path] for path in data if path in paths]
            if option.image:
                card.set_picture(tr, data.get(option.image), partial(self._enlarge, index))
        if self._entering and index < 7:
            card.entrance.run(0, 1, index * _STAGGER_MS)
        else:
            self._entering = False
        return card

    def _make_field(self) -> Field:
        hint = one_line(self._other_input.placeholder)
        return Field(self._context, self._other.accessibleName(), self._text, self._typed, hint)

    def _card(self, index: int) -> QWidget:
        return self._other if index == self._other_index else self._rows.row(index)

    def _move_to(self, index: int) -> None:
        index = max(0, min(index, self._other_index if self._question.offers_other else self._other_index - 1))
        self._draft.focus_on(index)
        (self._other if index == self._other_index else self._rows.reveal(index)).setFocus()
        if self._preview:
            self._preview.show_option(index)

    def _point_at(self, index: int) -> None:
        self._has_pointed = True
        self._move_to(index)

    def _move_down(self) -> None:
        self._point_at(self._rows.step_from(self._focus, 1))
        self.take_focus()

    def _pick(self, index: int) -> None:
        if self._question.multi_select:
            self._toggle(index)
        else:
            self._choose_and_go_on(index)

    def _choose_and_go_on(self, index: int) -> None:
        self._draft.choose(index)
        if self._draft.is_lone:
            # With only one question the page is not replaced, so update it to show the choice.
            self._move_to(index)
            self._show_choices()
        self._go_on()

    def _clicked(self, index: int) -> None:
        # Clicking the selected option of an optional question deselects it, unless this is a double click.
        is_double = time.monotonic() - self._clicked_at < QApplication.doubleClickInterval() / 1000
        self._clicked_at = time.monotonic()
        if self._question.multi_select or (self._question.optional and self._draft.is_chosen(index) and not is_double):
            self._toggle(index)
        elif self._draft.is_lone and index != self._other_index:
            self._choose_and_go_on(index)
        else:
            self._set(index, True)

    def _toggle(self, index: int) -> None:
        self._set(index, not self._draft.is_chosen(index))

    def _type_other(self) -> None:
        self._set(self._other_index, True)

    def _set(self, index: int, chosen: bool) -> None:
        self._draft.choose(index, chosen)
        if self._question.optional and not chosen:
            # Make Enter skip the question instead of selecting the same option again.
            self._has_pointed = False
        self._move_to(index)
        self._show_choices()
        if chosen and index == self._other_index:
            self._other.open_field().setFocus()

    def _enter(self) -> None:
        several, on_other = self._question.multi_select, self._focus == self._other_index
        skips = self._question.optional and not self._has_pointed
        if on_other and not several and not skips and not self._text.strip():
            self._type_other()
            return
        # If the person wrote a note, Enter picks an option only after they have moved the focus to one. A note often
        # means that no option fits, and this Enter may be an accidental repeat of the one that closed the note.
        in_doubt = self._needs_pointing or bool(self._draft.filling(self._step).note.strip())
        if not several and (self._has_pointed or not in_doubt):
            self._choose_and_go_on(self._focus)
        else:
            self._go_on()

    def _typed(self, text: str) -> None:
        self._draft.write(text)
        self._show_choices()

    def _show_choices(self) -> None:
        filling = self._draft.filling(self._step)
        for index, card in self._rows.built.items():
            assert isinstance(card, Card)
            card.set_chosen(index in filling.chosen)
        self._other.set_chosen(filling.other)
        if filling.other or filling.text or (self._other.field and self._other.field.has_cursor):
            self._other.open_field()
        else:
            self._other.close_field()
