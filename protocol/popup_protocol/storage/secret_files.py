"""The files through which secrets reach an agent. Each lasts an hour, or until its broker ends.

Each broker keeps its secrets in its own folder, and holds a lock file for that folder. The broker deletes the folder
when it exits. If the broker is killed, a helper shell does so, or else the next process that finds the lock free.
"""

import os
import secrets
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from popup_protocol.storage import paths
from popup_protocol.storage.files import delete, delete_folder, owner_only, private_folder
from popup_protocol.storage.locks import Lock
from popup_protocol.system import programs

KEEPS_SECONDS = 3600
# How often to check the wall clock. One long wait would not do, because timers stop while the machine sleeps.
_CHECK_SECONDS = 20


class SecretFiles:
    """One broker's secret files."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._cleaner: subprocess.Popen[bytes] | None = None
        self._closed = threading.Event()

    def keep(self, secret: str) -> Path:
        if self._folder is None:
            self._closed = threading.Event()
            self._folder = private_folder(paths.secrets_folder()) / secrets.token_hex(8)
            self._lock = Lock(self._folder.with_suffix(".lock"))
            self._lock.acquire()
            self._cleaner = _start_cleaner(self._folder)
        path = private_folder(self._folder) / secrets.token_hex(8)
        with open(path, "xb", opener=owner_only) as file:
            file.write(secret.encode())
        arguments = path, time.time() + KEEPS_SECONDS, self._closed
        threading.Thread(target=_delete_at, args=arguments, name="secret", daemon=True).start()
        return path

    def close(self) -> None:
        self._closed.set()
        if self._folder:
            self._lock.release()
        clear_abandoned()
        if self._cleaner:
            self._cleaner.communicate()
        self._folder = self._cleaner = None


def clear_abandoned() -> None:
    """Delete the secrets of every broker that has ended, as after a power cut."""
    for folder in paths.secrets_folder().glob("*/"):
        with suppress(OSError):
            lock = Lock(folder.with_suffix(".lock"))
            if lock.acquire():
                lock.release()
                delete_folder(folder)
                delete(folder.with_suffix(".lock"))


def _delete_at(path: Path, deadline: float, closed: threading.Event) -> None:
    while path.exists() and not closed.wait(min(_CHECK_SECONDS, KEEPS_SECONDS)):
        if time.time() >= deadline:
            # Ignore a failure, because Windows cannot delete a file that is being read. The next check tries again.
            with suppress(OSError):
                path.unlink()


def _start_cleaner(folder: Path) -> subprocess.Popen[bytes] | None:
    """Start a shell that deletes the folder when its input ends, which happens even if this process is killed."""
    command: str | list[str] = [
        "/bin/sh",
        "-c",
        'trap "" HUP INT TERM; read -r line; command -p rm -rf -- "$F" "$F.lock"',
    ]
    if sys.platform == "win32":
        # Use the full path of cmd.exe, because Windows would otherwise look in the agent's project folder first.
        shell = Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32", "cmd.exe")
        command = f'"{shell}" /d /v:off /s /c "set /p line= & rd /s /q "%F%" & del "%F%.lock""'
    with suppress(OSError):
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            # The path goes in a variable, so that the shell reads none of its characters as syntax.
            env={**os.environ, "F": str(folder)},
            start_new_session=True,
            creationflags=programs.NO_CONSOLE,
        )
    return None


FILES = SecretFiles()
