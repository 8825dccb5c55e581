"""`popup-mcp ask` and `popup-mcp confirm`: the same dialogs for shell scripts, without the cost of importing mcp."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from popup_broker.bus.client import Client
from popup_broker.server.options import Options, project_folder
from popup_broker.server.whereabouts import located
from popup_protocol.text import encodable
from popup_protocol.tools import TOOLS
from popup_protocol.tools import confirm as confirm_tool
from popup_protocol.tools import questionnaire as question_tool
from popup_protocol.tools.tool import Failure, Result, present


def ask(flags: argparse.Namespace) -> int:
    question = {
        "question": flags.question,
        "type": "choice" if flags.options else "text",
        "options": [{"label": label} for label in flags.options],
        "multiSelect": flags.multi,
    }

    def answer(result: Result) -> tuple[int, str | None]:
        if "answers" not in result:
            return 1, None
        return 0, result["answers"][0].removeprefix(f"{encodable(flags.question)} → ")

    return _run(question_tool.KIND, {"questions": [question]}, flags, answer)


def confirm(flags: argparse.Namespace) -> int:
    asker = Options.of(flags).asker("")
    title = flags.title or ("是否继续？" if (asker.language or asker.system_language) == "zh" else "Go ahead?")
    arguments = {"title": title, "message": flags.message, "danger": flags.danger}
    return _run(confirm_tool.KIND, arguments, flags, lambda r: (0, "confirmed") if r["confirmed"] else (1, "declined"))


def _run(
    kind: str, arguments: dict[str, Any], flags: argparse.Namespace, read: Callable[[Result], tuple[int, str | None]]
) -> int:
    topic = flags.topic or Path(project_folder()).name or "popup-mcp"
    try:
        result = _show(kind, {**arguments, **present(topic=topic, details=flags.details)}, Options.of(flags))
    except Failure as failure:
        print(f"popup-mcp: {failure}", file=sys.stderr)
        if flags.json:
            print(json.dumps(failure.result, ensure_ascii=False))
        return 2
    code, answer = read(result)
    if flags.json:
        print(json.dumps(result, ensure_ascii=False))
        return code
    if answer:
        print(answer)
    # On stderr, so that `$(popup-mcp ask …)` is the answer alone and the person's other words are still seen.
    remarks = [result.get("cancelReason"), *result.get("notes", ()), result.get("extraInfo")]
    for line in filter(None, [*remarks, *result.get("attachments", ())]):
        print(line, file=sys.stderr)
    return code


def _show(kind: str, arguments: dict[str, Any], options: Options) -> Result:
    tool = TOOLS[kind]
    in_terminal = any(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
    asker = located(options.asker("Shell", in_terminal))
    with Client() as client:
        answered = client.ask(tool, tool.parse(arguments), asker, options.timeout_seconds).wait()
    if answered is None:
        raise Failure("The request ended without an answer.")
    return answered.result
