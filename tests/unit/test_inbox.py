import pytest

from popup_gui.hub.entry import Sender
from popup_protocol.wire.messages import InteractionPayload, Sync, UiHints, UiResponse
from tests.harness.memory import CONFIRMATION, QUESTION, Broker


def shown(gui, broker, arguments=QUESTION, **options):
    request = broker.call(arguments, **options)
    broker.talk()
    return request, gui.queue[-1]


def submit(gui, entry):
    entry.draft.choose(1)
    gui.inbox.respond(entry, entry.draft.submission())


def die(gui, broker):
    broker.disconnect()
    gui.tick(1)


def test_requests_queue_in_the_order_they_came(gui):
    for topic in "abc":
        shown(gui, Broker(gui), {**QUESTION, "topic": topic})
    assert [entry.topic for entry in gui.queue] == ["a", "b", "c"]


def test_a_delivered_answer_leaves_nothing_behind(gui, broker, tmp_path):
    request, entry = shown(gui, broker)
    submit(gui, entry)
    broker.talk()
    assert broker.collect(request).response.status == "ok"
    broker.talk()
    assert (gui.inbox.entries, gui.exchange._brokers, broker.bus.sync_due) == ([], {}, False)
    assert not (tmp_path / "drafts.jsonl").exists()
    assert gui.history == [("answered", "Database? → SQLite")]


def test_a_second_response_is_ignored(gui, broker):
    request, entry = shown(gui, broker, CONFIRMATION)
    gui.inbox.respond(entry, entry.draft.decide(False))
    gui.inbox.respond(entry, entry.draft.decide(True))
    broker.talk()
    assert broker.collect(request).response.value["confirmed"] is False


def test_an_untouched_request_goes_when_it_is_cancelled(gui, broker):
    request, entry = shown(gui, broker)
    entry.draft.focus_on(1)
    broker.cancel(request)
    broker.talk()
    assert (gui.queue, gui.history) == ([], [("withdrawn", "")])


def test_a_begun_request_stays_when_it_times_out(gui, broker, clock):
    request, entry = shown(gui, broker, timeout=10)
    entry.draft.write("half a thought")
    clock.now += 10
    assert broker.collect(request).result["status"] == "timeout"
    broker.talk()
    assert (gui.queue, entry.awaited) == ([entry], False)
    assert gui.history == [("timeout", "Database? → half a thought")]
    entry.draft.write("a whole thought")
    gui.inbox.dismiss(entry)
    assert (gui.queue, gui.history[-1]) == ([], ("withdrawn", "Database? → a whole thought"))


@pytest.mark.parametrize("repeat_comes_first", [False, True])
def test_the_same_question_takes_over_a_withdrawn_draft(gui, broker, repeat_comes_first):
    _, entry = shown(gui, broker)
    entry.draft.write("mine")
    again = Broker(gui)
    if not repeat_comes_first:
        die(gui, broker)
    request, _ = shown(gui, again)
    die(gui, broker)
    assert (gui.queue, entry.awaited) == ([entry], True)
    gui.inbox.respond(entry, entry.draft.submission())
    again.talk()
    assert again.collect(request).response.value["replies"][0]["text"] == "mine"


@pytest.mark.parametrize("elsewhere", [{"machine": "far"}, {"project": "/other"}])
def test_another_machine_or_project_takes_over_nothing(gui, broker, elsewhere):
    _, entry = shown(gui, broker)
    entry.draft.write("secret")
    die(gui, broker)
    _, other = shown(gui, Broker(gui, **elsewhere))
    assert (other is entry, other.draft.begun) == (False, False)


def test_consent_that_crossed_with_a_cancel_is_shown_but_never_given_to_a_repeat(gui, broker):
    request, entry = shown(gui, broker, CONFIRMATION)
    entry.draft.write_note("carefully")
    gui.inbox.respond(entry, entry.draft.decide(True))
    broker.cancel(request)
    broker.talk()
    assert (gui.queue, entry.draft.summary()) == ([entry], "Deploy? → confirmed\ncarefully")
    repeat, _ = shown(gui, broker, CONFIRMATION)
    assert (repeat.outcome, entry.is_open, entry.draft.summary()) == (None, True, "carefully")


def test_an_answer_that_the_host_never_read_comes_back(gui, broker):
    request, entry = shown(gui, broker)
    submit(gui, entry)
    broker.talk()
    broker.collect(request)
    broker.talk()
    broker.bus.give_back(request.payload.id)
    broker.talk()
    assert (gui.queue, entry.awaited) == ([entry], False)


@pytest.mark.parametrize("response", ["ok", "cancelled"])
def test_an_answer_waits_out_a_dropped_tunnel(gui, broker, response):
    request, entry = shown(gui, broker)
    broker.disconnect()
    submit(gui, entry) if response == "ok" else gui.inbox.respond(entry, entry.draft.cancellation())
    gui.tick(1)
    broker.talk()
    assert (broker.collect(request).response.status, gui.queue) == (response, [])


def test_silence_withdraws_nothing(gui, broker, clock):
    _, entry = shown(gui, broker)
    clock.now += 86400
    gui.tick(1)
    assert (gui.queue, entry.awaited) == ([entry], True)


def test_a_broker_id_is_worth_nothing_under_another_key(gui, broker):
    request, entry = shown(gui, broker)
    submit(gui, entry)
    gui.connected.add(b"thief")
    theft = Sync(broker=entry.sender.broker, serial=99, want=("1",), delivered=("1",))
    gui.exchange.sync("far", (b"thief",), theft)
    assert gui.replies[b"thief",].answers == ()
    broker.talk()
    assert broker.collect(request).response.status == "ok"


def test_a_sync_that_was_overtaken_changes_nothing(gui, broker):
    _, entry = shown(gui, broker)
    gui.exchange.sync("", (b"old",), Sync(broker=entry.sender.broker, serial=0))
    assert gui.queue == [entry]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"kind": "draw"}, "'draw'"),
        ({"ui_hints": UiHints(window="toast")}, "uiHints.window"),
        ({"request": {}}, "topic"),
    ],
)
def test_a_request_that_cannot_be_shown_is_refused_at_once(gui, changes, named):
    payload = InteractionPayload(id="1", kind="ask-user-question", request=QUESTION).model_copy(update=changes)
    refusals = gui.inbox.sync(Sender("", "b"), Sync(broker="b", want=("1",), new=(payload,)))
    assert (refusals["1"].status, gui.queue) == ("error", [])
    assert named in refusals["1"].detail_message


def test_a_draft_comes_back_whole_after_a_crash(gui, broker):
    _, entry = shown(gui, broker)
    entry.draft.write("其他\u2028")
    entry.draft.write_note("note")
    entry.draft.go_to(1)
    entry.draft.write_extra_info("extra")
    gui.inbox.save_drafts()
    gui.start()
    assert gui.queue == []
    broker.talk()
    assert gui.queue[0].draft.snapshot() == entry.draft.snapshot()
    assert (gui.queue[0].draft.step, gui.queue[0].draft.first_unanswered()) == (1, None)


def test_an_answer_given_just_before_a_crash_is_delivered_and_not_asked_again(gui, broker):
    request, entry = shown(gui, broker)
    submit(gui, entry)
    gui.start()
    broker.talk()
    assert (broker.collect(request).response.status, gui.queue) == ("ok", [])


def test_three_crashes_fail_the_request_on_screen_and_no_other(gui, broker):
    poison, _ = shown(gui, broker)
    innocent, _ = shown(gui, broker, CONFIRMATION)
    for _ in range(3):
        assert poison.outcome is None
        gui.hub.recovery.showing(gui.queue[0])
        gui.start()
        broker.talk()
    assert "three times" in poison.outcome.response.detail_message
    assert (innocent.outcome, [entry.topic for entry in gui.queue]) == (None, ["Release"])


def test_a_handover_keeps_the_request_on_screen_and_counts_as_no_crash(gui, broker):
    shown(gui, broker)
    _, entry = shown(gui, broker, CONFIRMATION)
    gui.hub.recovery.showing(entry)
    gui.hub.recovery.hand_over()
    gui.start()
    assert (gui.hub.recovery.on_screen.topic, gui.hub.recovery.on_screen.crashes) == ("Release", 0)
    gui.start()
    assert (gui.hub.recovery.on_screen.topic, gui.hub.recovery.on_screen.crashes) == ("Release", 1)


def test_a_handover_gives_no_place_to_a_request_that_has_ended(gui, broker):
    _, entry = shown(gui, broker)
    gui.hub.recovery.showing(entry)
    submit(gui, entry)
    gui.hub.recovery.hand_over()
    gui.start()
    assert gui.hub.recovery.on_screen is None


def test_crashes_between_which_the_person_gets_on_are_not_the_requests_fault(gui, broker):
    request, _ = shown(gui, broker)
    for number in range(5):
        gui.hub.recovery.showing(gui.queue[0])
        gui.queue[0].draft.write(str(number))
        gui.inbox.save_drafts()
        gui.start()
        broker.talk()
    assert request.outcome is None


def test_a_draft_outlasts_an_error_that_ended_its_request(gui, broker):
    request, entry = shown(gui, broker)
    entry.draft.write("mine")
    gui.inbox.respond(entry, UiResponse(status="error", detail_message="quit"))
    broker.talk()
    broker.collect(request)
    broker.talk()
    gui.start()
    _, again = shown(gui, broker)
    assert again.draft.summary() == "Database? → mine"


@pytest.mark.parametrize("damage", [b'{"version":1,"uid":"x","pay', b"\xff\x00\n[1]\n", b'{"version":1,"uid":"x"}\n'])
def test_a_damaged_journal_keeps_the_drafts_around_the_damage(gui, broker, tmp_path, damage):
    _, entry = shown(gui, broker)
    with (tmp_path / "drafts.jsonl").open("ab") as journal:
        journal.write(damage)
    entry.draft.write("after")
    gui.inbox.save_drafts()
    gui.start()
    broker.talk()
    assert [entry.draft.summary() for entry in gui.queue] == ["Database? → after"]


def test_lines_of_a_later_release_are_kept_for_it(gui, broker, tmp_path):
    (tmp_path / "drafts.jsonl").write_text('{"version":4,"uid":"x"}\n')
    gui.start()
    broker.cancel(shown(gui, broker)[0])
    broker.talk()
    assert (tmp_path / "drafts.jsonl").read_text() == '{"version":4,"uid":"x"}\n'


def test_a_journal_that_could_not_be_written_catches_up(gui, broker, tmp_path):
    (tmp_path / "drafts.jsonl").mkdir()
    _, entry = shown(gui, broker)
    (tmp_path / "drafts.jsonl").rmdir()
    entry.draft.write("kept")
    gui.inbox.save_drafts()
    gui.start()
    assert gui.inbox.entries[0].draft.summary() == "Database? → kept"
