import sys

import pytest

from tests.harness.desktop import Desktop
from tests.harness.machine import Machine


@pytest.fixture(scope="session")
def desktop():
    if sys.platform != "linux":
        pytest.skip("real key presses need Xvfb and xdotool")
    with Desktop() as made:
        yield made


@pytest.fixture
def machine(home, desktop):
    """Anything that either program logs above INFO, or prints to stderr, fails the test."""
    with Machine(home, desktop) as made:
        made.expected_complaints = ()
        yield made
        print(made.read("logs/gui.log"))  # Shown only if the test fails.
        assert [line for line in made.complaints() if not any(part in line for part in made.expected_complaints)] == []


@pytest.fixture
def headless(home):
    if sys.platform != "linux":
        pytest.skip("elsewhere there is always a display")
    with Machine(home) as made:
        yield made
