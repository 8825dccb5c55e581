"""An X server with a window manager, and a person's hands and eyes on it."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from tests.harness.waiting import until


class Desktop:
    # What a program needs besides DISPLAY to find this desktop.
    variables = {}
    tells_idle_time = True
    control_key = "ctrl"

    def __init__(self, size="1600x1000", compositor=False):
        self._processes = []
        self._home = tempfile.TemporaryDirectory()
        reader, writer = os.pipe()
        server = ["Xvfb", "-displayfd", str(writer), "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
        self.display = ""
        self.start(*server, pass_fds=[writer])
        os.close(writer)
        with os.fdopen(reader) as told:
            self.display = f":{told.readline().strip()}"
        self._start_window_manager()
        if compositor:
            self.start("picom", "--backend", "xrender", "--config", "/dev/null", "--no-vsync")

    def _start_window_manager(self):
        ready = Path(self._home.name, "ready")
        self.start("openbox", "--sm-disable", "--startup", f"touch {ready}")
        until(ready.exists, "the window manager")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self._processes):
            process.terminate()
            process.wait()
        self._home.cleanup()

    @property
    def environment(self):
        own = {"PATH": os.environ["PATH"], "HOME": self._home.name, "DISPLAY": self.display, "LANG": "C.UTF-8"}
        return own | self.variables

    def start(self, *command, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": self.environment}
        self._processes.append(subprocess.Popen(command, **quiet | options))
        return self._processes[-1]

    def run(self, *command):
        done = subprocess.run(list(map(str, command)), env=self.environment, capture_output=True, timeout=60)
        return done.stdout.decode(errors="replace").strip()

    def press(self, *keys):
        self.run("xdotool", "key", "--delay", 25, *keys)

    def type(self, text):
        # xdotool types a line feed as a key that keyboards do not have, and a carriage return as Enter.
        self.run("xdotool", "type", "--delay", 12, "--", text.replace("\n", "\r"))

    def paste(self, text):
        """For text that no key has: xdotool would remap keys faster than any program can follow."""
        self.copy(text.encode())
        until(lambda: self.clipboard() == text.strip(), "the clipboard")
        self.press("ctrl+v")

    def click(self, window, x, y):
        """Negative coordinates count from the right and the bottom."""
        left, top, width, height = self.geometry(window)
        self.click_at(left + x % width, top + y % height)

    def click_at(self, x, y):
        self.run("xdotool", "mousemove", x, y, "click", 1)

    def terminal(self, log):
        """A focused xterm, whose typed lines go to the file. Returns its process and its window."""
        process = self.start("xterm", "-T", "terminal", "-e", "sh", "-c", 'exec cat > "$0"', log)
        window = until(lambda: self.run("xdotool", "search", "--onlyvisible", "--name", "^terminal$"), "the terminal")
        self.run("xdotool", "windowactivate", "--sync", window)
        return process, window

    def go_to_workspace(self, number):
        self.run("xdotool", "set_desktop", number - 1)

    def photograph(self, path):
        self.run("import", "-window", "root", path)

    def windows(self):
        """Id → title of each popup-mcp window on the screen."""
        ids = self.run("xdotool", "search", "--onlyvisible", "--class", "^popup-mcp$").split()
        return {window: self.run("xdotool", "getwindowname", window) for window in ids}

    def find(self, topic):
        return next((window for window, title in self.windows().items() if topic in title), None)

    def window(self, topic):
        return until(lambda: self.find(topic), f"a window about {topic!r}", 40)

    def active(self):
        return self.run("xdotool", "getactivewindow")

    def geometry(self, window):
        facts = self.run("xwininfo", "-id", window)
        names = ("Absolute upper-left X", "Absolute upper-left Y", "Width", "Height")
        return tuple(int(re.search(rf"{name}: +(-?\d+)", facts)[1]) for name in names)

    def copy(self, data, kind="UTF8_STRING"):
        owner = self.start("xclip", "-quiet", "-selection", "clipboard", "-t", kind, stdin=subprocess.PIPE)
        owner.stdin.write(data)
        owner.stdin.close()
        until(lambda: kind in self.clipboard("TARGETS"), "the clipboard")

    def clipboard(self, kind="UTF8_STRING"):
        return self.run("xclip", "-o", "-selection", "clipboard", "-t", kind)
