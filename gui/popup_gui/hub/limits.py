"""Limits on how much of the inbox one broker, or one paired machine, can use."""

import sys
from collections import deque
from collections.abc import Collection

from popup_gui.hub.entry import Entry
from popup_gui.hub.journal import to_json
from popup_protocol.wire.messages import InteractionPayload

# Once a broker's requests use this much memory, the inbox takes no more from it until the person has answered some.
MOST_BROKER_BYTES = 32 << 20
# Beyond these limits, a paired machine's requests are refused.
MOST_PAIRED_REQUESTS = 500
_MOST_PAIRED_BYTES = 64 << 20
_MOST_PAIRED_PER_MINUTE = 1000
# A JSON object such as an option becomes a dict and a model, which take far more memory than its text.
_BYTES_PER_OBJECT = 800


def weight_of(payload: InteractionPayload) -> int:
    """Roughly the memory that a request takes. Raises ValueError if the journal could not hold it."""
    # Measure top-level strings by their length instead of encoding them, because a review can be megabytes long.
    texts = {name: value for name, value in payload.request.items() if isinstance(value, str)}
    try:
        text = to_json({**payload.plain(), "request": payload.request | dict.fromkeys(texts, "")})
    except (ValueError, RecursionError):
        raise ValueError("The request is nested too deeply for the window to keep. Flatten it.") from None
    size = len(text) + sum(map(sys.getsizeof, texts.values()))
    return size + _BYTES_PER_OBJECT * text.count('{"')


class PairedLimit:
    """Enforces the request limits of one paired machine, counting all of its brokers together."""

    def __init__(self) -> None:
        self._arrivals: deque[float] = deque(maxlen=_MOST_PAIRED_PER_MINUTE)

    def count_arrival(self, waiting: Collection[Entry], now: float) -> None:
        """Count a new request. Raises ValueError, naming the limit, if the machine may not add one now."""
        if len(waiting) >= MOST_PAIRED_REQUESTS:
            limit = f"{MOST_PAIRED_REQUESTS} waiting requests"
        elif sum(entry.weight for entry in waiting) >= _MOST_PAIRED_BYTES:
            limit = f"{_MOST_PAIRED_BYTES >> 20} MiB of waiting requests"
        elif len(self._arrivals) == _MOST_PAIRED_PER_MINUTE and abs(now - self._arrivals[0]) < 60:
            limit = f"{_MOST_PAIRED_PER_MINUTE:,} new requests a minute"
        else:
            self._arrivals.append(now)
            return
        raise ValueError(f"Nothing was shown: a paired machine is limited to {limit}. Wait before asking more.")
