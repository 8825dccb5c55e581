"""One set of tests for every desktop. On Linux they start their own. Elsewhere they take over the real one."""

import re
import sys

import pytest

from tests.harness.desktop import Desktop
from tests.harness.editor import Editor
from tests.harness.machine import Machine

DESKTOPS = {"win32": ["windows"], "darwin": ["macos"]}.get(sys.platform, ["openbox", "i3", "sway", "xwayland"])
# Qt warns where there is no tray for its icon, and where Wine lacks the calls for scaling.
LACKING = "StatusNotifier|DpiAwareness|DpiScaling"


def pytest_configure(config):
    config.addinivalue_line("markers", "on(*desktops): run this test only on those desktops")


def pytest_collection_modifyitems(items):
    items[:] = [
        item
        for item in items
        if not (only := item.get_closest_marker("on")) or item.callspec.params["desktop_name"] in only.args
    ]


@pytest.fixture(params=DESKTOPS, autouse=True)
def desktop_name(request):
    return request.param


@pytest.fixture
def desktop(desktop_name):
    with _start(desktop_name) as made:
        yield made


@pytest.fixture
def editor(desktop):
    with Editor(desktop.environment) as made:
        made.wait_for_focus()
        yield made


@pytest.fixture
def machine(home, desktop, editor):
    """Anything that either program logs above INFO, or prints to stderr, fails the test."""
    with Machine(home, desktop) as made:
        made.environment |= desktop.variables
        yield made
        assert [line for line in made.complaints() if not re.search(LACKING, line)] == []


@pytest.fixture
def agent(machine):
    """The GUI is running already, so that a request appears at once."""
    machine.start_gui()
    return machine.agent(sdk=False).ready()


def _start(name):
    if name in ("windows", "macos"):
        from tests.harness.native import MacDesktop, WindowsDesktop

        return WindowsDesktop() if name == "windows" else MacDesktop()
    from tests.harness.tiling import I3, Sway

    return Desktop() if name == "openbox" else I3() if name == "i3" else Sway(xwayland=name == "xwayland")
