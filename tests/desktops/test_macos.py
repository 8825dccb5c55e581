"""What only macOS does: it makes an application of every program that has a window."""

import subprocess

import pytest

from tests.harness.waiting import stays

pytestmark = pytest.mark.on("macos")


def test_the_gui_starts_without_the_focus_and_without_a_dock_icon(machine, editor):
    gui = machine.start_gui()
    assert stays(lambda: editor.has_focus, 2)
    application = subprocess.check_output(["lsappinfo", "find", f"pid={gui.pid}"], text=True).strip()
    assert "UIElement" in subprocess.check_output(["lsappinfo", "info", application], text=True)
