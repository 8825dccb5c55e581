"""A questionnaire being filled in. Steps are its questions by position, and then the review."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from popup_gui.state.drafts.attachments import Attached
from popup_gui.state.drafts.draft import Draft
from popup_protocol.model import Model, Text
from popup_protocol.text import encodable
from popup_protocol.tools.questionnaire import Question, Questionnaire, Replies, Reply
from popup_protocol.wire.messages import UiResponse


class Filling(Model):
    """One question's state. Other text is kept while Other is not chosen, so a slip loses nothing."""

    chosen: tuple[int, ...] = ()
    other: bool = False
    text: Text = ""
    note: Text = ""

    def reply(self, question: Question) -> Reply:
        return Reply(chosen=self.chosen, text=self.text if self.other or not question.options else "", note=self.note)


@dataclass
class Cursor:
    """Where the person is in the questionnaire. It is no part of the answer."""

    step: int = 0
    # For each step, the option with the focus. One past the last option is Other.
    focus: dict[int, int] = field(default_factory=dict)
    # Whether the cancel sheet is open.
    cancelling: bool = False


class _SavedFilling(Filling):
    focus: int = 0


class _Snapshot(Model):
    step: int = 0
    fillings: dict[int, _SavedFilling] = Field(default_factory=dict)
    extra_info: Text = ""
    cancelling: bool = False
    cancel_reason: Text = ""
    attachments: tuple[Attached, ...] = ()


class QuestionnaireDraft(Draft[Questionnaire]):
    def __init__(self, request: Questionnaire) -> None:
        super().__init__(request)
        self.cursor = Cursor()
        self.extra_info = ""
        self.cancel_reason = ""
        self._fillings: dict[int, Filling] = {}
        self._answered: set[int] = set()

    @property
    def step(self) -> int:
        return self.cursor.step

    @property
    def cancelling(self) -> bool:
        return self.cursor.cancelling

    @property
    def review_step(self) -> int:
        return len(self.request.questions)

    @property
    def is_lone(self) -> bool:
        """A lone question shares one page with the review step."""
        return self.review_step == 1

    @property
    def question_step(self) -> int:
        """The step of the question in view. A lone question stays in view on the review step."""
        return min(self.step, self.review_step - 1)

    @property
    def question(self) -> Question:
        return self.request.questions[self.question_step]

    @property
    def answered_count(self) -> int:
        return len(self._answered)

    def filling(self, step: int) -> Filling:
        return self._fillings.get(step) or Filling()

    def reply(self, step: int) -> Reply:
        return self.filling(step).reply(self.request.questions[step])

    def is_answered(self, step: int) -> bool:
        return step in self._answered

    def first_unanswered(self) -> int | None:
        return next((step for step in range(self.review_step) if step not in self._answered), None)

    def go_to(self, step: int) -> None:
        self.cursor.step = max(0, min(step, self.review_step))
        self.on_change()

    # These act on the current question. Its options are numbered from 0, and one past the last is Other.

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
        self.cursor.focus[self.question_step] = option
        self._fill(chosen=tuple(sorted(chosen)), other=other)

    def focus_on(self, option: int) -> None:
        if option != self.cursor.focus.get(self.question_step, 0):
            self.cursor.focus[self.question_step] = option
            self.on_change()

    def write(self, text: str) -> None:
        self._fill(text=encodable(text))
        if self.question.options and text.strip():
            self.choose(len(self.question.options))

    def write_note(self, text: str) -> None:
        self._fill(note=encodable(text))

    # These act on the whole.

    def write_extra_info(self, text: str) -> None:
        self.extra_info = encodable(text)
        self.on_change()

    def write_cancel_reason(self, text: str) -> None:
        self.cancel_reason = encodable(text)
        self.on_change()

    def set_cancelling(self, cancelling: bool) -> None:
        self.cursor.cancelling = cancelling
        self.on_change()

    def set_attachments(self, attachments: tuple[Attached, ...]) -> None:
        self.attachments = attachments
        self.on_change()

    def submission(self) -> UiResponse:
        replies = Replies(replies=tuple(map(self.reply, range(self.review_step))), extra_info=self.extra_info)
        return UiResponse(status="ok", value=replies.checked(self.request).plain())

    def cancellation(self) -> UiResponse:
        return UiResponse(status="cancelled", detail_message=self.cancel_reason)

    def summary(self) -> str:
        lines = []
        for step, filling in sorted(self._fillings.items()):
            question, reply = self.request.questions[step], self.reply(step)
            unchosen_text = "" if reply.text else filling.text
            said = [reply.wording(question), reply.note, unchosen_text.strip() and f"({unchosen_text})"]
            lines += [f"{question.question} → {text}" for text in said if text.strip()]
        lines += [self.extra_info, self.cancel_reason, *(attached.path for attached in self.attachments)]
        return "\n".join(line for line in lines if line.strip())

    def snapshot(self) -> dict[str, Any]:
        return _Snapshot(
            step=self.step,
            fillings={
                step: _SavedFilling(**vars(self.filling(step)), focus=self.cursor.focus.get(step, 0))
                for step in self._fillings.keys() | self.cursor.focus.keys()
            },
            extra_info=self.extra_info,
            cancelling=self.cancelling,
            cancel_reason=self.cancel_reason,
            attachments=self.attachments,
        ).model_dump(mode="json", exclude_defaults=True)

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        saved, questions = _Snapshot.model_validate(snapshot), self.request.questions
        for step, filling in saved.fillings.items():
            options = range(len(questions[step].options) if 0 <= step < len(questions) else -1)
            if not 0 <= filling.focus <= options.stop or any(index not in options for index in filling.chosen):
                raise ValueError("the draft is for other questions")
        self._fillings = {step: Filling.model_validate(vars(filling)) for step, filling in saved.fillings.items()}
        self.cursor.focus = {step: filling.focus for step, filling in saved.fillings.items()}
        self._answered = {step for step in self._fillings if self.reply(step).answers(questions[step])}
        self.cursor.step = max(0, min(saved.step, self.review_step))
        self.extra_info = saved.extra_info
        self.attachments = saved.attachments
        self.cursor.cancelling = saved.cancelling
        self.cancel_reason = saved.cancel_reason

    def reopen(self) -> None:
        self.cursor.cancelling = False

    def _fill(self, **changes: object) -> None:
        self._fillings[self.question_step] = self.filling(self.question_step).model_copy(update=changes)
        if self.reply(self.question_step).answers(self.question):
            self._answered.add(self.question_step)
        else:
            self._answered.discard(self.question_step)
        self.on_change()
