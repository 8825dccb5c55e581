"""Today's programs beside the released ones, and a GUI whose own files are replaced."""

import json
import os
import re
import shutil
from importlib.util import cache_from_source
from pathlib import Path

import pytest

from scripts.review_scene import DIFF
from tests.harness import host_events as events
from tests.harness.chat import ScriptedChat
from tests.harness.machine import is_alive
from tests.harness.released import ROOT, released_environment
from tests.harness.waiting import until


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return released_environment(tmp_path_factory.mktemp("released"))


# Plays opencode: gives the installed plugin a permission and then a turn's end, and prints what the plugin posts.
OPENCODE = """
const { PopupMcp } = await import(process.argv[1]);
const said = [{ info: {}, parts: [{ type: "text", text: "Charts are in" }] }];
const session = { get: async () => ({ data: { title: "Charts" } }), messages: async () => ({ data: said }) };
const post = ({ body }) => {
  console.log(JSON.stringify(body));
  plugin.event({ event: { type: "session.idle", properties: { sessionID: "charts" } } });
};
const plugin = await PopupMcp({ client: { session, _client: { post } }, directory: process.cwd() });
const properties = { id: "1", sessionID: "charts", permission: "bash", metadata: { command: "make charts" } };
plugin.event({ event: { type: "permission.asked", properties } });
process.stdin.resume();
"""


def test_an_upgrade_in_the_middle_of_a_days_work_loses_nothing(machine, released):
    def old(*arguments, **options):
        done = machine.run("popup-mcp", *arguments, environment=released, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def installed_hook(event, environment=None):
        hooks = json.loads((machine.home / ".claude/settings.json").read_text())["hooks"]
        command = hooks[event["hook_event_name"]][0]["hooks"][0]["command"]
        (file := machine.home / "event.json").write_text(json.dumps(event))
        with file.open() as given:
            return machine.start("/bin/sh", "-c", command, stdin=given, environment=environment)

    def states():
        rows = map(json.loads, machine.run("popup-mcp", "agents", "--json").stdout.splitlines())
        return {row["host"]: row["state"] for row in rows if row["state"] != "ended"}

    machine.environment["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    desktop, review = machine.desktop, {"topic": "Retries", "content": DIFF}
    with ScriptedChat() as chat:
        machine.settings(chat.settings())
        old("assistant", "key", stdin="sk-kept-0123456789")
        # The released assistant needs a library that is no longer installed, so its conversation is a sample.
        (conversation := machine.state / "data/sessions/main.jsonl").parent.mkdir(parents=True)
        shutil.copy(ROOT / "tests/unit/released/0.2/assistant.jsonl", conversation)
        old("install", "--prompts", "claude-code", "opencode")
        token = json.loads(old("pair", "box", "--json"))["token"]
        old("dnd", "30")
        old("notify", "The backup is done")
        events.reply_of(installed_hook(events.claude("Stop", last_assistant_message="Shipped"), released))
        until(lambda: len(list(machine.state.glob("data/unread/*.json"))) == 2, "both unread rows")
        # This GUI would show the notice as a toast once do not disturb ends, and then count it as read.
        machine.run("popup-mcp-gui", "--quit", environment=released)
        old("dnd", "off")
        old_call = machine.agent(environment=released, sdk=False).call("request-review", review)
        machine.answer("Retries", "c")
        desktop.type("half")
        until(lambda: '"half"' in machine.read("data/drafts.jsonl"), "the draft to be saved")
        old_gui = machine.gui()

        # From here on the same commands run today's programs.
        assert (machine.status()["unread"], is_alive(old_gui)) == (2, False)
        assert "Restart the agent" in old_call.failure()["errorMessage"]
        call = machine.agent(sdk=False).call("request-review", review)
        until(lambda: machine.status()["waiting"], "the review to find its draft")
        machine.ready("Retries")
        desktop.type(" done\n2\n")
        assert [comment["text"] for comment in call.result()["comments"]] == ["half done"]

        assert machine.run("popup-mcp", "assistant", "ask", "And now?").returncode == 0
        assert chat.keys == ["Bearer sk-kept-0123456789"]
        assert "It is blue." in json.dumps(chat.requests[-1])
    assert "Shipped" in machine.run("popup-mcp", "history").stdout

    paired = machine.start("popup-mcp", "confirm", "Go?", "--topic=Far", environment={"POPUP_MCP_CONNECT": token})
    machine.answer("Far", "1", "Return")
    assert paired.wait(20) == 0

    hook = installed_hook(events.claude_command(session="later"))
    machine.answer("Run the migration", "1", "Return")
    assert events.decision_of(hook) == {"behavior": "allow"}
    plugin = shutil.copy(machine.home / ".config/opencode/plugins/popup-mcp.js", machine.home / "plugin.mjs")
    opencode = machine.start(shutil.which("node"), "--input-type=module", "-e", OPENCODE, plugin)
    machine.answer("make charts", "1", "Return")
    assert json.loads(opencode.stdout.readline()) == {"reply": "once"}
    until(lambda: states().get("opencode") == "finished", "opencode's turn to end")

    fixes = set(re.findall(r"Fix: Run `popup-mcp (install .*?)`", machine.run("popup-mcp", "doctor").stdout))
    assert {"install --prompts claude-code", "install --prompts opencode"} <= fixes
    machine.run("popup-mcp", "install")
    assert "out of date" not in machine.run("popup-mcp", "doctor").stdout


def test_a_released_desktop_refuses_a_paired_machine_and_makes_way_for_a_gui_started_by_hand(machine, released):
    token = json.loads(machine.run("popup-mcp", "pair", "box", "--json", environment=released).stdout)["token"]
    old_gui = machine.gui()
    refused = machine.run("popup-mcp", "confirm", "Newer", environment={"POPUP_MCP_CONNECT": token})
    assert (refused.returncode, "Upgrade it there" in refused.stderr) == (2, True)
    machine.start_gui()
    until(lambda: machine.gui() not in (None, old_gui), "the handover")
    assert machine.run("popup-mcp", "status", environment={"POPUP_MCP_CONNECT": token}).returncode == 0


def test_a_gui_that_has_outlived_its_installation_makes_way(machine, tmp_path):
    installed = tmp_path / "installed"
    for part in ("gui", "protocol"):
        shutil.copytree(ROOT / part, installed, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    old_gui = machine.start_gui({"PYTHONPATH": os.fspath(installed)})
    # Soon after its start it has loaded even the code that it has not needed, so an upgrade cannot mix in new code.
    # Only the phone's code waits until the phone is turned on.
    windows = [path for path in installed.glob("popup_gui/windows/**/*.py") if path.parent.name != "phone"]
    late = [*windows, installed / "popup_protocol/text/markdown.py"]
    until(lambda: all(Path(cache_from_source(path)).exists() for path in late), "it to finish starting")
    shutil.rmtree(installed)
    call = machine.agent(sdk=False).confirm("After", details="Some *Markdown*.")
    machine.answer("After", "1", "Return")
    assert (call.result(), is_alive(old_gui)) == ({"confirmed": True}, False)
