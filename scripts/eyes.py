"""Watching and pressing through Xlib directly, because starting xdotool takes longer than what is measured."""

import ctypes
import time
from ctypes import POINTER, c_int, c_uint, c_ulong, c_void_p


class _Image(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("width", "height", "xoffset", "format")),
        ("data", c_void_p),
        *((name, c_int) for name in ("byte_order", "unit", "bit_order", "pad", "depth", "bytes_per_line")),
    )


class Eyes:
    def __init__(self, display):
        self._xlib, self._xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        self._xlib.XOpenDisplay.restype = c_void_p
        self._xlib.XGetImage.restype = POINTER(_Image)
        self._xlib.XDefaultRootWindow.restype = self._xlib.XStringToKeysym.restype = c_ulong
        self._display = c_void_p(self._xlib.XOpenDisplay(display.encode()))
        self._root = c_ulong(self._xlib.XDefaultRootWindow(self._display))

    def pixels(self, left, top, width, height):
        image = self._xlib.XGetImage(
            self._display, self._root, left, top, c_uint(width), c_uint(height), c_ulong(-1), 2
        )
        data = ctypes.string_at(image.contents.data, image.contents.bytes_per_line * height)
        self._xlib.XDestroyImage(image)
        return data

    def wait(self, area, condition, seconds=30):
        """The moment at which the pixels of that area first satisfy the condition."""
        deadline = time.perf_counter() + seconds
        while not condition(self.pixels(*area)):
            if time.perf_counter() > deadline:
                raise TimeoutError("the screen did not change")
            time.sleep(0.001)
        return time.perf_counter()

    def press(self, name):
        code = self._xlib.XKeysymToKeycode(self._display, c_ulong(self._xlib.XStringToKeysym(name.encode()))) & 0xFF
        for down in (1, 0):
            self._xtest.XTestFakeKeyEvent(self._display, code, down, c_ulong(0))
        self._xlib.XFlush(self._display)
