import json
from unittest.mock import Mock

import pytest

from popup_broker.bus import client
from popup_broker.hosts.table import default_max_wait
from popup_broker.server.screening import UNREADABLE, screened
from popup_protocol.kinds import TOOLS
from popup_protocol.kinds.tool import Failure
from popup_protocol.wire.codec import encode
from popup_protocol.wire.messages import MAX_FRAME_BYTES, Asker
from tests.harness.memory import CONFIRMATION, QUESTION


def answered_while_pending(gui, broker, arguments):
    request = broker.call(arguments)
    broker.talk()
    assert broker.collect(request) is None
    draft = gui.queue[0].draft
    if arguments is QUESTION:
        draft.choose(0)
    gui.inbox.respond(gui.queue[0], draft.submission() if arguments is QUESTION else draft.decide(True))
    broker.talk()
    return request


def test_two_calls_that_wait_at_once_are_two_requests(broker):
    assert broker.call() is not broker.call()


@pytest.mark.parametrize("arguments", [QUESTION, CONFIRMATION])
def test_a_repeat_joins_a_request_that_no_call_waits_on(broker, arguments):
    request = broker.call(arguments)
    broker.collect(request)
    assert broker.call({**arguments, "topic": "Other"}) is not request
    assert broker.call(arguments) is request


def test_a_repeat_collects_a_held_answer(gui, broker):
    request = answered_while_pending(gui, broker, QUESTION)
    assert broker.call(QUESTION) is request


def test_held_consent_goes_to_its_ticket_alone_and_once(gui, broker):
    request = answered_while_pending(gui, broker, CONFIRMATION)
    assert broker.call(CONFIRMATION).outcome is None
    assert broker.collect(broker.bus.resume(request.ticket, lambda: None)).response.value["confirmed"] is True
    with pytest.raises(Failure, match="already collected"):
        broker.bus.resume(request.ticket, lambda: None)


def test_held_consent_expires_after_ten_minutes(gui, broker, clock):
    request = answered_while_pending(gui, broker, CONFIRMATION)
    clock.now += 599
    assert broker.bus.expire() == 1
    clock.now += 1
    with pytest.raises(Failure, match="expired"):
        broker.bus.resume(request.ticket, lambda: None)


def test_the_ten_minutes_run_from_the_answer_and_not_from_its_arrival(gui, broker, clock):
    request = broker.call(CONFIRMATION)
    broker.talk()
    broker.collect(request)
    broker.disconnect()
    gui.inbox.respond(gui.queue[0], gui.queue[0].draft.decide(True))
    clock.now += 601
    broker.talk()
    assert "expired" in str(broker.collect(broker.bus.resume(request.ticket, lambda: None)))


def test_the_thousand_and_first_open_request_is_refused(broker):
    for _ in range(1000):
        broker.call()
    with pytest.raises(Failure, match="1,000 open requests"):
        broker.call()


def test_large_requests_go_in_batches_that_fit_a_frame(gui, broker):
    for _ in range(9):
        broker.call({**CONFIRMATION, "details": "x" * 1_000_000})
    assert len(encode(broker.bus.next_sync())) < MAX_FRAME_BYTES // 2
    for _ in range(3):
        broker.talk()
    assert len(gui.queue) == 9


@pytest.mark.parametrize(
    ("client", "version", "progress", "seconds"),
    [
        ("claude-code", "2.1.0", True, 0),
        ("codex-mcp-client", "0.40.0", False, 50),
        ("codex-mcp-client", "0.177.3", False, 290),
        ("gemini-cli-mcp-client", "1", True, 590),
        ("claude-ai", "1", True, 50),
        ("opencode", "1", True, 0),
        ("opencode", "1", False, 50),
        ("somebody-new", "", False, 0),
    ],
)
def test_a_call_returns_shortly_before_its_hosts_limit(client, version, progress, seconds):
    assert default_max_wait(client, version, progress) == seconds


def decided(gui, broker, confirmed):
    request = broker.call(CONFIRMATION)
    broker.talk()
    gui.inbox.respond(gui.queue[0], gui.queue[0].draft.decide(confirmed))
    return request


@pytest.mark.parametrize("slept", ["before the reply was read", "before it was sent again", "before it was collected"])
def test_old_consent_does_not_reach_a_call_that_waited_all_along(gui, broker, clock, slept):
    request = decided(gui, broker, True)
    if slept == "before it was sent again":
        broker.disconnect()
    elif slept == "before it was collected":
        broker.talk()
    clock.now += 600
    broker.talk()
    assert "This is not consent" in str(broker.collect(request))
    broker.talk()
    assert [entry.draft.summary() for entry in gui.queue] == ["Deploy? → confirmed"]


def test_consent_given_just_after_a_long_sleep_is_fresh(gui, broker, clock):
    request = broker.call(CONFIRMATION)
    broker.talk()
    clock.now += 3600
    gui.inbox.respond(gui.queue[0], gui.queue[0].draft.decide(True))
    broker.talk()
    assert broker.collect(request).response.value["confirmed"] is True


def test_a_refusal_does_not_expire_with_consent(gui, broker, clock):
    request = decided(gui, broker, False)
    clock.now += 3600
    broker.talk()
    assert broker.collect(request).response.value["confirmed"] is False


def test_a_payload_that_cannot_be_encoded_fails_alone(gui, broker):
    sound = broker.call()
    unencodable = sound.arguments.model_copy(update={"topic": "half \ud83d"})
    with pytest.raises(Failure, match=r"cannot be encoded.*surrogate"):
        broker.bus.open(sound.tool, unencodable, sound.payload.asker, None, lambda: None)
    broker.talk()
    assert (sound.outcome, len(gui.queue)) == (None, 1)


def test_json_nested_beyond_every_parser_keeps_its_id_and_gets_its_cause():
    deep = "[" * 100_000 + "]" * 100_000
    line = '{"method":"tools/call","params":{"name":"n","arguments":{"a":"]\\"","b":' + deep + '}},"id":7}\n'
    message = json.loads(screened(line))
    assert (message["id"], "nested" in message["params"]["_meta"][UNREADABLE]) == (7, True)
    assert screened("{broken\n") == "{broken\n"


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_background_work_runs_only_for_a_request_that_is_still_open(monkeypatch, is_cancelled):
    tool, work, timer = TOOLS["confirm-action"], Mock(), Mock()
    monkeypatch.setattr(type(tool), "work_ahead", lambda *_: work)
    monkeypatch.setattr(client, "SyncThread", Mock())
    monkeypatch.setattr(client.threading, "Timer", timer)
    with client.Client() as asking:
        call = asking.ask(tool, tool.parse({"topic": "T", "title": "T", "message": "M"}), Asker())
        if is_cancelled:
            call.cancel()
        _, when_due = timer.call_args.args
        when_due()
    assert work.called != is_cancelled
