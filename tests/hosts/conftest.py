"""Tests with other people's large programs. `make test-hosts` installs them, and runs these with only loopback up."""

from tests.processes.conftest import desktop, machine  # noqa: F401
