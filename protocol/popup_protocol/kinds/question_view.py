"""The view, validation and history code that ask-user-question and host-question share."""

from collections.abc import Iterator
from functools import partial
from typing import TypeVar

from popup_protocol.kinds.illustrated import IllustratedTool
from popup_protocol.kinds.questions import Option, Question, Questionnaire
from popup_protocol.kinds.replies import Replies
from popup_protocol.kinds.view import Choice, Input, Lazy, Part, Prose, Spans, View
from popup_protocol.language import Translate
from popup_protocol.storage.history import Said
from popup_protocol.text import numerals

Q = TypeVar("Q", bound=Questionnaire)


class QuestionTool(IllustratedTool[Q, Replies]):
    """The base class of the request kinds that show a questionnaire."""

    response_model = Replies
    # Whether cancelling hands the questions back to the host's terminal.
    leaves_to_terminal = False

    def check(self, request: Q, value: Replies) -> None:
        value.checked(request)

    def typed(self, request: Q, value: Replies) -> Iterator[str]:
        for question, reply in zip(request.questions, value.replies, strict=True):
            if question.type != "secret" and reply.text != question.default_text:
                yield reply.text
            yield reply.note
        yield value.extra_info

    def view(self, request: Q, tr: Translate) -> View:
        pictures = map(request.image, request.images)
        details = [Prose(request.details, "markdown")] if request.details else []
        count = len(request.questions)
        return View(
            tr("Question"),
            request.topic,
            parts=(*pictures, *details),
            inputs=Lazy(count + 1, lambda at: input_of(request, at, tr) if at < count else extra_input(tr)),
            blank={"replies": [{} for _ in range(count)]},
            cancel=tr("Answer in the terminal") if self.leaves_to_terminal else tr("Cancel"),
            takes_files=True,
            desk_only=tr("A secret can be typed only at the desk.") if request.asks_for_secret else "",
        )

    def describe_answer(self, request: Q, value: Replies) -> Iterator[Said]:
        """Yield each reply and its note for the history. A secret's value is never included."""
        for question, reply in zip(request.questions, value.replies, strict=True):
            if reply.skips(question):
                yield Said(about=question.question, word="(skipped)")
            elif question.type == "secret" and reply.text:
                yield Said(about=question.question, word="(secret)")
            else:
                yield Said(about=question.question, text=reply.wording(question))
            yield Said(about=question.question, text=reply.note)
        yield Said(text=value.extra_info)


def input_of(request: Questionnaire, step: int, tr: Translate, decimal_mark: str = ".") -> Input:
    question = request.questions[step]
    placeholders = {"text": tr("Your answer"), "secret": tr("Paste or type it")}
    return Input(
        ("several" if question.multi_select else "one") if question.type == "choice" else question.type,
        ("replies", step, "chosen" if question.options else "text"),
        Spans(question.question),
        header=question.header or "",
        how=_how_to_answer(question, tr, decimal_mark),
        placeholder=question.placeholder or placeholders.get(question.type, ""),
        required=not question.optional,
        choices=Lazy(len(question.options), partial(_choice, request, question, tr)) if question.options else (),
        default=list(question.default_options) or question.default_text or None,
        least=question.min,
        most=question.max,
        other=_other_input(question, step, tr) if question.options and question.offers_other else None,
        note=Input("text", ("replies", step, "note"), tr("Note for the agent")),
    )


def _choice(request: Questionnaire, question: Question, tr: Translate, index: int) -> Choice:
    option = question.options[index]
    picture = [request.image(option.image, option.label)] if option.image else []
    return Choice(
        Spans(option.name),
        [index],
        Spans(option.description or ""),
        badge=tr("Recommended") if option.recommended else "",
        parts=(*picture, *_preview(option)),
    )


def extra_input(tr: Translate) -> Input:
    return Input("text", ("extraInfo",), tr("Anything else the agent should know?"))


def _how_to_answer(question: Question, tr: Translate, decimal_mark: str) -> str:
    if question.type == "choice":
        return tr("Choose any") if question.multi_select else tr("Choose one")
    if question.type != "number":
        return {"text": tr("Type an answer"), "path": tr("A file or folder"), "secret": tr("A secret")}[question.type]
    least, most = (numerals.plain(bound or 0).replace(".", decimal_mark) for bound in (question.min, question.max))
    return {
        (False, False): tr("Type a number"),
        (True, False): tr("A number, {least} or more"),
        (False, True): tr("A number, {most} or less"),
        (True, True): tr("A number from {least} to {most}"),
    }[question.min is not None, question.max is not None].format(least=least, most=most)


def _other_input(question: Question, step: int, tr: Translate) -> Input:
    """Build the Other input. It takes the label, description and preview of the agent's catch-all option, if any."""
    own = question.catch_all
    return Input(
        "text",
        ("replies", step, "text"),
        own.label if own else tr("Other"),
        how=(own and own.description) or "",
        placeholder=question.placeholder or tr("Your answer"),
        parts=_preview(own) if own else (),
    )


def _preview(option: Option) -> tuple[Part, ...]:
    return (Prose(option.preview, "markdown"),) if option.preview else ()
