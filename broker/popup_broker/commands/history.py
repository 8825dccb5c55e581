"""`popup-mcp history`."""

import argparse
import itertools
import os
import sys
import textwrap
from datetime import datetime

from popup_protocol.stored.history import Record, search
from popup_protocol.text import one_line, visible


def history(flags: argparse.Namespace) -> int:
    found = False
    try:
        for record in itertools.chain.from_iterable(search(" ".join(flags.words).split())):
            found = True
            print(record.model_dump_json() if flags.json else _readable(record))
        sys.stdout.flush()
    except BrokenPipeError:
        # `| head` has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if not found:
        print("Nothing in the history matches." if flags.words else "The history is empty.", file=sys.stderr)
    return 0


def _readable(record: Record) -> str:
    asker = " · ".join(filter(None, (record.host, record.project, record.machine)))
    when = datetime.fromtimestamp(record.time)
    lines = [f"{when:%Y-%m-%d %H:%M}  {record.outcome}  {one_line(record.topic)}  ({one_line(asker)})"]
    # Control characters are spelled out, so that an agent's text cannot drive the terminal.
    for text, margin in ((record.question, "    "), (record.answer, "  > ")):
        if text:
            lines.append(textwrap.indent(visible(text), margin))
    return "\n".join(lines) + "\n"
