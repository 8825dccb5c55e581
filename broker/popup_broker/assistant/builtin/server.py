"""`popup-mcp assistant tools`: the built-in tools as an MCP server on stdio."""

import time
from typing import Any

import anyio
import mcp_types as types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from popup_broker.assistant.builtin import SCOPE
from popup_broker.assistant.builtin.tools import TOOLS, Scope
from popup_broker.assistant.trouble import Denied
from popup_protocol.text.visible import encodable

_PROGRESS_SECONDS = 0.1


async def serve() -> None:
    server: Server[Any] = Server("popup-mcp-assistant", on_list_tools=_list_tools, on_call_tool=_call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _list_tools(context: object, params: object) -> types.ListToolsResult:
    hints = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    return types.ListToolsResult(
        tools=[
            types.Tool(name=name, description=tool.description, input_schema=tool.schema(), annotations=hints)
            for name, tool in TOOLS.items()
        ]
    )


async def _call_tool(context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> types.CallToolResult:
    reported_at = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal reported_at
        anyio.from_thread.check_cancelled()
        if time.monotonic() - reported_at > _PROGRESS_SECONDS:
            reported_at = time.monotonic()
            anyio.from_thread.run(context.session.report_progress, done, total)

    named: Any = dict(params.meta or {}).get(SCOPE, {})
    scope = Scope(named.get("project", ""), named.get("machine", ""), progress, named.get("stored"))
    try:
        text, counts = await anyio.to_thread.run_sync(
            lambda: TOOLS[params.name].run(scope, **params.arguments or {}), abandon_on_cancel=True
        )
    except (Denied, OSError, ValueError, RuntimeError) as error:
        # A null character in a path raises ValueError, and a symlink loop raises RuntimeError.
        fault = {"fault": error.fault if isinstance(error, Denied) else "unreadable"}
        message = types.TextContent(text=encodable(str(error)))
        return types.CallToolResult(content=[message], structured_content=fault, is_error=True)
    return types.CallToolResult(content=[types.TextContent(text=encodable(text))], structured_content=counts)
