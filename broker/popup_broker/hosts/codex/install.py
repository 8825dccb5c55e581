"""Installs popup-mcp's hooks in Codex's hooks.json. Codex silently skips them until the user has trusted them."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from popup_broker.hosts.codex import server
from popup_broker.hosts.codex.host import HOST, folder
from popup_broker.install import hook_commands
from popup_broker.install.editing import HostFile
from popup_broker.install.hook_groups import WAITS_FOR_PERSON, Hooked, HookGroups
from popup_broker.install.parts import Problem, Setup, syntax_problem
from popup_protocol.language import Translate

# The events that we observe. Keep this list stable, because any change makes Codex ask the user for trust again.
# `SessionEnd` is left out, because Codex always waits for that event's hook.
_EVENTS = (
    "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Interrupt",
    "PreCompact", "PostCompact", "SubagentStart", "SubagentStop",
)  # fmt: skip
_FOLLOWED = [Hooked(event, fields={"async": True}) for event in _EVENTS]
_NOTICES_PROMPTS = Hooked("PermissionRequest", fields={"async": True}, only_follows=True)
_TAKES_PROMPTS = Hooked(
    "PermissionRequest", fields={"async": False, **WAITS_FOR_PERSON, "statusMessage": "Answer in the popup-mcp window"}
)


def setup() -> Setup:
    path = folder() / "hooks.json"
    return Setup(
        [_Hooks(path, HOST.name, (_NOTICES_PROMPTS, *_FOLLOWED))],
        advice=lambda tr: f"{_trust_step(tr)}\n{_naming(tr)}",
        when_working="the hooks are installed and trusted, and a test event arrived",
        when_named=Setup([_Hooks(path, HOST.name, (_TAKES_PROMPTS, *_FOLLOWED))], _trust_step),
    )


def _trust_step(tr: Translate) -> str:
    return tr("Codex runs no hook until you trust it: start Codex, and accept them under “Hooks need review”.")


def _naming(tr: Translate) -> str:
    return tr(
        "A Codex outside its daemon, as with `--no-daemon` or `-c`, keeps its prompts in the terminal. To move those "
        "to the window, which hides them there and comes before its automatic review, run "
        "`popup-mcp install --prompts codex`."
    )


class _Hooks(HookGroups):
    def add(self, file: HostFile) -> None:
        # If the user once ran `install --prompts codex`, keep sending permission prompts to the window.
        hooks = [file.get(place) for place in self.places(file) if place[1] == "PermissionRequest"]
        is_named = any(not hook.get("async") for hook in hooks)
        for place in self.places(file):
            group = file.get(place[:3])
            # Remove the matcher that release 0.2.0 wrote, which limited the hook to one tool.
            if group.get("matcher") == "request_user_input" and len(group["hooks"]) == 1:
                file.remove((*place[:3], "matcher"))
        HookGroups(self.path, self.host, (_TAKES_PROMPTS, *_FOLLOWED) if is_named else self.events()).add(file)

    def shell(self) -> list[str]:
        return hook_commands.shell(os.environ.get("SHELL") or "sh")

    def why_skipped(self, file: HostFile) -> Problem | None:
        return syntax_problem(file, "strict")

    def problem(self, file: HostFile) -> Problem | None:
        untrusted = Problem("the hooks are installed, but not trusted yet", _trust_step(str))
        return None if self._are_trusted(file) else untrusted

    def _are_trusted(self, file: HostFile) -> bool:
        keys = [
            f"{file.path}:{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:{group}:{position}"
            for _, event, group, _, position in self.places(file)
        ]
        # Ask Codex first, because its config file does not show whether a hook has changed since it was trusted.
        if (statuses := _ask_codex()) is not None:
            return all(statuses.get(key) == "trusted" for key in keys)
        config = HostFile(folder() / "config.toml")
        return all(config.get(("hooks", "state", key, "trusted_hash")) for key in keys)


def _ask_codex() -> dict[str, str] | None:
    """Ask Codex whether the user has trusted each hook. Return None if Codex cannot be asked."""
    if (program := shutil.which("codex")) is None:
        return None
    answer = server.call_once(program, "hooks/list", cwds=[str(Path.home())])
    with suppress(LookupError, TypeError):
        return answer and {hook["key"]: hook["trustStatus"] for one in answer.result["data"] for hook in one["hooks"]}
    return None
