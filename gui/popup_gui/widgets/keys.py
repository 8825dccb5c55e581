"""Converts key events to names such as "Enter", "3" or "Ctrl+Tab", in any keyboard layout."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from popup_gui import system
from popup_protocol.storage.hotkey import Hotkey

Keymap = Mapping[str, Callable[[], object]]

# These shortcuts repeat while they are held down. All others act once.
REPEATABLE = frozenset(
    ("Up", "Down", "Left", "Right", "PageUp", "PageDown", "Alt+Left", "Alt+Right", "Shift+Up", "Shift+Down", "J", "K")
)

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier
_NAMED_KEYS = (
    "Tab",
    "Space",
    "Up",
    "Down",
    "Left",
    "Right",
    "Home",
    "End",
    "PageUp",
    "PageDown",
    "Delete",
    "Backspace",
)
_NAMES: dict[int, str] = {
    _Key.Key_Return: "Enter",
    _Key.Key_Enter: "Enter",
    _Key.Key_Escape: "Esc",
    _Key.Key_Backtab: "Tab",
    **{ord(character): character for character in ",.[]{}"},
    **{getattr(_Key, f"Key_{name}"): name for name in _NAMED_KEYS},
    **{_Key.Key_F1 + offset: f"F{offset + 1}" for offset in range(12)},
}


def chord_of(event: QKeyEvent) -> str:
    held, name = event.modifiers(), key_name(event)
    # On macOS the system takes Command+Tab, so Control+Tab, which Qt reports as Meta+Tab, counts as Ctrl+Tab.
    ctrl = bool(held & _Modifier.ControlModifier or (held & _Modifier.MetaModifier and name == "Tab"))
    alt = bool(held & _Modifier.AltModifier)
    if name in "[]{}" and event.text() == name and (alt or not ctrl):
        # Many layouts need Shift, AltGr or Option for brackets, and Windows reports AltGr as Ctrl+Alt.
        return name
    prefix = "Ctrl+" * ctrl + "Alt+" * alt
    if held & _Modifier.MetaModifier and not ctrl:
        prefix += "Meta+"
    if len(name) == 1 and (name.isalnum() or name == "."):
        # Ignore Shift, because some layouts need it for digits and ".", and letter shortcuts are case-insensitive.
        return prefix + name
    return prefix + "Shift+" * bool(held & _Modifier.ShiftModifier) + name


def key_name(event: QKeyEvent) -> str:
    """Return a key's name, or "?". In a non-Latin layout, use the Latin letter or digit at the same position."""
    key = event.key()
    if _Key.Key_0 <= key <= _Key.Key_9 or _Key.Key_A <= key <= _Key.Key_Z:
        return chr(key)
    if key in _NAMES:
        return _NAMES[key]
    platform = system.platform()
    position = platform.key_positions.get(platform.key_code(event), "?")
    # A symbol typed with Shift or AltGr, such as ! or @, does not count as its key's digit or letter.
    shifted_symbol = event.modifiers() & _Modifier.ShiftModifier and not position.isalpha()
    return "?" if shifted_symbol or event.modifiers() & _Modifier.GroupSwitchModifier else position


def hotkey_of(event: QKeyEvent) -> Hotkey:
    """Return the pressed keys as a global hotkey. On macOS, Qt swaps Control and Command, so swap them back."""
    control, meta = _Modifier.ControlModifier, _Modifier.MetaModifier
    if system.IS_MAC:
        control, meta = meta, control
    flags = {"Ctrl": control, "Alt": _Modifier.AltModifier, "Shift": _Modifier.ShiftModifier, "Meta": meta}
    return Hotkey(tuple(name for name, flag in flags.items() if event.modifiers() & flag), key_name(event))
