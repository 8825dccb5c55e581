import os
import sys

import pytest

from popup_gui.state import guard
from tests.harness.stage import Stage

# Set before pytest-qt makes the application, so that no test draws on a real desktop.
os.environ["QT_QPA_PLATFORM"] = "offscreen"
if sys.platform == "win32":
    # There the offscreen plugin finds no fonts by itself, and warns.
    os.environ["QT_QPA_FONTDIR"] = os.path.expandvars(r"%SYSTEMROOT%\Fonts")


@pytest.fixture
def stage(qtbot, monkeypatch):
    # The real wait is tested in plain state, and with real key presses.
    monkeypatch.setattr(guard, "WAIT_SECONDS", 0.02)
    with Stage(qtbot) as made:
        yield made
