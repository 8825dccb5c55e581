"""All that the window does differently on Windows, macOS, X11 and Wayland."""

import ctypes
import shutil
import sys
import warnings
from functools import cache
from typing import Any

from PySide6.QtCore import QProcess, QRect
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QWidget

IS_MAC = sys.platform == "darwin"
CHINESE_FONTS = {"win32": ["Microsoft YaHei UI"], "darwin": ["PingFang SC"]}.get(sys.platform, ["Noto Sans CJK SC"])
# Qt calls macOS's Command key Ctrl, and its Control key Meta.
CTRL_NAME = "⌘" if IS_MAC else "Ctrl"


def can_place_windows() -> bool:
    return not QGuiApplication.platformName().startswith("wayland")


def has_compositor() -> bool:
    x11 = _x11()
    return x11 is None or x11.has_compositor()


def any_key_down() -> bool:
    """Whether a key is held that went down in another window. Elsewhere than X11, its repeats give it away."""
    x11 = _x11()
    return x11 is not None and x11.any_key_down()


def take_focus(window: QWidget) -> None:
    """Systems refuse the focus to a program that the person is not using, unless it is asked for like this."""
    window.raise_()
    if sys.platform == "win32":
        user32, ours = ctypes.windll.user32, ctypes.windll.kernel32.GetCurrentThreadId()
        theirs = user32.GetWindowThreadProcessId(user32.GetForegroundWindow(), None)
        attached = theirs != ours and user32.AttachThreadInput(ours, theirs, True)
        window.activateWindow()
        if attached:
            user32.AttachThreadInput(ours, theirs, False)
    else:
        window.activateWindow()
        if x11 := _x11():
            x11.activate(int(window.winId()))
    if window.windowHandle().isActive() and not window.isActiveWindow():
        # Hidden and shown again before Qt heard that the focus had left, it would never hear that it came back.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            QApplication.setActiveWindow(window)


def blur_behind(window: QWidget, area: QRect) -> None:
    """Only KWin offers it for the price of a window property."""
    if x11 := _x11():
        scale = window.devicePixelRatioF()
        region = [round(number * scale) for number in (area.x(), area.y(), area.width(), area.height())]
        x11.set_numbers(int(window.winId()), b"_KDE_NET_WM_BLUR_BEHIND_REGION", region)


def play_sound() -> None:
    # Most Linux desktops mute the X bell that Qt would ring.
    if player := shutil.which("canberra-gtk-play"):
        QProcess.startDetached(player, ["--id", "message"])
    else:
        QApplication.beep()


class _ClientMessage(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("serial", ctypes.c_ulong),
        ("send_event", ctypes.c_int),
        ("display", ctypes.c_void_p),
        ("window", ctypes.c_ulong),
        ("message_type", ctypes.c_ulong),
        ("format", ctypes.c_int),
        # Five of data, and room up to the size of the XEvent union.
        ("data", ctypes.c_long * 24),
    )


class _X11:
    """Xlib calls on Qt's own connection, which keeps them in order with Qt's."""

    def __init__(self, display: int) -> None:
        self._display = ctypes.c_void_p(display)
        self._xlib = ctypes.CDLL("libX11.so.6")
        for name in ("XInternAtom", "XGetSelectionOwner", "XDefaultRootWindow"):
            getattr(self._xlib, name).restype = ctypes.c_ulong

    def has_compositor(self) -> bool:
        screen = self._xlib.XDefaultScreen(self._display)
        return bool(self._xlib.XGetSelectionOwner(self._display, self._atom(b"_NET_WM_CM_S%d" % screen)))

    def any_key_down(self) -> bool:
        keys = ctypes.create_string_buffer(32)
        self._xlib.XQueryKeymap(self._display, keys)
        return any(keys.raw)

    def activate(self, window: int) -> None:
        message = _ClientMessage(type=33, window=window, message_type=self._atom(b"_NET_ACTIVE_WINDOW"), format=32)
        message.data[0] = 2  # From a pager, which window managers obey.
        root, redirect_and_notify = ctypes.c_ulong(self._xlib.XDefaultRootWindow(self._display)), ctypes.c_long(3 << 19)
        self._xlib.XSendEvent(self._display, root, 0, redirect_and_notify, ctypes.byref(message))
        self._xlib.XFlush(self._display)

    def set_numbers(self, window: int, name: bytes, numbers: list[int]) -> None:
        cardinal, data = ctypes.c_ulong(6), (ctypes.c_long * len(numbers))(*numbers)
        self._xlib.XChangeProperty(
            self._display, ctypes.c_ulong(window), self._atom(name), cardinal, 32, 0, data, len(numbers)
        )
        self._xlib.XFlush(self._display)

    def _atom(self, name: bytes) -> ctypes.c_ulong:
        return ctypes.c_ulong(self._xlib.XInternAtom(self._display, name, 0))


@cache
def _x11() -> _X11 | None:
    if QGuiApplication.platformName() != "xcb":
        return None
    application: Any = QGuiApplication.instance()
    return _X11(application.nativeInterface().display())
