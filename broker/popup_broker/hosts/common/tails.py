"""Tails a host's session log, to learn about events that its hooks do not report."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from popup_broker.hosts.common.events import Event, text_of
from popup_broker.link.board import LiveSession
from popup_broker.link.loop import Loop

# The type of the synthetic record that is emitted when a host truncates or rewrites the end of its log.
REWOUND = "popup.rewound"

_LOOK_SECONDS = 0.25
# Keep polling this long after a hook runs, because the host may write the matching log record later.
_LAG_SECONDS = 3
_MOST_OLD_BYTES = 1 << 20
_ANCHOR_BYTES = 256


def time_of(record: Event, otherwise: float = 0) -> float:
    """Convert a record's `timestamp`, given in ISO 8601 or in milliseconds, to seconds since 1970."""
    if isinstance(stamp := record.get("timestamp"), int | float):
        return stamp / 1000
    with suppress(ValueError):
        return datetime.fromisoformat(text_of(record, "timestamp")).timestamp()
    return otherwise


class Tail:
    """Polls a JSON Lines log during a turn, and calls `take` with each record that is not older than `since`."""

    def __init__(
        self, loop: Loop, session: LiveSession, path: Path, since: float, take: Callable[[Event], None]
    ) -> None:
        self.path, self.since = path, since
        # An extra check that the owner can set. It runs after each poll of the log.
        self.also: Callable[[], object] = lambda: None
        self._loop, self._session, self._take = loop, session, take
        # The offset at which reading resumes, and the bytes before it. If those change, the log was rewritten.
        self._end: int | None = None
        self._anchor = b""
        self._woken_at = 0.0

    def wake(self) -> None:
        self._woken_at = time.monotonic()
        self._loop.later_once(_LOOK_SECONDS, self._look)

    def catch_up(self) -> None:
        for line in self._new_lines():
            # Skip a line that is incomplete or has an unknown format, and carry on with the next.
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                record = json.loads(line)
                if record.get("type") == REWOUND or time_of(record) >= self.since:
                    self._take(record)

    def _look(self) -> None:
        if self._session.report.state == "ended":
            return
        self.catch_up()
        if self._session.is_in_turn or time.monotonic() - self._woken_at < _LAG_SECONDS:
            self._loop.later_once(_LOOK_SECONDS, self._look)
            self.also()

    def _new_lines(self) -> list[bytes]:
        try:
            with self.path.open("rb") as file:
                size = file.seek(0, 2)
                start = max(0, size - _MOST_OLD_BYTES) if self._end is None else self._end
                file.seek(start - len(self._anchor))
                if file.read(len(self._anchor)) != self._anchor:
                    self._end, self._anchor = size, b""
                    return [json.dumps({"type": REWOUND}).encode()]
                data = file.read()
        except OSError:
            return []
        data = data[: data.rfind(b"\n") + 1]
        self._end, self._anchor = start + len(data), (self._anchor + data[-_ANCHOR_BYTES:])[-_ANCHOR_BYTES:]
        return data.splitlines()
