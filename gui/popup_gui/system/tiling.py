"""X11 under a tiling window manager, such as i3, and Xwayland under a tiling compositor, such as sway."""

import struct

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QWindow
from PySide6.QtWidgets import QWidget

from popup_gui.system import sway
from popup_gui.system.base import OtherWindow, native_id
from popup_gui.system.x11 import X11, Xwayland

_Flag = Qt.WindowType
_ATOM = 4
# The longest time that a compositor takes to receive a new window's first frame and decide whether to focus it.
_MAPPED_MS = 400


class Tiling(X11):
    """The platform under a tiling window manager, where the window must be made to float."""

    # Let toasts bypass the window manager. Otherwise a full-screen window would hide them, and sway would focus them.
    toast_flags = _Flag.X11BypassWindowManagerHint
    # Another program's full-screen window, which is our window's transient parent. Qt does not keep this wrapper alive.
    _full_screen_window: QWindow | None = None

    def before_showing(self, window: QWidget) -> None:
        if window.windowType() != _Flag.Window:
            return
        # Mark the window as a dialog so that it floats. To appear over a full-screen window, make it a child of that
        # one.
        window.windowHandle().setFlag(_Flag.Dialog)
        if covering := self._full_screen_in_front():
            self._full_screen_window = QWindow.fromWinId(covering)
            window.windowHandle().setTransientParent(self._full_screen_window)

    def after_hiding(self, window: QWidget) -> None:
        window.windowHandle().setTransientParent(None)  # type: ignore[arg-type]

    def may_be_out_of_sight(self, window: QWidget) -> bool:
        return super().may_be_out_of_sight(window) or self._full_screen_in_front() is not None

    def raise_without_focus(self, window: QWidget) -> None:
        """Do nothing: floating windows are on top already, and i3 takes a raise as a request for the focus."""

    def _activate(self, window: QWidget) -> None:
        # Do not request the focus if our window is shown over a full-screen window. It already has the focus, and the
        # request would take the other window out of full-screen mode.
        if not ((parent := window.windowHandle().transientParent()) and self._is_full_screen(int(parent.winId()))):
            super()._activate(window)

    def _full_screen_in_front(self) -> int | None:
        front = self.front_window()
        return front if front and QWidget.find(front) is None and self._is_full_screen(front) else None

    def _is_full_screen(self, window: int) -> bool:
        return self._server.atom(b"_NET_WM_STATE_FULLSCREEN") in self._numbers(window, b"_NET_WM_STATE")


class TilingXwayland(Tiling, Xwayland):
    """The platform for Xwayland under sway, which focuses a window when it first appears but never afterwards."""

    def before_showing(self, window: QWidget) -> None:
        super().before_showing(window)
        if window.windowType() == _Flag.Window:
            handle = window.windowHandle()
            handle.setFlag(_Flag.WindowDoesNotAcceptFocus, bool(handle.property("_q_showWithoutActivating")))
            # Remove WM_TAKE_FOCUS, because a window that offers it counts as focusable whatever its hints say.
            name, offer = b"WM_PROTOCOLS", self._server.atom(b"WM_TAKE_FOCUS")
            kept = [protocol for protocol in self._numbers(native_id(window), name) if protocol != offer]
            data = struct.pack(f"={len(kept)}I", *kept)
            self._server.send(
                "change_property", 0, native_id(window), self._server.atom(name), _ATOM, 32, len(kept), data
            )

    def after_first_paint(self, window: QWidget) -> None:
        if window.windowType() == _Flag.Window:
            QTimer.singleShot(
                _MAPPED_MS, window, lambda: window.windowHandle().setFlag(_Flag.WindowDoesNotAcceptFocus, False)
            )

    def other_windows(self) -> list[OtherWindow]:
        return sway.windows() or super().other_windows()

    def raise_other_window(self, window: int) -> None:
        if not sway.focus(window):
            super().raise_other_window(window)
