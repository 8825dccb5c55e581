"""Authorises messages: the local key may send anything, and a paired key only messages about its own machine."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

from popup_gui.hub.hub import Hub
from popup_gui.hub.inbox import Drafts
from popup_gui.hub.read_ahead import is_slow_to_read
from popup_gui.hub.transport import Route, Transport
from popup_protocol.wire import messages
from popup_protocol.wire.messages import Command, Done, Message, Refused, Sync, Watch
from popup_protocol.wire.phone import PhoneCommand
from popup_protocol.wire.sessions import LinkSync, ListAgents

log = logging.getLogger(__name__)

Order = Literal["show", "quit", "retire", "retire-if-idle", "check-settings"]

_REVOKED = Refused(
    reason="this machine is no longer paired. Run `popup-mcp pair NAME` on the desktop and `popup-mcp connect` here."
)


@dataclass
class Switchboard:
    """Checks the key of each message, and passes the message on to the exchange or the application."""

    hub: Hub
    transport: Transport
    local_key: str
    # Returns the key of each paired machine, by its name.
    paired_machines: Callable[[], Mapping[str, str]]
    # Makes the drafts for a sync on another thread, and passes them to the callback on this one.
    read_ahead: Callable[[Sync, Callable[[Drafts], None]], object]
    # Handles a command such as "show", and returns whether it will be carried out.
    on_order: Callable[[Order], bool]
    # Called with the asking machine's name before new requests are admitted.
    before_arrival: Callable[[str], None]
    on_phone: Callable[[PhoneCommand], Message] | None = None
    # Returns the refusal to send to a broker if there is no window or phone to show its request, or else None.
    why_nobody_sees: Callable[[], Refused | None] = lambda: None

    def admits(self, key: str) -> bool:
        return self._machine_of(key) is not None

    def _machine_of(self, key: str) -> str | None:
        if key == self.local_key:
            return ""
        try:
            # Read each time, so that a revoked key stops working with its next message.
            return next((name for name, listed in self.paired_machines().items() if listed == key), None)
        except OSError as error:
            log.warning("could not read the pairings: %s", error)
            return None

    def handle(self, key: str, route: Route, message: Message, drafts: Drafts | None = None) -> None:
        machine = self._machine_of(key)
        if machine is None:
            self._drop_revoked()
            self.transport.send(route, _REVOKED)
        elif refusal := messages.version_refusal(message, is_paired=bool(machine)) or self._unseen(message):
            self.transport.send(route, refusal)
        elif isinstance(message, Sync) and drafts is None and is_slow_to_read(message):
            # If the broker syncs again meanwhile, the exchange ignores this sync because of its lower serial.
            self.read_ahead(message, partial(self.handle, key, route, message))
        elif isinstance(message, Sync):
            if message.new:
                self.before_arrival(machine)
            self.hub.exchange.sync(machine, route, message, drafts, key)
        elif isinstance(message, LinkSync):
            self.hub.links.sync(machine, key, route, message)
        elif isinstance(message, ListAgents):
            self.transport.send(route, self.hub.agents(machine))
        elif machine:
            self.transport.send(route, Refused(reason="a paired machine can only ask."))
        elif isinstance(message, Watch):
            self.hub.tracer.watch(route, message)
        elif isinstance(message, PhoneCommand) and self.on_phone:
            self.transport.send(route, self.on_phone(message))
        elif isinstance(message, Command) and self._obey(message):
            self.transport.send(route, Done())
        else:
            self.transport.send(route, Refused(reason="the window does not do that now."))

    def _unseen(self, message: Message) -> Refused | None:
        return self.why_nobody_sees() if isinstance(message, Sync) and message.want else None

    def _obey(self, command: Command) -> bool:
        if command.name == "check-pairings":
            self._drop_revoked()
        elif command.name != "ping":
            return self.on_order(command.name)
        return True

    def _drop_revoked(self) -> None:
        self.hub.exchange.drop_revoked(self.admits, _REVOKED)
        self.hub.links.drop_revoked(self.admits)
