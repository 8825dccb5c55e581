"""Loads Qt's libraries and the system's list of fonts on another core, while Python is still importing."""

import ctypes
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

_RTLD_NOW = 2


def preload_qt() -> None:
    """This only saves time. A library that cannot be loaded is reported later, when Qt itself needs it."""
    if sys.platform == "linux" and (package := find_spec("PySide6")) and package.origin:
        threading.Thread(target=_load, args=(Path(package.origin).with_name("Qt") / "lib",), daemon=True).start()


def _load(folder: Path) -> None:
    # A call through ctypes lets other threads run. `ctypes.CDLL(path)` would keep the interpreter lock.
    libc = ctypes.CDLL(None)
    libc.dlopen.restype = ctypes.c_void_p
    for name in ("Widgets", "XcbQpa"):
        libc.dlopen(bytes(folder / f"libQt6{name}.so.6"), _RTLD_NOW)
    if fontconfig := libc.dlopen(b"libfontconfig.so.1", _RTLD_NOW):
        ctypes.CDLL("libfontconfig.so.1", handle=fontconfig).FcInit()
