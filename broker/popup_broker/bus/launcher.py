"""Starting the one GUI, and replacing one that is outdated or hung."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import filelock
import psutil

from popup_protocol import desktop, programs
from popup_protocol.stored import access
from popup_protocol.stored.access import Endpoint
from popup_protocol.stored.files import owner_only
from popup_protocol.version import release, release_numbers
from popup_protocol.wire import messages
from popup_protocol.wire.client import exchange
from popup_protocol.wire.messages import Command, Done

# Generous, because a first start compiles bytecode or unpacks the executable, perhaps under a virus scanner.
_START_SECONDS = 25


class CannotStart(Exception):
    pass


def ensure_gui(protocol: int = 1) -> Endpoint:
    """A running GUI that speaks at least that version of the protocol. One is started if need be."""
    try:
        endpoint = access.running_endpoint()
        if endpoint and not _is_outdated(endpoint):
            return endpoint
        # Held across a handover too, so that an older broker cannot put its own GUI back.
        with access.lock("spawn").acquire(timeout=_START_SECONDS + 5, poll_interval=0.02):
            endpoint = access.running_endpoint()
            if endpoint and not (_is_outdated(endpoint) and _retire(endpoint, protocol)):
                return endpoint
            return _start()
    except filelock.Timeout:
        raise CannotStart("another popup-mcp process is stuck starting it. Run `popup-mcp doctor`") from None
    except OSError as error:
        raise CannotStart(f"{error}. Run `popup-mcp doctor`") from None


def kill_gui(endpoint: Endpoint) -> bool:
    try:
        process = psutil.Process(endpoint.pid)
        # The id may since have gone to another program, which would then be younger than the endpoint.
        if access.running_endpoint() == endpoint and process.create_time() <= endpoint.written_at + 2:
            process.kill()
    except psutil.Error:
        pass
    return _wait_for(lambda: access.running_endpoint() != endpoint, 3)


def _is_outdated(endpoint: Endpoint) -> bool:
    theirs = (endpoint.protocol, release_numbers(endpoint.release))
    return theirs < (messages.PROTOCOL_VERSION, release_numbers(release()))


def _retire(endpoint: Endpoint, protocol: int) -> bool:
    """A GUI that can show the waiting requests is left alone while the person is using it."""
    must_go = endpoint.protocol < protocol
    command = Command(name="retire" if must_go else "retire-if-idle", version=endpoint.protocol)
    try:
        agreed = isinstance(exchange(endpoint.address, command), Done)
    except TimeoutError:
        return False
    return agreed and _wait_for(lambda: not access.gui_is_running(), 5)


def _start() -> Endpoint:
    errors = access.run_file("gui-stderr.txt")
    if access.gui_is_running():
        # Someone started it by hand, and it is not listening yet or is just leaving.
        _wait_for(lambda: access.published_endpoint() is not None or not access.gui_is_running(), _START_SECONDS)
    if not access.gui_is_running():
        access.retract_endpoint()
        pid = _spawn(errors)
        if _wait_for(lambda: access.published_endpoint() is not None or not _is_alive(pid), _START_SECONDS):
            # It may have left because a GUI started by hand got there first.
            _wait_for(lambda: access.published_endpoint() is not None or not access.gui_is_running(), 5)
            if access.published_endpoint() is None:
                raise CannotStart(desktop.why_it_did_not_start(errors.read_bytes()))
    if endpoint := access.published_endpoint():
        return endpoint
    raise CannotStart(f"it did not come up within {_START_SECONDS} s. End popup-mcp-gui and run `popup-mcp doctor`")


def _spawn(errors: Path) -> int:
    environment = desktop.gui_environment()
    if not desktop.has_display(environment):
        raise CannotStart(desktop.NO_DISPLAY)
    with open(errors, "wb", opener=owner_only) as stderr:
        # The go-between exits at once, which takes the GUI out of the process tree that a host may kill.
        started = subprocess.run(
            [*programs.gui_command(), "--detach"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            cwd=Path.home(),
            env=environment,
            check=False,
            creationflags=programs.NO_CONSOLE,
        )
    if not started.stdout.strip().isdigit():
        raise CannotStart(desktop.why_it_did_not_start(errors.read_bytes()))
    return int(started.stdout)


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _wait_for(condition: Callable[[], bool], seconds: float) -> bool:
    # Counting naps, not reading a clock, leaves out any time that this process was suspended.
    for _ in range(int(seconds / 0.01)):
        if condition():
            return True
        time.sleep(0.01)
    return False
