"""Keeps a session listed as working while a command outlives its turn."""

from functools import partial

from popup_broker.hosts.codex import items
from popup_broker.hosts.codex.daemon import Daemon
from popup_broker.hosts.codex.items import Thread
from popup_broker.hosts.codex.server import Answer
from popup_broker.link.board import LiveSession, label
from popup_broker.link.loop import Loop

# The daemon is polled, because it reports a command's end only to subscribers.
_LOOK_SECONDS = 1


class Lingering:
    def __init__(self, loop: Loop, daemon: Daemon) -> None:
        self._loop, self._daemon = loop, daemon
        self._followed: set[LiveSession] = set()

    def follow(self, thread: Thread, session: LiveSession) -> None:
        """Show the commands that a finished turn left running, until they end or another turn begins."""
        if session not in self._followed:
            self._followed.add(session)
            take = partial(self._take, thread, session)
            self._daemon.call("thread/backgroundTerminals/list", take, threadId=thread.id)

    def _take(self, thread: Thread, session: LiveSession, answer: Answer) -> None:
        self._followed.discard(session)
        report, commands = session.report, answer.result.get("data")
        if thread.is_active or not (report.state == "finished" or report.is_lingering):
            return
        if not commands:
            session.rest()
            return
        command = label(items.script_of(commands[0]["command"]))
        if not (report.activity and report.activity.subject == command):
            session.resume()
            session.work("lingering", command)
        self._loop.later(_LOOK_SECONDS, partial(self.follow, thread, session))
