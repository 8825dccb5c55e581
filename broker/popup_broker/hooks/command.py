"""The entry point of a hook. It prints the user's decision or nothing, and always exits with status 0.

Most events need no work, and are recognised here before even `json` is imported.
"""

import gc
import os
import sys

from popup_broker import hosts
from popup_broker.hooks import markers
from popup_broker.hooks.following import BEGAN_AT, pass_to_link, report_fault
from popup_broker.install import TRIAL_VARIABLE

# This replaces `typing.TYPE_CHECKING`, because importing `typing` would slow down every hook.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace


def read_event() -> bytes:
    try:
        return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    except OSError:
        return b""


def may_need_work(host: str, event: bytes) -> bool:
    """Return False if a quick scan of the raw event shows that it neither opens nor closes a prompt."""
    if TRIAL_VARIABLE in os.environ:
        return True
    try:
        signs = getattr(hosts.load(host), "SIGNS", ())
        return bool(signs) and (any(sign in event for sign in signs) or markers.any_session_in(event))
    except Exception:  # noqa: BLE001
        return True  # The `hook` function will hit the same error, and report it if debugging is on.


def hook(flags: "Namespace", event: bytes) -> int:
    try:
        if receipt := os.environ.get(TRIAL_VARIABLE):
            # `doctor` sent this event as a test. Import the host's modules, so that a damaged installation fails.
            for name, file_name in (("SIGNS", "events"), ("HAS_FOLLOWER", "follower")):
                if hasattr(hosts.load(flags.host), name):
                    hosts.load(flags.host, file_name)
            with open(receipt, "xb") as file:  # noqa: PTH123
                file.write(event)
            return 0
        pass_to_link(flags.host, event)
        if not flags.only_follow and may_need_work(flags.host, event):
            # Pause garbage collection, which only slows the imports down. It is enabled again before any long wait.
            gc.disable()
            from popup_broker.hooks.handling import handle

            if reply := handle(flags, event, BEGAN_AT):
                # Bypass sys.stdout, which would print an error at exit if the host has closed the pipe.
                with open(sys.stdout.fileno(), "wb", closefd=False) as output:
                    output.write(reply)
    except BaseException:  # noqa: BLE001
        report_fault()
    return 0
