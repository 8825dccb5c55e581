import os
import signal

import pytest

from tests.harness.homes import windows_folders

# A shell starts background jobs with SIGINT ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets an empty home folder, and none of the variables that could lead out of it."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(("XDG_", "POPUP_MCP_", "CODEX_", "CLAUDE_", "GEMINI_", "CLINE_", "COPILOT_", "OPENCODE_")):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name, value in windows_folders(folder).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("POPUP_MCP_HOME", str(folder / "popup"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    return folder
