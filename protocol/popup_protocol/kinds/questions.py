"""The models of a questionnaire, its questions and their options."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress, islice
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator
from pydantic.json_schema import SkipJsonSchema

from popup_protocol.kinds.arguments import AnyCase, Arguments, LenientList, Words, as_strings
from popup_protocol.kinds.catch_all import is_catch_all, is_other
from popup_protocol.kinds.illustrated import Illustrated, PicturePaths
from popup_protocol.model import Text
from popup_protocol.text import numerals

_RECOMMENDED = re.compile(r"[(（](recommended|推荐)[)）]\s*$", re.IGNORECASE)

# A question's default answer: free text, one option's label, or several labels for a multi-select question.
Default = str | tuple[str, ...]


class Option(Arguments):
    label: Words = Field(description="A concrete decision, such as 'Use SQLite'.")
    description: Text | None = Field(None, description="What it means or costs, in a line.")
    preview: Text | None = Field(None, description="Markdown shown beside the focused option: code, a diff.")
    image: Text | None = Field(None, description="Absolute path of a picture for its card.")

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
    type: Annotated[Literal["choice", "text", "number", "path", "secret"], AnyCase] = Field(
        "choice", description="Only a choice has options."
    )
    # Set by `popup-mcp ask --strict`: do not offer Other, and treat every option as a real answer whatever its label.
    only_options: SkipJsonSchema[bool] = False
    options: Annotated[tuple[Option, ...], LenientList] = Field(
        (), validate_default=True, description="At least 2 for a choice question."
    )
    multi_select: bool = Field(False, description="Allow several options.")
    min: float | int | None = Field(None, description="For a number.")
    max: float | int | None = None
    default: Text | tuple[Text, ...] | None = Field(
        None, description="Prefilled text, or the label that starts chosen."
    )
    placeholder: Text | None = Field(None, description="A hint in the empty field.")
    optional: bool = Field(False, description="May be skipped.")
    # An option from the agent that only means "Other". `folded` moves it out of `options`, and the window uses its
    # label for the built-in Other option.
    catch_all: SkipJsonSchema[Option | None] = None

    synonyms = {
        "question": ("prompt", "text"),
        "options": ("choices",),
        "min": ("minimum",),
        "max": ("maximum",),
        "multi_select": ("multiple", "multi", "allowMultiple", "allowMultiSelect", "isMultiSelect", "multipleSelect"),
    }

    @field_validator("options")
    @classmethod
    def _enough_real_options(cls, options: tuple[Option, ...], info: ValidationInfo) -> tuple[Option, ...]:
        real = list(islice((option for option in options if not is_other(option.label)), 2))
        kind = info.data.get("type")
        if kind not in ("choice", None) and real:
            raise ValueError(f'a {kind} question has no options, so remove them or set type to "choice"')
        if options and info.data.get("only_options"):
            return options
        if kind == "choice" and len(real) < 2:
            raise ValueError(
                f"needs at least 2 options and has {len(real)} (Other is built in and does not count), "
                'so add more or set type to "text"'
            )
        return options

    @field_validator("min", "max", mode="before")
    @classmethod
    def _only_for_numbers(cls, bound: Any, info: ValidationInfo) -> Any:
        if info.data.get("type") != "number":
            return None
        try:
            return bound if isinstance(bound, int | float) else float(bound)
        except (TypeError, ValueError):
            raise ValueError("should be a number") from None

    @field_validator("max")
    @classmethod
    def _not_below_min(cls, most: float | None, info: ValidationInfo) -> float | None:
        if most is not None and (least := info.data.get("min")) is not None and least > most:
            raise ValueError(f"is below min, which is {numerals.plain(least)}, so no answer would do")
        return most

    @field_validator("default", mode="before")
    @classmethod
    def _text_or_labels(cls, default: Any) -> Any:
        if isinstance(default, bool | dict):
            raise ValueError("should be a string")
        return None if default == [] else default

    @field_validator("default")
    @classmethod
    def _is_an_answer(cls, default: Default | None, info: ValidationInfo) -> Default | None:
        kind = info.data.get("type")
        if default is None or not {"type", "options", "multi_select"} <= info.data.keys():
            return default
        if kind == "choice":
            if len(_named(info.data["options"], default)) > 1 and not info.data["multi_select"]:
                raise ValueError("names several options, so name one or set multiSelect")
        elif kind == "secret":
            raise ValueError("must be left out for a secret, which only the user may type")
        elif not isinstance(default, str):
            raise ValueError("should be a string")
        elif kind == "number":
            try:
                return numerals.plain(numerals.read(default, ".", info.data.get("min"), info.data.get("max")))
            except numerals.BadNumber as bad:
                raise ValueError(f"should be a plain number from min to max, but {bad}") from None
        return default

    @property
    def offers_other(self) -> bool:
        return not self.only_options

    @property
    def default_options(self) -> tuple[int, ...]:
        return _named(self.options, self.default) if self.default and self.type == "choice" else ()

    @property
    def default_text(self) -> str:
        return self.default if isinstance(self.default, str) and self.type != "choice" else ""

    @property
    def has_pictures(self) -> bool:
        return any(option.image for option in self.options)

    @property
    def has_previews(self) -> bool:
        return any(option.preview for option in self.options) or bool(self.catch_all and self.catch_all.preview)

    def folded(self) -> Self:
        """Return a copy without the options that only mean Other. A choice always keeps at least two real options.

        Only the broker may call this. Answers refer to options by index, so the window must not remove any.
        """
        if self.only_options:
            return self
        # Keep an option that is a default or has a picture, because it is a real answer whatever its label says.
        meant = {*self.default_options, *(index for index, option in enumerate(self.options) if option.image)}
        meant = meant if self.type == "choice" else set()
        for means_other in (is_catch_all, is_other):
            stays = [index in meant or not means_other(option.label) for index, option in enumerate(self.options)]
            real = tuple(compress(self.options, stays))
            if sum(not is_other(option.label) for option in real) >= 2:
                break
        if len(real) == len(self.options):
            return self
        folded = [option for option, kept in zip(self.options, stays, strict=True) if not kept]
        catch_all = Option(
            label=" / ".join(dict.fromkeys(option.label for option in folded)),
            description="\n".join(filter(None, (option.description for option in folded))),
            preview="\n\n".join(filter(None, (option.preview for option in folded))),
        )
        return self.model_copy(update={"options": real, "catch_all": catch_all if real else None})

    def answers_for(self, chosen: tuple[int, ...]) -> list[str]:
        """Return the chosen options' labels for the agent. A duplicate label gets a suffix that tells it apart."""
        labels = Counter(option.label for option in self.options) if chosen else Counter()
        answers = []
        for index in sorted(chosen):
            option = self.options[index]
            answers.append(option.label if labels[option.label] == 1 else f"{option.label} ({self._apart(index)})")
        return answers

    def _apart(self, index: int) -> str:
        """Return text that distinguishes an option from others with the same label: its description or its position."""
        label, description = self.options[index].label, self.options[index].description
        alike = sum(option.label == label and option.description == description for option in self.options)
        return description if description and alike == 1 else ", ".join(filter(None, (description, f"#{index + 1}")))


def _named(options: tuple[Option, ...], default: Default) -> tuple[int, ...]:
    """The positions of the options that a default names. Raises ValueError if it names anything else."""
    positions: dict[str, int] = {}
    for names in ([option.label for option in options], [option.name for option in options]):
        for index, name in enumerate(names):
            positions.setdefault(name.strip(), index)
    # The schema allows only a string, so agents send several labels as a JSON array or separated by commas.
    whole = [default] if default in positions else as_strings(default)
    labels = whole if len(whole) != 1 or whole[0].strip() in positions else whole[0].split(",")
    if any(label.strip() not in positions for label in labels):
        raise ValueError("names no option, so give an option's label exactly or leave it out")
    return tuple(sorted({positions[label.strip()] for label in labels}))


class Questionnaire(Illustrated):
    topic: Words = Field(description="A few words for the title bar that tell this task from others.")
    questions: Annotated[tuple[Question, ...], LenientList] = Field(json_schema_extra={"minItems": 1})
    details: Text | None = Field(None, description="Markdown context shown above the questions.")
    images: PicturePaths = Field((), description="Absolute paths of pictures shown above the questions.")
    # Whether the caller gets the secret itself instead of a file that holds it. Only `popup-mcp ask --secret` sets it.
    hands_secrets_over: SkipJsonSchema[bool] = False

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

    @property
    def asks_for_secret(self) -> bool:
        return any(question.type == "secret" for question in self.questions)

    def picture_paths(self) -> Iterator[tuple[str, str]]:
        for index, path in enumerate(self.images):
            yield f"images[{index}]", path
        for step, question in enumerate(self.questions):
            for index, option in enumerate(question.options):
                if option.image:
                    yield f"questions[{step}].options[{index}].image", option.image

    def transcript(self) -> str:
        blocks = [
            "\n".join([question.question, *(f"- {option.label}" for option in question.options)])
            for question in self.questions
        ]
        return "\n\n".join([*blocks, self.details] if self.details else blocks)
