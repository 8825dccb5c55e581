"""Ensures a single GUI: either this process becomes the GUI, or it talks to the one that is running."""

import gc
import sys
import time
from contextlib import suppress
from pathlib import Path

import zmq

from popup_gui.startup import logs, qt
from popup_protocol.discovery.migrations import migrate
from popup_protocol.discovery.seats import MAIN_SEAT, Endpoint, Seat, all_seats, own_seat
from popup_protocol.storage import secret_files
from popup_protocol.storage.locks import Lock
from popup_protocol.wire.client import client_socket, exchange, try_to_send
from popup_protocol.wire.codec import decode
from popup_protocol.wire.messages import PROTOCOL_VERSION, Command, Trace, Watch

_PATIENCE_SECONDS = 25


def start(attach: bool, headless: bool = False) -> int:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        seat = MAIN_SEAT if headless else own_seat()
        lock = seat.lock()
        # Wait briefly, because other processes take the lock for an instant to see whether a GUI is running.
        if lock.acquire(0.2):
            return _become_the_gui(seat, lock, attach, headless)
        endpoint = seat.published_endpoint()
        if endpoint and endpoint.protocol < PROTOCOL_VERSION:
            # The older GUI saves its drafts and ends, and then this process takes its place.
            with suppress(TimeoutError):
                exchange(endpoint.address, Command(name="retire"), 1)
        elif endpoint and attach:
            return _follow(seat, endpoint)
        elif endpoint and (headless or endpoint.headless):
            print(f"popup-mcp-gui is running already, as process {endpoint.pid}.", file=sys.stderr)
            return 0 if headless == endpoint.headless else 2
        elif endpoint:
            return _show(endpoint)
    raise TimeoutError("another popup-mcp-gui is stuck starting. End it, and try again")


def must_start_apart() -> bool:
    """Return whether this process must start the GUI as a separate process and then exit.

    That is needed when it runs as popup-mcp-gui.exe, because Windows locks a running program's file against upgrades.
    """
    return Path(sys.argv[0]).stem == "popup-mcp-gui" and not own_seat().gui_is_running()


def quit_gui() -> int:
    were_running = [_quit(seat) for seat in all_seats()]
    if not any(were_running):
        print("popup-mcp-gui is not running.", file=sys.stderr)
    return 0


def _quit(seat: Seat) -> bool:
    deadline, asked = time.monotonic() + _PATIENCE_SECONDS, None
    while seat.gui_is_running():
        endpoint = seat.published_endpoint()
        if asked and endpoint and endpoint != asked:
            break  # A new request has already started another GUI.
        if endpoint and not asked:
            exchange(endpoint.address, Command(name="quit"))
            asked = endpoint
        if time.monotonic() > deadline:
            raise TimeoutError("the window did not quit. End the process popup-mcp-gui")
        time.sleep(0.02)
    return asked is not None


def _become_the_gui(seat: Seat, lock: Lock, attach: bool, headless: bool) -> int:
    seat.retract()
    migrate(seat.name)
    logs.start()
    secret_files.clear_abandoned()
    if headless:
        from popup_gui.headless import Headless

        hub = Headless(seat, lock, echo=print if attach else None)
        gc.enable()
        hub.run()
    application = qt.application()
    from popup_gui.app import App
    from popup_gui.look.scripts import spell_out_missing_scripts
    from popup_gui.startup import warm_up

    spell_out_missing_scripts()
    app = App(application, seat, lock, echo=print if attach else None)
    warm_up.begin_soon(app, app.inbox)
    gc.freeze()
    gc.enable()
    return app.run()


def _show(endpoint: Endpoint) -> int:
    exchange(endpoint.address, Command(name="show"))
    return 0


def _follow(seat: Seat, endpoint: Endpoint) -> int:
    gc.enable()
    with client_socket(endpoint.address) as socket:
        socket.connect(endpoint.address.url)
        seen = None
        while True:
            try_to_send(socket, Watch(after=seen))
            while (reply := _reply_within_a_moment(socket)) is None:
                if seat.running_endpoint() != endpoint:
                    print("The window has exited.")
                    return 0
            trace = decode(reply)
            if not isinstance(trace, Trace):
                raise OSError("the running window is of another version. Run `popup-mcp-gui --quit` first")
            if seen is None:
                print(
                    f"Attached to popup-mcp-gui {endpoint.release}, process {endpoint.pid}. Ctrl+C leaves it running."
                )
            seen = trace.last
            for line in trace.lines:
                print(line)


def _reply_within_a_moment(socket: "zmq.Socket[bytes]") -> bytes | None:
    try:
        return socket.recv(zmq.NOBLOCK) if socket.poll(500) else None
    except zmq.Again:
        return None  # The message was only the GUI's probe to check that we are still attached.
