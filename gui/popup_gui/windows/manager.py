"""The window templates, and the one window made from each."""

from collections.abc import Hashable

from pydantic import ValidationError
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from popup_gui.dialogs import DIALOGS
from popup_gui.state.drafts.draft import Draft
from popup_gui.windows.request_window import RequestWindow
from popup_gui.windows.template import QueueWindow, Template, WindowContext
from popup_gui.windows.toast_window import Toast, ToastWindow
from popup_protocol.model import explain
from popup_protocol.tools.arguments import ToolRequest
from popup_protocol.wire.messages import InteractionPayload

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


def admit(payload: InteractionPayload) -> tuple[str, Draft[ToolRequest]]:
    dialog = DIALOGS.get(payload.kind)
    if dialog is None:
        raise ValueError(f"The window has no dialog for {payload.kind[:80]!r}. Upgrade popup-mcp on the desktop.")
    label = payload.ui_hints.window or dialog.windows[0]
    if label not in dialog.windows:
        raise ValueError(f"uiHints.window is {label[:80]!r}, but {dialog.kind} shows in: {', '.join(dialog.windows)}.")
    try:
        return label, dialog.draft_type(dialog.request_type.model_validate(payload.request))
    except ValidationError as error:
        raise ValueError(f"The window could not read the request. {explain(error)}.") from None


class WindowManager(QObject):
    refreshed = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context = context
        self._windows: dict[str, QueueWindow] = {}
        # A burst of changes is drawn once, and only after the brokers have had their replies.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._refresh)
        context.inbox.on_queue_change = self._soon.start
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
        for label in TEMPLATES:
            if label in self._windows or self._context.inbox.queue(label):
                self.window(label).refresh()
        self.refreshed.emit()

    def _rebuild(self) -> None:
        self._refresh()
        for window in self._windows.values():
            window.rebuild()
