"""`popup-mcp history`: searches and prints past requests and their answers."""

import argparse
import os
import sys
import textwrap

from popup_protocol.storage.history import Record
from popup_protocol.storage.history_search import Query, search
from popup_protocol.text.visible import one_line, visible


def history(flags: argparse.Namespace) -> int:
    found = False
    try:
        for batch in filter(None, search(Query(tuple(" ".join(flags.words).split())))):
            found = True
            lines = (entry.record.model_dump_json() if flags.json else _readable(entry.record) for entry in batch)
            print("\n".join(lines), flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has exited. Discard stdout, or Python's flush at exit would fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if not found:
        print("Nothing in the history matches." if flags.words else "The history is empty.", file=sys.stderr)
    return 0


def _readable(record: Record) -> str:
    asker = " · ".join(filter(None, (record.host, record.project, record.machine)))
    when = f"{local:%Y-%m-%d %H:%M}" if (local := record.local_time) else "(no date)"
    lines = [f"{when}  {record.outcome}  {one_line(record.topic)}  ({one_line(asker)})"]
    if record.device:
        lines[0] += f"  from {one_line(record.device)}"
    # Escape control characters, so that an agent's text cannot control the terminal.
    for text, margin in ((record.question, "    "), (record.answer, "  > ")):
        if text:
            lines.append(textwrap.indent(visible(text), margin))
    return "\n".join(lines) + "\n"
