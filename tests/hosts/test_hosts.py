"""`popup-mcp install` into a scratch home, and then a real host."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.harness.memory import QUESTION

MODULES = Path(__file__).parents[2] / ".tools/hosts/node_modules"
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


def test_codex(machine):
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


class ScriptedModel(BaseHTTPRequestHandler):
    """Calls the tool, and then says whatever the tool returned."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        blocks = [
            block
            for message in request["messages"]
            if isinstance(message["content"], list)
            for block in message["content"]
        ]
        results = [block["content"] for block in blocks if block["type"] == "tool_result"]
        tools = [tool["name"] for tool in request.get("tools", ()) if tool["name"].endswith("ask-user-question")]
        calls = tools and not results
        block = (
            {"type": "tool_use", "id": "call", "name": tools[0], "input": {}} if calls else {"type": "text", "text": ""}
        )
        delta = {"type": "input_json_delta", "partial_json": json.dumps(QUESTION)}
        usage = {"input_tokens": 1, "output_tokens": 1}
        events = {
            "message_start": {"message": {"id": "m", "role": "assistant", "model": "m", "content": [], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {
                "index": 0,
                "delta": delta if calls else {"type": "text_delta", "text": str(results)},
            },
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage},
            "message_stop": {},
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, event in events.items():
            self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name, **event})}\n\n".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_claude_code(machine, model):
    install(machine, "claude-code")
    scripted = {
        "ANTHROPIC_BASE_URL": model,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    program = next(MODULES.glob("@anthropic-ai/claude-code-linux-*/claude"))
    claude = machine.start(
        program, "-p", "Ask.", "--allowedTools", "mcp__popup-mcp", environment=scripted, stdin=subprocess.DEVNULL
    )
    machine.answer("Storage", "2", "Return")
    assert "Database? → SQLite" in claude.communicate(timeout=60)[0]
    assert "ANTHROPIC_API_KEY" not in machine.gui().environ()
    assert '"host":"Claude Code"' in machine.read("data/history.jsonl")


def test_gemini_cli_shakes_hands(machine):
    install(machine, "gemini")
    listed = machine.run(MODULES / ".bin/gemini", "mcp", "list", environment={"GEMINI_CLI_TRUST_WORKSPACE": "true"})
    assert [
        line for line in (listed.stdout + listed.stderr).splitlines() if "popup-mcp" in line and "- Connected" in line
    ]
