"""Replies and answers that do not arrive as planned: a link is cut off or replaced, a file or a broker is gone."""

from pathlib import Path

import pytest

from popup_gui.hub.drafts import attachments
from popup_gui.hub.sessions.session import Reply
from popup_gui.hub.sessions.table import LINK_GRACE_SECONDS
from popup_gui.pictures.plain_packing import packed
from popup_protocol.wire.messages import UiResponse
from tests.harness.links import MemoryLink
from tests.harness.memory import CONFIRMATION, Broker, Clock, Gui, Page


@pytest.fixture
def gui(tmp_path):
    return Gui(tmp_path / "drafts.jsonl", Clock())


@pytest.fixture
def link(gui):
    link = MemoryLink(gui)
    link.session().begin_turn("Retry failed charges")
    return link


def queue(gui, link, text="Yes.", **fields):
    session = link.listed()
    gui.hub.sessions.set_draft(session, Reply(text=text, **fields))
    gui.hub.orders.send_draft(session)
    link.settle("queued")
    return session


def cut_off(gui, link):
    link.disconnect()
    gui.tick(LINK_GRACE_SECONDS)
    gui.tick(1)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_reply_leaves_the_field_again_when_its_link_returns_with_it(gui, link, restarts):
    queue(gui, link, "One.")
    queue(gui, link, "Two.")
    cut_off(gui, link)
    if restarts:
        gui.start()
    (session,) = gui.hub.sessions
    assert (session.draft.text, session.settled.receipt.reason) == ("One.\n\nTwo.", "unknown")
    gui.hub.sessions.set_draft(session, Reply(text="One.\n\nTwo.\n\nThree."))
    link.board.settle(link.orders[0].id, "done")
    link.talk()
    gui.tick(LINK_GRACE_SECONDS)
    assert (session.draft.text, [order.fate for order in session.outgoing.values()]) == ("Three.", ["queued"])
    link.settle("done")
    assert (session.draft.text, session.settled.receipt.fate, len(link.orders)) == ("Three.", "done", 2)


@pytest.mark.parametrize("fate", ["done", "refused"])
def test_a_late_receipt_leaves_an_edited_reply_and_its_file_alone(gui, link, fate):
    files = (attachments.keep("log.txt", b"log", ()),)
    session = queue(gui, link, files=files)
    cut_off(gui, link)
    gui.hub.sessions.set_draft(session, edited := Reply(text="Yes. But test it.", files=files))
    link.board.settle(link.orders[0].id, fate)
    link.talk()
    assert (session.draft, session.settled.receipt.fate, session.settled.receipt.reason) == (edited, fate, None)
    assert Path(files[0].path).exists()


def test_a_phone_hears_that_its_reply_is_queued_after_all(gui, link):
    page = Page(gui)
    link.talk()
    (row,) = page.call("list")["rows"]
    page.call("reply", own="0" * 16, id=row["id"], text="Yes.")
    link.settle("queued")
    cut_off(gui, link)
    assert page.call("list")["sent"]["0" * 16]["fate"] == "undelivered"
    link.talk()
    assert page.call("list")["sent"]["0" * 16] == {"fate": "queued", "words": ""}


def test_a_reply_comes_back_when_another_link_takes_its_session_over(gui, link):
    session = queue(gui, link)
    link.disconnect()
    successor = MemoryLink(gui)
    successor.session().work()
    successor.talk()
    assert (session.outgoing, session.draft.text, session.settled.receipt.reason) == ({}, "Yes.", "unknown")


def test_a_note_that_its_host_did_not_take_comes_to_the_field_once(gui, link):
    session = link.listed()
    link.board.settle(link.board.track_note("s", "Then tag it"), "refused", "interrupted")
    link.talk()
    link.disconnect()
    link.talk()
    assert (session.draft.text, session.settled.receipt.reason) == ("Then tag it", "interrupted")


def test_setting_the_systems_time_does_not_cut_a_links_grace_short(gui, link):
    session = queue(gui, link)
    link.disconnect()
    gui.clock.jump(3600)
    gui.tick()
    assert (session.is_live, session.draft.text) == (True, "")


def test_an_answer_that_nobody_came_for_expires_after_a_day_and_is_in_the_history(gui):
    broker = Broker(gui)
    broker.call(CONFIRMATION)
    broker.talk()
    (entry,) = gui.inbox.entries
    gui.hub.respond(entry.uid, 0, UiResponse(status="cancelled", detail_message="Not today"), (), "Pixel")
    gui.tick(60)
    assert gui.inbox.has_awaited
    gui.inbox.sender_gone(entry.sender)
    gui.inbox.dismiss_old()
    assert (gui.inbox.has_awaited, gui.inbox.entries) == (False, [entry])
    gui.tick(86400)
    gui.inbox.dismiss_old()
    assert gui.inbox.entries == [] and "Not today" in gui.history[0][1]


def test_a_reply_whose_file_is_gone_is_not_sent(gui, link, monkeypatch):
    monkeypatch.setattr(gui.hub.links, "_pack", lambda files, done: done(packed(files)))
    session, file = link.listed(), attachments.keep("log.txt", b"log", ())
    attachments.discard(file)
    gui.hub.orders.place(session, "reply", Reply(text="See the log.", files=(file,)))
    link.talk()
    assert (link.orders, session.draft.text, session.settled.receipt.reason) == ([], "See the log.", "file-gone")
