import os
import sys

import pytest

from popup_gui.attention import guard
from popup_gui.windows.request import window as request_window
from popup_protocol.storage import paths
from popup_protocol.wire.messages import Sync
from tests.harness.memory import CONFIRMATION, Broker, Clock, Gui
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
    monkeypatch.setattr(request_window, "DEPARTURE_SECONDS", 0)
    with Stage(qtbot) as made:
        yield made


@pytest.fixture
def restart(stage):
    """Restores a confirmation that an earlier GUI saved. The function that it returns brings the broker back."""

    def restore(undo_seconds=0):
        earlier = Gui(paths.drafts_file(), Clock())
        broker = Broker(earlier)
        broker.call(CONFIRMATION)
        broker.talk()
        (entry,) = earlier.queue
        if undo_seconds:
            earlier.inbox.respond(entry, entry.draft.decide(True), undo_seconds)
        stage.hub.recovery.restore()
        stage.settle()

        def come_back():
            stage.inbox.sync(entry.sender, Sync(broker=entry.sender.broker, want=(entry.payload.id,)))
            stage.settle()

        return come_back

    return restore
