"""The locations of all of popup-mcp's files. Setting POPUP_MCP_HOME moves them all under one folder."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import platformdirs

APP_NAME = "popup-mcp"
HOME_VARIABLE = "POPUP_MCP_HOME"
# If this environment variable holds a pairing token, it is used instead of the token saved by `popup-mcp connect`.
TOKEN_VARIABLE = "POPUP_MCP_CONNECT"


def moved_home() -> Path | None:
    value = os.environ.get(HOME_VARIABLE)
    return Path(value).expanduser().absolute() if value else None


def _home() -> Path:
    # Use the home folder, because hosts strip XDG_* and TMPDIR, so paths based on those would differ between hosts.
    return moved_home() or Path.home() / ".popup-mcp"


def _user_folder(name: str, usual: Callable[..., Path]) -> Path:
    # Avoid AppData on Windows: for children of a packaged host, such as Claude Desktop, writes there are redirected,
    # so a GUI started by that host would store files that no other process could see.
    if moved_home() or sys.platform == "win32":
        return _home() / name
    return usual(APP_NAME, appauthor=False)


def run_folder() -> Path:
    return _home() / "run"


def desktop_token_file() -> Path:
    return run_folder() / "desktop.token"


def secrets_folder() -> Path:
    return run_folder() / "secrets"


def window_state_file() -> Path:
    return _home() / "window-state.json"


def project_colors_file() -> Path:
    return _home() / "project-colors.json"


def settings_file() -> Path:
    return _user_folder("config", platformdirs.user_config_path) / "settings.toml"


def data_folder() -> Path:
    return _user_folder("data", platformdirs.user_data_path)


def history_file() -> Path:
    return data_folder() / "history.jsonl"


def reviews_folder() -> Path:
    return data_folder() / "reviews"


def drafts_file() -> Path:
    return data_folder() / "drafts.jsonl"


def assistant_key_file() -> Path:
    # Keep the key out of the settings folder, which people often commit to a dotfiles repository.
    return data_folder() / "assistant-key.json"


def phone_file() -> Path:
    return data_folder() / "phone.json"


def cache_folder() -> Path:
    return _user_folder("cache", platformdirs.user_cache_path)


def log_folder() -> Path:
    return _user_folder("logs", platformdirs.user_log_path)
