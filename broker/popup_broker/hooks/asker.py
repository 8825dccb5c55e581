"""Who a hook asks for, and with which flags. Nothing here imports the message models, which are slow to load."""

import argparse
import contextlib
import io
import logging
from typing import Any

from popup_broker.flags import add_window_flags
from popup_broker.hooks.events import Session
from popup_broker.hooks.invocation import Invocation
from popup_broker.server.options import Options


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


def asker_fields(invocation: Invocation, options: Options, session: Session) -> dict[str, Any]:
    fields = options.asker_fields(invocation.host.title, session.folder, knows_terminal=session.knows_terminal)
    return fields | {"session": session.name[:200]}
