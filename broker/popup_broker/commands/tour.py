"""`popup-mcp tour`: shows pretend agents in a separate window, and removes its files and processes afterwards."""

import argparse
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from popup_broker.bus import launcher
from popup_broker.bus.client import Client
from popup_broker.commands.demo import demo
from popup_broker.commands.language import language_of
from popup_broker.commands.tour_story import Story
from popup_broker.link.loop import Loop
from popup_protocol.discovery import access
from popup_protocol.discovery.seats import MAIN_SEAT
from popup_protocol.language import translator
from popup_protocol.storage import paths, phone, settings
from popup_protocol.system import desktop, programs
from popup_protocol.system.tether import Tethered

_LOOK_SECONDS = 0.05
# The settings that the tour's window copies from the user's own.
_BORROWED = {"theme", "language", "text_size", "motion", "summon_key"}


def tour(flags: argparse.Namespace) -> int:
    if not desktop.has_display(desktop.gui_environment()):
        return demo(flags)
    own, language = settings.load().settings, language_of(flags)
    tr, loop = translator(language), Loop()
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with _temporary_home():
        # Turn off `stay_on_top`, or the window would cover the browser that shows the phone's page.
        settings.save(own.model_dump(mode="json", include=_BORROWED) | {"language": language, "stay_on_top": False})
        port = access.free_port()
        phone.save_serving(phone.Serving(front="url", url=f"http://localhost:{port}", port=port))
        with _window(loop) as has_started:
            if has_started:
                print(tr("The agents in the window are pretend, and run nothing. Ctrl+C ends the tour."), flush=True)
                with Client() as client, suppress(KeyboardInterrupt):
                    # With `?tour`, the page says that the tour is over when the relay has gone.
                    Story(loop, client, f"http://localhost:{port}/?tour", tr).begin()
                    loop.run()
    if not has_started:
        return demo(flags)
    install = "make install" if "MAKELEVEL" in os.environ else "popup-mcp install"
    print(
        tr("The tour is over, and its files are deleted. For your own agents, run: {command}").format(command=install)
    )
    return 0


@contextmanager
def _temporary_home() -> Iterator[None]:
    """Point popup-mcp at an empty folder, so that the tour cannot touch the user's requests, phones or pairing."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="popup-mcp-tour-", ignore_cleanup_errors=sys.platform == "win32") as folder:
        os.environ[paths.HOME_VARIABLE] = folder
        os.environ.pop(paths.TOKEN_VARIABLE, None)
        try:
            yield
        finally:
            del os.environ[paths.HOME_VARIABLE]
            os.environ.update(before)


@contextmanager
def _window(loop: Loop) -> Iterator[bool]:
    """Run a GUI that exits with this process, and yield whether it started. Stop the loop when the GUI exits."""
    gui, has_ended = Tethered(programs.gui_command(), desktop.gui_environment()), list[bool]()

    def outlast() -> None:
        for _ in gui.lines():
            pass
        has_ended.append(True)

    loop.in_thread(outlast, lambda _: loop.stop())
    try:
        while not (has_ended or MAIN_SEAT.running_endpoint()):
            time.sleep(_LOOK_SECONDS)
        yield not has_ended
    finally:
        gui.end()
        # If the GUI crashed, an open request may have started a new one. Kill that too.
        if endpoint := MAIN_SEAT.running_endpoint():
            launcher.kill_gui(endpoint)
