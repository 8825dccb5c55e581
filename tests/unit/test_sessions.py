"""The hub's table of sessions, fed by real boards: true states, and replies that arrive once or come back."""

import json
import shutil
from pathlib import Path

import pytest

from popup_gui.hub.entry import Entry, Sender
from popup_gui.hub.new_draft import new_draft
from popup_gui.hub.sessions.session import Reply
from popup_gui.hub.sessions.table import KEEP_ENDED_SECONDS, LINK_GRACE_SECONDS, TRANSIT_SECONDS
from popup_gui.hub.unread import MOST_ROWS
from popup_gui.hub.wording import news
from popup_protocol.kinds import TOOLS
from popup_protocol.sessions.report import ChangeCounts
from popup_protocol.storage import history, paths, settings
from popup_protocol.wire.messages import Asker, Counts, InteractionPayload, Terminal, UiResponse
from tests.harness.links import MemoryLink
from tests.harness.memory import CONFIRMATION, Broker, Clock, Gui


@pytest.fixture
def gui(tmp_path):
    return Gui(tmp_path / "drafts.jsonl", Clock())


@pytest.fixture
def link(gui):
    """A session whose first turn has finished."""
    link = MemoryLink(gui, pid=70)
    link.session().begin_turn("Retry failed charges")
    link.session().end_turn("finished", "Shall I write the docs next?")
    link.talk()
    return link


def send(gui, link, text="Yes."):
    session = link.listed()
    gui.hub.sessions.set_draft(session, Reply(text=text))
    gui.hub.orders.send_draft(session)
    return session


def recorded():
    path = paths.history_file()
    return [history.parse(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def ask(gui, machine="", **asker):
    broker, tool = Broker(gui, machine), TOOLS["confirm-action"]
    request = broker.bus.open(tool, tool.parse(CONFIRMATION), Asker(**asker), None, lambda: None)
    broker.talk()
    return broker, request


def test_a_turns_end_is_unread_until_looked_at_and_is_recorded_once_through_a_restart(gui, link):
    assert gui.hub.counts() == Counts(waiting=0, unread=1, working=0)
    gui.tick(1)
    gui.start()
    gui.hub.sessions.mark_read(link.listed())
    assert (gui.hub.counts().unread, link.listed().report.state) == (0, "finished")
    assert [record.question for record in recorded()] == ["Shall I write the docs next?"]


def test_a_prompt_is_said_to_be_in_the_terminal_only_when_no_request_or_answer_can_be_on_its_way(gui, link):
    link.session().wait("rm -rf zones")
    assert (news(str, link.listed()), gui.hub.counts().waiting) == ("rm -rf zones", 1)
    gui.tick(TRANSIT_SECONDS)
    assert news(str, link.listed()) == "Waits in its terminal"
    answer, leave = UiResponse(status="ok", value={"confirmed": True}), UiResponse(status="cancelled")
    for response, words in ((answer, "rm -rf zones"), (leave, "Waits in its terminal")):
        ask(gui, session_id="s")
        (entry,) = gui.hub.inbox.open_entries()
        gui.hub.respond(entry.uid, entry.revision, response, (), "window")
        assert news(str, link.listed()) == words
    link.session().wait("ls")
    link.talk()
    broker, request = ask(gui, session_id="s")
    gui.tick(TRANSIT_SECONDS)
    broker.cancel(request)
    broker.talk()
    assert (list(gui.hub.inbox.open_entries()), news(str, link.listed())) == ([], "ls")


@pytest.mark.parametrize("is_cut_off", [False, True])
def test_a_resumed_session_shows_the_turn_at_which_its_host_closed(gui, link, is_cut_off):
    if is_cut_off:
        link.session().begin_turn("Write the docs")
        link.session().update(said="First the README.")
    changed = link.session().report.last_turn.model_copy(update={"changes": ChangeCounts(files=1, added=1, removed=0)})
    link.session().update(last_turn=changed)
    link.talk()
    link.disconnect()
    gui.tick(LINK_GRACE_SECONDS)
    gui.tick(1)
    gui.start()
    resumed = MemoryLink(gui)
    for title in ("Charges", "Retries"):
        resumed.session().update(title=title)
        report = resumed.listed().report
        assert (report.state, report.closing_turn.message) == (
            ("failed", "First the README.") if is_cut_off else ("finished", "Shall I write the docs next?")
        )
        assert (news(str, resumed.listed()) == "Its host closed during this turn") == is_cut_off
        assert report.last_turn.changes is None
    assert len(recorded()) == 1


def test_a_reply_is_sent_only_when_the_host_has_it(gui, link):
    session = send(gui, link)
    link.settle("queued")
    assert ([order.fate for order in session.outgoing.values()], len(recorded())) == (["queued"], 1)
    link.settle("done")
    assert ([order.text for order in link.orders], session.draft.text) == (["Yes."], "")
    assert (session.settled.receipt.fate, recorded()[-1].answer) == ("done", "Yes.")


def test_a_refused_reply_returns_to_the_field_before_what_was_typed_since(gui, link):
    session = send(gui, link)
    gui.hub.sessions.set_draft(session, Reply(text="And more"))
    link.settle("refused", "needs-terminal")
    assert (session.draft.text, session.settled.receipt.reason) == ("Yes.\n\nAnd more", "needs-terminal")


def test_an_order_whose_reply_was_superseded_still_arrives_once(gui, link):
    send(gui, link)
    link.session().update(title="Charges")
    link.send()
    link.talk()
    link.talk()
    assert [order.text for order in link.orders] == ["Yes."]


@pytest.mark.parametrize("fault", ["disconnect", "crash"])
def test_a_reply_that_never_reached_the_link_is_not_sent_again(gui, link, fault):
    send(gui, link)
    gui.replies.clear()
    link.disconnect() if fault == "disconnect" else gui.start()
    session = link.listed()
    assert (link.orders, session.draft.text, session.settled.receipt.reason) == ([], "Yes.", "unreachable")


def test_a_reply_that_arrived_before_a_crash_is_known_to_be_sent_after_it(gui, link):
    send(gui, link)
    link.talk()
    gui.start()
    link.board.settle(link.orders[0].id, "done")
    session = link.listed()
    assert (len(link.orders), session.draft.text, session.settled.receipt.fate) == (1, "", "done")


@pytest.mark.parametrize("names_the_link", [True, False])
@pytest.mark.parametrize("fate", ["sending", "taken", "queued"])
def test_no_file_in_the_agents_folder_sends_a_reply_or_a_stop(gui, link, tmp_path, fate, names_the_link):
    gui.tick(1)
    (file,) = (tmp_path / "agents").iterdir()
    forged = {"reply": {"text": "Forged"}, "fate": fate, "link": link.listed().link.id if names_the_link else ""}
    orders = [forged | {"id": action, "action": action} for action in ("reply", "stop")]
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"outgoing": orders, "draft": {"text": "Planted"}}))
    gui.start()
    for seconds in (0, 1, LINK_GRACE_SECONDS):
        gui.tick(seconds)
        link.talk()
    assert ("Planted" in link.listed().draft.text, link.orders) == (True, [])
    gui.hub.sessions.set_draft(link.listed(), Reply())
    send(gui, link)
    for _ in range(3):
        link.talk()
    assert [order.text for order in link.orders] == ["Yes."]


def test_a_lost_link_ends_its_sessions_and_gives_back_a_reply_of_unknown_fate(gui, link):
    session = send(gui, link)
    link.talk()
    link.disconnect()
    gui.tick(LINK_GRACE_SECONDS)
    assert (session.report.state, session.draft.text, session.settled.receipt.reason) == ("ended", "Yes.", "unknown")
    gui.tick(KEEP_ENDED_SECONDS)
    assert list(gui.hub.sessions) == [session]
    gui.hub.sessions.set_draft(session, Reply())
    gui.tick()
    assert list(gui.hub.sessions) == []


def test_an_idle_session_sets_no_deadline(gui, link):
    gui.tick(1)
    assert gui.tick(1) == float("inf")


def test_a_request_makes_its_own_session_wait_and_is_never_given_to_a_guess(gui, link):
    link.session().begin_turn("Go on")
    link.talk()
    ask(gui, terminal=Terminal(pids=(5, 70)))
    assert [(agent.id, agent.state) for agent in gui.hub.agents().agents] == [("s", "waiting")]
    link.session("t").begin_turn("Another")
    link.talk()
    ask(gui, session_id="t")
    assert [(item.state, item.session and item.session.key.id) for item in gui.hub.agenda()] == [
        ("waiting", None),
        ("waiting", "t"),
        ("working", "s"),
    ]


def test_a_paired_machine_has_only_its_own_sessions_on_this_machines_clock(gui, link):
    far = MemoryLink(gui, machine="box", clock=lambda: gui.clock() - 3600)
    far.session().begin_turn("Far away")
    far.talk()
    ask(gui, "other", session_id="s")
    assert [(agent.machine, agent.state, agent.since) for agent in gui.hub.agents("box").agents] == [
        ("box", "working", gui.clock())
    ]
    send(gui, link)
    far.talk()
    assert (far.orders, link.listed().report.state) == ([], "finished")


def test_another_agent_in_the_same_folder_is_named(gui, link):
    for name, project in (("near", "/work/shop/api"), ("far", "/work/shopping")):
        link.session(name, project).begin_turn("Go")
    assert [other.key.id for other in gui.hub.sessions.others_in_folder(link.listed())] == ["near"]


@pytest.mark.parametrize("keeps_history", [True, False])
def test_what_is_stored_of_a_turn_is_masked_and_with_the_history_off_is_nothing(tmp_path, keeps_history):
    settings.save({"history": keeps_history})
    gui = Gui(tmp_path / "drafts.jsonl", Clock())
    link = MemoryLink(gui)
    link.session().begin_turn("Marmalade with PGPASSWORD=hunter22")
    link.session().end_turn("finished", "Marmalade used PGPASSWORD=hunter22")
    link.talk()
    gui.tick(1)
    stored = "".join(path.read_text() for path in (tmp_path / "agents").iterdir()) + str(recorded())
    assert ("hunter22" in stored, "Marmalade" in stored) == (False, keeps_history)


def test_a_credential_that_the_titles_cut_would_split_is_stored_nowhere(gui, tmp_path):
    link = MemoryLink(gui)
    link.session().begin_turn("Run the migration on postgres://admin:hunter22andthensomemore@db.example.com/shop")
    link.session().end_turn("finished", "Done")
    link.talk()
    gui.tick(1)
    stored = "".join(path.read_text() for path in (tmp_path / "agents").iterdir()) + str(recorded())
    assert ("hunter22" in stored, "admin:(secret)@db" in stored) == (False, True)


def test_a_finished_agent_that_the_release_stored_becomes_a_session_and_its_notices_stay(gui, tmp_path):
    shutil.copytree(Path(__file__).with_name("released") / "0.2/unread", tmp_path / "unread")
    for _ in range(2):
        gui.start()
        assert gui.hub.counts().unread == 2
        gui.tick(1)
        (session,) = gui.hub.sessions
        assert (session.key.host, session.title, session.report.state) == ("claude-code", "refunds", "ended")
        assert session.report.last_turn.message == "All **212** pass. 完成"
        assert [entry.topic for entry in gui.hub.unread.entries] == ["Build"]
    assert [record.question for record in recorded()] == ["All **212** pass. 完成"]


def test_one_machine_cannot_push_out_the_unread_notices_of_another(gui):
    for number, machine in enumerate(["", *["box"] * (MOST_ROWS + 1)]):
        payload = InteractionPayload(id="1", kind="notify-user", request={"topic": str(number), "message": "M"})
        gui.hub.unread.keep(Entry(Sender(machine, "broker"), payload, new_draft(payload), 0))
    assert (gui.hub.counts().unread, gui.hub.counts("box").unread) == (MOST_ROWS + 1, MOST_ROWS)


def test_turning_the_history_off_takes_ended_turns_off_the_disk(gui, link, tmp_path):
    gui.tick(1)
    (saved,) = (tmp_path / "agents").iterdir()
    assert "Shall I write" in saved.read_text("utf-8")
    gui.hub.settings.change(history=False)
    assert "Shall I write" not in saved.read_text("utf-8") and "Retry" not in saved.read_text("utf-8")


def test_views_hear_of_a_burst_of_activity_twice_and_of_a_new_state_at_once(gui, link):
    link.session().work()
    link.talk()
    gui.tick(1)
    heard = []
    gui.hub.changed.connect(lambda: heard.append(link.board.sessions["s"].report.activity))
    for number in range(50):
        link.session().work("running", str(number))
        link.talk()
    gui.tick(0.3)
    assert [activity.subject for activity in heard] == ["0", "49"]
    link.session().wait("ls")
    link.talk()
    assert heard[-1].subject == "ls"
