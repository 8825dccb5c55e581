"""One tool call, from its arguments to its result."""

import asyncio
import contextlib
import logging
import math
import time
from collections import deque
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import anyio
from mcp.server import ServerRequestContext
from mcp_types import CallToolRequestParams, CallToolResult, InputRequiredResult
from pydantic import ValidationError

from popup_broker.bus.ui_bus import Request, UiBus, Waiter
from popup_broker.hosts.table import default_max_wait, host_of
from popup_broker.server import mcp_results
from popup_broker.server.catalog import WAIT_FOR_ANSWER, Ticket
from popup_broker.server.elicitation import Elicitation
from popup_broker.server.options import Options
from popup_broker.tools import TOOLS
from popup_broker.tools.results import result_of
from popup_broker.tools.tool import Failure, NoWindow
from popup_protocol.model import explain

if TYPE_CHECKING:
    from popup_broker.bus.link import Link

log = logging.getLogger(__name__)

PROGRESS_SECONDS = 15
# A cancel this soon after the result crossed with it. Some hosts also send one much later, which means nothing.
_CROSSING_SECONDS = 2

Context = ServerRequestContext[Any]


class Calls:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._bus = UiBus()
        self._link: Link | None = None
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
        """Import what the first call needs. It starts nothing: hosts run throwaway brokers just to list the tools."""
        import_module("popup_broker.bus.link")

    def host_cancelled(self, call_id: object) -> None:
        for answered_call, request_id, at in self._just_answered:
            if answered_call == call_id and time.monotonic() - at < _CROSSING_SECONDS:
                self._bus.give_back(request_id)

    def close(self) -> None:
        if self._link:
            self._link.close()

    async def _call(self, context: Context, params: CallToolRequestParams) -> CallToolResult | InputRequiredResult:
        client = context.session.client_params.client_info if context.session.client_params else None
        name, version = (client.name, client.version) if client else ("", "")
        settled = asyncio.Event()
        waiter = partial(asyncio.get_running_loop().call_soon_threadsafe, settled.set)
        if params.request_state or params.input_responses:
            return self._elicitation.resume(params)
        if params.name == WAIT_FOR_ANSWER:
            request = self._bus.resume(_ticket(params), waiter)
        else:
            tool = TOOLS[params.name]
            arguments = tool.parse(params.arguments or {})
            asker = self._options.asker(host.title if (host := host_of(name)) else name)
            self._start_link()
            request = self._bus.open(tool, arguments, asker, self._options.timeout_seconds, waiter)

        max_wait = self._options.max_wait_seconds
        if max_wait is None:
            max_wait = default_max_wait(name, version, "progress_token" in (context.meta or {}))
        await self._wait(request, waiter, settled, max_wait or math.inf)

        outcome = self._bus.collect(request, waiter)
        if outcome is None:
            return mcp_results.pending(request.ticket)
        if isinstance(outcome, NoWindow):
            return await self._elicitation.ask(context, params, request, outcome)
        if isinstance(outcome, Failure):
            return mcp_results.failure(outcome)
        self._just_answered.append((context.request_id, request.payload.id, time.monotonic()))
        return mcp_results.success(result_of(request.tool, request.arguments, outcome), outcome.attachments)

    async def _wait(self, request: Request, waiter: Waiter, settled: asyncio.Event, seconds: float) -> None:
        try:
            # The link applies deadlines too, but not while it is waiting for a GUI to start.
            with anyio.move_on_after(min(seconds, request.deadline - time.time() + 0.05)):
                if request.outcome is None:
                    await settled.wait()
        except asyncio.CancelledError:
            self._bus.cancel(request, waiter)
            raise

    def _start_link(self) -> None:
        if self._link is None:
            from popup_broker.bus.link import Link

            self._link = Link(self._bus)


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
