"""One run: a seed decides every step and every fault, so the same seed replays it exactly."""

import os
import random
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from popup_gui.hub.clocks import Clocks
from popup_gui.hub.new_draft import new_draft
from popup_gui.hub.read_ahead import drafts_for
from popup_gui.hub.settings import DoNotDisturb
from popup_gui.hub.signals import Signal
from popup_gui.transport.switchboard import Switchboard
from popup_protocol.storage.settings import Settings
from popup_protocol.wire.codec import decode
from popup_protocol.wire.messages import Attachment
from tests.harness.memory import Clock, Page, new_hub
from tests.simulation.agent import Agent
from tests.simulation.faults import Disk, Fuse, Killed, Network
from tests.simulation.kinds import CALLS, WEIGHTS, WEIGHTS_WITHOUT_LARGE
from tests.simulation.ledger import Ledger, Violation
from tests.simulation.person import Person

REQUESTS_PER_SEED = 200
# Each paired machine's key is its name, and so the local key is "".
PAIRED = {"build-box": "build-box", "laptop": "laptop"}


def simulate(seed):
    """Returns counts of what happened. Any failure names the seed."""
    try:
        with TemporaryDirectory() as folder, patch.dict(os.environ, POPUP_MCP_HOME=folder):
            world = World(seed, Path(folder))
            with patch("popup_protocol.storage.history.append", world.records.append):
                return world.run()
    except Exception as error:
        raise Violation(f"{error}\nReplay it with: python -m scripts.simulate --seed {seed}") from error


class FixedSettings:
    """Stands in for `LiveSettings`, with no file."""

    def __init__(self, clock, **values):
        self.current = Settings(**values)
        self.do_not_disturb = DoNotDisturb(self, clock)
        self.changed = Signal()


class World:
    def __init__(self, seed, folder):
        # For the few files of the hub that are not the journal.
        self._folder = folder
        self.chance = chance = random.Random(seed)
        self.clock, self._fuse = Clock(), Fuse()
        self.ledger = Ledger(self.clock)
        self.disk, self.network = Disk(chance, self._fuse, self.ledger.disk_caught_up), Network(self._fuse)
        self._person = Person(self)
        self._agents = [self._new_agent() for _ in range(chance.randint(2, 12))]
        self._call_weights = WEIGHTS if seed % 10 == 7 else WEIGHTS_WITHOUT_LARGE
        self.is_faulty = True
        self.gui_is_up = False
        self.hub = self.inbox = self.page = None
        # What the GUI's other threads have yet to hand back.
        self._slow_work = []
        # Stands in for the history file, which would slow the run.
        self.records = []
        self._settings = FixedSettings(self.clock, undo_seconds=self._person.undo_seconds)

    def run(self):
        usual = {self._call: 10, self._talk: 16, self._half_talk: 6, self._answer: 11, self._browse: 8, self._tick: 3}
        usual |= {self._think_again: 2, self._use_phone: 4, self._finish_slow_work: 3}
        faults = (
            self._cancel, self._return_pending, self._drop_connection, self._spoil_message, self._suspend_broker,
            self._kill_broker, self._kill_gui, self._upgrade_gui, self._fill_disk, self._sleep,
        )  # fmt: skip
        # Each seed has its own mix, so that some runs are full of one fault and free of another.
        weights = usual | {fault: self.chance.choice((0, 0.1, 0.4, 1.5)) for fault in faults}
        while self.ledger.counts["requests"] < REQUESTS_PER_SEED:
            for action in self.chance.choices(list(weights), list(weights.values()), k=20):
                self._step(action)
        self._settle()
        return self.ledger.counts

    def _step(self, action):
        try:
            if not self.gui_is_up and (self.inbox is None or self.chance.random() < 0.5):
                self._start_gui()
            action()
        except Killed:
            self._gui_died()

    def _settle(self):
        """Once the faults stop, every call that still waits must get its result."""
        self.is_faulty = self.disk.is_full = False
        self._fuse.steps_left = None
        if not self.gui_is_up:
            self._start_gui()
        for agent in self._agents:
            agent.is_suspended = False
            agent.disconnect()  # A broker does this when a lost message leaves it without a reply.
        for _ in range(30):
            for agent in self._agents:
                while agent.pending:
                    agent.wait_for_answer(agent.pending[0])
                self._talk(agent)
            self._tick()
            for entry in self.inbox.queue("main"):
                self._person.answer(entry)
                self._person.send_now()
            if not any(agent.waiting for agent in self._agents):
                break
        else:
            raise Violation("lost: a call still waits, and the person has nothing left to answer")
        self.ledger.check_texts("".join(entry.text for entry in self.inbox.entries))

    # The GUI's process.

    def _start_gui(self):
        self.hub = hub = new_hub(
            self._folder / "drafts.jsonl",
            Clocks(self.clock, self.clock.steady),
            self.network,
            settings=self._settings,
            journal_file=self.disk,
            in_background=lambda job: None,
            pack=self._pack,
        )
        self.inbox = hub.inbox
        self.inbox.responded.connect(self._person.see_it_go)
        self.inbox.ended.connect(self._check_record)
        self._switchboard = Switchboard(
            hub, self.network, "", PAIRED.copy, self._read_ahead, on_order=None, before_arrival=lambda _: None
        )
        self.page = Page(self)
        hub.start()
        self._person.see_what_was_given_up()
        self.gui_is_up = True

    def _check_record(self, entry, outcome, submission):
        # The hub has just written the entry's record, because its own callback was connected first.
        record = self.records.pop()
        self.ledger.check_record((entry.sender.broker, entry.payload.id), record.outcome, record.answer)

    def _pack(self, files, done):
        self._slow_work.append(partial(done, tuple(Attachment(name=file.name, data=b"") for file in files)))

    def _read_ahead(self, sync, done):
        self.ledger.counts["read ahead"] += 1
        self._slow_work.append(partial(done, drafts_for(sync, new_draft)))

    def _finish_slow_work(self):
        while self._slow_work:
            self._slow_work.pop(0)()

    def _gui_died(self):
        self.ledger.counts["GUI kills"] += 1
        self._gui_ended()

    def _gui_ended(self):
        self._person.see_the_gui_end()
        self.gui_is_up = False
        self.network.close_all()
        self._slow_work.clear()
        self.ledger.gui_ended()

    def _deliver(self, connection):
        while connection and connection.to_gui and connection.name in self.network.connections:
            request_id, data = connection.to_gui.pop(0)
            self._switchboard.handle(connection.machine, (connection.name, request_id), decode(data))

    def _tick(self):
        self.clock.now += 1
        if self.gui_is_up:
            self._finish_slow_work()
            self.hub.tick(self.clock.steady())
            self.ledger.drafts_were_due(were_refused=self.disk.is_behind)

    # What usually happens.

    def _new_agent(self):
        return Agent(self, self.chance.choice(("", "", "", *PAIRED)))

    def _running_agent(self):
        agent = self.chance.choice(self._agents)
        agent.is_suspended &= self.chance.random() < 0.8
        return None if agent.is_suspended else agent

    def _call(self):
        if agent := self._running_agent():
            if agent.pending and self.chance.random() < 0.5:
                agent.wait_for_answer(self.chance.choice(agent.pending))
            elif len(agent.waiting) < 4:
                agent.call(*self.chance.choices(CALLS, self._call_weights)[0])
                self._talk(agent)

    def _talk(self, agent=None):
        if agent := agent or self._running_agent():
            agent.read()
            agent.collect_settled()
            agent.send()
            self._deliver(agent.connection)

    def _half_talk(self):
        """One hop at a time, so that anything can happen between them. It includes connections that have closed."""
        if agent := self._running_agent():
            self.chance.choice((agent.read, agent.send, agent.collect_settled))()
        if late := [connection for connection in self.network.connections.values() if connection.to_gui]:
            self._deliver(self.chance.choice(late))

    def _answer(self):
        if self.gui_is_up and (waiting := [entry for entry in self.inbox.queue("main") if entry.is_open]):
            self._person.answer(self.chance.choice(waiting))

    def _use_phone(self):
        if self.gui_is_up:
            if waiting := [entry for entry in self.inbox.queue("main") if entry.is_open]:
                self._person.look_on_phone(self.chance.choice(waiting))
            self._person.answer_on_phone()
            if self.chance.random() < 0.3:
                self._person.retry_on_phone()

    def _think_again(self):
        if self.gui_is_up:
            self.chance.choice((self._person.undo, self._person.send_now))()

    def _browse(self):
        if self.gui_is_up and (queue := self.inbox.queue("main")):
            person = self._person
            self.chance.choice((person.look, person.type, person.dismiss, person.dismiss))(self.chance.choice(queue))

    # Faults.

    def _cancel(self):
        if (agent := self._running_agent()) and agent.waiting:
            agent.cancel(self.chance.choice(agent.waiting))

    def _return_pending(self):
        if (agent := self._running_agent()) and agent.waiting:
            agent.end_wait(self.chance.choice(agent.waiting))

    def _drop_connection(self):
        self.chance.choice(self._agents).disconnect()

    def _spoil_message(self):
        """Lose a message, double it, or send it later over a connection that has since closed."""
        agent = self.chance.choice(self._agents)
        if not (connection := agent.connection) or not connection.is_open:
            return
        if not agent.is_suspended:
            agent.send()
        if messages := connection.to_gui or connection.to_broker:
            self.ledger.counts["spoilt messages"] += 1
            how = self.chance.randrange(3)
            if how == 0:
                messages.pop()
            elif how == 1:
                messages.append(messages[0])
            if how != 1:
                agent.disconnect()

    def _suspend_broker(self):
        self.chance.choice(self._agents).is_suspended = True

    def _kill_broker(self):
        dead = self._agents.pop(self.chance.randrange(len(self._agents)))
        dead.disconnect()
        self._agents.append(self._new_agent())
        self.ledger.counts["broker kills"] += 1

    def _kill_gui(self):
        if self.chance.random() < 0.7:
            self._fuse.steps_left = self.chance.randrange(6)
        elif self.gui_is_up:
            raise Killed

    def _upgrade_gui(self):
        if self.gui_is_up:
            self.hub.exchange.closing = True
            self._talk()
            self.hub.hand_over()
            self.ledger.drafts_were_due(were_refused=self.disk.is_behind)
            self._gui_ended()
            self.ledger.counts["handovers"] += 1

    def _fill_disk(self):
        self.disk.is_full = self.chance.random() < 0.25

    def _sleep(self):
        """A monotonic clock stands still during sleep."""
        self.clock.jump(self.chance.choice((40, 40, 700, 700, 700, 4000, 90_000)))
        self.ledger.counts["sleeps"] += 1
