"""Reads Claude Code's undocumented status file for a running session."""

import os

from popup_broker.hosts.claude_code.host import folder
from popup_broker.hosts.common.events import Event
from popup_broker.hosts.common.logs import object_in

# Require this many polls in a row to agree, because the status can flicker between two prompts.
_LOOKS_TO_BE_SURE = 3


def read(session: str, pid: int | None = None) -> Event:
    """Return the record that holds the session's `name` and `status`, or {} if there is no such record."""
    status = object_in(folder() / "sessions" / f"{pid or os.environ.get('CLAUDE_PID')}.json")
    return status if status.get("sessionId", session) == session else {}


class AnswerWatch:
    """A callable that checks whether the user has answered in the terminal, because no hook event reports a Yes."""

    def __init__(self, session: str) -> None:
        self._session = session
        self._has_waited = read(session).get("status") == "waiting"
        self._looks = 0

    def __call__(self) -> bool:
        status = read(self._session).get("status")
        self._has_waited |= status == "waiting"
        self._looks = self._looks + 1 if self._has_waited and status in ("busy", "idle") else 0
        return self._looks >= _LOOKS_TO_BE_SURE
