"""State shared by the phone's setup windows. It outlives them, so a test continues after the settings are closed."""

from typing import Any

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment, QTimer, Signal

from popup_gui.config.preferences import Preferences
from popup_gui.hub.entry import WINDOW, Entry, Submission
from popup_gui.hub.phone.phone import Phone
from popup_gui.windows.phone.add_window import AddPhoneWindow
from popup_protocol.storage.history import Outcome
from popup_protocol.system import programs

_TEST_SECONDS = 300


class PhoneDesk(QObject):
    changed = Signal()

    def __init__(self, phone: Phone, preferences: Preferences) -> None:
        super().__init__()
        self.phone = phone
        self.preferences = preferences
        self.add_window: AddPhoneWindow | None = None
        # The form's current values. They are kept here because the settings' widgets are often rebuilt.
        self.form: dict[str, Any] = {"front": "tailscale", "funnel": False, "service": ""}
        # The test request's status text, and whether it succeeded.
        self.test_result = "", False
        self._test: QProcess | None = None
        self._test_topic = ""
        self._waiting = self.test_result
        # Defer updates, because a widget must not be rebuilt inside its own click handler.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.changed)
        self._soon.timeout.connect(lambda: self.add_window and self.add_window.follow())
        phone.changed.connect(self._soon.start)
        phone.hub.inbox.ended.connect(self._request_ended)

    def add_phone(self) -> None:
        if self.add_window is None:
            self.add_window = AddPhoneWindow(self.phone, self.preferences.tr_own)
            self.add_window.closed.connect(lambda: setattr(self, "add_window", None))
        self.add_window.present()

    def send_test_request(self) -> None:
        """Send a test request by running the real command, so that the test covers the whole path."""
        if self._test:
            return
        tr = self.preferences.tr_own
        self._test_topic = tr("Test from the settings")
        question = [tr("Can you read this on the phone?"), tr("Yes"), tr("No"), "--strict"]
        program, *start = programs.windowless(programs.broker_command())
        environment = QProcessEnvironment()
        for name, value in programs.helper_environment().items():
            environment.insert(name, value)
        self._test = process = QProcess(self)
        process.setProcessEnvironment(environment)
        process.finished.connect(self._test_ended)
        process.errorOccurred.connect(self._test_ended)
        self._waiting = tr("The test request is waiting. Answer it on the phone."), False
        self.test_result = self._waiting
        flags = "--topic", self._test_topic, f"--ui-timeout-seconds={_TEST_SECONDS}"
        process.start(program, [*start, "ask", *question, *flags])
        self._soon.start()

    def _request_ended(self, entry: Entry, outcome: Outcome, submission: Submission | None) -> None:
        if self._test and submission and entry.topic == self._test_topic:
            tr = self.preferences.tr_own
            if submission.by == WINDOW:
                self.test_result = tr("That was answered at the desk. Send another, and answer it on the phone."), False
            else:
                self.test_result = tr("It works: “{name}” answered.").format(name=submission.by), True
            self._soon.start()

    def _test_ended(self) -> None:
        if process := self._test:
            tr = self.preferences.tr_own
            if self.test_result == self._waiting:
                said = bytes(process.readAllStandardError().data()).decode(errors="replace")
                self.test_result = f"{tr('The test request got no answer.')} {said}".strip(), False
            self._test = None
            process.deleteLater()
            self._soon.start()
