"""Keeps commands, code and paths in left-to-right order when they hold Hebrew, Arabic or the like.

Unicode's layout rules would show `/srv/א/ב` with its last two folders swapped. These functions add the invisible
direction controls that prevent it. They take text that has been through `visible`, which spells out any controls that
the sender wrote, so every control in the result is ours and `without_controls` can safely remove it.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

_LEFT_TO_RIGHT_MARK, _ISOLATE, _END_ISOLATE = "\u200e", "\u2066", "\u2069"
_RIGHT_TO_LEFT_ISOLATE = "\u2067"
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]")
_CONTROLS = re.compile(f"[{_LEFT_TO_RIGHT_MARK}{_ISOLATE}{_RIGHT_TO_LEFT_ISOLATE}{_END_ISOLATE}]")
_WORD = re.compile(r"\S+")
# Matches technical text: a path, a URL, an assignment, a name with a dot or an underscore, or a flag.
_TECHNICAL = re.compile(r"[/\\=@_|<>$*]|\w[.:]\w|^--?\w|^\.\w")
_NOT_ENGLISH = (
    "sudo|rm|rmdir|mkdir|cp|mv|ln|ls|cd|chmod|chown|rsync|scp|ssh|grep|sed|awk|xargs|curl|wget|del|Remove-Item"
)
_COMMAND = re.compile(
    rf"^[ \t]*(?:\$|git|find|cat|echo|kill|tar|touch|diff|export|docker|kubectl) |(?<![\w`/.-])(?:{_NOT_ENGLISH}) ",
    re.MULTILINE,
)


def command_start(line: str) -> int | None:
    """Return the offset at which a shell command seems to begin in a line of prose, or None if there is none."""
    match = _COMMAND.search(line)
    return match.start() if match else None


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and _RIGHT_TO_LEFT.search(text) is not None


def as_code(text: str) -> str:
    """Add direction marks that keep the words in left-to-right order. Each word's letters keep their direction."""
    if not has_right_to_left(text):
        return text
    ordered, before = [], ""
    for character in text:
        kind = unicodedata.bidirectional(character)
        if kind not in ("NSM", "BN"):
            # Unicode's bidi rules treat Arabic punctuation as a letter, but here it must separate words.
            kind = "punctuation" if kind in ("R", "AL") and not character.isalpha() else kind
            if before in ("R", "AL", "AN", "punctuation") and (kind != before or kind == "punctuation"):
                ordered.append(_LEFT_TO_RIGHT_MARK)
            before = kind
        ordered.append(character)
    return _LEFT_TO_RIGHT_MARK + "".join(ordered) + _LEFT_TO_RIGHT_MARK


def as_prose(text: str) -> str:
    """Add direction controls so that each line keeps its own direction, but commands and paths read left to right."""
    if not has_right_to_left(text):
        return text
    return "\n".join("".join(in_line([(line, False)])) for line in text.split("\n"))


def in_line(pieces: list[tuple[str, bool]]) -> list[str]:
    """Add direction controls to one line, given as (text, is_code) pieces. Return the new text of each piece."""
    line = "".join(text for text, _ in pieces)
    if not has_right_to_left(line):
        return [text for text, _ in pieces]
    is_code = [known for text, known in pieces for _ in text]
    # Hide the code pieces from the search, because a command that it finds is assumed to fill the rest of the line.
    prose = "".join("`" * len(text) if known else text for text, known in pieces)
    for start, end in _technical_stretches(prose):
        is_code[start:end] = [True] * (end - start)
    ordered, position = [], 0
    for text, _ in pieces:
        piece = ""
        for is_code_stretch, stretch in groupby(is_code[position : position + len(text)]):
            start, position = position, position + len(list(stretch))
            if is_code_stretch:
                opens, closes = not (start and is_code[start - 1]), position == len(line) or not is_code[position]
                piece += _ISOLATE * opens + as_code(line[start:position]) + _END_ISOLATE * closes
            else:
                piece += line[start:position]
        ordered.append(piece)
    # The base direction is left to right, so wrap a line that starts with right-to-left prose in an RTL isolate.
    first = next((at for at, character in enumerate(line) if character.isalpha()), 0)
    if has_right_to_left(line[first]) and not is_code[first]:
        ordered[0] = _RIGHT_TO_LEFT_ISOLATE + ordered[0]
        ordered[-1] += _END_ISOLATE
    return ordered


def reads_right_to_left(ordered: str) -> bool:
    """Whether a line from `in_line` is right-to-left prose."""
    return ordered.startswith(_RIGHT_TO_LEFT_ISOLATE)


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", text)


def _technical_stretches(line: str) -> Iterator[tuple[int, int]]:
    """Yield the ranges of a line to lay out as code.

    These are commands, and any text between right-to-left words that contains a path or a flag.
    """
    for _, group in groupby(_WORD.finditer(line), lambda w: has_right_to_left(w[0]) and not _TECHNICAL.search(w[0])):
        words = list(group)
        if any(_TECHNICAL.search(word[0]) for word in words):
            yield words[0].start(), words[-1].end()
    if (command := command_start(line)) is not None:
        yield command, len(line)
