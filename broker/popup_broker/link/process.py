"""A link's main function: take the lock for one host process, then follow that process until it exits."""

import json
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from popup_broker.bus.whereabouts import branch_of, own_terminal
from popup_broker.link.board import Board, LiveSession
from popup_broker.link.changes import Changes
from popup_broker.link.door import Door
from popup_broker.link.exits import wait_for_exit
from popup_broker.link.follower import Follower
from popup_broker.link.loop import Loop
from popup_broker.link.uplink import Uplink
from popup_protocol.sessions import doors
from popup_protocol.sessions.orders import Order
from popup_protocol.sessions.report import SessionReport
from popup_protocol.storage import paths
from popup_protocol.storage.files import delete, delete_folder, private_folder, save_attachment
from popup_protocol.storage.locks import Lock

# If a hook started this link, exit once the host has had no session for this long.
_EMPTY_SECONDS = 5
_HANDOVER_SECONDS = 10

NewFollower = Callable[[Board, Loop, bool], Follower]


def run(host: str, host_title: str, pid: int, new_follower: NewFollower, is_attached: bool) -> int | None:
    """Follow the host's process `pid`, unless another link does. Return the pid of the host's successor, if any.

    If a hook started this link, stdin holds the first event. If our script inside the host started it (`is_attached`),
    each line of stdin is an event, and this link replaces any other link of the same host process.
    """
    first_event = b"" if is_attached else sys.stdin.buffer.read()
    address_file = doors.address_file(host, pid)
    private_folder(address_file.parent)
    lock = Lock(address_file.with_suffix(".lock"))
    give_up_at = time.monotonic() + _HANDOVER_SECONDS
    inherited = (is_attached and doors.call(address_file, "reports")) or b"[]"
    # Retry if the lock file is gone: an exiting link deletes it, and a lock on a deleted file excludes nobody.
    while not lock.acquire(0.05) or lock.file_is_gone:
        lock.release()
        if is_attached:
            doors.call(address_file, "leave")
        elif doors.call(address_file, "event", first_event) is not None:
            return None
        if time.monotonic() > give_up_at:
            return None
    _clear_after_killed_links()
    defaults = {"host": host, "host_title": host_title, "pid": pid, "terminal": own_terminal(pid)}
    link = _Link(Board(defaults, time.time), address_file, new_follower, is_attached)
    try:
        link.follow(pid, first_event, inherited)
    finally:
        _release(lock, address_file)
    return link.follower.await_successor()


class _Link:
    def __init__(self, board: Board, address_file: Path, new_follower: NewFollower, is_attached: bool) -> None:
        self._board = board
        self._loop = loop = Loop()
        self._uplink = Uplink(board, loop, self._obey)
        self._changes = Changes(board, loop, _snapshots_folder(address_file))
        self.follower = new_follower(board, loop, is_attached)
        errands: dict[doors.Errand, Callable[[bytes], bytes | None]] = {
            "event": lambda letter: loop.post(partial(self._take, letter)),
            "knock": lambda _: self._uplink.look(),
            "reports": lambda _: json.dumps([each.report.plain() for each in board.sessions.values()]).encode(),
            "leave": lambda _: loop.stop(),
        }
        self._door = Door(loop, address_file, errands)
        board.watch(self._session_changed)

    def follow(self, pid: int, first_event: bytes, inherited: bytes) -> None:
        loop = self._loop
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        loop.in_thread(lambda: wait_for_exit(pid), lambda _: self._host_ended())
        try:
            if self.follower.is_attached:
                loop.in_thread(self._read_input, lambda _: self.follower.on_input_closed())
            else:
                loop.post(partial(self._take, first_event))
                loop.later(_EMPTY_SECONDS, self._end_if_empty)
            self.follower.start()
            for fields in json.loads(inherited):
                with suppress(ValueError):  # Skip a report in another release's format.
                    self.follower.inherit(SessionReport.model_validate(fields))
            self._uplink.look()
            loop.run()
        finally:
            self._door.close()
            self.follower.close()
            self._uplink.close()

    def _read_input(self) -> None:
        # Open a separate reader, because Python aborts at exit if a thread is still reading `sys.stdin`.
        with open(sys.stdin.fileno(), "rb", closefd=False) as letters:
            for letter in letters:
                self._loop.post(partial(self._take, letter))

    def _take(self, letter: bytes) -> None:
        fields = json.loads(letter)
        self.follower.on_event(fields["event"], fields.get("at") or time.time())

    def _obey(self, order: Order) -> None:
        board, session = self._board, self._board.sessions.get(order.session)
        if order.id in board.receipts:
            # This is a duplicate: the GUI repeats an order until it gets the receipt. Send the receipt again.
            board.unsent_receipts[order.id] = board.receipts[order.id]
            return
        board.settle(order.id, "taken")
        try:
            if session is None:
                board.settle(order.id, "refused", "ended")
            elif order.action == "reply":
                self.follower.reply(session, order.id, _with_paths(order))
            elif order.action == "stop":
                self.follower.stop(session, order.id)
            else:
                self._changes.send(session, order.id)
        except OSError:
            board.settle(order.id, "refused", "unreachable")

    def _session_changed(self, session: LiveSession, before: SessionReport) -> None:
        report = session.report
        if report.state == "ended":
            if not self.follower.is_attached:
                self._loop.later(_EMPTY_SECONDS, self._end_if_empty)
        elif (report.state, report.project) != (before.state, before.project):
            session.update(branch=branch_of(report.project))

    def _end_if_empty(self) -> None:
        if self._board.sessions:
            return
        if self.follower.expects_session():
            self._loop.later_once(_EMPTY_SECONDS, self._end_if_empty)
        else:
            self._loop.stop()

    def _host_ended(self) -> None:
        for receipt in list(self._board.receipts.values()):
            if receipt.fate == "queued":
                self._board.settle(receipt.order, "refused", "ended")
        self._board.close_all()
        self._loop.stop()


def _with_paths(order: Order) -> str:
    """Save the reply's attachments on the agent's machine, and return its text followed by their paths."""
    folder = paths.cache_folder() / "attachments"
    saved = [str(save_attachment(folder, file.name, file.data)) for file in order.attachments]
    # Never start the message with a path, because the host would read it as a slash command.
    return "\n\n".join(filter(None, (order.text or "Attached:", "\n".join(saved))))


def _snapshots_folder(address_file: Path) -> Path:
    return paths.cache_folder() / "snapshots" / address_file.stem


def _release(lock: Lock, address_file: Path) -> None:
    """Remove a link's files, and give up its lock."""
    delete_folder(_snapshots_folder(address_file))
    delete(address_file)
    lock_file = address_file.with_suffix(".lock")
    if sys.platform == "win32":
        # Unlock first, because Windows cannot delete an open file. If another link opens the file meanwhile, the
        # deletion fails, and that link keeps its lock.
        lock.release()
    with suppress(OSError):
        lock_file.unlink()
    lock.release()


def _clear_after_killed_links() -> None:
    for lock_file in doors.folder().glob("*.lock"):
        lock = Lock(lock_file)
        if lock.acquire():
            _release(lock, lock_file.with_suffix(".door"))
