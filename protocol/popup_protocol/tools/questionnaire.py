"""ask-user-question: questions with options, answered by position."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator
from pydantic.json_schema import SkipJsonSchema

from popup_protocol.model import Language, Model, Text
from popup_protocol.text import visible
from popup_protocol.tools.arguments import AnyCase, Arguments, LenientList, ToolRequest, Words
from popup_protocol.tools.catch_all import is_catch_all, is_other
from popup_protocol.tools.tool import Failure, Form, Result, UiTool, form_text, present

KIND = "ask-user-question"

# The window can take no more without holding up the keys and other agents.
MOST_QUESTIONS = 10_000
MOST_OPTIONS = 40_000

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
        ending = _RECOMMENDED.search(self.label)
        return (self.label[: ending.start()].rstrip() if ending else "") or self.label

    @property
    def recommended(self) -> bool:
        return self.name != self.label


class Question(Arguments):
    question: Words = Field(description="Plain text; `code spans` are styled.")
    header: Text | None = Field(None, description="A breadcrumb label of a word or two.")
    type: Annotated[Literal["choice", "text"], AnyCase] = Field("choice", description="A text question has no options.")
    options: Annotated[tuple[Option, ...], LenientList] = Field(
        (), validate_default=True, description="At least 2 for a choice question."
    )
    multi_select: bool = Field(False, description="Allow several options.")
    # The agent's own catch-all, whose words the window's Other then bears. `folded` sets it.
    catch_all: SkipJsonSchema[Option | None] = None

    synonyms = {
        "question": ("prompt", "text"),
        "options": ("choices",),
        "multi_select": ("multiple", "multi", "allowMultiple", "allowMultiSelect", "isMultiSelect", "multipleSelect"),
    }

    @field_validator("options")
    @classmethod
    def _enough_real_options(cls, options: tuple[Option, ...], info: ValidationInfo) -> tuple[Option, ...]:
        real = list(islice((option for option in options if not is_other(option.label)), 2))
        kind = info.data.get("type")
        if kind == "text" and real:
            raise ValueError('a text question has no options, so remove them or set type to "choice"')
        if kind == "choice" and len(real) < 2:
            raise ValueError(
                f"needs at least 2 options and has {len(real)} (Other is built in and does not count), "
                'so add more or set type to "text"'
            )
        return options

    @property
    def offers_other(self) -> bool:
        return True

    @property
    def has_previews(self) -> bool:
        return any(option.preview for option in self.options) or bool(self.catch_all and self.catch_all.preview)

    def folded(self) -> Self:
        """The question without the options that only mean Other. Two real options always remain in a choice.

        Only the broker may do this. Answers go by position, so the window must keep the options that it is sent.
        """
        for is_folded in (is_catch_all, is_other):
            real = tuple(option for option in self.options if not is_folded(option.label))
            if len(real) >= 2:
                break
        if len(real) == len(self.options):
            return self
        folded = [option for option in self.options if is_folded(option.label)]
        catch_all = Option(
            label=" / ".join(dict.fromkeys(option.label for option in folded)),
            description="\n".join(filter(None, (option.description for option in folded))),
            preview="\n\n".join(filter(None, (option.preview for option in folded))),
        )
        return self.model_copy(update={"options": real, "catch_all": catch_all if real else None})

    def answers_for(self, chosen: tuple[int, ...]) -> list[str]:
        """What the agent is told for each of these options: its label, and more if another has the same label."""
        labels = Counter(option.label for option in self.options) if chosen else Counter()
        answers = []
        for index in sorted(chosen):
            option = self.options[index]
            answers.append(option.label if labels[option.label] == 1 else f"{option.label} ({self._apart(index)})")
        return answers

    def _apart(self, index: int) -> str:
        """What tells an option from the others with its label: its description, or else its position."""
        label, description = self.options[index].label, self.options[index].description
        alike = sum(option.label == label and option.description == description for option in self.options)
        return description if description and alike == 1 else ", ".join(filter(None, (description, f"#{index + 1}")))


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
        labels = question.answers_for(self.chosen)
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

    def parse(self, arguments: Mapping[str, Any]) -> Questionnaire:
        request = super().parse(arguments)
        questions, options = len(request.questions), sum(len(question.options) for question in request.questions)
        if questions > MOST_QUESTIONS or options > MOST_OPTIONS:
            raise Failure(
                f"One call is limited to {MOST_QUESTIONS:,} questions and {MOST_OPTIONS:,} options in all, and this "
                f"has {questions:,} and {options:,}. Narrow the choice, or ask for text."
            )
        return request.model_copy(update={"questions": tuple(question.folded() for question in request.questions)})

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
                other = f"{question.catch_all.label} · " if question.catch_all else ""
                fields[f"q{number}_other"] = {"type": "string", "title": visible(other) + _OTHER[language]}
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
