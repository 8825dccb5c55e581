"""Starts the GUI that all brokers share, and replaces it if it is outdated or hung."""

import errno
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from popup_protocol import UserFacingError
from popup_protocol.discovery import access
from popup_protocol.discovery.seats import MAIN_SEAT, Endpoint, Seat, all_seats, own_seat
from popup_protocol.storage import paths
from popup_protocol.storage.files import owner_only
from popup_protocol.system import desktop, namespaces, programs
from popup_protocol.version import release, release_numbers
from popup_protocol.wire.client import exchange
from popup_protocol.wire.messages import PROTOCOL_VERSION, Command, Done

# The timeout for starting the GUI. It is long because a first start compiles bytecode or unpacks the executable,
# perhaps under a virus scanner.
_START_SECONDS = 25
_NAP_SECONDS = 0.005
# Before replacing the GUI, wait until the user has stopped typing for this long, up to `_MOST_TYPING_SECONDS`.
_PAUSE_SECONDS = 2
_MOST_TYPING_SECONDS = 30


class CannotStart(UserFacingError):
    """No GUI could be started. The message gives the cause and the fix."""


def running_gui() -> Endpoint | None:
    """Return this display's running GUI, or None. Replace it if its protocol is older. May raise CannotStart."""
    endpoint = own_seat().running_endpoint()
    return ensure_gui() if endpoint and endpoint.protocol < PROTOCOL_VERSION else endpoint


def ensure_gui() -> Endpoint:
    """Return this display's GUI, starting or replacing it if needed. Raises CannotStart."""
    try:
        endpoint = own_seat().running_endpoint()
        if endpoint and not _is_outdated(endpoint):
            return endpoint
        if endpoint and endpoint.protocol < PROTOCOL_VERSION:
            # Wait for a pause, because keys typed while the window is being replaced would go to another program.
            _wait_for(_typing_has_paused, _MOST_TYPING_SECONDS)
        # Stop the outdated GUI under the same lock, so that a broker of an older release cannot start it again.
        with access.lock("spawn"):
            seat = own_seat()
            endpoint = seat.running_endpoint()
            if endpoint and not (_is_outdated(endpoint) and _retire(seat, endpoint)):
                return endpoint
            try:
                return _start(seat)
            except CannotStart:
                # Fall back to the main GUI. Our display may be gone, as in a tmux session that outlived its login.
                if elsewhere := MAIN_SEAT.running_endpoint():
                    return elsewhere
                raise
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        fix = "The disk is full, so free some space" if is_full else "Run `popup-mcp doctor`"
        raise CannotStart(f"{error}. {fix}") from None


def _seat_of(endpoint: Endpoint) -> Seat | None:
    """Return the seat (the display) on which this GUI runs, or None if it is no longer running."""
    return next((seat for seat in all_seats() if seat.running_endpoint() == endpoint), None)


def kill_gui(endpoint: Endpoint) -> bool:
    import psutil  # Imported late, because it is rarely needed and hooks must start quickly.

    try:
        process = psutil.Process(endpoint.pid)
        # Guard against a reused pid: the real GUI started before it wrote its endpoint.
        if _seat_of(endpoint) and process.create_time() <= endpoint.written_at + 2:
            process.kill()
    except psutil.Error:
        pass
    return _wait_for(lambda: _seat_of(endpoint) is None, 3)


def _is_outdated(endpoint: Endpoint) -> bool:
    if endpoint.sandboxed and not namespaces.is_sandboxed() and desktop.has_display(desktop.gui_environment()):
        return True
    theirs = (endpoint.protocol, release_numbers(endpoint.release))
    return theirs < (PROTOCOL_VERSION, release_numbers(release()))


def _typing_has_paused() -> bool:
    """Whether the user has paused typing, judged by when the GUI last saved its drafts file."""
    try:
        return abs(time.time() - paths.drafts_file().stat().st_mtime) >= _PAUSE_SECONDS
    except FileNotFoundError:
        return True


def _retire(seat: Seat, endpoint: Endpoint) -> bool:
    """Ask a GUI to exit, and return whether it did. One with the current protocol refuses while it has requests."""
    command = Command(name="retire" if endpoint.protocol < PROTOCOL_VERSION else "retire-if-idle")
    try:
        agreed = isinstance(exchange(endpoint.address, command), Done)
    except TimeoutError:
        return False
    return agreed and _wait_for(lambda: not seat.gui_is_running(), 5)


def _start(seat: Seat) -> Endpoint:
    def has_listened_or_left() -> bool:
        return seat.published_endpoint() is not None or not seat.gui_is_running()

    errors = seat.file("gui-stderr.txt")
    # A manually started GUI may hold the lock. Wait until it either listens or exits.
    _wait_for(has_listened_or_left, _START_SECONDS)
    if not seat.gui_is_running():
        seat.retract()
        # Create the key files here, so that a full disk is reported. The GUI would be unable even to log that error.
        access.identity()
        pid = _spawn(errors)
        if _wait_for(lambda: seat.published_endpoint() is not None or not programs.is_alive(pid), _START_SECONDS):
            # The new process may have ended because a GUI that was started by hand took the lock first.
            _wait_for(has_listened_or_left, 5)
            if seat.published_endpoint() is None:
                raise CannotStart(desktop.why_it_did_not_start(errors.read_bytes()))
    if endpoint := seat.published_endpoint():
        return endpoint
    raise CannotStart(f"it did not come up within {_START_SECONDS} s. End popup-mcp-gui and run `popup-mcp doctor`")


def _spawn(errors: Path) -> int:
    environment = desktop.gui_environment()
    mode = [] if desktop.has_display(environment) else ["--headless"]
    if mode and not _has_headless_phone():
        raise CannotStart(desktop.NO_DISPLAY)
    if not Path(__file__).exists() and not programs.FROZEN:
        raise CannotStart("popup-mcp was removed or moved while this agent ran. Install it again, and restart the host")
    if namespaces.is_sandboxed():
        environment[desktop.SANDBOXED_VARIABLE] = "1"
    with open(errors, "wb", opener=owner_only) as stderr:
        # With `--detach`, our child starts the GUI and exits. The GUI then survives if the host kills our process tree.
        started = subprocess.run(
            [*programs.gui_command(), "--detach", *mode],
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


def _has_headless_phone() -> bool:
    """Whether a phone was paired with a GUI that has no window, so that the user can answer without a display."""
    from popup_protocol.storage import phone  # Imported late, because it takes 2 MiB and is rarely needed.

    serving = phone.load_serving()
    return any(not device.in_window and device.is_accepted(serving, False) for device in phone.load_devices())


def _wait_for(condition: Callable[[], bool], seconds: float) -> bool:
    # Count sleeps instead of reading a clock, so that time spent suspended does not count.
    for _ in range(int(seconds / _NAP_SECONDS)):
        if condition():
            return True
        time.sleep(_NAP_SECONDS)
    return False
