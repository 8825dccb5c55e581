"""Runs other programs for `install` and `doctor`: a host, to learn its version, and a hook, to see that it works."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from popup_broker.install import TRIAL_VARIABLE
from popup_protocol.system import programs
from popup_protocol.text.visible import one_line

_PATIENCE_SECONDS = 20
# Non-ASCII text in the test event, to detect a shell that corrupts UTF-8.
_TRIAL_TEXT = "popup-mcp doctor: 试"
# The test event is also passed in this variable, because a Claude Code plugin cannot read stdin.
_EVENT_VARIABLE = "POPUP_MCP_TRIAL_EVENT"
_TRIAL_EVENT = {"hook_event_name": "PopupMcpDoctor", "session_id": "popup-mcp-doctor", "text": _TRIAL_TEXT}


def version_of(program: str | None, own_line: str) -> str | None:
    """Run `program --version`, and return the host's version number, or None.

    `own_line` is the line that the host prints, with `{}` in place of the number. It is needed because the program may
    be a wrapper, such as a version manager, which prints other versions too.
    """
    try:
        said = _run([program, "--version"], b"", {}).stdout.decode(errors="replace") if program else ""
    except (OSError, subprocess.TimeoutExpired):
        return None
    before, after = map(re.escape, own_line.split("{}"))
    found = re.search(rf"{before}(?<![\d.])(\d+\.\d+\.\d+)\S*{after}", said)
    return found[1] if found else None


def trial(command: Sequence[str], variables: Mapping[str, str] = {}) -> str:
    """Give a harmless event to a command that should pass it to popup-mcp's hook. Returns what went wrong, or ""."""
    with tempfile.TemporaryDirectory() as folder:
        receipt = Path(folder, "event")
        event = json.dumps(_TRIAL_EVENT, ensure_ascii=False).encode()
        try:
            done = _run(command, event, {**variables, TRIAL_VARIABLE: str(receipt), _EVENT_VARIABLE: event.decode()})
        except OSError as error:
            return f"{command[0]} could not be started: {error.strerror}"
        except subprocess.TimeoutExpired:
            return f"it did not end within {_PATIENCE_SECONDS} s"
        arrived = receipt.read_bytes() if receipt.exists() else None
    if arrived is None:
        complaint = one_line(done.stderr.decode(errors="replace"), 200)
        return "the event did not reach popup-mcp" + (f" ({complaint})" if complaint else "")
    if _TRIAL_TEXT.encode() not in arrived:
        return "the event reached popup-mcp empty or damaged"
    if done.stdout.strip():
        return f"it also printed “{one_line(done.stdout.decode(errors='replace'), 60)}”, which would spoil every reply"
    return f"it exited with status {done.returncode}, which some hosts take for a refusal" if done.returncode else ""


def _run(command: Sequence[str], given: bytes, variables: Mapping[str, str]) -> subprocess.CompletedProcess[bytes]:
    return programs.run(command, _PATIENCE_SECONDS, {**os.environ, **variables}, given)
