"""Shows a prompt in the window until the person answers it, there or in the terminal."""

import argparse
import contextlib
import gc
import io
import logging
import threading

from popup_broker.bus.client import Client
from popup_broker.flags import add_window_flags
from popup_broker.hooks import markers, requests
from popup_broker.hooks.events import CannotShow, Prompt, Result, Session
from popup_broker.hooks.invocation import Invocation
from popup_broker.hooks.processes import HostWatch
from popup_broker.server.options import Options
from popup_broker.server.whereabouts import located
from popup_protocol.tools import TOOLS, permission
from popup_protocol.tools.tool import AnyTool, Failure
from popup_protocol.wire.messages import Asker

_LOOK_SECONDS = 0.1


def ask(invocation: Invocation, session: Session, prompt: Prompt, marker: str) -> Result | None:
    """The person's answer, or None if they gave none in the window. Raises Failure."""
    host_is_gone, options, tool = HostWatch(), options_of(invocation), _tool_for(prompt.kind)
    try:
        request = tool.parse(prompt.arguments)
    except Failure:
        raise CannotShow(prompt.arguments["topic"]) from None
    if prompt.kind == requests.PLAN:
        request = request.model_copy(update={"leaves_to_terminal": True, "next_mode": prompt.arguments["nextMode"]})
    settled = threading.Event()
    with Client() as client:
        asker = asker_of(invocation, options, session).model_copy(update={"shown_in_terminal": prompt.is_in_terminal})
        call = client.ask(tool, request, asker, options.timeout_seconds, on_ready=settled.set)
        gc.freeze()
        gc.enable()
        while not settled.wait(_LOOK_SECONDS):
            if not markers.exists(marker) or prompt.was_answered() or host_is_gone():
                return None
        answered = call.wait(0)
    return answered.result if answered and "status" not in answered.result else None


def _tool_for(kind: str) -> AnyTool:
    """The registry would first import every kind that it lists earlier, and most prompts are permissions."""
    return permission.TOOL if kind == permission.KIND else TOOLS[kind]


def options_of(invocation: Invocation) -> Options:
    """Raises SystemExit for an unknown flag."""
    # With no handler, logging would print warnings, and some hosts show whatever a hook prints.
    logging.disable()
    if not invocation.flags:
        return Options()
    parser = argparse.ArgumentParser(add_help=False)
    add_window_flags(parser, default=None)
    parser.set_defaults(max_wait_seconds=None)
    with contextlib.redirect_stderr(io.StringIO()):
        return Options.of(parser.parse_args(invocation.flags))


def asker_of(invocation: Invocation, options: Options, session: Session) -> Asker:
    asker = options.asker(invocation.host.title).model_copy(update={"project": session.folder})
    return located(asker, session=session.name, knows_terminal=session.knows_terminal)
