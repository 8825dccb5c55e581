"""The messages between `popup-mcp phone` and the hub. None of them answers a request or replies to an agent."""

from typing import Literal

from popup_protocol.model import Model, Text
from popup_protocol.reach.front import Reach
from popup_protocol.wire.messages import Message

PairingState = Literal["open", "asking", "admitted", "declined", "expired", "guessed"]


class PairingView(Model):
    """The state of a pairing attempt, for display. `guessed` means that it was ended after five wrong codes."""

    state: PairingState
    link: Text
    # The pairing code from the URL, which the person can also type by hand.
    code: Text
    expires_at: float
    # Set once a phone has sent the code: the name that it reports, and the confirmation digits that it shows.
    name: Text = ""
    digits: Text = ""


class PhoneCommand(Message):
    """A `popup-mcp phone` command from this machine.

    A hub that has a window refuses `admit` and `decline`, and does not reveal the pairing code.
    """

    type: Literal["phone"] = "phone"
    # `reload` is sent after the stored `Serving` settings have changed.
    action: Literal["status", "reload", "remove", "pair", "admit", "decline"]
    # For `remove`, the phone's name. For `admit`, the confirmation digits that the phone shows.
    subject: Text = ""


class PhoneReply(Message):
    type: Literal["phone-reply"] = "phone-reply"
    # The page's address and status. None while phone access is off.
    reach: Reach | None = None
    # Whether a relay process is running, including one that is still shutting down.
    listens: bool = False
    has_window: bool
    pairing: PairingView | None = None
