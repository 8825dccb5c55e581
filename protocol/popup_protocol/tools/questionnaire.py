"""ask-user-question: questions with options, answered by position."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator

from popup_protocol.model import Language, Model, Text
from popup_protocol.text import visible
from popup_protocol.tools.arguments import AnyCase, Arguments, LenientList, ToolRequest, Words
from popup_protocol.tools.tool import Form, Result, UiTool, form_text, present

KIND = "ask-user-question"

_OWN_OTHER = re.compile(
    r"(others?|其他|其它)\W*"
    r"((please )?(specify|describe|explain|type|enter|write|custom|free[ -]?text)\b[\w ]{0,20}|请\w{1,8}|自定义)?\W*",
    re.IGNORECASE,
)
_RECOMMENDED = re.compile(r"[(（](recommended|推荐)[)）]\s*$", re.IGNORECASE)
_STRINGS = {"type": "array", "items": {"type": "string"}}
_OTHER = {"en": "Other (type your own answer)", "zh": "其他（自行输入）"}
_EXTRA = {"en": "Anything else the agent should know?", "zh": "还有什么要告诉智能体的吗？"}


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


class AskUserQuestion(UiTool[Questionnaire, Replies]):
    kind = KIND
    title = "Ask the user"
    request_model = Questionnaire
    response_model = Replies
    description = (
        "Ask the user one or more questions in a desktop window and wait for the answers. Use it when a decision, "
        "preference or missing fact is theirs to give, instead of guessing or ending your turn to ask. Put related "
        "questions in one call, in the user's language.\n"
        "- Never add your own Other option: the window adds one, with free text, to every choice question.\n"
        '- A label is a concrete decision ("Use SQLite"), never a placeholder ("Option A").\n'
        '- multiSelect options must be independent. Bundles ("A only", "A and B") belong in a single-select question.\n'
        '- End the label you advise with "(Recommended)" and put it first.\n'
        '- Use type "text" when there is nothing to choose from.\n'
        "- Put what they need to see in details, or in an option's preview.\n"
        'Returns answers ("question → answer", in order), and maybe notes, extraInfo and attachments (file paths): '
        'follow those too. status "cancelled" means that the user chose not to answer: heed cancelReason and do '
        "not ask the same again."
    )
    result_fields = {
        "answers": _STRINGS,
        "extraInfo": {"type": "string"},
        "notes": _STRINGS,
        "attachments": _STRINGS,
        "cancelReason": {"type": "string"},
    }

    def answered(self, request: Questionnaire, value: Replies) -> Result:
        return present(answers=value.answer_lines(request), extraInfo=value.extra_info, notes=value.note_lines(request))

    def check(self, request: Questionnaire, value: Replies) -> None:
        value.checked(request)

    def protocol_needed(self, request: Questionnaire) -> int:
        return 1

    def form(self, request: Questionnaire, language: Language) -> Form:
        fields: dict[str, Any] = {}
        for number, question in enumerate(request.questions, 1):
            field: dict[str, Any] = {"type": "string", "title": visible(question.question)}
            fields[f"q{number}"] = field
            if question.options:
                choice = {"type": "string", "enum": _choices(question)}
                field.update({"type": "array", "items": choice} if question.multi_select else choice)
                field.update(present(description=_option_notes(question)))
                fields[f"q{number}_other"] = {"type": "string", "title": _OTHER[language]}
        fields["extraInfo"] = {"type": "string", "title": _EXTRA[language]}
        # A choice cannot be required, because its Other text may stand in for it.
        required = [f"q{number}" for number, question in enumerate(request.questions, 1) if not question.options]
        return Form(visible("\n\n".join(filter(None, (request.topic, request.details)))), fields, required)

    def read_form(self, request: Questionnaire, content: Mapping[str, Any]) -> Replies:
        replies = tuple(_reply(question, f"q{number}", content) for number, question in enumerate(request.questions, 1))
        return Replies(replies=replies, extra_info=form_text(content, "extraInfo")).checked(request)


def _choices(question: Question) -> list[str]:
    """What the form calls each option: its label, numbered if labels repeat."""
    labels = [visible(option.label) for option in question.options]
    return labels if len(set(labels)) == len(labels) else [f"{n}. {label}" for n, label in enumerate(labels, 1)]


def _option_notes(question: Question) -> str:
    notes = [
        (option.label, "\n".join(filter(None, (option.description, option.preview)))) for option in question.options
    ]
    return visible("\n".join(f"{label}: {note}" for label, note in notes if note))


def _reply(question: Question, name: str, content: Mapping[str, Any]) -> Reply:
    if not question.options:
        return Reply(text=form_text(content, name))
    picked, choices = content.get(name) or [], _choices(question)
    picked = picked if isinstance(picked, list) else [picked]
    if any(choice not in choices for choice in picked):
        raise ValueError(f"{name} is not one of the options")
    chosen, other = tuple({choices.index(choice) for choice in picked}), form_text(content, f"{name}_other")
    # A form cannot stop someone from both choosing and typing. Keep the choice, and the words as a note on it.
    return (
        Reply(chosen=chosen, note=other) if chosen and not question.multi_select else Reply(chosen=chosen, text=other)
    )


TOOL = AskUserQuestion()
