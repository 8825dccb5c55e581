"""Shows a host's prompt in the window until the user answers it, either in the window or in the terminal."""

import gc
import logging
import os
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Mapping

from popup_broker.bus.client import Call, Client
from popup_broker.hooks import markers
from popup_broker.hosts.common import requests
from popup_broker.hosts.common.events import Prompt, Result, Session, is_refusal
from popup_broker.hosts.common.host import Host
from popup_broker.hosts.common.processes import HostWatch
from popup_broker.permissions.build import Asked
from popup_broker.server.options import Options
from popup_protocol.discovery import pairings
from popup_protocol.kinds import TOOLS
from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.wire.messages import Asker

_LOOK_SECONDS = 0.1
# When a file changes, wait this long for the host to report that the user allowed the edit in the terminal.
_NEWS_SECONDS = 1.0


def ask(host: Host, flags: Namespace, session: Session, prompt: Prompt, marker: str) -> Result | None:
    """Show the prompt, and return the user's answer, or None if the prompt was not answered in the window."""
    # Disable logging, because it would print warnings to stderr, and some hosts display a hook's output.
    logging.disable()
    host_is_gone, options = HostWatch(), Options(flags)
    # Some hosts hide their own prompt while the hook runs. For those, return early if the user cannot see the window.
    is_only_in_window = not prompt.is_in_terminal
    if is_only_in_window and _is_far_from_window(session):
        return None
    known = options.asker(host.title, session.folder, knows_terminal=not session.terminal_environments).plain()
    asker = Asker.model_validate(
        known | {"session": session.name[:200], "sessionId": session.id, "shownInTerminal": prompt.is_in_terminal}
    )
    with Client() as client:

        def show(on_ready: Callable[[], None]) -> Call:
            return client.ask(TOOLS[prompt.kind], _request(prompt), asker, options.timeout_seconds, on_ready=on_ready)

        def has_ended() -> bool:
            is_unseen = is_only_in_window and client.do_not_disturb is not None
            return is_unseen or not markers.exists(marker) or host_is_gone() or prompt.was_answered()

        return None if has_ended() else _answer(prompt, show, has_ended)


def _answer(prompt: Prompt, show: Callable[[Callable[[], None]], Call], has_ended: Callable[[], bool]) -> Result | None:
    """Show the prompt until it is answered or has ended, and show it anew whenever a file in it changes."""
    settled = threading.Event()
    call = show(settled.set)
    gc.freeze()
    gc.enable()
    while True:
        if settled.wait(_LOOK_SECONDS):
            answered = call.wait(0)
            if answered is None or "status" in answered.result:
                return None
            # Accept an approval only if the diff or plan has not changed since the user saw it.
            if is_refusal(answered.result) or not _has_changed(prompt, thoroughly=True):
                return answered.result
        elif has_ended():
            return None
        elif not _has_changed(prompt):
            continue
        if prompt.is_in_terminal and _comes_true(has_ended, _NEWS_SECONDS):
            return None
        # The new request is opened before the old one is withdrawn, so that the window can carry a typed note over.
        outdated, settled = call, threading.Event()
        call = show(settled.set)
        outdated.cancel()


def _has_changed(prompt: Prompt, thoroughly: bool = False) -> bool:
    return prompt.request.has_changed(thoroughly) if isinstance(prompt.request, Asked) else prompt.reread()


def _comes_true(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_LOOK_SECONDS)
    return True


def _request(prompt: Prompt) -> ToolRequest:
    request: ToolRequest = TOOLS[prompt.kind].parse(prompt.arguments)
    if prompt.kind != requests.PLAN:
        return request
    # Set the plan's own fields after parsing. The parser clears them, to stop an agent from setting them.
    modes = prompt.arguments["nextModes"]
    fields = {"leaves_to_terminal": True, "next_mode": modes[0] if modes else "", "next_modes": tuple(modes)}
    return request.model_copy(update=fields)


def _is_far_from_window(session: Session) -> bool:
    """Whether the user cannot see the window, because they work over SSH and it would open on this machine."""
    terminals = session.terminal_environments() if session.terminal_environments else []
    return any(map(_is_far, terminals or [dict(os.environ)])) and not pairings.paired_desktop()


def _is_far(terminal: Mapping[str, str]) -> bool:
    # `ssh -X` gives a display such as `localhost:10.0`, which leads back to the person's own screen.
    display = os.environ.get("DISPLAY", "")
    is_forwarded = display == terminal.get("DISPLAY") and display.partition(":")[0] not in ("", "unix")
    return any(terminal.get(name) for name in ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY")) and not is_forwarded
