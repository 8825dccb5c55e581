"""The worst requests within the limits, and how long each holds up the GUI. `make bench` runs this.

While one is shown and read, a second client pings the GUI without a pause. A ping waits on the Qt thread just as a
key or another agent would, so the slowest ping is the longest stall. The Qt thread's processor time during a ping is
given too, because it does not depend on what else the machine is doing.
"""

import random
import struct
import threading
import time
import zlib
from contextlib import contextmanager
from pathlib import Path

from popup_protocol.discovery.seats import Endpoint
from popup_protocol.kinds.questionnaire import MOST_OPTIONS, MOST_QUESTIONS
from popup_protocol.wire.client import client_socket
from popup_protocol.wire.codec import encode
from popup_protocol.wire.messages import Command
from tests.harness.waiting import until

BYTES = 1_000_000


def repeated(piece, before="", size=BYTES):
    """As often as fits in the limit on arguments, once it is JSON."""
    return before + piece * (size // (len(piece.encode()) + sum(map(piece.count, '\n"\\'))))


def confirming(**fields):
    return "confirm-action", {"title": "Go?", "message": "Now.", **fields}


def asking(*questions):
    return "ask-user-question", {"questions": questions}


def shapes(size=BYTES):
    def details(piece, before=""):
        return confirming(details=repeated(piece, before, size))

    words, third = repeated("word ", size=size), repeated("word ", size=size // 4)
    scripts = "".join(chr(point) for point in range(0x100, 0x1F000, 37) if not 0xD800 <= point < 0xE000)
    return {
        "a short list, for comparison": confirming(details="- one\n- two"),
        "a list": details("- item\n"),
        "a nested list": details("".join("  " * depth + "- **a** `b`\n" for depth in range(7))),
        "one long reference link, used throughout": details("[a] ", "[a]: https://example.com/" + "x" * 7000 + "\n\n"),
        "opening brackets": details("["),
        "emphasis": details("*a* "),
        "unclosed emphasis": details("**a _b "),
        "code spans": details("`a` "),
        "a table": details("| a | b | c |\n", "| x | y | z |\n|---|---|---|\n"),
        "a wide table": details("|a" * 16 + "|\n", "|x" * 16 + "|\n" + "|-" * 16 + "|\n"),
        "many tables": details("|a|\n|-|\n\n"),
        "many code blocks": details("```python\nx = 1\n```\n"),
        "one code block": details("x = f(1, 'a') + 2\n", "```python\n"),
        "code on which a lexer is slow": details("a ", "```java\n"),
        "a diff": details("+a\n", "@@ -1 +1 @@\n"),
        "line breaks": details("\n"),
        "invisible characters": details("\x7fa"),
        "combining marks": confirming(message=repeated("\u0301", "a", size)),
        "right-to-left paths": details("/א"),
        "Chinese and emoji": details("数据😀"),
        "every script": confirming(message=repeated(scripts, size=size)),
        "a title": confirming(title=words),
        "a topic and buttons": confirming(topic=third, confirmLabel=third, cancelLabel=third),
        "long options": asking(
            {"question": third, "options": [{"label": third[:9000], "description": third[:9000]}] * 9}
        ),
        "the most options": asking({"question": "Which?", "options": list(range(MOST_OPTIONS * size // BYTES))}),
        "the most questions": asking(
            *[{"question": "Which?", "options": list("abcd")}] * (MOST_QUESTIONS * size // BYTES)
        ),
    }


class Pinger:
    def __init__(self, machine):
        self._gui = machine.gui()
        self._address = Endpoint.model_validate_json(machine.read("run/endpoint.json")).address
        self._stop = threading.Event()
        self.wait_ms = self.work_ms = self.all_work_ms = 0

    def _work(self):
        return int(Path(f"/proc/{self._gui.pid}/schedstat").read_text().split()[0]) / 1e6

    def _ping(self):
        with client_socket(self._address) as socket:
            socket.connect(self._address.url)
            first = self._work()
            while not self._stop.wait(0.002):
                began, worked = time.perf_counter(), self._work()
                socket.send(encode(Command(name="ping")))
                socket.poll(60_000) and socket.recv()
                self.wait_ms = max(self.wait_ms, 1000 * (time.perf_counter() - began))
                self.work_ms = max(self.work_ms, self._work() - worked)
            self.all_work_ms = self._work() - first

    @contextmanager
    def running(self):
        thread = threading.Thread(target=self._ping)
        thread.start()
        try:
            yield self
        finally:
            self._stop.set()
            thread.join()

    def summary(self):
        status = Path(f"/proc/{self._gui.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
        return f"{self.wait_ms:.0f} ms ({self.work_ms:.0f} ms of work), {peak:.0f} MiB"


def fresh_gui(machine, agent):
    """One that has shown a dialog already, as it will have for all but a day's first request."""
    machine.run("popup-mcp-gui", "--quit")
    call = agent.confirm("Warm")
    machine.desktop.window("Warm")
    time.sleep(1.5)
    call.cancel()
    until(lambda: not machine.desktop.find("Warm"), "the window to go")
    return Pinger(machine)


def read_through(machine, agent, kind, arguments):
    with fresh_gui(machine, agent).running() as pinger:
        arguments = {**arguments, "topic": f"Stall {arguments.get('topic', '')}"}
        call = agent.call(kind, arguments)
        until(lambda: call.done() or any("Stall" in title for title in machine.desktop.windows().values()), "it", 60)
        assert not call.done(), call.whole()
        until(machine.reach, "the keyboard")
        for key in ("Next", "Next", "Next", "Prior", "Down", "ctrl+u", "Next", "ctrl+u", "ctrl+o", "End", "Escape"):
            machine.desktop.press(key)
            time.sleep(0.1)
        call.cancel()
        time.sleep(0.4)
    return pinger


def screenshot_4k():
    """A PNG of about 5 MB."""
    generator = random.Random(1)
    rows = b"".join(b"\0" + generator.randbytes(2400) + bytes(3840 * 3 - 2400) for _ in range(2160))
    chunks = (b"IHDR" + struct.pack(">2I5B", 3840, 2160, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows, 1), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def paste_screenshots(machine, agent):
    machine.desktop.copy(screenshot_4k(), "image/png")
    with fresh_gui(machine, agent).running() as pinger:
        call = agent.ask("Paste")
        machine.ready("Paste")
        for key in ("1", "ctrl+v", "ctrl+v", "ctrl+v", "Return"):
            machine.desktop.press(key)
            time.sleep(0.3)
        assert len(call.result()["attachments"]) == 3
    return pinger


def prune_history(machine, agent):
    record = '{"version":1,"time":%d,"kind":"confirm-action","topic":"T","outcome":"confirmed","question":"Go?"}\n'
    pinger = fresh_gui(machine, agent)
    file = machine.state / "data/history.jsonl"
    file.write_text(record % 1 * 900_000 + record % time.time() * 100_000)
    size = file.stat().st_size
    with pinger.running():
        # The next outcome starts the pruning.
        machine.settings("history_days = 7\n")
        agent.call("notify-user", {"topic": "Prune", "message": "Now."}).result()
        until(lambda: file.stat().st_size < size / 2, "the pruning", 120)
    machine.settings("")
    file.unlink()
    return pinger


def longest_stalls(machine, agent, report, only=""):
    goal = "≤ 100 ms, ≤ 200 MiB"
    for name, request in shapes().items():
        if only in name:
            report(f"longest stall: {name}", read_through(machine, agent, *request).summary(), goal)
    if only in "screenshots":
        pasted = paste_screenshots(machine, agent).summary()
        report("longest stall: three 4K screenshots, pasted and sent", pasted, "≤ 250 ms, ≤ 200 MiB")
    if only in "pruning":
        report("longest stall: pruning 900,000 history entries", prune_history(machine, agent).summary(), goal)
    for name in ("a list", "the most options"):
        if only in "growth":
            small, large = (read_through(machine, agent, *shapes(size)[name]) for size in (BYTES // 10, BYTES))
            report(f"ten times the size: {name}", f"{large.all_work_ms / small.all_work_ms:.1f} × the work", "≤ 12 ×")
