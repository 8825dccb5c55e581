"""What each MCP host is called, how long it lets a call run, and where it is configured."""

from dataclasses import dataclass, field, replace
from typing import Literal

from popup_protocol.version import release_numbers

# JavaScript's timers overflow at 2**31 ms, and then fire at once.
_LONGEST = 2_147_000


@dataclass(frozen=True)
class Config:
    """One configuration file. `path` begins with a place that `files.locate` knows."""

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
    # Programs whose presence on the PATH means that this file is read, even before its folder exists.
    programs: tuple[str, ...] = ()
    # The names of the files in that folder which the host merges, in the order in which it reads them.
    merged_files: tuple[str, ...] = ()
    # How the host starts the entry's command.
    launch: Literal["direct", "shell on Windows", "flatpak"] = "direct"
    # Where release 0.1.0 wrote the entry, which on some machines is not the file that the host reads.
    released_path: str | None = None


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    client_names: tuple[str, ...]
    configs: tuple[Config, ...]
    # Other names that `install` accepts.
    aliases: tuple[str, ...] = ()
    # Seconds until an unconfigured host cuts a call off. Where its editions differ, the shortest.
    call_limit: int | None = None
    progress_resets_limit: bool = False
    # The first release known to allow more, and how much.
    later_limit: tuple[str, int] | None = None
    # It can give a call up without sending a cancel, so an identical call means that the first one is dead.
    abandons_calls: bool = False
    # It sends a cancel for a call whose result it has used.
    cancels_after_result: bool = False
    # It gives the model only `structuredContent` when a result has that, and drops the image blocks.
    structured_content_hides_images: bool = False


_STDIO: dict[str, object] = {"type": "stdio"}
_ENV = "${env:NAME}"

# fmt: off
# VS Code's newer Copilot harness reads Copilot CLI's file too, and Windsurf's newer agent reads Devin's.
_COPILOT = Config("copilot/mcp-config.json", programs=("copilot",), timeout=("timeout", _LONGEST, 1000),
                  extras={**_STDIO, "tools": ["*"]}, released_path="home/.copilot/mcp-config.json")
# The limits of Devin and Windsurf are not known, so they are given the commonest.
_DEVIN = Config("devin/mcp_config.json", programs=("devin-desktop", "devin"), fixed_limit=60)
_VSCODE = Config("apps/Code/User/mcp.json", "servers", forwards=_ENV, extras=_STDIO)
_ZED = Config("zed/settings.json", "context_servers", ("timeout", 600, 1))

HOSTS = (
    Host("claude-code", "Claude Code", ("claude-code",),
         configs=(Config("claude/.claude.json", programs=("claude",), extras=_STDIO),)),
    Host("codex", "Codex", ("codex-mcp-client",), call_limit=60, later_limit=("0.177.0", 300),
         structured_content_hides_images=True,
         configs=(Config("codex/config.toml", "mcp_servers", ("tool_timeout_sec", _LONGEST, 1), programs=("codex",),
                         forwards="names"),)),
    Host("gemini", "Gemini CLI", ("gemini-cli-mcp-client",), call_limit=600, abandons_calls=True,
         configs=(Config("gemini/settings.json", programs=("gemini",), timeout=("timeout", _LONGEST, 1000),
                         forwards="$NAME", released_path="home/.gemini/settings.json"),)),
    Host("copilot", "Copilot CLI", ("copilot-cli",), configs=(_COPILOT,)),
    Host("cline", "Cline", ("Cline", "@cline/core"), call_limit=60, abandons_calls=True,
         configs=(Config("cline-settings", programs=("cline",), timeout=("timeout", 3600, 1), forwards=_ENV,
                         launch="shell on Windows",
                         released_path="home/.cline/data/settings/cline_mcp_settings.json"),)),
    Host("claude-desktop", "Claude Desktop", ("claude-ai",), call_limit=60,
         configs=(Config("claude-desktop/claude_desktop_config.json", fixed_limit=60,
                         released_path="apps/Claude/claude_desktop_config.json"),)),
    Host("cursor", "Cursor", ("cursor-vscode",), call_limit=60,
         configs=(Config("home/.cursor/mcp.json", programs=("cursor",), fixed_limit=60, forwards=_ENV),)),
    Host("vscode", "VS Code", ("Visual Studio Code", "Visual Studio Code - Insiders"),
         configs=(replace(_VSCODE, programs=("code",), released_path=_VSCODE.path),
                  replace(_VSCODE, path="apps/Code - Insiders/User/mcp.json", programs=("code-insiders",)),
                  replace(_VSCODE, path="flatpak/com.visualstudio.code/config/Code/User/mcp.json", launch="flatpak"),
                  replace(_VSCODE, path="flatpak/com.visualstudio.code.insiders/config/Code - Insiders/User/mcp.json",
                          launch="flatpak"),
                  replace(_COPILOT, programs=()))),
    # Zed's Flatpak leaves its sandbox when it starts, so it runs the program like any other host.
    Host("zed", "Zed", ("Zed",), call_limit=60, abandons_calls=True,
         configs=(replace(_ZED, programs=("zed",), released_path="xdg/zed/settings.json"),
                  replace(_ZED, path="flatpak/dev.zed.Zed/config/zed/settings.json"),
                  replace(_ZED, path="flatpak/dev.zed.Zed-Preview/config/zed/settings.json"))),
    Host("opencode", "opencode", ("opencode",), call_limit=60, progress_resets_limit=True, cancels_after_result=True,
         configs=(Config("xdg/opencode/opencode.json", "mcp", programs=("opencode",), forwards="{env:NAME}",
                         shape="opencode", extras={"type": "local"},
                         merged_files=("opencode.json", "opencode.jsonc")),)),
    Host("devin", "Devin Desktop", ("devin-desktop",), aliases=("devin-desktop",), configs=(_DEVIN,)),
    Host("windsurf", "Windsurf", ("windsurf-client",),
         configs=(Config("home/.codeium/windsurf/mcp_config.json", programs=("windsurf",), fixed_limit=60,
                         forwards=_ENV),
                  _DEVIN)),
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
