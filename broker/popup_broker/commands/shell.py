"""Helpers shared by the shell commands `ask`, `confirm`, `notify` and `review`."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path

from popup_broker.bus.client import Client
from popup_broker.server.options import Options, project_folder
from popup_protocol import UserFacingError
from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.kinds.tool import AnyTool, Failure, Result
from popup_protocol.wire.messages import COMMAND_HOST

_Command = Callable[[argparse.Namespace], int]


def topic_of(flags: argparse.Namespace) -> str:
    return (flags.topic or "").strip() or Path(project_folder()).name or "popup-mcp"


def ask_and_wait(tool: AnyTool, request: ToolRequest, flags: argparse.Namespace) -> Result:
    """Show a request and wait for its result. Raises Failure."""
    options = Options(flags)
    in_terminal = any(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
    with Client() as client:
        answered = client.ask(
            tool, request, options.asker(COMMAND_HOST, in_terminal=in_terminal), options.timeout_seconds
        ).wait()
    if answered is None:
        raise Failure("The request ended without an answer.")
    return answered.result


def print_json(result: Result) -> None:
    print(json.dumps(result, ensure_ascii=False))


def reports_failure(command: _Command) -> _Command:
    """Decorate a command so that a Failure is printed to stderr, and with `--json` also to stdout as a result."""

    def run(flags: argparse.Namespace) -> int:
        try:
            return command(flags)
        except Failure as failure:
            if getattr(flags, "json", False):
                print_json(failure.result)
            raise UserFacingError(failure) from None

    return run
