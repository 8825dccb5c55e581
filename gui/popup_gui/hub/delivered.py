"""Remembers requests for a short time after their answers have been delivered."""

import math
from collections import deque
from collections.abc import Collection

from popup_gui.hub.entry import Entry, Sender

# How long to keep a delivered entry. Its broker returns the answer if the host cancelled the call at the last moment.
_KEEPS_SECONDS = 60
_MOST_ENTRIES = 50
_MOST_UIDS = 1000


class Delivered:
    """Keeps each delivered entry for a minute in case its broker hands the answer back, and then keeps only its uid."""

    def __init__(self) -> None:
        # When to forget each entry, in monotonic time. Oldest first.
        self.entries: dict[Entry, float] = {}
        self.uids: deque[str] = deque(maxlen=_MOST_UIDS)

    @property
    def next_deadline(self) -> float:
        return next(iter(self.entries.values()), math.inf)

    def add(self, entry: Entry, now: float) -> None:
        self.uids.append(entry.uid)
        if entry.draft.begun or entry.words_from_elsewhere:
            self.entries[entry] = now + _KEEPS_SECONDS

    def take_returned(self, sender: Sender, ids: Collection[str]) -> list[Entry]:
        return self._take([entry for entry in self.entries if entry.sender == sender and entry.payload.id in ids])

    def take_expired(self, now: float) -> list[Entry]:
        surplus = len(self.entries) - _MOST_ENTRIES
        return self._take([entry for at, (entry, due) in enumerate(self.entries.items()) if due <= now or at < surplus])

    def _take(self, entries: list[Entry]) -> list[Entry]:
        for entry in entries:
            del self.entries[entry]
        return entries
