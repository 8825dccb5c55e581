"""What each MCP host is called, how long it lets a call run, and where it is configured."""

from dataclasses import dataclass, field
from typing import Literal

from popup_protocol.version import release_numbers

# JavaScript's timers overflow at 2**31 ms, and then fire at once.
_LONGEST = 2_147_000


@dataclass(frozen=True)
class Config:
    """One configuration file. `path` begins with a folder that hosts/files.py knows."""

    path: str
    section: str = "mcpServers"
    # The field that raises the call limit, the seconds that it is raised to, and its units in a second.
    timeout: tuple[str, int, int] | None = None
    # The limit where nothing raises it.
    fixed_limit: int | None = None
    # How the host refers to one of its own variables, or "names" if it takes a list of them.
    forwards: str | None = None
    shape: Literal["usual", "opencode"] = "usual"
    extras: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    client_names: tuple[str, ...]
    configs: tuple[Config, ...]
    program: str | None = None
    # Seconds until an unconfigured host cuts a call off. Where its editions differ, the shortest.
    call_limit: int | None = None
    progress_resets_limit: bool = False
    # The first release known to allow more, and how much.
    later_limit: tuple[str, int] | None = None
    # It can give a call up without sending a cancel, so an identical call means that the first one is dead.
    abandons_calls: bool = False
    # It sends a cancel for a call whose result it has used.
    cancels_after_result: bool = False


_STDIO: dict[str, object] = {"type": "stdio"}
_ENV = "${env:NAME}"

# fmt: off
HOSTS = (
    Host("claude-code", "Claude Code", ("claude-code",), program="claude",
         configs=(Config("claude/.claude.json", extras=_STDIO),)),
    Host("codex", "Codex", ("codex-mcp-client",), program="codex", call_limit=60, later_limit=("0.177.0", 300),
         configs=(Config("codex/config.toml", "mcp_servers", ("tool_timeout_sec", _LONGEST, 1), forwards="names"),)),
    Host("gemini", "Gemini CLI", ("gemini-cli-mcp-client",), program="gemini", call_limit=600,
         abandons_calls=True,
         configs=(Config("home/.gemini/settings.json", timeout=("timeout", _LONGEST, 1000), forwards="$NAME"),)),
    Host("cline", "Cline", ("Cline", "@cline/core"), program="cline", call_limit=60, abandons_calls=True,
         configs=(Config("home/.cline/data/settings/cline_mcp_settings.json", timeout=("timeout", 3600, 1),
                         forwards=_ENV),)),
    Host("claude-desktop", "Claude Desktop", ("claude-ai",), call_limit=60,
         configs=(Config("apps/Claude/claude_desktop_config.json", fixed_limit=60),)),
    Host("cursor", "Cursor", ("cursor-vscode",), program="cursor", call_limit=60,
         configs=(Config("home/.cursor/mcp.json", fixed_limit=60, forwards=_ENV),)),
    Host("vscode", "VS Code", ("Visual Studio Code",), program="code",
         configs=(Config("apps/Code/User/mcp.json", "servers", forwards=_ENV, extras=_STDIO),
                  Config("home/.copilot/mcp-config.json", timeout=("timeout", _LONGEST, 1000),
                         extras={**_STDIO, "tools": ["*"]}))),
    Host("zed", "Zed", ("Zed",), program="zed", call_limit=60, abandons_calls=True,
         configs=(Config("zed/settings.json", "context_servers", ("timeout", 600, 1)),)),
    Host("opencode", "opencode", ("opencode",), program="opencode", call_limit=60, progress_resets_limit=True,
         cancels_after_result=True,
         configs=(Config("xdg/opencode/opencode.json", "mcp", forwards="{env:NAME}", shape="opencode",
                         extras={"type": "local"}),)),
    # Its limit is not known, so it is given the commonest.
    Host("windsurf", "Windsurf", ("windsurf-client",), program="windsurf",
         configs=(Config("home/.codeium/windsurf/mcp_config.json", fixed_limit=60, forwards=_ENV),)),
)
# fmt: on


def host_of(client_name: str) -> Host | None:
    return next((host for host in HOSTS if client_name in host.client_names), None)


def wait_within(limit: int) -> int:
    """How long to wait so that `pending` arrives before a limit of that many seconds."""
    return limit - min(10, limit // 4)


def default_max_wait(client_name: str, client_version: str, sends_progress: bool) -> int:
    """Seconds until a call returns `pending`; 0 for never."""
    host = host_of(client_name)
    if host is None or host.call_limit is None or (host.progress_resets_limit and sends_progress):
        return 0
    if host.later_limit and release_numbers(client_version) >= release_numbers(host.later_limit[0]):
        return wait_within(host.later_limit[1])
    return wait_within(host.call_limit)
