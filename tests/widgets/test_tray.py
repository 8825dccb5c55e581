import time

import pytest
from PySide6.QtWidgets import QApplication

from popup_gui import system
from popup_gui.tray.alerts import Alerts
from popup_gui.tray.tray import Tray
from popup_gui.widgets.text import Text
from popup_protocol import paths
from popup_protocol.stored import history, settings


@pytest.fixture
def quits():
    return []


@pytest.fixture
def tray(stage, quits):
    made = Tray(stage.inbox, stage.preferences, stage.manager.bring_back, lambda: quits.append(True))
    stage.manager.refreshed.connect(made.refresh)
    made.appear()
    yield made
    made.deleteLater()


def choose(stage, tray, text):
    next(action for action in tray.menu.actions() if action.text() == text).trigger()
    stage.settle()
    return next(iter(tray.windows.values()), None)


def remember(count, topic="Topic"):
    line = history.Record(time=time.time(), kind="k", topic=topic, outcome="answered", answer=f"{topic} said")
    paths.history_file().parent.mkdir(parents=True, exist_ok=True)
    with paths.history_file().open("a") as file:
        file.write(f"{line.model_dump_json()}\n" * count)


def test_the_icon_counts_what_is_waiting(stage, tray):
    plain = tray.icon.icon().pixmap(64).toImage()
    stage.ask()
    stage.confirm()
    assert (tray.icon.toolTip(), tray.icon.icon().pixmap(64).toImage() != plain) == ("popup-mcp · Waiting: 2", True)


def test_quitting_asks_first_only_when_requests_are_open(stage, tray, quits):
    choose(stage, tray, "Quit")
    assert quits.pop()
    stage.ask()
    stage.press("Enter", window=choose(stage, tray, "Quit"))
    assert (quits, tray.windows) == ([], {})
    stage.click(stage.named("Cancel them and quit", choose(stage, tray, "Quit")))
    assert quits == [True]


def test_do_not_disturb_is_saved(stage, tray):
    choose(stage, tray, "Do not disturb")
    assert settings.load().settings.do_not_disturb


def test_every_setting_has_a_control_that_saves_it(stage, tray):
    window = choose(stage, tray, "Settings…")
    assert set(window.controls) == set(settings.Settings.model_fields) - {"version"}
    stage.press("Right", window=window)
    stage.click(window.controls["sound"])
    window.controls["history_days"].setValue(30)
    window.controls["quick_replies"].editor.setPlainText("Yes\n\n 好的 ")
    stage.press("Esc", window=window)
    assert settings.load() == (
        settings.Settings(theme="light", sound=True, history_days=30, quick_replies=("Yes", "好的")),
        None,
    )


def test_an_edit_by_hand_takes_effect_and_a_broken_one_is_reported_and_left_alone(stage, tray):
    alerts = Alerts(stage.inbox, stage.preferences, stage.manager, tray)
    paths.settings_file().write_text("sound = true\n")
    stage.qtbot.waitUntil(lambda: stage.preferences.settings.sound)
    paths.settings_file().write_text("sound = tru\n")
    stage.qtbot.waitUntil(stage.manager.window("toast").isVisible)
    window = choose(stage, tray, "Settings…")
    stage.click(window.controls["motion"])
    assert "line 1" in " ".join(text.toPlainText() for text in stage.visible(Text, window))
    assert (paths.settings_file().read_text(), stage.preferences.settings.motion) == ("sound = tru\n", False)
    alerts.deleteLater()


def test_an_arrival_sounds_and_a_request_left_waiting_is_brought_up_again(stage, tray, monkeypatch):
    heard = []
    monkeypatch.setattr(system, "play_sound", lambda: heard.append("sound"))
    monkeypatch.setattr(tray, "notify", lambda title, text: heard.append((title, text)) or True)
    alerts = Alerts(stage.inbox, stage.preferences, stage.manager, tray)
    stage.preferences.change(sound=True, take_focus=False, remind_minutes=0.005)
    stage.ask()
    assert heard[:2] == ["sound", ("Lunch", "An agent is waiting for your answer.")]
    stage.qtbot.waitUntil(lambda: ("Lunch", "An agent is still waiting for your answer.") in heard)
    alerts.deleteLater()


def test_the_history_reads_only_its_end_until_it_is_searched(stage, tray):
    remember(1, "Needle")
    remember(20_000)
    window = choose(stage, tray, "History…")
    assert 0 < len(window.records) < 5000
    stage.type("needle", window=window)
    stage.qtbot.waitUntil(lambda: len(window.records) == 1)
    stage.press("Enter", window=window)
    assert QApplication.clipboard().text() == "Needle said"


def test_clearing_the_history_takes_two_presses(stage, tray):
    remember(3)
    window = choose(stage, tray, "History…")
    stage.click(stage.named("Clear", window))
    assert paths.history_file().exists()
    stage.click(stage.named("Delete the whole history", window))
    assert (paths.history_file().exists(), window.records) == (False, [])
