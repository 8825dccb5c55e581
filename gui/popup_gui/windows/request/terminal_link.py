"""Switches to an agent's terminal, and delays showing a request while the person is looking at that terminal."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from popup_gui import system, workers
from popup_gui.attention.table import Attention, Standing
from popup_gui.hub.entry import Entry
from popup_gui.hub.origin import Origin
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line

if TYPE_CHECKING:
    from popup_gui.system.terminals import TmuxClient, Trail

_LOOK_MS = 1000
_LANE = "terminals"


def go_to_terminal(origin: Origin, tr: Translate, owner: QObject, report: Callable[[str | None], object]) -> None:
    """Raise the agent's terminal window. Call `report` with None on success, or with the reason for failure."""
    from popup_gui.system.tabs import select_tab
    from popup_gui.system.terminals import select_pane, trace

    def arrive(trail: "Trail") -> None:
        window, client = _window_of(origin.project, trail)
        if trail.pane and (client or window is None):
            workers.run(partial(select_pane, trail.pane), lane=_LANE)
        workers.run(partial(select_tab, client.pids if client else trail.pids), lane="tabs")
        if window is not None:
            system.platform().raise_other_window(window)
            report(None)
        elif trail.pane and not trail.pane.clients:
            report(tr("It runs in tmux pane {pane}, and no terminal is attached.").format(pane=trail.pane.id))
        elif trail.pane:
            report(tr("Its tmux pane is selected, but the terminal's window was not found."))
        else:
            report(tr("Its terminal's window was not found."))

    if machine := origin.machine:
        report(tr("It runs on {machine}, so its terminal is not known here.").format(machine=one_line(machine, 40)))
    elif terminal := origin.terminal:
        workers.run(partial(trace, terminal, origin.heard_at, True), arrive, owner=owner, lane=_LANE)
    else:
        report(tr("This agent did not say where its terminal is."))


def check_if_in_front(origin: Origin, owner: QObject, report: Callable[[bool], object]) -> None:
    """Call `report` with whether the agent's terminal is the active window, or with False if that is unknown."""
    from popup_gui.system.terminals import trace

    def judge(trail: "Trail") -> None:
        window, client = _window_of(origin.project, trail)
        report(window is not None and window == system.platform().front_window() and (not client or client.has_pane))

    if origin.terminal is None or origin.machine:
        QTimer.singleShot(0, owner, partial(report, False))
    else:
        work = partial(trace, origin.terminal, origin.heard_at, False)
        workers.run(work, judge, failed=lambda _: report(False), owner=owner, lane=_LANE)


class TerminalWatch(QObject):
    """Keeps a request hidden while its agent's terminal is the active window, by checking once a second."""

    # Emitted when a hidden request may now be shown.
    released = Signal()

    def __init__(self, parent: QObject, attention: Attention, origin_of: Callable[[Entry], Origin]) -> None:
        super().__init__(parent)
        self._origin_of = origin_of
        self._attention = attention
        self._watched: set[Entry] = set()

    def follow(self) -> None:
        for entry in set(self._attention.having(Standing.KEPT_BACK)) - self._watched:
            self._watched.add(entry)
            self._look(entry)

    def _look(self, entry: Entry) -> None:
        check_if_in_front(self._origin_of(entry), self, partial(self._judge, entry))

    def _judge(self, entry: Entry, is_in_front: bool) -> None:
        self._attention.terminal_checked(time.monotonic(), entry, is_in_front)
        if entry in self._attention.having(Standing.KEPT_BACK):
            QTimer.singleShot(_LOOK_MS, self, partial(self._look, entry))
        else:
            self._watched.discard(entry)
            self.released.emit()


def _window_of(project: str, trail: "Trail") -> "tuple[int | None, TmuxClient | None]":
    """Return the agent's terminal window, and the tmux client through which it was found."""
    from popup_gui.system.terminals import choose_window

    windows = [window for window in system.platform().other_windows() if window.pid != os.getpid()]
    # Ignore WINDOWID inside tmux, where it names whichever terminal started the tmux server.
    window = choose_window(windows, trail.pids, None if trail.pane else trail.window, project)
    if window is None and trail.pane and trail.pane.clients:
        client = trail.pane.clients[0]
        return choose_window(windows, client.pids, trail.window, project), client
    return window, None
