"""Links for tests: one joined to a hub in memory, and a real link process whose host the test plays."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

from popup_broker.link import process
from popup_broker.link.board import Board
from popup_broker.link.follower import Follower
from popup_gui.hub.sessions.session import SessionKey
from popup_protocol.wire.codec import decode, encode
from popup_protocol.wire.sessions import LinkSync

_NAMES = itertools.count()


class Wire:
    """A hub's transport, which keeps the last reply for each route."""

    def __init__(self):
        self.connected, self.replies = set(), {}

    def send(self, route, message):
        self.replies[route] = decode(encode(message))
        return self.is_connected(route)

    def is_connected(self, route):
        return route[0] in self.connected


class MemoryLink:
    """A real board. `owner.hub` is the hub, and `wire` has its transport's `connected` and `replies`."""

    def __init__(self, owner, wire=None, machine="", clock=None, **defaults):
        self._owner, self._wire, self._machine = owner, wire or owner, machine
        self._clock = clock or owner.hub.clocks.wall
        usual = {"host": "claude-code", "host_title": "Claude Code", "can_reply": True, "can_stop": True}
        self.board = Board(usual | defaults, self._clock)
        self.orders = []
        self._id = f"link{next(_NAMES)}"
        self._route = (None,)

    def session(self, name="s", project="/work/shop"):
        return self.board.session(name, project)

    def listed(self, name="s"):
        """The hub's own record of the session."""
        self.talk()
        return self._owner.hub.sessions.get(SessionKey(self._machine, self.board.defaults["host"], name))

    def talk(self):
        if self._route[0] not in self._wire.connected:
            self._route = (f"connection{next(_NAMES)}".encode(),)
            self._wire.connected.add(self._route[0])
            self.board.resend_all()
        self._read()
        while self.board.unsent_reports or self.board.unsent_receipts:
            self.send()
            self._read()

    def send(self):
        """One sync. A reply to the last one that has not been read is lost."""
        board = self.board
        report = board.unsent_reports.pop(next(iter(board.unsent_reports), None), None)
        sync = LinkSync(link=self._id, clock=self._clock(), report=report, receipts=board.unsent_receipts.values())
        board.unsent_receipts.clear()
        self._route = (self._route[0], str(next(_NAMES)).encode())
        self._owner.hub.links.sync(self._machine, "key", self._route, decode(encode(sync)))

    def disconnect(self):
        self._wire.connected.discard(self._route[0])
        self._owner.hub.links.drop_closed()

    def settle(self, fate, reason=None, detail=""):
        """Say what became of the last order."""
        self.talk()
        self.board.settle(self.orders[-1].id, fate, reason, detail)
        self.talk()

    def _read(self):
        if reply := self._wire.replies.pop(self._route, None):
            self.orders.append(reply.order)
            self.board.settle(reply.order.id, "taken")


class _ToyFollower(Follower):
    def start(self):
        self.tell_host({"started": True})

    def on_event(self, event, at):
        target = self.board.session(event["session"], event["project"]) if "session" in event else self.board
        getattr(target, event["method"])(*event["arguments"], **event["fields"])

    def reply(self, session, order_id, text):
        self.tell_host({"order": order_id, "session": session.id, "text": text})

    def stop(self, session, order_id):
        self.tell_host({"order": order_id, "session": session.id, "stop": True})


class ToyHost:
    """A process that stands for a host, with a real link attached. The test calls the methods of its sessions."""

    def __init__(self, machine, environment=None):
        self._project = str(machine.project)
        self.process = machine.start("python", "-c", "import sys; sys.stdin.read()")
        environment = {"PYTHONPATH": str(Path(__file__).parents[2]), **(environment or {})}
        arguments = "-m", "tests.harness.links", self.process.pid
        self.link = machine.start("python", *arguments, environment=environment, stderr=subprocess.DEVNULL)
        assert self.next_order() == {"started": True}

    def do(self, session, method, *arguments, **fields):
        self._write(session=session, project=self._project, method=method, arguments=arguments, fields=fields)

    def settle(self, order, *arguments):
        self._write(method="settle", arguments=(order["order"], *arguments), fields={})

    def next_order(self):
        return json.loads(self.link.stdout.readline())

    def _write(self, **event):
        print(json.dumps({"event": event}), file=self.link.stdin, flush=True)


if __name__ == "__main__":

    def _new_follower(board, loop, is_attached):
        board.defaults |= {"can_reply": True, "can_stop": True}
        return _ToyFollower(board, loop, is_attached)

    process.run("claude-code", "Claude Code", int(sys.argv[1]), _new_follower, is_attached=True)
