"""Forwards a hook's event to the link of its host process. Imports nothing slow if that link is already running."""

import os
import time

from popup_broker import hosts
from popup_protocol.sessions import calling

# When this hook started. A link uses this time to order events, which can arrive out of order.
BEGAN_AT = time.time()


def pass_to_link(host: str, event: bytes, at: float = BEGAN_AT) -> None:
    """Send the host's JSON `event` to the link, starting one if needed. Never raises, so that the hook can go on."""
    try:
        if event:
            _send(host, event, at)
    except Exception:  # noqa: BLE001
        report_fault()


def report_fault() -> None:
    """Print the current exception, but only when debugging, because some hosts display a hook's output."""
    if os.environ.get("POPUP_MCP_HOOK_DEBUG"):
        import traceback

        traceback.print_exc()


def _send(host: str, event: bytes, at: float) -> None:
    host, module = hosts.ALIASES.get(host, host), hosts.load(host)
    if not getattr(module, "HAS_FOLLOWER", False) or getattr(module, "is_unattended", bool)():
        return
    letter = b'{"at": %f, "event": %b}' % (at, event)
    given_pid = os.environ.get(getattr(module, "PID_VARIABLE", ""), "")
    pid = int(given_pid) if given_pid.isdecimal() else None
    if calling.call(calling.address_name(host, pid or _likely_host()), "event", letter) is None:
        from popup_broker.hooks.starting import pass_on

        pass_on(host, pid, letter)


def _likely_host() -> int:
    """Guess the host's pid without psutil, which is slow to import. On Linux, skip a parent that is a shell."""
    try:
        with open(f"/proc/{os.getppid()}/stat", "rb") as file:  # noqa: PTH123
            _, name, _, parent, *_ = file.read().split()
        return int(parent) if name in (b"(sh)", b"(bash)") else os.getppid()
    except OSError:
        return os.getppid()
