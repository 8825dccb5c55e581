"""Follows Codex through its daemon where a session has one, and otherwise through its hooks."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import psutil

from popup_broker.hosts.codex import server
from popup_broker.hosts.codex.daemon import Daemon
from popup_broker.hosts.codex.hooked import HookedSessions
from popup_broker.hosts.codex.queued import Queue
from popup_broker.hosts.codex.terminals import clients_of, serving_daemon
from popup_broker.hosts.codex.threads import Threads
from popup_broker.hosts.common.events import Event, text_of
from popup_broker.link.board import LiveSession
from popup_broker.link.follower import Follower
from popup_protocol.system.programs import is_alive

_LOOK_AGAIN_SECONDS = 2


class CodexFollower(Follower):
    """Follows the sessions of one Codex process, which is either the daemon or a standalone Codex."""

    def start(self) -> None:
        process = psutil.Process(self.board.defaults["pid"])
        self._program = process.exe()
        self._queue = Queue(self.board, self.loop, self._call)
        self._hooked = HookedSessions(self.board, self.loop, process, self._queue)
        self._threads: Threads | None = None
        # Hook events that arrive while we connect to the daemon. They are handled only if the connection fails.
        self._kept: list[tuple[Event, float]] = []
        if server.is_daemon(process.cmdline()):
            # Report no default terminal, because the daemon's environment is that of whichever terminal started it.
            self.board.defaults["terminal"] = None
            self._daemon = Daemon(self.loop, self._program, self._begin, self._take, self._lose)
            self._threads = Threads(self.board, self.loop, self._daemon, self._queue, partial(clients_of, process.pid))

    def on_event(self, event: Event, at: float) -> None:
        if self._threads is None:
            self._hooked.on_event(event, at)
        elif not self._daemon.is_ready:
            self._kept.append((event, at))

    def reply(self, session: LiveSession, order_id: str, text: str) -> None:
        (self._threads or self._hooked).reply(session, order_id, text)

    def stop(self, session: LiveSession, order_id: str) -> None:
        if self._threads:
            self._threads.stop(session, order_id)
        else:
            super().stop(session, order_id)

    def close(self) -> None:
        if self._threads:
            self._threads.prompts.withdraw()
            self._daemon.close()
        # Remove unsent replies from Codex's queue, or they would run when the user resumes the session.
        self._queue.clear(self._program)

    def expects_session(self) -> bool:
        return self._threads is not None and any(thread.is_active for thread in self._threads.abandoned())

    def await_successor(self) -> int | None:
        """If the daemon has died, wait for a new one as long as a Codex terminal is open, and return its pid.

        Terminals join the new daemon without running a hook, so nothing else would start a link for it.
        """
        pid = self.board.defaults["pid"]
        has_lost_daemon = self._threads and (self._daemon.is_lost or not is_alive(pid))
        while has_lost_daemon and clients_of(pid):
            if (successor := serving_daemon()) not in (None, pid):
                return successor
            time.sleep(_LOOK_AGAIN_SECONDS)
        return None

    def _call(self, method: str, then: Callable[[server.Answer | None], object], **params: Any) -> None:
        """Call Codex through its daemon, or through a temporary server if this Codex has no daemon."""
        if self._threads:
            self._daemon.call(method, then, **params)
        else:
            self.loop.in_thread(partial(server.call_once, self._program, method, **params), then)

    def _begin(self) -> None:
        assert self._threads
        self._threads.discover({text_of(event, "session_id") for event, _ in self._kept})
        self._kept.clear()

    def _take(self, message: Event) -> None:
        if self._threads:
            self._threads.on_message(message)

    def _lose(self) -> None:
        if self._daemon.is_ready:
            # The connection is lost, so the outcome of unfinished orders will never be known.
            for receipt in list(self.board.receipts.values()):
                self.board.settle(receipt.order, "refused", "unknown")
            self.board.close_all()
            # Stop this link. If the daemon is still running, its next hook starts a new link.
            self.loop.stop()
            return
        self._threads = None
        for event, at in self._kept:
            self._hooked.on_event(event, at)


FOLLOWER = CodexFollower
