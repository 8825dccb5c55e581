"""Installs popup-mcp in Claude Code: the hooks and the tool permission in settings.json, and the mod."""

import json
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from popup_broker.hosts.claude_code.host import HOST, folder
from popup_broker.hosts.common import places
from popup_broker.install import entry, hook_commands, running
from popup_broker.install.editing import HostFile, Unusable
from popup_broker.install.hook_groups import WAITS_FOR_PERSON, Hooked, HookGroups
from popup_broker.install.parts import ListItem, OwnFile, Part, Problem, Script, Setup, syntax_problem
from popup_protocol.language import Translate
from popup_protocol.version import release_numbers

_FIRST_VERSION = "2.0.45"
# The first release of Claude Code that starts a hook without a shell if the hook has `args`.
_FIRST_WITH_ARGS = "2.1.139"
# The first release of Claude Code with which our mod was tested.
_FIRST_WITH_MOD = "2.1.358"
# This field tells Claude Code not to wait for the hook. Older releases ignore the field.
_ASYNC = {"async": True}
# The events that we only observe, each with the first release that supports it. An unsupported event makes Claude Code
# ignore its whole settings file.
_NEWS = {
    "SessionStart": _FIRST_VERSION,
    "UserPromptSubmit": _FIRST_VERSION,
    "PreToolUse": _FIRST_VERSION,
    "PostToolUse": _FIRST_VERSION,
    "PostToolUseFailure": "2.1.0",
    "Elicitation": "2.1.76",
    "ElicitationResult": "2.1.76",
    "TaskCreated": "2.1.84",
    "TaskCompleted": "2.1.84",
    "PreCompact": "2.1.76",
    "PostCompact": "2.1.76",
    "SubagentStop": _FIRST_VERSION,
    "Stop": _FIRST_VERSION,
    "StopFailure": "2.1.78",
    "Interrupt": _FIRST_WITH_MOD,
    "SessionEnd": _FIRST_VERSION,
}
_OWN_TOOLS = f"mcp__{entry.NAME}"
_MANIFEST = {
    "name": entry.NAME,
    "version": "1.0.0",
    "description": "Lists this session in popup-mcp's window, and takes your replies from there.",
    "author": {"name": entry.NAME},
}

# A cached function that returns the version of the installed Claude Code.
_Version = Callable[[], str | None]


def setup() -> Setup:
    version, mod = cache(installed_version), folder() / "skills" / entry.NAME
    parts = [
        _Hooks(folder() / "settings.json", version),
        _Manifest(mod / ".claude-plugin/plugin.json", _MANIFEST, version),
        _Manifest(mod / "hooks/hooks.json", {"description": entry.NAME, "modules": ["./register.js"]}, version),
        _Mod(mod / "hooks/register.js", version),
    ]
    return Setup(parts, _auto_mode, f"the hooks are installed, and a test event arrived. {_auto_mode(str)}")


def _auto_mode(tr: Translate) -> str:
    return tr("In its auto mode, Claude Code settles most permissions by itself, so few of them reach the window.")


def leave_for_tools() -> Part:
    """Return the rule that allows popup-mcp's tools, so that Claude Code needs no permission to ask a question."""
    return ListItem(folder() / "settings.json", ("permissions", "allow"), _OWN_TOOLS)


def installed_version() -> str | None:
    return running.version_of(_program(), "{} (Claude Code)")


def _program() -> str | None:
    return shutil.which("claude") or shutil.which("claude", path=Path.home() / ".local/bin")


def _takes_mod(version: str | None) -> bool:
    """Whether to install the mod. An unknown version gets it too, because old releases just ignore a mod."""
    return version is None or release_numbers(version) >= release_numbers(_FIRST_WITH_MOD)


class _Manifest(OwnFile):
    def __init__(self, path: Path, fields: object, version: _Version) -> None:
        super().__init__(path, mark=f'"{entry.NAME}"')
        self._fields, self._version = fields, version

    def content(self, file: HostFile) -> str:
        return f"{json.dumps(self._fields, indent=2)}\n"

    def add(self, file: HostFile) -> None:
        (super().add if _takes_mod(self._version()) else self.remove)(file)


class _Mod(Script):
    def __init__(self, path: Path, version: _Version) -> None:
        super().__init__(path, HOST.name, Path(__file__).with_name("mod.js"))
        self._version = version

    def add(self, file: HostFile) -> None:
        (super().add if _takes_mod(self._version()) else self.remove)(file)

    def trial(self, file: HostFile) -> str:
        if not self.is_installed(file):
            return ""
        if (program := _program()) is None:
            return super().trial(file)
        # Have Claude Code load the mod and exit. Use an empty config, so the user's hooks and servers do not run.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
            command = [program, "--init-only", "--setting-sources", "user", "--strict-mcp-config"]
            variables = {"CLAUDE_CONFIG_DIR": empty, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
            return running.trial([*command, "--plugin-dir", str(self.path.parents[1])], variables)

    def trial_fix(self) -> str:
        return "If your organisation forbids mods, the hooks still list its sessions, and you reply in the terminal."

    def tidy(self) -> None:
        # Remove the files that Claude Code generates in a mod's folder when it loads the mod.
        mod = self.path.parents[1]
        shutil.rmtree(mod / ".claude-plugin/types", ignore_errors=True)
        for remove in (partial((mod / "tsconfig.json").unlink, missing_ok=True), (mod / ".claude-plugin").rmdir):
            with suppress(OSError):
                remove()
        super().tidy()


class _Hooks(HookGroups):
    def __init__(self, path: Path, version: _Version) -> None:
        super().__init__(path, HOST.name)
        self._version = version

    def events(self) -> list[Hooked]:
        version = self._version() or _FIRST_VERSION
        if release_numbers(version) < release_numbers(_FIRST_VERSION):
            raise Unusable(f"Claude Code {version} has no hook for prompts, so upgrade it to {_FIRST_VERSION} or later")
        known = [event for event, since in _NEWS.items() if release_numbers(since) <= release_numbers(version)]
        return [Hooked("PermissionRequest", fields=WAITS_FOR_PERSON), *(Hooked(one, fields=_ASYNC) for one in known)]

    def launch_fields(self, flags: Sequence[str]) -> dict[str, object]:
        if not places.on_windows():
            return {"command": hook_commands.for_sh(self.host, flags)}
        # Prefer `args`, because on Windows a command line runs in Git Bash if present, and otherwise in PowerShell. If
        # the version is unknown and Git Bash is missing, assume a recent release, as older ones require Git Bash.
        version = self._version() or (_FIRST_VERSION if _git_bash() else _FIRST_WITH_ARGS)
        if release_numbers(version) < release_numbers(_FIRST_WITH_ARGS):
            write = hook_commands.for_sh if _git_bash() else hook_commands.for_powershell
            return {"command": write(self.host, flags)}
        words = [entry.own_path(), "hook", self.host, *flags]
        if entry.own_variables():
            # Wrap the command in PowerShell, because only a shell can set environment variables for a hook.
            words = [*hook_commands.powershell(), hook_commands.for_powershell(self.host, flags)]
        return {"command": words[0], "args": words[1:]}

    def shell(self) -> list[str]:
        bash = _git_bash() if places.on_windows() else None
        return [str(bash), "-c"] if bash else super().shell()

    def why_skipped(self, file: HostFile) -> Problem | None:
        if file.get(["disableAllHooks"]):
            return Problem("its hooks are switched off", "Remove disableAllHooks from that file.")
        return syntax_problem(file, "strict") or _ungrouped_hook(file)


def _ungrouped_hook(file: HostFile) -> Problem | None:
    events = file.get(["hooks"])
    for event, groups in events.items() if isinstance(events, dict) else ():
        if not isinstance(groups, list) or not all(map(_is_group, groups)):
            return Problem(
                f"a {event} hook is outside its group, which can make the host skip the whole file",
                f'Write it as "{event}": [{{"hooks": [THE HOOK]}}].',
            )
    return None


def _is_group(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("hooks"), list)


def _git_bash() -> Path | None:
    git = shutil.which("git")
    candidates = [
        places.variable("CLAUDE_CODE_GIT_BASH_PATH"),
        Path(git).parent.parent / "bin/bash.exe" if git else None,
    ]
    return next((path for path in candidates if path and path.exists()), None)
