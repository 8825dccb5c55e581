"""Handles an MCP tool call: parses its arguments, asks the user and returns the result."""

import asyncio
import contextlib
import logging
import math
import os
import time
from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import Any

import anyio
from mcp.server import ServerRequestContext
from mcp_types import CallToolRequestParams, CallToolResult, InputRequiredResult
from pydantic import ValidationError

from popup_broker.bus.client import Call, Client
from popup_broker.bus.ui_bus import NoWindow
from popup_broker.bus.whereabouts import all_ancestors
from popup_broker.hosts.common.host import Host
from popup_broker.hosts.table import default_max_wait, host_of
from popup_broker.server import mcp_results
from popup_broker.server.catalog import WAIT_FOR_ANSWER, Ticket
from popup_broker.server.elicitation import Elicitation
from popup_broker.server.options import Options
from popup_broker.server.screening import UNREADABLE
from popup_protocol.discovery.seats import Endpoint
from popup_protocol.kinds import TOOLS
from popup_protocol.kinds.catch_all import is_catch_all
from popup_protocol.kinds.tool import AnyTool, Failure
from popup_protocol.model import explain
from popup_protocol.wire.messages import Asker, InteractionPayload, Sync, SyncReply, Terminal, UiHints

log = logging.getLogger(__name__)

PROGRESS_SECONDS = 15
# If a host cancels a call within this time after its result, assume that the host never read the result. Later
# cancellations are ignored, because some hosts send them for calls that have long finished.
_CROSSING_SECONDS = 2

Context = ServerRequestContext[Any]


class Calls:
    """Serves the tool calls of one host."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._client = Client()
        self._elicitation = Elicitation()
        self._just_answered: deque[tuple[object, str, float]] = deque(maxlen=100)

    async def call(self, context: Context, params: CallToolRequestParams) -> CallToolResult | InputRequiredResult:
        heartbeat = asyncio.create_task(_report_progress(context))
        try:
            return await self._call(context, params)
        except Failure as failure:
            return mcp_results.failure(failure)
        except Exception as error:
            log.exception("a call failed")
            return mcp_results.failure(Failure(f"popup-mcp failed ({type(error).__name__}). Run `popup-mcp doctor`."))
        finally:
            heartbeat.cancel()

    def prepare(self) -> None:
        """Warm up caches for the first call. Start no GUI, because hosts also run brokers just to list the tools."""
        for model in (Endpoint, Terminal, Asker, UiHints, InteractionPayload, Sync, SyncReply):
            model.model_rebuild()
        all_ancestors()
        # This call compiles a long regular expression, which the first question would otherwise wait for.
        is_catch_all("")

    def host_cancelled(self, call_id: object) -> None:
        for answered_call, request_id, at in self._just_answered:
            if answered_call == call_id and time.monotonic() - at < _CROSSING_SECONDS:
                self._client.give_back(request_id)

    def close(self) -> None:
        self._client.close()

    def _asker(self, host: Host | None, client_name: str, meta: Mapping[str, Any]) -> Asker:
        """Describe the caller. Include ancestor pids, by which the GUI finds the session if its id is unknown."""
        asker = self._options.asker(host.title if host else client_name)
        session_id = host and (meta.get(host.session_in_meta) or os.environ.get(host.session_variable))
        fields: dict[str, object] = {"sessionId": session_id} if isinstance(session_id, str) else {}
        terminal = {**(asker.terminal.plain() if asker.terminal else {}), "pids": all_ancestors()}
        return Asker.model_validate({**asker.plain(), **fields, "terminal": terminal})

    async def _call(self, context: Context, params: CallToolRequestParams) -> CallToolResult | InputRequiredResult:
        if cause := (context.meta or {}).get(UNREADABLE):
            raise Failure(f"Nothing was shown, because {cause}.")
        if params.request_state or params.input_responses:
            return self._elicitation.resume(params)
        info = context.session.client_params.client_info if context.session.client_params else None
        name, version = (info.name, info.version) if info else ("", "")
        host = host_of(name)
        ready = asyncio.Event()
        on_ready = partial(asyncio.get_running_loop().call_soon_threadsafe, ready.set)
        if params.name == WAIT_FOR_ANSWER:
            call = self._client.resume(_ticket(params), on_ready)
        else:
            tool = _published_tool(params.name)
            request = tool.parse(params.arguments or {})
            if tool.has_files(request):
                request = await asyncio.to_thread(tool.with_files, request)
            call = self._client.ask(
                tool,
                request,
                self._asker(host, name, context.meta or {}),
                self._options.timeout_seconds,
                takes_over=host is not None and host.abandons_calls,
                on_ready=on_ready,
            )

        max_wait = self._options.max_wait_seconds
        if max_wait is None:
            max_wait = default_max_wait(name, version, "progress_token" in (context.meta or {}))
        await _until_ready(call, ready, max_wait or math.inf)

        if call.was_replaced and params.name != WAIT_FOR_ANSWER:
            raise Failure("A later call took this request over, and gets its result. This is not consent.")
        try:
            answered = call.wait(0)
        except NoWindow as why:
            return await self._elicitation.ask(context, params, call.request, why)
        if answered is None:
            return mcp_results.pending(call.request.ticket, self._client.do_not_disturb)
        if not (host and host.cancels_after_result):
            self._just_answered.append((context.request_id, call.request.payload.id, time.monotonic()))
        hides_images = host is not None and host.structured_content_hides_images
        return mcp_results.success(answered.result, answered.attachments, hides_images)


async def _until_ready(call: Call, ready: asyncio.Event, seconds: float) -> None:
    try:
        # Also stop at the request's deadline, which the sync thread misses while it waits for a GUI to start.
        with anyio.move_on_after(min(seconds, call.request.deadline - time.time() + 0.05)):
            await ready.wait()
    except asyncio.CancelledError:
        call.cancel()
        raise


def _published_tool(name: str) -> AnyTool:
    tools = {tool.kind: tool for tool in TOOLS.published()}
    if name not in tools:
        raise Failure(f"There is no tool named {name[:80]!r}. Use one of: {', '.join(tools)}.")
    return tools[name]


def _ticket(params: CallToolRequestParams) -> str:
    try:
        return Ticket.model_validate(params.arguments or {}).request_id.strip()
    except ValidationError as error:
        raise Failure(f"Invalid arguments. {explain(error)}.") from None


async def _report_progress(context: Context) -> None:
    waited = 0
    with contextlib.suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
        while True:
            await asyncio.sleep(PROGRESS_SECONDS)
            waited += PROGRESS_SECONDS
            await context.session.report_progress(waited, message="Waiting for the user to answer")
