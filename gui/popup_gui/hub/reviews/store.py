"""Stores reviewed plans and diffs. Each gets a file with one line of JSON followed by the reviewed text."""

import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from popup_gui.hub.settings import LiveSettings
from popup_protocol.model import Model, Text
from popup_protocol.privacy import mask
from popup_protocol.storage import paths
from popup_protocol.storage.files import delete, write_whole
from popup_protocol.text.anchors import Place

log = logging.getLogger(__name__)

KEEP_DAYS = 7
MOST_VERSIONS = 100
MOST_STORED_BYTES = 32 << 20
_MOST_CHARACTERS_IN_MEMORY = 8 << 20


class Reviewed(Model):
    """One finished review, apart from its text."""

    version: Literal[1] = 1
    time: float
    # Hashes of the session id and broker id that identify the agent, or of the project for a shell command.
    agent: tuple[Text, ...]
    is_plan: bool
    topic: Text
    path: Text = ""
    was_approved: bool = False
    comments: tuple[tuple[Place, Text], ...] = ()
    viewed: tuple[Text, ...] = ()


class _Recent(NamedTuple):
    reviewed: Reviewed
    text: str
    is_saved: bool = False


class ReviewStore:
    """Stores the plans and diffs that have been reviewed.

    Recent ones are kept unchanged in memory. Files are written only if the history is on, with secrets masked.
    """

    def __init__(
        self, settings: LiveSettings, clock: Callable[[], float], in_background: Callable[[Callable[[], None]], object]
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._in_background = in_background
        # Recent reviews by file name. Worker threads must copy this dict before iterating over it.
        self._recent: dict[str, _Recent] = {}

    def add(self, reviewed: Reviewed, text: str, masked: Callable[[], str]) -> None:
        name = f"{secrets.token_hex(8)}.review"
        self._recent[name] = _Recent(reviewed, text)
        size = 0
        for count, (older, recent) in enumerate(reversed(self._recent.copy().items())):
            size += len(recent.text)
            if size > _MOST_CHARACTERS_IN_MEMORY or count >= MOST_VERSIONS:
                del self._recent[older]
        if self._settings.current.history:
            self._in_background(partial(self._save, name, reviewed, masked))

    def of(self, agent: tuple[str, ...]) -> list[tuple[Reviewed, Callable[[], str]]]:
        """An agent's versions, the newest first, each with a function that reads its text. Call this on a worker."""
        files = {path.name: path for path in paths.reviews_folder().glob("*.review")}
        found: list[tuple[Reviewed, Callable[[], str]]] = []
        for name, recent in reversed(self._recent.copy().items()):
            # Skip a review that was saved but has no file now, because the person has cleared the history.
            if files.pop(name, None) or not recent.is_saved:
                found.append((recent.reviewed, partial(str, recent.text)))
        for path in files.values() if self._settings.current.history else ():
            # A file that is damaged, or comes from a later release, is left out.
            with suppress(OSError, ValueError), path.open("rb") as file:
                found.append((Reviewed.model_validate_json(file.readline()), partial(_text_in, path)))
        wanted = [one for one in found if one[0].time > self._cutoff and not set(agent).isdisjoint(one[0].agent)]
        return sorted(wanted, key=lambda one: -one[0].time)

    def tidy(self) -> None:
        self._in_background(self._delete_old)

    @property
    def _cutoff(self) -> float:
        return self._clock() - 86400 * min(KEEP_DAYS, self._settings.current.history_days or KEEP_DAYS)

    def _save(self, name: str, reviewed: Reviewed, masked: Callable[[], str]) -> None:
        comments = tuple((place, mask(text)) for place, text in reviewed.comments)
        kept = reviewed.model_copy(update={"topic": mask(reviewed.topic), "comments": comments})
        try:
            write_whole(paths.reviews_folder() / name, f"{kept.model_dump_json(exclude_none=True)}\n{masked()}")
        except OSError as error:
            log.warning("a reviewed version could not be saved: %s", error)
            return
        if recent := self._recent.get(name):
            self._recent[name] = recent._replace(is_saved=True)
        self._delete_old()

    def _delete_old(self) -> None:
        with suppress(OSError):
            files = [(path.stat(), path) for path in paths.reviews_folder().glob("*.review")]
            size = 0
            for count, (status, path) in enumerate(sorted(files, key=lambda one: -one[0].st_mtime)):
                size += status.st_size
                if size > MOST_STORED_BYTES or count >= MOST_VERSIONS or status.st_mtime < self._cutoff:
                    delete(path)


def _text_in(path: Path) -> str:
    """The reviewed text in a file, or "" if the file has gone."""
    try:
        return path.read_bytes().partition(b"\n")[2].decode()
    except (OSError, ValueError):
        return ""
