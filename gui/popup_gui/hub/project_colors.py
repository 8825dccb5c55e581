"""Assigns each project a colour and saves it, because colours derived only from a hash would often collide."""

import json
import logging
import zlib
from collections import Counter
from functools import cache
from pathlib import Path

from popup_protocol.storage.files import write_whole

log = logging.getLogger(__name__)

# How many colours the window and the phone's page have for projects.
COLOR_COUNT = 7

_VERSION = 1
# Store colours for at most this many projects. Further projects get a colour derived from their hash.
_MOST_PROJECTS = 500


class ProjectColors:
    """Maps each project to a colour index. Its file stores checksums, so it reveals no project names."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._dealt = self._read()

    def look_up(self, project: str, machine: str) -> int:
        key = _key(project, machine)
        return self._dealt.get(key, key) % COLOR_COUNT

    def deal(self, project: str, machine: str) -> int:
        key = _key(project, machine)
        if key not in self._dealt and len(self._dealt) < _MOST_PROJECTS:
            # A GUI on another display may have assigned colours meanwhile.
            self._dealt |= self._read()
            uses = Counter(self._dealt.values())
            # Pick the least-used colour. On a tie, prefer the one that `look_up` has derived from the hash so far.
            in_turn = [(key + step) % COLOR_COUNT for step in range(COLOR_COUNT)]
            self._dealt.setdefault(key, min(in_turn, key=uses.__getitem__))
            try:
                write_whole(self._path, json.dumps({"version": _VERSION, "colors": self._dealt}))
            except OSError as error:
                log.warning("could not save the colours of projects: %s", error)
        return self.look_up(project, machine)

    def _read(self) -> dict[int, int]:
        try:
            return {int(key): int(color) for key, color in json.loads(self._path.read_bytes())["colors"].items()}
        except (OSError, ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            return {}


@cache
def project_colors(path: Path) -> ProjectColors:
    return ProjectColors(path)


def _key(project: str, machine: str) -> int:
    return zlib.crc32(f"{machine}\n{project}".encode(errors="replace"))
