"""Installs popup-mcp's hooks in Gemini CLI's settings.json."""

from popup_broker.hosts.gemini.host import HOST, settings_file
from popup_broker.install import hook_commands
from popup_broker.install.editing import HostFile
from popup_broker.install.hook_groups import Hooked, HookGroups
from popup_broker.install.parts import Problem, Setup, syntax_problem

_HOOKS = (
    *map(Hooked, ("Notification", "SessionStart", "BeforeAgent", "BeforeTool", "AfterAgent", "SessionEnd")),
    # Run no hook after read-only tools, because each hook delays Gemini CLI. Those tools finish quickly, and the
    # transcript records their end.
    Hooked("AfterTool", matcher="^(?!read_|list_directory|glob|grep_search)"),
)


def setup() -> Setup:
    return Setup([_Hooks(settings_file(), HOST.name, _HOOKS)])


class _Hooks(HookGroups):
    def shell(self) -> list[str]:
        return hook_commands.shell("bash")

    def why_skipped(self, file: HostFile) -> Problem | None:
        if file.get(["hooksConfig", "enabled"]) is False:
            return Problem("its hooks are switched off", "Set hooksConfig.enabled to true in that file.")
        return syntax_problem(file, "comments")
