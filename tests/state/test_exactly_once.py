"""Each answer goes to its own request exactly once, and none is invented, whatever happens in between."""

import itertools
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from popup_broker.bus.results import result_of
from popup_protocol.tools.tool import Failure
from tests.harness.memory import CONFIRMATION, QUESTION, Broker, Clock, Gui

# Few, so that repeats are common.
ARGUMENTS = [QUESTION, {**QUESTION, "topic": "Cache"}, CONFIRMATION]
anything = st.integers(0, 11)


def pick(items, number):
    items = list(items)
    return items[number % len(items)] if items else None


class ExactlyOnce(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.gui = Gui(Path(self.folder.name, "drafts.jsonl"), Clock())
        self.brokers = [Broker(self.gui), Broker(self.gui), Broker(self.gui, machine="far")]
        self.waiting, self.pending = {}, {}
        # Every answer carries a word of its own. Word → the broker and id that it was given for.
        self.given = {}
        self.received, self.written_over = set(), set()
        self.words = (f"word{number}." for number in itertools.count())

    @initialize()
    def start_busy(self):
        for number in range(3):
            self.call(number, number, True)

    @rule(who=anything, what=anything, talks=st.booleans())
    def call(self, who, what, talks):
        broker = pick(self.brokers, who)
        request = broker.call(pick(ARGUMENTS, what))
        assert request not in self.waiting, "two calls that wait at once must be two requests"
        assert not (request.tool.asks_consent and request.outcome), "consent already given was joined"
        self.pending.pop(request, None)
        self.waiting[request] = broker
        if talks:
            broker.talk()

    @rule(which=anything)
    def end_a_wait(self, which):
        if request := pick(self.waiting, which):
            broker = self.waiting.pop(request)
            if (outcome := broker.collect(request)) is None:
                self.pending[request] = broker
            else:
                self.check(broker, request, outcome)

    @rule(which=anything)
    def wait_for_answer(self, which):
        if request := pick(self.pending, which):
            self.waiting[request] = broker = self.pending.pop(request)
            assert broker.bus.resume(request.ticket, lambda: None) is request

    @rule(which=anything)
    def cancel(self, which):
        if request := pick(self.waiting, which):
            self.waiting.pop(request).cancel(request)

    @rule(who=anything, step=st.sampled_from(["send", "read", "talk", "disconnect"]))
    def use_the_wire(self, who, step):
        getattr(pick(self.brokers, who), step)()

    @rule(who=anything)
    def replace_a_broker(self, who):
        dead = pick(self.brokers, who)
        dead.disconnect()
        self.brokers[self.brokers.index(dead)] = Broker(self.gui, dead.machine)
        self.waiting, self.pending = (
            {r: b for r, b in calls.items() if b is not dead} for calls in (self.waiting, self.pending)
        )

    @rule(which=anything)
    def begin(self, which):
        entry = pick(self.gui.queue, which)
        if entry and entry.awaited:
            self.write(entry, "begun")
            self.gui.inbox.save_drafts()

    @rule(which=anything)
    def answer(self, which):
        if entry := pick([entry for entry in self.gui.queue if entry.is_open], which):
            word = next(self.words)
            self.given[word] = entry.sender.broker, entry.payload.id
            self.write(entry, word)
            if entry.payload.kind == "confirm-action":
                self.gui.inbox.respond(entry, entry.draft.decide(True))
            else:
                entry.draft.choose(1)
                self.gui.inbox.respond(entry, entry.draft.submission())

    @rule()
    def crash_the_gui(self):
        self.gui.start()

    @rule(grace_ends=st.booleans())
    def let_time_pass(self, grace_ends):
        self.gui.clock.now += 2
        self.gui.exchange.tick()
        if grace_ends:
            self.gui.inbox.stop_waiting_for_brokers()

    def write(self, entry, text):
        self.written_over |= {word for word in self.given if word in entry.draft.summary()}
        entry.draft.write_note(text)

    def check(self, broker, request, outcome):
        assert not isinstance(outcome, Failure), outcome
        result = result_of(request.tool, request.arguments, outcome)
        word = result.get("extraInfo") or result["notes"][0].rpartition(" ")[2]
        assert self.given[word] == (broker.bus.broker_id, request.payload.id)
        assert word not in self.received
        self.received.add(word)

    @invariant()
    def no_answer_has_vanished(self):
        """Unless the person wrote over it, each is with a broker, with its caller, or still in the inbox."""
        held = [request.outcome for request in (*self.waiting, *self.pending)]
        entries = self.gui.inbox.entries
        found = repr([*self.received, *held, *(entry.draft.summary() for entry in entries)])
        for word in self.given.keys() - self.written_over:
            assert word in found

    def teardown(self):
        # Once the faults stop, every request that is still wanted gets its answer.
        try:
            for broker in self.brokers:
                broker.talk()
            while any(entry.is_open for entry in self.gui.queue):
                self.answer(0)
            for broker in self.brokers:
                broker.talk()
            while self.pending:
                self.wait_for_answer(0)
            for request, broker in self.waiting.items():
                self.check(broker, request, broker.collect(request))
        finally:
            self.folder.cleanup()


TestExactlyOnce = ExactlyOnce.TestCase
TestExactlyOnce.settings = settings(
    max_examples=120,
    stateful_step_count=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
