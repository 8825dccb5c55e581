"""The real desktop of Windows or macOS, with the methods of `Desktop`. Keys go through the system's own queue."""

import ctypes
import os
import plistlib
import time
from ctypes import c_bool, c_long, c_uint16, c_uint64, c_void_p, wintypes

from PIL import ImageGrab

from tests.harness.desktop import Desktop

IS_WINE = os.name == "nt" and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


class _Native(Desktop):
    def __init__(self):
        self.display = ""

    def __exit__(self, *_):
        pass

    @property
    def environment(self):
        return dict(os.environ)

    def press(self, *keys):
        """Keys have xdotool's names. Only those of a US keyboard's unshifted letters and digits can be typed."""
        for key in keys:
            for name in key.split("+"):
                self.move_key(name, down=True)
            for name in reversed(key.split("+")):
                self.move_key(name, down=False)
            time.sleep(0.025)

    def type(self, text):
        self.press(*({"\n": "Return", " ": "space"}.get(character, character) for character in text))


class WindowsDesktop(_Native):
    _KEYS = {"Return": 0x0D, "Escape": 0x1B, "space": 0x20, "Down": 0x28, "shift": 0x10, "ctrl": 0x11, "alt": 0x12}

    def __init__(self):
        super().__init__()
        self._user32 = ctypes.WinDLL("user32")

    def move_key(self, name, down):
        key = self._KEYS.get(name) or ord(name.upper())
        extended, up = 1, 2
        flags = extended * (name == "Down") | up * (not down)
        self._user32.keybd_event(key, self._user32.MapVirtualKeyW(key, 0), flags, None)

    def click_at(self, x, y):
        self._user32.SetCursorPos(x, y)
        for left_down_then_up in (2, 4):
            self._user32.mouse_event(left_down_then_up, 0, 0, 0, None)

    def photograph(self, path):
        ImageGrab.grab(include_layered_windows=True).save(path)

    def all_windows(self):
        """The handle, class and title of each window on the screen, topmost first."""
        found = []

        @ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)
        def note(number, _):
            handle, kind, title = wintypes.HWND(number), *(ctypes.create_unicode_buffer(300) for _ in range(2))
            if self._user32.IsWindowVisible(handle) and not self._user32.IsIconic(handle):
                self._user32.GetClassNameW(handle, kind, len(kind))
                self._user32.GetWindowTextW(handle, title, len(title))
                found.append((number, kind.value, title.value))
            return True

        self._user32.EnumWindows(note, 0)
        return found

    def windows(self):
        return {handle: title for handle, _, title in self.all_windows() if title.endswith("popup-mcp")}


class MacDesktop(_Native):
    """The program that runs the tests needs the Accessibility and Screen Recording permissions."""

    # Qt's Ctrl is the Command key there. The summon key's is Control.
    control_key = "cmd"
    _KEYS = {
        **{key: code for code, key in enumerate("asdfhgzxcv_bqweryt123465_97_80_ou_ip_lj_k____nm") if key != "_"},
        "Return": 36,
        "space": 49,
        "Escape": 53,
        "cmd": 55,
        "shift": 56,
        "alt": 58,
        "ctrl": 59,
        "Down": 125,
    }
    _FLAGS = {"shift": 1 << 17, "ctrl": 1 << 18, "alt": 1 << 19, "cmd": 1 << 20}

    def __init__(self):
        super().__init__()
        self._flags = 0
        self._library = ctypes.CDLL("/System/Library/Frameworks/ApplicationServices.framework/ApplicationServices")
        assert self._call("AXIsProcessTrusted", returns=c_bool), "pressing keys needs the Accessibility permission"

    def move_key(self, name, down):
        flag = self._FLAGS.get(name, 0)
        self._flags = self._flags | flag if down else self._flags & ~flag
        event = c_void_p(self._call("CGEventCreateKeyboardEvent", None, c_uint16(self._KEYS[name]), c_bool(down)))
        self._call("CGEventSetFlags", event, c_uint64(self._flags))
        self._call("CGEventPost", 0, event)  # Where the hardware's events enter.
        self._call("CFRelease", event)

    def windows(self):
        on_screen_only, as_xml = 1, c_long(100)
        listed = c_void_p(self._call("CGWindowListCopyWindowInfo", on_screen_only, 0))
        data = c_void_p(self._call("CFPropertyListCreateData", None, listed, as_xml, c_long(0), None))
        xml = ctypes.string_at(self._call("CFDataGetBytePtr", data), self._call("CFDataGetLength", data))
        self._call("CFRelease", data)
        self._call("CFRelease", listed)
        titles = {window["kCGWindowNumber"]: window.get("kCGWindowName", "") for window in plistlib.loads(xml)}
        return {number: title for number, title in titles.items() if title.endswith("popup-mcp")}

    def _call(self, name, *arguments, returns=c_void_p):
        function = self._library[name]
        function.restype = returns
        return function(*arguments)
