"""The review's part of the benchmark. Run alone, it measures frames and stalls within one process, on $DISPLAY."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).parent.parent
HEAD = "diff --git a/x.py b/x.py\n--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n"
# Each is a start, and a piece that is repeated to 4 MiB.
EXTREMES = {
    "short lines": (HEAD, "+\n"),
    "one line": (HEAD + "+", "x = f(1); "),
    "control characters": (HEAD + "+", "\x01"),
    "Chinese, Hebrew and emoji": (HEAD, "-字 שלום 😀 " * 60 + "\n" + "+字 שלום 😁 " * 60 + "\n"),
    "files": ("", "diff --git a/x b/x\n"),
    "a plan": ("", "## Step\n\nSome **words** and `code`.\n\n- one\n- two\n\n```python\nx = 1\n```\n\n"),
    "a plan of headings": ("", "# a\n"),
    "a plan in one line": ("", "word *x* "),
    "a plan of tables": ("", "|a" * 12 + "|\n" + "|-" * 12 + "|\n" + ("|1" * 12 + "|\n") * 50 + "\n"),
}


def long_diff(lines=20_000):
    def file(number):
        body = "".join(
            f" def charge_{n}(order):\n-    return post(order, {n})\n+    return post(order, {n}, retries=3)\n \n"
            for n in range(49)
        )
        return HEAD.replace("x.py", f"pay/module_{number}.py").replace("-1 +1", "-1,147 +1,147") + body

    return "".join(map(file, range(lines // 200)))


def measure(bench, agent, two_options, medians_ms, report):
    (path := bench.machine.project / "long.diff").write_text(long_diff())

    def to_readable():
        """Until a removed line is on the screen."""
        began = time.perf_counter()
        call = agent.call("request-review", {"topic": "Bench", "path": str(path)})
        took = bench.eyes.wait((1200, 200, 1, 500), _has_red) - began
        call.cancel()
        bench.cleared()
        return took

    two, long = medians_ms(two_options, to_readable)
    report("a diff of 20,000 lines → readable", f"{long:.0f} ms, {long / two:.1f} × two options", "≤ 3 ×")
    command = [bench.python, "-m", "scripts.bench_review"]
    subprocess.run(command, cwd=ROOT, env=bench.machine.environment, check=True)


def _has_red(pixels):
    return any(pixels[at + 2] - pixels[at + 1] > 15 for at in range(0, len(pixels), 4))


def main():
    from PySide6.QtCore import QEventLoop, Qt, QTimer
    from PySide6.QtWidgets import QApplication

    from popup_gui import workers
    from popup_gui.widgets.reading.reader import Reader
    from popup_protocol.tools.review import MOST_BYTES, TOOL
    from tests.harness.stage import Stage

    application = QApplication([])

    def timed(work):
        """Wall time, and the process's CPU time, which other programs disturb less."""
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)

    def gaps(seconds):
        """The intervals between the turns of the event loop, while workers are busy."""
        loop, ticks = QEventLoop(), [(time.perf_counter(), time.process_time())]

        def tick():
            ticks.append((time.perf_counter(), time.process_time()))
            if workers.is_idle() or ticks[-1][0] - ticks[0][0] > seconds:
                loop.quit()

        timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=tick)
        timer.start()
        loop.exec()
        timer.stop()
        return [(1000 * (b[0] - a[0]), 1000 * (b[1] - a[1])) for a, b in pairwise(ticks)]

    def shown(stage, content):
        request, entries = TOOL.parse({"topic": "Bench", "content": content}).plain(), []
        took = timed(lambda: entries.append(stage.send("request-review", request)))
        return entries[0], stage.visible(Reader)[0], took

    with Stage(SimpleNamespace(waitUntil=lambda *_, **__: None)) as stage:
        stage.wait_until_live = lambda: None
        entry, reader, _ = shown(stage, long_diff())
        gaps(30)

        def frame():
            reader.scroll_by(60)
            application.processEvents()

        frames = [timed(frame) for _ in range(600)]
        (mean, cpu), slow = map(statistics.mean, zip(*frames, strict=True)), sorted(frames)[len(frames) * 95 // 100][0]
        result = f"{1000 / mean:.0f} frames a second; 95% within {slow:.1f} ms; {cpu:.1f} ms of CPU each"
        print(f"| scrolling it, three lines a frame | {result} | ≥ 60 |", flush=True)
        stage.withdraw(entry)

        for name, (start, piece) in EXTREMES.items():
            if sys.argv[1:] and name not in sys.argv[1:]:
                continue
            entry, reader, took = shown(stage, start + piece * ((MOST_BYTES - 100) // len(piece.encode())))
            stalls = {"showing": took, "parsing": max(gaps(20))}
            dialog = stage.window.findChild(type(reader)).parentWidget().parentWidget()

            def act(key, dialog=dialog):
                dialog.keymap()[key]() if len(key) > 1 or key.isupper() else dialog.editor.insertPlainText(key)
                stage.settle()

            for key in ("PageDown", "End", "Shift+Up", "C", "x", "Enter", "Home", "Ctrl+F", "x", "Enter", "Esc"):
                stalls[key] = max(stalls.get(key, (0, 0)), timed(partial(act, key)))
            stalls["ending"] = timed(lambda entry=entry: (stage.withdraw(entry), stage.inbox.dismiss(entry)))
            (wall, _), (cpu, where) = max(stalls.values()), max((cpu, at) for at, (_, cpu) in stalls.items())
            result = f"{wall:.0f} ms; {cpu:.0f} ms of CPU ({where})"
            print(f"| longest stall, 4 MiB: {name} | {result} | ≤ 100 ms |", flush=True)
            stage.settle()
            gaps(60)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["POPUP_MCP_HOME"] = home
        main()
