"""The window's connection to the assistant's process. Sending and receiving never block the Qt thread."""

import logging

from pydantic import ValidationError
from PySide6.QtCore import QObject, QProcess, QProcessEnvironment, Signal
from PySide6.QtWidgets import QApplication

from popup_protocol.system import programs
from popup_protocol.wire.assistant import EVENTS, Order, line_of

log = logging.getLogger(__name__)


class Link(QObject):
    heard = Signal(object)
    # Emitted when the assistant's process has died. The next `send` starts a new one.
    lost = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._process: QProcess | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def send(self, order: Order) -> None:
        process = self._process or self._start()
        if process.isOpen():
            process.write(line_of(order))

    def _start(self) -> QProcess:
        # The application owns the QProcess, because deleting one kills its process and blocks the Qt thread.
        self._process = process = QProcess(QApplication.instance())
        environment = QProcessEnvironment()
        for name, value in programs.helper_environment().items():
            environment.insert(name, value)
        process.setProcessEnvironment(environment)
        process.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
        process.readyReadStandardOutput.connect(self._read)
        process.stateChanged.connect(self._follow_state)
        process.finished.connect(process.deleteLater)
        self.destroyed.connect(process.closeWriteChannel)
        program, *arguments = programs.broker_command()
        process.start(program, [*arguments, "assistant", "serve"])
        return process

    def _read(self) -> None:
        while self._process and self._process.canReadLine():
            try:
                event = EVENTS.validate_json(bytes(self._process.readLine().data()))
            except ValidationError:
                log.warning("the assistant's process sent a line that is no message")
            else:
                self.heard.emit(event)

    def _follow_state(self, state: QProcess.ProcessState) -> None:
        if state == QProcess.ProcessState.NotRunning:
            self._read()
            self._process = None
            self.lost.emit()
