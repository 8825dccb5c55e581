"""Serves a host that first tries stateless MCP, and then falls back to the `initialize` handshake.

The SDK fixes a connection's protocol at its first request. Copilot CLI opens with `server/discover`, and sends
`initialize` if the reply is slow, as it is while a busy machine starts Python. The SDK would refuse that `initialize`.
"""

from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectSendStream
from mcp.server import Server
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCRequest

_Incoming = SessionMessage | Exception


async def run_sessions(server: Server[Any], incoming: Any, outgoing: Any) -> None:
    """Like `server.run`, but start a new session if `initialize` follows a `server/discover` probe."""
    async with outgoing, incoming, anyio.create_task_group() as sessions:

        def begin() -> MemoryObjectSendStream[_Incoming]:
            sender, receiver = anyio.create_memory_object_stream[_Incoming]()
            sessions.start_soon(server.run, receiver, outgoing.clone(), server.create_initialization_options())
            return sender

        session, has_probed, has_settled = begin(), False, False
        async for item in incoming:
            if not has_settled and isinstance(item, SessionMessage) and isinstance(item.message, JSONRPCRequest):
                if has_probed and item.message.method == "initialize":
                    session.close()
                    session = begin()
                has_probed = item.message.method == "server/discover"
                has_settled = not has_probed
            await session.send(item)
        session.close()
