"""Translation into English or Chinese. Each request has its own language, so `tr` is passed around, not global.

A language's folder has one file for each part of the program. They are merged into one catalog.
"""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

from popup_protocol.model import Language

Translate = Callable[[str], str]


@cache
def catalog(language: Language) -> dict[str, str]:
    """Return a mapping from each English text to its translation. For English, the mapping is empty."""
    texts: dict[str, str] = {}
    for path in sorted(Path(__file__).with_name(language).glob("*.json")):
        texts |= json.loads(path.read_bytes())
    return texts


@cache
def translator(language: Language) -> Translate:
    texts = catalog(language)
    return lambda text: texts.get(text, text)
