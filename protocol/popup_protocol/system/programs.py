"""Helpers for starting the broker, the GUI and other programs, and for inspecting processes."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

# True when running as the stand-alone executable, which contains both the broker and the GUI.
FROZEN: bool = getattr(sys, "frozen", False)
# The `creationflags` that keep Windows from flashing a console.
NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)

_bundle_variables: dict[str, str] = {}


def hide_bundle_from_children() -> None:
    """Take PyInstaller's variables out of the stand-alone executable's environment.

    The variables point at the bundled libraries, which child processes such as a browser must not load. This process no
    longer needs them: the system's loader has already read them, and Qt finds its plugins without them.
    """
    own = ("_PYI_", "LD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH")
    _bundle_variables.update({name: os.environ.pop(name) for name in list(os.environ) if name.startswith(own)})
    if original := _bundle_variables.get("LD_LIBRARY_PATH_ORIG"):
        os.environ["LD_LIBRARY_PATH"] = original


def helper_environment() -> dict[str, str]:
    """Return the environment for a popup-mcp helper process, which reuses this one's unpacked libraries."""
    return {**os.environ, **_bundle_variables}


def broker_command() -> list[str]:
    # -P keeps the working directory, which may be anybody's project, off the import path.
    return [sys.executable] if FROZEN else [sys.executable, "-P", "-m", "popup_broker"]


def gui_command() -> list[str]:
    return [sys.executable, "gui"] if FROZEN else [sys.executable, "-P", "-m", "popup_gui"]


def windowless(command: list[str]) -> list[str]:
    """Return the command unchanged, except that on Windows it uses pythonw.exe, which opens no console."""
    if os.name != "nt" or FROZEN:
        return command
    return [str(Path(command[0]).with_name("pythonw.exe")), *command[1:]]


def run(
    command: Sequence[str], seconds: float, environment: Mapping[str, str] | None = None, feed: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """Run a program with no console, and keep its output. Raises OSError or subprocess.TimeoutExpired."""
    return subprocess.run(
        command, input=feed, env=environment, capture_output=True, timeout=seconds, creationflags=NO_CONSOLE
    )


def is_alive(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def program_of(process: "psutil.Process") -> str:
    """The name of any process's program, in lower case and without `.exe`."""
    try:
        return Path(process.name()).stem.lower()
    except OSError:
        # Fall back to the command line, because Wine does not report another process's name.
        return Path(next(iter(process.cmdline()), "")).stem.lower()
