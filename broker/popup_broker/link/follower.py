"""The base class for the host-specific part of a link. Each host's module has a subclass."""

import json
import sys
from collections.abc import Mapping
from typing import Any

from popup_broker.link.board import Board, LiveSession
from popup_broker.link.loop import Loop
from popup_protocol.sessions.report import SessionReport

Event = Mapping[str, Any]


class Follower:
    """Turns one host's events into the states of its sessions, and carries the person's orders to the host.

    Every method runs on the link's event loop, and must not block it. Report an order's outcome with `board.settle`,
    either at once or when the host confirms it.
    """

    def __init__(self, board: Board, loop: Loop, is_attached: bool) -> None:
        self.board = board
        self.loop = loop
        # True if our script inside the host (a mod, plugin or extension) started this link and reads its stdout.
        self.is_attached = is_attached

    def start(self) -> None:
        """Called once, before the first event."""

    def inherit(self, report: SessionReport) -> None:
        """Take over a session from the link that this one replaces. Called after `start`, once for each session."""

    def on_event(self, event: Event, at: float) -> None:
        """Handle a host's event. `at` is when its hook started, for ordering events that arrive out of order."""
        raise NotImplementedError

    def reply(self, session: LiveSession, order_id: str, text: str) -> None:
        """Send `text` to the agent as the user's message. Report `done` only once the host has accepted it."""
        self.board.settle(order_id, "refused", "no-route")

    def stop(self, session: LiveSession, order_id: str) -> None:
        """Interrupt the session's turn, and end any command that it is running."""
        self.board.settle(order_id, "refused", "no-route")

    def on_input_closed(self) -> None:
        """Called when stdin closes, if the host's mod, plugin or extension started this link."""

    def close(self) -> None:
        """Called once, when the link ends."""

    def expects_session(self) -> bool:
        """Whether a session can come back without running a hook, so that the link must stay although it is empty."""
        return False

    def await_successor(self) -> int | None:
        """Return the pid of any process that replaces the host. This may block, because the event loop has ended."""
        return None

    def tell_host(self, message: Event) -> None:
        """Write one JSON line for the mod, plugin or extension that started this link."""
        sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
        sys.stdout.buffer.flush()
