"""The followers of opencode, Copilot CLI and Gemini CLI, given events in the shapes that the real hosts sent."""

import json
import os
import time
from datetime import UTC, datetime

import pytest

from popup_broker import hosts
from popup_broker.link.board import Board
from tests.harness import host_events

START = 1_798_541_496


class Followed:
    """A follower with its board. It is also the follower's loop, whose timers run when the test says."""

    def __init__(self, host, is_attached=False):
        self.board = Board({"host": host, "pid": os.getpid()}, time.time)
        self.timers, self.told = [], []
        self.follower = hosts.load(host, "follower").FOLLOWER(self.board, self, is_attached)
        self.follower.tell_host = self.told.append
        self.follower.start()

    def later(self, seconds, task):
        self.timers.append((seconds, task))

    def later_once(self, seconds, task):
        if (seconds, task) not in self.timers:
            self.later(seconds, task)

    def wait(self, seconds=1):
        due = [task for delay, task in self.timers if delay <= seconds]
        self.timers = [(delay, task) for delay, task in self.timers if delay > seconds]
        for task in due:
            task()
        return self.seen

    def take(self, *events):
        for event in events:
            self.follower.on_event(event, START)
        return self.seen

    def reply(self, text):
        self.follower.reply(self.board.sessions[self.report.id], text, text)

    def fate(self, order):
        return self.board.receipts[order].reason or self.board.receipts[order].fate

    @property
    def report(self):
        (session,) = self.board.sessions.values()
        return session.report

    @property
    def seen(self):
        if not self.board.sessions:
            return "no row"
        doing = self.report.activity
        return f"{doing.verb} {doing.subject}".strip() if doing else self.report.state


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(f"{json.dumps(record)}\n" for record in records)


def stamp(seconds):
    return datetime.fromtimestamp(START + seconds, UTC).isoformat().replace("+00:00", "Z")


SESSION = {"id": "main", "title": "", "directory": "/srv/shop"}


def opencode(kind, agent="main", **facts):
    return {"type": kind, "properties": {"sessionID": agent, **facts}, "session": SESSION}


def status(name, agent="main", **more):
    return opencode("session.status", agent, status={"type": name, **more}, title="Look around")


def part(kind, agent="main", **fields):
    return opencode("message.part.updated", agent, part={"id": "p", "messageID": "m", "type": kind, **fields})


def bash(state, agent="main", name="p"):
    return part("tool", agent, id=name, tool="bash", state={"status": state, "input": {"command": "ls"}})


def asked(name, agent="main"):
    return opencode("permission.asked", agent, id=name, permission="bash", metadata={"command": name})


LAST_WORDS = part("step-start"), part("text", text="Done."), part("step-finish", reason="stop"), status("idle")


@pytest.fixture
def plugin():
    followed = Followed("opencode", is_attached=True)
    followed.take({"type": "popup.shown", "session": SESSION}, opencode("popup.message", text="Go"), status("busy"))
    return followed


def test_opencode_waits_until_its_last_prompt_is_answered_whatever_else_happens(plugin):
    assert plugin.take(asked("one"), asked("two", "child"), bash("running"), status("busy")) == "asking one"
    assert plugin.take(opencode("permission.replied", requestID="one")) == "asking two"
    assert plugin.take(opencode("permission.replied", "child", requestID="two")) == "running ls"


def test_a_plain_deny_stops_opencode_and_late_events_do_not_wake_it(plugin):
    plugin.take(part("step-start"), bash("running"), asked("one"), opencode("permission.replied", requestID="one"))
    assert plugin.take(part("step-finish", reason="tool-calls"), status("idle")) == "stopped"
    assert plugin.take(bash("running"), bash("error"), part("text", text="Late"), status("idle")) == "stopped"


def test_an_error_ends_one_turn_unless_opencode_recovers(plugin):
    error = opencode("session.error", error={"name": "APIError", "data": {"message": "Too long"}})
    assert plugin.take(error, *LAST_WORDS) == "finished"
    assert plugin.take(status("busy"), status("retry", message="429"), status("busy")) == "retrying 429"
    assert plugin.take(error, status("idle"), status("idle")) == "failed"
    assert plugin.report.last_turn.error == "Too long"


def test_opencode_works_while_a_subagent_does_and_takes_a_reply_meanwhile(plugin):
    plugin.take(status("busy", "child"), part("text", "child", text="Not for the person"))
    plugin.reply("Next")
    assert (plugin.take(*LAST_WORDS), len(plugin.told)) == ("background Look around", 1)
    assert plugin.take(status("idle", "child")) == "background Look around"
    assert (plugin.wait(), plugin.report.last_turn.message) == ("finished", "Done.")


def test_a_stop_of_background_work_is_not_shown_as_finished(plugin):
    plugin.take(status("busy", "child"), *LAST_WORDS)
    plugin.follower.stop(plugin.board.sessions["main"], "order")
    assert (plugin.take(status("idle", "child"), status("idle")), plugin.told[0]["action"]) == ("stopped", "stop")


def test_a_compaction_between_turns_is_no_turn(plugin):
    plugin.take(*LAST_WORDS)
    turn = plugin.report.last_turn
    summary = opencode("popup.summary", messageID="m"), part("step-start"), part("text", text="A summary")
    assert plugin.take(part("compaction"), status("busy"), *summary) == "compacting"
    assert (plugin.take(status("idle")), plugin.report.last_turn, plugin.report.said) == ("finished", turn, "Done.")


def test_a_reply_waits_out_a_compaction_that_follows_a_stop(plugin):
    plugin.take(part("step-start"), status("idle"), part("compaction"), status("busy"))
    plugin.reply("Next")
    assert (plugin.take(status("idle")), len(plugin.told)) == ("stopped", 1)


def test_replies_wait_for_their_turn_and_are_never_sent_twice(plugin):
    for text in ("one", "two", "three"):
        plugin.reply(text)
    assert (plugin.fate("one"), plugin.told) == ("queued", [])
    plugin.take(*LAST_WORDS, status("idle"))
    assert (plugin.fate("one"), plugin.fate("two")) == ("taken", "queued")
    plugin.take({"type": "popup.receipt", "order": "one", "fate": "done"}, status("busy"), *LAST_WORDS)
    plugin.wait(60)
    assert [plugin.fate(order) for order in ("one", "two", "three")] == ["done", "unknown", "interrupted"]
    assert [order["text"] for order in plugin.told] == ["one", "two"]


def test_a_session_that_was_left_stays_ended_until_it_is_shown_again(plugin):
    left = {"type": "popup.shown", "session": None}
    assert plugin.take(*LAST_WORDS, left, opencode("session.updated"), status("idle")) == "no row"
    assert plugin.take(left | {"session": SESSION}) == "finished"


def test_opencode_takes_no_reply_if_no_terminal_says_what_it_shows():
    served = Followed("opencode", is_attached=True)
    served.take(status("busy"), *LAST_WORDS)
    served.reply("Unseen")
    assert (served.fate("Unseen"), served.told) == ("no-route", [])


def test_a_plugin_that_only_runs_hooks_still_reports_a_finished_turn():
    hooked = Followed("opencode")
    idle = host_events.opencode("session.idle", {"directory": "/srv/shop", "title": "Refunds", "message": "Done."})
    assert (hooked.take(idle), hooked.report.title, hooked.report.said) == ("finished", "Refunds", "Done.")
    assert hooked.take(host_events.opencode("session.status")) == "thinking"
    assert not (hooked.report.is_certain or hooked.report.can_reply or hooked.report.can_stop)


def copilot(kind, **data):
    return {"type": kind, "data": data, "timestamp": stamp(1)}


def copilot_hook(seconds=0, **fields):
    return host_events.copilot(timestamp=(START + seconds) * 1000, **fields)


AGENT_STOP = copilot("hook.start", hookType="agentStop", input={"sessionId": "session-1"})
JOINED = {"type": "popup.joined", "sessionId": "session-1", "cwd": "/srv/shop"}


@pytest.fixture
def log(home):
    path = home / ".copilot/session-state/session-1/events.jsonl"
    append(path, copilot("abort") | {"timestamp": stamp(-9)}, copilot("user.message", content="Go"))
    return path


def test_copilots_log_is_followed_through_a_subagent_half_a_line_and_a_strange_record(log):
    hooked = Followed("copilot")
    assert (
        hooked.take(copilot_hook(prompt="Go"), copilot_hook(sessionId="sub", agentId="sub", prompt="Look"))
        == "thinking"
    )
    append(
        log,
        AGENT_STOP | {"data": {"hookType": "agentStop", "input": {"sessionId": "sub"}}},
        [],
        copilot("user.message"),
    )
    line = json.dumps(copilot("assistant.message", content="Done."))
    log.write_text(log.read_text() + line[:20])
    assert hooked.wait() == "thinking"
    log.write_text(f"{log.read_text()}{line[20:]}\n")
    append(log, AGENT_STOP)
    assert (hooked.wait(), hooked.report.said, hooked.report.instruction) == ("finished", "Done.", "Go")
    assert hooked.take(copilot_hook(5, reason="user_exit"), copilot_hook(4, notification_type="late")) == "no row"


def test_copilots_retry_and_form_are_taken_in_the_logs_order(log):
    hooked, error = Followed("copilot"), {"recoverable": True, "error": {"message": '"429"'}}
    hooked.take(copilot_hook(prompt="Go"), copilot_hook(1, **error))
    append(log, copilot("assistant.turn_start"), copilot("hook.start", hookType="errorOccurred", input=error))
    assert hooked.wait() == "retrying 429"
    form = {"notification_type": "elicitation_dialog", "message": "Which label?"}
    append(log, copilot("tool.execution_start", toolCallId="1", toolName="triage"))
    append(log, copilot("hook.start", hookType="notification", input=form))
    assert hooked.wait() == "asking Which label?"
    append(log, copilot("tool.execution_complete", toolCallId="1"))
    assert hooked.wait() == "thinking"


def test_a_log_that_is_taken_back_means_esc_and_an_idle_one_is_left_alone(log, monkeypatch):
    hooked = Followed("copilot")
    hooked.take(copilot_hook(prompt="Go"))
    log.write_text(json.dumps(copilot("session.usage_checkpoint", padding="x" * 999)) + "\n")
    assert hooked.wait() == "stopped"
    later = time.monotonic() + 10
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert (hooked.wait(), hooked.timers) == ("stopped", [])


def test_with_the_extension_nothing_is_doubled_and_an_answered_prompt_does_not_come_back(log):
    joined = Followed("copilot", is_attached=True)
    joined.take(JOINED, copilot("user.message", content="Go"), copilot("permission.completed", requestId="one"))
    append(
        log,
        *(copilot("permission.requested", requestId=name, permissionRequest={"url": name}) for name in ("one", "two")),
    )
    assert joined.wait() == "asking two"
    assert joined.take(copilot("session.idle", aborted=True)) == "stopped"
    append(log, copilot("user.message", content="Go"), AGENT_STOP)
    assert joined.take(copilot_hook(prompt="Go"), copilot_hook(2, stopReason="end_turn")) == "stopped"


def test_copilots_hooks_do_without_a_log(home):
    hooked = Followed("copilot")
    prompt = copilot_hook(1, notification_type="permission_prompt", message="Run command: ls")
    assert hooked.take(copilot_hook(prompt="Go"), prompt) == "asking Run command: ls"
    assert (hooked.take(copilot_hook(2, stopReason="end_turn"), prompt), hooked.report.is_certain) == (
        "finished",
        False,
    )


def test_gemini_takes_the_last_message_and_esc_from_its_transcript(tmp_path):
    def hook(name, seconds, **fields):
        return host_events.gemini(name, timestamp=stamp(seconds), transcript_path=str(path), **fields)

    path, hooked = tmp_path / "chat.jsonl", Followed("gemini")
    edit = hook("BeforeTool", 1, tool_name="replace", tool_input={"file_path": "C:\\shop\\pay.py"})
    assert (hooked.take(edit, hook("BeforeAgent", 0, prompt="Go")), hooked.report.instruction) == (
        "editing pay.py",
        "Go",
    )
    append(path, {"type": "gemini", "content": "Done.", "timestamp": stamp(2)})
    assert hooked.take(hook("AfterAgent", 3, prompt_response="First. \nDone."), edit) == "finished"
    assert hooked.report.last_turn.message == "Done."
    hooked.take(hook("BeforeAgent", 4, prompt="More"))
    append(path, {"type": "info", "content": "Request cancelled.", "timestamp": stamp(5)})
    assert (hooked.wait(), hooked.report.is_certain) == ("stopped", False)
    failure = hook("AfterAgent", 7, prompt_response="[no response text]")
    assert hooked.take(hook("BeforeAgent", 6, prompt="Again"), failure) == "failed"
    assert hooked.take(*[hook("SessionEnd", 8)] * 3, failure) == "no row"
