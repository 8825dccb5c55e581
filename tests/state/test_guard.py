import pytest

from popup_gui.state.guard import Guard


class Hands:
    def __init__(self, clock):
        self.clock, self.holding = clock, False
        self.guard = Guard(lambda: self.holding, clock)
        self.guard.appeared()

    def wait(self, seconds):
        for _ in range(round(seconds * 100)):
            self.clock.now += 0.01
            self.guard.check()

    def tap(self):
        return self.guard.key(1, True) & self.guard.key(1, False)

    def focus(self, in_text_field=False):
        self.guard.focus_changed(True, in_text_field)


@pytest.fixture
def hands(clock):
    return Hands(clock)


def test_the_wait_starts_only_with_the_focus(hands):
    hands.wait(5)
    hands.focus()
    hands.wait(0.48)
    assert not hands.guard.keys_open
    hands.wait(0.04)
    assert hands.tap()


def test_continuous_typing_never_gets_through(hands):
    hands.focus()
    for _ in range(50):
        hands.wait(0.45)
        assert not hands.tap()


def test_a_key_held_since_before_keeps_it_shut(hands):
    hands.holding = True
    hands.focus()
    hands.wait(3)
    assert not hands.guard.keys_open
    hands.holding = False
    hands.wait(0.6)
    assert hands.guard.keys_open


def test_keys_queued_behind_a_stall_are_still_stray(hands, clock):
    hands.focus()
    clock.now += 2
    hands.guard.check()
    assert not hands.tap()


@pytest.mark.parametrize("in_text_field", [False, True])
def test_coming_back_waits_again_except_to_words_already_begun(hands, in_text_field):
    hands.focus()
    hands.wait(0.6)
    hands.guard.focus_changed(False, in_text_field)
    hands.focus(in_text_field)
    assert hands.tap() == in_text_field


def test_the_mouse_waits_half_a_second_and_its_activating_click_is_known(hands):
    hands.wait(0.48)
    assert not hands.guard.mouse_open
    hands.wait(1)
    assert (hands.guard.mouse_open, hands.guard.click_only_activates) == (True, True)
    hands.focus()
    assert hands.guard.click_only_activates
    hands.wait(0.3)
    assert not hands.guard.click_only_activates
