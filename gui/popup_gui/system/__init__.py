"""All that the GUI does differently on Windows, macOS, X11 and Wayland.

`base.Platform` is the interface, and each platform has one module that implements it.
"""

import shutil
import sys
from functools import cache

from PySide6.QtCore import QProcess
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication

from popup_gui.system.base import Platform

IS_MAC = sys.platform == "darwin"
CHINESE_FONTS = {"win32": ["Microsoft YaHei UI"], "darwin": ["PingFang SC"]}.get(sys.platform, ["Noto Sans CJK SC"])
# Qt calls macOS's Command key Ctrl, and its Control key Meta.
CTRL_NAME = "⌘" if IS_MAC else "Ctrl"


@cache
def platform() -> Platform:
    """Return the `Platform` for the desktop that Qt runs on. Do not call this before the QApplication exists."""
    name = QGuiApplication.platformName()
    if sys.platform == "win32" and name == "windows":
        from popup_gui.system.windows import Windows

        return Windows()
    if name == "cocoa":
        from popup_gui.system.macos import MacOS

        return MacOS()
    if name == "xcb":
        from popup_gui.system.x11 import X11, Xwayland, is_xwayland

        if not (plain := Xwayland() if is_xwayland() else X11()).is_tiling():
            return plain
        from popup_gui.system.tiling import Tiling, TilingXwayland

        return TilingXwayland() if is_xwayland() else Tiling()
    if name.startswith("wayland"):
        from popup_gui.system.wayland import Wayland

        return Wayland()
    return Platform()


def has_compositor() -> bool:
    return platform().has_compositor()


def play_sound() -> None:
    # Play the sound with libcanberra if possible, because most Linux desktops mute the X bell that Qt would ring.
    if player := shutil.which("canberra-gtk-play"):
        QProcess.startDetached(player, ["--id", "message"])
    else:
        QApplication.beep()
