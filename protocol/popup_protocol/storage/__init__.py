"""The files that both the broker and the GUI read. Each format has a version number."""

import os

# The permissions of every folder that popup-mcp creates. Windows does not get 0o700, because that would lock the user
# out of a folder created as Administrator, and the user's profile is private anyway.
# This constant is not in `files.py`, because hooks need it and that module is slow to import.
FOLDER_MODE = 0o777 if os.name == "nt" else 0o700


def run_folder_name() -> str:
    """Return `paths.run_folder()` as a string. Hooks use this because importing `pathlib` is too slow for them."""
    return os.path.join(os.path.expanduser(os.environ.get("POPUP_MCP_HOME") or "~/.popup-mcp"), "run")  # noqa: PTH111, PTH118
