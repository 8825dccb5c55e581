"""The hook's command line."""

from typing import NamedTuple, Self


class HookHost(NamedTuple):
    title: str
    # The module here that reads its events.
    module: str


HOOK_HOSTS = {
    "claude-code": HookHost("Claude Code", "claude"),
    "opencode": HookHost("opencode", "opencode"),
    "codex": HookHost("Codex", "codex"),
    "gemini": HookHost("Gemini CLI", "gemini"),
    "copilot": HookHost("Copilot CLI", "copilot"),
}
_ALSO_CALLED = {"claude": "claude-code", "gemini-cli": "gemini", "copilot-cli": "copilot"}


class Invocation(NamedTuple):
    host: HookHost
    # The flags for the window, such as --ui-lang. They are parsed only if something is shown.
    flags: list[str]
    arguments: list[str]

    @classmethod
    def of(cls, arguments: list[str]) -> Self:
        """Raises LookupError for an unknown host."""
        place = arguments.index("hook")
        name = arguments[place + 1]
        return cls(HOOK_HOSTS[_ALSO_CALLED.get(name, name)], arguments[:place] + arguments[place + 2 :], arguments)
