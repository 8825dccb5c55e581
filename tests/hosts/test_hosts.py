"""`popup-mcp install` into a scratch home, and then a real host."""

import base64
import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.harness import real_hosts
from tests.harness.models import Call, ScriptedModel
from tests.harness.real_hosts import MODULES
from tests.harness.waiting import until

# Gemini CLI checks arguments against the published schema, in which an option is an object.
OPTIONS = [{"label": "PostgreSQL"}, {"label": "SQLite"}]
QUESTION = {"topic": "Storage", "questions": [{"question": "Database?", "options": OPTIONS}]}
ANSWERS = {"answers": ["Database? → SQLite"]}
TYPESCRIPT_CLIENT = """
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
const [entry, args] = process.argv.slice(1).map((text) => JSON.parse(text));
const client = new Client({ name: "claude-ai", version: "1" });
await client.connect(new StdioClientTransport(entry));
await client.listTools();
console.log(JSON.stringify(await client.callTool({ name: "ask-user-question", arguments: args })));
await client.close();
"""


def install(machine, host):
    assert machine.run("popup-mcp", "install", host).returncode == 0


def test_the_typescript_sdk_which_strips_the_display(machine):
    install(machine, "claude-desktop")
    entry = json.loads((machine.home / ".config/Claude/claude_desktop_config.json").read_text())["mcpServers"][
        "popup-mcp"
    ]
    arguments = ["node", "--input-type=module", "-e", TYPESCRIPT_CLIENT, json.dumps(entry), json.dumps(QUESTION)]
    client = machine.start("/usr/bin/env", "-C", MODULES.parent, *arguments)
    machine.answer("Storage", "2", "Return")
    assert json.loads(client.communicate(timeout=30)[0])["structuredContent"] == ANSWERS


def test_codex_accepts_an_entry_that_had_a_url_and_keeps_structured_results(machine):
    (machine.home / ".codex").mkdir()
    older = (
        '[mcp_servers.popup-mcp]\nurl = "http://127.0.0.1:1"\nbearer_token_env_var = "T"\nhttp_headers = {A = "b"}\n'
    )
    (machine.home / ".codex/config.toml").write_text(older)
    install(machine, "codex")
    (listed,) = json.loads(machine.run(MODULES / ".bin/codex", "mcp", "list", "--json").stdout)
    assert listed["tool_timeout_sec"] == 2_147_000
    codex = machine.start(MODULES / ".bin/codex", "app-server", stderr=subprocess.DEVNULL)

    def send(method, params, **number):
        print(json.dumps({"method": method, "params": params, **number}), file=codex.stdin, flush=True)

    def reply(number):
        return next(message for message in map(json.loads, codex.stdout) if message.get("id") == number)["result"]

    send("initialize", {"clientInfo": {"name": "test", "version": "1"}}, id=1)
    reply(1)
    send("initialized", {})
    send("thread/start", {}, id=2)
    call = {
        "threadId": reply(2)["thread"]["id"],
        "server": "popup-mcp",
        "tool": "ask-user-question",
        "arguments": QUESTION,
    }
    send("mcpServer/tool/call", call, id=3)
    machine.answer("Storage", "2", "Return")
    assert reply(3)["structuredContent"] == ANSWERS
    codex.communicate(timeout=30)
    assert '"host":"Codex"' in machine.read("data/history.jsonl")


# The name for `install` → the name in the window, how to start it, and its arguments for one unattended turn.
HOSTS = {
    "claude-code": ("Claude Code", real_hosts.claude_code, ["-p", "Ask.", "--allowedTools", "mcp__popup-mcp"]),
    "codex": ("Codex", real_hosts.codex, ["exec", "--skip-git-repo-check", "Ask."]),
    "gemini": ("Gemini CLI", real_hosts.gemini, ["--yolo", "-p", "Ask."]),
    "opencode": ("opencode", real_hosts.opencode, ["run", "Ask."]),
    "copilot": ("Copilot CLI", real_hosts.copilot, ["-p", "Ask.", "--allow-all-tools"]),
}


def start_turn(machine, model, host):
    _, command, arguments = HOSTS[host]
    process = machine.start(*command(machine, model), *arguments, stdin=subprocess.DEVNULL)
    until(lambda: machine.gui() or process.poll() is not None, "the host to call the tool", 90)
    assert process.poll() is None, process.communicate()
    return process


@pytest.mark.timeout(180)
@pytest.mark.parametrize("host", HOSTS)
def test_an_answer_and_its_screenshot_reach_the_model(machine, desktop, host):
    picture = subprocess.run(["convert", "-size", "60x40", "xc:red", "png:-"], capture_output=True, check=True).stdout
    desktop.copy(picture, "image/png")
    install(machine, host)
    with ScriptedModel(Call("ask-user-question", QUESTION)) as model:
        process = start_turn(machine, model, host)
        machine.answer("Storage", "2", "ctrl+v")
        until(lambda: list(machine.state.glob("cache/**/screenshot-*")), "the screenshot to be attached")
        machine.answer("Storage", "Return")
        assert model.last_words in process.communicate(timeout=60)[0]
    (result,) = model.results
    assert "Database? → SQLite" in result.text
    (path,) = re.findall(r'"(/[^"]+screenshot-[^"]+)"', result.text)[:1]
    attached = Path(path).read_bytes()
    assert attached.startswith(b"\x89PNG")
    # Copilot CLI takes the image block, but passes only the text on to a provider of the person's own.
    if host != "copilot":
        assert [base64.b64decode(data) for data in model.pictures()] == [attached]
    assert not [name for name in machine.gui().environ() if name.endswith("_KEY")]
    assert f'"host":"{HOSTS[host][0]}"' in machine.read("data/history.jsonl")
