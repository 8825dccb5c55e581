import random
from dataclasses import replace
from math import inf

import pytest

from popup_gui.attention import guard as rules
from popup_gui.attention.busy import Busy
from popup_gui.attention.guard import Guard, Press, Role, Status, Verdict

ENTER, LETTER, ONE, UP = 36, 38, 10, 111


class Hands:
    """A request has just been drawn, and the window is about to take the focus."""

    def __init__(self):
        self.now = 100.0
        self.guard = Guard()
        self.guard.takes_focus()
        self.next_request()

    def next_request(self):
        self.guard.appeared()
        self.guard.drawn(self.now)
        return self

    def wait(self, seconds=0.51):
        self.now += seconds
        return self

    def focus(self, focused=True):
        self.guard.focus_changed(self.now, focused)
        return self

    def tap(self, code=ENTER, ago=0, **facts):
        verdict = self.guard.key_pressed(self.now - ago, Press(code, **facts))
        self.guard.key_released(self.now - ago, code)
        self.guard.keys_polled(self.now - ago, False)
        return verdict

    def click(self, ago=0, decisive=True):
        return self.guard.clicked(self.now - ago, decisive)

    def summon(self):
        self.guard.summoned(self.now)
        return self

    @property
    def status(self):
        return self.guard.status(self.now)


@pytest.fixture
def hands():
    return Hands()


@pytest.fixture
def working(hands):
    """The person has answered one request, and the next has just come up."""
    assert hands.focus().wait().tap() is Verdict.ACT
    return hands.next_request()


def test_the_wait_starts_only_with_the_focus(hands):
    assert hands.wait(5).status is Status.UNREACHED
    assert hands.focus().wait(0.49).status is Status.GUARDED
    assert (hands.wait(0.02).tap(), hands.tap()) == (Verdict.ACT, Verdict.ACT)


def test_the_wait_starts_only_once_the_request_is_drawn(working):
    working.guard.appeared()
    assert (working.wait(3).click(), working.tap()) == (False, Verdict.DROP)


@pytest.mark.parametrize("way_out", ["click", "summon"])
def test_a_key_during_the_wait_locks_until_a_click_or_a_summons(hands, way_out):
    hands.focus().wait(0.2).tap()
    assert hands.wait(3600).focus(False).focus().next_request().wait().tap() is Verdict.DROP
    assert (hands.status, hands.guard.may_close(hands.now)) == (Status.LOCKED, False)
    assert getattr(hands, way_out)() is not True
    assert hands.wait(0.3).tap() is Verdict.DROP
    assert hands.wait().tap() is Verdict.ACT


def test_the_summon_keys_own_modifiers_do_not_lock_again(hands):
    hands.focus().wait(0.1).summon().tap(ago=0.02)
    assert hands.wait().tap() is Verdict.ACT


def test_the_release_of_a_key_from_before_locks_nothing(hands):
    hands.focus().wait(0.1).guard.key_released(hands.now, ENTER)
    assert hands.wait().tap() is Verdict.ACT


@pytest.mark.parametrize(("begun", "status"), [(False, Status.LOCKED), (True, Status.LIVE)])
def test_a_stray_character_locks_only_a_request_that_is_not_begun(hands, begun, status):
    assert hands.focus().wait(9).tap(LETTER, stray_character=True, begun=begun) is Verdict.DROP
    assert hands.wait().status is status


def test_impatient_keys_and_clicks_restart_the_wait_of_the_next_request(working):
    for _ in range(5):
        assert (working.wait(0.45).tap(), working.wait(0.45).click()) == (Verdict.DROP, False)
    assert working.wait().click()


def test_input_that_queued_up_during_a_stall_is_judged_by_when_it_was_made(working):
    assert working.wait(2).status is Status.LIVE
    assert (working.click(ago=1.9), working.tap(ago=1.5), working.click(ago=0.9)) == (False, Verdict.DROP, True)


def test_a_key_held_since_before_keeps_the_keyboard_shut(hands):
    hands.focus().guard.keys_polled(hands.now, True)
    assert hands.wait(3).status is Status.GUARDED
    hands.guard.keys_polled(hands.now, False)
    assert (hands.wait(0.49).status, hands.wait(0.02).status) == (Status.GUARDED, Status.LIVE)


def test_where_the_system_hides_held_keys_their_repeats_give_them_away(hands):
    hands.focus().summon().guard.keys_polled(hands.now, None)
    assert hands.wait(0.7).guard.key_pressed(hands.now, Press(ENTER, repeat=True)) is Verdict.DROP
    hands.guard.keys_polled(hands.now, None)
    assert hands.wait(5).status is Status.GUARDED


def test_being_uncovered_restarts_the_wait(working):
    working.wait(5).guard.uncovered(working.now)
    assert (working.wait(0.15).click(), working.wait().click()) == (False, True)


def test_a_double_click_that_activates_does_nothing_but_typing_may_start_at_once(hands):
    assert (hands.wait(5).click(), hands.focus().wait(0.15).click()) == (False, False)
    assert [hands.wait(0.2).tap(LETTER, in_text_field=True) for _ in range(3)] == [
        Verdict.TYPE,
        Verdict.TYPE,
        Verdict.ACT,
    ]


def test_a_click_meant_for_the_window_underneath_invites_no_typing(hands):
    assert not hands.focus().wait(0.1).click()
    assert (hands.tap(LETTER, in_text_field=True), hands.status) == (Verdict.DROP, Status.LOCKED)


def test_keys_pressed_ahead_of_a_switch_give_no_consent(working):
    working.wait(5).guard.switched(working.now, asks_consent=True)
    working.guard.drawn(working.now)
    assert (working.tap(ago=0.2), working.click(), working.tap()) == (Verdict.DROP, False, Verdict.ACT)


@pytest.mark.parametrize("role", [Role.DECIDES, Role.DECLINES])
def test_a_request_that_the_person_went_to_can_be_chosen_at_once_but_not_sent(working, role):
    working.wait(5).guard.switched(working.now, asks_consent=True)
    working.guard.drawn(working.now)
    assert working.tap(ONE, role=Role.TAKES_UP) is Verdict.ACT
    assert [working.wait(0.4).tap(role=role) for _ in range(3)] == [Verdict.DROP] * 3
    assert working.wait().tap(role=role) is Verdict.ACT


@pytest.mark.parametrize(("after", "status"), [(0.2, Status.LOCKED), (0.6, Status.LIVE)])
def test_focus_that_the_desktop_forces_on_the_window_locks_the_keys(hands, after, status):
    hands.guard.leaves_focus(forced_focus_seconds=0.5)
    assert hands.status is Status.UNREACHED
    assert hands.wait(after).focus().wait().status is status


@pytest.mark.parametrize(
    ("idle", "key_idle", "key_down", "busy"),
    [
        (1.4, 1.4, False, Busy.TYPING),
        (1.6, 1.6, False, Busy.NO),
        (9, 9, True, Busy.TYPING),
        (0.1, 9, False, Busy.OTHERWISE),
        (0.1, None, False, Busy.OTHERWISE),
        (None, None, None, Busy.UNKNOWN),
    ],
)
def test_the_person_is_busy_for_a_while_after_input_elsewhere(hands, idle, key_idle, key_down, busy):
    assert hands.guard.own_input.person_is_busy(hands.now, idle, key_idle, key_down) is busy


@pytest.mark.parametrize(
    ("after", "key_idle", "busy"),
    [(9.9, 9.9, Busy.NO), (10.1, 10.1, Busy.OTHERWISE), (5, 1, Busy.TYPING), (5, None, Busy.OTHERWISE)],
)
def test_moving_the_pointer_soon_after_an_answer_is_not_being_busy(hands, after, key_idle, busy):
    hands.guard.own_input.answered_at = hands.now
    assert hands.guard.own_input.person_is_busy(hands.wait(after).now, 0, key_idle, False) is busy


def test_input_to_our_own_window_is_not_being_busy_unless_it_was_stray(hands):
    hands.focus().wait().guard.key_pressed(hands.now, Press(ENTER))
    hands.focus(False).wait(1)
    verdicts = [hands.guard.own_input.person_is_busy(hands.now, idle, idle, False) for idle in (1, 0.9, 0.3)]
    assert verdicts == [Busy.NO, Busy.NO, Busy.TYPING]
    hands.focus().tap()
    assert hands.guard.own_input.person_is_busy(hands.now, 0, 0, False) is Busy.TYPING


class World:
    """A desktop, a person and a GUI that may stall. It judges the guard only by what the person saw and did.

    Input is made at one time, and read when the GUI is next free. Only keys and clicks carry their own time.
    """

    def __init__(self, seed, guard):
        self.chance, self.guard = random.Random(seed), guard
        self.now = self.stalled_until = 0.0
        self.unread = []
        self.focused = self.holding = self.taken = self.stray = False
        # When the person could first see the request, and the last thing that made input doubtful.
        self.visible_from, self.disturbed_at = inf, 0.0
        # What the person has done on the request on screen: anything that takes it up, and a choice in its draft.
        self.meant = self.chosen = False
        # The request on screen has been withdrawn, and its place says so.
        self.gone = False
        self.in_pane = False
        # When the request on screen was first drawn, however it came there.
        self.shown_from = inf
        self.consents = 0
        self.arrive()

    def run(self):
        steps = [self.arrive, self.change_focus, self.stall, self.uncover, self.summon, self.hold_elsewhere]
        steps += [self.crash, self.withdraw, self.undo, self.pick_from_list, self.toggle_pane, self.move]
        steps += [self.stray_character, *[self.enter] * 5, *[self.digit, self.click] * 3]
        for _ in range(80):
            self.now += self.chance.choice([0.013, 0.11, 0.31, 0.47, 0.53, 0.83, 2.1])
            self.catch_up()
            self.chance.choice(steps)()
            self.catch_up()
        return self.consents

    def catch_up(self):
        while self.unread and self.now >= self.stalled_until:
            self.unread.pop(0)()
        if self.guard.needs_poll and self.now >= self.stalled_until:
            self.poll()

    def poll(self):
        self.guard.keys_polled(self.now, self.holding)

    def stall(self):
        self.stalled_until = self.now + self.chance.choice([0.6, 3])

    def arrive(self):
        def build():
            self.replace_request(chosen=False)
            self.guard.appeared()
            self.visible_from = inf
            if not self.focused and self.chance.random() < 0.6:
                self.guard.takes_focus()
                self.change_focus()
                self.taken = True
            if self.chance.random() < 0.3:
                self.stall()
            self.unread.append(self.draw)

        # The GUI may turn to a new request before it reads the input that is waiting.
        self.unread.insert(0, build)

    def replace_request(self, chosen):
        self.guard.request_changed()
        self.meant = self.chosen = chosen
        self.gone, self.shown_from = False, inf

    def draw(self):
        self.visible_from, self.shown_from = min(self.visible_from, self.now), min(self.shown_from, self.now)
        self.guard.drawn(self.now)
        self.poll()

    def crash(self):
        """A new GUI shows the same request with its draft, and takes the focus. Unread input is lost."""
        self.guard.__init__()
        self.unread.clear()
        self.replace_request(self.chosen)
        self.focused = self.stray = self.in_pane = self.holding = False
        self.visible_from, self.stalled_until = inf, 0
        self.guard.takes_focus()
        self.change_focus()
        self.taken = True
        self.unread.append(self.draw)

    def withdraw(self):
        def leave():
            self.gone = True
            self.guard.request_left()

        self.unread.insert(0, leave)

    def go_to(self, chosen):
        def read():
            self.replace_request(chosen)
            self.guard.switched(self.now, asks_consent=True)
            self.unread.append(self.draw)

        self.unread.append(read)

    def undo(self):
        self.go_to(chosen=False)

    def pick_from_list(self):
        self.go_to(chosen=self.chance.random() < 0.3)

    def toggle_pane(self):
        """The keys go to the list or the sidebar, or come back to the request."""
        self.unread.append(lambda: setattr(self, "in_pane", not self.in_pane))

    def change_focus(self):
        self.focused = focused = not self.focused
        made = self.now

        def read():
            self.disturbed_at = max(self.disturbed_at, made)
            self.guard.focus_changed(self.now, focused)
            self.poll()

        self.taken = False
        self.unread.append(read)

    def hold_elsewhere(self):
        self.holding = not self.holding and not self.focused

    def uncover(self):
        def hide_toast():
            self.disturbed_at = self.now
            self.guard.uncovered(self.now)

        self.unread.insert(0, hide_toast)

    def summon(self):
        def read():
            self.stray = self.taken = False
            self.guard.summoned(self.now)
            if not self.gone:
                self.meant = True
                self.guard.take_up()

        self.unread.append(read)
        if not self.focused:
            self.change_focus()

    def stray_character(self):
        self.key(Press(LETTER, stray_character=True))

    def enter(self):
        self.key(Press(ENTER, role=Role.DECIDES))

    def digit(self):
        self.key(Press(ONE, role=Role.TAKES_UP))

    def move(self):
        self.key(Press(UP))

    def key(self, key):
        made, holding = self.now, self.holding

        def read():
            press = replace(key, role=Role.OTHER if self.in_pane else key.role, taken_up=self.chosen)
            acted = self.guard.key_pressed(made, press) is Verdict.ACT
            self.guard.key_released(made, press.code)
            assert not (acted and (press.stray_character or (holding and self.holding)))
            too_soon = made < self.visible_from + 0.5
            assert not (acted and self.gone), "a key that was meant for a withdrawn request"
            self.taken &= self.guard.status(made) is not Status.LIVE
            if acted and press.role is Role.TAKES_UP:
                self.meant = self.chosen = True
            assert self.meant or not (acted and press.role is Role.DECIDES), "Enter decided alone"
            if not acted or press.role is Role.DECIDES:
                self.judge(made, acted)
            if self.guard.status(self.now) is Status.LOCKED:
                self.meant = self.chosen = False
            # In a stall, a key may be older than the summons that was read before it.
            self.stray |= made == self.now and (press.stray_character or self.gone or (self.taken and too_soon))

        if self.focused:
            self.unread.append(read)

    def click(self):
        made, activates = self.now, not self.focused

        def read():
            acted = self.guard.clicked(made, decisive=not self.gone, on_request=not self.gone)
            self.meant |= made >= self.shown_from and not self.gone
            assert not (acted and activates)
            self.taken &= not acted
            if not (acted and self.gone):
                self.judge(made, acted)
            if made >= self.visible_from:
                self.stray = self.taken = False

        if activates:
            self.change_focus()
        self.unread.append(read)

    def judge(self, made, acted):
        """Enter and a click both land on the confirm button, so whatever is acted on is consent."""
        if not acted:
            if made < max(self.visible_from, self.disturbed_at) + 0.5:
                self.disturbed_at = max(self.disturbed_at, made)
            return
        assert made >= max(self.visible_from, self.shown_from) + 0.5, "consent to a request that had not been seen"
        assert made >= self.disturbed_at + 0.5, "consent with no pause before it"
        assert not self.stray, "consent after stray typing"
        self.consents += 1
        self.taken = False
        self.arrive()


def consents_in_many_worlds(guard_type):
    return sum(World(seed, guard_type()).run() for seed in range(400))


def test_no_consent_without_a_deliberate_action_on_that_very_request():
    # A guard that lets nothing through would be safe too.
    assert consents_in_many_worlds(Guard) > 400


class NeverLocks(Guard):
    def _lock(self):
        pass


class IgnoresToasts(Guard):
    def uncovered(self, at):
        pass


class IgnoresHeldKeys(Guard):
    def keys_polled(self, at, any_key_down):
        super().keys_polled(at, False)


class ForgetsImpatientClicks(Guard):
    def clicked(self, at, **facts):
        before, acted = self._wait_from, super().clicked(at, **facts)
        self._wait_from = before
        return acted


class JudgesByReadingTime(Guard):
    def clicked(self, at, **facts):
        return super().clicked(max(at, self.world.now), **facts)


class StaysTakenUp(Guard):
    def request_changed(self):
        self._request_is_gone = False


class IgnoresWithdrawals(Guard):
    def request_left(self):
        pass


class SendsRightAfterASwitch(Guard):
    def seconds_until_sendable(self, at):
        return 0


@pytest.mark.parametrize(
    "faulty",
    [
        *(NeverLocks, IgnoresToasts, IgnoresHeldKeys, ForgetsImpatientClicks, JudgesByReadingTime),
        *(StaysTakenUp, IgnoresWithdrawals, SendsRightAfterASwitch),
    ],
)
def test_the_property_catches_a_guard_that_lacks_one_rule(faulty):
    def try_all():
        for seed in range(400):
            guard = faulty()
            guard.world = World(seed, guard)
            guard.world.run()

    with pytest.raises(AssertionError):
        try_all()


def test_the_property_catches_a_shorter_wait(monkeypatch):
    monkeypatch.setattr(rules, "WAIT_SECONDS", 0.45)
    with pytest.raises(AssertionError):
        consents_in_many_worlds(Guard)
