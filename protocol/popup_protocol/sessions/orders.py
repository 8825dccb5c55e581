"""Orders that the person gives to a session (reply, stop, show changes), and the receipts that report on them."""

from typing import Literal

from popup_protocol.model import Model, Text
from popup_protocol.sessions.report import Label
from popup_protocol.wire.messages import Attachment, Id

MOST_REPLY_CHARACTERS = 100_000

Action = Literal["reply", "stop", "changes"]
# An order's status. `taken`: the link has received it. `queued`: the host will accept it later. `done`: the host has
# accepted it.
Fate = Literal["taken", "queued", "done", "refused"]
Reason = Literal[
    # Why an order was refused.
    "no-route", "needs-terminal", "ended", "not-shown", "no-turn", "slash-command", "no-repository", "too-large",
    "host", "git", "file-gone", "unreachable", "unknown", "interrupted",
    # A warning for a successful Stop: commands that the agent started may still be running.
    "commands-live-on",
]  # fmt: skip


class Order(Model):
    id: Id
    session: Label
    action: Action
    text: Text = ""
    attachments: tuple[Attachment, ...] = ()


class Note(Model):
    """A note that the person added to an answer. The link sends it to the agent as a separate message."""

    session: Label
    text: Text


class Receipt(Model):
    """A link's report of an order's current status."""

    order: Id
    fate: Fate
    reason: Reason | None = None
    # The host's error message if it refused the order, or the diff for a `changes` order.
    detail: Text = ""
    # A note that the host refused to deliver. Its text is sent back because the hub keeps copies only of orders.
    note: Note | None = None

    @property
    def is_final(self) -> bool:
        return self.fate in ("done", "refused")
