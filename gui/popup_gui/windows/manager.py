"""The window templates, and the one window made from each."""

from collections.abc import Hashable

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from popup_gui.state.inbox import Listener
from popup_gui.windows.request_window import RequestWindow
from popup_gui.windows.template import QueueWindow, Template, WindowContext
from popup_gui.windows.toast_window import Toast, ToastWindow
from popup_protocol.wire.messages import UiResponse

_Flag = Qt.WindowType

TEMPLATES = {
    "main": Template(RequestWindow, _Flag.Window | _Flag.WindowMinimizeButtonHint, resizable=True),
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
        self._context = context
        self._windows: dict[str, QueueWindow] = {}
        # A burst of changes is drawn once, and only after the brokers have had their replies.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._refresh)
        context.inbox.subscribe(Listener(queue_changed=self._soon.start))
        context.unread.subscribe(self._soon.start)
        context.preferences.changed.connect(self._soon.start)
        context.preferences.look_changed.connect(self._rebuild)

    def window(self, label: str) -> QueueWindow:
        if label not in self._windows:
            self._windows[label] = TEMPLATES[label].window(label, TEMPLATES[label], self._context)
        return self._windows[label]

    def bring_back(self) -> bool:
        return any([window.bring_back() for window in self._windows.values()])  # noqa: C419

    def post(self, key: Hashable, toast: Toast) -> None:
        window = self.window("toast")
        assert isinstance(window, ToastWindow)
        window.post(key, toast)

    def _refresh(self) -> None:
        for posted in self._context.inbox.queue("list"):
            self._context.unread.keep(posted)
            self._context.inbox.respond(posted, UiResponse(status="ok", value={}))
        for label in TEMPLATES:
            if label in self._windows or self._context.inbox.queue(label):
                self.window(label).refresh()
        self.refreshed.emit()

    def _rebuild(self) -> None:
        self._refresh()
        for window in self._windows.values():
            window.rebuild()
