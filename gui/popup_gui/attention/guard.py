"""The input guard: decides whether a key or a click was meant for the request on screen.

The guard has no clock and does no I/O. Every method is told the time at which its event was *made*, in seconds on one
monotonic clock. So input that queued up while the process was busy is judged as if it had been read at once.

The guard knows nothing about kinds of request. Whatever is shown in a guarded window gets these rules:

- Input counts only after the input delay ("the wait"): half a second in which the request was drawn, the window had
  the focus, and no key or button was pressed.
- Stray typing locks the keys. Only a click or the summon hotkey unlocks them, which restarts the delay.
- A click that activates or unlocks the window does nothing else.
- Enter decides nothing until the person has made a choice, clicked, typed or pressed the summon hotkey.
- However a request came on screen, it cannot be sent for half a second.
- After the request on screen has left unanswered, any key locks the keys, because it was meant for that request.
"""

from dataclasses import dataclass
from enum import Enum, auto
from math import inf

from popup_gui.attention.busy import RELEASE_SECONDS, OwnInput

WAIT_SECONDS = 0.5
# A key pressed this soon after a letter shortcut shows that the person was typing a word, so it locks the keys.
WORD_SECONDS = 0.5
# Focus that arrives this soon after a click or the summon hotkey is treated as caused by it.
_INVITATION_SECONDS = 2.0
# If the window still lacks the focus this long after being drawn, assume that the desktop refused to give it.
_REFUSAL_SECONDS = 1.0
POLL_SECONDS = 0.03


class Status(Enum):
    """Whether the window takes keys, and if not, why."""

    LIVE = "live"
    # The input delay is still running, or the person has switched to another window.
    GUARDED = "guarded"
    # The request appeared without the focus, and has not had it since.
    UNREACHED = "unreached"
    LOCKED = "locked"


class Verdict(Enum):
    """What the window must do with a key."""

    ACT = auto()
    # The key may edit the text field that has the cursor, but may not be a shortcut.
    TYPE = auto()
    DROP = auto()
    # The key would submit a request that the person has not touched yet. The window shows which key to press first.
    REFUSE = auto()


class Role(Enum):
    """What a key would do to the request on screen."""

    OTHER = auto()
    # The key makes a choice or types text, which shows that the person is working on this request.
    TAKES_UP = auto()
    # The key is a letter shortcut that opens a text field. If it was typed by accident, the rest of the word would land
    # in that field.
    MAY_BEGIN_WORD = auto()
    # The key activates the control that has the focus ring, as Enter does.
    DECIDES = auto()
    # The key ends the request without consent, as Esc does.
    DECLINES = auto()


class _Focus(Enum):
    """How the window got the focus. This decides whether a key during the input delay counts as stray typing."""

    TAKEN = auto()
    # The desktop gave the focus: the person switched windows, or the window in front closed. We cannot tell which.
    GIVEN = auto()
    # The person clicked or summoned the window, or it has stayed focused for a full input delay.
    INVITED = auto()


@dataclass(frozen=True)
class Press:
    """A key going down."""

    code: int
    repeat: bool = False
    # Whether the key types a character that is not a shortcut while no text field has the cursor.
    stray_character: bool = False
    in_text_field: bool = False
    # Whether the person has already worked on this request, in which case a stray character is just a typo.
    begun: bool = False
    role: Role = Role.OTHER
    # Whether the request's draft holds a choice or typed text.
    taken_up: bool = False


class Guard:
    """The state of one window's input rules."""

    def __init__(self) -> None:
        self._focused = False
        self._focus = _Focus.GIVEN
        # Whether the window has had the focus since it appeared.
        self._reached = False
        self._locked = False
        # When the window drew a request that appeared unprompted. Infinite until then, so that no earlier input counts.
        self._drawn_at = inf
        # When the current request was drawn. No answer can be sent in the next half second. Unlike `_drawn_at`, this is
        # also reset when the person switches requests.
        self._shown_at = inf
        self._taken_up = False
        self._request_is_gone = False
        self._wait_from = -inf
        self._invited_at = -inf
        self._switched_at = -inf
        self._word_began_at = -inf
        self._buttons_moved_at = -inf
        self.own_input = OwnInput()
        # If the window appeared without asking for the focus: for how long after it is drawn gaining the focus locks
        # the keys. Otherwise None.
        self._forced_focus_seconds: float | None = None
        # Whether typing into a text field is still allowed during the input delay.
        self._may_type = False
        self._down: set[int] = set()
        # The keys that are down and whose press was let through. Only they may repeat.
        self._accepted: set[int] = set()
        # Whether a key that went down before or during the input delay is still down. If so, no key is accepted.
        self._held = False

    # The window calls these methods to report its own actions.

    def takes_focus(self) -> None:
        """Record that the window is about to take the focus without the person asking for it."""
        self._focus = _Focus.TAKEN
        self._forced_focus_seconds = None
        self._invited_at = -inf
        self._may_type = False

    def leaves_focus(self, forced_focus_seconds: float) -> None:
        """Record that the window is about to appear without asking for the focus.

        Some desktops focus every new window regardless. If the focus arrives before the window is drawn, or within the
        given time afterwards, it was taken from someone who may be typing, so the keys are locked.
        """
        self._focus = _Focus.GIVEN
        self._forced_focus_seconds = forced_focus_seconds
        self._invited_at = -inf
        self._reached = False

    def request_changed(self) -> None:
        """Reset for another request, or for a new decision on the same one. Also call `appeared` or `switched`."""
        self._taken_up = self._request_is_gone = False

    def request_left(self) -> None:
        """Record that the request on screen ended without the person's answer, and a message is shown instead."""
        self._request_is_gone = True
        self._accepted.clear()

    def appeared(self, keeps_typing: bool = False) -> None:
        """Record that a request or an approval button appeared unprompted. Call `drawn` once it is visible."""
        self._drawn_at = self._shown_at = inf
        self._may_type = self._may_type and keeps_typing
        self._accepted.clear()
        self._held = bool(self._down)

    def drawn(self, at: float) -> None:
        if self._shown_at == inf:
            self._shown_at = at
        if self._drawn_at == inf:
            self._drawn_at = at
            self._restart_wait(at)

    def switched(self, at: float, asks_consent: bool) -> None:
        """Record that the person switched to another request. Call `drawn` once it is visible.

        Keys work at once, except those that send. If the request asks for consent, keys typed ahead are dropped.
        """
        self._shown_at = inf
        if asks_consent:
            self._switched_at = at

    def buttons_moved(self, at: float) -> None:
        """Record that buttons have moved, so that a click aimed at the old layout does not press the wrong one."""
        self._buttons_moved_at = at

    def uncovered(self, at: float) -> None:
        """Restart the input delay, because another of our windows has just stopped covering this one."""
        if self._is_live(at):
            # Ignore keys during the new delay, but do not lock the keyboard.
            self._focus = _Focus.INVITED
        self._restart_wait(at)

    def hidden(self) -> None:
        self.request_changed()
        self.appeared()
        self._locked = self._reached = False
        self._forced_focus_seconds = None

    # The window calls these methods to report system events.

    def focus_changed(self, at: float, focused: bool) -> None:
        self._focused = focused
        self._down.clear()
        self._accepted.clear()
        self._held = False
        self._restart_wait(at)
        if not focused:
            if self._focus is _Focus.INVITED:
                self._focus = _Focus.GIVEN
            return
        self._reached = True
        if at < self._invited_at + _INVITATION_SECONDS:
            self._focus = _Focus.INVITED
        elif self._forced_focus_seconds is not None and at < self._drawn_at + self._forced_focus_seconds:
            self._lock()
        self._forced_focus_seconds = None

    def keys_polled(self, at: float, any_key_down: bool | None) -> None:
        """Record whether any key is down (None if unknown).

        Call this when the input delay starts, and repeatedly while `needs_poll` is true.
        """
        held = bool(self._down) if any_key_down is None else any_key_down
        if self._held and not held:
            self._restart_wait(at)
            self._down.clear()
        self._held = held

    # The window calls these methods to report the person's input.

    def take_up(self) -> None:
        """Let Enter submit the request, because the person pressed the summon hotkey or clicked the request."""
        self._taken_up = True

    def summoned(self, at: float) -> None:
        if self.status(at) is not Status.LIVE:
            self._restart_wait(at)
        self._invite(at)

    def key_pressed(self, at: float, press: Press) -> Verdict:
        if press.role in (Role.TAKES_UP, Role.DECIDES) and at < self._word_began_at + WORD_SECONDS:
            self._lock()
        verdict = self._judge(at, press)
        is_first_sign = verdict is Verdict.ACT and not (self._taken_up or press.taken_up)
        self._word_began_at = at if press.role is Role.MAY_BEGIN_WORD and is_first_sign else -inf
        if verdict is not Verdict.DROP:
            verdict = self._judge_role(at, press, verdict)
        self._down.add(press.code)
        if verdict is not Verdict.DROP:
            self._accepted.add(press.code)
        if not self._locked:
            self.own_input.until = at + RELEASE_SECONDS
        return verdict

    def key_released(self, at: float, code: int) -> None:
        self._down.discard(code)
        if code not in self._accepted and not self._is_live(at):
            self._restart_wait(at)
        self._accepted.discard(code)
        if not self._locked and not self._down:
            self.own_input.until = at

    def clicked(self, at: float, decisive: bool = False, on_request: bool = False) -> bool:
        """Return whether to act on this mouse press. `decisive` means that the press would end the request."""
        self.own_input.until = at + RELEASE_SECONDS
        # Do not check for held keys here, so that a key wrongly reported as stuck cannot block clicks too.
        if self._focused and not self._locked and at >= self._wait_ends:
            if decisive and at < max(self._buttons_moved_at, self._shown_at) + WAIT_SECONDS:
                self.buttons_moved(max(at, self._buttons_moved_at))
                return False
            self._engage()
            self._taken_up |= on_request and at >= self._shown_at
            return True
        self._restart_wait(at)
        # A click that comes as the window appears was meant for whatever was there before.
        is_aimed = at >= self._drawn_at + WAIT_SECONDS
        self._taken_up |= on_request and at >= self._shown_at + WAIT_SECONDS
        if is_aimed or (self._locked and at >= self._drawn_at):
            self._invite(at)
        return False

    def pointer_used(self, at: float) -> None:
        if self._focused and not self._locked:
            self.own_input.until = max(at, self.own_input.until)

    # Queries for the window.

    def status(self, at: float) -> Status:
        if self._locked:
            return Status.LOCKED
        if self._is_live(at) and not self._request_is_gone:
            return Status.LIVE
        left_alone = self._forced_focus_seconds is not None
        focus_was_refused = at >= self._drawn_at + _REFUSAL_SECONDS
        unreached = not self._focused and not self._reached and (left_alone or focus_was_refused)
        return Status.UNREACHED if unreached else Status.GUARDED

    def may_close(self, at: float) -> bool:
        """Whether to honour a close request from the desktop. It may come from the taskbar, so needs no focus."""
        return not self._locked and self.seconds_until_sendable(at) == 0

    def seconds_until_sendable(self, at: float) -> float:
        return max(0, self._shown_at + WAIT_SECONDS - at)

    def key_is_down(self, any_key_down: bool | None) -> bool:
        """Whether a key pressed in this window is still held. The system is asked too, in case a release was lost."""
        return bool(self._down) and any_key_down is not False

    def lets_typing_through(self, at: float) -> bool:
        return self._is_live(at) or (self._may_type and not self._locked)

    @property
    def needs_poll(self) -> bool:
        return self._held and self._focused and not self._locked

    def seconds_to_next_change(self, at: float) -> float | None:
        """Return the seconds until the status may change by itself, or None if only an event can change it."""
        if self.needs_poll:
            return POLL_SECONDS
        changes = [self._wait_ends, self._shown_at + WAIT_SECONDS]
        if not self._focused:
            changes = [self._drawn_at + _REFUSAL_SECONDS]
        return min((change - at for change in changes if at < change < inf), default=None)

    @property
    def _wait_ends(self) -> float:
        return max(self._wait_from, self._drawn_at) + WAIT_SECONDS

    def _is_live(self, at: float) -> bool:
        return self._focused and not self._locked and not self._held and at >= self._wait_ends

    def _judge(self, at: float, press: Press) -> Verdict:
        if self._locked or at < self._switched_at:
            return Verdict.DROP
        # Do not lock again for a key pressed before the unlocking click or hotkey, such as the hotkey's own Ctrl.
        may_lock = at >= self._invited_at
        if self._request_is_gone and not press.in_text_field:
            self._lock()
            return Verdict.DROP
        held_from_before = press.repeat and press.code not in self._accepted
        if self._is_live(at) and not held_from_before and not press.stray_character:
            self._engage()
            return Verdict.ACT
        is_writing = press.in_text_field and self._may_type and (press.begun or self._focus is _Focus.INVITED)
        if is_writing and may_lock and not held_from_before:
            return Verdict.TYPE
        uninvited = self._focus is _Focus.TAKEN or (self._focus is _Focus.GIVEN and not press.begun)
        if may_lock and ((uninvited and not self._is_live(at)) or (press.stray_character and not press.begun)):
            self._lock()
        self._restart_wait(at)
        self._held = True
        return Verdict.DROP

    def _judge_role(self, at: float, press: Press, verdict: Verdict) -> Verdict:
        """Apply the rules for the key's `Role`, once the key has passed the input delay and the lock."""
        takes_up = press.role is Role.TAKES_UP and not press.repeat and at >= self._shown_at
        self._taken_up |= takes_up or press.taken_up
        if verdict is Verdict.TYPE or press.role not in (Role.DECIDES, Role.DECLINES):
            return verdict
        if press.role is Role.DECIDES and not self._taken_up:
            return Verdict.REFUSE
        if self.seconds_until_sendable(at):
            # Restart the delay, so that pressing Enter repeatedly never gets through.
            self._shown_at = max(self._shown_at, at)
            return Verdict.DROP
        return verdict

    def _restart_wait(self, at: float) -> None:
        self._wait_from = max(self._wait_from, at)

    def _engage(self) -> None:
        self._focus = _Focus.INVITED
        self._reached = self._may_type = True

    def _invite(self, at: float) -> None:
        self._locked = False
        self._focus = _Focus.INVITED
        self._invited_at = at
        self._may_type = True

    def _lock(self) -> None:
        self._locked = True
        self._may_type = self._taken_up = False
        # The stray keys were meant for another program, so they show that the person is busy there.
        self.own_input.until = -inf
