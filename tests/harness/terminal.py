"""A program in a terminal of its own, with a person who reads it and types in it."""

import shlex
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.harness.machine import kill
from tests.harness.waiting import until


class Terminal:
    def __init__(self, machine, *command):
        self._machine = machine
        # Not in the machine's home, whose path can be too long for a socket.
        self._folder = tempfile.TemporaryDirectory()
        self._tmux("-f", "/dev/null", "new", "-d", "-x", 140, "-y", 50, f"exec {shlex.join(map(str, command))}")
        self.process = psutil.Process(int(self._tmux("display", "-p", "#{pane_pid}")))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        print(self.text())
        with suppress(psutil.NoSuchProcess):
            for process in [self.process, *self.process.children(recursive=True)]:
                kill(process)
        self._tmux("kill-server")
        self._folder.cleanup()

    def text(self):
        return self._tmux("capture-pane", "-p", "-J")

    def shows(self, words, seconds=60):
        until(lambda: words in self.text(), f"the terminal to show {words!r}", seconds)

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def say(self, words):
        """Types a message and sends it. A host takes an Enter that follows text at once for part of a paste."""
        self._tmux("send-keys", "-l", words)
        self.shows(words)
        time.sleep(0.4)
        self.press("Enter")

    def _tmux(self, *arguments):
        command = ["tmux", "-u", "-S", str(Path(self._folder.name, "socket")), *map(str, arguments)]
        options = {"env": self._machine.environment, "cwd": self._machine.project, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=30, **options).stdout
