"""Codex's follower, with a stand-in for its daemon and with its hooks' events."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from websockets.sync import server as websocket_server

from popup_broker.hosts.codex import approvals, follower, hooked, prompts, server
from popup_broker.hosts.codex.server import Answer
from popup_broker.hosts.codex.terminals import Client, Terminals
from popup_protocol.kinds import TOOLS
from popup_protocol.wire.messages import Terminal
from tests.harness.codex import Following
from tests.harness.native import IS_WINE
from tests.harness.waiting import until

ACTIVE, IDLE = {"type": "active", "activeFlags": []}, {"type": "idle"}
WAITING = {"type": "active", "activeFlags": ["waitingOnApproval"]}
RULE = {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": ["git", "push"]}}
APPROVAL = {
    "threadId": "s",
    "turnId": "t1",
    "itemId": "c",
    "reason": "May I push?",
    "command": "/bin/bash -lc 'git push'",
    "availableDecisions": ["accept", RULE, "cancel"],
}
COMMAND = {"type": "commandExecution", "id": "c", "command": "/bin/bash -lc 'git push'", "status": "inProgress"}


def thread(name="s", **fields):
    return {"id": name, "cwd": "/work/shop", "createdAt": 100, "status": IDLE, "name": None, **fields}


def turn(name, status, *items, **fields):
    return {"id": name, "status": status, "items": list(items), **fields}


def written(text, client_id=None):
    return {"type": "userMessage", "id": "u", "clientId": client_id, "content": [{"type": "text", "text": text}]}


def said(text):
    return {"type": "agentMessage", "id": "m", "text": text}


def client(pid, folder="/work/shop", started_at=0, typed_at=0):
    return Client(pid, os.path.realpath(folder), started_at, typed_at, Terminal(pids=(pid,)))


class StandIn:
    """A daemon that answers each call from `results`, where a text is an error."""

    def __init__(self):
        self.received, self._connection = [], None
        # The library closes the connection if one thread sends between the fragments of another's message.
        self._sending = threading.Lock()
        self.results = {"thread/loaded/list": {"data": ["s"]}, "thread/read": {"thread": thread()}}

    def serve(self, connection):
        self._connection = connection
        for message in map(json.loads, connection):
            if "id" in message and "method" in message:
                result = self.results.get(message["method"], {})
                answer = {"error": {"message": result}} if isinstance(result, str) else {"result": result}
                with self._sending:
                    connection.send(json.dumps({"id": message["id"], **answer}))
            self.received.append(message)

    def tell(self, method, request_id=None, **params):
        message = {"method": method, "params": {"threadId": "s", **params}}
        text = json.dumps(message if request_id is None else {"id": request_id, **message})
        with self._sending:
            self._connection.send([text[:9], text[9:]])

    def begin(self, *items):
        self.results["thread/resume"] = {"initialTurnsPage": {"data": [turn("t1", "inProgress", *items)]}}
        self.tell("thread/status/changed", status=ACTIVE)
        self.asked("thread/resume")

    def end(self, status, **fields):
        self.tell("thread/status/changed", status=IDLE)
        self.tell("turn/completed", turn=turn("t1", status, **fields))

    def calls(self, method):
        return [message["params"] for message in self.received if message.get("method") == method]

    def asked(self, method):
        return until(lambda: self.calls(method), method)

    def hang_up(self):
        self._connection.close()


@pytest.fixture(autouse=True)
def _program_under_wine(monkeypatch):
    if IS_WINE:
        # Wine cannot name a process's program.
        monkeypatch.setattr(psutil.Process, "exe", lambda _: sys.executable)


@pytest.fixture
def terminal():
    with subprocess.Popen([sys.executable, "-S", "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as made:
        yield made


@pytest.fixture
def daemon(home, monkeypatch, terminal):
    if sys.platform == "win32":
        pytest.skip("there the daemon is reached through Codex's proxy")
    made = StandIn()
    monkeypatch.setattr(server, "is_daemon", lambda _: True)
    monkeypatch.setattr(server, "call_once", lambda *_, **params: made.received.append({"removed": params}))
    monkeypatch.setattr(follower, "clients_of", lambda _: [client(terminal.pid)] * (terminal.poll() is None))
    with tempfile.TemporaryDirectory() as short, websocket_server.unix_serve(made.serve, f"{short}/s") as listener:
        (home / ".codex/app-server-control").mkdir(parents=True)
        (home / ".codex/app-server-control/app-server-control.sock").symlink_to(f"{short}/s")
        threading.Thread(target=listener.serve_forever).start()
        yield made


@pytest.fixture
def link(daemon):
    with Following(os.getpid()) as made:
        made.becomes("s", "finished", can_reply=True)
        daemon.asked("thread/turns/list")
        yield made


def test_a_thread_is_subscribed_to_only_during_its_turn(daemon, link):
    daemon.tell("thread/started", thread=thread("titles", ephemeral=True, status=ACTIVE))
    daemon.begin(written("Ship it"), said("Pushing."), COMMAND)
    link.becomes("s", "working", instruction="Ship it", said="Pushing.", activity=("running", "git push"))
    daemon.tell("error", willRetry=True, error={"message": "Reconnecting 1/5"})
    link.becomes("s", "working", activity=("retrying", "Reconnecting 1/5"))
    daemon.end("failed", error={"message": "429 Too Many Requests"})
    assert link.becomes("s", "failed").last_turn.error == "429 Too Many Requests"
    assert daemon.asked("thread/unsubscribe") == [{"threadId": "s"}]
    assert (list(link.reports), len(daemon.calls("thread/resume"))) == (["s"], 1)


def test_a_turn_too_quick_to_subscribe_to_is_still_reported(daemon, link):
    daemon.results["thread/resume"] = "no rollout found"
    daemon.results["thread/turns/list"] = {"data": [turn("t1", "completed", written("Hi"), said("Hello."))]}
    daemon.tell("thread/status/changed", status=ACTIVE)
    daemon.tell("thread/status/changed", status=IDLE)
    link.becomes("s", "finished", said="Hello.")
    assert [(each.instruction, each.message) for each in link.turns] == [("Hi", "Hello.")]


def test_a_session_works_for_as_long_as_its_subagent_does(daemon, link):
    daemon.begin(written("Look"))
    daemon.tell("thread/started", thread=thread("sub", parentThreadId="s", agentNickname="Ada", status=ACTIVE))
    daemon.end("completed")
    link.becomes("s", "working", activity=("background", "Ada"))
    daemon.tell("thread/closed", threadId="sub")
    link.becomes("s", "finished")
    assert list(link.reports) == ["s"]


def test_a_closed_terminal_ends_its_session_and_its_queued_reply(daemon, link, terminal):
    daemon.results |= {"thread/queue/add": {"queuedSubmission": {"id": "q"}}, "thread/queue/delete": {"deleted": True}}
    daemon.begin()
    order = link.reply("s", "Then the docs")
    assert link.is_queued(order)
    terminal.kill()
    link.becomes("s", "ended")
    assert link.fate(order) == ("refused", "ended")
    daemon.asked("thread/unsubscribe")


def test_a_thread_that_no_terminal_shows_takes_no_reply(daemon, link):
    daemon.tell("thread/started", thread=thread("unseen", cwd="/work/blog", status=ACTIVE))
    link.becomes("unseen", "working", can_reply=False)
    assert link.fate(link.reply("unseen", "Hello")) == ("refused", "not-shown")
    assert daemon.calls("turn/start") == daemon.calls("thread/queue/add") == []


def test_a_refused_reply_has_codexs_reason_and_is_not_sent_again(daemon, link):
    daemon.results["turn/start"] = "thread not found"
    order = link.reply("s", "Hello")
    assert (link.fate(order), link.board.receipts[order].detail) == (("refused", "host"), "thread not found")
    assert len(daemon.asked("turn/start")) == 1


def test_a_lost_daemon_leaves_no_reply_in_doubt_unsaid(daemon, link):
    daemon.results["thread/queue/add"] = {"queuedSubmission": {"id": "q"}}
    daemon.begin()
    order = link.reply("s", "Then the docs")
    assert link.is_queued(order)
    daemon.hang_up()
    link.becomes("s", "ended")
    assert link.fate(order) == ("refused", "unknown")
    link.follower.close()
    assert daemon.received[-1] == {"removed": {"threadId": "s", "queuedSubmissionId": "q"}}


def test_stop_ends_its_turns_command_and_names_an_older_one(daemon, link):
    commands = [{"itemId": "old", "processId": "1", "command": "vite"}, {"itemId": "c", "processId": "2"}]
    daemon.results["thread/backgroundTerminals/list"] = {"data": commands}
    daemon.begin(COMMAND)
    link.becomes("s", "working", activity=("running", "git push"))
    order = link.stop("s")
    assert (link.fate(order), link.board.receipts[order].detail) == (("done", "commands-live-on"), "vite")
    assert daemon.asked("thread/backgroundTerminals/terminate") == [{"threadId": "s", "processId": "2"}]


def test_a_command_that_outlives_its_turn_keeps_the_session_working_until_stop_ends_it(daemon, link):
    daemon.results["thread/backgroundTerminals/list"] = {"data": [{"itemId": "c", "processId": "1", "command": "vite"}]}
    daemon.begin()
    daemon.end("completed")
    link.becomes("s", "working", activity=("lingering", "vite"))
    assert link.fate(link.stop("s")) == ("done", None)
    assert daemon.calls("thread/backgroundTerminals/terminate") == [{"threadId": "s", "processId": "1"}]
    daemon.results["thread/backgroundTerminals/list"] = {"data": []}
    link.becomes("s", "finished")
    assert not daemon.calls("turn/interrupt")


def test_a_prompt_is_shown_once_and_withdrawn_by_an_answer_in_the_terminal(daemon, link, monkeypatch, home):
    hooks, start = [], subprocess.Popen
    waits = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
    monkeypatch.setattr(subprocess, "Popen", lambda _, **options: hooks.append(start(waits, **options)) or hooks[-1])
    daemon.begin(COMMAND)
    daemon.tell("thread/status/changed", status=WAITING)
    for _ in range(2):
        daemon.tell("item/commandExecution/requestApproval", 0, **APPROVAL)
    link.becomes("s", "waiting", activity=("asking", "git push"))
    daemon.tell("serverRequest/resolved", requestId=0)
    until(lambda: hooks and hooks[0].returncode is not None, "the hook to end")
    assert (len(hooks), [message for message in daemon.received if "result" in message]) == (1, [])


def test_a_note_that_cannot_steer_is_queued_and_comes_back_after_an_interrupt(daemon, link, monkeypatch):
    reply, start = json.dumps({"result": {"decision": "accept"}, "note": "Then tag it"}), subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda _, **more: start([sys.executable, "-c", f"print({reply!r})"], **more)
    )
    daemon.results |= {"thread/queue/add": {"queuedSubmission": {"id": "q"}}, "thread/queue/delete": {"deleted": True}}
    daemon.results["turn/steer"] = "cannot steer a review turn"
    daemon.begin(COMMAND)
    daemon.tell("item/commandExecution/requestApproval", 0, **APPROVAL)
    order = daemon.asked("thread/queue/add")[0]["clientUserMessageId"]
    assert link.is_queued(order)
    daemon.end("interrupted")
    assert link.fate(order) == ("refused", "interrupted")
    assert link.board.unsent_receipts[order].note.text == "Then tag it"


def test_the_daemons_prompts_have_the_flags_of_the_installed_hook(home):
    hook = {"command": "/bin/popup-mcp hook codex --ui-lang zh --only-follow 2>/dev/null; exit 0"}
    (home / ".codex").mkdir()
    (home / ".codex/hooks.json").write_text(json.dumps({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}}))
    assert prompts._added_flags() == ["--ui-lang", "zh"]


def test_hooks_take_over_from_a_daemon_that_cannot_be_reached(monkeypatch):
    monkeypatch.setattr(server, "is_daemon", lambda _: True)
    with Following(os.getpid()) as link:
        link.event(hook("UserPromptSubmit", prompt="Ship it"))
        link.becomes("s", "working", is_certain=False)


# Which terminal shows which thread.


def placed(clients, *threads):
    changes, loop = [], SimpleNamespace(in_thread=lambda *_: None)
    terminals = Terminals(loop, lambda: clients, lambda *change: changes.append(change))
    for name, created_at in threads:
        terminals.place(name, "/work/shop", created_at, may_replace=True)
    return terminals, changes


def test_a_new_thread_replaces_the_one_in_the_terminal_that_was_just_typed_in():
    clients = [client(1), client(2, started_at=50, typed_at=time.time()), client(3, "/work/blog", typed_at=time.time())]
    terminals, changes = placed(clients, ("a", 1), ("b", 51), ("new", 99))
    assert [terminals.terminal_of(name).pids for name in ("a", "new")] == [(1,), (2,)]
    assert changes == [("b", False)]


def test_no_reply_goes_to_a_thread_that_its_terminal_may_have_left():
    terminals, _ = placed([client(1), client(2, started_at=50)], ("a", 1), ("b", 51), ("new", 99))
    assert list(map(terminals.surely_shows, ("a", "b", "new"))) == [False, False, True]
    terminals.forget("a")
    assert terminals.terminal_of("new").pids == (1,)


def test_terminals_that_started_together_are_not_guessed_between():
    terminals, changes = placed([client(1), client(2, started_at=0.1)], ("a", 1), ("b", 1))
    assert [(terminals.surely_shows(name), terminals.terminal_of(name)) for name in "ab"] == [(True, None)] * 2
    assert changes == []


# The daemon's requests.


def prompt(method, item=None, folder="/work/shop", **params):
    made = approvals.prompt_for({"cwd": str(folder), "item": item, "request": {"method": method, "params": params}})
    return made and (TOOLS[made.kind].parse(made.arguments), made.reply)


def test_always_is_the_terminals_own_rule_or_the_persons_edit_of_it():
    request, reply = prompt("item/commandExecution/requestApproval", **APPROVAL)
    assert (request.subject, [grant.label for grant in request.grants]) == ("git push", ["prefix_rule(git push)"])
    assert reply({"decision": "always", "grants": [{"name": "git push"}]})["result"] == {"decision": RULE}
    edited = reply({"decision": "always", "grants": [{"name": "git push 'my fork'"}]})["result"]["decision"]
    assert edited["acceptWithExecpolicyAmendment"]["execpolicy_amendment"] == ["git", "push", "my fork"]
    assert reply({"decision": "deny", "reason": "Not yet"}) == {"result": {"decision": "decline"}, "note": "Not yet"}


@pytest.mark.parametrize(("script", "quote"), [("echo 'a b' > c", '"'), ("echo '$a' \"b\"", "'")])
def test_a_rule_with_apostrophes_is_legible_and_comes_back_unchanged(script, quote):
    rule = {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": ["sh", "-c", script]}}
    asked = APPROVAL | {"availableDecisions": ["accept", rule, "cancel"]}
    request, reply = prompt("item/commandExecution/requestApproval", **asked)
    assert (name := request.grants[0].name).startswith(f"sh -c {quote}echo")
    assert reply({"decision": "always", "grants": [{"name": name}]})["result"] == {"decision": rule}


def test_nothing_is_offered_or_hidden_beyond_what_codex_asks():
    asked = APPROVAL | {"command": "./bash -lc ls", "additionalPermissions": {"network": {"enabled": True}}}
    request, _ = prompt("item/commandExecution/requestApproval", **asked | {"availableDecisions": ["accept", "cancel"]})
    assert (request.subject, request.choices) == ("./bash -lc ls", ["once", "deny"])
    assert [argument.name for argument in request.arguments] == ["additionalPermissions"]


def test_more_access_on_another_machine_names_that_machine():
    wanted = {"network": {"enabled": True}}
    request, _ = prompt("item/permissions/requestApproval", permissions=wanted, environmentId="staging")
    assert [argument.name for argument in request.arguments] == ["network", "for", "environment"]


def test_a_patch_shows_what_it_does_to_each_file(tmp_path):
    for name in ("app.py", "old.py"):
        (tmp_path / name).write_text("x = 1\n")
    moved = {"type": "update", "move_path": str(tmp_path / "new.py")}
    changes = [
        {"path": "app.py", "kind": moved, "diff": f"@@ -1 +1 @@\n-x = 1\n+x = 2\n\n\nMoved to: {moved['move_path']}"},
        {"path": "old.py", "kind": {"type": "delete"}, "diff": "x = 1\n"},
    ]
    request, _ = prompt("item/fileChange/requestApproval", {"changes": changes}, tmp_path)
    effects = [(file.path, file.effect, file.added, file.removed) for file in request.files]
    assert effects == [("new.py", "moved", 1, 1), ("old.py", "deleted", 0, 1)]


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("item/fileChange/requestApproval", {}),
        ("item/commandExecution/requestApproval", APPROVAL | {"kind": "writeStdin"}),
        ("item/tool/requestUserInput", {"questions": [{"id": "a", "question": "Token?", "isSecret": True}]}),
        ("mcpServer/elicitation/request", {"mode": "form", "requestedSchema": {"properties": {"label": {}}}}),
        ("mcpServer/elicitation/request", {"mode": "url", "_meta": {"codex_approval_kind": "mcp_tool_call"}}),
    ],
)
def test_what_the_window_cannot_show_whole_stays_in_the_terminal(method, params):
    assert prompt(method, **params) is None


# Sessions outside the daemon.


def hook(name, turn_id="t1", session="s", **fields):
    transcript = str(Path.home() / "rollout.jsonl")
    about = {"session_id": session, "turn_id": turn_id, "cwd": "/work/shop", "transcript_path": transcript}
    return {"hook_event_name": name, **about, **fields}


def call(name, command="git push", **fields):
    return hook(name, tool_name="Bash", tool_input={"command": command}, **fields)


def record(**payload):
    with (Path.home() / "rollout.jsonl").open("a") as file:
        print(json.dumps({"type": "event_msg", "payload": {"turn_id": "t1", **payload}}), file=file)


@pytest.fixture
def outside(monkeypatch):
    """A follower of hooks, whose `calls` are those that it has made to Codex's queue."""
    calls, answer = [], Answer({"queuedSubmission": {"id": "q"}, "deleted": True})
    monkeypatch.setattr(server, "call_once", lambda _, method, **params: calls.append(method) or answer)
    monkeypatch.setattr(hooked, "_LOOK_SECONDS", 0.02)
    with Following(os.getpid()) as made:
        made.calls = calls
        yield made


def test_late_events_do_not_undo_later_ones(outside):
    outside.event(call("PermissionRequest"), 3)
    outside.event(call("PreToolUse", tool_use_id="c"), 2)
    outside.event(hook("UserPromptSubmit", prompt="Ship it"), 1)
    outside.event(call("PostToolUse", "ls", tool_use_id="parallel"), 4)
    outside.becomes("s", "waiting", instruction="Ship it", activity=("asking", "git push"))
    outside.event(hook("Stop", last_assistant_message="Pushed."), 6)
    outside.event(call("PostToolUse", tool_use_id="c"), 5)
    outside.event(hook("SessionStart", turn_id=None), 7)
    outside.becomes("s", "finished", said="Pushed.", is_certain=False)
    outside.event(hook("UserPromptSubmit", "t3", prompt="Docs"))
    outside.event(hook("Stop", "t2"))
    outside.becomes("s", "working", instruction="Docs")


def test_the_transcript_tells_of_a_failure_and_of_what_was_said(outside):
    outside.event(hook("UserPromptSubmit", prompt="Ship it"))
    record(type="item_completed", item={"type": "AgentMessage", "content": [{"type": "Text", "text": "Pushing."}]})
    outside.becomes("s", "working", said="Pushing.")
    record(type="task_complete", error={"message": "429 Too Many Requests"})
    assert outside.becomes("s", "failed").last_turn.error == "429 Too Many Requests"


def test_a_permission_that_codex_reviews_by_itself_waits_for_nobody(outside):
    record(approvals_reviewer="auto_review")
    outside.event(call("PermissionRequest"))
    outside.becomes("s", "working")


def test_a_subagent_keeps_its_session_working_and_a_new_session_ends_the_old(outside):
    outside.event(hook("UserPromptSubmit", prompt="Look"))
    outside.event(hook("SubagentStart", "t9", agent_id="sub"))
    outside.event(hook("Stop", last_assistant_message="It is looking."))
    outside.becomes("s", "working", activity=("background", ""))
    outside.event(hook("SubagentStop", "t9", agent_id="sub"))
    outside.becomes("s", "finished", said="It is looking.")
    outside.event(hook("UserPromptSubmit", "t2", "next", prompt="Afresh"))
    outside.event(hook("Stop"))
    outside.becomes("s", "ended")
    outside.becomes("next", "working")


def test_a_reply_counts_as_sent_once_its_turn_begins_and_comes_back_after_an_interrupt(outside):
    outside.event(hook("Stop"))
    first = outside.reply("s", "Docs")
    assert outside.is_queued(first)
    outside.event(hook("UserPromptSubmit", "t2", prompt="Docs"))
    second = outside.reply("s", "Tests")
    outside.event(hook("Interrupt", "t2"))
    assert [outside.fate(first), outside.fate(second)] == [("done", None), ("refused", "interrupted")]
    assert outside.fate(outside.reply("s", "More")) == ("refused", "needs-terminal")
    assert outside.calls == ["thread/queue/add", "thread/queue/add", "thread/queue/delete"]


def test_no_reply_goes_to_a_session_that_its_terminal_has_left(outside, monkeypatch):
    outside.event(hook("Stop"))
    monkeypatch.setattr(hooked, "open_threads", lambda _: {"s", "u-newer"})
    assert (outside.fate(outside.reply("s", "Docs")), outside.calls) == (("refused", "not-shown"), [])
