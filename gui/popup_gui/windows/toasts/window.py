"""The corner window for toasts, which need no answer, take no focus, and disappear by themselves.

A notice that nobody could have seen stays in the list as unread.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from popup_gui import system
from popup_gui.dialogs import dialog_for
from popup_gui.hub.drafts.draft import Draft
from popup_gui.hub.entry import Entry
from popup_gui.hub.origin import Origin
from popup_gui.look import sheets
from popup_gui.look.theme import font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.askers import asker_name, project_color
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.label import Hairline, Label
from popup_gui.widgets.layout import column, discard, row
from popup_gui.windows.placer import screens
from popup_gui.windows.template import QueueWindow, Template, WindowContext
from popup_gui.windows.toasts.desktop import DesktopToasts
from popup_protocol.kinds import notice

_MOST_SHOWN = 3
_INSET = 16


@dataclass(frozen=True)
class Toast:
    draft: Draft[Any]
    # The agent that the toast is about. None for a message about popup-mcp itself.
    origin: Origin | None = None
    on_click: Callable[[], object] = lambda: None
    # True if the toast must be shown even in Do Not Disturb mode, such as one that reports a refused reply.
    asked_for: bool = False
    # The notice's inbox entry. None for a message from the GUI itself.
    entry: Entry | None = None
    # The toast is removed as soon as this returns False.
    is_news: Callable[[], bool] = lambda: True

    @property
    def asker(self) -> str:
        return asker_name(self.origin.host, self.origin.project, self.origin.machine) if self.origin else "popup-mcp"


class _Row(QWidget):
    def __init__(
        self, toast: Toast, context: FieldContext, done: Callable[[bool], None], rearrange: Callable[[], None]
    ) -> None:
        dialog = dialog_for(toast.entry.payload.kind if toast.entry else notice.KIND)(toast.draft, context)
        super().__init__()
        self.toast = toast
        self._done = done
        self.divider = Hairline()
        who = row(Label(toast.asker, font(11), Color.SECONDARY, inset=0))
        if toast.origin and toast.asker:
            who.insertWidget(0, _dot(project_color(toast.origin.project, toast.origin.machine)))
            who.setSpacing(px(5))
        column(self.divider, column(who, 5, dialog, margins=(_INSET, 11, _INSET, 14)), on=self)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._timer = QTimer(self, interval=dialog.lingers_seconds * 1000)
        self._timer.timeout.connect(self._time_is_up)
        self._timer.start()
        dialog.expanded.connect(lambda: self._timer.start(dialog.lingers_seconds * 1000))
        dialog.expanded.connect(rearrange)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._done(True)
        self.toast.on_click()

    def _time_is_up(self) -> None:
        if not self.underMouse():
            # Count the toast as seen if the person used the computer while it was shown, or if that is unknown.
            self._done((system.platform().idle_seconds() or 0) * 1000 < self._timer.interval())


def _dot(ink: Color) -> QWidget:
    dot = QWidget()
    dot.setFixedSize(px(7), px(7))
    sheets.box(dot, ink, radius=px(7) // 2)
    return dot


class ToastWindow(QueueWindow):
    def __init__(self, label: str, template: Template, context: WindowContext) -> None:
        super().__init__(label, template, context)
        self.setWindowFlags(self.windowFlags() | system.platform().toast_flags)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_X11NetWmWindowTypeNotification)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self._toasts: dict[Hashable, Toast] = {}
        self._rows: dict[Hashable, _Row] = {}
        self._more = Label("", font(11), Color.SECONDARY, inset=_INSET)
        self._footer = QWidget()
        column(Hairline(), 6, self._more, 8, on=self._footer)
        self._column = column(self._footer, on=self.content)

    def refresh(self) -> None:
        waiting = self.context.hub.notices.waiting
        self._toasts = {
            key: toast for key, toast in self._toasts.items() if (key in waiting if toast.entry else toast.is_news())
        }
        for key, entry in waiting.items():
            if key not in self._toasts or self._toasts[key].entry is not entry:
                self._toasts[key] = Toast(entry.draft, self.context.hub.origin(entry), entry=entry)
        self._arrange()

    def post(self, key: Hashable, toast: Toast) -> None:
        self._toasts[key] = toast
        self._arrange()

    def rebuild(self) -> None:
        while self._rows:
            discard(self._rows.popitem()[1])
        self._arrange()

    @cached_property
    def _desktop_toasts(self) -> DesktopToasts:
        return DesktopToasts(self, self.context.hub.notices)

    def _done(self, key: Hashable, was_seen: bool) -> None:
        toast = self._toasts.pop(key, None)
        if toast and toast.entry:
            self.context.hub.notices.settle(toast.entry, was_seen)
        self._arrange()

    def _arrange(self) -> None:
        quiet = self.context.preferences.settings.do_not_disturb
        allowed = [key for key, toast in self._toasts.items() if toast.asked_for or not quiet]
        if not system.platform().can_show_toasts:
            for key in allowed:
                toast = self._toasts.pop(key)
                if toast.entry:
                    self.context.hub.notices.take(toast.entry)
                self._desktop_toasts.show(key, toast.draft.request, toast.asker, toast.entry)
            return
        # Show the newest toasts, so that a few long-running progress toasts cannot hide later ones.
        shown = allowed[-_MOST_SHOWN:]
        for key in [key for key, old in self._rows.items() if key not in shown or old.toast is not self._toasts[key]]:
            discard(self._rows.pop(key))
        for place, key in enumerate(shown):
            if key not in self._rows:
                toast = self._toasts[key]
                context = self.context.field_context(toast.entry)
                self._rows[key] = _Row(toast, context, partial(self._done, key), self._arrange)
                self._column.insertWidget(place, self._rows[key])
                self._rows[key].show()
            self._rows[key].divider.setVisible(place > 0)
        tr, more = self.context.preferences.tr_own, len(allowed) - len(shown)
        self._more.setText(tr("{count} more waiting").format(count=more))
        self._footer.setVisible(more > 0)
        if shown:
            screen, width = screens()[0], px(self.template.width or 0)
            height = sum(one.heightForWidth(width - 2) for one in self._rows.values()) + 2
            height += self._footer.sizeHint().height() if more else 0
            self.set_panel(QRect(screen.x() + screen.width() - width - 28, screen.y() + 28, width, height))
        self.set_topic(" · ".join(self._toasts[key].draft.request.topic for key in shown))
        self.setVisible(bool(shown))
