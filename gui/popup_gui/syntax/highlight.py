"""Syntax colours, returned as ranges of the text, so that colouring cannot drop or change a character.

Pygments runs in a helper process (`lexing.py`). Some of its regular expressions take minutes on a short input and hold
the GIL throughout, so in a thread they would freeze the GUI.
"""

import atexit
import contextlib
import json
import logging
import subprocess
import sys
import threading
from typing import NamedTuple

from popup_gui.look.tokens import Color
from popup_protocol.system import programs

log = logging.getLogger(__name__)

_HELPER_MODULE = "popup_gui.syntax.lexing"
MOST_CHARACTERS = 200_000
DIFF_LANGUAGES = ("diff", "patch", "udiff")
_DIFF_LINES = {("+++ ", "--- ", "@@", "diff "): Color.SECONDARY, ("+",): Color.GREEN_TEXT, ("-",): Color.RED_TEXT}


class Span(NamedTuple):
    """The colour of the range `text[start:end]`."""

    start: int
    end: int
    ink: Color


def highlight(text: str, language: str = "", file_name: str = "") -> list[Span]:
    """Return sorted, non-overlapping colour spans. This can block for seconds, so call it through `workers.run`.

    The list is empty if the language is unknown, the text is longer than MOST_CHARACTERS, or the lexer is too slow.
    """
    if len(text) > MOST_CHARACTERS or not (language or file_name):
        return []
    if language.lower() in DIFF_LANGUAGES:
        return diff_spans(text)
    try:
        found = _helper.ask(json.dumps([text, language[:100].lower(), file_name[-200:]]).encode())
    except OSError as error:
        log.warning("code cannot be coloured: %s", error)
        return []
    return [Span(start, end, Color[ink]) for start, end, ink in found]


def diff_spans(text: str) -> list[Span]:
    """Colour a diff's added, removed and header lines. This needs no lexer, so it can run on the Qt thread."""
    spans, start = [], 0
    for line in text.split("\n"):
        if ink := next((ink for marks, ink in _DIFF_LINES.items() if line.startswith(marks)), None):
            spans.append(Span(start, start + len(line), ink))
        start += len(line) + 1
    return spans


def pieces(text: str, spans: list[Span]) -> list[tuple[str, Color | None]]:
    """Split the text into (fragment, colour) pairs that cover all of it."""
    cut: list[tuple[str, Color | None]] = []
    position = 0
    for start, end, ink in spans:
        cut += (text[position:start], None), (text[start:end], ink)
        position = end
    return [piece for piece in (*cut, (text[position:], None)) if piece[0]]


class _Helper:
    """The process that runs the lexers. It starts when needed, and ends when it is idle or a lexer is too slow."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def ask(self, request: bytes) -> list[tuple[int, int, str]]:
        with self._lock:
            # Try a second time if the process does not acknowledge the request, because it may have exited while idle.
            for _ in range(2):
                process = self._process = self._process or self._start()
                assert process.stdin and process.stdout
                with contextlib.suppress(OSError):
                    process.stdin.write(request + b"\n")
                    process.stdin.flush()
                acknowledged = process.stdout.readline()
                if (reply := process.stdout.readline()).endswith(b"\n"):
                    return list(json.loads(reply))
                self._stop()
                if acknowledged:
                    break
            return []

    def _start(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [*programs.gui_command(), "--lex"] if programs.FROZEN else [sys.executable, "-P", "-m", _HELPER_MODULE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=programs.NO_CONSOLE,
            env=programs.helper_environment(),
        )
        # Wait in a thread, so that the helper does not stay as a zombie when it ends.
        threading.Thread(target=process.wait, name="lexer", daemon=True).start()
        return process

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with contextlib.suppress(OSError), process:
                process.kill()


_helper = _Helper()
