"""Creates, parses, applies and formats the hunks of a unified diff."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from popup_protocol.text.matching import matches

NO_FILE = "/dev/null"
_CONTEXT_LINES = 3
_NO_LINE_END = "\\ No newline at end of file\n"
_HUNK_START = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@.*\n", re.MULTILINE)


class Hunk(NamedTuple):
    # The hunk's first line number in the old and in the new file, 1-based. Both are 0 if the position is unknown.
    old_start: int
    new_start: int
    # Each line includes its diff prefix (such as `+`) and its newline.
    lines: list[str]
    # The text after `@@` in the hunk's header.
    remark: str = ""

    def count_of(self, signs: str) -> int:
        return sum(line[0] in signs for line in self.lines)

    def text(self) -> str:
        """Format the hunk. Exact line counts keep a changed line such as `-- x` from being read as a file header."""
        old, new = self.count_of(" -"), self.count_of(" +")
        # In a unified diff, an empty range starts at the number of the preceding line.
        old_start, new_start = max(0, self.old_start - (not old)), max(0, self.new_start - (not new))
        heading = f"@@ -{old_start},{old} +{new_start},{new} @@ {self.remark}".rstrip()
        # If the last two lines look like a file header (`--- a/x`, `+++ b/x`), add a line that ends the hunk.
        is_ambiguous = [line[:4] for line in self.lines[-2:]] == ["--- ", "+++ "]
        return f"{heading}\n{''.join(self.lines)}" + "\\ End of this change\n" * is_ambiguous


def text_in(path: Path, most_bytes: int = 2 << 20) -> str | None:
    """Return a file's text, or None unless it is a regular UTF-8 file of at most `most_bytes`."""
    try:
        if path.is_file() and path.stat().st_size <= most_bytes:
            return path.read_bytes().decode()
    except (OSError, ValueError):
        pass
    return None


def hunks(old: str, new: str) -> list[Hunk]:
    return trimmed(Hunk(1, 1, list(_signed(_lines(old), _lines(new)))), _CONTEXT_LINES)


def replacement(text: str, old: str, new: str, everywhere: bool) -> list[Hunk]:
    """Return the hunks for replacing `old` with `new`, comparing only the lines around each occurrence."""
    # The (start, end) offsets of the whole lines that contain matches, plus the next line if a match ends in "\n".
    stretches: list[tuple[int, int]] = []
    found = text.find(old)
    while found >= 0:
        start, end = stretches[-1] if stretches else (0, 0)
        if stretches and found < end:
            stretches.pop()
        else:
            start = text.rfind("\n", 0, found) + 1
        after = found + len(old)
        stretches.append((start, end if after < end else text.find("\n", after) + 1 or len(text)))
        found = text.find(old, after) if everywhere else -1
    lines: list[str] = []
    position = 0
    for start, end in stretches:
        lines += [f" {line}" for line in _lines(text[position:start])]
        lines += _signed(_lines(text[start:end]), _lines(text[start:end].replace(old, new, -1 if everywhere else 1)))
        position = end
    rest = _lines(text[position:])[:_CONTEXT_LINES]
    return trimmed(Hunk(1, 1, [*lines, *_signed(rest, rest)]), _CONTEXT_LINES)


def unplaced(old: str, new: str) -> Hunk:
    """Return a hunk without line numbers, for text whose position in the file is unknown."""
    return Hunk(0, 0, list(_signed(_lines(ended(old)), _lines(ended(new)))))


def trimmed(hunk: Hunk, context: int) -> list[Hunk]:
    """Split a hunk into smaller ones, each with at most `context` unchanged lines around its changes."""
    kept = bytearray(len(hunk.lines))
    for index, line in enumerate(hunk.lines):
        if line[0] in "+-":
            start, end = max(0, index - context), min(len(kept), index + context + 1)
            kept[start:end] = b"\1" * (end - start)
        elif line[0] == "\\":
            kept[index] = kept[index - 1]
    parts: list[Hunk] = []
    old, new, is_placed = hunk.old_start, hunk.new_start, hunk.old_start > 0
    for index, line in enumerate(hunk.lines):
        if kept[index]:
            if index == 0 or not kept[index - 1]:
                parts.append(Hunk(old * is_placed, new * is_placed, [], hunk.remark))
            parts[-1].lines.append(line)
        old += line[0] in " -"
        new += line[0] in " +"
    return parts


def only_changed_text(hunk: Hunk) -> list[Hunk]:
    """Return hunks with no context lines. Also omit lines whose only change is their line ending."""
    old, new = ([line.rstrip("\r\n") + "\n" for line in _side(hunk, signs)] for signs in (" -", " +"))
    return trimmed(Hunk(hunk.old_start, hunk.new_start, list(_signed(old, new))), 0)


def parsed(diff: str) -> list[Hunk]:
    """Parse one file's diff into hunks, ignoring the file header."""
    _, *parts = _HUNK_START.split(ended(diff))
    found = []
    for index in range(0, len(parts), 5):
        old, old_count, new, new_count, body = parts[index : index + 5]
        lines = [line if line[0] in " +-\\" else f" {line}" for line in _lines(body)]
        found.append(Hunk(int(old) + (old_count == "0"), int(new) + (new_count == "0"), lines))
    return found


def applied(text: str, given: list[Hunk]) -> str | None:
    """Apply the hunks to the text. Return None if they do not match it.

    If the host has stripped the indentation that all lines of the diff share, as opencode does, it is restored.
    """
    lines, result, place = _lines(text), [], 0
    pairs = [
        pair
        for hunk in given
        for pair in zip(_side(hunk, " -"), lines[hunk.old_start - 1 : hunk.old_start + len(hunk.lines)], strict=False)
    ]
    indent = next((whole.removesuffix(shown) for shown, whole in pairs if shown.strip()), "")
    for hunk in given:
        old, new = ([indent + line if line.strip() else line for line in _side(hunk, signs)] for signs in (" -", " +"))
        start = hunk.old_start - 1
        if indent.strip() or start < place or lines[start : start + len(old)] != old:
            return None
        result += lines[place:start] + new
        place = start + len(old)
    return "".join(result + lines[place:])


def ended(text: str) -> str:
    """Add a final newline if the text is not empty and lacks one."""
    return text if not text or text.endswith("\n") else f"{text}\n"


def _side(hunk: Hunk, signs: str) -> list[str]:
    """Return the hunk's old or new lines, as selected by `signs`, without their diff prefixes."""
    return [
        line[1:-1] if following.startswith("\\") else line[1:]
        for line, following in pairwise([*hunk.lines, ""])
        if line[0] in signs
    ]


def _signed(old: list[str], new: list[str]) -> Iterator[str]:
    """Yield the lines of a full diff of the two texts, each prefixed with `-`, `+` or a space."""
    for (old_from, new_from), (old_to, new_to) in pairwise([(-1, -1), *matches(old, new), (len(old), len(new))]):
        runs = old[old_from + 1 : old_to], new[new_from + 1 : new_to], old[old_to : old_to + 1]
        for sign, lines in zip("-+ ", runs, strict=True):
            for line in lines:
                yield from [sign + line] if line.endswith("\n") else [f"{sign}{line}\n", _NO_LINE_END]


def _lines(text: str) -> list[str]:
    """Split into lines at LF only, as a diff does. `splitlines` also splits at other characters."""
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])
