"""Works out which terminal shows each thread (conversation) of Codex's daemon.

Codex does not report a thread's terminal, and keeps a thread loaded for a minute after the terminal has left it. So
threads are matched to the Codex processes in terminals by working folder and start time.
"""

import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from popup_broker.bus.whereabouts import own_terminal
from popup_broker.hosts.codex import host, server
from popup_broker.link.exits import wait_for_exit
from popup_broker.link.loop import Loop
from popup_protocol.system.programs import program_of
from popup_protocol.wire.messages import Terminal

# Some packages include the CPU architecture in the program's name.
_PROGRAM = re.compile(r"codex(-(x86_64|aarch64).*)?")
_WITHOUT_DAEMON = {"app-server", "exec", "--no-daemon"}
# The daemon closes an idle thread this long after its last client has left.
_CLOSING_SECONDS = 65
# Treat input within this time as just typed, because Linux updates a terminal's input time only every eight seconds.
_JUST_TYPED_SECONDS = 10
# If two terminals started within this many seconds of each other, either may have opened its thread first.
_TOGETHER_SECONDS = 0.3
# A daemon of this age is assumed to have finished starting.
_STARTING_SECONDS = 10


class Client(NamedTuple):
    """A Codex process that runs in a terminal, and uses the daemon."""

    pid: int
    folder: str
    started_at: float
    typed_at: float
    terminal: Terminal
    # Whether the process was started with `codex resume`.
    is_resuming: bool = False


class Terminals:
    """The table of which terminal shows each thread.

    `on_change` is called with the id of a thread whose terminal has changed, and whether that terminal has exited.
    """

    def __init__(self, loop: Loop, find: Callable[[], list[Client]], on_change: Callable[[str, bool], None]) -> None:
        self._loop, self._find, self._on_change = loop, find, on_change
        # For each thread, the clients that may be showing it. Nearly always there is one.
        self._clients: dict[str, list[Client]] = {}
        self._folders: dict[str, str] = {}
        self._doubted_until: dict[str, float] = {}
        self._watched: set[int] = set()

    def has(self, thread_id: str) -> bool:
        return thread_id in self._clients

    def surely_shows(self, thread_id: str) -> bool:
        return self.has(thread_id) and time.monotonic() >= self._doubted_until.get(thread_id, 0)

    def terminal_of(self, thread_id: str) -> Terminal | None:
        clients = self._clients.get(thread_id, ())
        return clients[0].terminal if len(clients) == 1 else None

    def place(self, thread_id: str, folder: str, created_at: float, may_replace: bool) -> None:
        """Assign a terminal to the thread. With `may_replace`, it may take the terminal of another thread."""
        self._doubted_until.pop(thread_id, None)
        if self.has(thread_id):
            return
        folder = os.path.realpath(folder)
        found = self._find()
        here = [client for client in found if folder in (client.folder, *map(self._folders.get, self._in(client)))]
        # Fall back to any folder, because `--cd`, `--worktree` and `resume` give a thread a different one.
        if free := list(filter(self._is_free, here or found)):
            best = max(free, key=lambda client: (client.started_at <= created_at + 1, client.started_at))
            clients = [client for client in free if abs(client.started_at - best.started_at) < _TOGETHER_SECONDS]
        elif here and may_replace:
            clients = [client for client in here if time.time() - client.typed_at < _JUST_TYPED_SECONDS] or here
        else:
            return
        others = [] if free else [other for other, held in self._clients.items() if _pids(held) & _pids(clients)]
        self._clients[thread_id], self._folders[thread_id] = clients, folder
        for client in clients:
            self._watch(client.pid)
        for other in others:
            if len(clients) == len(self._clients[other]) == 1:
                self._drop(other)
                self._on_change(other, False)
            else:
                # It is unclear which thread lost its terminal. Wait for the daemon to close the abandoned one.
                self._doubted_until[other] = time.monotonic() + _CLOSING_SECONDS

    def place_resumed(self, thread_id: str, folder: str) -> None:
        """Assign a terminal to a thread that lost its own, if one in its folder has resumed and shows no other."""
        folder = os.path.realpath(folder)
        for client in self._find():
            if client.is_resuming and client.folder == folder and not self._in(client) and not self.has(thread_id):
                self._clients[thread_id], self._folders[thread_id] = [client], folder
                self._watch(client.pid)
                self._on_change(thread_id, False)

    def forget(self, thread_id: str) -> None:
        """Forget a closed thread. Its terminal must now show any other thread that had this terminal as a candidate."""
        freed = self._drop(thread_id)
        for other, clients in list(self._clients.items()):
            if len(freed) == 1 and _pids(freed) < _pids(clients):
                self._clients[other] = freed
                self._on_change(other, False)

    def _drop(self, thread_id: str) -> list[Client]:
        self._folders.pop(thread_id, None)
        self._doubted_until.pop(thread_id, None)
        return self._clients.pop(thread_id, [])

    def _in(self, client: Client) -> list[str]:
        """Return the ids of the threads that this client may be showing."""
        return [thread_id for thread_id, clients in self._clients.items() if client.pid in _pids(clients)]

    def _is_free(self, client: Client) -> bool:
        threads = self._in(client)
        return all(len(threads) < len(self._clients[thread_id]) for thread_id in threads)

    def _watch(self, pid: int) -> None:
        if pid not in self._watched:
            self._watched.add(pid)
            self._loop.in_thread(lambda: wait_for_exit(pid), lambda _: self._lose(pid))

    def _lose(self, pid: int) -> None:
        self._watched.discard(pid)
        affected = [thread_id for thread_id, clients in self._clients.items() if pid in _pids(clients)]
        for thread_id in affected:
            self._clients[thread_id] = [client for client in self._clients[thread_id] if client.pid != pid]
        for thread_id in affected:
            if self._clients[thread_id]:
                self._doubted_until[thread_id] = time.monotonic() + _CLOSING_SECONDS
            else:
                self._drop(thread_id)
            self._on_change(thread_id, not self.has(thread_id))


def clients_of(daemon_pid: int) -> list[Client]:
    found = []
    if sys.platform != "win32":
        # Clear psutil's cached list of terminals, which would miss any that opened since the last call.
        psutil._psposix.get_terminal_map.cache_clear()  # type: ignore[attr-defined]
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if _PROGRAM.fullmatch(program_of(process)) and (client := _as_client(process, daemon_pid)):
                found.append(client)
    return found


def serving_daemon() -> int | None:
    """Return the pid of the daemon that uses our CODEX_HOME, or None if it is not ready for connections."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            is_daemon = _PROGRAM.fullmatch(program_of(process)) and server.is_daemon(process.cmdline())
            is_ours = is_daemon and _shares_our_folder(process.environ())
            # Where open threads cannot be listed, as on Windows, assume that an old enough daemon is ready.
            if is_ours and (open_threads(process) or time.time() - process.create_time() > _STARTING_SECONDS):
                return int(process.pid)
    return None


def open_threads(process: psutil.Process) -> set[str]:
    """Return the ids of the Codex threads that a process has open. Empty on Windows, where the check is too slow."""
    files = () if sys.platform == "win32" else process.open_files()
    return {path.stem for file in files if (path := Path(file.path)).parent.name == "thread-writer-locks"}


def _as_client(process: psutil.Process, daemon_pid: int) -> Client | None:
    typed_at = 0.0
    if sys.platform != "win32":
        if not (device := process.terminal()):
            return None
        typed_at = Path(device).stat().st_atime
    environment = process.environ()
    is_helper = daemon_pid in (parent.pid for parent in process.parents())
    is_apart = _WITHOUT_DAEMON & set(process.cmdline()) or not _shares_our_folder(environment) or open_threads(process)
    if is_helper or is_apart:
        return None
    terminal = own_terminal(process.pid, environment)
    folder, is_resuming = os.path.realpath(process.cwd()), "resume" in process.cmdline()
    return Client(process.pid, folder, process.create_time(), typed_at, terminal, is_resuming)


def _shares_our_folder(environment: Mapping[str, str]) -> bool:
    home = environment.get("USERPROFILE" if sys.platform == "win32" else "HOME") or Path.home()
    return Path(environment.get("CODEX_HOME") or Path(home, ".codex")).resolve() == host.folder().resolve()


def _pids(clients: list[Client]) -> set[int]:
    return {client.pid for client in clients}
