"""Claude Code's events, in orders that the real host produces only by chance, and the states that follow from them."""

import itertools
import json
import time

import pytest

from popup_broker.hosts.claude_code.follower import FOLLOWER
from popup_broker.hosts.common.events import WINDOW_REPLY
from popup_broker.link.board import Board
from tests.harness import host_events as events

MAKE = {"command": "make"}


class Link:
    """A follower on a loop whose timers the test runs."""

    def __init__(self, is_attached=False):
        self.board, self.timers, self.told = Board({"host": "claude-code", "pid": 77}, time.time), [], []
        self.follower = FOLLOWER(self.board, self, is_attached)
        self.follower.tell_host = self.told.append
        self._clock = itertools.count(100, 0.01)

    @property
    def report(self):
        return self.board.unsent_reports["session-1"]

    def later(self, seconds, task):
        self.timers.append(task)

    def later_once(self, seconds, task):
        if task not in self.timers:
            self.later(seconds, task)

    def pass_time(self, rounds=1):
        for _ in range(rounds):
            timers, self.timers = self.timers, []
            for task in timers:
                task()

    def hook(self, name, *call, at=None, **fields):
        self.follower.on_event(events.claude(name, *call, **fields), at or next(self._clock))

    def mod(self, name, *call, **fields):
        self.hook(name, *call, popupRoot="/srv/shop-api", **fields)

    def reply(self, order, text="Go on"):
        self.board.settle(order, "taken")
        self.follower.reply(self.board.sessions["session-1"], order, text)

    def fate(self, order):
        return self.board.receipts[order].reason or self.board.receipts[order].fate


TURN = [
    ("UserPromptSubmit", (), {"prompt": "Build it"}),
    ("PreToolUse", ("Bash", MAKE), {"tool_use_id": "a"}),
    ("PostToolUse", ("Bash", MAKE), {"tool_use_id": "a"}),
    ("Stop", (), {"last_assistant_message": "Built."}),
]


@pytest.mark.parametrize("hooks_start_late", [False, True])
def test_a_turn_ends_finished_in_whatever_order_its_events_arrive(hooks_start_late):
    for order in itertools.permutations(enumerate(TURN, 1)):
        link = Link()
        for place, (name, call, fields) in order:
            link.hook(name, *call, at=None if hooks_start_late else place, prompt_id="p", **fields)
        report = link.report
        assert (report.state, report.instruction, report.last_turn.message) == ("finished", "Build it", "Built."), order


def test_a_late_stop_keeps_its_turn_and_leaves_the_next_one_running():
    link = Link()
    link.hook("UserPromptSubmit", at=1, prompt_id="p", prompt="One")
    link.hook("UserPromptSubmit", at=3, prompt_id="q", prompt="Two")
    link.hook("Stop", at=2, prompt_id="p", last_assistant_message="First done.")
    assert (link.report.state, link.report.last_turn.message) == ("working", "First done.")


def test_a_late_event_does_not_revive_an_ended_session_but_resuming_it_does():
    link = Link()
    link.hook("SessionStart", at=1)
    link.hook("SessionEnd", at=3)
    link.hook("Stop", at=2)
    assert link.report.state == "ended"
    link.hook("SessionStart", at=4, source="resume", session_title="refunds")
    assert (link.report.state, link.report.title) == ("finished", "refunds")


def test_without_the_status_file_the_row_is_uncertain_and_nothing_polls():
    link = Link()
    link.hook("UserPromptSubmit", prompt="Go")
    assert (link.report.state, link.report.is_certain, link.timers) == ("working", False, [])


def test_the_status_file_tells_of_a_yes_and_of_esc_and_is_not_read_while_idle(home):
    def status_is(word):
        (folder / "77.json").write_text(json.dumps({"status": word}))

    (folder := home / ".claude/sessions").mkdir(parents=True)
    link = Link()
    status_is("waiting")
    link.hook("PermissionRequest", "Bash", MAKE)
    assert (link.report.state, link.report.activity.subject, link.report.is_certain) == ("waiting", "make", True)
    status_is("busy")
    link.pass_time()
    assert link.report.state == "working"
    status_is("idle")
    link.pass_time(5)
    assert (link.report.state, link.timers) == ("stopped", [])
    link.hook("Stop")
    assert link.report.state == "finished"


def test_a_subagents_prompt_outlasts_the_turn_and_its_notification_is_no_instruction():
    link, task = Link(), {"id": "a", "type": "subagent", "description": "Look around"}
    link.hook("UserPromptSubmit", prompt="Delegate")
    link.hook("PermissionRequest", "Bash", MAKE, agent_id="a")
    link.hook("Stop", last_assistant_message="Handed over.", background_tasks=[task])
    assert link.report.state == "waiting"
    link.hook("PermissionRequest", "Bash", MAKE, agent_id="a", **{WINDOW_REPLY: {}})
    assert (link.report.state, link.report.activity.verb, link.report.said) == ("working", "background", "Handed over.")
    link.hook("UserPromptSubmit", prompt="<task-notification>\n<task-id>a</task-id>")
    link.hook("Stop", last_assistant_message="Found it.")
    assert (link.report.state, link.report.last_turn.instruction) == ("finished", "Delegate")


def test_another_programs_use_of_the_hooks_is_no_session():
    link = Link()
    link.hook("Stop", timestamp="2026-01-01T00:00:00Z")
    assert link.board.sessions == {}


def test_beside_the_mod_the_hooks_change_nothing():
    link = Link(is_attached=True)
    link.mod("turn.start", text="Go")
    link.mod("turn.complete", reason="answer", answer="Done.")
    before = link.report
    link.hook("PreToolUse", "Bash", MAKE)
    link.hook("Stop", last_assistant_message="Done again.")
    assert link.report is before


@pytest.mark.parametrize(("ending", "fate"), [("session.stop", "needs-terminal"), ("SessionEnd", "ended")])
def test_a_queued_reply_that_is_refused_was_never_passed_to_the_mod(ending, fate):
    link = Link(is_attached=True)
    link.mod("turn.start", text="Go")
    link.reply("a")
    link.pass_time()
    assert link.fate("a") == "queued"
    link.mod(ending)
    link.mod("turn.complete", reason="aborted")
    assert (link.fate("a"), link.told) == (fate, [])


def test_a_reply_is_sent_only_once_the_mod_says_so_and_a_drop_gives_its_reason():
    link = Link(is_attached=True)
    link.mod("session.start")
    for order in "abc":
        link.reply(order)
    assert ([told["order"] for told in link.told], link.fate("a")) == (["a"], "taken")
    link.mod("obeyed", order="a")
    link.mod("obeyed", order="b", drop="A hook blocked it")
    link.mod("obeyed", order="c", drop="the session was stopped and nobody has sent input since")
    assert [link.fate(order) for order in "abc"] == ["done", "host", "needs-terminal"]
    assert (len(link.told), link.report.needs_terminal) == (3, True)


def test_a_menu_in_an_idle_session_is_not_waiting():
    link = Link(is_attached=True)
    link.mod("session.state", status="waiting", waitingFor="dialog open")
    assert link.report.state == "finished"


def test_a_mod_that_is_loaded_late_keeps_the_row_and_finds_the_running_turn():
    hooked, link = Link(), Link(is_attached=True)
    hooked.hook("UserPromptSubmit", prompt="Add refunds")
    link.follower.inherit(hooked.report)
    link.mod("session.state", status="busy")
    link.mod("response", content=[{"type": "text", "text": "Next, the tests."}])
    assert (link.report.state, link.report.title, link.report.can_reply) == ("working", "Add refunds", True)


@pytest.mark.parametrize(("kinds", "is_busy"), [(["shell"], False), (["shell", "subagent"], True)])
def test_a_command_that_outlasts_the_turn_is_work_but_leaves_the_turn_to_the_person(kinds, is_busy):
    link, tasks = Link(), [{"id": kind, "type": kind, "description": "Serve"} for kind in kinds]
    link.hook("UserPromptSubmit", prompt="Start the server")
    link.hook("Stop", last_assistant_message="It is up.", background_tasks=tasks)
    assert (link.report.state, link.report.is_busy, link.report.last_turn.message) == ("working", is_busy, "It is up.")
    link.hook("UserPromptSubmit", prompt="Now the tests")
    assert link.report.is_busy
