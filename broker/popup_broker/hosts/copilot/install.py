"""Installs popup-mcp's hooks and extension in Copilot CLI. The hooks go in a file that only popup-mcp uses."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from popup_broker.hosts.common import places
from popup_broker.hosts.copilot.host import HOST, folder
from popup_broker.install import hook_commands, running
from popup_broker.install.editing import HostFile
from popup_broker.install.parts import OwnFile, Script, Setup
from popup_protocol.language import Translate
from popup_protocol.version import release_numbers

_HERE = Path(__file__).parent
# The oldest Node.js release in which trial.mjs can replace Copilot's SDK with a stub.
_OLDEST_NODE = "20.6.0"
_EVENTS = ("notification", "errorOccurred", "agentStop", "userPromptSubmitted", "sessionEnd")
_WRITERS: dict[str, Callable[[str, list[str]], str]] = {
    "bash": hook_commands.for_sh,
    "powershell": hook_commands.for_powershell,
}


def setup() -> Setup:
    hooks = _Hooks(folder() / "hooks/popup-mcp.json", mark=f"hook {HOST.name}")
    extension = _Extension(folder() / "extensions/popup-mcp/extension.mjs", HOST.name, _HERE / "extension.mjs")
    return Setup([hooks, extension], _advice)


def _advice(tr: Translate) -> str:
    return tr(
        "To answer Copilot CLI, reply to it and stop it from the window, start it with `copilot --experimental`, "
        "and allow the extension when it asks."
    )


class _Extension(Script):
    def trial(self, file: HostFile) -> str:
        # Test with the system's Node.js, because the one built into Copilot cannot be run separately.
        node = shutil.which("node")
        if node is None or release_numbers(running.version_of(node, "v{}") or "0") < release_numbers(_OLDEST_NODE):
            return super().trial(file)
        return running.trial([node, "--no-warnings", str(_HERE / "trial.mjs"), str(self.path)])


class _Hooks(OwnFile):
    def content(self, file: HostFile) -> str:
        hooks = {
            event: [{"type": "command", **{shell: _line(file, event, shell) for shell in _WRITERS}, "timeoutSec": 10}]
            for event in _EVENTS
        }
        return json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"

    def trial(self, file: HostFile) -> str:
        lines = {_line(file, event, "powershell" if places.on_windows() else "bash") for event in _EVENTS}
        return next(filter(None, (running.trial([*hook_commands.shell("bash"), line]) for line in lines)), "")


def _line(file: HostFile, event: str, shell: str) -> str:
    """Return the event's hook command for this shell. Keep any existing flags, or a command that the user wrote."""
    old = str(file.get(("hooks", event, 0, shell)) or "")
    flags = hook_commands.flags_in(old, HOST.name)
    return old if old and flags is None else _WRITERS[shell](HOST.name, flags or [])
