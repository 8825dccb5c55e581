"""The hub with no display and no Qt, for a machine whose agents are answered only from a browser."""

import logging
import math
import os
import queue
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

import zmq

from popup_gui.hub.clocks import Clocks
from popup_gui.hub.hub import Hub
from popup_gui.hub.journal_file import JournalFile
from popup_gui.hub.new_draft import new_draft
from popup_gui.hub.phone.phone import Phone
from popup_gui.hub.read_ahead import drafts_for
from popup_gui.hub.settings import LiveSettings
from popup_gui.pictures.plain_packing import packed
from popup_gui.syntax.highlight import highlight
from popup_gui.transport.assembly import QUIT_BY_COMMAND, installation_stamp, publish
from popup_gui.transport.router import Router
from popup_gui.transport.switchboard import Order, Switchboard
from popup_protocol.discovery import access, pairings
from popup_protocol.discovery.seats import Seat
from popup_protocol.sessions import doors
from popup_protocol.storage import secret_files
from popup_protocol.storage.locks import Lock
from popup_protocol.version import release
from popup_protocol.wire.messages import Refused

log = logging.getLogger(__name__)

_LONGEST_SLEEP_SECONDS = 30
_NO_PHONE = Refused(
    reason="this machine has no display, and no phone is paired. Run `popup-mcp phone on` and `popup-mcp phone pair`.",
    no_window=True,
)


class Headless:
    """The process of `popup-mcp-gui --headless`: the hub, its socket, the phone, and a loop that polls for them."""

    def __init__(self, seat: Seat, lock: Lock, echo: Callable[[str], None] | None) -> None:
        self._seat = seat
        self._lock = lock
        self._identity = access.identity()
        self._installation = installation_stamp()
        self._posted: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        # A thread or a signal wakes the poll loop by writing a byte to this socket pair.
        self._bell, self._bell_push = socket.socketpair()
        self._bell_push.setblocking(False)
        self._is_awake = True
        self._worker = ThreadPoolExecutor(2)
        self._router = router = Router(self._identity, True, self._wake, _clear_secrets_soon)
        self._hub = hub = Hub(
            router,
            LiveSettings(time.time),
            Clocks(),
            journal_file=JournalFile(seat.drafts_file),
            unread_folder=seat.unread_folder,
            agents_folder=seat.agents_folder,
            wake=self._wake,
            echo=echo,
            pack=lambda files, done: self._work(partial(packed, files), done),
            new_draft=new_draft,
            in_background=self._worker.submit,
        )
        self._phone = Phone(hub, self._post)
        self._phone.serve_colours(highlight)
        self._switchboard = Switchboard(
            hub,
            router,
            self._identity.local.public,
            pairings.paired_machines,
            lambda sync, done: self._work(partial(drafts_for, sync, new_draft), done),
            self._obey,
            self._before_arrival,
            on_phone=self._phone.obey,
            why_nobody_sees=lambda: None if self._phone.devices.usable else _NO_PHONE,
        )

    def run(self) -> NoReturn:
        self._hub.start()
        self._phone.reload()
        signal.set_wakeup_fd(self._bell_push.fileno())
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            # Leave an ignored signal ignored, so that `nohup` works.
            if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
                signal.signal(getattr(signal, name), lambda *_: self._post(self._leave))
        poller = zmq.Poller()
        for descriptor in (*self._router.descriptors, self._bell.fileno()):
            poller.register(descriptor, zmq.POLLIN)
        publish(self._seat, self._identity, self._router, headless=True)
        self._worker.submit(doors.knock_at_all)
        log.info("popup-mcp-gui %s listens on port %d, with no display", release(), self._router.port)
        if sys.stderr and sys.stderr.isatty():
            print("The hub is running. `popup-mcp phone on` and `popup-mcp phone pair` add a phone.", file=sys.stderr)
        # Exit if the run folder is deleted, because nobody can find this hub any more and a new one needs its ports.
        while not self._lock.file_is_gone:
            self._is_awake = False
            try:
                seconds = self._turn() - time.monotonic()
            except Exception:
                log.exception("uncaught exception")
                seconds = 1
            patience = 0 if self._is_awake else max(0, math.ceil(min(seconds, _LONGEST_SLEEP_SECONDS) * 1000))
            if self._bell.fileno() in dict(poller.poll(patience)):
                self._bell.recv(4096)
        self._leave()

    def _turn(self) -> float:
        for _ in range(self._posted.qsize()):
            self._posted.get()()
        self._router.drain(self._switchboard)
        # Move each notice to the unread list, because a headless hub shows no toasts.
        for notice in list(self._hub.notices.waiting.values()):
            self._hub.notices.settle(notice, was_seen=False)
        self._hub.inbox.dismiss_old()
        now = time.monotonic()
        return min(self._hub.tick(now), self._phone.tick(now))

    def _wake(self) -> None:
        self._is_awake = True

    def _post(self, action: Callable[[], object]) -> None:
        self._posted.put(action)
        with suppress(BlockingIOError):
            self._bell_push.send(b"!")

    def _work(self, job: Callable[[], Any], done: Callable[[Any], object]) -> None:
        self._worker.submit(job).add_done_callback(lambda future: self._post(lambda: done(future.result())))

    def _obey(self, order: Order) -> bool:
        if order == "check-settings":
            self._hub.settings.reload()
        elif order == "quit":
            self._hub.quit(QUIT_BY_COMMAND, self._leave)
        elif order == "retire" or (order == "retire-if-idle" and not self._hub.inbox.has_awaited):
            self._leave_soon()
        else:
            return False
        return True

    def _before_arrival(self, asking_machine: str) -> None:
        # Reload the settings now, because a headless hub does not watch their file.
        self._hub.settings.reload()
        # After an upgrade, exit so that the broker starts the new release. Keep running if the broker is on a paired
        # machine, because it cannot start a process here.
        if installation_stamp() != self._installation and not asking_machine:
            self._leave_soon()

    def _leave_soon(self) -> None:
        self._hub.exchange.closing = True
        self._post(self._leave)

    def _leave(self) -> NoReturn:
        try:
            self._phone.close()
            if not self._lock.file_is_gone:
                self._hub.hand_over()
                self._seat.retract()
            self._router.close()
        finally:
            os._exit(0)


def _clear_secrets_soon() -> None:
    """Delete leftover secret files soon, because a host may have killed the shell that normally deletes them."""
    threading.Timer(0.5, secret_files.clear_abandoned).start()
