"""The draft of a questionnaire. A step is a question's index, and the last step is the review page."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from pydantic import Field

from popup_gui.hub.drafts.attachments import Attached
from popup_gui.hub.drafts.draft import CancellableDraft
from popup_protocol.kinds.questions import Question, Questionnaire
from popup_protocol.kinds.replies import SKIPPED, Replies, Reply
from popup_protocol.model import Model, Text
from popup_protocol.text import numerals
from popup_protocol.wire.messages import UiResponse

_UNSENT_SECRET = "(secret, not sent)"


class Filling(Model):
    """The person's input for one question.

    Text typed into the "Other" option is kept when that option is deselected, so that a wrong click loses nothing.
    """

    chosen: tuple[int, ...] = ()
    other: bool = False
    text: Text = ""
    note: Text = ""


class _SavedFilling(Filling):
    focus: int = 0
    # Whether a secret had been typed. The secret itself is never saved in `text`.
    had_secret: bool = False


class _Snapshot(Model):
    step: int = 0
    fillings: dict[int, _SavedFilling] = Field(default_factory=dict)
    extra_info: Text = ""
    cancelling: bool = False
    cancel_reason: Text = ""
    attachments: tuple[Attached, ...] = ()


class QuestionnaireDraft(CancellableDraft[Questionnaire]):
    def __init__(self, request: Questionnaire) -> None:
        super().__init__(request)
        # The step and the focus are only the person's position in the form, not part of the answer.
        self.step = 0
        # The index of the focused option at each step. The index after the last option stands for the "Other" field.
        self._focus: dict[int, int] = {}
        self.extra_info = ""
        # The input for each question that the person has changed or submitted. An untouched default is not stored, so
        # that it does not count as an edit.
        self._fillings: dict[int, Filling] = {}
        self._lost_secrets: set[int] = set()
        # For a step that asks for a path: the typed text, and the path on the disk that it stands for.
        self._meant_paths: dict[int, tuple[str, str]] = {}
        # Whether the content is exactly what was last submitted.
        self._is_submitted = False
        self._answered = self._find_answered()

    @property
    def review_step(self) -> int:
        return len(self.request.questions)

    @property
    def is_lone(self) -> bool:
        """Whether there is only one question, which then shares its page with the review step."""
        return self.review_step == 1

    @property
    def question_step(self) -> int:
        """Return the index of the visible question. A form's only question stays visible during the review step."""
        return min(self.step, self.review_step - 1)

    @property
    def question(self) -> Question:
        return self.request.questions[self.question_step]

    @property
    def answered_count(self) -> int:
        return len(self._answered)

    def filling(self, step: int) -> Filling:
        return self._fillings.get(step) or self.starting(step)

    def starting(self, step: int) -> Filling:
        question = self.request.questions[step]
        text = question.default_text
        if question.type == "number":
            text = text.replace(".", self.decimal_mark)
        return Filling(chosen=question.default_options, text=text)

    def focus(self, step: int) -> int:
        if step in self._focus:
            return self._focus[step]
        return min(self.request.questions[step].default_options, default=0)

    def number(self, step: int) -> Decimal:
        """Parse the text typed for a number question. Raises BadNumber."""
        question = self.request.questions[step]
        return numerals.read(self.filling(step).text, self.decimal_mark, question.min, question.max)

    def written(self, number: float) -> str:
        """Format a number as the person would type it, with their locale's decimal separator."""
        return numerals.plain(number).replace(".", self.decimal_mark)

    def reply(self, step: int) -> Reply:
        question, filling = self.request.questions[step], self.filling(step)
        text = filling.text if filling.other or not question.options else ""
        if question.type == "number":
            with suppress(numerals.BadNumber):
                text = numerals.plain(self.number(step))
        elif question.type == "path":
            typed, meant = self._meant_paths.get(step, ("", ""))
            text = meant if text == typed else text.strip()
        return Reply(chosen=filling.chosen, text=text, note=filling.note)

    def take_path_as(self, step: int, typed: str, meant: str) -> None:
        self._meant_paths[step] = typed, meant

    def has_lost_secret(self, step: int) -> bool:
        """Whether a GUI restart lost the secret typed at this step, and the person has not retyped or skipped it."""
        return step in self._lost_secrets

    def is_skipped(self, step: int) -> bool:
        question = self.request.questions[step]
        return question.optional and step not in self._lost_secrets and self.reply(step).skips(question)

    def is_answered(self, step: int) -> bool:
        return step in self._answered

    def first_unanswered(self) -> int | None:
        steps = range(self.review_step)
        return next((step for step in steps if step not in self._answered and not self.is_skipped(step)), None)

    def go_to(self, step: int) -> None:
        if step > self.step and self.question.optional:
            # Clear the lost-secret warning, because the person has seen it and is continuing without the secret.
            self._lost_secrets.discard(self.step)
        self.step = max(0, min(step, self.review_step))
        self.on_change()

    # These methods act on the current question. Options are indexed from 0, and the "Other" field comes after the last.

    def is_chosen(self, option: int) -> bool:
        filling = self.filling(self.question_step)
        return filling.other if option == len(self.question.options) else option in filling.chosen

    def choose(self, option: int, on: bool = True) -> None:
        filling, several = self.filling(self.question_step), self.question.multi_select
        chosen, other = (set(filling.chosen), filling.other) if several or not on else (set(), False)
        if option == len(self.question.options):
            other = on
        else:
            chosen = chosen | {option} if on else chosen - {option}
        self._focus[self.question_step] = option
        self._fill(chosen=tuple(sorted(chosen)), other=other)

    def focus_on(self, option: int) -> None:
        if option != self.focus(self.question_step):
            self._focus[self.question_step] = option
            self.on_change()

    def write(self, text: str) -> None:
        self._lost_secrets.discard(self.question_step)
        self._fill(text=text)
        if self.question.options and text.strip():
            self.choose(len(self.question.options))

    def write_note(self, text: str) -> None:
        self._fill(note=text)

    # These methods act on the whole questionnaire.

    def write_extra_info(self, text: str) -> None:
        self.extra_info = text
        self.on_change()

    def submission(self) -> UiResponse:
        replies = Replies(replies=tuple(map(self.reply, range(self.review_step))), extra_info=self.extra_info)
        response = UiResponse(status="ok", value=replies.checked(self.request).plain())
        self._fillings = {step: self.filling(step) for step in range(self.review_step)}
        self._is_submitted = True
        return response

    def summary(self) -> str:
        lines = []
        for step, filling in sorted(self._fillings.items()):
            question, reply = self.request.questions[step], self.reply(step)
            unchosen_text = "" if reply.text else filling.text
            answer = reply.wording(question)
            if self._is_submitted and reply.skips(question):
                answer = SKIPPED
            elif question.type == "secret" and answer and not self._is_submitted:
                # Mark a secret that changed after submitting, because the inbox detects edits by comparing summaries.
                answer = _UNSENT_SECRET
            said = [answer, reply.note, unchosen_text.strip() and f"({unchosen_text})"]
            lines += [f"{question.question} → {text}" for text in said if text.strip()]
        lines += [self.extra_info, self.cancel_reason, *(attached.path for attached in self.attachments)]
        return "\n".join(line for line in lines if line.strip())

    def snapshot(self) -> dict[str, Any]:
        fillings = {step: self._saved(step) for step in self._fillings.keys() | self._focus.keys()}
        return self._saved_as(_Snapshot, fillings=fillings).model_dump(mode="json", exclude_defaults=True)

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        saved, questions = _Snapshot.model_validate(snapshot), self.request.questions
        for step, filling in saved.fillings.items():
            options = range(len(questions[step].options) if 0 <= step < len(questions) else -1)
            if not 0 <= filling.focus <= options.stop or any(index not in options for index in filling.chosen):
                raise ValueError("the draft is for other questions")
        fillings = {step: Filling.model_validate(vars(filling)) for step, filling in saved.fillings.items()}
        self._lost_secrets = {step for step, filling in saved.fillings.items() if filling.had_secret}
        self._fillings = {
            step: filling
            for step, filling in fillings.items()
            if filling != self.starting(step) or step in self._lost_secrets
        }
        self._focus = {step: filling.focus for step, filling in saved.fillings.items()}
        self._answered = self._find_answered()
        self.step = min(self._lost_secrets, default=max(0, min(saved.step, self.review_step)))
        self.extra_info = saved.extra_info
        self.attachments = saved.attachments
        self.cancelling = saved.cancelling
        self.cancel_reason = saved.cancel_reason

    def _saved(self, step: int) -> _SavedFilling:
        saved = _SavedFilling(**vars(self.filling(step)), focus=self.focus(step))
        if self.request.questions[step].type != "secret":
            return saved
        return saved.model_copy(update={"text": "", "had_secret": bool(saved.text) or step in self._lost_secrets})

    def _find_answered(self) -> set[int]:
        questions = self.request.questions
        filled = (step for step, question in enumerate(questions) if question.default or step in self._fillings)
        return {step for step in filled if self._is_an_answer(step)}

    def _is_an_answer(self, step: int) -> bool:
        question = self.request.questions[step]
        if question.type == "number":
            # Parse the text here, because `reply` passes on a number that is ambiguous in the locale, such as "1.234".
            try:
                self.number(step)
            except numerals.BadNumber:
                return False
        return self.reply(step).answers(question)

    def _fill(self, **changes: object) -> None:
        self._is_submitted = False
        self._fillings[self.question_step] = self.filling(self.question_step).model_copy(update=changes)
        if self._is_an_answer(self.question_step):
            self._answered.add(self.question_step)
        else:
            self._answered.discard(self.question_step)
        self.on_change()


class HostQuestionDraft(QuestionnaireDraft):
    @property
    def begun(self) -> bool:
        """Whether anything was typed or attached. Mere choices are discarded if the person answers in the terminal."""
        fillings = map(self.filling, range(len(self.request.questions)))
        typed = [self.extra_info, self.cancel_reason, *(filling.text + filling.note for filling in fillings)]
        return bool(self.attachments) or any(text.strip() for text in typed)
