"""The `Phone` class, which the window and the CLI use to turn phone access on and to add or remove phones."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from functools import partial
from typing import Any

from popup_gui.hub.hub import Hub
from popup_gui.hub.phone.alerts import PhoneAlerts
from popup_gui.hub.phone.call import Body, Json
from popup_gui.hub.phone.calls import Calls
from popup_gui.hub.phone.devices import Devices
from popup_gui.hub.phone.pairing import Pairing
from popup_gui.hub.phone.relay import Relay
from popup_gui.hub.signals import Signal
from popup_protocol.reach.front import Reach
from popup_protocol.storage.phone import Serving, load_serving, save_serving
from popup_protocol.wire.messages import Message, Refused
from popup_protocol.wire.phone import PairingView, PhoneCommand, PhoneReply
from popup_protocol.wire.relay import Head

_STARTING = Reach(cause="starting")
# The delay before restarting a failed relay doubles from the first value up to the last. It is reset once a relay has
# run for `_LASTING_SECONDS`.
_FIRST_PAUSE_SECONDS = 0.05
_LAST_PAUSE_SECONDS = 15
_LASTING_SECONDS = 5
_PING_SECONDS = 10


class Phone:
    """The hub's phone support. Its owner calls `reload` once at the start, and `tick` after each `Hub.tick`."""

    def __init__(
        self,
        hub: Hub,
        post: Callable[[Callable[[], object]], object],
        open_window: Callable[[], object] | None = None,
        idle_seconds: Callable[[], float | None] = lambda: math.inf,
        is_main_seat: bool = True,
    ) -> None:
        """`post` runs an action on the hub's thread and then ticks the hub. Any thread may call it.

        `open_window` shows the "Add a phone" window. It is None for a headless hub, where a terminal approves phones.
        """
        self.hub = hub
        self.post = post
        self.idle_seconds = idle_seconds
        self._open_window = open_window
        self.is_main_seat = is_main_seat
        # Called after each change that the window or a phone's page shows. Posting an empty action schedules a `tick`.
        self.changed: Signal[[]] = Signal(lambda: self.calls.note_change(), lambda: post(lambda: None))
        self._lanes: dict[str, ThreadPoolExecutor] = {}
        # The address at which a phone reaches this machine, or why it cannot. None while phone access is off.
        self.reach: Reach | None = None
        self.devices = Devices(open_window is not None, hub.clocks.wall, self._devices_changed)
        reading, sending = partial(self._in_lane, "reading"), partial(self._in_lane, "sending")
        self.calls: Calls = Calls(hub, self.devices, reading, sending, self.changed)
        self.alerts = alerts = PhoneAlerts(hub, self.devices, self.tell_relay, lambda: post(self.changed))
        self.calls.handlers |= {"push": alerts.subscribe_page, "test-alert": alerts.test_page}
        self._relay: Relay | None = None
        # A relay that was told to end, and may still hold the port.
        self._ending: Relay | None = None
        self._start_at = math.inf
        self._started_at = self._ping_at = 0.0
        self._pause = _FIRST_PAUSE_SECONDS
        self._pairing_can_expire = False

    @property
    def serving(self) -> Serving | None:
        return self.devices.serving

    @property
    def pairing(self) -> PairingView | None:
        return self.calls.pairing.view if self.calls.pairing else None

    def tick(self, now: float) -> float:
        """Do the work that is due at `now` (monotonic time), and return the next deadline."""
        if now >= self._start_at and not self._ending:
            self._start(now)
        deadline = math.inf if self._ending else self._start_at
        # Ping the relay only while something needs the person, so that an idle machine is not woken.
        if self._relay and any(item.wants_person for item in self.hub.agenda()):
            if now >= self._ping_at:
                self._ping_at = now + _PING_SECONDS
                self._relay.ping()
            deadline = min(deadline, self._ping_at)
        if (pairing := self.calls.pairing) and self._pairing_can_expire:
            if pairing.state in ("open", "asking"):
                deadline = min(deadline, now + pairing.expires_at - self.hub.clocks.wall())
            else:
                self._pairing_can_expire = False
                self.changed()
        return min(deadline, self.calls.tick(now), self.alerts.tick(now, self.idle_seconds, self.calls.is_watched))

    # Turning phone access on and off.

    def turn_on(self, serving: Serving) -> None:
        """Turn phone access on and save the choice. Raises OSError if it cannot be saved."""
        save_serving(serving)
        self.reload()

    def turn_off(self) -> None:
        save_serving(None)
        self.reload()

    def reload(self) -> None:
        """Apply the saved phone settings. If the relay had failed, retry at once."""
        serving = load_serving()
        has_failed = self.reach is not None and self.reach.cause not in (None, "starting")
        if serving == self.serving and not has_failed:
            return
        self.close()
        self.devices.serving = serving
        if serving and self.is_main_seat:
            self.reach, self._start_at, self._pause = _STARTING, 0, _FIRST_PAUSE_SECONDS
        elif serving:
            self.reach = Reach(cause="other-display")
        self.changed()

    def close(self) -> None:
        if self._relay:
            self._relay.stop()
            self._ending, self._relay = self._relay, None
        self.reach, self._start_at = None, math.inf
        self.alerts.attach("")
        self.calls.pairing = None
        self.calls.forget_polls()

    # Adding and removing phones.

    def begin_pairing(self) -> None:
        """Create a pairing code, which invalidates any earlier one. Do nothing while the page has no address."""
        if self.reach and self.reach.origin:
            self.calls.pairing = Pairing(self.reach.origin, self.hub.clocks.wall)
            self._pairing_can_expire = True
            self.changed()

    def admit(self, digits: str) -> None:
        """Admit the phone that shows these digits, if it still waits. Raises OSError if it cannot be saved."""
        pairing = self.calls.pairing
        if pairing and pairing.state == "asking" and digits == pairing.digits:
            self.devices.add(pairing.name, pairing.key)
            pairing.decide(admits=True)
            self.changed()

    def decline(self) -> None:
        if self.calls.pairing:
            self.calls.pairing.decide(admits=False)
            self.changed()

    def obey(self, command: PhoneCommand) -> Message:
        """Run a phone command from the CLI.

        If the GUI has a window, commands may not pair a phone, because any local program can send a command.
        """
        window = self._open_window
        try:
            if command.action == "reload":
                self.reload()
            elif command.action == "remove" and not self.devices.remove(command.subject):
                return Refused(reason=f"no phone is called {command.subject!r}.")
            elif command.action == "pair":
                (window or self.begin_pairing)()
            elif command.action in ("admit", "decline") and window:
                return Refused(reason="only the window admits a phone.")
            elif command.action == "admit":
                self.admit(command.subject)
            elif command.action == "decline":
                self.decline()
        except OSError as error:
            return Refused(reason=str(error))
        pairing, listens = None if window else self.pairing, bool(self._relay or self._ending)
        return PhoneReply(reach=self.reach, listens=listens, has_window=bool(window), pairing=pairing)

    # Managing the relay process.

    def tell_relay(self, head: Head) -> None:
        if self._relay:
            self._relay.tell(head)

    def _start(self, now: float) -> None:
        assert self.serving
        self._start_at, self._started_at = math.inf, now
        try:
            self._relay = Relay(
                self.devices.find,
                lambda call: self.post(partial(self.calls.take, call)),
                lambda relay, head: self.post(partial(self._heard, relay, head)),
            )
        except OSError as error:
            self._start_again(Reach(cause="cannot-listen", detail=str(error)))
            return
        self.tell_relay({"type": "start", "serving": self.serving.plain()})
        self._devices_changed()

    def _heard(self, relay: Relay, head: Head) -> None:
        """Handle a frame from the relay, other than a phone's call."""
        if relay is self._relay:
            handlers = {"reach": self._reached, "delivered": self.alerts.delivered, "ended": self._ended}
            handlers[head["type"]](head)
        elif relay is self._ending and head["type"] == "ended":
            self._ending = None

    def _reached(self, head: Head) -> None:
        self.reach = Reach.model_validate(head["reach"])
        self.calls.push_key = head["push_key"]
        self.alerts.attach(self.reach.origin)
        self.changed()

    def _ended(self, head: Head) -> None:
        self._relay = None
        self.alerts.attach("")
        self.calls.forget_polls()
        if self.reach and self.reach.cause and not self.reach.origin and self.reach != _STARTING:
            self._start_again(self.reach)
        elif self._pause > 1:
            self._start_again(Reach(cause="cannot-listen", detail="Its relay keeps ending."))
        else:
            self._start_again(_STARTING)

    def _start_again(self, reach: Reach) -> None:
        now = self.hub.clocks.steady()
        has_lasted = now - self._started_at > _LASTING_SECONDS
        self._pause = _FIRST_PAUSE_SECONDS if has_lasted else min(self._pause * 2, _LAST_PAUSE_SECONDS)
        self.reach, self._start_at = reach, now + self._pause
        self.changed()

    def _devices_changed(self) -> None:
        # The relay rate-limits each paired key separately, so that strangers cannot use up a phone's quota.
        self.tell_relay({"type": "keys", "keys": [device.key for device in self.devices.usable]})
        self.changed()

    def serve_colours(self, highlight: Callable[[str, str, str], Sequence[tuple[int, int, Enum]]]) -> None:
        """Let the page ask for syntax colours. Lexing gets its own thread, because it can be slow."""

        def colours(body: Body) -> Json:
            spans = highlight(body.text, body.syntax, body.file)
            return {"spans": [(start, end, ink.name.lower()) for start, end, ink in spans]}

        lane = partial(self._in_lane, "colouring")
        self.calls.handlers["colours"] = lambda call: call.later(lane, partial(colours, call.body), lambda reply: reply)

    def _in_lane(self, lane: str, job: Callable[[], Any], done: Callable[[Callable[[], Any]], object]) -> None:
        thread = self._lanes.setdefault(lane, ThreadPoolExecutor(1, lane))
        thread.submit(job).add_done_callback(lambda future: self.post(partial(done, future.result)))
