"""Searches the history from its end, so that the newest entries load quickly however large the file is.

Parsing a line is a hundred times slower than looking through its bytes. So a search first rules out whole blocks,
then single lines, by their bytes, and parses only what is left.
"""

import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from popup_protocol.storage import paths
from popup_protocol.storage.history import Outcome, Record, Said, parse
from popup_protocol.text.visible import encodable

_BLOCK_BYTES = 1 << 18
# Treat a longer line as corrupt, because no request is nearly this long.
_LONGEST_LINE_BYTES = 1 << 26
_BATCH_ENTRIES = 100
# JSON keys and common values, removed before the byte search. Otherwise a word like "machine" would match every line.
_BOILERPLATE = (
    b'"kind":"ask-user-question"',
    b'"syntax":"markdown"',
    *(f'"{name}":'.encode() for name in (*Record.model_fields, *Said.model_fields)),
)
_STRING = rb'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_HOST = re.compile(rb'"host": ?(%b)' % _STRING)
_PROJECT = re.compile(rb'"project": ?(%b)(?:, ?"machine": ?(%b))?' % (_STRING, _STRING))
# The highest Unicode code point that has upper and lower case forms.
_LAST_CASED = 0x1E943


class Rewritten(OSError):
    """Raised when the history is pruned or cleared during a read, which makes earlier offsets invalid."""


class Project(NamedTuple):
    path: str
    machine: str


class Found(NamedTuple):
    """An entry that a search has found, with its place in the file."""

    record: Record
    # The position and length of the entry's JSON, in bytes.
    offset: int
    size: int


@dataclass(frozen=True)
class Query:
    """A history search. An entry matches if it contains all the words, ignoring case, and passes every filter."""

    words: tuple[str, ...] = ()
    project: Project | None = None
    host: str | None = None
    outcome: Outcome | None = None

    def matches(self, record: Record) -> bool:
        if self.project not in (None, (record.project, record.machine)):
            return False
        if self.host not in (None, record.host) or self.outcome not in (None, record.outcome):
            return False
        if not self.words:
            return True
        who = (record.host, record.project, record.machine)
        text = "\n".join((record.topic, *who, record.outcome, record.question, record.answer)).casefold()
        return all(word.casefold() in text for word in self.words)


class Span(NamedTuple):
    """A byte range of whole lines in the history file. The inode shows whether the file has been replaced since."""

    inode: int
    start: int
    end: int


def whole_file() -> Span:
    try:
        status = paths.history_file().stat()
    except FileNotFoundError:
        return Span(0, 0, 0)
    return Span(status.st_ino, 0, status.st_size)


def search(query: Query, span: Span | None = None) -> Iterator[list[Found]]:
    """Yield matching entries, newest first. They come in batches that are quick to compute and may be empty."""
    sieve = _Sieve(query)
    for start, block in _blocks_backwards(span or whole_file()):
        batch = []
        for offset, line in sieve.lines(block):
            data = line.removeprefix(BOM_UTF8).lstrip()
            offset += start + len(line) - len(data)
            data = data.rstrip()
            if (record := parse(data)) and query.matches(record):
                batch.append(Found(record, offset, len(data)))
            if len(batch) == _BATCH_ENTRIES:
                yield batch
                batch = []
        yield batch


def askers(span: Span) -> Iterator[tuple[list[Project], list[str]]]:
    """Yield the projects and hosts that appear in each block of the file, most recently used first."""
    for _, block in _blocks_backwards(span):
        projects = dict.fromkeys(reversed(_PROJECT.findall(block)))
        hosts = dict.fromkeys(reversed(_HOST.findall(block)))
        yield [Project(_decoded(path), _decoded(machine)) for path, machine in projects], list(map(_decoded, hosts))


class _Sieve:
    """A quick filter on bytes. It passes every line that matches a query, and some that do not."""

    def __init__(self, query: Query) -> None:
        words = [encodable(word).casefold() for word in query.words]
        self._words = [_as_json(word)[1:-1] for word in words]
        self._values = [_as_json(value) for value in (*(query.project or ()), query.host, query.outcome) if value]
        self._boilerplate = [text for text in _BOILERPLATE if any(word in text for word in self._words)]
        letters = set("".join(words))
        self._has_ascii_letters = any(letter.isascii() and letter.isalpha() for letter in letters)
        # The UTF-8 prefixes of non-ASCII characters that case-fold to a query letter, like "É" to "é" or "ß" to "ss".
        self._unfolded = {start for start, folded in _foldings() if letters & folded} if letters else set()
        # popup-mcp writes non-ASCII text as UTF-8, but a tool that rewrote the file may have used \u escapes.
        self._may_be_escaped = not all(text.isascii() for text in (*self._words, *self._values))

    def lines(self, block: bytes) -> Iterator[tuple[int, bytes]]:
        """Yield (offset in the block, line) for each line that may match the query, from last to first."""
        escaped = self._may_be_escaped and b"\\" in block and b"\\u" in block
        if not escaped and not all(value in block for value in self._values):
            return
        folded = self._folded(block)
        if not escaped and not all(word in folded for word in self._words):
            return
        offset = len(block) + 1
        for line, folded_line in zip(reversed(block.split(b"\n")), reversed(folded.split(b"\n")), strict=True):
            offset -= len(line) + 1
            if (escaped and b"\\u" in line) or self._may_match(line, folded_line):
                yield offset, line

    def _may_match(self, line: bytes, folded_line: bytes) -> bool:
        return all(map(folded_line.__contains__, self._words)) and all(map(line.__contains__, self._values))

    def _folded(self, block: bytes) -> bytes:
        # Use slow Unicode case folding only if the block needs it. Test one byte first, because that is fastest.
        if any(start[0] in block and start in block for start in self._unfolded):
            block = block.decode(errors="replace").casefold().encode()
        elif self._has_ascii_letters:
            block = block.lower()
        for text in self._boilerplate:
            block = block.replace(text, b"")
        return block


@cache
def _foldings() -> set[tuple[bytes, frozenset[str]]]:
    """Return (first two UTF-8 bytes, folded letters) for each non-ASCII character that case folding changes."""
    pages = ("".join(map(chr, range(first, first + 128))) for first in range(128, _LAST_CASED, 128))
    cased = (char for page in pages if page.casefold() != page for char in page if char.casefold() != char)
    return {(char.encode()[:2], frozenset(char.casefold())) for char in cased}


def _as_json(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False).encode()


def _decoded(string: bytes) -> str:
    try:
        return encodable(json.loads(string))
    except ValueError:
        return ""


def _blocks_backwards(span: Span) -> Iterator[tuple[int, bytes]]:
    """Yield (offset, whole lines), last block first. Each read closes the file, so that Windows can replace it."""
    end, size = span.end, _BLOCK_BYTES
    while end > span.start:
        start = max(span.start, end - size)
        block = _read(span, start, end)
        cut = block.find(b"\n", 0, -1) + 1 if start > span.start else 0
        if start > span.start and not cut and size < _LONGEST_LINE_BYTES:
            size *= 2
            continue
        end = start + cut
        size = _BLOCK_BYTES
        yield end, block[cut:]


def _read(span: Span, start: int, end: int) -> bytes:
    try:
        with paths.history_file().open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_ino == span.inode and status.st_size >= span.end:
                file.seek(start)
                return file.read(end - start)
    except FileNotFoundError:
        pass
    raise Rewritten("it was pruned or cleared while it was being read, so try again")
