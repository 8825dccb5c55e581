"""`popup-mcp` with no command: the MCP server on stdio."""

import argparse
import asyncio
import os
import signal
import sys
from typing import Any, NoReturn

import anyio
from mcp.server import CallNext, HandlerResult, Server
from mcp.server.stdio import stdio_server
from mcp_types import ListToolsResult

from popup_broker.server.calls import Calls, Context
from popup_broker.server.catalog import INSTRUCTIONS, published_tools
from popup_broker.server.options import Options
from popup_broker.server.screening import ScreenedInput
from popup_broker.server.sessions import run_sessions
from popup_protocol.version import release


def serve(flags: argparse.Namespace) -> NoReturn:
    calls = Calls(Options(flags))

    def leave(*_: object) -> NoReturn:
        calls.close()
        # A normal exit would wait for the SDK's thread that is blocked reading stdin.
        os._exit(0)

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), leave)
    try:
        asyncio.run(_run(calls))
    except* OSError:
        pass  # The host went away while a result was being written.
    leave()


async def _run(calls: Calls) -> None:
    async def list_tools(context: Context, params: object) -> ListToolsResult:
        return ListToolsResult(tools=published_tools())

    async def notice_cancels(ctx: Context, call_next: CallNext) -> HandlerResult:
        if ctx.method == "notifications/cancelled":
            calls.host_cancelled((ctx.params or {}).get("requestId"))
        return await call_next(ctx)

    server: Server[Any] = Server(
        "popup-mcp", version=release(), instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=calls.call
    )
    server.middleware.append(notice_cancels)
    # Warm up after a short delay, so that the handshake finishes first. The first call comes much later.
    asyncio.get_running_loop().call_later(0.25, calls.prepare)
    stdin = ScreenedInput(sys.stdin.buffer, encoding="utf-8", errors="replace")
    async with stdio_server(anyio.wrap_file(stdin)) as (incoming, outgoing):
        await run_sessions(server, incoming, outgoing)
