"""The real Codex in a terminal, with its daemon and without, and a scripted model."""

import json
import sys
from contextlib import contextmanager, suppress

import jsonschema
import psutil
import pytest

from popup_broker.hosts.codex import approvals, daemon, server
from popup_protocol.kinds import TOOLS
from tests.harness import models, real_hosts
from tests.harness.codex import Following
from tests.harness.desk import Desk
from tests.harness.machine import kill
from tests.harness.models import Call, ScriptedModel
from tests.harness.terminal import Terminal
from tests.harness.waiting import stays, until

pytestmark = pytest.mark.timeout(300)
PROGRAM = real_hosts.MODULES / ".bin/codex"
# Codex treats this command as its patch tool, which it offers only to models that it knows.
PATCH = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: patched.txt\n+hi\n*** End Patch\nEND"
OPTIONS = [{"label": "SQLite", "description": "One file"}, {"label": "Postgres", "description": "A server"}]
QUESTION = {"id": "db", "header": "Database", "question": "Which database?", "options": OPTIONS}
SETTINGS = """
model = "scripted"
model_provider = "scripted"
approval_policy = "on-request"
sandbox_mode = "read-only"
mcp_optional_startup_grace_ms = 30000
tools.update_plan.enabled = true
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
[projects."{project}"]
trust_level = "trusted"
"""


class Codex:
    """Its settings are in a file, because `-c` would keep a session out of the daemon."""

    def __init__(self, machine, model):
        self.machine, self.model = machine, model
        self.folder = machine.home / ".codex"
        self.folder.mkdir()
        (self.folder / "config.toml").write_text(SETTINGS.format(url=model.url, project=machine.project))
        (machine.home / "bin").mkdir()
        (machine.home / "bin/codex").symlink_to(PROGRAM)
        machine.environment |= {"SCRIPTED_KEY": "none", "PATH": f"{machine.home}/bin:{machine.environment['PATH']}"}

    def install(self, *names):
        assert self.machine.run("popup-mcp", "install", "--prompts", *names).returncode == 0

    @contextmanager
    def terminal(self, *flags):
        is_new = (self.folder / "hooks.json").exists() and "trusted_hash" not in self._settings()
        with Terminal(self.machine, PROGRAM, *flags) as terminal:
            if is_new:
                terminal.shows("Hooks need review")
                # Codex drops the keys that come just after it has drawn this menu.
                until(lambda: terminal.press("2") or "› 2." in terminal.text(), "the choice to trust all")
                terminal.press("Enter")
                until(lambda: "trusted_hash" in self._settings(), "the trust")
            terminal.shows("scripted default")
            yield terminal

    def next_calls(self, *calls):
        """The model makes these calls next, however many it has made before."""
        self.model.script = (*[calls[0]] * len(self.model.results), *calls) if calls else ()

    def processes(self, *words):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.machine.home) and set(words) <= set(process.cmdline()):
                    found.append(process)
        return found

    def daemon(self):
        return next(process for process in self.processes("app-server") if server.is_daemon(process.cmdline()))

    def agents(self):
        return [json.loads(line) for line in self.machine.run("popup-mcp", "agents", "--json").stdout.splitlines()]

    def states_become(self, *states):
        until(lambda: sorted(agent["state"] for agent in self.agents()) == sorted(states), f"the states {states}")

    def made(self):
        return {path.stem for path in self.machine.project.glob("*.txt")}

    def heard(self, text):
        """How often the model's latest request for a turn holds this as a whole message of the person's."""
        request = next(request for request in reversed(self.model.requests) if request.get("tools"))
        said = [item["content"] for item in request["input"] if item.get("role") == "user"]
        return said.count([{"type": "input_text", "text": text}])

    def _settings(self):
        return (self.folder / "config.toml").read_text()


@pytest.fixture
def codex(machine):
    with ScriptedModel() as model:
        made = Codex(machine, model)
        yield made
        # The daemon and its updater outlive their terminal.
        for process in made.processes("app-server"):
            kill(process)


@pytest.fixture
def sent(monkeypatch, codex):
    """Checks each message that the test's follower sends against the schema which this Codex publishes."""
    messages, send = [], daemon.Daemon._send
    monkeypatch.setattr(daemon.Daemon, "_send", lambda self, message: messages.append(message) or send(self, message))
    yield messages
    schema = schema_of(codex, "ClientRequest")
    for message in messages:
        if "method" in message and "id" in message:
            conforms(message, schema)


def schema_of(codex, name):
    folder = codex.machine.home / "schemas"
    if not folder.exists():
        codex.machine.run(PROGRAM, "app-server", "generate-json-schema", "--experimental", "--out", folder)
    return json.loads((folder / f"{name}.json").read_text())


def conforms(message, schema):
    """The schema allows unknown fields, so a misspelt optional one is looked for apart."""
    (variant,) = (one for one in schema["oneOf"] if one["properties"]["method"]["enum"] == [message["method"]])
    validator = jsonschema.Draft7Validator(variant | {"definitions": schema["definitions"]})
    validator.validate(json.loads(json.dumps(message)))
    known = schema["definitions"][variant["properties"]["params"]["$ref"].rpartition("/")[2]]["properties"]
    assert set(message["params"]) <= set(known)


@contextmanager
def following(codex, monkeypatch):
    for name, value in codex.machine.environment.items():
        monkeypatch.setenv(name, value)
    with Following(codex.daemon().pid) as made:
        yield made, until(lambda: next(iter(made.reports), None), "the session")


def escalated(name, command=None):
    outside_sandbox = {"sandbox_permissions": "require_escalated", "justification": f"Make {name}"}
    return Call("exec_command", {"cmd": command or f"touch {name}.txt", **outside_sandbox})


def deny(machine, topic, reason):
    machine.answer(topic, "0")
    machine.desktop.type(f"{reason}\n")


def leaves(machine, topic):
    until(lambda: not machine.desktop.find(topic), f"the card about {topic!r} to leave", 10)


def allow_sleeping(codex):
    (codex.folder / "rules").mkdir()
    (codex.folder / "rules/default.rules").write_text('prefix_rule(pattern=["sleep"], decision="allow")\n')


def limit_the_rate(patch):
    patch.setattr(models._Handler, "do_POST", lambda handler: handler.send_error(429))


@pytest.mark.parametrize("names", [(), ("codex",)])
def test_the_daemons_prompts_are_in_the_window_and_the_terminal_at_once(machine, codex, names):
    one, two, three, four = map(escalated, ("one", "two", "three", "four"))
    # The first prompt is already open when the link starts.
    codex.next_calls(Call("exec_command", {"cmd": PATCH}), one, two, three, escalated("again", "touch three.txt"), four)
    codex.install(*names)
    assert "not trusted" in machine.run("popup-mcp", "doctor").stdout
    with codex.terminal() as terminal:
        assert "installed and trusted" in machine.run("popup-mcp", "doctor").stdout
        terminal.say("Go ahead")
        machine.answer("patched.txt", "1", "Return")
        terminal.shows("Would you like to run")
        machine.ready("Make one")
        assert machine.status()["waiting"] == 1
        machine.answer("Make one", "1", "Return")
        deny(machine, "Make two", "Use the other name")
        machine.answer("Make three", "2", "Return")
        machine.ready("Make four")
        terminal.shows("touch four.txt")
        terminal.press("y")
        leaves(machine, "Make four")
        codex.states_become("finished")
        assert codex.heard("Use the other name") == 1
    assert codex.made() == {"one", "patched", "three", "four"}
    assert (codex.folder / "rules/default.rules").read_text().count('["touch", "three.txt"]') == 1
    codex.states_become("ended")
    until(lambda: not machine.links(), "the link to end")


def test_the_daemon_brings_questions_and_mcp_calls(machine, codex):
    codex.install()
    toy = [str(real_hosts.MODULES.parents[2] / "tests/harness/toy_server.py"), str(machine.home / "toy.log")]
    with (codex.folder / "config.toml").open("a") as file:
        file.write(f"\n[mcp_servers.toy]\ncommand = {json.dumps(sys.executable)}\nargs = {json.dumps(toy)}\n")
        file.write('env = { TOY_TOKEN = "none" }\n')
    codex.next_calls(Call("drop", {"sql": "DROP one"}), Call("drop", {"sql": "DROP two"}))
    with codex.terminal() as terminal:
        terminal.say("Go ahead")
        machine.answer("drop (toy)", "2", "Return")
        codex.states_become("finished")
        assert (machine.home / "toy.log").read_text().count("drop") == 2
        codex.next_calls(Call("request_user_input", {"questions": [QUESTION]}))
        terminal.say("/plan Choose")
        terminal.shows("Which database?")
        machine.answer("Database", "2", "Return")
        until(lambda: len(codex.model.results) == 3, "the answer")
    for process in codex.processes("-S"):
        kill(process)
    assert json.loads(codex.model.results[2].text) == {"answers": {"db": {"answers": ["Postgres"]}}}


def test_the_state_follows_a_session_in_the_daemon(codex, monkeypatch, sent):
    allow_sleeping(codex)
    plan = [{"step": "Wait", "status": "completed"}, {"step": "Ship", "status": "pending"}]
    with codex.terminal() as terminal, following(codex, monkeypatch) as (link, session):
        assert terminal.process.pid in link.becomes(session, "finished", can_reply=True).terminal.pids
        codex.next_calls(escalated("a", "sleep 1"), Call("update_plan", {"plan": plan}), escalated("b", "sleep 100"))
        terminal.say("Go ahead")
        link.becomes(session, "working", activity=("running", "sleep 100"), instruction="Go ahead", progress=(1, 2))
        terminal.press("Escape")
        link.becomes(session, "stopped")
        with monkeypatch.context() as patch:
            limit_the_rate(patch)
            terminal.say("Try again")
            assert "429" in link.becomes(session, "failed").last_turn.error
        codex.next_calls()
        terminal.say("Once more")
        # Esc leaves the command running.
        link.becomes(session, "working", activity=("lingering", "sleep 100"))
        assert link.fate(link.stop(session)) == ("done", None)
        until(lambda: not codex.processes("sleep", "100"), "the command to end")
        link.becomes(session, "finished", said="All done.")
        terminal.say("/compact")
        until(lambda: len(link.turns) == 4, "the compaction")
        link.becomes(session, "finished", said="All done.")
        terminal.say("/rename Refunds")
        link.becomes(session, "finished", title="Refunds")
        terminal.say("/new")
        link.becomes(session, "ended")
        (newer,) = until(lambda: set(link.reports) - {session}, "the new session")
        kill(terminal.process.children()[0])
        link.becomes(newer, "ended")
    assert [turn.ending for turn in link.turns] == ["stopped", "failed", "finished", "finished"]
    # A subscription would keep the session alive.
    assert [message["method"] for message in sent if "subscribe" in str(message) or "resume" in str(message)][-1] == (
        "thread/unsubscribe"
    )


def test_replies_and_stop_through_the_daemon(codex, monkeypatch, sent):
    allow_sleeping(codex)
    with codex.terminal() as terminal, following(codex, monkeypatch) as (link, session):
        codex.next_calls(escalated("a", "sleep 3"))
        assert link.fate(link.reply(session, "!touch 第一.txt")) == ("done", None)
        link.becomes(session, "working", activity=("running", "sleep 3"))
        queued = link.reply(session, "Then the docs")
        assert link.is_queued(queued)
        assert link.fate(queued) == ("done", None)
        until(lambda: len(link.turns) == 2, "both turns")
        assert (codex.heard("!touch 第一.txt"), codex.heard("Then the docs"), codex.made()) == (1, 1, set())
        terminal.shows("Then the docs")

        codex.next_calls(escalated("b", "sleep 200"))
        link.reply(session, "Wait long")
        until(lambda: codex.processes("sleep", "200"), "the command")
        link.becomes(session, "working", activity=("running", "sleep 200"))
        queued = link.reply(session, "Never read")
        assert link.is_queued(queued)
        assert link.fate(link.stop(session)) == ("done", None)
        link.becomes(session, "stopped")
        until(lambda: not codex.processes("sleep", "200"), "the command to end")
        assert link.fate(queued) == ("refused", "interrupted")
        codex.next_calls()
        assert link.fate(link.reply(session, "Go on")) == ("done", None)
        link.becomes(session, "finished")
        assert stays(lambda: not codex.model.was_sent("Never read"), 1)
        assert link.fate(link.stop(session)) == ("refused", "no-turn")


@pytest.mark.parametrize("flags", [(), ("--no-daemon",)])
def test_a_reply_in_the_window_reaches_the_model_as_the_persons_message(machine, codex, flags):
    codex.install()
    with codex.terminal(*flags) as terminal:
        terminal.say("Refunds")
        until(lambda: machine.gui() and machine.status()["unread"] == 1, "the turn's end")
        machine.desktop.press("ctrl+alt+j")
        machine.ready("Refunds")
        machine.desktop.type("Write the docs\n")
        terminal.shows("Write the docs")
        until(lambda: codex.heard("Write the docs") == 1, "the model to get the reply")


def test_the_proxy_that_windows_needs_carries_a_reply(codex, monkeypatch):
    monkeypatch.setattr(daemon, "_open", daemon._open_proxy)
    with codex.terminal(), following(codex, monkeypatch) as (link, session):
        assert link.fate(link.reply(session, "Long " * 20_000)) == ("done", None)
        link.becomes(session, "finished", said="All done.")


def test_a_subagent_is_part_of_its_session(codex, monkeypatch, sent):
    allow_sleeping(codex)
    answer = codex.model.events_for

    def events_for(api, request):
        is_subagent = any(item.get("content") == [{"type": "input_text", "text": "Look"}] for item in request["input"])
        codex.model.script = [escalated("a", "sleep 200") if is_subagent else Call("spawn_agent", {"message": "Look"})]
        return answer(api, request)

    codex.model.events_for = events_for
    with codex.terminal() as terminal, following(codex, monkeypatch) as (link, session):
        terminal.say("Go ahead")
        until(lambda: codex.processes("sleep", "200"), "the subagent's command")
        until(lambda: link.reports[session].activity.verb == "background", "the session's own turn to end")
        assert link.fate(link.stop(session)) == ("done", None)
        until(lambda: link.turns and not codex.processes("sleep", "200"), "the subagent to end")
    assert (list(link.reports), link.turns[0].ending) == ([session], "stopped")


def test_two_terminals_in_one_folder_and_one_outside_the_daemon_are_told_apart(codex):
    codex.install()
    with codex.terminal() as first, codex.terminal() as second, codex.terminal("--no-daemon") as third:
        for terminal in first, second, third:
            terminal.say("One" if terminal is first else "Another")
            terminal.shows("All done.")
        codex.states_become("finished", "finished", "finished")
        kill(second.process.children()[0])
        codex.states_become("finished", "ended", "finished")
        assert [agent["title"] for agent in codex.agents() if agent["state"] == "ended"] == ["Another"]
        with codex.terminal():
            codex.states_become("finished", "ended", "finished", "finished")
        kill(codex.daemon())
        until(lambda: [agent["state"] for agent in codex.agents()].count("ended") == 3, "the daemon's session to end")


def test_a_turn_that_outlives_its_terminal_brings_its_prompt_back_when_resumed(machine, codex):
    codex.next_calls(escalated("one"))
    codex.install()
    with codex.terminal() as terminal:
        terminal.say("Go ahead")
        machine.ready("Make one")
        kill(terminal.process.children()[0])
        codex.states_become("ended")
    assert stays(machine.links, 7)
    with Terminal(machine, PROGRAM, "resume", "--last"):
        machine.answer("Make one", "1", "Return")
        codex.states_become("finished")
    assert codex.made() == {"one"}


def test_sessions_come_back_with_a_killed_daemon(machine, codex):
    codex.install()
    desk = Desk(machine)
    with codex.terminal() as first, codex.terminal() as second:
        terminals = {"Refunds": first, "Invoices": second}
        for title, terminal in terminals.items():
            terminal.say(title)
            until(lambda title=title: title in (each["title"] for each in desk.sessions()), "the session")
        codex.states_become("finished", "finished")
        kill(killed := codex.daemon())
        codex.states_become("ended", "ended")
        assert machine.run(PROGRAM, "app-server", "daemon", "start").returncode == 0
        until(lambda: all(each["pid"] != killed.pid for each in desk.sessions()), "the new daemon's link")
        for index, session in enumerate(desk.sessions()):
            desk.shows("finished", index, can_reply=True)
            desk.reply(text := f"Go on with {index}", index)
            terminals[session["title"]].shows(text)
            desk.shows("finished", index, instruction=text, fate="done")
            assert codex.heard(text) == 1
        assert (len(desk.sessions()), len(machine.links())) == (2, 1)
    until(lambda: not machine.links(), "the link to end")


def test_the_state_follows_a_session_outside_the_daemon(machine, codex, monkeypatch):
    codex.install()
    codex.next_calls(escalated("one", "sleep 100"))
    with codex.terminal("--no-daemon") as terminal:
        terminal.say("Go ahead")
        terminal.shows("Would you like to run")
        codex.states_become("waiting")
        assert not machine.desktop.find("Make one")
        terminal.press("y")
        codex.states_become("working")
        terminal.press("Escape")
        codex.states_become("stopped")
        with monkeypatch.context() as patch:
            limit_the_rate(patch)
            terminal.say("Try again")
            codex.states_become("failed")
        codex.next_calls()
        terminal.say("/new")
        terminal.say("Once more")
        codex.states_become("ended", "finished")
    codex.states_become("ended", "ended")


def test_a_named_codex_outside_the_daemon_has_its_prompts_in_the_window(machine, codex):
    one, two, three, four = map(escalated, ("one", "two", "three", "four"))
    codex.next_calls(one, two, Call("exec_command", {"cmd": PATCH}), three, four)
    codex.install("codex")
    with codex.terminal("--no-daemon") as terminal:
        terminal.say("Go ahead")
        machine.answer("Make one", "1", "Return")
        deny(machine, "Make two", "Use the other name")
        machine.answer("patched.txt", "1", "Return")
        machine.answer("Make three", "Escape")
        terminal.shows("Would you like to run")
        codex.states_become("waiting")
        terminal.press("y")
        machine.ready("Make four")
        terminal.press("Escape")
        leaves(machine, "Make four")
        codex.states_become("stopped")
    assert codex.made() == {"one", "patched", "three"}
    assert "Use the other name" in codex.model.results[1].text


def test_an_unattended_codex_never_waits_for_the_window(machine, codex):
    codex.next_calls(escalated("one"))
    codex.install("codex")
    done = machine.run(PROGRAM, "exec", "--dangerously-bypass-hook-trust", "--skip-git-repo-check", "Go")
    assert "All done." in done.stdout
    assert (codex.made(), machine.guis(), codex.agents()) == (set(), [], [])


def test_every_answer_to_every_prompt_fits_codexs_schema(machine, codex):
    ids = {"threadId": "s", "turnId": "t", "itemId": "c", "startedAtMs": 0}
    lasting = [
        "acceptForSession",
        {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": ["git", "push"]}},
        {"applyNetworkPolicyAmendment": {"network_policy_amendment": {"host": "example.org", "action": "allow"}}},
    ]
    network = {"networkApprovalContext": {"host": "example.org", "protocol": "https"}}
    form = {
        "serverName": "db",
        "mode": "form",
        "message": "Run?",
        "requestedSchema": {"type": "object", "properties": {}},
    }
    access = {"network": {"enabled": True}, "fileSystem": {"write": [str(machine.home)]}}
    asked = [
        *(
            ("item/commandExecution/requestApproval", {"availableDecisions": ["accept", always], **about})
            for always, about in zip(lasting, (network, {"command": "git push"}, network), strict=True)
        ),
        ("item/fileChange/requestApproval", {"grantRoot": str(machine.home)}),
        ("item/permissions/requestApproval", {"cwd": str(machine.project), "permissions": access}),
        (
            "mcpServer/elicitation/request",
            form | {"_meta": {"codex_approval_kind": "mcp_tool_call", "persist": ["session"]}},
        ),
        ("item/tool/requestUserInput", {"isBlocking": True, "questions": [QUESTION]}),
    ]
    item = {"changes": [{"path": "new.txt", "kind": {"type": "add"}, "diff": "hi\n"}]}
    requests = schema_of(codex, "ServerRequest")
    for method, params in asked:
        request = {"id": 1, "method": method, "params": ids | params}
        jsonschema.validate(request, requests)
        (variant,) = (one for one in requests["oneOf"] if one["properties"]["method"]["enum"] == [method])
        name = variant["properties"]["params"]["$ref"].rpartition("/")[2].removesuffix("Params")
        schema = schema_of(codex, f"{name}Response") | {"additionalProperties": False}
        prompt = approvals.prompt_for({"cwd": str(machine.project), "item": item, "request": request})
        if "questions" in params:
            results = [{"replies": [{"answers": ["SQLite"], "note": "For now"}]}]
        else:
            choices = TOOLS[prompt.kind].parse(prompt.arguments).choices
            assert ("always" in choices) == ("permissions" not in params)
            results = [{"decision": choice, "grants": [{"name": "git push"}]} for choice in choices]
        for result in results:
            jsonschema.validate(prompt.reply(result)["result"], schema)
