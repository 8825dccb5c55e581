"""An answer that can still be taken back, between the real bus and the real inbox."""

import pytest

from popup_protocol.kinds.tool import Failure
from tests.harness.memory import CONFIRMATION, Broker, Clock, Gui


@pytest.fixture
def gui(tmp_path):
    return Gui(tmp_path / "drafts.jsonl", Clock())


def consent(gui, undo_seconds=5, timeout=None):
    broker = Broker(gui)
    request = broker.call(CONFIRMATION, timeout)
    broker.talk()
    (entry,) = gui.queue
    entry.draft.write_note("careful")
    gui.inbox.respond(entry, entry.draft.decide(True), undo_seconds)
    broker.talk()
    return broker, request, entry


def wait(gui, broker, seconds):
    gui.tick(seconds)
    broker.talk()


def test_an_answer_goes_out_only_when_its_time_is_up_and_is_as_old_as_the_key(gui):
    broker, request, _ = consent(gui)
    wait(gui, broker, 4)
    assert (request.outcome, gui.history, gui.tick()) == (None, [], 1)
    wait(gui, broker, 1)
    assert (request.outcome.response.value["confirmed"], request.outcome.age_seconds) == (True, 5)
    broker.collect(request)
    broker.talk()
    assert [outcome for outcome, _ in gui.history] == ["confirmed"]


def test_an_answer_that_is_taken_back_leaves_the_draft_and_no_decision(gui):
    broker, request, entry = consent(gui)
    gui.inbox.take_back(entry)
    wait(gui, broker, 60)
    assert (request.outcome, gui.queue, entry.draft.summary(), gui.history) == (None, [entry], "careful", [])


@pytest.mark.parametrize("on_purpose", [False, True])
def test_the_next_gui_asks_again_and_never_sends_a_held_answer(gui, on_purpose):
    broker, request, _ = consent(gui)
    if on_purpose:
        gui.hub.recovery.hand_over()
    gui.start()
    wait(gui, broker, 60)
    assert (request.outcome, [(e.is_open, e.draft.summary()) for e in gui.queue]) == (None, [(True, "careful")])


def test_a_held_consent_is_never_given_to_a_repeat_of_its_cancelled_call(gui):
    broker, request, entry = consent(gui)
    broker.cancel(request)
    broker.talk()
    assert (entry.awaited, gui.inbox.last_held, gui.queue) == (False, None, [entry])
    repeat = broker.call(CONFIRMATION)
    broker.talk()
    wait(gui, broker, 60)
    assert (repeat.outcome, entry.is_open, entry.draft.summary()) == (None, True, "careful")


def test_a_consent_that_was_held_while_the_machine_slept_has_expired(gui):
    broker, request, _ = consent(gui)
    wait(gui, broker, 601)
    assert isinstance(request.outcome, Failure)
    assert "expired" in str(request.outcome)


@pytest.mark.parametrize(("timeout", "held_for"), [(4, 2), (1, 0)])
def test_an_answer_given_in_time_is_not_held_past_the_timeout(gui, timeout, held_for):
    broker, request, _ = consent(gui, undo_seconds=30, timeout=timeout)
    wait(gui, broker, held_for)
    assert request.outcome.response.status == "ok"
