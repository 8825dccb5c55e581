"""One request, as the GUI holds it."""

import secrets
from dataclasses import dataclass, field
from typing import NamedTuple

from popup_gui.state.drafts.draft import Draft
from popup_protocol.tools.arguments import ToolRequest
from popup_protocol.wire.messages import InteractionPayload, UiResponse

MOST_CRASHES = 3


class Sender(NamedTuple):
    # The paired name that belongs to the client's key, or "" for this machine.
    machine: str
    broker: str


@dataclass(eq=False)
class Entry:
    sender: Sender
    payload: InteractionPayload
    draft: Draft[ToolRequest]
    window: str
    arrived_at: float
    deadline: float | None = None
    # Names it in the journal. Unlike sender and id, it outlasts a takeover.
    uid: str = field(default_factory=lambda: secrets.token_hex(8))
    awaited: bool = True
    response: UiResponse | None = None
    answered_at: float = 0
    crashes: int = 0
    # Read from the journal, and not yet claimed by its broker.
    dormant: bool = False
    # What the history last recorded of the draft.
    recorded: str = ""

    @property
    def topic(self) -> str:
        return self.draft.request.topic

    @property
    def is_open(self) -> bool:
        return self.awaited and self.response is None

    @property
    def worth_showing(self) -> bool:
        """Whether it holds work of the person's that would be lost if it went away unawaited."""
        bare_cancel = self.response and self.response.status == "cancelled" and not self.response.detail_message
        return self.crashes < MOST_CRASHES and not bare_cancel and self.draft.begun

    def asks_the_same_as(self, other: "Entry") -> bool:
        return (
            self.sender.machine == other.sender.machine
            and self.payload.asker.project == other.payload.asker.project
            and self.window == other.window
            and self.draft.request == other.draft.request
        )
