"""The hosts' own prompts, as scenes for scripts/screenshots.py."""

import os

from tests.harness import host_events as events
from tests.harness.host_events import reply_of, start_hook

CHARGE = "from .gateway import gateway\n\nTIMEOUT = 5\n\n\ndef charge(order):\n    return gateway.post(order)\n"
RETRY = """for delay in (1, 2, 4):
        try:
            return gateway.post(order)
        except Busy:
            sleep(delay)"""
PLAN = "# Retry failed charges\n\n## Steps\n\n1. Add an idempotency key.\n2. Retry three times.\n3. Test it.\n"


def prompts(machine, language):
    desktop, folder = machine.desktop, machine.project
    (folder / "charge.py").write_text(CHARGE)

    def asks(tool, given, *suggestions, **fields):
        return events.claude("PermissionRequest", tool, given, folder, permission_suggestions=suggestions, **fields)

    edit = {"file_path": str(folder / "charge.py"), "old_string": "return gateway.post(order)", "new_string": RETRY}
    access = {"type": "addDirectories", "directories": [str(folder)], "destination": "session"}
    issue = {"title": "Refunds fail", "body": "Since Monday.\nSee the log.", "labels": ["bug"]}
    long = {"command": "".join(f"echo step {n}\n" for n in range(80)) + "rm -r build", "timeout": 600000}
    force = {"command": "git fetch &&\n  git push --force origin release", "description": "Tidy the release branch"}
    broad = events.RULES | {"rules": [{"toolName": "Bash", "ruleContent": "git push *"}]}
    heredoc = {"command": "cat > notes.md <<'EOF'\n" + "Never run rm -rf on the server.\n" * 8 + "EOF"}
    migrate = "执行迁移" if language == "zh" else "Run the migration"
    for name, topic, event, keys in (
        ("permission", migrate, asks("Bash", events.MIGRATION | {"description": migrate}, events.RULES), ["1"]),
        ("permission-edit", "charge.py", asks("Edit", edit, events.ACCEPT_EDITS), []),
        ("permission-danger", "Tidy the release", asks("Bash", force, broad, events.ACCEPT_EDITS), ["Return"]),
        ("permission-heredoc", "notes.md", asks("Bash", heredoc), ["1"]),
        ("permission-tool", "create_issue", asks("mcp__tracker__create_issue", issue, agent_id="1"), ["0", "n", "o"]),
        ("permission-long", "echo step", asks("Bash", long, access, events.ACCEPT_EDITS), ["2"]),
        ("permission-rule", "Tidy the release", asks("Bash", force, broad), ["e"]),
        ("host-plan", "Retry failed", asks("ExitPlanMode", {"plan": PLAN}, transcript_path=os.devnull), ["m"]),
        ("host-question", "Queue", asks("AskUserQuestion", {"questions": [events.QUEUE]}), ["Escape"]),
    ):
        hook = start_hook(machine, "claude-code", event)
        window = machine.ready(topic)
        desktop.press(*keys)
        yield name, window
        desktop.press(*["BackSpace"] * 2)
        hook.terminate()
        reply_of(hook)
        if name == "permission-rule":
            # An edited rule stays on screen after its prompt has gone.
            machine.answer(topic, "Escape", "Escape")
