"""Builds the text that the sidebar shows for the assistant's states and errors."""

import json
from typing import Any

from popup_gui.widgets.askers import project_name
from popup_protocol.language import Translate
from popup_protocol.storage.conversation import CallFault, Cause, Question, ToolCall
from popup_protocol.text.visible import labelled, one_line

# The causes of failure that the person can fix in the settings.
SETTINGS_CAUSES: tuple[Cause, ...] = ("settings", "key", "keychain", "unreachable", "not-found")
_BRIEF_CHARACTERS = 100


def asked_about(tr: Translate, question: Question) -> str:
    """Return a caption with the topic and project of the request that the person asked the assistant about."""
    subject = " · ".join(filter(None, (one_line(question.topic, 60), project_name(question.project))))
    return tr("Asked about: {subject}").format(subject=subject or tr("another request"))


def brief_arguments(call: ToolCall) -> tuple[str, bool]:
    """Return the arguments' values on one line, and whether that line shows them completely."""
    arguments = _parsed(call)
    if not isinstance(arguments, dict):
        return one_line(call.arguments, _BRIEF_CHARACTERS), False
    values = list(arguments.values())
    shown = (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values)
    brief = one_line(" ".join(shown), _BRIEF_CHARACTERS)
    return brief, values in ([], [brief])


def whole_arguments(call: ToolCall) -> str:
    """Return all of the call's arguments with their names. Values are shown as JSON, except multi-line strings."""
    arguments = _parsed(call)
    if not isinstance(arguments, dict):
        return call.arguments
    lines = []
    for name, value in arguments.items():
        is_long_text = isinstance(value, str) and "\n" in value
        lines.append(labelled(name, value if is_long_text else json.dumps(value, ensure_ascii=False)))
    return "\n".join(lines)


def call_status(tr: Translate, call: ToolCall) -> str:
    if call.state == "asking":
        risks = {
            "destructive": tr("may destroy data"),
            "claims-read-only": tr("says that it only reads"),
            "no-repository": tr("reads outside a project's git repository"),
        }
        state = risks.get(call.risk) or tr("not marked read-only")
    elif call.state == "running":
        percent = "" if call.progress is None else f"{call.progress:.0%}"
        state = " · ".join(filter(None, (percent, one_line(call.progress_text, 60)))) or tr("Running…")
    elif call.state in ("skipped", "stopped"):
        state = tr("Skipped") if call.state == "skipped" else tr("Stopped")
    elif call.fault:
        state = _fault_words(tr, call.fault)
    elif call.state == "failed":
        state = one_line(call.result, 160).removesuffix(".") or tr("Failed")
    else:
        state = _found(tr, call)
    took = "" if call.seconds is None else tr("{seconds} s").format(seconds=f"{max(call.seconds, 0.1):.1f}")
    return " · ".join(filter(None, (one_line(call.server, 40), state, took)))


def _fault_words(tr: Translate, fault: CallFault) -> str:
    words: dict[CallFault, str] = {
        "no-tool": tr("There is no such tool"),
        "arguments": tr("The arguments are not valid"),
        "schema": tr("The tool's schema is not valid"),
        "cannot-start": tr("The server could not start"),
        "server-stopped": tr("The server stopped during the call"),
        "call": tr("The call failed"),
        "paired": tr("The files are on the paired machine"),
        "no-project": tr("The agent has no project folder"),
        "outside": tr("It is outside the project folder"),
        "folder": tr("It is a folder"),
        "hidden": tr("It is missing, ignored by git, or may hold credentials"),
        "not-text": tr("It is not UTF-8 text"),
        "too-large": tr("The file is too large"),
        "past-end": tr("The file has fewer lines"),
        "unreadable": tr("It could not be read"),
        "no-git": tr("git is not installed"),
        "no-repository": tr("The project is not in a git repository"),
        "git": tr("git failed"),
        "no-result": tr("There is no such stored result"),
    }
    return words[fault]


def _found(tr: Translate, call: ToolCall) -> str:
    matches, files, lines = (call.counts.get(name) for name in ("matches", "files", "lines"))
    in_files = tr("1 file") if files == 1 else tr("{count} files").format(count=files)
    if matches == 0:
        return tr("no matches")
    if matches:
        found = tr("1 match") if matches == 1 else tr("{count} matches").format(count=matches)
        return tr("{matches} in {files}").format(matches=found, files=in_files) if files else found
    if lines is not None:
        return tr("1 line") if lines == 1 else tr("{count} lines").format(count=lines)
    if files is not None:
        return in_files
    return tr("a large result") if call.stored else one_line(call.result, 80)


def _parsed(call: ToolCall) -> Any:
    try:
        return json.loads(call.arguments)
    except (ValueError, RecursionError):
        return None
