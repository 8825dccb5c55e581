"""The queue of notices to show. A notice that nobody could have seen is moved to the unread list."""

from collections.abc import Callable, Hashable

from popup_gui.hub.entry import Entry
from popup_gui.hub.unread import Unread

# If more notices than this are waiting to be shown, the oldest is moved to the unread list.
_MOST_WAITING = 20


class Notices:
    """The notices to show. A view shows those that are `waiting`, and calls `settle` when one leaves the screen."""

    def __init__(self, unread: Unread, is_quiet: Callable[[], bool], changed: Callable[[], object]) -> None:
        self._unread = unread
        self._is_quiet = is_quiet
        self._changed = changed
        # The notices that wait to be shown, oldest first. A new notice replaces an earlier one with the same key.
        self.waiting: dict[Hashable, Entry] = {}
        # The waiting notices that are also in the unread list, because Do Not Disturb kept them off the screen.
        self._listed: set[Entry] = set()
        unread.changed.connect(self._drop_those_read)

    def post(self, entry: Entry) -> None:
        self.waiting[_key_of(entry)] = entry
        if len(self.waiting) > _MOST_WAITING:
            self.settle(next(iter(self.waiting.values())), was_seen=False)
        self.list_if_quiet()
        self._changed()

    def take(self, entry: Entry) -> None:
        """Remove a notice from the queue because the caller shows it another way. Call `settle` afterwards."""
        self._listed.discard(entry)
        if self.waiting.get(_key_of(entry)) is entry:
            del self.waiting[_key_of(entry)]

    def settle(self, entry: Entry, was_seen: bool) -> None:
        """Finish showing a notice. If nobody saw it, keep it in the unread list."""
        was_listed = entry in self._listed
        self.take(entry)
        if was_seen:
            self._unread.remove([entry])
        elif not was_listed:
            self._unread.keep(entry)
        self._changed()

    def list_if_quiet(self) -> None:
        """If Do Not Disturb is on, add each waiting notice to the unread list."""
        self._listed.intersection_update(self.waiting.values())
        if self._is_quiet():
            for entry in [entry for entry in self.waiting.values() if entry not in self._listed]:
                self._unread.keep(entry)
                self._listed.add(entry)

    def _drop_those_read(self) -> None:
        for entry in list(self.waiting.values()):
            if entry in self._listed and not self._unread.has_row_for(entry):
                self.take(entry)


def _key_of(entry: Entry) -> Hashable:
    """Return the key under which a new notice replaces an old one.

    A notice from a shell is keyed by its folder instead of its broker, because each `popup-mcp notify` is a new broker.
    """
    asker = entry.payload.asker
    return entry.sender.machine, asker.project if asker.host == "Shell" else entry.sender.broker, entry.topic
