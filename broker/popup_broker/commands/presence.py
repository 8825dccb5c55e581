"""`popup-mcp status`, which counts waiting requests, and `popup-mcp dnd`, which sets Do Not Disturb."""

import argparse
import json
import math
import secrets
import time
from contextlib import suppress

from popup_broker.bus import launcher
from popup_broker.commands.agents import linked_agents
from popup_protocol import UserFacingError
from popup_protocol.discovery import pairings
from popup_protocol.discovery.access import Address
from popup_protocol.discovery.seats import all_seats, own_seat
from popup_protocol.storage import settings, unread
from popup_protocol.wire.client import exchange
from popup_protocol.wire.codec import BadMessage
from popup_protocol.wire.messages import Command, Counts, Refused, Sync, SyncReply

# A short timeout, because status bars poll often, and their processes would pile up if the GUI hangs.
_PATIENCE_SECONDS = 2
_MOST_MINUTES = 7 * 24 * 60


def status(flags: argparse.Namespace) -> int:
    if desktop := pairings.paired_desktop():
        if_silent = f"the paired desktop does not reply through port {desktop.port}. Check the tunnel."
        counts, is_quiet = _ask(desktop, if_silent)
    else:
        counts, is_quiet = _counts(), _is_quiet()
    if flags.json:
        print(json.dumps({**counts.plain(), "doNotDisturb": is_quiet}))
    else:
        print(f"{counts.waiting} waiting, {counts.unread} unread{', do not disturb' * is_quiet}")
    return 0


def dnd(flags: argparse.Namespace) -> int:
    is_on, minutes = _parse_state(flags.state)
    if pairings.paired_desktop():
        raise UserFacingError("this machine asks in a paired desktop's window. Run `popup-mcp dnd` on that desktop.")
    # This call replaces a GUI that has an older protocol, because such a GUI would misread the setting.
    launcher.running_gui()
    if problem := settings.load().problem:
        raise UserFacingError(f"the settings file has a problem, so it was left as it is. {problem.rstrip('.')}.")
    until = time.time() + 60 * minutes if minutes else None
    settings.save(settings.do_not_disturb(is_on, until))
    # Tell each GUI to reload now, because the next command may run before it notices the changed file.
    for endpoint in filter(None, (seat.running_endpoint() for seat in all_seats())):
        with suppress(TimeoutError, BadMessage):
            exchange(endpoint.address, Command(name="check-settings"), _PATIENCE_SECONDS)
    end = time.strftime(" until %H:%M" if minutes < 1440 else " until %Y-%m-%d %H:%M", time.localtime(until))
    print(f"Do not disturb is {'on' if is_on else 'off'}{end if until else ''}.")
    return 0


def _parse_state(text: str) -> tuple[bool, float]:
    """Return whether to turn Do Not Disturb on, and for how many minutes, where 0 means no limit."""
    if text.lower() in ("on", "off"):
        return text.lower() == "on", 0
    with suppress(ValueError):
        if 0 <= (minutes := float(text)) <= _MOST_MINUTES:
            return minutes > 0, minutes
    raise UserFacingError(f"{text!r} is not on, off, or a number of minutes up to {_MOST_MINUTES}.")


def _is_quiet() -> bool:
    current = settings.load().settings
    return current.do_not_disturb and time.time() < (current.do_not_disturb_ends or math.inf)


def _counts() -> Counts:
    if endpoint := launcher.running_gui():
        return _ask(endpoint.address, "the window does not reply. Run `popup-mcp doctor`.")[0]
    states = [agent.state for agent in linked_agents()]
    unread_rows = len(unread.load(own_seat().unread_folder))
    return Counts(waiting=states.count("waiting"), unread=unread_rows, working=states.count("working"))


def _ask(address: Address, if_silent: str) -> tuple[Counts, bool]:
    """Ask a GUI for its counts, and whether Do Not Disturb is on. `if_silent` is the error for a timeout."""
    try:
        reply = exchange(address, Sync(broker=secrets.token_hex(16), wants_counts=True), _PATIENCE_SECONDS)
    except (TimeoutError, BadMessage):
        raise UserFacingError(if_silent) from None
    if not isinstance(reply, SyncReply) or reply.counts is None:
        raise UserFacingError(
            f"the window refused: {reply.reason if isinstance(reply, Refused) else 'no reason given.'}"
        )
    return reply.counts, reply.do_not_disturb is not None
