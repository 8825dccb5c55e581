"""The base classes for drafts, which hold an answer while the person fills it in."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from popup_gui.hub.drafts.attachments import Attached
from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.model import Model
from popup_protocol.wire.messages import Asker, UiResponse

M = TypeVar("M", bound=Model)
R = TypeVar("R", bound=ToolRequest, covariant=True)


class Draft(Generic[R]):
    """A request and what the person has put into it. This base class suits a request that takes no input.

    Call `on_change` whenever the snapshot changes. The inbox counts a change as an edit only if the summary changed
    too, so moving a cursor or drawing the dialog can never discard an answer.
    """

    # The decimal separator of the person's locale, used to parse typed numbers.
    decimal_mark = "."

    def __init__(self, request: R) -> None:
        self.request = request
        self.attachments: tuple[Attached, ...] = ()
        # The agent that asks, and the name of its paired machine ("" for this machine). The inbox sets both.
        self.asker = Asker()
        self.machine = ""
        self.on_change: Callable[[], None] = lambda: None

    @property
    def begun(self) -> bool:
        return bool(self.summary())

    @property
    def shows_attention(self) -> bool:
        """Whether the person has clearly started on this request, so that a stray character is just a typo."""
        return self.begun

    @property
    def is_taken_up(self) -> bool:
        """Whether the draft holds a choice or typed text, so that Enter may send it when it comes back on screen."""
        return bool(self.summary())

    @property
    def is_dangerous(self) -> bool:
        return False

    def revises(self, earlier: "Draft[ToolRequest]") -> bool:
        """Whether this request is an updated version of `earlier`, and so replaces it and inherits its typed text."""
        return False

    def set_attachments(self, attachments: tuple[Attached, ...]) -> None:
        """Replace the attachments. A subclass that accepts files must also list them in its summary and snapshot."""
        self.attachments = attachments
        self.on_change()

    def summary(self) -> str:
        """Return everything that the person chose and typed, as plain text for the clipboard and the history."""
        return ""

    def snapshot(self) -> dict[str, Any]:
        """Return the draft's content and cursor position as JSON data, which `restore` can load after a crash."""
        return {}

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Load the draft's state from a snapshot. Raises ValueError if the snapshot does not fit the request."""

    def _saved_as(self, model: type[M], **converted: object) -> M:
        """Build `model` from this draft's attributes of the same names. `converted` overrides individual fields."""
        same = {name: getattr(self, name) for name in model.model_fields if name not in converted}
        return model(**same, **converted)

    def _take_fields(self, saved: Model) -> None:
        """Copy each field of `saved` to this draft's attribute of the same name."""
        vars(self).update(saved)

    def reopen(self) -> None:
        """Clear the decision and keep the typed text. A request that is open again needs a new decision."""


class CancellableDraft(Draft[R]):
    """A draft whose request the person can cancel, with a reason."""

    cancel_reason = ""
    # Whether the panel that asks for a reason to cancel is open. This is view state, not part of the answer.
    cancelling = False

    def write_cancel_reason(self, text: str) -> None:
        self.cancel_reason = text
        self.on_change()

    def set_cancelling(self, cancelling: bool) -> None:
        self.cancelling = cancelling
        self.on_change()

    def cancellation(self) -> UiResponse:
        return UiResponse(status="cancelled", detail_message=self.cancel_reason)

    def reopen(self) -> None:
        self.cancelling = False
