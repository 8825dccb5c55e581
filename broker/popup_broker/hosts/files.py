"""Where each host keeps its configuration on this system.

The hosts' own rules are spelled out here. platformdirs would not do: on macOS it follows XDG_CONFIG_HOME, which these
hosts ignore, and on Windows it ignores APPDATA, which they follow.
"""

import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from popup_broker.hosts.table import Config, Host


def locate(template: str) -> Path:
    """The path that a template such as "codex/config.toml" stands for. Its first part names a place below."""
    home, (place, _, rest) = Path.home(), template.partition("/")
    xdg = _variable("XDG_CONFIG_HOME") or home / ".config"
    if sys.platform == "win32":
        apps = dot_config = _variable("APPDATA") or home / "AppData/Roaming"
    elif sys.platform == "darwin":
        apps, dot_config = home / "Library/Application Support", home / ".config"
    else:
        apps = dot_config = xdg
    cline_data = _variable("CLINE_DATA_DIR") or (_variable("CLINE_DIR") or home / ".cline") / "data"
    places = {
        "home": home,
        "apps": apps,
        "xdg": xdg,
        "flatpak": home / ".var/app",
        "claude": _variable("CLAUDE_CONFIG_DIR") or home,
        "claude-desktop": _claude_desktop_package() or apps / "Claude",
        "cline-settings": _variable("CLINE_MCP_SETTINGS_PATH") or cline_data / "settings/cline_mcp_settings.json",
        "codex": _variable("CODEX_HOME") or home / ".codex",
        "copilot": _variable("COPILOT_HOME") or home / ".copilot",
        "devin": dot_config / "devin",
        "gemini": (_variable("GEMINI_CLI_HOME") or home) / ".gemini",
        "zed": dot_config / ("Zed" if sys.platform == "win32" else "zed"),
    }
    return places[place] / rest


def paths_of(config: Config) -> list[Path]:
    """The files that the host merges into this configuration, the one that wins last. Never empty."""
    path = locate(config.path)
    siblings = [path.with_name(name) for name in config.merged_files]
    return [sibling for sibling in siblings if sibling.exists()] or [path]


def path_of(config: Config) -> Path:
    return paths_of(config)[-1]


def released_path_of(config: Config) -> Path | None:
    """Where release 0.1.0 wrote, if that is not the file that the host reads."""
    if config.released_path is None:
        return None
    template = config.released_path
    if sys.platform == "darwin" and _variable("XDG_CONFIG_HOME"):
        template = template.replace("apps/", "xdg/")
    return None if (path := locate(template)) == path_of(config) else path


def configs_of(hosts: Iterable[Host], even_if_absent: bool = False) -> list[tuple[Host, Config]]:
    """The configurations that are in use. One that two hosts share is listed once, under the first of them."""
    found: dict[str, tuple[Host, Config]] = {}
    for host in hosts:
        for config in configs_present(host) or (host.configs[:1] if even_if_absent else ()):
            found.setdefault(config.path, (host, config))
    return list(found.values())


def configs_present(host: Host) -> list[Config]:
    """Those whose folders exist. With none, those whose programs are on the PATH."""
    found = [config for config in host.configs if _has_been_used(path_of(config))]
    return found or [config for config in host.configs if any(map(shutil.which, config.programs))]


def _has_been_used(path: Path) -> bool:
    if path.parent == Path.home():
        return path.exists() or path.with_suffix("").is_dir()
    # Cline makes its inner folders only when it first needs them, and so does a packaged Claude Desktop.
    depth = 2 if path.parent.name == "settings" else 3 if path.parent == _claude_desktop_package() else 0
    return any(folder.is_dir() for folder in path.parents[: depth + 1])


def _claude_desktop_package() -> Path | None:
    """On Windows it is an MSIX package, which sees a folder of its own in place of APPDATA."""
    if sys.platform == "win32":
        local = _variable("LOCALAPPDATA") or Path.home() / "AppData/Local"
        for package in sorted(local.glob("Packages/Claude_*")):
            return package / "LocalCache/Roaming/Claude"
    return None


def _variable(name: str) -> Path | None:
    value = os.environ.get(name, "").strip()
    return Path(value) if value else None
