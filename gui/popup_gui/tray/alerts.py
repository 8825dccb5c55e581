"""Alerts the person when a request arrives or is left waiting, and when the GUI itself has something to report."""

import math
import time
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from popup_gui import system
from popup_gui.config.preferences import Preferences
from popup_gui.hub.drafts.draft import Draft
from popup_gui.hub.inbox import Inbox
from popup_gui.tray.tray import Tray
from popup_gui.windows.manager import WindowManager
from popup_gui.windows.toasts.window import Toast
from popup_protocol.kinds import notice
from popup_protocol.text.visible import one_line

_LONGEST_TIMER_SECONDS = 86400


class Alerts(QObject):
    """Alerts the person with a sound, a notification or a toast. `Attention` decides when an alert is due."""

    def __init__(self, inbox: Inbox, preferences: Preferences, windows: WindowManager, tray: Tray) -> None:
        super().__init__()
        self._inbox = inbox
        self._preferences = preferences
        self._windows = windows
        self._tray = tray
        self._recovery = windows.context.hub.recovery
        self._attention = windows.context.attention
        # Set if the person asked for the window just after a restart, before any request had been restored.
        self._owes_window = False
        self._reminder = QTimer(self, singleShot=True)
        self._reminder.timeout.connect(self._alert_if_due)
        windows.refreshed.connect(self._alert_if_due)
        windows.refreshed.connect(self._show_if_owed)
        preferences.problem_found.connect(self.report_settings_problem)

    def person_is_here(self) -> None:
        self._attention.person_is_here(time.monotonic())

    def report_settings_problem(self, problem: str) -> None:
        tr = self._preferences.tr_own
        self.say(tr("The settings file has a problem"), problem, self._tray.open_settings, "warning")

    def show_requests(self) -> None:
        """Bring up the window. Just after a restart, wait until the saved requests are restored."""
        self._owes_window = not self._windows.bring_back() and self._inbox.is_restoring

    def _show_if_owed(self) -> None:
        if self._owes_window:
            self.show_requests()

    def _alert_if_due(self) -> None:
        settings, now = self._preferences.settings, time.monotonic()
        remind_seconds = settings.remind_minutes * 60
        focused = self._recovery.on_screen if settings.take_focus else None
        alert = self._attention.due_alert(now, remind_seconds, focused)
        if (due := self._attention.next_reminder(remind_seconds)) == math.inf:
            self._reminder.stop()
        else:
            self._reminder.start(math.ceil(max(0, min(due - now, _LONGEST_TIMER_SECONDS)) * 1000))
        if alert is None:
            return
        if settings.sound:
            system.play_sound()
        tr, topic = self._preferences.tr_own, one_line(alert.entry.topic, 80)
        if alert.is_reminder:
            QApplication.alert(self._windows.window(alert.entry.tool.window))
            if not self._tray.notify(topic, text := tr("An agent is still waiting for your answer.")):
                self.say(topic, text, self._windows.bring_back)
        elif alert.entry is not focused:
            self._tray.notify(topic, tr("An agent is waiting for your answer."))

    def say(self, topic: str, text: str, on_click: Callable[[], object], level: notice.Level = "info") -> None:
        draft = Draft(notice.Notice(topic=topic, message=text, level=level))
        self._windows.post(topic, Toast(draft, on_click=on_click, asked_for=True))
