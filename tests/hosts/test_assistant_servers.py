"""The assistant with two of the MCP project's own servers, from npm."""

import json

from tests.harness.chat import ScriptedChat
from tests.harness.real_hosts import MODULES
from tests.processes.test_assistant import Window


def server(name, *arguments):
    script = MODULES / f"@modelcontextprotocol/server-{name}/dist/index.js"
    arguments = json.dumps([str(script), *map(str, arguments)])
    return f'[assistant.servers.{name}]\ncommand = "node"\nargs = {arguments}\ntrusted = true\n'


def test_real_servers_are_discovered_graded_and_report_progress(machine):
    note = machine.project / "note.txt"
    note.write_text("old words")
    reads = [
        ("filesystem__read_text_file", {"path": str(note)}),
        ("filesystem__read_text_file", {"path": 1}),
        ("everything__trigger-long-running-operation", {"duration": 1, "steps": 4}),
    ]
    with ScriptedChat(reads, [("filesystem__write_file", {"path": str(note), "content": "new"})]) as chat:
        machine.settings(chat.settings(server("filesystem", machine.project) + server("everything")))
        window = Window(machine)
        window.begin()
        card = window.wait_for(state="asking")
        assert (card["tool"], card["risk"], note.read_text()) == ("write_file", "destructive", "old words")
        assert chat.results()[0] == "old words" and chat.results()[1].startswith("Invalid arguments: path")
        assert any(event.get("progress") == 0.5 for event in window.events)
        window.send(type="decide", call=card["id"], run=True)
        assert window.finish() == [] and note.read_text() == "new"
