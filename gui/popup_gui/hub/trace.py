"""The trace that `popup-mcp-gui --attach` prints. It quotes questions, so it is produced only while someone watches."""

from collections import deque
from collections.abc import Callable
from datetime import datetime

from popup_gui.hub.transport import Route, Transport
from popup_protocol.text.visible import visible
from popup_protocol.wire.messages import Trace, Watch


class Tracer:
    """Sends trace lines to each attached terminal, and to `echo` if the GUI runs in the foreground."""

    def __init__(self, transport: Transport, echo: Callable[[str], None] | None = None) -> None:
        self._transport = transport
        self._echo = echo
        self._lines: deque[str] = deque(maxlen=1000)
        self._count = 0
        # For each attached terminal: its reply address, and how many lines it has seen. The count is None while the
        # terminal has no poll waiting for a reply.
        self._watchers: dict[bytes, tuple[Route, int | None]] = {}

    @property
    def is_on(self) -> bool:
        return bool(self._echo or self._watchers)

    def watch(self, route: Route, watch: Watch) -> None:
        self._watchers[route[0]] = (route, watch.after)
        if watch.after != self._count:
            self._tell(route, self._count if watch.after is None else watch.after)

    def say(self, text: str) -> None:
        if not self.is_on:
            return
        line = f"{datetime.now().time().isoformat('milliseconds')} {visible(text)}".replace("\n", " ")
        if self._echo:
            self._echo(line)
        self._lines.append(line)
        self._count += 1
        for route, seen in list(self._watchers.values()):
            if not self._transport.is_connected(route):
                del self._watchers[route[0]]
            elif seen is not None:
                self._tell(route, seen)
        if not self._watchers:
            self._lines.clear()

    def _tell(self, route: Route, seen: int) -> None:
        missed = self._count - seen
        self._watchers[route[0]] = (route, None)
        self._transport.send(route, Trace(lines=tuple(self._lines)[-missed:] if missed > 0 else (), last=self._count))
