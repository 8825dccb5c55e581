"""`popup-mcp ask`, `confirm` and `notify`: requests from shell scripts. Avoids the slow import of the MCP SDK."""

import argparse
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from popup_broker.commands import fail, shell
from popup_broker.server.options import Options
from popup_protocol.kinds import TOOLS
from popup_protocol.kinds import confirm as confirm_tool
from popup_protocol.kinds.questionnaire import AskUserQuestion
from popup_protocol.kinds.questions import Question, Questionnaire
from popup_protocol.kinds.replies import Reply
from popup_protocol.kinds.tool import AnyTool, Failure, Result, present
from popup_protocol.text.visible import encodable
from popup_protocol.wire.messages import MAX_ARGUMENT_BYTES


class _AskFromScript(AskUserQuestion):
    """The question tool for scripts. It returns a secret itself, not a file's path, and joins labels by `separator`."""

    def __init__(self, separator: str) -> None:
        self._separator = separator

    def parse(self, arguments: Mapping[str, Any]) -> Questionnaire:
        request = super().parse(arguments)
        return request.model_copy(update={"hands_secrets_over": request.asks_for_secret})

    def answer_to(self, question: Question, reply: Reply) -> str:
        if question.type == "secret":
            return reply.text
        if question.only_options:
            return self._separator.join(question.options[index].label for index in sorted(reply.chosen))
        return self._separator.join(reply.parts(question)) if question.options else super().answer_to(question, reply)


def ask(flags: argparse.Namespace) -> int:
    def answer(result: Result) -> tuple[int, str | None]:
        if "answers" not in result:
            return 1, None
        return 0, result["answers"][0].removeprefix(f"{encodable(flags.question)} → ")

    tool = _AskFromScript("\n" if flags.lines else ", ")
    return _run(tool, lambda: {"questions": [_question(flags)]}, flags, answer)


def confirm(flags: argparse.Namespace) -> int:
    asker = Options.of(flags).asker("")
    title = flags.title or ("是否继续？" if (asker.language or asker.system_language) == "zh" else "Go ahead?")
    arguments = {"title": title, "message": flags.message, "danger": flags.danger}

    def decision(result: Result) -> tuple[int, str]:
        return (0, "confirmed") if result["confirmed"] else (1, "declined")

    return _run(confirm_tool.TOOL, lambda: arguments, flags, decision)


def _question(flags: argparse.Namespace) -> dict[str, Any]:
    if flags.kind and flags.options:
        raise Failure(f"--{flags.kind} asks for something typed, so it takes no options.")
    if flags.strict and not flags.options:
        raise Failure("--strict allows only the options, and none are given.")
    if flags.kind != "number" and (flags.min, flags.max) != (None, None):
        raise Failure("--min and --max are for --number.")
    if flags.lines and any("\n" in label for label in flags.options):
        raise Failure("--lines prints a label a line, so no option may hold a line break.")
    defaults = flags.default or [None]
    return {
        "question": flags.question,
        "type": flags.kind or ("choice" if flags.options else "text"),
        "options": [{"label": label} for label in flags.options],
        "multiSelect": flags.multi,
        "onlyOptions": flags.strict,
        "min": flags.min,
        "max": flags.max,
        "default": defaults if flags.multi and len(defaults) > 1 else defaults[-1],
        "placeholder": flags.placeholder,
    }


def notify(flags: argparse.Namespace) -> int:
    arguments = {"message": flags.message, "level": flags.level, "progress": flags.progress}
    try:
        _show(TOOLS["notify-user"], arguments, flags)
    except Failure as failure:
        return fail(failure)
    return 0


def _run(
    tool: AnyTool,
    arguments: Callable[[], dict[str, Any]],
    flags: argparse.Namespace,
    read: Callable[[Result], tuple[int, str | None]],
) -> int:
    try:
        images = [str(Path(name).absolute()) for name in flags.image or ()]
        shared = present(details=_details(flags), images=images)
        result = _show(tool, arguments() | shared, flags)
    except Failure as failure:
        return shell.report(failure, flags.json)
    code, answer = read(result)
    if flags.json:
        shell.print_json(result)
        return code
    if answer:
        print(answer)
    # Print notes to stderr, so that the user sees them but `$(popup-mcp ask …)` captures only the answer.
    remarks = [result.get("cancelReason"), *result.get("notes", ()), result.get("extraInfo")]
    for line in filter(None, [*remarks, *result.get("attachments", ())]):
        print(line, file=sys.stderr)
    return code


def _details(flags: argparse.Namespace) -> str | None:
    details: str | None = flags.details
    if details != "-":
        return details
    data = sys.stdin.buffer.read(MAX_ARGUMENT_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_ARGUMENT_BYTES:
        raise Failure("--details is limited to 1 MiB, and stdin holds more. `popup-mcp review` takes 4 MiB.")
    return data.decode("utf-8-sig", "backslashreplace")


def _show(tool: AnyTool, arguments: dict[str, Any], flags: argparse.Namespace) -> Result:
    request = tool.parse({**arguments, "topic": shell.topic_of(flags)})
    return shell.ask_and_wait(tool, tool.with_files(request) if tool.has_files(request) else request, flags)
