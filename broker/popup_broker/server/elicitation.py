"""Asks through the host's own form (MCP elicitation) when no window can be shown."""

import json
import secrets
import time
from dataclasses import dataclass
from typing import Any

import anyio
from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp_types import (
    CallToolRequestParams,
    CallToolResult,
    ElicitRequest,
    ElicitRequestFormParams,
    ElicitResult,
    InputRequiredResult,
)
from pydantic import ValidationError

from popup_broker.bus.ui_bus import NoWindow, Request, timed_out
from popup_broker.server import flat_forms, mcp_results
from popup_protocol.kinds.illustrated import Illustrated
from popup_protocol.kinds.tool import Failure
from popup_protocol.storage import history, settings
from popup_protocol.wire.messages import MAX_OPEN_REQUESTS, UiResponse

_FIRST_STATELESS_REVISION = "2026-07-28"


@dataclass(frozen=True)
class _Asked:
    """A request that is being shown in the host's own form, and the reason that no window could show it."""

    call: CallToolRequestParams
    request: Request
    why: NoWindow


class Elicitation:
    """Asks a request in the host's own form, and turns the filled form into the tool's result."""

    def __init__(self) -> None:
        # The forms that await an answer over stateless MCP, by their `request_state` token. A token works only once.
        self._out: dict[str, _Asked] = {}

    async def ask(
        self, context: ServerRequestContext[Any], call: CallToolRequestParams, request: Request, why: NoWindow
    ) -> CallToolResult | InputRequiredResult:
        asker, timeout = request.payload.asker, request.payload.timeout_seconds
        if request.tool.is_confidential(request.arguments):
            raise Failure(f"{why} A secret is never asked for in the host's own form. Have the user put it in a file.")
        if isinstance(request.arguments, Illustrated) and any(request.arguments.picture_paths()):
            field, _ = next(request.arguments.picture_paths())
            raise Failure(f"{why} The host's own form cannot show {field}, so ask without pictures.")
        form = request.tool.form(request.arguments, asker.language or asker.system_language or "en")
        if form is None or not _host_shows_forms(context):
            raise why
        has_arrays = context.protocol_version >= flat_forms.FIRST_REVISION_WITH_ARRAYS
        shown = form if has_arrays else flat_forms.without_arrays(form)
        schema = {"type": "object", "properties": shown.fields, "required": shown.required}
        asked = _Asked(call, request, why)
        if context.protocol_version >= _FIRST_STATELESS_REVISION:
            state = secrets.token_hex(16)
            self._out[state] = asked
            if len(self._out) > MAX_OPEN_REQUESTS:
                del self._out[next(iter(self._out))]
            params = ElicitRequestFormParams(message=form.message, requested_schema=schema)
            return InputRequiredResult(input_requests={"answer": ElicitRequest(params=params)}, request_state=state)
        try:
            with anyio.move_on_after(timeout):
                reply = await context.session.elicit_form(form.message, schema, context.request_id)
                if not has_arrays:
                    reply.content = flat_forms.with_arrays(form, reply.content or {})
                return _finish(asked, reply)
        except (MCPError, ValidationError) as error:
            raise Failure(f"{why} The host's own form failed too ({type(error).__name__}).") from None
        raise timed_out(timeout or 0)

    def resume(self, params: CallToolRequestParams) -> CallToolResult:
        """Handle a filled form. With stateless MCP, the host sends it by repeating the original call."""
        asked = self._out.pop(params.request_state or "", None)
        if asked is None or (asked.call.name, asked.call.arguments) != (params.name, params.arguments):
            raise Failure("This form's answer was already used, or belongs to another call. Ask again.")
        timeout = asked.request.payload.timeout_seconds
        if timeout and time.time() > asked.request.opened_at + timeout:
            raise timed_out(timeout)
        return _finish(asked, (params.input_responses or {}).get("answer"))


def _host_shows_forms(context: ServerRequestContext[Any]) -> bool:
    offered = capabilities.elicitation if (capabilities := context.session.client_capabilities) else None
    # Older hosts declare elicitation without a mode, which means that they support forms.
    return offered is not None and (offered.form is not None or offered.url is None)


def _finish(asked: _Asked, reply: object) -> CallToolResult:
    tool, arguments = asked.request.tool, asked.request.arguments
    if not isinstance(reply, ElicitResult) or reply.action == "cancel":
        # Do not treat `cancel` as the user's decision, because unattended hosts send it automatically.
        raise Failure(f"The host closed its own form without an answer, which is not consent. {asked.why}")
    try:
        response = UiResponse(status="cancelled")
        if reply.action == "accept":
            response = UiResponse(status="ok", value=tool.read_form(arguments, reply.content or {}).plain())
        result = tool.result(arguments, response)
    except ValueError as error:
        # Include the user's input in the error, so that the agent still sees it.
        typed = json.dumps(reply.content or {}, ensure_ascii=False)
        raise Failure(f"The host's form came back without a valid answer: {error}. It held: {typed}") from None
    _record(asked.request, response)
    return mcp_results.success(result)


def _record(request: Request, response: UiResponse) -> None:
    if settings.load().settings.history:
        tool, arguments = request.tool, request.arguments
        outcome = tool.outcome_of(arguments, response)
        history.append(tool.record_of(arguments, response, outcome, time=time.time(), asker=request.payload.asker))
