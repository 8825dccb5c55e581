"""Deletes old history entries and old attachments."""

import contextlib
import logging
import math
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from popup_gui.hub.drafts import attachments
from popup_protocol.storage.files import clear_old_attachments
from popup_protocol.storage.history_edits import keep_only

log = logging.getLogger(__name__)

_TIDY_EVERY_SECONDS = 3600


class Housekeeping:
    """Cleans up the history file and the attachments folder."""

    def __init__(self, clock: Callable[[], float], in_background: Callable[[Callable[[], None]], object]) -> None:
        self._clock = clock
        self._in_background = in_background
        self._tidied_at = -math.inf
        self._tidied_for_days = 0

    def tidy(self, history_days: int, in_use: Iterable[attachments.Attached]) -> None:
        """Delete old attachments and history, at most once an hour unless `history_days` has changed."""
        if history_days != self._tidied_for_days or abs(self._clock() - self._tidied_at) > _TIDY_EVERY_SECONDS:
            self._tidied_at, self._tidied_for_days = self._clock(), history_days
            self._in_background(partial(delete_old, history_days, in_use))


def delete_old(history_days: int, in_use: Iterable[attachments.Attached]) -> None:
    for attached in in_use:
        # Touch the attachments of open drafts, so that the seven-day clean-up skips them.
        with contextlib.suppress(OSError):
            os.utime(Path(attached.path).parent)
    try:
        clear_old_attachments(attachments.folder())
        if history_days:
            keep_only(history_days)
    except OSError as error:
        log.warning("could not clear old files away: %s", error)
