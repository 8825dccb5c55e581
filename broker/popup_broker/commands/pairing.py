"""`popup-mcp pair`, `unpair` and `connect`, which let agents on another machine ask in this machine's window."""

import argparse
import json
import re
import sys

from popup_broker.bus.launcher import CannotStart, ensure_gui
from popup_protocol import UserFacingError
from popup_protocol.discovery import pairings
from popup_protocol.discovery.seats import all_seats
from popup_protocol.wire.client import exchange
from popup_protocol.wire.messages import Command


def pair(flags: argparse.Namespace) -> int:
    if not re.fullmatch(r"\w[\w.@ -]{0,39}", flags.name):
        raise UserFacingError("NAME must be 1 to 40 letters, digits, spaces, dots, dashes or @, such as build-box.")
    address = pairings.pair(flags.name)
    port_here = address.port
    try:
        # Start the GUI now, because the paired machine cannot start it remotely.
        port_here = ensure_gui().address.port
        _check_pairings()
    except CannotStart as error:
        print(f"popup-mcp: paired, but the window is not running: {error}.", file=sys.stderr)
    if port_here != address.port:
        print(f"popup-mcp: another program has port {address.port}; using {port_here} for now.", file=sys.stderr)
    token, tunnel = pairings.to_token(address), f"ssh -R {address.port}:127.0.0.1:{port_here}"
    if flags.json:
        print(json.dumps({"name": flags.name, "token": token, "port": address.port}, ensure_ascii=False))
    else:
        print(
            f"Paired {flags.name}. The token is a secret: whoever has it can put questions on your screen.\n\n"
            f"1. Connect with a tunnel:\n\n    {tunnel} USER@HOST\n\n"
            f"2. There, run `popup-mcp connect` and paste this token:\n\n    {token}\n\n"
            "3. Keep the window running here: `popup-mcp-gui --autostart on`"
        )
    return 0


def unpair(flags: argparse.Namespace) -> int:
    if not pairings.unpair(flags.name):
        raise UserFacingError(
            f"{flags.name!r} is not paired. Paired: {', '.join(pairings.paired_machines()) or 'none'}."
        )
    _check_pairings()
    print(f"Unpaired {flags.name}. Its key no longer works.")
    return 0


def connect(flags: argparse.Namespace) -> int:
    if flags.forget:
        pairings.forget_desktop()
        print("Agents on this machine ask in its own window again.")
        return 0
    if flags.port is not None and not 0 < flags.port < 65536:
        raise UserFacingError("--port must be from 1 to 65535.")
    if sys.stdin.isatty():
        print("Paste the token from `popup-mcp pair`: ", end="", file=sys.stderr, flush=True)
    address = pairings.from_token(sys.stdin.readline() if sys.stdin.isatty() else sys.stdin.read(), "The input")
    address = address.model_copy(update={"port": flags.port or address.port})
    pairings.remember_desktop(address)
    print(f"Agents on this machine now ask on the paired desktop, through port {address.port}.")
    print('Try it: popup-mcp confirm "Can you see this?"')
    return 0


def _check_pairings() -> None:
    """Tell every running GUI to drop the open requests of keys that are no longer paired."""
    for endpoint in filter(None, (seat.running_endpoint() for seat in all_seats())):
        try:
            exchange(endpoint.address, Command(name="check-pairings"))
        except TimeoutError as error:
            print(f"popup-mcp: {error}; it will see the change when it wakes.", file=sys.stderr)
