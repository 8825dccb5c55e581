"""The main job: a real host asks while its user is typing a command."""

import subprocess
import time

from tests.harness.memory import QUESTION
from tests.harness.models import Call, ScriptedModel
from tests.harness.real_hosts import claude_code
from tests.harness.waiting import until


def test_a_question_from_claude_code_waits_for_the_summon_key_while_a_command_is_typed(machine, desktop):
    assert machine.run("popup-mcp", "install", "claude-code").returncode == 0
    typed, command = machine.home / "typed", "echo"
    xterm, terminal = desktop.terminal(typed)
    with ScriptedModel(Call("ask-user-question", QUESTION)) as model:
        arguments = "-p", "Ask.", "--allowedTools", "mcp__popup-mcp"
        desktop.type(command)
        # Claude Code begins a turn without the servers that are slow to start, as all are on a busy machine.
        patient = dict.fromkeys(("CLAUDE_CODE_MCP_STARTUP_WAIT_MS", "MCP_CONNECT_TIMEOUT_MS"), "60000")
        claude = machine.start(*claude_code(machine, model), *arguments, environment=patient, stdin=subprocess.DEVNULL)
        while not desktop.find("Storage"):
            assert claude.poll() is None, claude.communicate()
            desktop.type(" 2")
            command += " 2"
            time.sleep(0.2)
        desktop.type(" 1")
        time.sleep(0.8)  # The typist reads the command over.
        desktop.press("Return")
        until(lambda: typed.read_text() == f"{command} 1\n", "the whole command")
        assert (desktop.active(), machine.keyboard(), model.results) == (terminal, "unreached", [])

        desktop.press("ctrl+alt+j")
        until(machine.keyboard_is_live, "the summons")
        desktop.press("2", "Return")
        claude.communicate(timeout=60)
    assert "Database? → SQLite" in model.results[0].text
    xterm.terminate()
