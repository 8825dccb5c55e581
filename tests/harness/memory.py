"""The real bus and the real inbox, joined in memory by a wire that the test controls."""

import itertools
import json

from popup_broker.bus.ui_bus import UiBus
from popup_gui.hub.clocks import Clocks
from popup_gui.hub.hub import Hub
from popup_gui.hub.journal_file import JournalFile
from popup_gui.hub.new_draft import new_draft
from popup_gui.hub.phone.call import Body, Call
from popup_gui.hub.phone.calls import Calls
from popup_gui.hub.phone.devices import Devices
from popup_gui.hub.settings import LiveSettings
from popup_protocol.kinds import TOOLS
from popup_protocol.storage.phone import Serving
from popup_protocol.wire.codec import decode, encode
from popup_protocol.wire.messages import Asker, Attachment

QUESTION = {"topic": "Storage", "questions": [{"question": "Database?", "options": ["PostgreSQL", "SQLite"]}]}
CONFIRMATION = {"topic": "Release", "title": "Deploy?", "message": "Ships v2."}
# As with a ROUTER socket, names are never reused: a new connection would read a dead one's replies.
_CONNECTIONS = itertools.count()
_ANSWERS = itertools.count()


class Clock:
    """Call it for the wall time. Raising `now` moves both clocks, and `jump` moves only the wall clock."""

    now = 1_000_000.0
    _jumped = 0.0

    def __call__(self):
        return self.now

    def steady(self):
        return self.now - self._jumped - 900_000

    def jump(self, seconds):
        self.now += seconds
        self._jumped += seconds


def new_hub(journal_path, clocks, transport, **others):
    """A hub on real files. Its slow work is done at once."""
    usual = {
        "wake": lambda: None,
        "echo": None,
        "pack": lambda files, done: done(tuple(Attachment(name=file.name, data=b"") for file in files)),
        "new_draft": new_draft,
        "in_background": lambda job: job(),
        "journal_file": JournalFile(journal_path),
        "unread_folder": journal_path.with_name("unread"),
        "agents_folder": journal_path.with_name("agents"),
    }
    settings = others.pop("settings", None) or LiveSettings(clocks.wall)
    return Hub(transport, settings, clocks, **usual | others)


class Gui:
    def __init__(self, journal_path, clock):
        self._journal_path, self.clock = journal_path, clock
        self.history = []
        self.start()

    def start(self):
        """Also stands for a crash: nothing is kept but the journal."""
        self.connected, self.replies = set(), {}
        self.hub = new_hub(self._journal_path, Clocks(self.clock, self.clock.steady), self)
        self.inbox, self.exchange = self.hub.inbox, self.hub.exchange
        self.inbox.ended.connect(self._record)
        self.hub.start()

    def _record(self, entry, outcome, submission):
        self.history.append((outcome, entry.record(outcome, submission, self.clock()).answer))

    def tick(self, seconds=0):
        """Let time pass. Returns the seconds until the hub's next deadline."""
        self.clock.now += seconds
        return self.hub.tick(self.clock.steady()) - self.clock.steady()

    @property
    def queue(self):
        return self.inbox.queue("main")

    def send(self, route, message):
        self.replies[route] = decode(encode(message))
        return self.is_connected(route)

    def is_connected(self, route):
        return route[0] in self.connected


class Broker:
    def __init__(self, gui, machine="", project="/work/shop"):
        self.gui, self.machine, self.project = gui, machine, project
        self.bus = UiBus(gui.clock)
        self._connection = self._sync = None

    def call(self, arguments=QUESTION, timeout=None, kind=None):
        tool = TOOLS[kind] if kind else TOOLS["confirm-action" if "title" in arguments else "ask-user-question"]
        return self.bus.open(tool, tool.parse(arguments), Asker(project=self.project), timeout, lambda: None)

    def collect(self, request):
        return self.bus.collect(request, request.waiter)

    def cancel(self, request):
        self.bus.cancel(request, request.waiter)

    def send(self):
        if self._connection not in self.gui.connected:
            self.disconnect()
            self._connection = str(next(_CONNECTIONS)).encode()
            self.gui.connected.add(self._connection)
        if self.bus.sync_due:
            self._sync = self.bus.next_sync()
            self.gui.exchange.sync(self.machine, self._route, decode(encode(self._sync)))

    def read(self):
        if self._sync and (reply := self.gui.replies.pop(self._route, None)):
            sync, self._sync = self._sync, None
            self.bus.receive(sync, reply)

    def talk(self):
        for _ in range(4):
            self.read()
            self.send()
        self.read()

    def disconnect(self):
        """A reply on its way is lost."""
        self.gui.connected.discard(self._connection)
        self._sync = None
        self.bus.disconnected()

    @property
    def _route(self):
        return self._connection, str(self._sync.serial).encode()


class Page:
    """A phone's page, joined to the hub's `Calls` with no relay and no signatures. Without `calls` it is admitted."""

    def __init__(self, gui, calls=None, key="key"):
        self._gui, self._key = gui, key
        # If this is a list, slow work waits in it to be handed back.
        self.slow_work = None
        if calls is None:
            self.devices = Devices(True, gui.clock, lambda: None)
            self.devices.serving = Serving(front="tailscale")
            self.devices.add("Pixel", key)
            calls = Calls(gui.hub, self.devices, self._work, self._work, lambda: None)
        self._calls = calls

    def start(self, call, /, **fields):
        """A list that the reply is added to."""
        replies, body = [], Body.read(json.dumps(fields).encode())
        self._calls.take(Call(call, self._key, body, lambda _, reply: replies.append(reply)))
        return replies

    def call(self, call, /, **fields):
        [reply] = self.start(call, **fields)
        return reply

    def answer_to(self, row, value):
        return {
            "own": f"{next(_ANSWERS):016}",
            "id": row["id"],
            "digest": row["digest"],
            "status": "ok",
            "value": value,
        }

    def tick(self, seconds=0):
        self._gui.tick(seconds)
        return self._calls.tick(self._gui.clock.steady()) - self._gui.clock.steady()

    def _work(self, job, done):
        if self.slow_work is None:
            done(job)
        else:
            result = job()
            self.slow_work.append(lambda: done(lambda: result))
