"""`popup-mcp phone on`, `off`, `pair`, `list` and `remove`."""

import argparse
import json
import sys
import time
from collections.abc import Callable
from urllib.parse import urlsplit

import segno

from popup_broker.bus.launcher import CannotStart, ensure_gui
from popup_protocol import UserFacingError
from popup_protocol.discovery.seats import MAIN_SEAT
from popup_protocol.reach import network
from popup_protocol.reach.front import Reach
from popup_protocol.storage import phone as stored
from popup_protocol.storage.phone import Serving
from popup_protocol.system import desktop
from popup_protocol.wire.client import exchange
from popup_protocol.wire.messages import Refused
from popup_protocol.wire.phone import PhoneCommand, PhoneReply

_START_SECONDS = 40
_NAP_SECONDS = 0.05
_START_HEADLESS = "This machine has no display, so start the hub with: popup-mcp-gui --headless"
_ENDINGS = {
    "expired": "the code has expired.",
    "guessed": "five wrong codes were tried, so this one no longer works.",
    "declined": "the pairing was ended elsewhere.",
}


def on(flags: argparse.Namespace) -> int:
    before = stored.load_serving()
    serving = _chosen(flags, before)
    # Save only a real change, because the window shows a warning for settings that a command has saved.
    if not before or before.model_copy(update={"by_command": True}) != serving:
        stored.save_serving(serving)
    if not _has_hub():
        print(f"Saved. {_START_HEADLESS}")
        return 0
    _ask(PhoneCommand(action="reload"))
    reach = _settled_reach()
    if not reach.origin:
        raise UserFacingError(f"{reach.words(str)}\nIt goes on trying until `popup-mcp phone off`.")
    if serving.front == "url":
        print(f"The relay listens on 127.0.0.1:{serving.port}, for {serving.url}.")
    print(reach.words(str))
    _print_fingerprint(reach)
    if elsewhere := [device.name for device in stored.load_devices() if device.address != serving.address]:
        print(f"Added at another address, and so not accepted here: {', '.join(elsewhere)}.")
    print("Add a phone with: popup-mcp phone pair")
    return 0


def off(flags: argparse.Namespace) -> int:
    stored.save_serving(None)
    if MAIN_SEAT.running_endpoint():
        _ask(PhoneCommand(action="reload"))
        _wait_for(lambda reply: not reply.listens, _START_SECONDS)
    print("The phone is off, and nothing listens.")
    return 0


def list_phones(flags: argparse.Namespace) -> int:
    devices, serving = stored.load_devices(), stored.load_serving()
    endpoint = MAIN_SEAT.running_endpoint()
    for device in devices:
        is_accepted = device.is_accepted(serving, has_window=bool(endpoint and not endpoint.headless))
        if flags.json:
            facts = {"name": device.name, "lastSeen": device.last_seen, "accepted": is_accepted}
            print(json.dumps(facts, ensure_ascii=False))
        else:
            seen = time.strftime("%Y-%m-%d %H:%M", time.localtime(device.last_seen))
            print(f"{device.name}  last seen {seen}{'' if is_accepted or not serving else '  (must be added again)'}")
    if not (devices or flags.json):
        print("No phones. Add one with: popup-mcp phone pair")
    return 0


def remove(flags: argparse.Namespace) -> int:
    devices = stored.load_devices()
    if MAIN_SEAT.running_endpoint():
        _ask(PhoneCommand(action="remove", subject=flags.name))
    elif any(device.name == flags.name for device in devices):
        stored.save_devices(device for device in devices if device.name != flags.name)
    else:
        raise UserFacingError(f"no phone is called {flags.name!r}.")
    print(f"Removed {flags.name}. Its key no longer works.")
    return 0


def pair(flags: argparse.Namespace) -> int:
    if not stored.load_serving():
        raise UserFacingError("the phone is off. Run `popup-mcp phone on` first, or open Settings → Phone.")
    if not _has_hub():
        raise UserFacingError(_START_HEADLESS)
    if not (reach := _settled_reach()).origin:
        raise UserFacingError(reach.words(str))
    pairing = _ask(PhoneCommand(action="pair")).pairing
    if pairing is None:
        print("Add a phone is open in the window. Go on there.")
        return 0
    print(f"Open this on the phone. It works once, for five minutes.\n\n    {pairing.link}\n")
    segno.make(pairing.link, micro=False).terminal(compact=True)
    print(f"\nIn a Home Screen app, type this code instead: {pairing.code}")
    _print_fingerprint(reach)
    sys.stdout.flush()
    try:
        return _admit_on_the_terminal(pairing.link)
    except KeyboardInterrupt:
        _ask(PhoneCommand(action="decline"))
        raise


def _admit_on_the_terminal(link: str) -> int:
    def is_open(reply: PhoneReply) -> bool:
        return reply.pairing is not None and (reply.pairing.link, reply.pairing.state) == (link, "open")

    pairing = _wait_for(lambda reply: not is_open(reply), float("inf")).pairing
    if pairing and pairing.link == link and pairing.state == "asking":
        print(f"\nDoes “{pairing.name}” show these digits?\n\n    {pairing.digits}\n")
        print("Type yes to add it: ", end="", flush=True)
        if sys.stdin.readline().strip().lower() != "yes":
            _ask(PhoneCommand(action="decline"))
            print("Not added.")
            return 1
        pairing = _ask(PhoneCommand(action="admit", subject=pairing.digits)).pairing
    state = pairing.state if pairing and pairing.link == link else "declined"
    if pairing and state == "admitted":
        print(f"Added {pairing.name}.")
        return 0
    raise UserFacingError(f"{_ENDINGS[state]} Run `popup-mcp phone pair` again.")


def _chosen(flags: argparse.Namespace, before: Serving | None) -> Serving:
    """Return the settings for serving the phone's page. For a flag that is not given, keep the value in `before`."""
    front = "url" if flags.url is not None else flags.front or (before and before.front)
    if not front:
        raise UserFacingError("say how a phone reaches this machine: --tailscale, --wifi or --url URL.")
    url, port = "", flags.port
    if front == "url":
        try:
            url = stored.origin_of(before.url if before and flags.url is None else flags.url)
        except ValueError as error:
            raise UserFacingError(f"--url {error}.") from None
        if port is None and url.startswith("http://"):
            port = urlsplit(url).port
    if port is None:
        port = before.port if before else stored.DEFAULT_PORT
    if not 0 < port < 1 << 16:
        raise UserFacingError("--port must be from 1 to 65535.")
    present = network.present_network() if front == "wifi" else ""
    if front == "wifi" and not present:
        raise UserFacingError("this computer is on no local network. Connect it to the Wi-Fi that the phone uses.")
    return Serving.model_validate({"front": front, "url": url, "port": port, "network": present, "by_command": True})


def _has_hub() -> bool:
    """Start the GUI if needed and possible, and return whether one is running."""
    if not MAIN_SEAT.running_endpoint():
        try:
            ensure_gui()
        except CannotStart as error:
            if desktop.has_display(desktop.gui_environment()):
                raise UserFacingError(f"the window did not start: {error}.") from None
    return MAIN_SEAT.running_endpoint() is not None


def _ask(command: PhoneCommand) -> PhoneReply:
    """Send a command to the GUI and return its reply. Raise UserFacingError if the GUI has exited or refuses."""
    if (endpoint := MAIN_SEAT.running_endpoint()) is None:
        raise UserFacingError("popup-mcp-gui has ended.")
    reply = exchange(endpoint.address, command, 15)
    if isinstance(reply, PhoneReply):
        return reply
    raise UserFacingError(reply.reason if isinstance(reply, Refused) else "popup-mcp-gui gave no reason.")


def _wait_for(condition: Callable[[PhoneReply], bool], seconds: float) -> PhoneReply:
    deadline = time.monotonic() + seconds
    while not condition(reply := _ask(PhoneCommand(action="status"))) and time.monotonic() < deadline:
        time.sleep(_NAP_SECONDS)
    return reply


def _settled_reach() -> Reach:
    reach = _wait_for(lambda reply: not reply.reach or reply.reach.cause != "starting", _START_SECONDS).reach
    if reach is None:
        raise UserFacingError("the phone is off. Run `popup-mcp phone on`.")
    return reach


def _print_fingerprint(reach: Reach) -> None:
    if reach.fingerprint:
        print(f"The phone will warn of the certificate. Go on only if its SHA-256 is {reach.fingerprint}")
