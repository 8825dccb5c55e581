"""Looking changes nothing, and what brokers, tunnels and crashes do to an entry."""

import pytest

from popup_gui.hub import limits
from popup_gui.hub.entry import Sender
from popup_gui.hub.exchange import TUNNEL_GRACE_SECONDS
from popup_gui.hub.lifecycle import TRANSITIONS, Event, State
from popup_protocol.wire.messages import InteractionPayload, Sync, UiResponse
from tests.harness.memory import CONFIRMATION, QUESTION, Broker
from tests.unit.test_inbox import die, shown, submit


def undelivered(gui, broker):
    """An answer that was given while its broker was suspended, in a GUI that has since been restarted."""
    request, entry = shown(gui, broker)
    entry.draft.write("mine")
    gui.inbox.respond(entry, entry.draft.submission())
    gui.start()
    gui.inbox.stop_waiting_for_brokers()
    (entry,) = gui.queue
    assert entry.state is State.UNDELIVERED
    return request, entry


def test_the_table_has_every_state_and_uses_every_event():
    assert (set(TRANSITIONS), {event for row in TRANSITIONS.values() for event in row}) == (set(State), set(Event))


def test_drawing_an_undelivered_answer_and_moving_about_in_it_keeps_it(gui, broker):
    request, entry = undelivered(gui, broker)
    entry.draft.choose(2)
    entry.draft.go_to(1)
    entry.draft.go_to(0)
    entry.draft.focus_on(0)
    broker.talk()
    assert broker.collect(request).response.value["replies"][0]["text"] == "mine"


def test_editing_an_undelivered_answer_takes_it_back(gui, broker):
    request, entry = undelivered(gui, broker)
    entry.draft.write("mine, but")
    broker.talk()
    assert (request.outcome, entry.state) == (None, State.OPEN)


def test_a_takeover_leaves_an_undelivered_answer_for_the_broker_that_asked(gui, broker):
    request, entry = undelivered(gui, broker)
    repeat, _ = shown(gui, Broker(gui))
    broker.talk()
    assert broker.collect(request).response.value["replies"][0]["text"] == "mine"
    assert (repeat.outcome, gui.queue, entry.state) == (None, [entry], State.OPEN)


@pytest.mark.parametrize("value", [{"replies": []}, {"replies": [{"chosen": [7]}]}, {"confirmed": True}])
def test_a_response_that_does_not_fit_its_request_is_refused(gui, broker, value):
    _, entry = shown(gui, broker)
    with pytest.raises(ValueError, match=r"answer|replies"):
        gui.inbox.respond(entry, UiResponse(status="ok", value=value))
    assert entry.state is State.OPEN


def test_any_number_of_views_hear_of_a_change(gui, broker):
    heard = []
    for view in ("list", "tray"):
        gui.inbox.responded.connect(lambda entry, view=view: heard.append(view))
    submit(gui, shown(gui, broker)[1])
    assert heard == ["list", "tray"]


def test_a_delivered_answer_leaves_the_disk_while_other_requests_are_open(gui, broker, tmp_path):
    shown(gui, broker, CONFIRMATION)
    request, entry = shown(gui, broker)
    for text in ("first thought", "private"):
        entry.draft.write(text)
        gui.inbox.save_drafts()
    gui.inbox.respond(entry, entry.draft.submission())
    broker.talk()
    broker.collect(request)
    broker.talk()
    on_disk = (tmp_path / "drafts.jsonl").read_text()
    assert [word for word in ("first thought", "private", "Database", "Deploy") if word in on_disk] == ["Deploy"]
    gui.start()
    assert [entry.topic for entry in gui.inbox.entries] == ["Release"]


def test_a_short_drop_of_a_tunnel_changes_nothing_and_a_long_one_withdraws(gui, broker, clock):
    far = Broker(gui, machine="far")
    (_, first), (_, second) = shown(gui, far), shown(gui, broker, CONFIRMATION)
    die(gui, far)
    clock.now += TUNNEL_GRACE_SECONDS - 2
    gui.tick(1)
    far.talk()
    assert (gui.queue, first.state, gui.history) == ([first, second], State.OPEN, [])
    die(gui, far)
    clock.now += TUNNEL_GRACE_SECONDS
    gui.tick(1)
    assert (gui.queue, gui.history) == ([second], [("withdrawn", "")])


def test_a_late_sync_from_a_closed_connection_brings_no_request_back(gui, broker):
    request = broker.call()
    late = broker.bus.next_sync()
    broker.talk()
    broker.cancel(request)
    broker.talk()
    gui.exchange.sync("", (b"closed",), late)
    assert gui.queue == []


def test_a_payload_that_the_journal_cannot_hold_is_refused_alone(gui):
    deep = []
    for _ in range(2000):
        deep = [deep]
    requests = {"1": {**QUESTION, "unknown": deep}, "2": QUESTION}
    new = [InteractionPayload(id=id_, kind="ask-user-question", request=request) for id_, request in requests.items()]
    refusals = gui.inbox.sync(Sender("", "b"), Sync(broker="b", want=("1", "2"), new=new))
    assert ("nested too deeply" in refusals["1"].detail_message, list(refusals), len(gui.queue)) == (True, ["1"], 1)


def test_a_paired_machine_is_refused_past_its_limit_and_others_are_not(gui, broker):
    floods = [Broker(gui, machine="far") for _ in range(2)]
    requests = [flood.call() for flood in floods for _ in range(251)]
    for flood in floods:
        flood.talk()
    refusals = [request.outcome.response.detail_message for request in requests if request.outcome]
    assert ["limited to 500 waiting requests" in message for message in refusals] == [True, True]
    for other in (broker, Broker(gui, machine="near")):
        shown(gui, other)
    assert len(gui.queue) == 502


def test_a_paired_machine_that_asks_and_cancels_without_end_is_refused_for_a_minute():
    limit = limits.PairedLimit()
    for _ in range(1000):
        limit.count_arrival([], 0)
    with pytest.raises(ValueError, match="1,000 new requests a minute"):
        limit.count_arrival([], 59)
    limit.count_arrival([], 60)


def test_one_brokers_very_large_requests_wait_their_turn_in_the_broker(gui, broker, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BROKER_BYTES", 15_000)
    requests = [broker.call({**CONFIRMATION, "details": "x" * 10_000}) for _ in range(3)]
    broker.talk()
    assert len(gui.queue) == 2
    broker.cancel(requests[0])
    broker.talk()
    assert ([entry.payload.id for entry in gui.queue], requests[2].outcome) == (["2", "3"], None)
