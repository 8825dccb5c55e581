"""Inspects the host's process, so that a hook can tell how the host was started and whether it still runs."""

import os
import select
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from popup_protocol.system.programs import is_alive, program_of

if TYPE_CHECKING:
    import psutil

_GO_BETWEENS = {"sh", "bash", "dash", "zsh", "fish", "cmd", "powershell", "pwsh", "env", "timeout"}


def host_process() -> "psutil.Process | None":
    """Return this process's nearest ancestor that is not a shell or a launcher."""
    import psutil  # Imported late, so that it does not delay a prompt on Linux or macOS.

    for process in psutil.Process().parents():
        with suppress(psutil.Error):
            is_launcher = not {"hook", "link"}.isdisjoint(process.cmdline()) and "popup" in " ".join(process.cmdline())
            if program_of(process) not in _GO_BETWEENS and not is_launcher:
                return process
    return None


def has_flag(pid: int, *flags: str) -> bool:
    import psutil

    try:
        return any(word.partition("=")[0] in flags for word in psutil.Process(pid).cmdline())
    except psutil.Error:
        return False


def watch_for_child(pid: int, matches: Callable[[list[str]], bool]) -> Callable[[], bool]:
    """Return a function that checks whether the process has started a new child whose command line `matches`."""
    before = _children(pid, matches)
    return lambda: bool(_children(pid, matches) - before)


def _children(pid: int, matches: Callable[[list[str]], bool]) -> set[int]:
    import psutil

    found = set()
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children():
            with suppress(psutil.Error):
                if matches(child.cmdline()):
                    found.add(child.pid)
    return found


def terminal_environments(program: str, folder: str) -> list[dict[str, str]]:
    """Return the environment of each `program` process that runs in a terminal and works in `folder`."""
    import psutil

    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            in_terminal = program_of(process) == program and (sys.platform == "win32" or process.terminal())
            if in_terminal and os.path.samefile(process.cwd(), folder):  # noqa: PTH121
                found.append(process.environ())
    return found


class HostWatch:
    """A callable that checks whether the host has exited. A hook must check, because it outlives a killed host."""

    def __init__(self) -> None:
        self._parent = os.getppid()
        # A closed stdout normally shows that the host has exited. Watch the host's process instead on Windows, which
        # cannot poll a pipe, and for a socket on macOS, which reports a hang-up if the host only stops writing to it.
        is_macos_socket = sys.platform == "darwin" and stat.S_ISSOCK(os.fstat(sys.stdout.fileno()).st_mode)
        self._can_poll = sys.platform != "win32" and not is_macos_socket
        self._host = None if self._can_poll else host_process()

    def __call__(self) -> bool:
        if sys.platform != "win32" and self._can_poll:
            output = select.poll()
            output.register(sys.stdout, select.POLLERR | select.POLLHUP)
            return os.getppid() != self._parent or bool(output.poll(0))
        return os.getppid() != self._parent or (self._host is not None and not is_alive(self._host.pid))
