"""The platform for macOS. None of these calls needs the Accessibility permission.

pyobjc has no binding for Carbon's hot keys, so those calls go through ctypes.
"""

import ctypes
import os
import time
from collections.abc import Callable
from ctypes import byref, c_int32, c_uint32, c_ulong, c_void_p
from typing import Any

import AppKit
import objc
import Quartz
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

from popup_gui.system.base import OtherWindow, Platform, Release, native_id
from popup_protocol.storage.hotkey import Hotkey

# Characters indexed by macOS key code (kVK_ in HIToolbox's Events.h). A space marks a key with no shortcut.
_POSITIONS = {code: key for code, key in enumerate("ASDFHGZXCV BQWERYT123465 97 80]OU[IP LJ K  , NM") if key != " "}
_FUNCTION_KEYS = (122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111)
_KEY_CODES = {
    **{key: code for code, key in _POSITIONS.items()},
    **{f"F{number}": code for number, code in enumerate(_FUNCTION_KEYS, 1)},
    "Space": 49,
}
# `any_key_down` skips Caps Lock's key code, because macOS reports that key as held for as long as the lock is on.
_CAPS_LOCK = 57
_MODIFIER_FLAGS = {"Meta": 1 << 8, "Shift": 1 << 9, "Alt": 1 << 11, "Ctrl": 1 << 12}
_HOT_KEY_PRESSED = 5
_SESSION = Quartz.kCGEventSourceStateCombinedSessionState

_EventHandler = ctypes.CFUNCTYPE(c_int32, c_void_p, c_void_p, c_void_p)


class _EventTypeSpec(ctypes.Structure):
    _fields_ = (("event_class", c_uint32), ("kind", c_uint32))


class _EventHotKeyID(ctypes.Structure):
    _fields_ = (("signature", c_uint32), ("number", c_uint32))


class MacOS(Platform):
    key_positions = _POSITIONS
    # Use the Dialog flag so that Qt creates an NSPanel. Only a panel can get keys while another application is active.
    frame_flags = Qt.WindowType.Dialog

    def __init__(self) -> None:
        self._application = AppKit.NSApplication.sharedApplication()
        self._workspace = AppKit.NSWorkspace.sharedWorkspace()
        # Run as an accessory application, with no Dock icon or menu bar. Only then can our windows appear over another
        # application's full-screen window.
        self._application.setActivationPolicy_(AppKit.NSApplicationActivationPolicyAccessory)

    def idle_seconds(self) -> float:
        return float(Quartz.CGEventSourceSecondsSinceLastEventType(_SESSION, Quartz.kCGAnyInputEventType))

    def key_idle_seconds(self) -> float:
        return float(Quartz.CGEventSourceSecondsSinceLastEventType(_SESSION, Quartz.kCGEventKeyDown))

    def any_key_down(self) -> bool:
        return any(Quartz.CGEventSourceKeyState(_SESSION, code) for code in range(128) if code != _CAPS_LOCK)

    def event_clock_ms(self) -> int:
        # NSEvent's timestamp and Python's monotonic clock both count the time awake since the system started.
        return int(time.monotonic() * 1000)

    def key_code(self, event: QKeyEvent) -> int:
        return event.nativeVirtualKey()

    def grab_key(self, hotkey: Hotkey, on_press: Callable[[], object]) -> Release | None:
        carbon = ctypes.CDLL("/System/Library/Frameworks/Carbon.framework/Carbon")
        carbon.GetApplicationEventTarget.restype = c_void_p
        target, key, handler = c_void_p(carbon.GetApplicationEventTarget()), c_void_p(), c_void_p()
        flags = sum(_MODIFIER_FLAGS[name] for name in hotkey.modifiers)
        identity = _EventHotKeyID(int.from_bytes(b"pmcp"), 1)
        if carbon.RegisterEventHotKey(_KEY_CODES[hotkey.key], flags, identity, target, 0, byref(key)):
            return None

        def pressed(*_: object) -> int:
            on_press()
            return 0

        # Carbon keeps only the callback's address, so the object must be kept alive here.
        self._hotkey_callback = _EventHandler(pressed)
        events = _EventTypeSpec(int.from_bytes(b"keyb"), _HOT_KEY_PRESSED)
        carbon.InstallEventHandler(target, self._hotkey_callback, c_ulong(1), byref(events), None, byref(handler))

        def release() -> None:
            carbon.UnregisterEventHotKey(key)
            carbon.RemoveEventHandler(handler)

        return release

    def before_showing(self, window: QWidget) -> None:
        native = _native_window(window)
        # Clear the behaviours that conflict with the wanted ones, because AppKit raises an exception on a conflict.
        rivals = (
            AppKit.NSWindowCollectionBehaviorCanJoinAllSpaces
            | AppKit.NSWindowCollectionBehaviorFullScreenPrimary
            | AppKit.NSWindowCollectionBehaviorFullScreenNone
        )
        wanted = (
            AppKit.NSWindowCollectionBehaviorMoveToActiveSpace | AppKit.NSWindowCollectionBehaviorFullScreenAuxiliary
        )
        native.setCollectionBehavior_(native.collectionBehavior() & ~rivals | wanted)
        _make_non_activating(native)

    def after_hiding(self, window: QWidget) -> None:
        # Wait one turn of the event loop before giving the focus back, because the window may be shown again at once.
        QTimer.singleShot(0, self._give_focus_back)

    def may_be_out_of_sight(self, window: QWidget) -> bool:
        return not _native_window(window).isOnActiveSpace()

    def can_minimise(self, window: QWidget) -> bool:
        # Never minimise on macOS, because it would leave our application active and put a tile in the Dock.
        return False

    def raise_without_focus(self, window: QWidget) -> None:
        # Raise the window through AppKit, because Qt's `raise_` would also activate the application.
        _native_window(window).orderFrontRegardless()

    def other_windows(self) -> list[OtherWindow]:
        running, regular = self._workspace.runningApplications(), AppKit.NSApplicationActivationPolicyRegular
        pids = [one.processIdentifier() for one in running if one.activationPolicy() == regular]
        return [OtherWindow(pid, pid) for pid in pids]

    def front_window(self) -> int | None:
        if self._application.keyWindow():
            return os.getpid()  # A panel has the keyboard, although another application may be the active one.
        front = self._workspace.frontmostApplication()
        return int(front.processIdentifier()) if front else None

    def raise_other_window(self, window: int) -> None:
        if panel := self._application.keyWindow():
            # Hide and reshow our panel, or it would keep the keyboard when the other application is already active.
            panel.orderOut_(None)
            panel.orderFrontRegardless()
        _bring_forward(AppKit.NSRunningApplication.runningApplicationWithProcessIdentifier_(window))

    def _activate(self, window: QWidget) -> None:
        # Make the panel non-activating again, because Qt resets its style whenever the window's flags change.
        _make_non_activating(_native_window(window))
        # Activate our application. macOS 27 allows that only if the person asked for the window, but a non-activating
        # panel gets the keyboard either way.
        self._application.activateIgnoringOtherApps_(True)
        self.raise_without_focus(window)
        window.activateWindow()

    def _give_focus_back(self) -> None:
        """Activate the previous application once our last window has gone. Otherwise the person's keys go nowhere."""
        shown = [window for window in QApplication.topLevelWidgets() if window.isVisible()]
        if self._application.isActive() and all(one.windowType() == Qt.WindowType.Tool for one in shown):
            # Find the previous application as the owner of the menu bar, which our application never takes over.
            _bring_forward(self._workspace.menuBarOwningApplication())


def _native_window(window: QWidget) -> Any:
    # On macOS, Qt's window id is a pointer to an NSView. Return the NSWindow that holds that view.
    return objc.objc_object(c_void_p=c_void_p(native_id(window))).window()


def _make_non_activating(native: Any) -> None:
    """Let a panel take the keyboard without its application becoming the active one."""
    if native.isKindOfClass_(AppKit.NSPanel):
        native.setStyleMask_(native.styleMask() | AppKit.NSWindowStyleMaskNonactivatingPanel)
        # Use a private API, because AppKit normally applies the non-activating style only when a panel is created.
        if native.respondsToSelector_("_setPreventsActivation:"):
            native._setPreventsActivation_(True)


def _bring_forward(application: Any) -> None:
    if application:
        application.activateWithOptions_(AppKit.NSApplicationActivateIgnoringOtherApps)
