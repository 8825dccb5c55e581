"""Helpers for talking to a person at a terminal."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path


def command_to_type(name: str, otherwise: list[str]) -> str:
    """Return the shell command for a popup-mcp program: its name if its folder is on PATH, or else its full path.

    `otherwise` is the command to use if that program is not in the same folder as the running program.
    """
    folder = Path(sys.argv[0]).absolute().parent
    found = shutil.which(name, path=folder)
    if found and folder in map(Path, os.get_exec_path()):
        return name
    words = [found] if found else otherwise
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def discard_typed_ahead() -> None:
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
