"""Part of the benchmark: works the history window, and prints how long each step takes and holds up the Qt thread.

The request window shares that thread, so the longest gap between the ticks of a timer is the longest that it waits.
It deletes and prunes, so the benchmark runs it in a home folder of its own.
"""

import itertools
import json
import os
import time
from functools import partial

from PySide6.QtCore import QEventLoop, Qt, QTimer

from popup_gui import workers
from popup_gui.config.preferences import Preferences
from popup_gui.hub import housekeeping
from popup_gui.startup import qt
from popup_gui.tray.quit_question import QuitQuestion
from popup_gui.tray.tray import Tray
from popup_gui.windows import manager  # noqa: F401  A running GUI has imported this already.


def measure(name, begin, is_done):
    """The stall is also given in CPU time, which other load on the machine does not distort."""
    loop, timer = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    ticks = [(time.perf_counter(), time.thread_time())]

    def tick():
        ticks.append((time.perf_counter(), time.thread_time()))
        if is_done():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    begin()
    loop.exec()
    stall, busy = (max(b - a for a, b in itertools.pairwise(times)) for times in zip(*ticks, strict=True))
    if name:
        print(json.dumps([name, 1000 * (ticks[-1][0] - ticks[0][0]), 1000 * stall, 1000 * busy]), flush=True)


def after(seconds):
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def main():
    application = qt.application()
    preferences = Preferences()
    tray = Tray(None, preferences, application.quit, application.quit)
    # The first window of a process pays for loading fonts and styles, which the request window has done by now.
    first = QuitQuestion(preferences.tr_own, 1, application.quit)
    measure("", first.present, after(0.5))
    measure(
        "it opens for the first time", tray.open_history, lambda: tray.windows and tray.windows["history"].list.record
    )
    window = tray.windows["history"]
    model = window.model
    measure("its filters know every project and host", lambda: None, workers.is_idle)

    from popup_protocol.storage.history_search import Query

    for name, query in (
        ("a word that only the oldest entry has", Query(("needle",))),
        ("a Chinese word that no entry has", Query(("缓存",))),
        ("an outcome that no entry has", Query(outcome="error")),
        ("a common word", Query(("sqlite",))),
    ):
        measure(name, partial(model.find, query), workers.is_idle)
    measure("scrolling down 5,000 rows", lambda: None, lambda: window.list.scrollToBottom() or model.rowCount() > 5000)
    measure("deleting an entry", partial(model.delete, 0), workers.is_idle)
    prune = partial(workers.run, partial(housekeeping.delete_old, 180, ()))
    measure("pruning half of them", prune, workers.is_idle)
    measure("clearing", model.clear, workers.is_idle)
    os._exit(0)


if __name__ == "__main__":
    main()
