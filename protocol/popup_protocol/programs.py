"""How to start either program of this same installation."""

import os
import subprocess
import sys
from pathlib import Path

# True in the stand-alone executable, which holds both programs.
FROZEN: bool = getattr(sys, "frozen", False)
# The `creationflags` that keep Windows from flashing a console.
NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def broker_command() -> list[str]:
    # -P keeps the working directory, which may be anybody's project, off the import path.
    return [sys.executable] if FROZEN else [sys.executable, "-P", "-m", "popup_broker"]


def gui_command() -> list[str]:
    return [sys.executable, "gui"] if FROZEN else [sys.executable, "-P", "-m", "popup_gui"]


def windowless(command: list[str]) -> list[str]:
    """The same command, but on Windows run by the Python that opens no console."""
    if os.name != "nt" or FROZEN:
        return command
    return [str(Path(command[0]).with_name("pythonw.exe")), *command[1:]]
