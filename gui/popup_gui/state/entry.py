"""One request, as the GUI holds it. Views read entries. Only the inbox changes them."""

import secrets
from dataclasses import dataclass, field
from typing import NamedTuple

from popup_gui.state.drafts.attachments import Attached
from popup_gui.state.drafts.draft import Draft
from popup_gui.state.lifecycle import AWAITED, RESTORED, State
from popup_protocol.tools import TOOLS
from popup_protocol.tools.arguments import ToolRequest
from popup_protocol.tools.tool import AnyTool
from popup_protocol.wire.messages import InteractionPayload, UiResponse

MOST_CRASHES = 3


class Sender(NamedTuple):
    # The paired name that belongs to the client's key, or "" for this machine.
    machine: str
    broker: str


class Submission(NamedTuple):
    """A response with its files, fixed at the moment that it was given."""

    response: UiResponse
    files: tuple[Attached, ...]
    at: float


class Held(NamedTuple):
    """An answer that can still be taken back."""

    submission: Submission
    until: float


@dataclass(eq=False)
class Entry:
    sender: Sender
    payload: InteractionPayload
    draft: Draft[ToolRequest]
    arrived_at: float
    deadline: float | None = None
    state: State = State.OPEN
    # Present in exactly the states that `lifecycle.WITH_RESPONSE` lists.
    submission: Submission | None = None
    # Present in exactly the state `HELD`.
    held: Held | None = None
    # The entry's name in the journal. It stays the same when another request takes the entry over.
    uid: str = field(default_factory=lambda: secrets.token_hex(8))
    # Roughly how many bytes of memory the request takes.
    weight: int = 0
    # How often the GUI has crashed while showing it, since the person last edited it.
    crashes: int = 0
    # Whether it was on screen with the keyboard focus when the previous GUI ended.
    had_focus: bool = False
    # The draft's summary when the entry was last restored or written to the history. Any difference is an edit.
    recorded: str = ""

    @property
    def tool(self) -> AnyTool:
        return TOOLS[self.payload.kind]

    @property
    def topic(self) -> str:
        return self.draft.request.topic

    @property
    def response(self) -> UiResponse | None:
        return self.submission.response if self.submission else None

    @property
    def awaited(self) -> bool:
        return self.state in AWAITED

    @property
    def is_open(self) -> bool:
        return self.state in (State.OPEN, State.RESTORED_OPEN)

    @property
    def dormant(self) -> bool:
        """Whether it came from the journal and its broker has not yet been heard from."""
        return self.state in RESTORED

    @property
    def worth_showing(self) -> bool:
        """Whether it holds work of the person's that would be lost if it went away unawaited."""
        bare_cancel = self.response and self.response.status == "cancelled" and not self.response.detail_message
        return self.crashes < MOST_CRASHES and not bare_cancel and self.draft.begun

    def asks_the_same_as(self, other: "Entry") -> bool:
        return (
            self.sender.machine == other.sender.machine
            and self.payload.asker.project == other.payload.asker.project
            and self.draft.request == other.draft.request
        )
