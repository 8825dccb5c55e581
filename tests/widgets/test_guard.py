"""The guard in the window: its bar, its keys, and what it is told by other parts."""

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent

from popup_gui import system
from popup_gui.attention import guard
from popup_gui.attention.guard import Status
from popup_gui.widgets import guarding
from popup_gui.widgets.keys import chord_of
from popup_gui.windows.request.footer_bar import FooterBar
from popup_gui.windows.settings.window import SettingsWindow
from popup_protocol.storage import paths, settings
from tests.harness.stage import CONTROL, SUMMON_KEY

Modifier = Qt.KeyboardModifier


@pytest.fixture
def grabs(qapp, monkeypatch):
    """The keys that are grabbed right now, and what pressing each does."""
    held = {}

    def grab_key(hotkey, on_press):
        held[str(hotkey)] = on_press
        return lambda: held.pop(str(hotkey))

    monkeypatch.setattr(system.platform(), "grab_key", grab_key)
    return held


def bars(stage):
    return [bar.accessibleName() for bar in stage.visible(FooterBar)]


@pytest.mark.parametrize(
    ("character", "scan_code", "modifiers", "chord"),
    [
        ("т", 57, Modifier.NoModifier, "N"),
        ("Т", 57, Modifier.ShiftModifier, "N"),
        ("ь", 58, Modifier.ControlModifier, "Ctrl+M"),
        ("б", 59, Modifier.ControlModifier, "Ctrl+,"),
        ("é", 11, Modifier.NoModifier, "2"),
        ("à", 19, Modifier.NoModifier, "0"),
        ("2", 11, Modifier.ShiftModifier, "2"),
        (",", 58, Modifier.ControlModifier, "Ctrl+,"),
        ("n", 46, Modifier.NoModifier, "N"),
        ("b", 57, Modifier.NoModifier, "B"),
        ("@", 11, Modifier.ShiftModifier, "Shift+?"),
        ("~", 11, Modifier.GroupSwitchModifier, "?"),
    ],
)
def test_a_key_counts_by_its_latin_letter_or_else_by_its_position(qapp, character, scan_code, modifiers, chord):
    event = QKeyEvent(QEvent.Type.KeyPress, ord(character.upper()), modifiers, scan_code, 0, 0, character)
    assert chord_of(event) == chord


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Keys are locked. Click, or press Ctrl Alt J to answer."),
        ("zh", "按键已锁定。 点击窗口，或按 Ctrl Alt J 来回答。"),
    ],
)
def test_the_bar_says_that_the_keys_are_locked_and_moves_nothing(stage, language, text):
    entry = stage.ask(language=language)
    place = stage.named("Tea").mapToGlobal(QPoint())
    stage.press("X", "2", "Enter", "Esc", "Enter")
    assert (bars(stage), stage.named("Tea").mapToGlobal(QPoint()), entry.draft.begun) == ([text], place, False)
    stage.click("Coffee")
    assert (bars(stage), entry.draft.begun) == ([], False)


def test_the_lock_passes_to_the_next_request_and_the_summon_key_lifts_it(stage):
    first, second = stage.confirm(), stage.confirm(topic="Next")
    stage.press("X")
    stage.withdraw(first)
    assert (stage.window.entry, stage.status, len(bars(stage))) == (second, Status.LOCKED, 1)
    stage.press(SUMMON_KEY)
    stage.wait_until_live()
    stage.press("Enter")
    assert stage.result(second) == {"confirmed": True}


@pytest.mark.parametrize(
    ("idle", "in_terminal", "takes_focus"), [(2, False, True), (1, False, False), (None, False, False), (0, True, True)]
)
def test_the_focus_is_taken_only_from_someone_who_is_not_busy(stage, monkeypatch, idle, in_terminal, takes_focus):
    taken = []
    monkeypatch.setattr(system.platform(), "idle_seconds", lambda: idle)
    monkeypatch.setattr(system.platform(), "take_focus", taken.append)
    stage.ask(in_terminal=in_terminal)
    assert bool(taken) == takes_focus


def test_the_summon_key_is_grabbed_only_while_something_waits(stage, grabs):
    assert not grabs
    entry = stage.ask()
    assert list(grabs) == ["Ctrl+Alt+J"]
    stage.preferences.change(summon_key="Meta+F2")
    stage.press("Ctrl+M")
    assert (list(grabs), stage.window.isMinimized()) == (["Meta+F2"], True)
    grabs["Meta+F2"]()
    assert not stage.window.isMinimized()
    stage.withdraw(entry)
    assert not grabs


def test_a_control_that_appears_within_a_request_waits_too(stage, monkeypatch):
    entry = stage.confirm()
    guarding.offer_consent(stage.named("Confirm"))
    monkeypatch.setattr(guard, "WAIT_SECONDS", 0.3)
    stage.click("Confirm")
    assert entry.response is None
    stage.wait_until_live()
    stage.click("Confirm")
    assert stage.result(entry) == {"confirmed": True}


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (" alt + control + k", "Ctrl+Alt+K"),
        ("Super+space", "Meta+Space"),
        ("cmd+shift+f12", "Shift+Meta+F12"),
        ("", ""),
    ],
)
def test_the_summon_key_may_be_written_loosely(written, read):
    settings.save({"summon_key": written})
    assert settings.load() == (settings.Settings(summon_key=read), None)
    assert settings.load().settings.summon_key == read


@pytest.mark.parametrize(
    "written", ["J", "Shift+J", "Ctrl+", "Ctrl+Alt", "Hyper+J", "Ctrl+Enter", "Ctrl+F13", "Ctrl+ж"]
)
def test_a_summon_key_that_cannot_work_is_reported_and_the_default_stays(written):
    settings.save({"summon_key": written})
    loaded, problem = settings.load()
    assert (loaded.summon_key, "summon_key" in problem, "Ctrl+Alt+J" in problem) == ("Ctrl+Alt+J", True, True)


def test_the_settings_window_records_a_new_summon_key(stage):
    window = SettingsWindow(stage.preferences)
    window.present()
    stage.settle()
    window.controls["summon_key"].setFocus()
    for chord, saved in ((f"{CONTROL}+Shift+K", "Ctrl+Shift+K"), ("K", "Ctrl+Shift+K"), ("Backspace", "")):
        stage.press(chord, window=window)
        assert f'summon_key = "{saved}"' in paths.settings_file().read_text()
