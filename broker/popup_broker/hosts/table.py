"""What each MCP host is called and how long it lets a call run."""

from dataclasses import dataclass

from popup_protocol.version import release_numbers


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    client_names: tuple[str, ...]
    # Seconds until an unconfigured host cuts a call off. Where its editions differ, the shortest.
    call_limit: int | None = None
    progress_resets_limit: bool = False
    # The first release known to allow more, and how much.
    later_limit: tuple[str, int] | None = None


HOSTS = (
    Host("claude-code", "Claude Code", ("claude-code",)),
    Host("codex", "Codex", ("codex-mcp-client",), 60, later_limit=("0.177.0", 300)),
    Host("gemini", "Gemini CLI", ("gemini-cli-mcp-client",), 600),
    Host("cline", "Cline", ("Cline", "@cline/core"), 60),
    Host("claude-desktop", "Claude Desktop", ("claude-ai",), 60),
    Host("cursor", "Cursor", ("cursor-vscode",), 60),
    Host("vscode", "VS Code", ("Visual Studio Code",)),
    Host("zed", "Zed", ("Zed",), 60),
    Host("opencode", "opencode", ("opencode",), 60, progress_resets_limit=True),
    Host("windsurf", "Windsurf", ("windsurf-client",)),
)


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
