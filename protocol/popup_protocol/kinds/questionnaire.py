"""ask-user-question: questions that the person answers by choosing options (identified by index) or by typing."""

import os
from collections.abc import Mapping
from typing import Any

from popup_protocol.kinds import question_form
from popup_protocol.kinds.question_view import QuestionTool
from popup_protocol.kinds.questions import Question, Questionnaire
from popup_protocol.kinds.replies import SKIPPED, Replies, Reply
from popup_protocol.kinds.tool import Failure, Form, Result, present
from popup_protocol.model import Language
from popup_protocol.storage import secret_files
from popup_protocol.system import typed_paths

KIND = "ask-user-question"

# Limit the request's size, because a larger one would delay key presses and other agents' requests.
MOST_QUESTIONS = 10_000
MOST_OPTIONS = 40_000

_STRINGS = {"type": "array", "items": {"type": "string"}}


class AskUserQuestion(QuestionTool[Questionnaire]):
    kind = KIND
    title = "Ask the user"
    request_model = Questionnaire
    description = (
        "Ask the user one or more questions in a desktop window and wait for the answers. Use it when a decision, "
        "preference or missing fact is theirs to give, instead of guessing or ending your turn to ask. Put related "
        "questions in one call, in the user's language.\n"
        "- Never add your own Other option: the window adds one, with free text, to every choice question.\n"
        '- A label is a concrete decision ("Use SQLite"), never a placeholder ("Option A").\n'
        '- multiSelect options must be independent. Bundles ("A only", "A and B") belong in a single-select question.\n'
        '- End the label you advise with "(Recommended)" and put it first.\n'
        '- With nothing to choose from, use type "text", "number" or "path" (a file picker). Suggest with default.\n'
        '- For a key or password use "secret". Its answer is the path of a file that holds it for an hour: pass the '
        "file to commands, and never read or print it.\n"
        "- Put what they need to see in details, or in an option's preview. Show mock-ups (PNG, JPEG, WebP, GIF) "
        "with image or images.\n"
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
        folded = tuple(question.folded() for question in request.questions)
        return request.model_copy(update={"questions": folded, "hands_secrets_over": False})

    def answered(self, request: Questionnaire, value: Replies) -> Result:
        pairs = list(zip(request.questions, value.replies, strict=True))
        answers = [f"{question.question} → {self.answer_to(question, reply)}" for question, reply in pairs]
        notes = [f"{question.question} → {reply.note}" for question, reply in pairs if reply.note.strip()]
        return present(answers=answers, extraInfo=value.extra_info, notes=notes)

    def answer_to(self, question: Question, reply: Reply) -> str:
        if reply.skips(question):
            return SKIPPED
        if question.type == "secret":
            return _file_with(reply.text)
        if question.type == "path":
            # This runs in the broker, because the files and the home folder are those of the agent's machine.
            path = typed_paths.meant(reply.text)
            return os.path.expanduser(path) if "\0" not in path else path  # noqa: PTH111
        return reply.wording(question)

    def is_confidential(self, request: Questionnaire) -> bool:
        return request.asks_for_secret

    def form(self, request: Questionnaire, language: Language) -> Form:
        return question_form.form_of(request, language)

    def read_form(self, request: Questionnaire, content: Mapping[str, Any]) -> Replies:
        return question_form.replies_in(request, content)


def _file_with(secret: str) -> str:
    try:
        return str(secret_files.FILES.keep(secret))
    except OSError as error:
        raise Failure(
            f"The user answered, but the secret could not be saved: {error}. Fix that and ask again."
        ) from None


TOOL = AskUserQuestion()
