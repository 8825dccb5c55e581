"""Finds an agent's tmux pane, and the window of its terminal or editor, from its process ids.

`trace` and `select_pane` read other processes and run tmux, so call them on a worker thread.
"""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import NamedTuple

import psutil

from popup_gui.system.base import OtherWindow
from popup_gui.system.tabs import output_of, zellij_client
from popup_protocol.system.programs import program_of
from popup_protocol.wire.messages import Terminal

# Tolerance for comparing a process's start time, which is imprecise, with the time that its request arrived.
_CLOCK_SLACK_SECONDS = 5


class TmuxClient(NamedTuple):
    name: str
    # The pids of the tmux client and its ancestor processes, one of which is its terminal.
    pids: list[int]
    has_session: bool
    has_pane: bool


@dataclass(frozen=True)
class Pane:
    socket: str
    id: str
    # The tmux clients, best first: those that show this pane, then those in its session, then the most recently used.
    clients: list[TmuxClient]


@dataclass(frozen=True)
class Trail:
    """The clues for finding an agent's terminal: its processes, its X11 window and its tmux pane."""

    pids: list[int]
    window: int | None
    pane: Pane | None


def trace(terminal: Terminal, asked_at: float, thorough: bool) -> Trail:
    """Return the processes, X11 window and tmux pane by which an agent's terminal can be found.

    `thorough` selects a slower search, which drops dead processes, reads environment variables and follows zellij.
    """
    pids, socket, pane, window = list(terminal.pids), terminal.tmux, terminal.pane, terminal.window
    if thorough or sys.platform != "linux":
        pids = _living(pids, asked_at)
        if not pane:
            inherited = _environment_of(pids)
            socket, pane = inherited.get("TMUX", "").rsplit(",", 2)[0], inherited.get("TMUX_PANE", "")
            window = window or (int(named) if (named := inherited.get("WINDOWID", "")).isdecimal() else None)
    if thorough and (client := zellij_client(pids)):
        pids += _living([client])
    return Trail(pids, window, _find_pane(socket, pane, pids))


def choose_window(windows: Sequence[OtherWindow], pids: Sequence[int], named: int | None, project: str) -> int | None:
    """Return the id of a window of the first process in `pids` that has one.

    `windows` must be ordered topmost first. `named` is the window id from the agent's WINDOWID variable, if any.
    """
    for pid in pids:
        if own := [window for window in windows if window.pid == pid]:
            # One process often owns several windows, so prefer the named one, then one with the project in its title.
            folder = PureWindowsPath(project).name
            return max(own, key=lambda window: (window.id == named, bool(folder) and folder in window.title)).id
    # Fall back to the named window, because some terminals do not report their pid.
    return next((window.id for window in windows if window.id == named and window.pid is None), None)


def select_pane(pane: Pane) -> None:
    _tmux(pane.socket, "select-window", "-t", pane.id, ";", "select-pane", "-t", pane.id)
    if pane.clients and not pane.clients[0].has_session:
        _tmux(pane.socket, "switch-client", "-c", pane.clients[0].name, "-t", pane.id)


def _find_pane(socket: str, pane: str, pids: Sequence[int]) -> Pane | None:
    if not (socket and re.fullmatch(r"%\d+", pane)):
        return None
    server, _, session = _tmux(socket, "display-message", "-p", "-t", pane, "#{pid} #{session_id}").partition(" ")
    # Trust the pane id only if the tmux server is an ancestor process of the agent. The variables can be stale, because
    # editors inherit them and a new server reuses pane ids.
    if not (server.isdecimal() and int(server) in pids and session):
        return None
    fields = "#{client_activity} #{client_pid} #{session_id} #{pane_id} #{client_name}"
    lines = sorted(_tmux(socket, "list-clients", "-F", fields).splitlines(), reverse=True)
    clients = [
        TmuxClient(found[4], _living([int(found[1])]), found[2] == session, found[3] == pane)
        for line in lines
        if (found := re.fullmatch(r"\d+ (\d+) (\S+) (\S+) (.+)", line))
    ]
    return Pane(socket, pane, sorted(clients, key=lambda client: (not client.has_pane, not client.has_session)))


def _tmux(socket: str, *arguments: str) -> str:
    return output_of("tmux", "-S", socket, *arguments)


def _living(pids: Sequence[int], since: float = float("inf")) -> list[int]:
    """Return the first pid in `pids` that is alive and started before `since`, followed by its ancestors' pids."""
    for pid in pids:
        with suppress(psutil.Error, OverflowError):
            process = psutil.Process(pid)
            if process.create_time() <= since + _CLOCK_SLACK_SECONDS:
                line = [process, *process.parents()]
                if sys.platform == "win32":
                    # Skip Windows Explorer, which is an ancestor of nearly every process but is not a terminal.
                    line = [one for one in line if program_of(one) != "explorer"]
                return list(dict.fromkeys([*(one.pid for one in line), *pids[pids.index(pid) :]]))
    return []


def _environment_of(pids: Sequence[int]) -> dict[str, str]:
    """Return the environment of the first process in `pids` whose variables name a tmux pane or an X11 window."""
    for pid in pids:
        with suppress(psutil.Error, OSError):
            if (environment := psutil.Process(pid).environ()).keys() & {"TMUX_PANE", "WINDOWID"}:
                return environment
    return {}
