"""`UiTool` describes one kind of request for both the broker and the GUI. `ToolRegistry` looks the kinds up."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

from pydantic import ValidationError

from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.language import Translate
from popup_protocol.model import Language, Model, explain
from popup_protocol.storage.history import Outcome, Record, Said, Syntax, as_text
from popup_protocol.text.visible import encodable
from popup_protocol.wire.messages import MAX_ARGUMENT_BYTES, Asker, UiResponse

if TYPE_CHECKING:
    from popup_protocol.kinds.view import View

R = TypeVar("R", bound=ToolRequest)
V = TypeVar("V", bound=Model)
Result = dict[str, Any]


class Failure(Exception):
    """Ends a call without an answer. The message names the cause and the fix."""

    def __init__(self, message: str, status: Literal["error", "timeout"] = "error") -> None:
        super().__init__(message)
        self.result: Result = {"status": status, "errorMessage": encodable(message)}


class NoValue(Model):
    """The response model of a request whose answer carries no data."""


@dataclass(frozen=True)
class Form:
    """A request as an MCP elicitation form, which the host shows in its own interface."""

    message: str
    fields: dict[str, Any]
    required: list[str]


class UiTool(ABC, Generic[R, V]):
    """Defines a kind of request: its models, validation, result and history record, but not how it is drawn."""

    kind: ClassVar[str]
    request_model: type[R]
    # The model of the `value` in an `ok` response.
    response_model: type[V]
    window: ClassVar[str] = "main"
    # Whether an answer permits something. Such an answer expires, and is never reused for a repeated call.
    asks_consent: ClassVar[bool] = False

    # Whether agents can call this kind as an MCP tool.
    is_published: ClassVar[bool] = True
    # The title and description that agents see in MCP's list of tools.
    title: ClassVar[str]
    description: ClassVar[str]
    # The JSON Schema of each field that the result can have.
    result_fields: ClassVar[dict[str, Any]]

    @abstractmethod
    def answered(self, request: R, value: V) -> Result:
        """Build the result for the caller. The broker calls this once, with a value that has passed `check`."""

    def cancelled(self, reason: str | None) -> Result:
        """Build the result for the caller when the person chose not to answer."""
        return present(status="cancelled", cancelReason=reason)

    def check(self, request: R, value: V) -> None:
        """Raise ValueError if the value is not an answer to this request."""

    def work_ahead(self, request: R) -> Callable[[], object] | None:
        """Return a function that precomputes slow data for `check`. The broker runs it while the person reads."""
        return None

    def view(self, request: R, tr: Translate) -> "View":
        """Build the request's `View`. By default it is plain text, and can be answered only in the desktop window."""
        from popup_protocol.kinds.view import Prose, View

        text = Prose(request.transcript())
        return View(tr("Question"), request.topic, (text,), desk_only=tr("This can be answered only at the desk."))

    def describe(self, request: R) -> tuple[str, Syntax]:
        """Return the text that the history stores for the request, and the syntax of that text."""
        return request.transcript(), "markdown"

    def describe_answer(self, request: R, value: V) -> Iterable[Said]:
        """Return the parts of an answer that the history stores. Blank parts are dropped later."""
        return ()

    def typed(self, request: R, value: V) -> Iterable[str]:
        """Return the texts that the person typed into this answer, leaving out secrets and unchanged defaults."""
        return ()

    def outcome(self, value: V) -> Outcome:
        """Return the answer's outcome for the history. Return "declined" if the person refused consent."""
        return "answered"

    def is_confidential(self, request: R) -> bool:
        """Whether the request asks for a secret, which must never be stored, traced or entered in a host's form."""
        return False

    def has_files(self, request: R) -> bool:
        """Whether the parsed request must pass through `with_files` before it is sent."""
        return False

    def with_files(self, request: R) -> R:
        """Return the request with its files loaded. This is slow, so the MCP server calls it on another thread."""
        return request

    def form(self, request: R, language: Language) -> Form | None:
        """Return the form that the host shows when there is no window, or None if this kind has no form."""
        return None

    def read_form(self, request: R, content: Mapping[str, Any]) -> V:
        """Return the answer from a form that the person submitted. Raise ValueError if it has no valid answer."""
        raise ValueError(f"{self.kind} has no form")

    def parse(self, arguments: Mapping[str, Any]) -> R:
        """Turn a caller's arguments into the request. This runs in the broker, on the agent's machine."""
        try:
            size = len(json.dumps(arguments, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))
        except RecursionError:
            raise Failure("Nothing was shown, because the arguments are nested too deeply. Flatten them.") from None
        if size > MAX_ARGUMENT_BYTES:
            raise Failure(
                f"One call's arguments are limited to 1 MiB, and these are {size:,} bytes. "
                "Shorten them, or name a file for the person to open."
            )
        try:
            return self.request_model.model_validate(arguments)
        except ValidationError as error:
            raise Failure(f"Nothing was shown, because of invalid arguments. {explain(error)}.") from None

    # The methods below are the same for every kind.

    def value_of(self, request: R, response: UiResponse) -> V:
        """Parse the value of an `ok` response. Raise ValueError if it is not a valid answer to the request."""
        value = self.response_model.model_validate(response.value or {})
        self.check(request, value)
        return value

    def result(self, request: R, response: UiResponse) -> Result:
        """Build the caller's result for an `ok` or `cancelled` response. Raise ValueError for an invalid answer."""
        if response.status == "cancelled":
            return self.cancelled(response.detail_message)
        return self.answered(request, self.value_of(request, response))

    def outcome_of(self, request: R, response: UiResponse) -> Outcome:
        """Return the history's outcome for a response of any status. Raise ValueError for an invalid answer."""
        return self.outcome(self.value_of(request, response)) if response.status == "ok" else response.status

    def typed_words(self, request: R, response: UiResponse) -> str:
        """Return all the text that the person typed into a response. Raise ValueError for an invalid answer."""
        texts = [response.detail_message or ""] if response.status == "cancelled" else []
        if response.status == "ok":
            texts += self.typed(request, self.value_of(request, response))
        return "\n".join(text for text in texts if text.strip())

    def record_of(
        self,
        request: R,
        response: UiResponse | None,
        outcome: Outcome,
        *,
        time: float,
        asker: Asker,
        machine: str = "",
        more: Iterable[Said] = (),
    ) -> Record:
        """Build the history record, with `more` (attachments, unsent text). Raise ValueError for an invalid answer."""
        answer: Iterable[Said] = ()
        if response and response.status == "ok":
            answer = self.describe_answer(request, self.value_of(request, response))
        elif response and response.status == "cancelled":
            answer = [Said(text=response.detail_message or "")]
        said = tuple(part for part in (*answer, *more) if not part.is_blank)
        question, syntax = self.describe(request)
        return Record(
            time=time,
            kind=self.kind,
            topic=request.topic,
            host=asker.host,
            project=asker.project,
            machine=machine,
            outcome=outcome,
            question=question,
            answer=as_text(said),
            said=said,
            syntax=syntax,
        )

    def is_consent(self, request: R, response: UiResponse) -> bool:
        """Whether the response gives the agent permission to act. Raise ValueError for an invalid answer."""
        return self.asks_consent and response.status == "ok" and self.outcome_of(request, response) != "declined"


AnyTool = UiTool[Any, Any]


class ToolRegistry:
    """Looks up each kind of request by name. Its module is imported on first use, to keep start-up short."""

    def __init__(self, modules: Mapping[str, str]) -> None:
        self.modules = modules

    def __getitem__(self, kind: str) -> AnyTool:
        """Return the tool for this kind of request. Raise KeyError if the kind is unknown."""
        tool: AnyTool = import_module(f"popup_protocol.kinds.{self.modules[kind]}").TOOL
        return tool

    def published(self) -> list[AnyTool]:
        return [self[kind] for kind in self.modules if self[kind].is_published]


def present(**fields: Any) -> Result:
    """Return the keyword arguments as a dict, omitting those that are falsy or only whitespace."""
    return {name: value for name, value in fields.items() if (value.strip() if isinstance(value, str) else value)}


def form_text(content: Mapping[str, Any], name: str) -> str:
    text = content.get(name)
    if text is not None and not isinstance(text, str):
        raise ValueError(f"{name} is not text")
    return text or ""
