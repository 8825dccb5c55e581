"""The phone's calls against a real hub in memory, with a clock that the test moves."""

import json

import pytest

from popup_broker.web.allowance import Allowance
from popup_gui.hub.entry import WINDOW
from popup_gui.hub.phone.phone import Phone
from popup_gui.hub.phone.signatures import Signatures
from popup_gui.hub.project_colors import COLOR_COUNT
from popup_gui.look.tokens import ASKER_COLORS
from popup_protocol.reach.front import Reach
from popup_protocol.storage import paths
from popup_protocol.storage.phone import Serving, origin_of
from popup_protocol.wire.messages import Refused, UiResponse
from popup_protocol.wire.phone import PhoneCommand
from popup_protocol.wire.relay import Refusal
from tests.harness.links import MemoryLink
from tests.harness.memory import CONFIRMATION, Broker, Page
from tests.harness.phone import Key

SERVING = Serving(front="url", url="https://desk.test")
YES = {"confirmed": True}
DIFF = "--- a/pay.py\n+++ b/pay.py\n@@ -1 +1 @@\n-TIMEOUT = 5\n+TIMEOUT = 30\n"


@pytest.fixture
def page(gui):
    return Page(gui)


def new_phone(gui, has_window=True, serving=SERVING):
    """One whose relay is said to be up. None is started, because nothing ticks."""
    phone = Phone(gui.hub, lambda action: action(), (lambda: None) if has_window else None)
    phone.devices.serving, phone.reach = serving, Reach(origin=serving.url)
    return phone


def caller(gui, phone, key):
    return Page(gui, phone.calls, key)


def asked(broker, page, arguments=CONFIRMATION, **more):
    request = broker.call(arguments, **more)
    broker.talk()
    return request, page.call("list")["rows"][-1]


# Who gets in.


def test_a_code_admits_nobody_until_the_person_does_and_works_once(gui):
    phone = new_phone(gui)
    first, second = caller(gui, phone, "first"), caller(gui, phone, "second")
    phone.begin_pairing()
    code = phone.pairing.code
    assert phone.pairing.link == f"https://desk.test/#pair={code.replace('-', '')}"
    digits = first.call("pair", code=f" {code.lower()} ", name="iPhone")["digits"]
    waiting = first.start("pair", code=code, wait=True)
    assert second.call("pair", code=code) == {"error": "code-used"}
    phone.admit("not those digits")
    assert first.call("list") == {"error": "unknown-phone"}
    assert waiting == []
    phone.admit(digits)
    first.tick()
    assert (waiting[0]["state"], first.call("list")["name"]) == ("admitted", "iPhone")
    assert second.call("pair", code=code) == {"error": "code-used"}


@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (lambda gui, phone, page: gui.clock.jump(301), "code-expired"),
        (lambda gui, phone, page: [page.call("pair", code="WRONG") for _ in range(5)], "code-expired"),
        (lambda gui, phone, page: phone.decline(), "code-expired"),
        (lambda gui, phone, page: phone.begin_pairing(), "code-wrong"),
        (lambda gui, phone, page: (page.call("pair", code=phone.pairing.code), phone.decline()), "declined"),
        (lambda gui, phone, page: (page.call("pair", code=phone.pairing.code), gui.clock.jump(301)), "code-expired"),
    ],
)
def test_a_spoilt_code_admits_nobody(gui, spoil, error):
    phone = new_phone(gui)
    page = caller(gui, phone, "key")
    phone.begin_pairing()
    code = phone.pairing.code
    spoil(gui, phone, page)
    assert page.call("pair", code=code) == {"error": error}
    phone.admit(phone.pairing.digits)
    assert phone.devices.all == []


def test_with_a_window_no_command_learns_the_code_or_admits(gui):
    phone = new_phone(gui)
    phone.begin_pairing()
    digits = caller(gui, phone, "key").call("pair", code=phone.pairing.code)["digits"]
    assert [phone.obey(PhoneCommand(action=action)).pairing for action in ("status", "pair")] == [None, None]
    assert isinstance(phone.obey(PhoneCommand(action="admit", subject=digits)), Refused)
    assert phone.devices.all == []


def test_a_phone_is_accepted_only_where_and_how_it_was_admitted(gui):
    new_phone(gui, has_window=False).devices.add("From a terminal", "terminal")
    new_phone(gui).devices.add("From the window", "window")

    def accepted(**how):
        return [device.key for device in new_phone(gui, **how).devices.usable]

    assert accepted(has_window=False) == ["terminal", "window"]
    assert accepted() == ["window"]
    assert accepted(serving=SERVING.model_copy(update={"url": "https://other.test"})) == []
    assert accepted(serving=SERVING.model_copy(update={"port": 9})) == []


def test_a_removed_phone_loses_its_poll_its_answer_under_way_and_its_code(gui, broker):
    phone = new_phone(gui)
    page = caller(gui, phone, "key")
    phone.begin_pairing()
    phone.admit(page.call("pair", code=phone.pairing.code, name="Lost")["digits"])
    poll = page.start("list", version=page.call("list")["version"])
    assert phone.devices.remove("Lost")
    page.tick()
    assert poll == [{"error": "unknown-phone"}]
    assert page.call("pair", code=phone.pairing.code) == {"error": "code-used"}
    assert new_phone(gui).devices.all == []

    page = Page(gui)
    _, row = asked(broker, page)
    page.slow_work = []
    reply = page.start("answer", **page.answer_to(row, YES))
    page.devices.remove("Pixel")
    page.slow_work.pop()()
    assert (reply, gui.queue[0].is_open) == ([{"error": "unknown-phone"}], True)


def test_a_signed_call_is_worthless_two_minutes_later_and_after_a_restart(clock):
    signatures, key = Signatures(clock), Key()
    calls = [{"name": "list", **key.sign("https://a", "list", signatures.ticket(), b"{}")} for _ in range(2)]
    clock.jump(119)
    signatures.check("https://a", calls[0], b"{}")
    with pytest.raises(Refusal, match="ticket"):
        Signatures(clock).check("https://a", calls[1], b"{}")
    for jump in (2, -100):
        clock.jump(jump)
        for call in calls:
            with pytest.raises(Refusal, match="ticket"):
                signatures.check("https://a", call, b"{}")


@pytest.mark.parametrize(
    "url",
    ["", "desk.test", "http://desk.test", "https://desk.test/popup", "https://me@desk.test", "https://a:b", "ftp://a"],
)
def test_an_address_that_is_not_a_safe_origin_is_refused(url):
    with pytest.raises(ValueError, match="should"):
        origin_of(url)


def test_an_allowance_limits_the_burst_and_what_is_open_at_once():
    allowance = Allowance(per_second=0, burst=2, at_once=1)
    with allowance.spent(), pytest.raises(Refusal, match="rate"), allowance.spent():
        pass
    with allowance.spent():
        pass
    with pytest.raises(Refusal, match="rate"), allowance.spent():
        pass


# Reading.


def test_a_poll_waits_for_news_or_25_seconds(gui, broker, page):
    version = page.call("list")["version"]
    poll = page.start("list", version=version)
    assert (page.tick(24), poll) == (1, [])
    page.tick(1)
    assert poll[0]["version"] == version
    poll = page.start("list", version=version)
    asked(broker, page)
    page.tick()
    assert [row["title"] for row in poll[0]["rows"]] == ["Release"]


def test_an_agents_html_and_hidden_characters_arrive_as_visible_text(broker, page):
    markup = "<img src=x onerror=alert(1)>"
    _, row = asked(broker, page, {"topic": "a\u202eb", "title": "T", "message": markup})
    shown = page.call("show", id=row["id"])
    assert shown["view"]["parts"][0]["blocks"][0]["runs"] == [markup]
    assert "\u202e" not in json.dumps(shown, ensure_ascii=False)


def test_the_page_has_a_colour_for_each_of_the_windows():
    assert len(ASKER_COLORS) == COLOR_COUNT


# Answering.


def test_a_retry_gets_the_fate_through_restarts_and_never_answers_again(gui, broker, page):
    request, row = asked(broker, page)
    answer = page.answer_to(row, YES)
    assert page.call("answer", **answer)["fate"] == "saved"
    gui.start()
    assert Page(gui).call("answer", **answer)["fate"] == "saved"
    broker.talk()
    assert broker.collect(request).response.value == YES
    broker.talk()
    gui.start()
    assert Page(gui).call("answer", **answer)["fate"] == "delivered"
    assert gui.history == [("confirmed", "Deploy? → confirmed")]


def test_a_double_tap_answers_once(gui, broker, page):
    _, row = asked(broker, page)
    page.slow_work, answer = [], page.answer_to(row, YES)
    replies = [page.start("answer", **answer) for _ in range(2)]
    for finish in page.slow_work:
        finish()
    assert replies == [[{"fate": "saved", "words": ""}]] * 2


def test_the_window_wins_while_the_phones_answer_is_being_checked(gui, broker, page):
    request, row = asked(broker, page)
    page.slow_work = []
    reply = page.start("answer", **page.answer_to(row, YES))
    gui.hub.respond(row["id"], 0, UiResponse(status="ok", value={"confirmed": False}), (), WINDOW)
    page.slow_work.pop()()
    assert reply == [{"error": "answered"}]
    listing = page.call("list")
    assert (listing["closed"], listing["sent"]) == ({row["id"]: {"how": "answered", "by": ""}}, {})
    broker.talk()
    assert broker.collect(request).response.value == {"confirmed": False}


def test_an_undone_answer_is_not_revived_by_a_retry_or_an_old_page(gui, broker, page):
    gui.hub.settings.change(undo_seconds=5)
    _, row = asked(broker, page)
    answer = page.answer_to(row, YES)
    page.call("answer", **answer)
    gui.inbox.take_back(gui.inbox.last_held)
    assert page.call("answer", **answer)["fate"] == "taken-back"
    assert page.call("answer", **page.answer_to(row, YES)) == {"error": "stale"}
    assert page.call("list")["closed"] == {}


def test_an_old_page_cannot_answer_another_agents_twin_after_a_restart_that_lost_a_write(gui, broker, page, tmp_path):
    first, _ = asked(broker, page)
    gui.queue[0].draft.write_note("Begun.")
    broker.cancel(first)
    broker.talk()
    [journal] = tmp_path.rglob("drafts.jsonl")
    saved = journal.read_bytes()
    _, row = asked(Broker(gui), page)
    # As on a full disk, the next GUI does not learn that a second agent took the draft over.
    journal.write_bytes(saved)
    gui.start()
    _, twin = asked(Broker(gui), page := Page(gui))
    assert twin["id"] == row["id"]
    assert page.call("answer", **page.answer_to(row, YES)) == {"error": "stale"}


def test_the_phone_is_told_of_an_answer_that_no_agent_got_and_of_a_withdrawal(broker, page):
    (first, row), (second, other) = asked(broker, page), asked(broker, page, CONFIRMATION | {"topic": "Other"})
    answer = page.answer_to(row, YES)
    page.call("answer", **answer)
    broker.cancel(first)
    broker.cancel(second)
    broker.talk()
    listing = page.call("list")
    assert listing["sent"][answer["own"]]["fate"] == "undelivered"
    assert listing["closed"][other["id"]]["how"] == "withdrawn"
    assert page.call("answer", **page.answer_to(other, YES)) == {"error": "stale"}


def test_a_secret_stays_at_the_desk_and_a_wrong_answer_says_why(gui, broker, page):
    _, row = asked(broker, page, {"topic": "Key", "questions": [{"question": "Token?", "type": "secret"}]})
    assert row["deskOnly"]
    assert page.call("answer", **page.answer_to(row, {"replies": [{"text": "s3cret"}]})) == {"error": "desk-only"}
    _, row = asked(broker, page, {"topic": "Diff", "content": DIFF}, kind="request-review")
    verdict = {"decision": "approved", "comments": [{"lines": [99, 99], "text": "Why?"}]}
    assert "no lines 99" in page.call("answer", **page.answer_to(row, verdict))["detail"]
    assert [entry.is_open for entry in gui.queue] == [True, True]


# Sessions.


def test_a_reply_with_comments_is_ordered_once_and_its_fate_is_followed(gui, page):
    link = MemoryLink(gui)
    link.session().begin_turn("Add retries.")
    link.session().end_turn("finished", "**Done.**")
    link.talk()
    [row] = page.call("list")["rows"]
    assert (row["section"], row["detail"], row["unread"]) == ("your-turn", "shop · Done.", True)
    changes = page.start("changes", id=row["id"])
    link.settle("done", detail=DIFF)
    reply = {"own": "r" * 16, "id": row["id"], "text": "Fix it.", "comments": [{"lines": [5, 5], "text": "Too long."}]}
    assert page.call("reply", **reply, changes="of another diff") == {"error": "stale"}
    for _ in range(2):
        assert page.call("reply", **reply, changes=changes[0]["digest"])["fate"] == "saved"
    link.settle("done")
    gui.start()
    assert Page(gui).call("reply", **reply)["fate"] == "delivered"
    assert [order.text for order in link.orders[1:]] == ["Fix it.\n\npay.py:1\n> TIMEOUT = 30\nToo long."]
    assert json.loads(paths.history_file().read_text().splitlines()[-1])["device"] == "Pixel"


def test_stop_ends_only_the_turn_that_the_page_showed(gui, page):
    link = MemoryLink(gui)
    link.session().begin_turn("First.")
    link.talk()
    shown = page.call("show", id=page.call("list")["rows"][0]["id"])
    assert shown["canStop"]
    link.session().end_turn("finished", "Done.")
    link.session().begin_turn("Second.")
    link.talk()
    assert page.call("stop", own="s" * 16, id=shown["id"], turn=shown["turn"]) == {"error": "stale"}
    page.call("stop", own="t" * 16, id=shown["id"], turn=page.call("show", id=shown["id"])["turn"])
    link.settle("refused", "no-turn")
    assert page.call("list", language="zh")["sent"]["t" * 16]["fate"] == "undelivered"
    assert [order.action for order in link.orders] == ["stop"]
