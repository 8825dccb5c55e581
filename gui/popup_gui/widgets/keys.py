"""Key presses by name, such as "Enter", "3" or "Ctrl+Tab"."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

Keymap = Mapping[str, Callable[[], object]]

# Holding any other shortcut down does it once.
REPEATABLE = frozenset(("Up", "Down", "Left", "Right", "PageUp", "PageDown", "Alt+Left", "Alt+Right"))

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier
_NAMES: dict[int, str] = {
    _Key.Key_Return: "Enter",
    _Key.Key_Enter: "Enter",
    _Key.Key_Escape: "Esc",
    _Key.Key_Backtab: "Tab",
    _Key.Key_Comma: ",",
    **{
        getattr(_Key, f"Key_{name}"): name
        for name in ("Tab", "Space", "Up", "Down", "Left", "Right", "Home", "End", "PageUp", "PageDown", "Delete")
    },
}


def chord_of(event: QKeyEvent) -> str:
    held, key = event.modifiers(), event.key()
    # On macOS, Control arrives as Meta. Command+Tab is the system's, so there Control+Tab must count.
    ctrl = bool(held & _Modifier.ControlModifier or (held & _Modifier.MetaModifier and _NAMES.get(key) == "Tab"))
    prefix = "Ctrl+" * ctrl + "Alt+" * bool(held & _Modifier.AltModifier)
    if held & _Modifier.MetaModifier and not ctrl:
        prefix += "Meta+"
    if _Key.Key_0 <= key <= _Key.Key_9 or _Key.Key_A <= key <= _Key.Key_Z:
        # Shift is left out: some layouts need it for digits, and N is N in either case.
        return prefix + chr(key)
    return prefix + "Shift+" * bool(held & _Modifier.ShiftModifier) + _NAMES.get(key, "?")
