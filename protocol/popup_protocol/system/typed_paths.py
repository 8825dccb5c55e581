"""Resolves a path that was pasted from a terminal or file manager, or retyped with small differences."""

import os
import re
import shlex
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from urllib.parse import unquote, urlsplit

_LONGEST_PATH = 4096
_MOST_ENTRIES = 100_000


def meant(typed: str, folder: str = "") -> str:
    """Return the path that the person most likely meant by `typed`.

    Prefer an interpretation that exists, then one whose folder exists, then `typed` itself. A relative path is looked
    up in `folder`, and stays relative. This reads the disk, so it can block.
    """
    if not typed or len(typed) > _LONGEST_PATH or "\0" in typed:
        return typed
    readings = list(dict.fromkeys(filter(None, _readings(typed))))
    for reading in readings:
        if _exists(reading, folder):
            return reading
    for reading in readings:
        if alike := _lookalike(reading, folder):
            return alike
    return next((reading for reading in readings if _exists(str(Path(reading).parent), folder)), typed)


def missing(path: str) -> str:
    """Return an error message for an agent's missing file, suggesting the path that it probably meant."""
    likely = meant(path)
    if likely == path or not _exists(likely, ""):
        return "does not exist on the agent's machine"
    # Escape the non-ASCII characters that only the real name has, because the two paths may look identical.
    spelled = "".join(char if char in path or char.isascii() else ascii(char)[1:-1] for char in likely)
    escapes = "" if spelled == likely else f' (written with escapes, "{spelled}")'
    return f'does not exist on the agent\'s machine, but "{likely}" does{escapes}. Send that path'


def _readings(typed: str) -> Iterator[str]:
    yield typed
    # Strip PowerShell's `& ` prefix, and the invisible marks that Windows adds to a path copied from file properties.
    bare = typed.strip("\u202a\u202c\u200e\ufeff \t\r\n").removeprefix("& ")
    yield bare
    if bare.lower().startswith("file:"):
        with suppress(ValueError):
            address = urlsplit(bare)
            host = "" if address.netloc in ("", "localhost") else f"//{address.netloc}"
            yield str(Path(host + re.sub(r"^/(?=[A-Za-z]:)", "", unquote(address.path))))
    if bare[:1] + bare[-1:] in ('""', "''", "``", "“”", "‘’"):
        yield bare[1:-1]
        yield bare[1:-1].replace("''", "'")
    with suppress(ValueError):
        if len(words := shlex.split(bare)) == 1:
            yield words[0]
    yield re.sub(r"[\\`^]([^\w\\.])", r"\1", bare)


def _exists(path: str, folder: str) -> bool:
    # Use os.path, because pathlib raises an exception for a path that is too long or has an unknown `~user`.
    return os.path.lexists(os.path.join(folder, os.path.expanduser(path)))  # noqa: PTH111, PTH118


def _lookalike(path: str, folder: str) -> str | None:
    """Return the only existing path that looks the same, such as a macOS screenshot name with a special space."""
    found = Path()
    for name in Path(path).parts:
        if not _exists(str(found / name), folder):
            try:
                with os.scandir(Path(folder, found.expanduser())) as entries:
                    look = _look(name)
                    (name,) = (entry.name for entry in islice(entries, _MOST_ENTRIES) if _look(entry.name) == look)
            except (OSError, ValueError, RuntimeError):
                return None
        found /= name
    return str(found)


def _look(name: str) -> str:
    """Normalise a name for comparison: unify spaces and accents, and drop invisible characters."""
    if not name.isascii():
        drawn = (char for char in name if unicodedata.category(char) != "Cf" and not "\ufe00" <= char <= "\ufe0f")
        name = unicodedata.normalize("NFC", "".join(drawn))
    return re.sub(r"\s", " ", name).strip()
