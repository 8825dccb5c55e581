"""The platform for Windows, through user32."""

import ctypes
import sys
from collections.abc import Callable
from ctypes import wintypes
from typing import Any

from PySide6.QtCore import QAbstractNativeEventFilter, QCoreApplication
from PySide6.QtWidgets import QWidget

from popup_gui.system.base import PC_POSITIONS, OtherWindow, Platform, Release, native_id
from popup_protocol.storage.hotkey import Hotkey

assert sys.platform == "win32"

_user32, _kernel32 = ctypes.WinDLL("user32"), ctypes.WinDLL("kernel32")
_user32.GetForegroundWindow.restype = _user32.GetWindow.restype = wintypes.HWND
_kernel32.GetTickCount.restype = wintypes.DWORD

_WM_HOTKEY = 0x0312
_HOTKEY_ID = 1
_MOD_NOREPEAT = 0x4000
_DWMWA_CLOAKED = 14
_GW_OWNER = 4
_SW_RESTORE = 9
_EachWindow = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)
_MODIFIER_FLAGS = {"Alt": 1, "Ctrl": 2, "Shift": 4, "Meta": 8}
# The virtual key of a letter or a digit is its ASCII code.
_VIRTUAL_KEYS = {"Space": 0x20, **{f"F{number}": 0x6F + number for number in range(1, 13)}}
# The virtual keys that `any_key_down` checks. Mouse buttons are left out, and so are an input method's mode keys, which
# Windows can report as held for as long as their mode is on.
_KEYBOARD_KEYS = (*range(0x08, 0x15), 0x1B, *range(0x20, 0xE3))


class _LastInputInfo(ctypes.Structure):
    _fields_ = (("size", wintypes.UINT), ("time", wintypes.DWORD))


class Windows(Platform):
    key_positions = PC_POSITIONS

    def idle_seconds(self) -> float | None:
        last = _LastInputInfo(size=ctypes.sizeof(_LastInputInfo))
        if not _user32.GetLastInputInfo(ctypes.byref(last)):
            return None
        # Subtract as signed 32-bit numbers, because the tick count wraps after 49 days and can lag the input's time.
        return max(0, ctypes.c_int32(self.event_clock_ms() - last.time).value) / 1000

    def any_key_down(self) -> bool:
        return any(_user32.GetAsyncKeyState(key) & 0x8000 for key in _KEYBOARD_KEYS)

    def event_clock_ms(self) -> int:
        return int(_kernel32.GetTickCount())

    def grab_key(self, hotkey: Hotkey, on_press: Callable[[], object]) -> Release | None:
        flags = sum(_MODIFIER_FLAGS[name] for name in hotkey.modifiers) | _MOD_NOREPEAT
        if not _user32.RegisterHotKey(None, _HOTKEY_ID, flags, _VIRTUAL_KEYS.get(hotkey.key) or ord(hotkey.key)):
            return None
        application, listener = QCoreApplication.instance(), _HotkeyListener(on_press)
        assert application
        application.installNativeEventFilter(listener)

        def release() -> None:
            application.removeNativeEventFilter(listener)
            _user32.UnregisterHotKey(None, _HOTKEY_ID)

        return release

    def other_windows(self) -> list[OtherWindow]:
        found = []

        def note(window: int, _: int) -> bool:
            handle, pid, text = wintypes.HWND(window), wintypes.DWORD(), ctypes.create_unicode_buffer(512)
            _user32.GetWindowThreadProcessId(handle, ctypes.byref(pid))
            if owner := _user32.GetWindow(handle, _GW_OWNER):
                # A shell opened from the Start menu is not a descendant process of Windows Terminal. Find the terminal
                # through the shell's hidden console window instead, which the terminal's window owns.
                _user32.GetClassNameW(handle, text, len(text))
                if text.value != "PseudoConsoleWindow":
                    return True
                window, handle = owner, wintypes.HWND(owner)
            if _user32.IsWindowVisible(handle) and _user32.InternalGetWindowText(handle, text, len(text)):
                found.append(OtherWindow(window, pid.value, text.value))
            return True

        _user32.EnumWindows(_EachWindow(note), wintypes.LPARAM())
        return found

    def front_window(self) -> int | None:
        return int(_user32.GetForegroundWindow() or 0) or None

    def raise_other_window(self, window: int) -> None:
        handle = wintypes.HWND(window)
        if _user32.IsIconic(handle):
            _user32.ShowWindowAsync(handle, _SW_RESTORE)
        # Windows allows this call, because our process has the focus.
        _user32.SetForegroundWindow(handle)

    def may_be_out_of_sight(self, window: QWidget) -> bool:
        return _is_on_another_desktop(window)

    def _activate(self, window: QWidget) -> None:
        if _is_on_another_desktop(window):
            # Hide the window first, because showing it again moves it to the current virtual desktop.
            window.hide()
            window.show()
        # Try SetForegroundWindow first. Windows allows it after our global hotkey, and in that case the fallback below
        # would leave Ctrl and Alt stuck down.
        if _user32.SetForegroundWindow(wintypes.HWND(native_id(window))):
            super()._activate(window)
            return
        # Only the foreground thread may move the focus, so attach to its input queue for a moment.
        ours = _kernel32.GetCurrentThreadId()
        theirs = _user32.GetWindowThreadProcessId(wintypes.HWND(_user32.GetForegroundWindow()), None)
        attached = theirs != ours and _user32.AttachThreadInput(ours, theirs, True)
        super()._activate(window)
        if attached:
            _user32.AttachThreadInput(ours, theirs, False)


def _is_on_another_desktop(window: QWidget) -> bool:
    cloaked, handle = wintypes.DWORD(), wintypes.HWND(native_id(window))
    ctypes.WinDLL("dwmapi").DwmGetWindowAttribute(handle, _DWMWA_CLOAKED, ctypes.byref(cloaked), ctypes.sizeof(cloaked))
    return bool(cloaked.value)


class _HotkeyListener(QAbstractNativeEventFilter):
    def __init__(self, on_press: Callable[[], object]) -> None:
        super().__init__()
        self._on_press = on_press

    def nativeEventFilter(self, event_type: Any, message: Any) -> bool:
        native = wintypes.MSG.from_address(int(message))
        if native.message != _WM_HOTKEY or native.wParam != _HOTKEY_ID:
            return False
        self._on_press()
        return True
