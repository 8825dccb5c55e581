"""Routes to a local or a paired GUI, and the error that each reports when it cannot be reached."""

import time
from abc import ABC, abstractmethod
from collections import Counter

from popup_broker.bus import launcher
from popup_broker.bus.ui_bus import NoWindow, UiBus
from popup_protocol.discovery.access import Address
from popup_protocol.discovery.seats import Endpoint
from popup_protocol.kinds.tool import Failure


class Route(ABC):
    """How to reach one GUI and recover from failures. Any method may raise Failure to fail all unanswered requests."""

    # How many seconds the GUI may go without replying before `silent` is called.
    patience = 30.0

    @abstractmethod
    def find(self, may_start: bool) -> Address | None: ...

    def not_reached_yet(self) -> None:  # noqa: B027
        """Called repeatedly until the GUI's first reply on the current connection."""

    def worked(self) -> None:  # noqa: B027
        """Called when the connection has carried an answer, or has lasted for a few seconds."""

    @abstractmethod
    def lost(self, key_refused: bool) -> float:
        """Called when the connection drops. Returns the seconds to wait before trying again."""

    @abstractmethod
    def silent(self) -> None: ...


class LocalRoute(Route):
    """The route to this machine's GUI, which is started when it is missing and killed when it hangs."""

    # Give up after this many GUI crashes. The GUI normally drops a request that keeps crashing it, but only if it
    # can save its count of crashes to disk.
    _MOST_GUIS = 12
    # Give up after losing the connection to one GUI process this many times.
    _MOST_TRIES_PER_GUI = 25

    def __init__(self) -> None:
        self._endpoint: Endpoint | None = None
        self._losses: Counter[int] = Counter()

    def find(self, may_start: bool) -> Address | None:
        try:
            self._endpoint = launcher.ensure_gui() if may_start else launcher.running_gui()
        except launcher.CannotStart as error:
            raise NoWindow(f"No window can be shown: {error}.") from None
        return self._endpoint.address if self._endpoint else None

    def worked(self) -> None:
        self._losses.clear()

    def lost(self, key_refused: bool) -> float:
        self._losses[self._endpoint.pid if self._endpoint else 0] += 1
        if len(self._losses) >= self._MOST_GUIS or max(self._losses.values()) >= self._MOST_TRIES_PER_GUI:
            self._losses.clear()
            raise Failure("The popup-mcp window keeps crashing or dropping the connection. Run `popup-mcp doctor`.")
        return min(0.5, 0.03 * self._losses.total())

    def silent(self) -> None:
        if self._endpoint and not launcher.kill_gui(self._endpoint):
            raise Failure(f"The popup-mcp window is hung and could not be ended. End process {self._endpoint.pid}.")


class PairedRoute(Route):
    """The route to a paired desktop.

    If the tunnel drops, a request that the desktop has already received keeps waiting. Any other request fails soon.
    """

    _REACH_SECONDS = 6

    def __init__(self, address: Address, bus: UiBus) -> None:
        self._address = address
        self._bus = bus

    def find(self, may_start: bool) -> Address:
        return self._address

    def not_reached_yet(self) -> None:
        port = self._address.port
        for request in self._bus.unsettled():
            if not request.reached_gui and time.time() - request.opened_at > self._REACH_SECONDS:
                message = (
                    f"The paired desktop cannot be reached through port {port}. On the desktop, start popup-mcp-gui "
                    f"and open the tunnel: ssh -R {port}:127.0.0.1:{port} THIS_MACHINE"
                )
                self._bus.fail(request, Failure(message))

    def lost(self, key_refused: bool) -> float:
        if key_refused:
            raise Failure(
                "The desktop refused this machine's key, so it is no longer paired. Run `popup-mcp pair NAME` "
                "there and `popup-mcp connect` here."
            )
        return 0.4

    def silent(self) -> None:
        # Wait longer next time, because the delay may come from a large attachment on a slow connection.
        self.patience = min(600, self.patience * 2)
