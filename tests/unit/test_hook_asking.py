"""A hook's wait for the person, with a scripted stand-in for the window."""

import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
from argparse import Namespace
from types import SimpleNamespace

import psutil
import pytest

from popup_broker.hooks import asking, following, handling, markers
from popup_broker.hooks.handling import handle
from popup_broker.hosts.common import processes
from tests.harness import host_events as events

ONCE = {"decision": "once"}
CODEX = events.codex("PermissionRequest", "Bash", events.MIGRATION)
SSH = {"SSH_CONNECTION": "10.0.0.2 50000 10.0.0.1 22"}


class Window:
    """Each step of `script` is called for one request. It returns the answer, or None to leave the request open."""

    do_not_disturb = None

    def __init__(self):
        self.script, self.requests, self.withdrawn = [], [], []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def ask(self, tool, request, asker, timeout, on_ready):
        self.requests.append(request)
        if result := self.script.pop(0)():
            on_ready()
        return SimpleNamespace(
            wait=lambda _: SimpleNamespace(result=result), cancel=lambda: self.withdrawn.append(request)
        )


@pytest.fixture
def window(monkeypatch):
    window = Window()
    monkeypatch.setattr(asking, "Client", lambda: window)
    monkeypatch.setattr(asking, "HostWatch", lambda: lambda: False)
    # A real link would outlive the test, and start a GUI on whichever display the test names.
    monkeypatch.setattr("popup_broker.hooks.handling.pass_to_link", lambda *_: None)
    monkeypatch.setattr(asking, "_LOOK_SECONDS", 0.001)
    monkeypatch.setattr(asking, "_NEWS_SECONDS", 0.01)
    # A hook is a process of its own, and these would change the tests' process for good.
    for module, name in ((signal, "signal"), (gc, "freeze"), (sys.modules["logging"], "disable")):
        monkeypatch.setattr(module, name, lambda *_: None)
    for name in ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"):
        monkeypatch.delenv(name, raising=False)
    return window


def run(host, event):
    flags = Namespace(host=host, ui_lang=None, ui_timeout_seconds=None, header_text=None, max_wait_seconds=None)
    reply = handle(flags, json.dumps(event).encode())
    return reply and json.loads(reply)["hookSpecificOutput"]


def test_an_answer_reaches_the_host_although_no_link_can_be_started(window, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(handling, "pass_to_link", following.pass_to_link)
    monkeypatch.setattr("popup_broker.hooks.starting.pass_on", fail)
    window.script = [lambda: ONCE]
    assert run("claude-code", events.claude_command())["decision"]["behavior"] == "allow"


def edit_of(file, name="PermissionRequest"):
    given = {"file_path": str(file), "old_string": "x = 1", "new_string": "x = 1 + 1"}
    return events.claude(name, "Edit", given, folder=file.parent)


@pytest.mark.parametrize("first_answer", [None, ONCE])
def test_a_file_that_changes_is_shown_anew_and_a_yes_to_the_old_diff_does_not_count(window, home, first_answer):
    def change():
        file.write_bytes(b"import os\nx = 1\n")
        return first_answer

    (file := home / "a.py").write_bytes(b"x = 1\n")
    window.script = [change, lambda: {"decision": "deny"}]
    assert run("claude-code", edit_of(file))["decision"]["behavior"] == "deny"
    old, new = window.requests
    assert ("import os" in new.diff, new.is_revised, new.call, window.withdrawn) == (True, True, old.call, [old])


@pytest.mark.parametrize("given", [{}, {"plan": "# Back up"}])
def test_an_approval_counts_only_for_the_plan_that_was_shown(window, home, given):
    def change():
        file.write_bytes(b"# Drop the table")
        return {"decision": "approved"}

    (file := home / "plan.md").write_bytes(b"# Back up")
    window.script = [change, lambda: {"decision": "approved"}]
    reply = run("claude-code", events.claude("PermissionRequest", "ExitPlanMode", {"planFilePath": str(file), **given}))
    assert [request.content for request in window.requests] == ["# Back up", "# Drop the table"]
    assert reply["decision"]["updatedInput"]["plan"] == "# Drop the table"


def test_an_edit_that_was_allowed_in_the_terminal_is_not_shown_again(window, home, monkeypatch):
    def report_its_end(seconds):
        run("claude-code", edit_of(file, "PostToolUse"))

    (file := home / "a.py").write_bytes(b"x = 1\n")
    window.script = [lambda: file.write_bytes(b"x = 1 + 1\n") and None]
    monkeypatch.setattr(asking, "_NEWS_SECONDS", 10)
    monkeypatch.setattr(asking.time, "sleep", report_its_end)
    assert (run("claude-code", edit_of(file)), len(window.requests)) == (None, 1)


def test_an_edit_that_ran_before_the_hook_was_ready_is_never_shown(window, home):
    (file := home / "a.py").write_bytes(b"x = 2\n")
    event = events.claude("PermissionRequest", "Write", {"file_path": str(file), "content": "x = 2\n"}, folder=home)
    assert (run("claude-code", event), window.requests) == (None, [])


@pytest.mark.parametrize("ending", ["PostToolUse", "PostToolUseFailure"])
def test_a_note_with_a_yes_reaches_claude_code_once_with_the_calls_result(window, ending):
    window.script = [lambda: ONCE | {"reason": "然后停下"}]
    assert run("claude-code", events.claude_command())["decision"] == {"behavior": "allow"}
    assert run("claude-code", events.claude_command("Another", ending)) is None
    told = run("claude-code", events.claude_command(name=ending))
    assert (told["hookEventName"], "然后停下" in told["additionalContext"]) == (ending, True)
    assert (run("claude-code", events.claude_command(name=ending)), markers.find("session-1")) == (None, [])


@pytest.mark.parametrize(
    ("host", "event", "variables", "is_shown"),
    [
        ("codex", CODEX, {"DISPLAY": ":0"}, True),
        ("codex", CODEX, SSH, False),
        ("codex", CODEX, SSH | {"DISPLAY": ":0"}, False),
        ("codex", CODEX, SSH | {"DISPLAY": "localhost:10.0"}, True),
        ("claude-code", events.claude_command(), SSH, True),
        ("claude-code", events.claude_command(agent_id="a"), SSH, False),
    ],
)
def test_over_ssh_a_prompt_hidden_in_its_terminal_is_handed_back(window, monkeypatch, host, event, variables, is_shown):
    monkeypatch.delenv("DISPLAY", raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    window.script = [lambda: ONCE]
    assert (run(host, event) is not None, len(window.requests)) == (is_shown, is_shown)


def test_over_ssh_a_paired_machine_keeps_the_prompt(window, monkeypatch):
    monkeypatch.setenv("SSH_TTY", "/dev/pts/1")
    monkeypatch.setattr(asking.pairings, "paired_desktop", lambda: "an address")
    window.script = [lambda: ONCE]
    assert run("codex", CODEX)["decision"] == {"behavior": "allow"}


@pytest.mark.skipif(sys.platform != "linux", reason="it names a process by a link to its program")
def test_codexs_own_terminal_says_whether_it_is_reached_over_ssh_and_not_its_daemon(window, home):
    (home / "codex").symlink_to("/bin/sh")
    ours, theirs = os.openpty()
    # psutil lists the system's terminals once in a process, and an earlier test has made it do so.
    psutil._psposix.get_terminal_map.cache_clear()
    # Opening a terminal makes it the controlling one of a new session.
    script = f"exec 3<>{os.ttyname(theirs)}; echo ready; read line"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([home / "codex", "-c", script], cwd=home, env=SSH, start_new_session=True, **pipes) as codex:
        codex.stdout.readline()
        assert (run("codex", CODEX | {"cwd": str(home)}), window.requests) == (None, [])
    for descriptor in (ours, theirs):
        os.close(descriptor)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no poll")
def test_on_macos_a_half_closed_socket_is_not_taken_for_a_host_that_has_gone(monkeypatch):
    hook_end, host_end = socket.socketpair()
    # macOS reports a hang-up as soon as the host has shut its own direction down.
    hung_up = SimpleNamespace(register=lambda *_: None, poll=lambda _: [(1, select.POLLHUP)])
    monkeypatch.setattr(select, "poll", lambda: hung_up)
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="darwin", stdout=hook_end))
    with hook_end, host_end:
        host_is_gone = processes.HostWatch()
        assert not host_is_gone()
        monkeypatch.setattr(processes, "is_alive", lambda pid: False)
        assert host_is_gone()
