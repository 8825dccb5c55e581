"""`popup-mcp demo`: acts as an MCP host, which starts a broker and sends it sample requests."""

import argparse
import asyncio
import os
import sys
from typing import Any

from mcp import Client, StdioServerParameters
from mcp_types import ElicitRequestFormParams, ElicitResult, Implementation, TextContent

from popup_broker.commands.terminal_form import fill_in
from popup_broker.server.options import IN_TERMINAL_VARIABLE, Options
from popup_protocol.language import translator
from popup_protocol.model import Language
from popup_protocol.system import programs


def sample_calls(language: Language) -> dict[str, Any]:
    """Return the arguments of each sample call, by the tool's name."""
    tr = translator(language)
    database = {
        "question": tr("Which database should `orders` use?"),
        "header": tr("Database"),
        "options": [
            {
                "label": "PostgreSQL (Recommended)",
                "description": tr("Already runs in staging; handles concurrent writers."),
            },
            {"label": "SQLite", "description": tr("No server to run, but one writer at a time.")},
            {"label": "DynamoDB", "description": tr("Scales by itself; the reporting queries need rewriting.")},
        ],
    }
    features = {
        "question": tr("Which features ship first?"),
        "header": tr("Features"),
        "multiSelect": True,
        "options": [{"label": tr("Refunds")}, {"label": tr("Order history")}, {"label": tr("Gift cards")}],
    }
    return {
        "ask-user-question": {"topic": tr("Storage for the order service"), "questions": [database, features]},
        "confirm-action": {
            "topic": tr("Clean up staging"),
            "title": tr("Drop the staging database?"),
            "message": tr("This is only a demo: nothing is deleted either way."),
            "details": "```sh\ndropdb --force shop_staging\nrm -rf data/__cache__/*.sql\n```",
            "confirmLabel": tr("Drop database"),
            "cancelLabel": tr("Keep it"),
            "danger": True,
        },
    }


def demo(flags: argparse.Namespace) -> int:
    return asyncio.run(_demo(flags))


async def _demo(flags: argparse.Namespace) -> int:
    program, *arguments = programs.broker_command()
    for name in ("ui_lang", "ui_timeout_seconds", "header_text"):
        if (value := getattr(flags, name)) is not None:
            arguments.append(f"--{name.replace('_', '-')}={value}")
    options = Options(flags)
    in_terminal = {IN_TERMINAL_VARIABLE: "1"} if sys.stdout.isatty() else {}
    server = StdioServerParameters(command=program, args=arguments, env={**os.environ, **in_terminal})
    client = Client(server, client_info=Implementation(name="Demo", version="1"), elicitation_callback=_ask_here)
    async with client:
        for tool, call in sample_calls(options.language or options.system_language or "en").items():
            print(f"Calling {tool}…", flush=True)
            result = await client.call_tool(tool, call)
            print(*(block.text for block in result.content if isinstance(block, TextContent)), flush=True)
            if result.is_error:
                return 2
    return 0


async def _ask_here(context: object, params: object) -> ElicitResult:
    if not isinstance(params, ElicitRequestFormParams):
        return ElicitResult(action="cancel")
    print(
        "\nThere is no display, or no window can open on it, so the demo asks here as a host would.\n"
        "To see the window, run it in a desktop session. `popup-mcp doctor` says what is missing.\n"
    )
    print(params.message)
    try:
        return ElicitResult(action="accept", content=fill_in(params.requested_schema))
    except EOFError:
        print()
        return ElicitResult(action="cancel")
