"""notify-user: a message that needs no answer."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from popup_protocol.tools.arguments import AnyCase, ToolRequest, Words

KIND = "notify-user"

Level = Literal["info", "success", "warning", "error"]
_NoPercentSign = BeforeValidator(lambda value: value.strip().removesuffix("%") if isinstance(value, str) else value)


class Notice(ToolRequest):
    topic: Words = Field(description="A later notice with the same topic replaces this one.")
    message: Words = Field(description="Plain text, a line or two.")
    level: Annotated[Level, AnyCase] = "info"
    progress: Annotated[Annotated[float, Field(ge=0, le=100)] | None, _NoPercentSign] = Field(
        None, description="Percent done."
    )

    synonyms = {"message": ("body", "text"), "level": ("severity",), "progress": ("percent",)}

    def transcript(self) -> str:
        return self.message
