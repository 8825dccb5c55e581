"""`popup-mcp ask`, `confirm` and `notify`: requests from shell scripts. Avoids the slow import of the MCP SDK."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from popup_broker.commands import shell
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
    """The question tool for scripts. It returns a secret as text, not in a file, and joins choices by `separator`."""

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


@shell.reports_failure
def ask(flags: argparse.Namespace) -> int:
    tool = _AskFromScript("\n" if flags.lines else ", ")
    result = _show(tool, _context(flags) | {"questions": [_question(flags)]}, flags)
    answer = result.get("answers", [""])[0].removeprefix(f"{encodable(flags.question)} → ")
    _print(result, answer, flags.json)
    return 0 if "answers" in result else 1


@shell.reports_failure
def confirm(flags: argparse.Namespace) -> int:
    options = Options(flags)
    title = flags.title or ("是否继续？" if (options.language or options.system_language) == "zh" else "Go ahead?")
    arguments = {"title": title, "message": flags.message, "danger": flags.danger}
    result = _show(confirm_tool.TOOL, arguments | _context(flags), flags)
    _print(result, "confirmed" if result["confirmed"] else "declined", flags.json)
    return 0 if result["confirmed"] else 1


@shell.reports_failure
def notify(flags: argparse.Namespace) -> int:
    _show(TOOLS["notify-user"], {"message": flags.message, "level": flags.level, "progress": flags.progress}, flags)
    return 0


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


def _print(result: Result, answer: str, as_json: bool) -> None:
    if as_json:
        shell.print_json(result)
        return
    if answer:
        print(answer)
    # Print notes to stderr, so that the user sees them but `$(popup-mcp ask …)` captures only the answer.
    remarks = [result.get("cancelReason"), *result.get("notes", ()), result.get("extraInfo")]
    for line in filter(None, [*remarks, *result.get("attachments", ())]):
        print(line, file=sys.stderr)


def _context(flags: argparse.Namespace) -> dict[str, Any]:
    """Return the tool arguments for `--details` and `--image`."""
    return present(details=_details(flags), images=[str(Path(name).absolute()) for name in flags.image or ()])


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
