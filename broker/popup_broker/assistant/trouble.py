"""The exception raised when the assistant cannot finish an answer. Its message is worded for the command line."""

from popup_protocol import UserFacingError
from popup_protocol.storage.conversation import Cause
from popup_protocol.wire.assistant import cause_words

_ADVICE: dict[Cause, str] = {
    "key": "Store the right one with `popup-mcp assistant key`.",
    "rate-limit": "Try again in a moment.",
    "unreachable": "Check that it is running, and `base_url`.",
    "not-found": "Check `model` and `base_url`.",
}


class Trouble(UserFacingError):
    def __init__(self, cause: Cause, detail: str = "") -> None:
        sentence = f"{cause_words(str, cause).removesuffix('.')}."
        super().__init__(" ".join(filter(None, (sentence, _ADVICE.get(cause), detail))))
        self.cause = cause
        self.detail = detail
