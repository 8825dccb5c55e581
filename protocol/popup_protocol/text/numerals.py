"""Reads a number as a person types it, and writes it in one plain form."""

import re
import unicodedata
from decimal import Decimal
from typing import Literal

MOST_CHARACTERS = 100

Fault = Literal["not a number", "ambiguous", "decimal comma", "too small", "too large"]

# A translation table to ASCII. It covers full-width characters, and the decimal points, minus signs and apostrophes
# that Chinese input methods and word processors produce.
_PLAINER = {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)} | str.maketrans("。−–’٫", ".--'.")
_NUMBER = re.compile(r"([+-]?) ?([0-9.,' _]+)([eE][+-]?[0-9]{1,3})?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,' _])(?:[0-9]{2,3}\1)*[0-9]{3}")


class BadNumber(ValueError):
    def __init__(self, fault: Fault) -> None:
        super().__init__(f"it is {fault}" if fault != "decimal comma" else "it has a decimal comma")
        self.fault = fault


def read(typed: str, decimal_mark: str = ".", least: float | None = None, most: float | None = None) -> Decimal:
    """Parse a typed number, or raise BadNumber. `decimal_mark` is the point or comma of the person's locale."""
    if len(typed.strip()) > MOST_CHARACTERS or not (match := _NUMBER.fullmatch(halfwidth(typed))):
        raise BadNumber("not a number")
    sign, digits, exponent = match.groups("")
    whole, fraction = _split(digits, decimal_mark)
    if grouped := _GROUPED.fullmatch(whole):
        whole = whole.replace(grouped[1], "")
    if not (whole + fraction).isdecimal():
        raise BadNumber("not a number")
    number = Decimal(f"{sign}{whole}.{fraction}{exponent}")
    if len(plain(number)) > MOST_CHARACTERS:
        raise BadNumber("not a number")
    if least is not None and number < Decimal(str(least)):
        raise BadNumber("too small")
    if most is not None and number > Decimal(str(most)):
        raise BadNumber("too large")
    return number


def halfwidth(typed: str) -> str:
    """Convert digits, signs and spaces to ASCII. Unicode's NFKC form is not used, because it turns 10² into 102."""
    digits = "".join(str(unicodedata.decimal(character, character)) for character in " ".join(typed.split()))
    return digits.translate(_PLAINER)


def plain(number: Decimal | float) -> str:
    """Format a number with ASCII digits and a decimal point, and no grouping, exponent or trailing zeros."""
    text = format(Decimal(str(number)), "f") if number else "0"
    return text.rstrip("0").removesuffix(".") if "." in text else text


def _split(digits: str, decimal_mark: str) -> tuple[str, str]:
    """Split the digits into their whole and fractional parts."""
    marks = [character for character in digits if character in ".,"]
    if not marks or marks.count(marks[-1]) > 1:
        return digits, ""
    if marks != [decimal_mark] and len(marks) == 1:
        # Refuse a number like 1,234, because it means 1234 in English but 1.234 in many other languages.
        if _GROUPED.fullmatch(digits):
            raise BadNumber("ambiguous")
        if marks == [","]:
            raise BadNumber("decimal comma")
    whole, _, fraction = digits.rpartition(marks[-1])
    return whole, fraction
