"""Manages the assistant's MCP servers. Each starts when a question first needs it, and restarts if it has died."""

import asyncio
import json
import math
import re
import tempfile
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple, TextIO, cast

import anyio
import mcp_types as types
from mcp import Client, StdioServerParameters, stdio_client
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.shared.message import SessionMessage

from popup_broker.assistant.builtin import SCOPE
from popup_broker.assistant.reaper import MARK_VARIABLE, Reaper, reap
from popup_protocol.storage import paths
from popup_protocol.storage.conversation import CallFault
from popup_protocol.storage.settings import AssistantServer
from popup_protocol.system import programs
from popup_protocol.text.visible import encodable

_START_SECONDS = 60
_CALL_SECONDS = 600
_MOST_PAGES = 50


@dataclass
class Outcome:
    """The result of one tool call."""

    text: str
    is_error: bool = False
    counts: dict[str, int] = field(default_factory=dict)
    # The id under which the whole text is kept, if `text` is only its summary.
    stored: str | None = None
    fault: CallFault | None = None

    @classmethod
    def failure(cls, fault: CallFault, text: str) -> "Outcome":
        return cls(encodable(text), is_error=True, fault=fault)


class Offered(NamedTuple):
    """A tool, with the server that offers it."""

    server: "Server"
    described: types.Tool


class Server:
    def __init__(self, name: str, settings: AssistantServer | None, reaper: Reaper) -> None:
        self.name = name
        self.settings = settings
        self.is_builtin = settings is None
        self.is_trusted = bool(settings and settings.trusted)
        self.tools: list[types.Tool] = []
        # Why the server last failed to start, or "" if it did not fail.
        self.problem = ""
        self._reaper = reaper
        self._client: Client | None = None
        self._lives: set[asyncio.Task[None]] = set()
        self._settled = asyncio.Event()
        self._ended = asyncio.Event()
        self._ended.set()
        self._tools_changed = False

    def start(self) -> None:
        if self._ended.is_set():
            self._client, self._settled, self._ended = None, asyncio.Event(), asyncio.Event()
            life = asyncio.create_task(self._live(self._settled, self._ended))
            self._lives.add(life)
            life.add_done_callback(self._lives.discard)

    async def ready(self) -> Client | None:
        """Start the server if needed, and return its client. Return None if it cannot start."""
        self.start()
        await self._settled.wait()
        if self._client and self._tools_changed:
            self._tools_changed = False
            with suppress(MCPError, ValueError):
                self.tools = await _all_tools(self._client)
        return self._client

    async def call(self, tool: str, arguments: dict[str, Any], scope: dict[str, str], progress: ProgressFnT) -> Outcome:
        """Call a tool, with no retry if the server crashes. Cancelling the task cancels the call on the server too."""
        if (client := await self.ready()) is None:
            return Outcome.failure("cannot-start", f"The server could not start: {self.problem}")
        # Send the scope in `_meta` rather than in the arguments, so that the model cannot change it.
        meta: Any = {SCOPE: scope} if self.is_builtin else None
        try:
            result = await client.call_tool(tool, arguments, _CALL_SECONDS, progress, meta=meta)
        except ConnectionClosedError:
            return Outcome.failure(
                "server-stopped", "The server stopped during the call. It starts again for the next one."
            )
        except (MCPError, ValueError, RuntimeError) as error:
            return Outcome.failure("call", f"The call failed: {error}")
        text, facts = encodable(_text_of(result)), (result.structured_content if self.is_builtin else None) or {}
        return Outcome(text, True, fault=facts.get("fault")) if result.is_error else Outcome(text, counts=facts)

    async def close(self) -> None:
        self._ended.set()
        await asyncio.gather(*self._lives)

    async def _live(self, settled: asyncio.Event, ended: asyncio.Event) -> None:
        """Run the server until it exits. The SDK requires that the same task opens and closes its client."""
        mark = ""
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
            try:
                mark = "" if self.is_builtin else self._reaper.new_mark()
                transport = _watched(self._parameters(mark), errors, ended)
                with anyio.move_on_after(_START_SECONDS) as start_limit:
                    async with anyio.create_task_group() as tasks:
                        tasks.start_soon(self._connect, transport, settled, start_limit)
                        await ended.wait()
                        tasks.cancel_scope.cancel()
                if start_limit.cancelled_caught:
                    raise TimeoutError(f"it did not answer within {_START_SECONDS} seconds")
                if not settled.is_set():
                    raise ConnectionError("it exited")
            except Exception as error:  # noqa: BLE001 - The assistant must survive any failure of a server.
                self.problem = _last_line(errors) or _innermost(error)
                self.tools = []
            finally:
                ended.set()
                settled.set()
        await asyncio.to_thread(reap, mark)

    async def _connect(self, transport: Any, settled: asyncio.Event, start_limit: anyio.CancelScope) -> None:
        # Use the legacy handshake, because some servers crash when probed for the newer one.
        async with Client(transport, mode="legacy", message_handler=self._hear, cache=None) as client:
            self.tools = await _all_tools(client)
            start_limit.deadline = math.inf
            self._client, self.problem = client, ""
            settled.set()
            await anyio.sleep_forever()

    async def _hear(self, message: object) -> None:
        self._tools_changed |= isinstance(message, types.ToolListChangedNotification)

    def _parameters(self, mark: str) -> StdioServerParameters:
        if self.settings:
            line = [str(Path(self.settings.command).expanduser()), *self.settings.args]
            environment = {**self.settings.env, MARK_VARIABLE: mark}
        else:
            line = [*programs.broker_command(), "assistant", "tools"]
            environment = programs.helper_environment()
            if moved := paths.moved_home():
                environment[paths.HOME_VARIABLE] = str(moved)
        # Start in the home folder, because a project's files could change what `npx` or `python -m` runs.
        return StdioServerParameters(command=line[0], args=line[1:], env=environment, cwd=Path.home())


class Servers:
    def __init__(self) -> None:
        self._reaper = Reaper()
        self._builtin = Server("", None, self._reaper)
        self._added: dict[str, Server] = {}

    async def discover(self, wanted: dict[str, AssistantServer]) -> tuple[dict[str, Offered], list[Server]]:
        """Start the servers. Return their tools, keyed by the name that the model uses, and the failed servers."""
        stale = [self._added.pop(name) for name, old in list(self._added.items()) if wanted.get(name) != old.settings]
        await asyncio.gather(*(server.close() for server in stale))
        for name in wanted.keys() - self._added.keys():
            self._added[name] = Server(name, wanted[name], self._reaper)
        servers = [self._builtin, *(self._added[name] for name in wanted)]
        for server in servers:
            server.start()
        # Do not wait for a server that failed last time, because a broken server would then delay every question.
        await asyncio.gather(*(server.ready() for server in servers if not server.problem))
        tools: dict[str, Offered] = {}
        for server in servers:
            for tool in server.tools:
                tools.setdefault(_function_name(server.name, tool.name), Offered(server, tool))
        return tools, [server for server in servers if server.problem]

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in (self._builtin, *self._added.values())))
        self._reaper.close()


def _function_name(server: str, tool: str) -> str:
    """Return a tool name that all services accept: a letter, then up to 63 letters, digits, `_` or `-`.

    The name starts with the server's name, so that a server's tool cannot pose as a built-in tool.
    """
    name = f"{server}__{tool}" if server else tool
    if re.fullmatch("[A-Za-z][A-Za-z0-9_-]{0,63}", name):
        return name
    return f"t{zlib.crc32(encodable(name).encode()):08x}_{re.sub('[^A-Za-z0-9_-]', '_', name)[-54:]}"


@asynccontextmanager
async def _watched(parameters: StdioServerParameters, errors: IO[str], ended: asyncio.Event) -> AsyncIterator[Any]:
    """Wrap the SDK's stdio transport to set `ended` when the server exits, even between calls."""
    async with (
        stdio_client(parameters, cast(TextIO, errors)) as (incoming, outgoing),
        anyio.create_task_group() as tasks,
    ):
        sender, receiver = anyio.create_memory_object_stream[SessionMessage | Exception]()

        async def pass_on() -> None:
            with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in incoming:
                    await sender.send(message)
            ended.set()

        tasks.start_soon(pass_on)
        with receiver:
            yield receiver, outgoing
        tasks.cancel_scope.cancel()


async def _all_tools(client: Client) -> list[types.Tool]:
    tools, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


def _text_of(result: types.CallToolResult) -> str:
    parts = []
    for block in result.content:
        inner = block.resource if isinstance(block, types.EmbeddedResource) else block
        text = getattr(inner, "text", None)
        parts.append(text if text is not None else f"({block.type} {getattr(inner, 'uri', 'that cannot be shown')})")
    if not parts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(parts)


def _last_line(errors: IO[str]) -> str:
    errors.seek(0)
    return errors.read(1 << 16).strip().rpartition("\n")[2]


def _innermost(error: BaseException) -> str:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error) or repr(error)
