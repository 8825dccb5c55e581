"""The dialog that shows one question at a time, with a progress bar above it and Back and Next buttons below."""

from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QLineEdit

from popup_gui import system
from popup_gui.dialogs.attachment_bar import Thumbnail
from popup_gui.dialogs.form_dialog import FormDialog
from popup_gui.dialogs.illustrations.gallery import Gallery
from popup_gui.dialogs.illustrations.grid import columns_for
from popup_gui.dialogs.questionnaire.choice_page import ChoicePage, card_height
from popup_gui.dialogs.questionnaire.line_pages import NumberPage, SecretPage
from popup_gui.dialogs.questionnaire.lone_page import LonePage
from popup_gui.dialogs.questionnaire.page import Page, QuestionPage, TextPage
from popup_gui.dialogs.questionnaire.path_page import PathPage, RemotePathPage
from popup_gui.dialogs.questionnaire.progress import Progress
from popup_gui.dialogs.questionnaire.review_page import ROW_HEIGHT, ReviewPage
from popup_gui.hub.drafts.question import QuestionnaireDraft
from popup_gui.look.motion import Tween, shake
from popup_gui.look.theme import font, px, theme
from popup_gui.widgets.button import Button, Look
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Hairline
from popup_gui.widgets.layout import PAGE_MARGINS, Growing, column, discard, holder, row
from popup_gui.widgets.shortcut_bar import Hint
from popup_gui.widgets.text import Text
from popup_protocol.kinds.questionnaire import KIND
from popup_protocol.kinds.questions import Question

_SLIDE = 44
_GAP = 14


class QuestionnaireDialog(FormDialog[QuestionnaireDraft]):
    kind = KIND

    def __init__(self, draft: QuestionnaireDraft, context: FieldContext) -> None:
        super().__init__(draft, context)
        tr, request = context.tr, draft.request
        if any(question.has_previews for question in request.questions):
            self.layout_name = f"{KIND}:preview"
            self.natural_width = 880
        elif widest := max(len(one.options) if one.has_pictures else 0 for one in request.questions):
            self.layout_name = f"{KIND}:pictures"
            self.natural_width = 880 if columns_for(widest) > 2 else 680
        elif request.images:
            self.layout_name = f"{KIND}:images"
        self._slide = Tween(self, on_step=lambda: self._shift_page(round(self._slide.value)))
        self._progress = None if draft.is_lone else Progress(tr, draft, self._go_to)
        self._details = Text(tr, font(13)).set_markdown(request.details) if request.details else None
        self._gallery = Gallery(tr, self.view) if request.images else None
        self._page = self._make_page()
        self._back = Button("", self._back_or_cancel)
        self._next = Button("", self._submit if draft.is_lone else self._go_on)
        controls = row(self._shortcuts, self._back, self._next, margins=(24, 8, 12, 8))
        self._footer = holder(column(Hairline(), controls))
        details = row(self._details, margins=(*PAGE_MARGINS[:3], 6)) if self._details else 0
        gallery = row(self._gallery, margins=(*PAGE_MARGINS[:3], 6)) if self._gallery else 0
        self._column = column(
            self._progress or 0, gallery, details, Growing(self._page), self._attachments, _GAP, self._footer, on=self
        )
        self._button_state: tuple[int, bool, bool] | None = None
        self._tallest_question = max(map(_height_guess, request.questions[:50]))
        self._show_step()

    def natural_height(self, width: int) -> int:
        """Return the height of the tallest step, so that the buttons do not move between steps."""
        details = self._details.heightForWidth(width - PAGE_MARGINS[0] - PAGE_MARGINS[2]) if self._details else 0
        details += self._gallery_height(width)
        if self.draft.is_lone:
            return self._height_around_page(width) + details + self._page.heightForWidth(width)
        page, review = self._page.heightForWidth(width), px(156 + ROW_HEIGHT * min(self.draft.review_step, 5))
        tallest = max(details + self._tallest_question, review, page + (0 if self._on_review else details))
        return self._height_around_page(width) + tallest

    def _form_keymap(self) -> Keymap:
        self._page.follow_focus()
        focused, note = self.focused, self._page.note
        presses = dict.fromkeys(("Enter", "Space"), focused.click) if isinstance(focused, Button | Thumbnail) else {}
        back, on = partial(self._step_by, -1), partial(self._step_by, 1)
        anywhere: Keymap = {"Ctrl+Enter": self._submit, "Alt+Left": back, "Alt+Right": on}
        if note and note.is_open:
            return {**anywhere, **note.keymap()}
        stops = self.tab_keys([*self._page.tab_stops(), *self._attachments.thumbnails, self._back, self._next])
        keys: Keymap = {**anywhere, **stops, **self.reading_keys(), "Enter": self._go_on, "Esc": self.close_requested}
        if not self.editor and not isinstance(focused, QLineEdit):
            keys = {**keys, "Left": back, "Right": on, "Ctrl+V": self._attachments.paste}
            if self._gallery:
                keys = {**keys, "Z": self._gallery.enlarge}
        return {**keys, **self._page.keymap(), **presses}

    def set_awaited(self, awaited: bool) -> None:
        super().set_awaited(awaited)
        if isinstance(self.focused, Button):
            self.take_focus()
        self._footer.setVisible(awaited)

    def after_input(self) -> None:
        self._page.follow_focus()
        if self._progress:
            self._progress.refresh()
        else:
            self._page.update()
        self._shortcuts.set_hints(self._hints())
        self._show_buttons()

    @property
    def keeps_escape(self) -> bool:
        return self._page.note is not None and self._page.note.is_open

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_height()
        super().resizeEvent(event)

    # Moving between steps.

    @property
    def _on_review(self) -> bool:
        return self.draft.step == self.draft.review_step

    def _go_on(self) -> None:
        if self._on_review:
            self._submit()
        else:
            self._leave_question()

    def _leave_question(self) -> None:
        if self._page.holds_back():
            shake(self, self._shift_page)
            return
        self._go_to(self.draft.question_step + 1)
        if self.draft.is_lone:
            self._page.take_focus()

    def _back_or_cancel(self) -> None:
        if self.draft.step and not self.draft.is_lone:
            self._step_by(-1)
        else:
            self.close_requested()

    def _step_by(self, steps: int) -> None:
        self._go_to(self.draft.step + steps)

    def _go_to(self, step: int, slides: bool = True) -> None:
        before, old = self.draft.step, self._page
        if step == before or not 0 <= step <= self.draft.review_step:
            return
        # Commit any text that an input method is still composing, so that it goes into the old page's field.
        QApplication.inputMethod().commit()
        self.setFocus()
        self.draft.go_to(step)
        if self.draft.is_lone:
            self._page.take_focus()
            self.after_input()
            return
        self._page = self._make_page()
        self._column.insertWidget(self._column.indexOf(old), self._page, 1)
        discard(old)
        self._page.show()
        self._show_step()
        self._page.take_focus()
        self._column.activate()
        if slides:
            self._slide.run(_SLIDE if step > before else -_SLIDE, 0)

    def _make_page(self) -> Page:
        draft = self.draft
        if self._on_review and not draft.is_lone:
            return ReviewPage(draft, self.context, self._go_to)
        page = _page_for(draft.question, draft.machine)(draft, self.context, self._leave_question)
        return LonePage(page, draft, self.context, self._go_to) if draft.is_lone else page

    def _show_step(self) -> None:
        for shown_above in filter(None, (self._details, self._gallery)):
            shown_above.setHidden(self._on_review and not self.draft.is_lone)
        if self.isVisible():
            self._share_height()
        self.after_input()

    def _shift_page(self, by: int) -> None:
        self._page.move(by, self._page.y())

    def _share_height(self) -> None:
        """Limit the heights of the pictures and the details text, so that the question below them stays in view.

        Neither limit is lower than about a fifth of the dialog's height.
        """
        if not (self._details or self._gallery):
            return
        width, fifth = self.width(), self.height() // 5
        left = self.height() - self._height_around_page(width) - self._page.heightForWidth(width)
        if self._gallery:
            text = self._details.heightForWidth(width - PAGE_MARGINS[0] - PAGE_MARGINS[2]) if self._details else 0
            # Divide by the text scale, so that pictures get less room when large text needs more for the options.
            self._gallery.setMaximumHeight(max(left - min(text, left // 2) - 6, round(fifth / theme.scale)))
            left -= min(self._gallery_height(width), self._gallery.maximumHeight() + 6)
        if self._details:
            self._details.setMaximumHeight(max(left, fifth))

    def _gallery_height(self, width: int) -> int:
        return self._gallery.heightForWidth(width - PAGE_MARGINS[0] - PAGE_MARGINS[2]) + 6 if self._gallery else 0

    def _height_around_page(self, width: int) -> int:
        attachments = max(self._attachments.heightForWidth(width), self._attachments.sizeHint().height())
        footer = self._footer.sizeHint().height() if self.awaited else 0
        top = self._progress.sizeHint().height() if self._progress else 0
        return top + attachments + _GAP + footer + (6 if self._details else 0)

    # Submitting.

    def _submit(self) -> None:
        QApplication.inputMethod().commit()
        if (unanswered := self.draft.first_unanswered()) is None:
            self.responded.emit(self.draft.submission())
        else:
            self._go_to(unanswered, slides=False)
            self._page.insist_on_a_choice()
            shake(self, self._shift_page)

    # Focus, buttons and key hints.

    def _focus_form(self) -> None:
        self._page.take_focus()

    def _show_buttons(self) -> None:
        tr, draft = self.context.tr, self.draft
        submits = self._on_review or draft.is_lone
        skips = not submits and draft.is_skipped(draft.step)
        ready = draft.first_unanswered() is None if submits else skips or draft.is_answered(draft.step)
        if self._button_state != (draft.step, ready, skips):
            self._button_state = draft.step, ready, skips
            onward = tr("Submit") if submits else tr("Skip") if skips else tr("Next")
            self._back.restyle(tr("Back") if draft.step and not draft.is_lone else tr("Cancel"), Look.PLAIN)
            self._next.restyle(onward, Look.PRIMARY if ready else Look.NOT_READY)
            self._next.decisive = submits

    def _hints(self) -> list[Hint]:
        tr, note = self.context.tr, self._page.note
        if isinstance(self.focused, Button | Thumbnail):
            return [("Enter", tr("press")), ("Tab", tr("move")), ("Esc", tr("cancel"))]
        if not self.editor:
            hints = self._page.hints()
            is_listed = isinstance(self.focused, QLineEdit) or any(key == "Z" for key, _ in hints)
            return [*hints[:2], ("Z", tr("enlarge")), *hints[2:]] if self._gallery and not is_listed else hints
        quick = [(f"{system.CTRL_NAME} R", tr("quick replies"))] if self.context.quick_replies else []
        if note and note.is_open:
            return [*note.hints(), *quick]
        skips = not self._on_review and self.draft.is_skipped(self.draft.step)
        onward = ("Enter", tr("submit") if self._on_review else tr("skip") if skips else tr("next"))
        return [onward, ("Shift Enter", tr("new line")), *quick, ("Esc", tr("cancel"))]


def _page_for(question: Question, machine: str) -> type[QuestionPage]:
    if question.options:
        return ChoicePage
    if question.type == "path":
        return RemotePathPage if machine else PathPage
    return NumberPage if question.type == "number" else SecretPage if question.type == "secret" else TextPage


def _height_guess(question: Question) -> int:
    if question.has_pictures:
        return px(58) + card_height(False) + px(260) * (1 if len(question.options) < 4 else 2)
    if question.type == "path":
        return px(58 + 170)
    cards = sum(card_height(bool(option.description)) for option in question.options[:7])
    return px(58) + (cards + card_height(False) if question.options else px(110))
