"""The window in the corner whose dialogs need no answer, take no focus, and go by themselves."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from popup_gui.dialogs import dialog_for
from popup_gui.look.theme import font, px
from popup_gui.look.tokens import Color
from popup_gui.state.drafts.draft import Draft
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.label import Hairline, Label
from popup_gui.widgets.layout import column, discard
from popup_gui.windows.askers import asker_name
from popup_gui.windows.placer import screens
from popup_gui.windows.template import QueueWindow, Template, WindowContext
from popup_protocol.wire.messages import UiResponse

_MOST_SHOWN = 3
# The history has the older ones.
_MOST_WAITING = 20
_INSET = 16


@dataclass(frozen=True)
class Toast:
    kind: str
    draft: Draft[Any]
    context: FieldContext
    asker: str
    on_click: Callable[[], object] = lambda: None
    # The person asked for it, so it shows even under do not disturb.
    asked_for: bool = False


class _Row(QWidget):
    def __init__(self, toast: Toast, done: Callable[[], None], rearrange: Callable[[], None]) -> None:
        dialog = dialog_for(toast.kind)(toast.draft, toast.context)
        super().__init__()
        self.toast = toast
        self._done = done
        self.divider = Hairline()
        asker = Label(toast.asker, font(11), Color.SECONDARY, inset=0)
        column(self.divider, column(asker, 5, dialog, margins=(_INSET, 11, _INSET, 14)), on=self)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._timer = QTimer(self, interval=dialog.lingers_seconds * 1000)
        self._timer.timeout.connect(lambda: None if self.underMouse() else done())
        self._timer.start()
        dialog.expanded.connect(lambda: self._timer.start(dialog.lingers_seconds * 1000))
        dialog.expanded.connect(rearrange)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._done()
        self.toast.on_click()


class ToastWindow(QueueWindow):
    def __init__(self, label: str, template: Template, context: WindowContext) -> None:
        super().__init__(label, template, context)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_X11NetWmWindowTypeNotification)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self._toasts: dict[Hashable, Toast] = {}
        self._rows: dict[Hashable, _Row] = {}
        self._column = column(on=self.content)

    def refresh(self) -> None:
        for entry in self.context.inbox.queue(self.label):
            self.context.inbox.respond(entry, UiResponse(status="ok", value={}))
            asker = asker_name(entry.payload.asker.host, entry.payload.asker.project, entry.sender.machine)
            self._keep(
                (entry.sender, entry.topic),
                Toast(entry.payload.kind, entry.draft, self.context.field_context(entry), asker),
            )
        self._arrange()

    def post(self, key: Hashable, toast: Toast) -> None:
        self._keep(key, toast)
        self._arrange()

    def rebuild(self) -> None:
        while self._rows:
            discard(self._rows.popitem()[1])
        self._arrange()

    def _keep(self, key: Hashable, toast: Toast) -> None:
        self._toasts[key] = toast
        if len(self._toasts) > _MOST_WAITING:
            del self._toasts[next(key for key in self._toasts if key not in self._rows)]

    def _done(self, key: Hashable) -> None:
        self._toasts.pop(key, None)
        self._arrange()

    def _arrange(self) -> None:
        quiet = self.context.preferences.settings.do_not_disturb
        allowed = [key for key, toast in self._toasts.items() if toast.asked_for or not quiet]
        # The newest, so that a few long jobs cannot keep news from being seen.
        shown = allowed[-_MOST_SHOWN:]
        for key in [key for key, row in self._rows.items() if key not in shown or row.toast is not self._toasts[key]]:
            discard(self._rows.pop(key))
        for place, key in enumerate(shown):
            if key not in self._rows:
                self._rows[key] = _Row(self._toasts[key], partial(self._done, key), self._arrange)
                self._column.insertWidget(place, self._rows[key])
                self._rows[key].show()
            self._rows[key].divider.setVisible(place > 0)
        if shown:
            screen, width = screens()[0], px(self.template.width or 0)
            height = sum(row.heightForWidth(width - 2) for row in self._rows.values()) + 2
            self.set_panel(QRect(screen.x + screen.width - width - 28, screen.y + 28, width, height))
        self.set_topic(" · ".join(self._toasts[key].draft.request.topic for key in shown))
        self.setVisible(bool(shown))
