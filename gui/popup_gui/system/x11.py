"""The platforms for X11, and for Xwayland, which runs X11 programs on a Wayland desktop."""

import ctypes
import os
import struct
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from PySide6.QtCore import QRect, QSocketNotifier
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from popup_gui.system.base import XKB_POSITIONS, OtherWindow, Platform, Release, native_id
from popup_gui.system.xcb import HEADER_BYTES, Connection, number_in
from popup_protocol.storage.hotkey import Hotkey

_KEY_PRESS, _CLIENT_MESSAGE, _MAPPING_NOTIFY = 2, 33, 34
_CARDINAL = 6
_ALL_WORKSPACES = 0xFFFFFFFF
_MOST_PROPERTY_WORDS = 4096
_TO_WINDOW_MANAGER = 3 << 19  # The event mask of SubstructureNotify and SubstructureRedirect.
# Mark our focus requests as coming from a pager (a workspace switcher). Window managers obey pagers, but may refuse
# ordinary applications.
_FROM_PAGER = 2
_MODIFIER_MASKS = {"Shift": 1, "Ctrl": 4, "Alt": 8, "Meta": 64}
# X11 counts Caps Lock and Num Lock as modifiers, so a hotkey is grabbed once for each combination of the two.
_LOCK_MASKS = (0, 2, 16, 18)
_KEYSYMS = {"Space": 0x20, **{f"F{number}": 0xFFBD + number for number in range(1, 13)}}


def _native_application() -> Any:
    application: Any = QGuiApplication.instance()
    return application.nativeInterface()


@cache
def _qt_connection() -> Connection:
    """Return Qt's own connection to the X server. Sharing it keeps our requests in order with Qt's requests."""
    return Connection(_native_application().connection())


def is_xwayland() -> bool:
    # Check WAYLAND_DISPLAY too, because Xwayland before version 23.1 does not advertise the XWAYLAND extension.
    return bool(os.environ.get("WAYLAND_DISPLAY")) or _qt_connection().has_extension(b"XWAYLAND")


class X11(Platform):
    # Keep this short, because an X11 window manager that focuses new windows does so as soon as they are mapped.
    forced_focus_seconds = 0.1

    def __init__(self) -> None:
        self._server = _qt_connection()
        xlib, display = ctypes.CDLL("libX11.so.6"), ctypes.c_void_p(_native_application().display())
        self._screen: int = xlib.XDefaultScreen(display)
        self._root: int = xlib.XDefaultRootWindow(display)

    def idle_seconds(self) -> float | None:
        milliseconds = self._read_counter(b"IDLETIME")
        return None if milliseconds is None else milliseconds / 1000

    def key_idle_seconds(self) -> float | None:
        # Device 3 is X11's virtual core keyboard, which receives the input of all physical keyboards.
        milliseconds = self._read_counter(b"DEVICEIDLETIME 3")
        return None if milliseconds is None else milliseconds / 1000

    def any_key_down(self) -> bool:
        return any(self._server.ask("query_keymap")[8:])

    def event_clock_ms(self) -> int | None:
        return self._read_counter(b"SERVERTIME")

    def grab_key(self, hotkey: Hotkey, on_press: Callable[[], object]) -> Release | None:
        grab = _Grab(self._root, hotkey, on_press)
        if grab.follow_layout():
            return grab.release
        grab.release()
        return None

    def has_compositor(self) -> bool:
        selection = self._server.atom(b"_NET_WM_CM_S%d" % self._screen)
        return bool(number_in(self._server.ask("get_selection_owner", selection)))

    def blur_behind(self, window: QWidget, area: QRect) -> None:
        # This works only on KWin, the one compositor that blurs in response to a window property.
        scale = window.devicePixelRatioF()
        region = [round(number * scale) for number in (area.x(), area.y(), area.width(), area.height())]
        name = self._server.atom(b"_KDE_NET_WM_BLUR_BEHIND_REGION")
        self._server.send("change_property", 0, native_id(window), name, _CARDINAL, 32, 4, struct.pack("=4i", *region))

    def manager_name(self) -> str:
        windows = self._numbers(self._root, b"_NET_SUPPORTING_WM_CHECK")
        return self._property(windows[0], b"_NET_WM_NAME").decode(errors="replace") if windows else ""

    def is_tiling(self) -> bool:
        """Return whether the window manager tiles, which shows in its lack of support for _NET_WM_ALLOWED_ACTIONS."""
        supported = self._numbers(self._root, b"_NET_SUPPORTED")
        return bool(supported) and self._server.atom(b"_NET_WM_ALLOWED_ACTIONS") not in supported

    def may_be_out_of_sight(self, window: QWidget) -> bool:
        current = self._numbers(self._root, b"_NET_CURRENT_DESKTOP")
        if not current:
            # The workspace is unknown, so assume that the window may be hidden if a window manager is running at all.
            return bool(self._numbers(self._root, b"_NET_SUPPORTED"))
        return self._numbers(native_id(window), b"_NET_WM_DESKTOP") not in (current, (_ALL_WORKSPACES,), ())

    def can_minimise(self, window: QWidget) -> bool:
        # Check the window's allowed actions. The list is empty under a tiling window manager, which cannot minimise.
        allowed = self._numbers(native_id(window), b"_NET_WM_ALLOWED_ACTIONS")
        return self._server.atom(b"_NET_WM_ACTION_MINIMIZE") in allowed

    def other_windows(self) -> list[OtherWindow]:
        listed = self._numbers(self._root, b"_NET_CLIENT_LIST_STACKING") or self._numbers(
            self._root, b"_NET_CLIENT_LIST"
        )
        furniture = {self._server.atom(b"_NET_WM_WINDOW_TYPE_" + kind) for kind in (b"DESKTOP", b"DOCK")}
        return [
            OtherWindow(
                window,
                next(iter(self._numbers(window, b"_NET_WM_PID")), None),
                self._property(window, b"_NET_WM_NAME").decode(errors="replace"),
            )
            for window in reversed(listed)
            if furniture.isdisjoint(self._numbers(window, b"_NET_WM_WINDOW_TYPE"))
        ]

    def front_window(self) -> int | None:
        return next(filter(None, self._numbers(self._root, b"_NET_ACTIVE_WINDOW")), None)

    def raise_other_window(self, window: int) -> None:
        for workspace in set(self._numbers(window, b"_NET_WM_DESKTOP")) - {_ALL_WORKSPACES}:
            if (workspace,) != self._numbers(self._root, b"_NET_CURRENT_DESKTOP"):
                self._tell_window_manager(self._root, b"_NET_CURRENT_DESKTOP", workspace, 0)
        self._tell_window_manager(window, b"_NET_ACTIVE_WINDOW", _FROM_PAGER, 0)

    def _property(self, window: int, name: bytes) -> bytes:
        reply = self._server.ask("get_property", 0, window, self._server.atom(name), 0, 0, _MOST_PROPERTY_WORDS)
        # Byte 1 of the reply is the number of bits per item, and offset 16 holds the number of items.
        return reply[HEADER_BYTES : HEADER_BYTES + reply[1] // 8 * number_in(reply, 16)]

    def _numbers(self, window: int, name: bytes) -> tuple[int, ...]:
        data = self._property(window, name)
        return struct.unpack_from(f"={len(data) // 4}I", data)

    def _activate(self, window: QWidget) -> None:
        # Move the window to the current workspace first, or activating it would switch workspaces.
        for workspace in self._numbers(self._root, b"_NET_CURRENT_DESKTOP"):
            self._tell_window_manager(native_id(window), b"_NET_WM_DESKTOP", workspace, _FROM_PAGER)
        super()._activate(window)
        self._tell_window_manager(native_id(window), b"_NET_ACTIVE_WINDOW", _FROM_PAGER, 0)

    def _tell_window_manager(self, window: int, name: bytes, first: int, second: int) -> None:
        fields = _CLIENT_MESSAGE, 32, window, self._server.atom(name), first, second
        self._server.send("send_event", 0, self._root, _TO_WINDOW_MANAGER, struct.pack("=BB2x4I12x", *fields))

    def _read_counter(self, name: bytes) -> int | None:
        if name not in self._counters:
            return None
        reply = self._server.ask("sync_query_counter", self._counters[name])
        return number_in(reply, 8) << 32 | number_in(reply, 12)

    @cached_property
    def _counters(self) -> dict[bytes, int]:
        """The ids of the X server's counters, such as IDLETIME, by name. They come from the SYNC extension."""
        if not self._server.has_extension(b"SYNC"):
            return {}
        self._server.ask("sync_initialize", 3, 1)
        reply = self._server.ask("sync_list_system_counters")
        counters, offset = {}, HEADER_BYTES
        for _ in range(number_in(reply)):
            counter, length = struct.unpack_from("=I8xH", reply, offset)
            counters[reply[offset + 14 : offset + 14 + length]] = counter
            offset += (14 + length + 3) // 4 * 4
        return counters


class Xwayland(X11):
    """The platform for X11 on a Wayland desktop.

    The X server sees only the input to X11 programs, so idle times are unreliable and hotkeys are not global.
    """

    has_global_keys = False
    forced_focus_seconds = Platform.forced_focus_seconds

    def idle_seconds(self) -> None:
        return None


class _Grab:
    """A global hotkey grab. It uses its own X connection, so that Python need not filter all of Qt's events."""

    def __init__(self, root: int, hotkey: Hotkey, on_press: Callable[[], object]) -> None:
        self._server = Connection()
        self._root = root
        self._hotkey = hotkey
        self._on_press = on_press
        self._keycode: int | None = None
        self._notifier = QSocketNotifier(self._server.descriptor, QSocketNotifier.Type.Read)
        self._notifier.activated.connect(self._read)

    def follow_layout(self) -> bool:
        """Grab the hotkey, and return whether that worked. If the layout lacks the key, use its US position."""
        if self._server.is_broken:
            return False
        key = self._hotkey.key
        position = next((code for code, character in XKB_POSITIONS.items() if character == key), None)
        keycode = self._server.keycode_of(_KEYSYMS.get(key) or ord(key.lower())) or position
        if keycode == self._keycode:
            return keycode is not None
        self._keycode = keycode
        self._server.send("ungrab_key", 0, self._root, 0x8000)  # Any key, with any modifiers.
        mask = sum(_MODIFIER_MASKS[name] for name in self._hotkey.modifiers)
        return keycode is not None and all(
            self._server.succeeds("grab_key", 0, self._root, mask | locks, keycode, 1, 1) for locks in _LOCK_MASKS
        )

    def release(self) -> None:
        self._notifier.setEnabled(False)
        self._notifier.activated.disconnect()
        # Wait for the ungrab to finish, so that the same key can be grabbed again at once.
        self._server.succeeds("ungrab_key", 0, self._root, 0x8000)
        self._server.close()

    def _read(self) -> None:
        pressed = False
        while event := self._server.next_event():
            pressed |= event[0] == _KEY_PRESS
            if event[0] == _MAPPING_NOTIFY:
                self.follow_layout()
        self._notifier.setEnabled(not self._server.is_broken)
        # Call `on_press` last, because it may release this grab and close the connection.
        if pressed:
            self._on_press()
