"""Defines the window templates, and manages the one window that is created from each template."""

from collections.abc import Hashable
from typing import cast

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from popup_gui.windows.request.window import RequestWindow
from popup_gui.windows.template import QueueWindow, Template, WindowContext
from popup_gui.windows.toasts.turns import TurnToasts
from popup_gui.windows.toasts.window import Toast, ToastWindow

_Flag = Qt.WindowType
_HEAVY_BYTES = 2 << 20
_PAUSE_MS = 5

TEMPLATES = {
    "main": Template(RequestWindow, _Flag.Window | _Flag.WindowMinMaxButtonsHint, resizable=True),
    "toast": Template(
        ToastWindow,
        _Flag.Tool | _Flag.WindowStaysOnTopHint | _Flag.WindowDoesNotAcceptFocus,
        resizable=False,
        width=360,
    ),
}


class WindowManager(QObject):
    refreshed = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self.context = context
        self._windows: dict[str, QueueWindow] = {}
        # Defer the refresh, so that replies to brokers go out first and a burst of changes is drawn only once.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._refresh_after_input)
        self._paused_for = ""
        context.hub.changed.connect(self._soon.start)
        context.preferences.look_changed.connect(self._rebuild)
        TurnToasts(self, context, self._request_window, self.post)

    def window(self, label: str) -> QueueWindow:
        if label not in self._windows:
            self._windows[label] = TEMPLATES[label].window(label, TEMPLATES[label], self.context)
            self._windows[label].needs_refresh.connect(self._soon.start)
        return self._windows[label]

    def bring_back(self) -> bool:
        self.context.hub.unread.restore()
        return self._request_window().bring_back()

    def post(self, key: Hashable, toast: Toast) -> None:
        cast(ToastWindow, self.window("toast")).post(key, toast)

    def _request_window(self) -> RequestWindow:
        return cast(RequestWindow, self.window("main"))

    def _refresh_after_input(self) -> None:
        """Refresh the windows. If a very large request has just arrived, pause first to let Qt handle pending input."""
        newest = self.context.hub.inbox.entries[-1:]
        if newest and newest[0].weight > _HEAVY_BYTES and newest[0].uid != self._paused_for:
            self._paused_for = newest[0].uid
            QTimer.singleShot(_PAUSE_MS, self, self._soon.start)
        else:
            self._refresh()

    def _refresh(self) -> None:
        hub = self.context.hub
        # A live session also needs the request window, because that window owns the hotkey that opens the session.
        has_rows = hub.inbox.queue("main") or any(session.is_live for session in hub.sessions)
        for label, has_content in (("main", has_rows), ("toast", hub.notices.waiting)):
            if has_content or label in self._windows:
                self.window(label).refresh()
        self.refreshed.emit()

    def _rebuild(self) -> None:
        self._refresh()
        for window in self._windows.values():
            window.rebuild()
