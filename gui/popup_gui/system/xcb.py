"""A thin binding to libxcb and two of its helper libraries. Qt needs all three, so they are always installed."""

import ctypes
import struct
from ctypes import c_void_p
from functools import cache
from typing import Any

_libc = ctypes.CDLL("libc.so.6")
_core = ctypes.CDLL("libxcb.so.1")
_sync = ctypes.CDLL("libxcb-sync.so.1")
_keysyms = ctypes.CDLL("libxcb-keysyms.so.1")

# The fixed size of every X reply and event. A reply's header says how many more 4-byte words follow.
HEADER_BYTES = 32


def _returning_pointer(library: ctypes.CDLL, name: str) -> Any:
    function = getattr(library, name)
    function.restype = c_void_p
    return function


def _take(pointer: int, length: int) -> bytes:
    data = ctypes.string_at(pointer, length)
    _libc.free(c_void_p(pointer))
    return data


class Connection:
    """A connection to the X server. A request is named like its libxcb function, without the `xcb_` prefix."""

    def __init__(self, pointer: int | None = None) -> None:
        """Wrap the libxcb connection at `pointer`, or open a new connection if none is given."""
        self._pointer = c_void_p(pointer or _returning_pointer(_core, "xcb_connect")(None, None))
        self.atom = cache(self._intern_atom)

    def close(self) -> None:
        _core.xcb_disconnect(self._pointer)

    @property
    def descriptor(self) -> int:
        return int(_core.xcb_get_file_descriptor(self._pointer))

    @property
    def is_broken(self) -> bool:
        return bool(_core.xcb_connection_has_error(self._pointer))

    def send(self, request: str, *arguments: object) -> None:
        getattr(_core, f"xcb_{request}")(self._pointer, *arguments)
        _core.xcb_flush(self._pointer)

    def succeeds(self, request: str, *arguments: object) -> bool:
        cookie = getattr(_core, f"xcb_{request}_checked")(self._pointer, *arguments)
        if error := _returning_pointer(_core, "xcb_request_check")(self._pointer, cookie):
            _libc.free(c_void_p(error))
        return not error

    def ask(self, request: str, *arguments: object) -> bytes:
        """Send a request and return its raw reply, or all zeros if it failed."""
        library = _sync if request.startswith("sync_") else _core
        cookie = getattr(library, f"xcb_{request}")(self._pointer, *arguments)
        reply = _returning_pointer(library, f"xcb_{request}_reply")(self._pointer, cookie, None)
        if not reply:
            return bytes(HEADER_BYTES)
        return _take(reply, HEADER_BYTES + 4 * ctypes.c_uint32.from_address(reply + 4).value)

    def next_event(self) -> bytes | None:
        event = _returning_pointer(_core, "xcb_poll_for_event")(self._pointer)
        return _take(event, HEADER_BYTES) if event else None

    def has_extension(self, name: bytes) -> bool:
        return bool(self.ask("query_extension", len(name), name)[8])

    def keycode_of(self, keysym: int) -> int | None:
        """Return the keycode that produces this keysym. The first keyboard layout is searched before the second."""
        symbols = c_void_p(_returning_pointer(_keysyms, "xcb_key_symbols_alloc")(self._pointer))
        places = ((code, column) for column in range(4) for code in range(8, 256))
        found = next((at[0] for at in places if _keysyms.xcb_key_symbols_get_keysym(symbols, *at) == keysym), None)
        _keysyms.xcb_key_symbols_free(symbols)
        return found

    def _intern_atom(self, name: bytes) -> int:
        return number_in(self.ask("intern_atom", 0, len(name), name))


def number_in(reply: bytes, offset: int = 8) -> int:
    return int(struct.unpack_from("=I", reply, offset)[0])
