"""The sessions of the real opencode, Copilot CLI and Gemini CLI: their states, replies and Stop."""

import json
import os
import re
import threading
from contextlib import contextmanager

import psutil
import pytest

from tests.harness import real_hosts
from tests.harness.desk import Desk
from tests.harness.machine import kill
from tests.harness.models import Call, PromptedModel, Refusal
from tests.harness.terminal import Terminal
from tests.harness.waiting import stays, until
from tests.hosts.test_prompts import deny, install, made

pytestmark = pytest.mark.timeout(300)
# It needs leave, and runs until the test writes to the pipe `go`.
WAITS = "cat go && touch one.txt"
READY = {"opencode": "Ask anything", "copilot": "Manual Approval", "gemini": "Type your message"}
ROUTES = {
    "opencode": ("opencode",),
    "extension": ("copilot", "--experimental"),
    "copilot": ("copilot",),
    "gemini": ("gemini",),
}


@contextmanager
def running(machine, host, *flags):
    os.mkfifo(machine.project / "go")
    machine.environment["npm_config_offline"] = "true"
    (machine.project / "opencode.json").write_text(json.dumps({"permission": {"bash": "ask"}}))
    with PromptedModel() as model:
        install(machine, host, command := getattr(real_hosts, host)(machine, model))
        desk = Desk(machine)
        with Terminal(machine, *command, *flags) as terminal:
            if host == "copilot":
                terminal.shows("Do you trust")
                terminal.press("Enter")
            if "--experimental" in flags:
                terminal.shows("wants elevated permissions")
                terminal.press("2")
            terminal.shows(READY[host], 120)
            yield terminal, model, desk


def shell(host, command=WAITS, **more):
    return Call(
        "run_shell_command" if host == "gemini" else "bash", {"command": command, "description": "Make one", **more}
    )


def subagent(host):
    task = {"description": "Look", "prompt": "Look around"}
    return {
        "opencode": Call("task", task | {"subagent_type": "general"}),
        "copilot": Call("task", task | {"agent_type": "general-purpose", "name": "look"}),
        "gemini": Call("invoke_agent", {"agent_name": "generalist", "prompt": "Look around"}),
    }[host]


def todos(host):
    states = {"Test": "completed", "Ship": "pending"}
    if host == "copilot":
        query = "INSERT INTO todos (id, title, status) VALUES ('a', 'Test', 'done'), ('b', 'Ship', 'pending')"
        return Call("sql", {"description": "Plan", "query": query})
    if host == "gemini":
        return Call("write_todos", {"todos": [{"description": name, "status": states[name]} for name in states]})
    return Call(
        "todowrite", {"todos": [{"content": name, "status": states[name], "priority": "low"} for name in states]}
    )


def allow(terminal, host):
    terminal.shows("Allow once" if host != "copilot" else "1. Yes")
    terminal.press("Enter")


def interrupt(terminal, desk):
    """Two of the hosts want Esc twice in quick succession."""
    until(lambda: terminal.press("Escape") or not stays(lambda: desk.sessions()[-1]["state"] != "stopped", 0.25), "Esc")
    assert stays(lambda: desk.sessions()[-1]["state"] == "stopped", 2)
    # Some hosts put the interrupted message back, and Copilot drops the first key after Esc.
    terminal.press("C-u", "C-u")


def instruct(terminal, desk, words):
    """A busy host can miss the first Enter."""

    def is_unheard():
        return all(session["instruction"] != words for session in desk.sessions())

    terminal.say(words)
    until(lambda: not stays(is_unheard, 5) or terminal.press("Enter"), "the instruction", 60)


def is_reading_pipe(terminal):
    return any(child.name() == "cat" for child in terminal.process.children(recursive=True))


@pytest.mark.parametrize("route", ROUTES)
def test_the_state_follows_the_terminal(machine, route):
    host = ROUTES[route][0]
    with running(machine, *ROUTES[route]) as (terminal, model, desk):
        model.will(todos(host), shell(host))
        instruct(terminal, desk, "Make the file")
        if host == "gemini":
            desk.shows("waiting", doing="asking Set 2 todo(s)")
            allow(terminal, host)
        desk.shows("waiting", doing=f"asking {WAITS}", instruction="Make the file", said=model.PREAMBLE)
        allow(terminal, host)
        desk.shows("working", doing=f"running {WAITS}", progress=None if route == "copilot" else [1, 2])
        (machine.project / "go").write_text("")
        desk.shows("finished", message="All done.", project=str(machine.project), host=host)

        model.will(
            subagent(host), shell(host), *[Call("complete_task", {"result": {"response": "x"}})] * (host == "gemini")
        )
        instruct(terminal, desk, "Delegate it")
        desk.shows("waiting", doing=f"asking {WAITS}", instruction="Delegate it")
        allow(terminal, host)
        (machine.project / "go").write_text("")
        desk.shows("finished", instruction="Delegate it")

        model.will(Refusal(400))
        instruct(terminal, desk, "Fail now")
        assert "Scripted failure" in desk.shows("failed")["error"]

        model.will(Refusal(429))
        instruct(terminal, desk, "Slow down")
        desk.shows("working", is_certain=host != "gemini")
        assert host == "gemini" or until(lambda: desk.sessions()[-1]["doing"].startswith("retrying"), "the retry")
        turn = desk.shows("finished", instruction="Slow down")["turn"]

        if host != "gemini":
            asked = len(model.requests)
            terminal.say("/compact")
            until(lambda: len(model.requests) > asked, "the compaction")
            assert stays(lambda: desk.sessions()[-1]["turn"] == turn, 1.5)
            desk.shows("finished", said="All done.")

        model.will(shell(host))
        instruct(terminal, desk, "Ask again")
        desk.shows("waiting")
        terminal.shows("cat go")
        interrupt(terminal, desk)

        model.will(answer := threading.Event())
        instruct(terminal, desk, "Think hard")
        desk.shows("working", doing="thinking", instruction="Think hard")
        until(lambda: not model.script, "the request")
        interrupt(terminal, desk)
        answer.set()
        assert len(desk.sessions()) == 1

        terminal.say("/new" if host == "opencode" else "/clear")
        desk.shows("ended", 0)
        terminal.shows(READY[host])
        instruct(terminal, desk, "Start afresh")
        assert desk.shows("finished", 1, instruction="Start afresh", message="All done.")["title"]
        assert len(machine.links()) == 1
        kill(psutil.Process(desk.sessions()[-1]["pid"]))
        desk.shows("ended", seconds=5)
        until(lambda: not machine.links() and not any((machine.state / "run/links").iterdir()), "the link to leave")


@pytest.mark.parametrize("route", ["opencode", "extension"])
def test_replies_and_stop(machine, route):
    host = ROUTES[route][0]
    with running(machine, *ROUTES[route]) as (terminal, model, desk):
        instruct(terminal, desk, "Begin here")
        desk.shows("finished", message="All done.", can_reply=True)
        terminal.press("half typed")
        model.will(answer := threading.Event())
        desk.reply(text := "!echo 你好\nNow the docs")
        desk.shows("working", instruction=text, fate="done")
        desk.reply("And the tests")
        desk.shows("working", fate="queued")
        answer.set()
        desk.shows("finished", instruction="And the tests", fate="done")
        assert (model.was_told(text), model.was_told("And the tests")) == (1, 1)
        assert "half typed" in terminal.text() and not model.was_sent("half typed")

        model.will(shell(host))
        desk.reply("Make the file")
        desk.shows("waiting")
        desk.reply("Never sent")
        desk.shows("waiting", fate="queued")
        desk.stop()
        desk.shows("stopped", fate="done", draft="Never sent")
        until(lambda: not re.search("Allow once|1. Yes", terminal.text()), "the prompt to close")

        model.will(shell(host))
        desk.reply("Try again")
        desk.shows("waiting", instruction="Try again")
        allow(terminal, host)
        until(lambda: is_reading_pipe(terminal), "the command")
        desk.stop()
        desk.shows("stopped", fate="done")
        until(lambda: not is_reading_pipe(terminal), "the command to end")
        assert not model.was_sent("Never sent") and not (machine.project / "one.txt").exists()

        # A session that the person leaves at work stays in the list, and takes no reply.
        model.will(answer := threading.Event())
        desk.reply("Think hard")
        until(lambda: not model.script, "the request")
        terminal.press("C-u")
        terminal.say("/new")
        until(lambda: "Think hard" not in terminal.text(), "the new session")
        assert stays(lambda: desk.sessions()[0]["state"] == "working", 5)
        answer.set()
        desk.shows("finished", 0, instruction="Think hard", message="All done.")
        desk.reply("Unseen", 0)
        # Copilot CLI ends the old session's extension some seconds after `/new`.
        fate = desk.shows("finished", 0, draft="Unseen\n\nNever sent")["fate"]
        assert fate == "not-shown" or (host, fate) == ("copilot", "no-route")
        assert not model.was_sent("Unseen")
        assert re.search("ok .*own prompts.*arrived", machine.run("popup-mcp", "doctor").stdout)


def test_opencode_keeps_its_agent_and_shows_a_plain_deny(machine):
    (folder := machine.home / ".config/opencode").mkdir(parents=True)
    (folder / "own.js").write_text('export default { id: "own", tui: async () => Bun.write("own.txt", "x") };')
    (folder / "tui.json").write_text(json.dumps({"plugin": ["./own.js"]}))
    with running(machine, "opencode", "--agent", "plan") as (terminal, model, desk):
        model.will(shell("opencode"))
        instruct(terminal, desk, "Plan it")
        machine.answer("one", "3", "Return")
        desk.shows("stopped", message=model.PREAMBLE)
        asked = len(model.requests)
        terminal.say("/compact")
        until(lambda: len(model.requests) > asked, "the compaction")
        desk.reply("Go on")
        desk.shows("finished", instruction="Go on", fate="done")
        last = json.dumps(model.requests[-1]["messages"][-1])
        assert "Go on" in last and "plan mode" in last.lower() and not model.was_sent("from plan to build")
    assert (machine.project / "own.txt").exists()


def test_copilots_prompts_are_answered_in_the_window_or_in_the_terminal(machine):
    def touch(name):
        return shell("copilot", f"touch {name}.txt", description=f"Make {name}")

    create = Call("create", {"path": str(machine.project / "new.txt"), "file_text": "Hello\n"})
    with running(machine, *ROUTES["extension"]) as (terminal, model, desk):
        model.will(create, *map(touch, ("denied", "there", "always", "unasked")))
        instruct(terminal, desk, "Make the files")
        machine.answer("new.txt", "1", "Return")
        deny(machine, "Make denied", "Use the other name")
        machine.ready("Make there")
        allow(terminal, "copilot")
        machine.answer("Make always", "2", "Return")
        desk.shows("finished", message="All done.")
        assert made(machine) == {"new", "there", "always", "unasked"} and model.was_sent("Use the other name")

        fields = {"size": {"type": "string", "oneOf": [{"const": "size-xl", "title": "Large"}]}}
        model.will(Call("ask_user", {"message": "Which size?", "requestedSchema": {"properties": fields}}))
        desk.reply("Ask me")
        machine.answer("size", "1")
        machine.desktop.type("And hurry\n")
        until(lambda: model.was_sent("And hurry"), "the note")
        assert "size-xl" in json.dumps([one for one in model.requests[-1]["messages"] if one["role"] == "tool"])


def test_copilots_plan_is_sent_back_and_then_approved_in_the_window(machine):
    plans = [Call("exit_plan_mode", {"summary": summary}) for summary in ("Paint it", "Sand it")]
    with running(machine, *ROUTES["extension"], "--plan") as (terminal, model, desk):
        model.will(*plans, shell("copilot", "touch one.txt"))
        instruct(terminal, desk, "Plan it")
        machine.answer("Paint it", "n")
        machine.desktop.type("Sanding comes first\n")
        machine.desktop.press("2", "Return")
        machine.answer("Sand it", "1", "Return")
        machine.answer("Make one", "1", "Return")
        turn = desk.shows("finished", message="All done.", instruction="Plan it")["turn"]
        assert stays(lambda: desk.sessions()[-1]["turn"] == turn, 5)
        assert model.was_sent("Sanding comes first") and made(machine) == {"one"}


@pytest.mark.parametrize("route", ["extension", "copilot"])
def test_copilot_works_for_as_long_as_its_background_command_and_waits_at_a_question(machine, route):
    question = Call("ask_user", {"message": "Which?", "requestedSchema": {"properties": {"a": {"type": "string"}}}})
    with running(machine, *ROUTES[route]) as (terminal, model, desk):
        model.will(shell("copilot", mode="async"))
        instruct(terminal, desk, "Start it")
        allow(terminal, "copilot")
        assert "turn" in desk.shows("working", doing=f"lingering {WAITS}")
        model.will(question)
        (machine.project / "go").write_text("")
        desk.shows("waiting", doing="asking Which?")
        terminal.shows("Which?")
        terminal.press("Escape")
        desk.shows("finished", instruction="Start it", is_certain=True)
        if route == "extension":
            model.will(shell("copilot", mode="async"))
            desk.reply("Once more")
            desk.shows("waiting", instruction="Once more")
            allow(terminal, "copilot")
            desk.shows("working", doing=f"lingering {WAITS}")
            desk.stop()
            desk.shows("stopped", fate="done")
            until(lambda: not is_reading_pipe(terminal), "the command to end")
            assert stays(lambda: desk.sessions()[0]["state"] == "stopped", 2)


@pytest.mark.parametrize("route", ["extension", "copilot", "gemini"])
def test_an_unattended_run_is_not_listed(machine, route):
    host, *flags = ROUTES[route]
    with PromptedModel() as model:
        install(machine, host, command := getattr(real_hosts, host)(machine, model))
        assert "All done." in machine.run(*command, *flags, "-p", "Go").stdout
    until(lambda: not machine.links(), "the link to leave")
    assert machine.guis() == []
