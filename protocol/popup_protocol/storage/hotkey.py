"""A system-wide key combination, as the settings file writes it: "Ctrl+Alt+J"."""

import re
from typing import NamedTuple

# Meta is the Windows, Super or Command key. Ctrl is the Control key on macOS too.
_MODIFIERS = ("Ctrl", "Alt", "Shift", "Meta")
_OTHER_NAMES = {"Control": "Ctrl", "Option": "Alt", "Super": "Meta", "Win": "Meta", "Cmd": "Meta", "Command": "Meta"}
_KEY = re.compile(r"[A-Z0-9]|F[1-9]|F1[0-2]|Space")


class Hotkey(NamedTuple):
    modifiers: tuple[str, ...]
    key: str

    def __str__(self) -> str:
        return "+".join((*self.modifiers, self.key))


def parse_hotkey(text: str) -> Hotkey | None:
    """Parse a key combination such as "Ctrl+Alt+J". Return None for blank text, and raise ValueError if invalid."""
    if not text.strip():
        return None
    *held, key = (part.strip().capitalize() for part in text.split("+"))
    modifiers = {_OTHER_NAMES.get(name, name) for name in held}
    # Require Ctrl, Alt or Meta, because a bare global hotkey would stop that key from being typed in any program.
    if not (_KEY.fullmatch(key) and modifiers <= set(_MODIFIERS) and modifiers - {"Shift"}):
        raise ValueError('it must be Ctrl, Alt or Meta with a letter, a digit, Space or F1 to F12, as in "Ctrl+Alt+J"')
    return Hotkey(tuple(name for name in _MODIFIERS if name in modifiers), key)


def normal_hotkey(text: str) -> str:
    return str(parse_hotkey(text) or "")
