"""The confirm-action tool, which asks the person to approve or refuse one action."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool

from popup_protocol.kinds.arguments import AnyCase, Words
from popup_protocol.kinds.illustrated import Illustrated, IllustratedTool, PicturePaths
from popup_protocol.kinds.tool import Form, Result, form_text, present
from popup_protocol.kinds.view import Choice, Input, Prose, Tone, View
from popup_protocol.language import Translate, translator
from popup_protocol.model import Language, Model, Text
from popup_protocol.storage.history import Outcome, Said
from popup_protocol.text.visible import visible

KIND = "confirm-action"


class Confirmation(Illustrated):
    topic: Words = Field(description="A few words for the title bar that tell this task from others.")
    title: Words = Field(description="The action, as a short question. Plain text.")
    message: Words = Field(description="Exactly what will happen. Plain text.")
    confirm_label: Text | None = Field(None, description="A verb, such as 'Drop database'.")
    cancel_label: Text | None = None
    danger: bool = Field(False, description="True if destructive or hard to undo.")
    default_button: Annotated[Literal["confirm", "cancel"] | None, AnyCase] = Field(
        None, description="Default: cancel when danger, else confirm."
    )
    details: Text | None = Field(None, description="Markdown: the commands, the diff.")
    images: PicturePaths = Field((), description="Absolute paths of pictures to show.")

    synonyms = {
        "message": ("body", "description", "text"),
        "confirm_label": ("confirmText", "confirmButtonText", "okLabel", "okText", "yesLabel"),
        "cancel_label": ("cancelText", "cancelButtonText", "noLabel"),
        "danger": ("dangerous", "isDanger", "isDangerous", "destructive", "isDestructive"),
    }

    @property
    def starts_on_confirm(self) -> bool:
        return self.default_button == "confirm" if self.default_button else not self.danger

    def picture_paths(self) -> Iterator[tuple[str, str]]:
        return ((f"images[{index}]", path) for index, path in enumerate(self.images))

    def transcript(self) -> str:
        return "\n\n".join(filter(None, (self.title, self.message, self.details)))


class Decision(Model):
    confirmed: StrictBool
    note: Text = ""


class ConfirmAction(IllustratedTool[Confirmation, Decision]):
    kind = KIND
    title = "Confirm an action"
    request_model = Confirmation
    response_model = Decision
    asks_consent = True
    description = (
        "Ask the user in a desktop window for permission to do one specific thing, and wait for yes or no. Use it "
        "before anything destructive, costly or outward-facing. Say exactly what will happen, in the user's "
        "language, and set danger if it is hard to undo.\n"
        "Only confirmed: true is consent, and only for this one action. false, pending, a timeout, an error, or a "
        "call that is still running in the background all mean: do not do it. Follow extraInfo if there is any."
    )
    result_fields = {
        "confirmed": {"type": "boolean"},
        "extraInfo": {"type": "string"},
        "attachments": {"type": "array", "items": {"type": "string"}},
    }

    def answered(self, request: Confirmation, value: Decision) -> Result:
        return {"confirmed": value.confirmed, **present(extraInfo=value.note)}

    def cancelled(self, reason: str | None) -> Result:
        return {"confirmed": False, **present(extraInfo=reason)}

    def view(self, request: Confirmation, tr: Translate) -> View:
        tone: Tone = "danger" if request.danger else ""
        pictures = map(request.image, request.images)
        details = [Prose(request.details, "markdown")] if request.details else []
        confirm = Choice(request.confirm_label or tr("Confirm"), True, tone=tone)
        cancel = Choice(request.cancel_label or tr("Cancel"), False)
        decision = Input("one", ("confirmed",), tr("Decision"), required=True, choices=(confirm, cancel))
        return View(
            tr("Confirm"),
            request.title,
            parts=(*pictures, Prose(request.message), *details),
            inputs=(decision, Input("text", ("note",), tr("Note for the agent"))),
            tone=tone,
            takes_files=True,
        )

    def typed(self, request: Confirmation, value: Decision) -> list[str]:
        return [value.note]

    def describe_answer(self, request: Confirmation, value: Decision) -> list[Said]:
        return [Said(about=request.title, word="confirmed" if value.confirmed else "declined"), Said(text=value.note)]

    def outcome(self, value: Decision) -> Outcome:
        return "confirmed" if value.confirmed else "declined"

    def form(self, request: Confirmation, language: Language) -> Form:
        decision, note = self.view(request, translator(language)).inputs
        # Set no default, so that a host that fills in defaults automatically cannot consent for the person.
        fields = {
            "confirmed": {"type": "boolean", "title": visible(decision.choices[0].label)},
            "extraInfo": {"type": "string", "title": note.label},
        }
        warning = "⚠ " if request.danger else ""
        return Form(visible(f"{request.topic}\n\n{warning}{request.transcript()}"), fields, ["confirmed"])

    def read_form(self, request: Confirmation, content: Mapping[str, Any]) -> Decision:
        confirmed = content.get("confirmed")
        if not isinstance(confirmed, bool):
            raise ValueError("confirmed is neither true nor false")
        return Decision(confirmed=confirmed, note=form_text(content, "extraInfo"))


TOOL = ConfirmAction()
