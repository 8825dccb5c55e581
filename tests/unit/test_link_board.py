"""A link's own parts: the moves of a session, its door, and the snapshots of its project."""

import shutil
import socket
import subprocess
import threading
from types import SimpleNamespace

import pytest

from popup_broker.link.board import Board
from popup_broker.link.changes import Changes
from popup_broker.link.door import MOST_EVENT_BYTES, Door
from popup_broker.link.loop import Loop
from popup_broker.link.snapshots import NoChanges, Snapshots
from popup_protocol.sessions import doors
from popup_protocol.sessions.report import MOST_MESSAGE_CHARACTERS, SessionReport


@pytest.fixture
def board():
    ticks = iter(range(1, 10_000))
    return Board({"host": "claude-code"}, lambda: next(ticks))


def test_a_turn_ends_with_its_instruction_and_last_words_and_a_repeated_ending_is_one(board):
    session = board.session("s", "/shop")
    session.begin_turn("Add refunds\nand test them")
    session.update(said="Shall I write the docs next?")
    session.end_turn("finished")
    turn = session.report.last_turn
    session.end_turn("finished")
    assert (turn.instruction, turn.message) == ("Add refunds\nand test them", "Shall I write the docs next?")
    assert (session.report.last_turn, session.report.title, session.report.state) == (turn, "Add refunds", "finished")


def test_only_a_change_of_state_or_of_words_is_urgent(board):
    session = board.session("s")
    session.begin_turn("Go")
    board.is_urgent = False
    session.work("running", "pytest")
    assert not board.is_urgent
    session.wait("Run rm")
    assert board.is_urgent


def test_a_report_stays_valid_whatever_the_host_sends(board):
    session = board.session("s" * 5000, "/a\udc80")
    session.begin_turn("x" * 10_000)
    session.update(title="t\n" * 1000)
    session.work("running", "\ud800" * 1000)
    session.end_turn("failed", "m" * (MOST_MESSAGE_CHARACTERS + 7), "e" * 9000)
    report = SessionReport.model_validate_json(session.report.model_dump_json())
    assert report.last_turn.message.endswith("(7 more characters are in the terminal)")


def test_an_orders_first_final_fate_stands(board):
    board.settle("o", "done")
    board.settle("o", "refused", "ended")
    assert board.receipts["o"].fate == "done"


def test_the_door_serves_only_its_secret_and_no_caller_blocks_it(tmp_path):
    loop, heard, address = Loop(), [], tmp_path / "a.door"
    door = Door(loop, address, {"event": heard.append, "reports": lambda _: b"[]"})
    thread = threading.Thread(target=loop.run)
    thread.start()
    port, secret = address.read_text().split()
    (stranger := tmp_path / "b.door").write_text(f"{port} {'0' * len(secret)}")
    try:
        with (
            socket.create_connection(("127.0.0.1", port)) as silent,
            socket.create_connection(("127.0.0.1", port)) as big,
        ):
            silent.sendall(b"POST /")
            big.sendall(f"POST /{secret}/event HTTP/1.1\r\nContent-Length: {MOST_EVENT_BYTES + 1}\r\n\r\n".encode())
            assert big.recv(1) == b""
            assert doors.call(stranger, "event", b"forged") is None
            assert doors.call(address, "event", b"x" * 3_000_000) == b""
            assert doors.call(address, "reports") == b"[]"
    finally:
        loop.post(loop.stop)
        thread.join()
        door.close()
    assert heard == [b"x" * 3_000_000]


def git(project, *words):
    identity = ["-c", "user.name=T", "-c", "user.email=t@example.com"]
    subprocess.run(["git", "-C", project, *identity, *words], check=True, capture_output=True)


@pytest.mark.skipif(not shutil.which("git"), reason="it needs git, which Wine lacks")
def test_changes_hold_new_files_and_commits_but_not_earlier_work_and_leave_the_repository_alone(tmp_path):
    (project := tmp_path / "shop").mkdir()
    for name, text in {"a.py": "one\n", "gone.py": "old\n", "mine.py": "x\n", ".env": "KEY=hunter2\nDEBUG=0\n"}.items():
        (project / name).write_text(text)
    git(project, "init")
    git(project, "add", ".")
    git(project, "commit", "-m", "first")
    (project / "mine.py").write_text("the person's own edit\n")
    snapshots = Snapshots(str(project), tmp_path / "snapshots")
    snapshots.begin()
    (project / "a.py").write_text("two\n")
    git(project, "commit", "-m", "second", "a.py")
    (project / "新.py").write_text("new\n")
    (project / ".env").write_text("KEY=hunter2\nDEBUG=1\n")
    (project / "gone.py").unlink()

    def repository():
        return {path: path.read_bytes() for path in (project / ".git").rglob("*") if path.is_file()}

    before, diff, counts = repository(), snapshots.diff(), snapshots.counts()
    assert all(line in diff.splitlines() for line in ("+two", "+++ b/新.py", "-old", "+DEBUG=1"))
    assert "mine.py" not in diff and "\nindex " not in diff and "100644" not in diff
    assert "hunter2" not in diff
    assert (counts.files, counts.added, counts.removed) == (4, 3, 3)
    assert repository() == before


def test_a_folder_outside_any_repository_has_no_changes(tmp_path):
    snapshots = Snapshots(str(tmp_path), tmp_path / "snapshots")
    snapshots.begin()
    with pytest.raises(NoChanges):
        snapshots.diff()


def test_git_is_run_only_in_a_repository_because_a_mac_would_offer_to_install_it(board, tmp_path):
    started = []
    Changes(board, SimpleNamespace(in_thread=started.append), tmp_path / "snapshots")
    board.session("notes", str(tmp_path / "notes")).begin_turn("Tidy up")
    assert started == []
    (tmp_path / "shop/.git").mkdir(parents=True)
    board.session("shop", str(tmp_path / "shop/api")).begin_turn("Add refunds")
    assert len(started) == 1
