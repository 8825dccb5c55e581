"""Parses a unified diff into rows to draw. Any text is accepted: an unrecognised line becomes a plain-text row.

Libraries such as unidiff refuse a diff whose hunk counts are wrong, and drop the text between files. Here the counts
are used only to resolve ambiguous lines.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from enum import IntEnum

from popup_protocol.text import diff_headers
from popup_protocol.text.diff_headers import File
from popup_protocol.text.packed import PackedTexts

# A longer line is cut into several rows, so that each can be laid out quickly.
ROW_CHARACTERS = 1000
_MOST_HEADER_CHARACTERS = 4000
_MOST_HEADER_LINES = 12
_HUNK = re.compile(r"(@{2,9}) -(\d{1,9})(?:,(\d{1,9}))? (?:-[\d,]+ )*\+(\d{1,9})(?:,(\d{1,9}))? ?@@")
# Matches a file header in Codex's patch format, which has no line numbers.
_PATCH_FILE = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)")
# The prefix of a file header from Subversion, CVS or quilt. A line of equals signs follows that header.
_INDEX = "Index: "
# A line with one of these prefixes ends the current file's section of the diff.
_BETWEEN_FILES = ("commit ", "From ", "Only in ", "Submodule ", "-- ", "Property changes on: ", "# HG ", _INDEX)
# Matches a terminal's colour code, as `git diff --color` writes them.
COLOUR = re.compile(r"\x1b\[[0-9;]{0,30}m")
_COLOURS_AT_START = re.compile(rf"(?:{COLOUR.pattern}|[-+ \t]){{0,200}}")
_COLOURS_AT_END = re.compile(rf"(?:{COLOUR.pattern}|\s)++$")
# Matches a line of `git diff --stat` output that contains colour codes.
_COLOURED_STAT = re.compile(r" [^|\x1b]++\| ++(?:\d++|Bin) (?:\x1b\[(?:3[12])?m|[-+> \d]|bytes)++")
_BARE_LINE_FEED = re.compile(r"\n(?<!\r\n)")


class Kind(IntEnum):
    CONTEXT = 0
    ADDED = 1
    REMOVED = 2
    FILE = 3
    HUNK = 4
    # A metadata line: a file mode, a hash, or "\ No newline at end of file".
    REMARK = 5
    # Anything else, such as a commit message.
    TEXT = 6


CODE = (Kind.CONTEXT, Kind.ADDED, Kind.REMOVED)


class Diff:
    """A parsed diff, stored as parallel arrays because an object per row would stall the garbage collector."""

    def __init__(self, source: str) -> None:
        # The input without its colour codes.
        self.source = source
        self.is_complete = True
        self.files: list[File] = []
        # The entries of the file list: `index` for a file, or `~index` for the folder heading shown above that file.
        self.listing = array("i")
        self.kinds = bytearray()
        # For each row: 1 if the cursor can stop on it, otherwise 0.
        self.stops = bytearray()
        # Each row's text without its leading + or -. A trailing CR is kept, unless every input line ends in CR LF.
        self.texts = PackedTexts()
        # Each row's line number in the input, in the old file and in the new file. They count from 1; 0 means none.
        self.lines = array("I")
        self.old = array("I")
        self.new = array("I")
        # The +/- signs of each row of a merge diff, which has one column of signs per parent commit.
        self.merge_signs: dict[int, str] = {}
        self.highest_number = 0
        self.added = self.removed = 0

    def __len__(self) -> int:
        return len(self.texts)

    def file_index(self, row: int) -> int:
        """Return the index of the last file that starts at or before this row, or -1 if there is none."""
        return bisect_right(self.files, row, key=lambda file: file.row) - 1

    def file_at(self, row: int) -> File | None:
        index = self.file_index(row)
        return self.files[index] if index >= 0 and row < self.files[index].end else None

    def rows_of(self, line: int) -> range:
        """Return the rows that show this input line. If it has none, use the nearest earlier line that does."""
        end = max(1, bisect_right(self.lines, line))
        return range(bisect_left(self.lines, self.lines[end - 1]), end)

    def origin_of(self, row: int) -> int:
        """Return the number of the line in the reviewed text that this row shows."""
        return self.lines[row]

    def rows_from(self, line: int) -> range:
        """Return the rows that show this line of the reviewed text, or else the nearest line above it."""
        return self.rows_of(line)

    def continues(self, row: int) -> bool:
        return 0 < row < len(self) and self.lines[row] == self.lines[row - 1] and self.kinds[row - 1] != Kind.FILE

    def joined(self, rows: Iterable[int]) -> str:
        """Return the text of these rows, rejoining any long line that was split across several rows."""
        pieces = (self.texts[r] if self.continues(r + 1) else self.texts[r].removesuffix("\r") + "\n" for r in rows)
        return "".join(pieces).removesuffix("\n")

    def add_file(self, file: File) -> None:
        if file.folder and not (self.files and self.files[-1].folder == file.folder):
            self.listing.append(~len(self.files))
        self.listing.append(len(self.files))
        self.files.append(file)

    def add(self, kind: Kind, text: str, line: int, old: int = 0, new: int = 0, stop: bool = False) -> None:
        is_cut = len(text) > ROW_CHARACTERS and kind is not Kind.FILE
        self.kinds.append(kind)
        self.stops.append(stop)
        self.texts.append(text[:ROW_CHARACTERS] if is_cut else text)
        self.lines.append(line)
        self.old.append(old)
        self.new.append(new)
        self.highest_number = max(self.highest_number, old, new)
        if is_cut:
            more = [text[start : start + ROW_CHARACTERS] for start in range(ROW_CHARACTERS, len(text), ROW_CHARACTERS)]
            self.texts.extend(more)
            self.stops += bytes(len(more))
            for column in (self.kinds, self.lines, self.old, self.new):
                column.extend(column[-1:] * len(more))


def parse(source: str, most_rows: int | None = None) -> Diff:
    """Parse a diff, stopping after `most_rows` rows if given. A partial result is a prefix of the full one."""
    return _Parser(source).run(most_rows)


def as_source(source: str, most_rows: int | None = None) -> Diff:
    """Return plain text as a `Diff` of numbered context lines, without interpreting any diff syntax."""
    diff = Diff(source)
    for number, line in enumerate(_lines(source), 1):
        if most_rows is not None and len(diff) >= most_rows:
            diff.is_complete = False
            break
        diff.add(Kind.CONTEXT, line, number, new=number, stop=True)
    return diff


def _lines(source: str) -> Iterator[str]:
    """Yield the text's lines. It is split in small chunks, so that the GIL is never held for long."""
    ending, start = "\n" if _BARE_LINE_FEED.search(source) else "\r\n", 0
    while start < len(source):
        end = source.find("\n", start + 50_000) + 1 or len(source)
        yield from source[start:end].removesuffix(ending).split(ending)
        start = end


def _without_colours(line: str) -> str:
    """Strip git's colour codes from the ends of a line. Keep those in the middle, which are part of the file."""
    head = _COLOURS_AT_START.match(line)
    assert head
    start, rest = COLOUR.sub("", head[0]), line[head.end() :]
    if len(line) <= _MOST_HEADER_CHARACTERS and (not start or _COLOURED_STAT.fullmatch(line)):
        return COLOUR.sub("", line)
    return start + rest[:-200] + _COLOURS_AT_END.sub(lambda match: COLOUR.sub("", match[0]), rest[-200:])


class _Parser:
    def __init__(self, source: str) -> None:
        self._diff = Diff(source)
        self._input = _lines(source)
        self._ahead: deque[str] = deque()
        # The lines read so far, with colour codes removed. This is None if the input has no colour codes.
        self._plain: list[str] | None = [] if source.startswith("\x1b[") or "\n\x1b[" in source else None
        self._number = 0
        self._file: File | None = None
        # The number of +/- sign columns in the current hunk (more than one in a merge diff), or 0 outside a hunk.
        self._signs = 1 if source.startswith(("+", "-")) else 0
        # The next old and new line numbers (0 if unknown), and how many lines remain according to the hunk header.
        self._old = self._new = self._old_left = self._new_left = 0

    def run(self, most_rows: int | None) -> Diff:
        diff = self._diff
        while self._fill(3):
            if most_rows is not None and len(diff) >= most_rows:
                diff.is_complete = False
                break
            self._read(self._take())
        self._close_file()
        if self._plain is not None:
            diff.source = "\n".join(self._plain)
        return diff

    def _fill(self, count: int) -> bool:
        while len(self._ahead) < count and (line := next(self._input, None)) is not None:
            if self._plain is not None:
                self._plain.append(line := _without_colours(line) if "\x1b" in line else line)
            self._ahead.append(line)
        return bool(self._ahead)

    def _take(self) -> str:
        self._number += 1
        return self._ahead.popleft()

    def _peek(self, distance: int = 0) -> str:
        self._fill(distance + 1)
        return self._ahead[distance] if distance < len(self._ahead) else ""

    def _read(self, line: str) -> None:
        if line.startswith(("diff ", "--- ", "Binary files ", "*** ", _INDEX)) and self._starts_file(line):
            self._read_header(line.removesuffix("\r"))
        elif line.startswith("@@"):
            self._open_hunk(line)
        elif self._signs and line.startswith("\\"):
            self._diff.add(Kind.REMARK, line, self._number)
        elif self._signs and self._is_code(line):
            self._add_code(line)
        else:
            self._add_text(line)

    def _starts_file(self, line: str) -> bool:
        if len(line) > _MOST_HEADER_CHARACTERS:
            return False
        if line.startswith(_INDEX):
            return self._peek().startswith("=" * 20) and not self._peek().strip("=\r")
        if line.startswith("diff "):
            return line.startswith(("diff --git ", "diff --cc ", "diff --combined ")) or self._names_follow()
        if not line.startswith("--- "):
            return line.rstrip().endswith(" differ") if line[0] == "B" else _PATCH_FILE.match(line) is not None
        if not self._peek().startswith("+++ ") or len(self._peek()) > _MOST_HEADER_CHARACTERS:
            return False
        # Removing "-- x" and adding "++ y" looks like a file header, so use the hunk's line counts to tell them apart.
        if self._peek(1).startswith("@@"):
            return (self._old_left, self._new_left) != (1, 1) or line.startswith(("--- a/", "--- /dev/null"))
        return self._old_left <= 0 or self._new_left <= 0

    def _names_follow(self, distance: int = 0) -> bool:
        old, new = self._peek(distance), self._peek(distance + 1)
        return old.startswith("--- ") and new.startswith("+++ ") and max(len(old), len(new)) <= _MOST_HEADER_CHARACTERS

    def _read_header(self, first: str) -> None:
        self._close_file()
        number, lines = self._number, [first]
        rest: list[str] = []
        if patch := _PATCH_FILE.match(first):
            file = File(patch[2], change={"Add": "new", "Delete": "deleted"}.get(patch[1], ""))
        else:
            if first.startswith(_INDEX):
                self._take()
                if self._peek().startswith("diff ") and len(self._peek()) <= _MOST_HEADER_CHARACTERS:
                    lines.append(self._take())
            if first.startswith("--- "):
                lines.append(self._take())
            elif not first.startswith("Binary files "):
                while len(lines) < _MOST_HEADER_LINES and self._header_goes_on():
                    lines.append(self._take())
                if self._names_follow():
                    lines += self._take(), self._take()
            file, rest = diff_headers.read([line.removesuffix("\r") for line in lines])
        file.row = len(self._diff)
        self._file = file
        self._diff.add_file(file)
        self._diff.add(Kind.FILE, file.title, number)
        if rest:
            self._diff.add(Kind.REMARK, "  ·  ".join(rest), number)
        # Start a hunk right after the file header, because language models sometimes omit the @@ line.
        self._signs = int(patch is not None or lines[-1].startswith("+++ "))
        self._old = self._old_left = self._new_left = 0
        self._new = int(self._signs and file.change == "new")

    def _header_goes_on(self) -> bool:
        return diff_headers.EXTENDED.match(line := self._peek()) is not None and len(line) <= _MOST_HEADER_CHARACTERS

    def _close_file(self) -> None:
        diff = self._diff
        if file := self._file:
            # The text after a file's last hunk belongs to no file.
            file.end = max(diff.kinds.rfind(kind, file.row) for kind in Kind if kind is not Kind.TEXT) + 1
            diff.added += file.added
            diff.removed += file.removed
            # If a file has no lines in the diff, as with a picture, let the person comment on its heading.
            if all(diff.kinds.find(kind, file.row) < 0 for kind in CODE):
                diff.stops[file.row] = 1
        self._file = None

    def _open_hunk(self, line: str) -> None:
        self._diff.add(Kind.HUNK, line, self._number)
        self._signs, self._old, self._new, self._old_left, self._new_left = 1, 0, 0, 0, 0
        if hunk := _HUNK.match(line[:200]):
            self._signs = len(hunk[1]) - 1
            self._old_left, self._new_left = int(hunk[3] or 1), int(hunk[5] or 1)
            # If a non-empty range starts at line 0, its position is unknown, so its lines get no numbers.
            self._old, self._new = int(hunk[2]) or int(not self._old_left), int(hunk[4]) or int(not self._new_left)

    def _is_code(self, line: str) -> bool:
        is_promised = self._old_left > 0 or self._new_left > 0
        if line.startswith(("+", "-", " ")):
            # A "-- " line followed by a version number is the signature of `git format-patch`, not a removed line.
            return is_promised or line.rstrip("\r") != "-- " or not self._peek()[:1].isdigit()
        # Editors and models often drop the leading space of a context line, especially a blank one.
        following = self._peek() or self._peek(1)
        goes_on = following.startswith(("+", "-", " ")) and not self._names_follow(0 if self._peek() else 1)
        if not line.strip():
            return goes_on or (self._old_left > 0 and self._new_left > 0)
        return is_promised and goes_on and not line.startswith(("commit ", "```"))

    def _add_code(self, line: str) -> None:
        signs = line[: self._signs] if line.startswith(("+", "-", " ")) else ""
        kind = Kind.REMOVED if "-" in signs else Kind.ADDED if "+" in signs else Kind.CONTEXT
        old = new = 0
        # In the diff of a merge commit, take the old line numbers from the first parent.
        if signs.startswith("-") if kind is Kind.REMOVED else not signs.startswith("+"):
            old = self._old
            self._old += old > 0
            self._old_left -= 1
        if kind is not Kind.REMOVED:
            new = self._new
            self._new += new > 0
            self._new_left -= 1
        diff = self._diff
        if self._signs > 1:
            diff.merge_signs[len(diff)] = signs
        diff.add(kind, line[len(signs) :], self._number, old, new, stop=True)
        if file := self._file:
            file.added += kind is Kind.ADDED
            file.removed += kind is Kind.REMOVED

    def _add_text(self, line: str) -> None:
        if line.startswith(_BETWEEN_FILES):
            self._close_file()
        if self._old > 0 and self._old_left == self._new_left == 0 and any(map(str.isalpha, line[:200])):
            # The hunk is complete and prose follows, so do not read a later "-" or "+" list as more changes.
            self._signs = 0
        # After a stray line such as "...", keep reading changes, but without line numbers, which are now unknown.
        self._signs = int(self._signs > 0 and self._file is not None and self._peek().startswith(("+", "-")))
        if line.strip():
            self._old = self._new = 0
        self._old_left = self._new_left = 0
        self._diff.add(Kind.TEXT, line, self._number, stop=bool(line.strip()))
