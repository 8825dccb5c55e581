"""ask-user-question."""

from collections.abc import Mapping
from typing import Any

from popup_broker.tools.tool import Form, Result, UiTool, form_text, present
from popup_protocol.model import Language
from popup_protocol.text import visible
from popup_protocol.tools.question import KIND, Question, Questionnaire, Replies, Reply
from popup_protocol.wire.messages import UiResponse

_STRINGS = {"type": "array", "items": {"type": "string"}}
_OTHER = {"en": "Other (type your own answer)", "zh": "其他（自行输入）"}
_EXTRA = {"en": "Anything else the agent should know?", "zh": "还有什么要告诉智能体的吗？"}


class AskUserQuestion(UiTool[Questionnaire]):
    kind = KIND
    title = "Ask the user"
    arguments = Questionnaire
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

    def result(self, request: Questionnaire, response: UiResponse) -> Result:
        if response.status == "cancelled":
            return present(status="cancelled", cancelReason=response.detail_message)
        value = Replies.model_validate(response.value).checked(request)
        return present(answers=value.answer_lines(request), extraInfo=value.extra_info, notes=value.note_lines(request))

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

    def read_form(self, request: Questionnaire, content: Mapping[str, Any]) -> UiResponse:
        replies = tuple(_reply(question, f"q{number}", content) for number, question in enumerate(request.questions, 1))
        value = Replies(replies=replies, extra_info=form_text(content, "extraInfo")).checked(request)
        return UiResponse(status="ok", value=value.plain())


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
