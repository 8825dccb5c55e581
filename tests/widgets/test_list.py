"""The list, unread notices, undo, do not disturb and the window's own keys."""

import os
import time

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtWidgets import QApplication, QLabel

from popup_gui import system, workers
from popup_gui.attention import table
from popup_gui.attention.guard import Status
from popup_gui.attention.table import Standing
from popup_gui.dialogs.notice import NoticeDialog
from popup_gui.system.base import OtherWindow
from popup_gui.system.terminals import choose_window
from popup_gui.widgets.links import addresses_in
from popup_gui.widgets.text import Text
from popup_gui.windows.request import terminal_link
from popup_gui.windows.waiting_list.view import WaitingView
from popup_protocol.storage import settings
from popup_protocol.wire.messages import Terminal
from tests.harness.stage import DRINK, FOOD

TERMINAL = Terminal(pids=(os.getppid(),))


def rows(stage):
    model = stage.visible(WaitingView)[0].model()
    return [model.data(model.index(row), Qt.ItemDataRole.AccessibleTextRole) for row in range(model.rowCount())]


def words(stage, window=None):
    return [label.text() for label in stage.visible(QLabel, window)]


def post(stage, topic, message="done"):
    """Leave a notice that nobody saw."""
    stage.send("notify-user", {"topic": topic, "message": message})
    stage.hub.notices.settle(list(stage.hub.notices.waiting.values())[-1], was_seen=False)
    stage.settle()


def notify(stage, topic, message="done"):
    stage.send("notify-user", {"topic": topic, "message": message})
    return stage.manager.window("toast")


def unread(stage):
    return [entry.topic for entry in stage.hub.unread.entries]


def test_the_list_has_the_oldest_request_first_and_is_worked_by_keys(stage):
    stage.ask(topic="One", host="Codex", project="/a/shop", branch="main")
    far = stage.confirm({"project": "/a/shop", "machine": "box"}, topic="Two")
    third = stage.ask(topic="Three", project="/a/shop", session="refunds")
    stage.press("Ctrl+L")
    assert rows(stage) == [
        "One, Question, shop · Codex · main, now",
        "Two, Confirm, shop · box, now",
        "Three, Question, shop · refunds, now",
    ]
    stage.press("J", "J", "Enter", "2", "Enter")
    assert (stage.result(third), stage.window.entry) == ({"answers": ["Drink? → Coffee"]}, far)
    assert len(rows(stage)) == 2


def test_an_open_list_follows_a_change_of_language_and_keeps_the_keys(stage):
    stage.ask(topic="One")
    second = stage.ask(topic="Two")
    stage.press("Ctrl+L")
    stage.preferences.change(language="zh")
    stage.settle()
    assert rows(stage) == ["One, 提问, 刚刚", "Two, 提问, 刚刚"]
    stage.press("Down", "Enter", "2", "Enter")
    assert stage.result(second) == {"answers": ["Drink? → Coffee"]}


def test_enter_and_escape_in_the_list_never_answer(stage):
    entry = stage.confirm()
    stage.press("Ctrl+L", "Esc", "Ctrl+L", "Enter")
    assert (entry.is_open, stage.focus) == (True, "Confirm")


def test_the_count_opens_the_list_and_the_window_keeps_its_place_within_it(stage):
    for number in range(9):
        stage.confirm(topic=f"Request {number}", details="x" if number % 2 else None)
    stage.click("8 more")
    panel = stage.window.panel
    stage.press("Down", "Enter")
    assert (stage.window.entry.topic, stage.window.panel) == ("Request 1", panel)


def test_the_open_list_makes_room_for_a_tall_request_and_keeps_it(stage):
    stage.confirm(topic="Short")
    stage.confirm(topic="Tall", details="```\n" + "line\n" * 24 + "```")
    stage.press("Ctrl+L")
    least = stage.window.panel.height()
    stage.press("Down")
    stage.qtbot.waitUntil(lambda: stage.window.panel.height() > least)
    grown = stage.window.panel
    stage.press("Up")
    stage.qtbot.waitUntil(lambda: stage.window.entry.topic == "Short")
    stage.settle()
    assert stage.window.panel == grown


def test_an_unread_notice_shows_nothing_until_asked_and_leaves_once_read(stage):
    post(stage, "Build")
    post(stage, "Deploy", "It is live")
    assert not [window for window in QApplication.topLevelWidgets() if window.isVisible()]
    assert stage.manager.bring_back()
    stage.wait_until_live()
    assert [row.split(",")[0] for row in rows(stage)] == ["Deploy", "Build"]
    assert [text.toPlainText() for text in stage.visible(Text)] == ["It is live"]
    stage.press("Ctrl+M")
    assert (unread(stage), stage.window.isVisible()) == (["Build"], False)


def test_a_notice_makes_way_for_a_request_unless_the_person_went_to_it(stage):
    def answer():
        stage.press("1", "Enter")
        stage.wait_until_live()
        assert stage.window.shown in stage.hub.unread.entries

    post(stage, "One")
    post(stage, "Two")
    stage.confirm()
    stage.press("Ctrl+L", "Enter")
    answer()
    second = stage.confirm(topic="Second")
    assert stage.window.entry is second
    stage.press("Ctrl+L", "Esc")
    assert len(unread(stage)) == 2
    stage.press("Ctrl+L", "Enter")
    answer()
    stage.press("Ctrl+L", "Down", "Up", "Enter")
    notice = stage.window.shown
    stage.confirm(topic="Third")
    assert stage.window.shown is notice


def test_a_notice_that_once_made_way_stays_when_the_person_goes_into_it(stage):
    post(stage, "One")
    stage.confirm()
    stage.press("Ctrl+L", "Enter", "1", "Enter")
    stage.confirm(topic="Second")
    stage.press("Ctrl+L", "Esc", "1", "Enter")
    assert not stage.window.isVisible()
    stage.manager.bring_back()
    stage.wait_until_live()
    stage.press("Enter")
    stage.confirm(topic="Third")
    assert stage.window.shown is stage.hub.unread.entries[0]


def test_a_notice_keeps_the_keyboard_if_requests_may_not_take_the_focus(stage):
    post(stage, "One")
    stage.confirm()
    stage.preferences.change(take_focus=False)
    stage.press("Ctrl+L", "Enter", "1", "Enter")
    stage.confirm(topic="Second")
    assert stage.window.shown is stage.hub.unread.entries[0]


def test_after_an_answer_a_waiting_request_comes_before_the_notices(stage):
    post(stage, "One")
    first, last = stage.confirm(), stage.confirm(topic="Last")
    stage.press("Ctrl+L", "Down", "Down", "Enter", "Ctrl+L", "Up", "Enter")
    stage.wait_until_live()
    stage.press("1", "Enter")
    assert (stage.result(last), stage.window.entry) == ({"confirmed": True}, first)


@pytest.mark.parametrize(("idle", "left"), [(0.0, []), (1e6, ["Build"])])
def test_a_toast_stays_unread_only_if_nobody_was_there(stage, monkeypatch, idle, left):
    monkeypatch.setattr(system.platform(), "idle_seconds", lambda: idle)
    toasts = notify(stage, "Build")
    next(iter(toasts._rows.values()))._timer.start(1)
    stage.qtbot.waitUntil(lambda: not toasts.isVisible())
    assert unread(stage) == left


def test_toasts_count_those_that_wait_and_lose_none(stage):
    for number in range(22):
        toasts = notify(stage, str(number))
    assert ("17 more waiting" in words(stage, toasts), unread(stage)) == (True, ["0", "1"])
    shown = sorted(stage.visible(NoticeDialog, toasts), key=lambda dialog: dialog.mapToGlobal(QPoint()).y())
    assert [dialog.accessibleName() for dialog in shown] == ["19", "20", "21"]


def test_a_link_in_a_toast_opens(stage, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    toasts = notify(stage, "Build", "🚀\nhttps://example.com/a?b=1.")
    toasts.grab()
    stage.click(stage.visible(NoticeDialog, toasts)[0], QPoint(80, 46))
    assert opened == ["https://example.com/a?b=1"]


def test_only_whole_web_addresses_are_links():
    text = "(http://a.io/x_(y)), 见https://b.io/c。 https://paypа.com file:///etc javascript:x"
    assert [address for _, address in addresses_in(text)] == ["http://a.io/x_(y)", "https://b.io/c"]


def test_do_not_disturb_hides_the_window_says_so_and_ends_on_time(stage):
    stage.ask()
    stage.preferences.do_not_disturb.turn_on(30)
    notify(stage, "Build")
    assert (stage.window.isVisible(), unread(stage)) == (False, ["Build"])
    stage.manager.bring_back()
    assert stage.named(
        f"Do not disturb until {time.strftime('%H:%M', time.localtime(settings.load().settings.do_not_disturb_ends))}"
    )
    stage.preferences.do_not_disturb.turn_on(0.001)
    stage.qtbot.waitUntil(lambda: not settings.load().settings.do_not_disturb)
    assert settings.load().settings.do_not_disturb_until is None


def test_setting_aside_hides_a_window_that_cannot_be_minimised(stage, monkeypatch):
    monkeypatch.setattr(system.platform(), "can_minimise", lambda window: False)
    entry = stage.ask()
    stage.press("0", "A", "Ctrl+M")
    assert not stage.window.isVisible()
    stage.manager.bring_back()
    assert (stage.window.entry, stage.keys_are_live, entry.draft.reply(0).text) == (entry, False, "a")


def test_an_answer_can_be_taken_back_from_the_next_request_and_from_the_last(stage):
    stage.preferences.change(undo_seconds=60)
    first, second = stage.confirm(), stage.confirm(topic="Other")
    stage.press("1", "Enter")
    stage.wait_until_live()
    stage.press("1", "Enter", "Enter", "Esc")
    assert (first.response, second.response, stage.window.entry) == (None, None, second)
    stage.press("Ctrl+Z", "Ctrl+Z")
    assert (first.is_open, second.is_open, stage.window.entry) == (True, True, first)
    stage.preferences.change(undo_seconds=0.05)
    stage.press("Esc")
    stage.qtbot.waitUntil(lambda: first.response is not None)
    assert stage.result(first) == {"confirmed": False}


@pytest.mark.parametrize("was_held", [True, False])
def test_a_restart_says_that_a_held_answer_was_not_sent_until_it_is_given_again(stage, restart, was_held):
    stage.preferences.change(undo_seconds=60)
    restart(undo_seconds=60 * was_held)()
    warning = "The window was restarted. Your answer was not sent."
    assert (stage.window.entry.is_open, warning in words(stage)) == (True, was_held)
    stage.wait_until_live()
    stage.press("Esc")
    assert stage.inbox.last_held and warning not in words(stage)


@pytest.fixture
def desktop(monkeypatch):
    state = {"front": 7}
    platform = system.platform()
    monkeypatch.setattr(terminal_link, "_LOOK_MS", 10)
    monkeypatch.setattr(platform, "other_windows", lambda: [OtherWindow(7, os.getppid()), OtherWindow(8, None)])
    monkeypatch.setattr(platform, "front_window", lambda: state["front"])
    monkeypatch.setattr(platform, "raise_other_window", lambda window: state.update(front=window))
    return state


@pytest.mark.parametrize("why", ["another window is in front", "it is left waiting"])
def test_a_prompt_stays_back_behind_its_terminal_and_then_comes_without_the_focus(stage, desktop, monkeypatch, why):
    taken = []
    monkeypatch.setattr(system.platform(), "take_focus", taken.append)
    entry = stage.confirm({"terminal": TERMINAL, "shown_in_terminal": True})
    stage.qtbot.waitUntil(lambda: stage.manager.context.attention.never_takes_focus(entry))
    assert (stage.window.isVisible(), stage.manager.context.attention.having(Standing.KEPT_BACK)) == (False, [entry])
    if why == "it is left waiting":
        monkeypatch.setattr(table, "LEFT_WAITING_SECONDS", 0)
    else:
        desktop["front"] = 8
    stage.qtbot.waitUntil(stage.window.isVisible, timeout=10_000)
    assert (taken, stage.status is Status.LIVE) == ([], False)


def test_a_paired_machine_cannot_name_a_window_here(stage, desktop):
    desktop["front"] = 7
    stage.confirm({"terminal": TERMINAL, "shown_in_terminal": True, "machine": "box", "host": "Codex"})
    desktop["front"] = 8
    stage.press("Ctrl+G")
    assert (desktop["front"], "It runs on box, so its terminal is not known here." in words(stage)) == (8, True)


def test_a_click_on_who_asks_goes_to_its_terminal(stage, desktop):
    desktop["front"] = 8
    stage.confirm({"terminal": TERMINAL, "host": "Codex"})
    stage.click("Codex")
    stage.qtbot.waitUntil(lambda: desktop["front"] == 7)


def test_of_one_editors_windows_the_named_one_or_the_projects_is_chosen():
    windows = [OtherWindow(1, 50, "web-app"), OtherWindow(2, 50, "shop-api"), OtherWindow(3, 40, "shop-api")]
    assert choose_window(windows, [60, 50, 40], None, "/code/shop-api") == 2
    assert choose_window(windows, [60, 50, 40], 1, "/code/shop-api") == 1
    assert choose_window(windows, [60], 3, "/code/shop-api") is None


@pytest.mark.parametrize(
    ("kind", "asked"),
    [
        ("ask-user-question", {"questions": [DRINK, FOOD]}),
        ("ask-user-question", {"questions": [{"question": "Name?", "type": "text"}]}),
        ("confirm-action", {"title": "Ship?", "message": "Now."}),
        ("request-review", {"content": "@@ -1 +1 @@\n-a\n+b\n"}),
    ],
)
def test_f1_describes_every_key_of_a_dialog_and_answers_nothing(stage, kind, asked):
    entry = stage.send(kind, {"topic": "T", **asked})
    stage.qtbot.waitUntil(workers.is_idle)
    stage.press("F1")
    sections = stage.named("All keys")._sections
    assert [keys for hints in sections.values() for keys, action in hints if not action] == []
    stage.press("Enter", "Esc")
    assert (entry.is_open, entry.draft.begun, "All keys" in words(stage)) == (True, False, False)


def test_f11_lasts_from_one_request_to_the_next_and_is_not_remembered(stage):
    stage.confirm()
    stage.ask()
    stage.press("F11", "Ctrl+Tab")
    assert stage.window.panel == stage.window.geometry()
    assert stage.window.isMaximized()
    stage.press("F11", "Ctrl+M")
    assert stage.window.panel.width() == 640
    assert stage.window.context.window_state.placement("main", "ask-user-question").width is None


def test_resizing_a_long_confirmation_leaves_short_ones_alone(stage):
    long = stage.confirm(details="```\nls\n```")
    stage.window.resize(700, 640)
    stage.withdraw(long)
    stage.confirm()
    assert stage.window.panel.width() == 500


def test_a_picture_pasted_into_a_confirmations_note_goes_with_the_answer(stage):
    entry, picture = stage.confirm(), QImage(8, 8, QImage.Format.Format_RGB32)
    picture.fill(0)
    QApplication.clipboard().setImage(picture)
    stage.press("N", "Ctrl+V")
    stage.qtbot.waitUntil(workers.is_idle)
    stage.window.rebuild()
    stage.press("Enter")
    QApplication.clipboard().clear()
    assert (stage.result(entry), QImage(entry.submission.files[0].path).width()) == ({"confirmed": False}, 8)


@pytest.mark.parametrize("has_focus", [True, False])
def test_a_withdrawn_draft_makes_way_for_a_new_request_unless_the_person_is_at_it(stage, has_focus):
    draft = stage.ask()
    stage.press("0", "A")
    stage.withdraw(draft)
    if not has_focus:
        elsewhere = QLabel()
        elsewhere.show()
        elsewhere.activateWindow()
        stage.qtbot.waitUntil(lambda: not stage.window.isActiveWindow())
    new = stage.confirm()
    assert (stage.window.entry, stage.inbox.queue("main")) == (draft if has_focus else new, [draft, new])


def test_leaving_a_hosts_prompt_to_its_terminal_raises_that_terminal(stage, desktop):
    desktop["front"] = 8
    entry = stage.send("host-question", {"topic": "Lunch", "questions": [DRINK]}, terminal=TERMINAL)
    stage.press("Esc", "Enter")
    stage.qtbot.waitUntil(lambda: desktop["front"] == 7)
    assert entry.response.status == "cancelled"
