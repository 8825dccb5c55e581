"""The assistant's exceptions."""

from popup_protocol import UserFacingError
from popup_protocol.storage.conversation import CallFault, Cause
from popup_protocol.wire.assistant import cause_words

_ADVICE: dict[Cause, str] = {
    "key": "Store the right one with `popup-mcp assistant key`.",
    "rate-limit": "Try again in a moment.",
    "unreachable": "Check that it is running, and `base_url`.",
    "not-found": "Check `model` and `base_url`.",
}


class Trouble(UserFacingError):
    """Raised when the assistant cannot finish an answer. The message is worded for the command line."""

    def __init__(self, cause: Cause, detail: str = "") -> None:
        sentence = f"{cause_words(str, cause).removesuffix('.')}."
        super().__init__(" ".join(filter(None, (sentence, _ADVICE.get(cause), detail))))
        self.cause = cause
        self.detail = detail


class Denied(Exception):
    """Raised to refuse one tool call. The model gets the message. `fault` is None if the user declined the call."""

    def __init__(self, fault: CallFault | None, message: str) -> None:
        super().__init__(message)
        self.fault = fault
