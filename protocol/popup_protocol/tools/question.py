"""ask-user-question: questions with options, answered by position."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator

from popup_protocol.model import Model, Text
from popup_protocol.tools.arguments import AnyCase, Arguments, LenientList, ToolRequest, Words

KIND = "ask-user-question"

_OWN_OTHER = re.compile(
    r"(others?|其他|其它)\W*"
    r"((please )?(specify|describe|explain|type|enter|write|custom|free[ -]?text)\b[\w ]{0,20}|请\w{1,8}|自定义)?\W*",
    re.IGNORECASE,
)
_RECOMMENDED = re.compile(r"[(（](recommended|推荐)[)）]\s*$", re.IGNORECASE)


class Option(Arguments):
    label: Words = Field(description="A concrete decision, such as 'Use SQLite'.")
    description: Text | None = Field(None, description="What it means or costs, in a line.")
    preview: Text | None = Field(None, description="Markdown shown beside the focused option: code, a diff.")

    synonyms = {"label": ("text", "title", "name"), "description": ("desc", "detail", "hint")}

    @classmethod
    def reshape(cls, value: Any) -> Any:
        if isinstance(value, dict) and value.keys() <= {"value", "description"}:
            return {**value, "label": value.get("value")}
        return {"label": value} if isinstance(value, str | int | float) else value

    @property
    def name(self) -> str:
        """The label without its "(Recommended)" ending, which is shown as a badge."""
        return _RECOMMENDED.sub("", self.label).rstrip() or self.label

    @property
    def recommended(self) -> bool:
        return _RECOMMENDED.search(self.label) is not None and self.name != self.label


class Question(Arguments):
    question: Words = Field(description="Plain text; `code spans` are styled.")
    header: Text | None = Field(None, description="A breadcrumb label of a word or two.")
    type: Annotated[Literal["choice", "text"], AnyCase] = Field("choice", description="A text question has no options.")
    options: Annotated[tuple[Option, ...], LenientList] = Field(
        (), validate_default=True, description="At least 2 for a choice question."
    )
    multi_select: bool = Field(False, description="Allow several options.")

    synonyms = {
        "question": ("prompt", "text"),
        "options": ("choices",),
        "multi_select": ("multiple", "multi", "allowMultiple", "allowMultiSelect", "isMultiSelect", "multipleSelect"),
    }

    @field_validator("options")
    @classmethod
    def _enough_real_options(cls, options: tuple[Option, ...], info: ValidationInfo) -> tuple[Option, ...]:
        real = tuple(option for option in options if not _OWN_OTHER.fullmatch(option.label.strip()))
        kind = info.data.get("type")
        if kind == "text" and real:
            raise ValueError('a text question has no options, so remove them or set type to "choice"')
        if kind == "choice" and len(real) < 2:
            raise ValueError(
                f"needs at least 2 options and has {len(real)} (Other is built in and does not count), "
                'so add more or set type to "text"'
            )
        return real


class Questionnaire(ToolRequest):
    topic: Words = Field(description="A few words for the title bar that tell this task from others.")
    questions: Annotated[tuple[Question, ...], LenientList] = Field(json_schema_extra={"minItems": 1})
    details: Text | None = Field(None, description="Markdown context shown above the questions.")

    @classmethod
    def reshape(cls, value: Any) -> Any:
        if not isinstance(value, dict) or not value.get("question"):
            return value
        if value.get("questions"):
            raise ValueError("question and questions are both given, so put every question in questions")
        lone = value["question"]
        return {**value, "questions": lone if isinstance(lone, dict | list) else [value]}

    @field_validator("questions")
    @classmethod
    def _at_least_one(cls, questions: tuple[Question, ...]) -> tuple[Question, ...]:
        if not questions:
            raise ValueError("is empty, so add at least 1 question")
        return questions

    def transcript(self) -> str:
        blocks = [
            "\n".join([question.question, *(f"- {option.label}" for option in question.options)])
            for question in self.questions
        ]
        return "\n\n".join([*blocks, self.details] if self.details else blocks)


class Reply(Model):
    """The answer to one question. `text` is the Other text, or all of a text question's answer."""

    chosen: tuple[int, ...] = ()
    text: Text = ""
    note: Text = ""

    def wording(self, question: Question) -> str:
        labels = [question.options[index].label for index in sorted(self.chosen)]
        return ", ".join([*labels, self.text] if self.text.strip() else labels)

    def answers(self, question: Question) -> bool:
        parts = len(self.chosen) + bool(self.text.strip())
        in_range = all(0 <= index < len(question.options) for index in self.chosen)
        return in_range and (parts == 1 or (parts > 1 and question.multi_select))


class Replies(Model):
    replies: tuple[Reply, ...]
    extra_info: Text = ""

    def checked(self, request: Questionnaire) -> Self:
        if len(self.replies) != len(request.questions):
            raise ValueError(f"it has {len(self.replies)} answers for {len(request.questions)} questions")
        for index, (reply, question) in enumerate(zip(self.replies, request.questions, strict=True)):
            if not reply.answers(question):
                raise ValueError(f"questions[{index}] has no valid answer")
        return self

    def answer_lines(self, request: Questionnaire) -> list[str]:
        return _lines(request, [r.wording(q) for r, q in zip(self.replies, request.questions, strict=True)])

    def note_lines(self, request: Questionnaire) -> list[str]:
        return _lines(request, [reply.note for reply in self.replies])


def _lines(request: Questionnaire, texts: list[str]) -> list[str]:
    return [f"{q.question} → {text}" for q, text in zip(request.questions, texts, strict=True) if text.strip()]
