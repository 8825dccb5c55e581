"""Starts a program outside this process's group and Windows job, so that it survives if the host kills those."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from popup_protocol.system import programs


def start_apart(command: list[str], stdin: IO[bytes] | None = None, stderr: IO[Any] | None = None) -> int:
    """Start a process that outlives this one, and return its id."""
    flags = 0
    if sys.platform == "win32":
        flags = programs.NO_CONSOLE | subprocess.CREATE_NEW_PROCESS_GROUP
        # If the host's job object forbids leaving it, fall back to starting the process inside the job.
        with suppress(PermissionError):
            return _start(command, stdin, stderr, flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
    return _start(command, stdin, stderr, flags)


def _start(command: list[str], stdin: IO[bytes] | None, stderr: IO[Any] | None, creationflags: int) -> int:
    process = subprocess.Popen(
        programs.windowless(command),
        stdin=stdin or subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=stderr or subprocess.DEVNULL,
        # Run in the home folder, because Windows cannot delete a folder that a process is using as its working folder.
        cwd=Path.home(),
        start_new_session=True,
        creationflags=creationflags,
        # Make the PyInstaller executable unpack its own files, because the parent's are deleted when the parent exits.
        env={**os.environ, "PYINSTALLER_RESET_ENVIRONMENT": "1"},
    )
    # Mark the process as finished, or Python would warn that it is still running.
    process.returncode = 0
    return process.pid
