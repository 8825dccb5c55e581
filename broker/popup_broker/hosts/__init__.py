"""The hosts that popup-mcp knows. Everything about one host is in the module of its name.

| Name in the module | What it is | In a package, its file |
|---|---|---|
| `HOST` | the host's call limits and its configuration files | `host.py` |
| `SIGNS` | byte strings, one of which is in every hook event that is a prompt | `__init__.py` |
| `read` | for a host with `SIGNS`: a function that says which prompts an event opens or ends | `events.py` |
| `HAS_FOLLOWER` | true if its hooks pass every event to a link | `__init__.py` |
| `is_unattended` | a function that says whether the host runs without a user, and is ignored | `__init__.py` |
| `PID_VARIABLE` | the variable in which the host gives its hooks its process id, if it does | `__init__.py` |
| `FOLLOWER` | the class that keeps the state of its sessions | `follower.py` |
| `leave_for_tools` | a function that returns the setting that pre-approves popup-mcp's tools | `install.py` |
| `setup` | a function that says what `install --prompts` writes | `install.py` |

Only `HOST` is required. A host with hooks is a package, so that a hook loads no more than its event needs. Every hook
loads this file and its host's `__init__.py`, so neither may import anything slow.
"""

from importlib import import_module
from types import ModuleType

# The host names that `install` and `hook` accept. If two hosts share a config file, reports name the first.
NAMES = (
    "claude-code",
    "codex",
    "gemini",
    "copilot",
    "cline",
    "claude-desktop",
    "cursor",
    "vscode",
    "zed",
    "opencode",
    "devin",
    "windsurf",
)
ALIASES = {"claude": "claude-code", "gemini-cli": "gemini", "copilot-cli": "copilot", "devin-desktop": "devin"}


def load(name: str, file: str = "") -> ModuleType:
    """Import a host's module, or its submodule `file` if it is a package. Raise KeyError for an unknown host."""
    name = ALIASES.get(name, name)
    if name not in NAMES:
        raise KeyError(name)
    module = import_module(f"{__name__}.{name.replace('-', '_')}")
    return import_module(f"{module.__name__}.{file}") if file and hasattr(module, "__path__") else module
