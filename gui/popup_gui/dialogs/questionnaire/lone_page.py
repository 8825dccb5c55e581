"""The page for a request with a single question, with the field for extra information below it.

The draft still has two steps, as a longer questionnaire would: the question, and then the review. Here both are on one
page. Going to the review step only moves the focus from the question to the field.
"""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QWidget

from popup_gui.dialogs.questionnaire.page import Page, QuestionPage
from popup_gui.hub.drafts.question import QuestionnaireDraft
from popup_gui.look import paint
from popup_gui.look.tokens import CARD_RADIUS
from popup_gui.widgets.button import shows_focus
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.layout import PAGE_MARGINS, Growing, beside_gutter, column, row
from popup_gui.widgets.shortcut_bar import Hint
from popup_protocol.kinds.question_view import extra_input


class LonePage(Page):
    def __init__(
        self, question: QuestionPage, draft: QuestionnaireDraft, context: FieldContext, go_to: Callable[[int], None]
    ) -> None:
        super().__init__()
        self._question = question
        self._draft = draft
        self._tr = tr = context.tr
        self._to_question = partial(go_to, 0)
        self.note = question.note
        invitation = extra_input(tr).label
        self._field: Field = Field(context, invitation, draft.extra_info, draft.write_extra_info, invitation)
        self.setAccessibleName(question.accessibleName())
        extra = row(beside_gutter(self._field), margins=PAGE_MARGINS)
        column(8, Growing(question), 4, extra, on=self)

    def follow_focus(self) -> None:
        focused = self.window().focusWidget()
        if focused and self.isAncestorOf(focused):
            step = 0 if self._question.isAncestorOf(focused) else self._draft.review_step
            if step != self._draft.step:
                self._draft.go_to(step)

    def keymap(self) -> Keymap:
        if not self._draft.step:
            return self._question.keymap()
        if self._field.has_cursor:
            return {"Up": self.setFocus} if self._field.editor.on_first_line else {}
        # The focus is on the question as a whole. Its digits and letters still work, and Space or Up goes into it.
        shortcuts = {key: act for key, act in self._question.keymap().items() if len(key) == 1}
        return {**shortcuts, "Space": self._to_question, "Up": self._to_question, "Down": self._field.setFocus}

    def hints(self) -> list[Hint]:
        tr = self._tr
        if not self._draft.step:
            return self._question.hints()
        return [(tr("Space"), tr("change")), ("Enter", tr("submit")), ("↓", tr("type")), ("Esc", tr("cancel"))]

    def take_focus(self) -> None:
        if self._draft.step:
            self._field.setFocus()
        else:
            self._question.take_focus()

    def tab_stops(self) -> list[QWidget]:
        return [self._field] if self._draft.step else self._question.tab_stops()

    def holds_back(self) -> bool:
        return self._question.holds_back()

    def insist_on_a_choice(self) -> None:
        self._question.insist_on_a_choice()

    def paintEvent(self, event: QPaintEvent) -> None:
        if shows_focus(self):
            with paint.painting(self) as painter:
                paint.focus_ring(painter, QRectF(self._question.geometry()).adjusted(12, -4, -12, 0), CARD_RADIUS)
