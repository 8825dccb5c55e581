"""The folders in which hosts keep their configuration.

The platformdirs library is not used, because it differs from these hosts: on macOS it follows XDG_CONFIG_HOME, and on
Windows it ignores APPDATA.
"""

import os
import sys
from pathlib import Path


def on_windows() -> bool:
    return sys.platform == "win32"


def variable(name: str) -> Path | None:
    """Return the path in an environment variable, or None if the variable is unset or blank."""
    value = os.environ.get(name, "").strip()
    return Path(value) if value else None


def xdg() -> Path:
    """Return the config folder for hosts that follow the XDG rules on every operating system."""
    return variable("XDG_CONFIG_HOME") or Path.home() / ".config"


def applications(on_macos: str = "Library/Application Support") -> Path:
    """Return the config folder for hosts that follow each operating system's own convention."""
    if on_windows():
        return variable("APPDATA") or Path.home() / "AppData/Roaming"
    return Path.home() / on_macos if sys.platform == "darwin" else xdg()


def flatpak(application: str) -> Path:
    return Path.home() / ".var/app" / application / "config"
