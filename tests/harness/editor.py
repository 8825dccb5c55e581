"""The other program, in which the person is working. It is the same on every system, and reports what it gets."""

import json
import subprocess
import sys
import threading

import psutil

from tests.harness.waiting import until

TITLE = "editor"


class Editor:
    def __init__(self, environment):
        self.text, self.has_focus = "", False
        command = [sys.executable, "-m", __name__]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(command, env=environment, **pipes)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        from tests.harness.machine import kill  # The editor's own process starts faster without it.

        for child in psutil.Process(self._process.pid).children(recursive=True):
            kill(child)
        self._process.kill()
        self._process.wait()
        self._reader.join()
        self._process.stdin.close()
        self._process.stdout.close()

    def run(self, command, environment):
        """Starts a command as the editor's child, as its built-in terminal would."""
        self._process.stdin.write(json.dumps([list(map(str, command)), environment]).encode() + b"\n")
        self._process.stdin.flush()

    def wait_for_focus(self):
        until(lambda: self.has_focus, "the editor to have the focus", 40)

    def _read(self):
        for line in self._process.stdout:
            self.text, self.has_focus = json.loads(line)


def _run_commands():
    for line in sys.stdin:
        command, environment = json.loads(line)
        subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


def main():
    from PySide6.QtWidgets import QApplication, QPlainTextEdit

    def report(*_):
        print(json.dumps([field.toPlainText(), application.focusWindow() is not None]), flush=True)

    application = QApplication([TITLE])
    application.setCursorFlashTime(0)
    field = QPlainTextEdit(windowTitle=TITLE)
    field.textChanged.connect(report)
    application.focusWindowChanged.connect(report)
    field.setGeometry(40, 60, 1000, 700)
    field.show()
    field.activateWindow()
    threading.Thread(target=_run_commands, daemon=True).start()
    application.exec()


if __name__ == "__main__":
    main()
