"""Shows toasts as native notifications, on desktops where a toast window of ours would take the focus."""

from collections.abc import Hashable
from functools import partial

from PySide6.QtCore import QObject

from popup_gui import workers
from popup_gui.hub.entry import Entry
from popup_gui.hub.notices import Notices
from popup_gui.system.notifications import notify
from popup_protocol.kinds.notice import Notice
from popup_protocol.text.visible import one_line

# A desktop notification fits about this many characters. A longer notice is also kept in full in the waiting list.
_MOST_CHARACTERS = 200
_MOST_REMEMBERED = 100


class DesktopToasts(QObject):
    def __init__(self, parent: QObject, notices: Notices) -> None:
        super().__init__(parent)
        self._notices = notices
        # The desktop's id for each toast's notification, so that an update can replace it. Only the worker uses this.
        self._ids: dict[Hashable, int] = {}

    def show(self, key: Hashable, notice: Notice, asker: str, entry: Entry | None) -> None:
        workers.run(
            partial(self._send, key, notice, asker), partial(self._sent, entry), owner=self, lane="notifications"
        )

    def _send(self, key: Hashable, notice: Notice, asker: str) -> bool:
        """Send a notice to the desktop, and return whether its whole text was shown."""
        title = one_line(" · ".join(filter(None, (notice.topic, asker))), _MOST_CHARACTERS)
        is_whole = len(notice.message) <= _MOST_CHARACTERS
        text = notice.message if is_whole else f"{notice.message[:_MOST_CHARACTERS]}…"
        if (shown_as := notify(title, text, notice.progress, self._ids.pop(key, 0))) is None:
            return False
        self._ids[key] = shown_as
        if len(self._ids) > _MOST_REMEMBERED:
            del self._ids[next(iter(self._ids))]
        return is_whole

    def _sent(self, entry: Entry | None, was_shown: bool) -> None:
        if entry:
            self._notices.settle(entry, was_shown)
