"""`popup-mcp review`: opens a file or stdin for review in the window, as in `git diff | popup-mcp review`."""

import argparse
import sys
from pathlib import Path

from popup_broker.commands import shell
from popup_protocol.kinds.review import TOOL, Comment, Review, read_content, with_content
from popup_protocol.kinds.tool import Failure, Result, present
from popup_protocol.text.visible import visible


@shell.reports_failure
def review(flags: argparse.Namespace) -> int:
    result = shell.ask_and_wait(TOOL, _request(flags), flags)
    if flags.json:
        shell.print_json(result)
    else:
        _print(result)
    return 0 if result.get("decision") == "approved" else 1


def _request(flags: argparse.Namespace) -> Review:
    arguments = present(topic=shell.topic_of(flags), title=flags.title, format=flags.format)
    if flags.file in (None, "-"):
        if sys.stdin is None or (flags.file is None and sys.stdin.isatty()):
            raise Failure("There is nothing to review. Name a file, or pipe one in: git diff | popup-mcp review")
        content = read_content(sys.stdin.buffer, "stdin")
    elif flags.file.startswith(("/dev/fd/", "/proc/self/fd/", "/dev/stdin")) and Path(flags.file).exists():
        # Read the pipe that a shell makes for `<(git diff)`. `TOOL.parse` refuses pipes, as they can block for ever.
        with Path(flags.file).open("rb") as pipe:
            content = read_content(pipe, flags.file)
    else:
        return TOOL.parse({**arguments, "path": flags.file})
    return with_content(Review.model_validate(arguments), content)


def _print(result: Result) -> None:
    """Print the comments to stdout, which can be piped to an agent, and the decision to stderr."""
    comments = [Comment.model_validate(comment).wording() for comment in result.get("comments", ())]
    if written := "\n\n".join(filter(None, [*comments, result.get("extraInfo"), *result.get("attachments", ())])):
        # Escape control characters on a terminal, because quoted text could contain escape sequences.
        print(visible(written) if sys.stdout.isatty() else written, flush=True)
    ending = result.get("decision", "cancelled").replace("_", " ")
    print(": ".join(filter(None, (ending, result.get("cancelReason")))), file=sys.stderr)
