"""Shows letters as code points if Qt would draw them slowly or as empty boxes.

If no font covers a complex writing system, such as Khmer, Qt tries every installed font, which takes 60 ms. Choosing a
font for any other writing system takes a few milliseconds the first time.
"""

import re
from functools import cache

from PySide6.QtGui import QFontDatabase

from popup_protocol.text import visible as text

_Script = QFontDatabase.WritingSystem
_RANGES = {
    _Script.Syriac: "\u0700-\u074f\u0860-\u086f",
    _Script.Thaana: "\u0780-\u07bf",
    _Script.Nko: "\u07c0-\u07ff",
    _Script.Devanagari: "\u0900-\u097f\ua8e0-\ua8ff\U00011b00-\U00011b5f",
    _Script.Bengali: "\u0980-\u09ff",
    _Script.Gurmukhi: "\u0a00-\u0a7f",
    _Script.Gujarati: "\u0a80-\u0aff",
    _Script.Oriya: "\u0b00-\u0b7f",
    _Script.Tamil: "\u0b80-\u0bff\U00011fc0-\U00011fff",
    _Script.Telugu: "\u0c00-\u0c7f",
    _Script.Kannada: "\u0c80-\u0cff",
    _Script.Malayalam: "\u0d00-\u0d7f",
    _Script.Sinhala: "\u0d80-\u0dff\U000111e0-\U000111ff",
    _Script.Khmer: "\u1780-\u17ff\u19e0-\u19ff",
}
# Matches letters of uncommon writing systems: all except European, Hebrew, Arabic, East Asian, symbols and emoji.
_UNCOMMON = re.compile("[\u0700-\u1cff\u2c00-\u2dff\ua000-\uabff\U00010000-\U0001cfff\U0001d800-\U0001efff]")
# If a text uses more uncommon writing systems than this, all of their letters are shown as code points. Each block of
# 128 code points counts as one writing system.
_MOST_UNCOMMON_SCRIPTS = 16


def spell_out_missing_scripts() -> None:
    text.also_spell(_missing_in)


def _missing_in(shown: str) -> re.Pattern[str] | None:
    if not (letters := set(_UNCOMMON.findall(shown))):
        return None
    return _UNCOMMON if len({ord(letter) >> 7 for letter in letters}) > _MOST_UNCOMMON_SCRIPTS else _missing()


@cache
def _missing() -> re.Pattern[str] | None:
    ranges = "".join(letters for script, letters in _RANGES.items() if not QFontDatabase.families(script))
    return re.compile(f"[{ranges}]") if ranges else None
