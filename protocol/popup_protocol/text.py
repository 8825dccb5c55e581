"""Text from agents and people: made safe to encode, and honest to look at."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")
# Controls other than tab and line feed, direction marks and overrides, and characters of no width that can hide
# text. Joiners stay, because emoji and several scripts need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2064\u2066-\u2069"
    "\ufdd0-\ufdef\ufeff\ufff9-\ufffc]"
)
# Tag characters spell invisible ASCII. Their one honest use is in the flags of England, Scotland and Wales.
_FLAG_OR_TAG = re.compile(
    "(\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f)|[\U000e0000-\U000e007f]"
)


def encodable(text: str) -> str:
    """Replace lone surrogates, which clipboards and file names can hold but UTF-8 cannot."""
    return _SURROGATE.sub("\ufffd", text)


def visible(text: str) -> str:
    """Spell out the characters that would otherwise hide or reorder what a person reads."""
    text = _HIDDEN.sub(_spelled, text.replace("\r\n", "\n"))
    return _FLAG_OR_TAG.sub(lambda match: match[1] or _spelled(match), text)


def one_line(text: str, limit: int = 200) -> str:
    """The visible beginning of a text, for a title, a chip or a list row."""
    line = " ".join(visible(text[: limit * 4]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def _spelled(match: re.Match[str]) -> str:
    return f"‹U+{ord(match[0]):04X}›"
