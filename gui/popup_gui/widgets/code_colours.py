"""Syntax colours for the code blocks in one text. Code is drawn plain first, and redrawn when a worker finishes."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from popup_gui import workers
from popup_gui.syntax.highlight import DIFF_LANGUAGES, Span, diff_spans, highlight
from popup_protocol.text.blocks import Block

# A cache key: the language, the preceding code that the lexer needs as context, and the block's code.
_Code = tuple[str, str, str]
_MOST_KEPT = 200
# Stop colouring a text's blocks after this long, so that slow lexers do not delay the colours of other texts.
_PATIENCE_SECONDS = 2.5


class CodeColours:
    def __init__(self, owner: QObject, on_found: Callable[[], None]) -> None:
        self._owner = owner
        self._on_found = on_found
        self._known: dict[_Code, list[Span]] = {}
        self._wanted: dict[_Code, None] = {}
        self._is_fetching = False

    def spans_of(self, block: Block) -> list[Span]:
        """Return the block's colours if they are cached. Otherwise queue the block for the next `fetch`."""
        if block.language in DIFF_LANGUAGES:
            return diff_spans(block.text)
        code = block.language, block.lead, block.text
        if block.language and code not in self._known:
            self._wanted[code] = None
        return self._known.get(code, [])

    def fetch(self) -> None:
        if self._wanted and not self._is_fetching:
            self._is_fetching = True
            # Colour the most recently requested blocks first, because those are the visible ones.
            wanted = list(self._wanted)[::-1][: _MOST_KEPT // 2]
            self._wanted.clear()
            workers.run(partial(_find, wanted), self._found, owner=self._owner, lane="colours")

    def _found(self, found: dict[_Code, list[Span]]) -> None:
        self._is_fetching = False
        self._known = dict(list((self._known | found).items())[-_MOST_KEPT:])
        self._wanted = {code: None for code in self._wanted if code not in found}
        if any(found.values()):
            self._on_found()
        self.fetch()


def _find(wanted: list[_Code]) -> dict[_Code, list[Span]]:
    found, deadline = {}, time.monotonic() + _PATIENCE_SECONDS
    for language, lead, text in wanted:
        spans, skip = highlight(lead + text, language) if time.monotonic() < deadline else [], len(lead)
        found[language, lead, text] = [Span(max(0, a - skip), b - skip, ink) for a, b, ink in spans if b > skip]
    return found
