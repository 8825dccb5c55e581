"""The drafts file: its migration, and large requests in it."""

import errno
import json
import shutil
from pathlib import Path

import pytest

from popup_gui.hub import journal
from popup_gui.hub.entry import Sender
from popup_gui.hub.journal_file import JournalFile
from popup_protocol.wire.messages import Sync
from tests.harness.memory import CONFIRMATION, QUESTION, Broker, Clock, Gui

RELEASED = Path(__file__).with_name("released")
PADDING = "很长的 details " * 2000
WHOLE = [("Database? → half a thought", PADDING), ("Deploy? → confirmed\nslowly\n/cache/1/log.txt", None)]


@pytest.fixture
def file(tmp_path):
    """The drafts of release 0.2: a large question in `drafts/` that is begun, and a small answered confirmation."""
    shutil.copytree(RELEASED / "0.2/data", tmp_path / "data")
    return tmp_path / "data/drafts.jsonl"


def contents(gui):
    return [(entry.text, entry.payload.request.get("details")) for entry in gui.inbox.entries]


def versions(file):
    return {json.loads(line)["version"] for line in file.read_text().splitlines()}


def test_old_drafts_are_migrated_once_and_whole(file):
    assert versions(file) == {1, 2}
    assert contents(Gui(file, Clock())) == WHOLE
    assert (versions(file), file.with_suffix("").exists()) == ({3}, False)
    assert contents(Gui(file, Clock())) == WHOLE


@pytest.mark.parametrize("lists_files", [True, False], ids=["0.2", "0.1"])
def test_a_migrated_answer_goes_out_with_its_files(file, lists_files):
    if not lists_files:
        lines = [json.loads(line) for line in file.read_text().splitlines()]
        file.write_text("\n".join(json.dumps({k: v for k, v in line.items() if k != "files"}) for line in lines))
    gui = Gui(file, Clock())
    gui.start()
    gui.exchange.sync("", (b"route",), Sync(broker="released", want=("1", "2")))
    (answer,) = gui.replies[b"route",].answers
    assert (answer.id, answer.response.value["note"], answer.attachments[0].name) == ("2", "slowly", "log.txt")


def test_a_full_disk_leaves_the_old_files_for_the_next_start(file, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(JournalFile, "replace", refuse)
        assert contents(Gui(file, Clock())) == WHOLE
    assert contents(Gui(file, Clock())) == WHOLE


@pytest.mark.parametrize("content", [None, b"", b"\xc1", b"\x01", b"\x81\xa7request\x01"])
def test_a_lost_or_damaged_old_request_costs_only_its_own_draft(file, content):
    (request,) = file.with_suffix("").iterdir()
    request.unlink() if content is None else request.write_bytes(content)
    assert contents(Gui(file, Clock())) == WHOLE[1:]


def test_compacting_keeps_the_latest_draft_and_does_not_encode_a_request_again(gui, broker, monkeypatch, tmp_path):
    broker.call({**QUESTION, "details": PADDING})
    broker.call(CONFIRMATION)
    broker.talk()
    encoded = []
    monkeypatch.setattr(journal, "to_json", lambda fields: encoded.append(fields) or json.dumps(fields))
    gui.queue[0].draft.write("half a thought")
    gui.inbox.save_everything()
    assert encoded and not any("payload" in fields for fields in encoded)
    assert contents(Gui(tmp_path / "drafts.jsonl", Clock()))[0] == WHOLE[0]


@pytest.mark.parametrize("piece", ["\x01", "数据😀", 'a "b"\n'])
def test_a_long_text_grows_by_only_a_third_in_the_file_and_outlasts_two_restarts(gui, broker, tmp_path, piece):
    broker.call({"topic": "Long", "content": (content := piece * 100_000)}, kind="request-review")
    broker.talk()
    for _ in range(3):
        assert [entry.draft.request.content for entry in gui.inbox.entries] == [content]
        assert (tmp_path / "drafts.jsonl").stat().st_size < 1.4 * len(content.encode())
        gui.start()


def test_a_request_that_ends_after_a_compaction_is_wiped(gui, broker, tmp_path):
    broker.call(QUESTION)
    broker.call(CONFIRMATION)
    broker.talk()
    gui.hub.recovery.showing(gui.queue[0])
    gui.inbox.save_everything()
    gui.inbox.sync(Sender("", broker.bus.broker_id), Sync(broker=broker.bus.broker_id, want=("2",)))
    text = (tmp_path / "drafts.jsonl").read_text()
    assert ("Database?" in text, "Deploy?" in text) == (False, True)


def test_a_saved_answer_outlasts_a_full_disk_on_which_another_agent_took_its_draft_over(gui, broker, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def answer(option):
        gui.queue[0].draft.choose(option)
        gui.inbox.respond(gui.queue[0], gui.queue[0].draft.submission())

    first, other = broker.call(), Broker(gui)
    broker.talk()
    answer(1)
    monkeypatch.setattr(JournalFile, "append", refuse)
    monkeypatch.setattr(JournalFile, "replace", refuse)
    broker.disconnect()
    gui.tick(1)
    second = other.call()
    other.talk()
    answer(0)
    other.talk()
    assert other.collect(second).response.value["replies"][0]["chosen"] == [0]
    other.talk()
    gui.start()
    broker.talk()
    assert broker.collect(first).response.value["replies"][0]["chosen"] == [1]
