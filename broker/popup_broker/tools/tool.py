"""What a tool is: an argument model, a window, and a mapping from the person's response to a result."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar

from pydantic import ValidationError

from popup_protocol.model import Language, explain
from popup_protocol.text import encodable
from popup_protocol.tools.arguments import ToolRequest
from popup_protocol.wire.messages import MAX_ARGUMENT_BYTES, UiResponse

R = TypeVar("R", bound=ToolRequest)
Result = dict[str, Any]


class Failure(Exception):
    """Ends a call without an answer. The message names the cause and the fix."""

    def __init__(self, message: str, status: Literal["error", "timeout"] = "error") -> None:
        super().__init__(message)
        self.result: Result = {"status": status, "errorMessage": encodable(message)}


class NoWindow(Failure):
    """The GUI could not be started, so the request never reached the person."""


@dataclass(frozen=True)
class Form:
    """A request as the host's own elicitation can show it."""

    message: str
    fields: dict[str, Any]
    required: list[str]


class UiTool(ABC, Generic[R]):
    kind: ClassVar[str]
    title: ClassVar[str]
    description: ClassVar[str]
    # The JSON Schema of each field that the result can have.
    result_fields: ClassVar[dict[str, Any]]
    window: ClassVar[str] = "main"
    # Consent goes only to the call or the requestId that asked for it, and does not keep.
    is_consent: ClassVar[bool] = False
    arguments: type[R]

    @abstractmethod
    def result(self, request: R, response: UiResponse) -> Result:
        """Map an `ok` or `cancelled` response. Raises ValueError if it does not fit the request."""

    def form(self, request: R, language: Language) -> Form | None:
        """How to ask when there is no window, if this tool can."""
        return None

    def read_form(self, request: R, content: Mapping[str, Any]) -> UiResponse:
        """The response that an accepted form stands for. Raises ValueError if it is none."""
        raise ValueError(f"{self.kind} has no form")

    def parse(self, arguments: Mapping[str, Any]) -> R:
        size = len(json.dumps(arguments, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))
        if size > MAX_ARGUMENT_BYTES:
            raise Failure(
                f"One call's arguments are limited to 1 MiB, and these are {size:,} bytes. "
                "Shorten them, or name a file for the person to open."
            )
        try:
            return self.arguments.model_validate(arguments)
        except ValidationError as error:
            raise Failure(f"Nothing was shown, because of invalid arguments. {explain(error)}.") from None


class ToolRegistry:
    def __init__(self, *tools: UiTool[Any]) -> None:
        self._by_kind = {tool.kind: tool for tool in tools}

    def __iter__(self) -> Iterator[UiTool[Any]]:
        return iter(self._by_kind.values())

    def __getitem__(self, kind: str) -> UiTool[Any]:
        if kind not in self._by_kind:
            raise Failure(f"There is no tool named {kind[:80]!r}. Use one of: {', '.join(self._by_kind)}.")
        return self._by_kind[kind]


def present(**fields: Any) -> Result:
    """The fields that have something in them."""
    return {name: value for name, value in fields.items() if (value.strip() if isinstance(value, str) else value)}


def form_text(content: Mapping[str, Any], name: str) -> str:
    text = content.get(name)
    if text is not None and not isinstance(text, str):
        raise ValueError(f"{name} is not text")
    return text or ""
