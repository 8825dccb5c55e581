"""Clicks, and going to the agent's terminal."""

import time

import pytest
from PIL import Image, ImageChops

from tests.harness.editor import Editor
from tests.harness.waiting import stays, until

LINUX = ("openbox", "i3", "sway", "xwayland")
LONGER_THAN_THE_WAIT = 0.8
IN_THE_EDITOR = (100, 100)


def red_button(desktop, picture):
    """A point on the button that confirms a dangerous action, if the screen shows it."""
    desktop.photograph(picture)
    with Image.open(picture) as screen:
        red, green, *_ = screen.split()
        # A stretch of red that is wider than any icon. It is darker while the pointer is over it.
        is_red = ImageChops.subtract(red, green).point(lambda excess: excess > 100)
        start = is_red.tobytes().find(b"\x01" * 60)
        row, column = divmod(start, screen.width)
    return (column + 20, row + 10) if start >= 0 else None


@pytest.mark.on(*LINUX, "windows")
def test_a_click_that_reaches_the_window_confirms_nothing_and_the_next_one_does(machine, desktop, editor, agent):
    call = agent.confirm("Clicks", danger=True)
    machine.ready("Clicks")
    button = until(lambda: red_button(desktop, machine.home / "screen.png"), "the button")
    desktop.click_at(*IN_THE_EDITOR)
    editor.wait_for_focus()
    until(lambda: not machine.keyboard_is_live(), "the window to notice")
    # Wine also needs this pause: it would give the focus back to the editor after a click that came at once.
    assert stays(lambda: editor.has_focus, LONGER_THAN_THE_WAIT)
    desktop.click_at(*button)
    until(machine.keyboard_is_live, "the click to reach the window")
    assert (stays(lambda: not call.done(), LONGER_THAN_THE_WAIT), editor.has_focus) == (True, False)
    desktop.click_at(*button)
    assert call.result() == {"confirmed": True}
    editor.wait_for_focus()


@pytest.mark.on(*LINUX)
def test_a_click_reaches_a_request_that_came_while_the_person_was_typing(machine, desktop, editor, agent):
    desktop.type("x")
    call = agent.confirm("Busy", danger=True)
    while not desktop.find("Busy"):
        desktop.type("x")
    button = until(lambda: red_button(desktop, machine.home / "screen.png"), "the button")
    time.sleep(LONGER_THAN_THE_WAIT)
    desktop.type("x")
    desktop.click_at(*button)
    until(machine.keyboard_is_live, "the click to reach the window")
    desktop.press("Escape")
    assert call.result() == {"confirmed": False}


def go_to_the_asker(machine, desktop, leave, variables=None):
    machine.start_gui()
    with Editor(desktop.environment | (variables or {})) as asker:
        asker.wait_for_focus()
        leave()
        with Editor(desktop.environment) as other:
            until(lambda: other.has_focus and not asker.has_focus, "another program to be in front", 40)
            asker.run([machine.programs / "popup-mcp", "confirm", "Go?", "--topic", "Release"], machine.environment)
            machine.answer("Release", "ctrl+g")
            asker.wait_for_focus()
            desktop.type("here")
            until(lambda: asker.text == "here", "the asker's window to get the keys")
            assert machine.status()["waiting"] == 1


@pytest.mark.on(*LINUX)
def test_ctrl_g_goes_to_the_askers_window_on_another_workspace(machine, desktop):
    go_to_the_asker(machine, desktop, lambda: desktop.go_to_workspace(2))


@pytest.mark.on("xwayland")
def test_ctrl_g_goes_to_a_terminal_that_runs_through_xwayland(machine, desktop):
    go_to_the_asker(machine, desktop, lambda: desktop.go_to_workspace(2), {"QT_QPA_PLATFORM": "xcb"})


@pytest.mark.on("windows")
def test_ctrl_g_raises_the_askers_window(machine, desktop):
    go_to_the_asker(machine, desktop, lambda: None)
