"""Prepares text from agents and people: makes it safe to encode, and spells out its invisible characters."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

# Matches the ‹U+XXXX› escapes that `visible` writes in place of invisible characters.
MARK = re.compile(r"(?:‹U\+[0-9A-F]{4,6}›)+")

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f]")
# The characters to escape: control characters other than tab and line feed, Unicode's default-ignorable characters,
# blanks that look like a space, and code points with no standard glyph.
_INVISIBLE = (
    "\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u034f\u061c\u115f\u1160\u1680\u17b4\u17b5\u180b-\u180f\u2000-\u200f\u2028-\u202f"
    "\u205f-\u206f\u2800\u3000\u3164\ue000-\uf8ff\ufdd0-\ufdef\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffc\ufffe\uffff"
    "\U00013430-\U0001343f\U00016fe4\U0001bca0-\U0001bca3\U0001d159\U0001d173-\U0001d17a\U00040000-\U0010ffff"
)
_EMOJI = (
    "\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935\u2b05-\u2b55"
    "\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
)
# Scripts that use zero-width joiners: Arabic, Syriac, N'Ko, Indic scripts, Sinhala, Myanmar, Khmer and Mongolian.
_JOINING = "\u0620-\u065f\u066e-\u06d3\u06d5-\u06ef\u06fa-\u06ff\u0710-\u077f\u07ca-\u07f5\u08a0-\u08ff\u0900-\u0dff"
_JOINING += "\u1000-\u109f\u1780-\u17b3\u17b6-\u17d3\u1820-\u18aa"
_VIRAMA = "\u094d\u09cd\u0a4d\u0acd\u0b4d\u0bcd\u0c4d\u0ccd\u0d4d\u0dca"
_HAN = "\u3400-\u9fff"
# The legitimate uses of invisible characters, such as joining emoji. Each pattern is tried just after the character.
_AT_WORK = (
    f"(?<=[{_EMOJI}]\u200d)[{_EMOJI}]",
    f"(?<=[{_EMOJI}]\ufe0f\u200d)[{_EMOJI}]",
    f"(?<=[{_EMOJI}][\ufe0e\ufe0f])",
    "(?<=[0-9#*]\ufe0f)\u20e3",
    f"(?<=[{_JOINING}][\u200c\u200d])[{_JOINING}]",
    f"(?<=[{_VIRAMA}][\u200c\u200d])",
    "(?<=[\u1820-\u18aa][\u180b-\u180f])",
    f"(?<=[{_HAN}][\ufe00-\ufe02\U000e0100-\U000e010f])",
    # The wide space is ordinary punctuation in Chinese and Japanese.
    f"(?<=\u3000)\u3000?[\u3001-\u30ff{_HAN}\uff01-\uff5e]",
)
# Tag characters spell invisible ASCII. Their one legitimate use is in the flags of England, Scotland and Wales.
_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in f"gb{land}\x7f") for land in ("eng", "sct", "wls")
)
# The most accents allowed on one letter. No script needs more, and a taller stack would cover nearby lines.
_MOST_STACKED = 6
# Callbacks added by `also_spell`. Each takes a text, and returns a pattern of more characters to escape, or None.
_finders: list[Callable[[str], re.Pattern[str] | None]] = []


def also_spell(finder: Callable[[str], re.Pattern[str] | None]) -> None:
    """Register more characters for `visible` to escape. The GUI adds those that this machine's fonts cannot draw."""
    _finders.append(finder)


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON and file names can hold but UTF-8 cannot.

    The `Text` field type calls this on input. Text from a widget needs no check, because PySide6 drops surrogates.
    """
    try:
        # Try encoding first, because that detects surrogates several times faster than a search does.
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def visible(text: str) -> str:
    """Replace characters that are invisible, or that could hide or reorder text, with escapes such as ‹U+202E›."""
    text = text.replace("\r\n", "\n")
    if text.isascii():
        return _CONTROL.sub(lambda match: _spelled(match[0]), text)
    invisible, maybe_stacked = _patterns()
    text = invisible.sub(lambda match: match[0] if len(match[0]) > 1 else _spelled(match[0]), text)
    for pattern in filter(None, (find(text) for find in _finders)):
        text = pattern.sub(lambda match: _spelled(match[0]), text)
    return maybe_stacked.sub(_unstacked, text)


def one_line(text: str, limit: int = 200) -> str:
    """Shorten a text to one line for a title or a list row, escaping its invisible characters."""
    text = text.strip(" \t\r\n")
    line = " ".join(visible(text[: limit * 4]).split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"


def beginning(text: str, characters: int, lines: int) -> tuple[str, bool]:
    """Return the start of a text with invisible characters escaped, and whether it was cut short with an ellipsis."""
    text = text.rstrip(" \t\r\n")
    whole = visible(text[:characters])
    shown = "\n".join(whole[:characters].split("\n", lines)[:lines])
    is_cut = shown != whole or len(text) > characters
    return shown + "…" * is_cut, is_cut


def labelled(name: str, value: str) -> str:
    """Format `name: value`. A multi-line value is indented, so that none of its lines can imitate another field."""
    separator = "\n" if "\n" in value else " "
    return f"{name}:{separator}{value}".replace("\n", "\n    ")


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Compile the Unicode patterns lazily, because a process that sees only ASCII never needs them."""
    invisible = re.compile(f"{_FLAGS}|[{_INVISIBLE}](?!{'|'.join(_AT_WORK)})")
    return invisible, re.compile(rf"[^\w\x00-\u02ff\u2100-\u2bff]{{{_MOST_STACKED + 1},}}")


def _unstacked(match: re.Match[str]) -> str:
    shown, height = [], 0
    for character in match[0]:
        height = height + 1 if unicodedata.category(character) in ("Mn", "Me") else 0
        shown.append(_spelled(character) if height > _MOST_STACKED else character)
    return "".join(shown)


def _spelled(character: str) -> str:
    return f"‹U+{ord(character):04X}›"


def field_lines(value: object, name: str = "") -> Iterator[str]:
    """Yield one line per value in nested data, labelled with the value's path of keys and indexes."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from field_lines(item, f"{name}.{key}" if name else str(key))
    elif isinstance(value, list | tuple):
        for number, item in enumerate(value, 1):
            yield from field_lines(item, f"{name} {number}")
    elif value is not None and value is not False:
        yield labelled(name, str(value))
