"""Decides whether the person is using another program, in which case a new request must not take the focus."""

from enum import Enum, auto
from math import inf

# Input to another program within this time means that the person is busy there.
BUSY_SECONDS = 1.5
# Input this soon after a key press or click in our window is assumed to be that key's or button's release. The release
# may come after the window has closed, and must not count as using another program.
RELEASE_SECONDS = 0.3
# For this long after an answer, pointer movement does not count as using another program.
_POINTER_IS_OURS_SECONDS = 10.0
# The tolerance for matching the system's last-input time with an event's timestamp.
_CLOCK_SLACK_SECONDS = 0.05


class Busy(Enum):
    """Whether the person has just used another program. Only NO lets a request take the focus."""

    NO = auto()
    TYPING = auto()
    # The person used the pointer, or the system cannot tell which device they used.
    OTHERWISE = auto()
    UNKNOWN = auto()


class OwnInput:
    """Tells input to our window from input to other programs. The system reports only when the last input was made."""

    # Input up to this time went to our window, and so is no sign that the person is busy elsewhere.
    until = -inf
    # When the person last answered a request.
    answered_at = -inf

    def person_is_busy(
        self, at: float, idle_seconds: float | None, key_idle_seconds: float | None, any_key_down: bool | None
    ) -> Busy:
        """Return whether another program was just used. A reading is None if the system does not provide it."""
        if idle_seconds is None:
            return Busy.UNKNOWN
        if self._was_elsewhere(at, 0 if any_key_down else key_idle_seconds):
            return Busy.TYPING
        # Ignore pointer movement just after an answer, because the person's hand is often still on the mouse.
        if key_idle_seconds is not None and at < self.answered_at + _POINTER_IS_OURS_SECONDS:
            return Busy.NO
        return Busy.OTHERWISE if self._was_elsewhere(at, idle_seconds) else Busy.NO

    def _was_elsewhere(self, at: float, seconds_ago: float | None) -> bool:
        """Whether input made `seconds_ago` is recent and went to another program."""
        if seconds_ago is None:
            return False
        return seconds_ago < BUSY_SECONDS and at - seconds_ago > self.until + _CLOCK_SLACK_SECONDS
