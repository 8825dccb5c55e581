"""confirm-action: yes or no to one action."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool

from popup_protocol.model import Model, Text
from popup_protocol.tools.arguments import AnyCase, ToolRequest, Words

KIND = "confirm-action"


class Confirmation(ToolRequest):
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

    synonyms = {
        "message": ("body", "description", "text"),
        "confirm_label": ("confirmText", "confirmButtonText", "okLabel", "okText", "yesLabel"),
        "cancel_label": ("cancelText", "cancelButtonText", "noLabel"),
        "danger": ("dangerous", "isDanger", "isDangerous", "destructive", "isDestructive"),
    }

    @property
    def starts_on_confirm(self) -> bool:
        return self.default_button == "confirm" if self.default_button else not self.danger

    def transcript(self) -> str:
        return "\n\n".join(filter(None, (self.title, self.message, self.details)))


class Decision(Model):
    confirmed: StrictBool
    note: Text = ""
