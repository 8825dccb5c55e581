"""Converts Claude Code's permission requests to prompts, and the user's answers to its decisions."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from popup_broker.hosts.common import requests
from popup_broker.hosts.common.events import Event, Prompt, Result, permission_reply, text_of
from popup_broker.permissions import build, changes, diffs

# Maps the scope of a lasting permission to Claude Code's name for where it is stored.
_DESTINATIONS = {"session": "session", "project": "localSettings", "team": "projectSettings", "user": "userSettings"}
_SCOPES = {destination: scope for scope, destination in _DESTINATIONS.items()}
# Maps each tool that takes a single URL, query or path to its action, and to the argument that holds that value.
_SIMPLE_TOOLS: dict[str, tuple[build.Simple, str]] = {
    "WebFetch": ("fetch", "url"),
    "WebSearch": ("search", "query"),
    "Read": ("read", "file_path"),
}
# The longest that a hook can take to start on a busy machine.
_START_SECONDS = 5


def prompt(event: Event) -> Prompt:
    folder = text_of(event, "cwd")
    setting = build.Setting(
        folder,
        os.environ.get("CLAUDE_PROJECT_DIR", ""),
        grants=[grant for one in event.get("permission_suggestions") or () for grant in _grants(one)],
        scopes=list(_DESTINATIONS),
        takes_note=True,
        # Detect a subagent by its id, because under `claude --agent NAME` the main agent has an `agent_type` too.
        subagent=text_of(event, "agent_id") and (text_of(event, "agent_type") or event["agent_id"]),
    )
    tool, given = event["tool_name"], event["tool_input"]
    request, has_run = _request(setting, tool, given), _run_watch(tool, given, folder)
    # Defer the user's note until the call ends, because an "allow" decision has no field for a message.
    return Prompt(requests.PERMISSION, request, _decision, was_answered=has_run, defers_note=True)


def _request(setting: build.Setting, tool: str, given: Event) -> build.Asked:
    if tool in ("Bash", "PowerShell") and text_of(given, "command"):
        return requests.command(setting, given)
    if tool in _SIMPLE_TOOLS and text_of(given, _SIMPLE_TOOLS[tool][1]):
        action, field = _SIMPLE_TOOLS[tool]
        return build.simple(setting, action, given[field], requests.without(given, field))
    match tool, given:
        case "Edit", {"file_path": str(name), "old_string": str(old), "new_string": str(new)}:
            proposal = partial(changes.edit, Path(setting.folder, name), old, new, bool(given.get("replace_all")))
            shown = ["file_path", "old_string", "new_string", "replace_all"]
        case "Write", {"file_path": str(name), "content": str(content)}:
            proposal, shown = partial(changes.write, Path(setting.folder, name), content), ["file_path", "content"]
        case "NotebookEdit", {"notebook_path": str(name), "new_source": str(source)}:
            mode = text_of(given, "edit_mode") or "replace"
            proposal = partial(
                changes.notebook_edit, Path(setting.folder, name), text_of(given, "cell_id"), source, mode
            )
            shown = ["notebook_path", "new_source", "cell_id", *(["edit_mode"] if mode == "replace" else [])]
        case _:
            return build.tool(setting, tool, given)
    return build.files(setting, [proposal], requests.without(given, *shown))


def _run_watch(tool: str, given: Event, folder: str) -> Callable[[], bool]:
    """Return a function that checks whether the edit has already been applied to its file.

    This is needed because, after a very quick Yes in the terminal, PostToolUse can arrive before this hook is ready.
    """
    path, seen_at = Path(folder, text_of(given, "file_path")), time.time() - _START_SECONDS

    def has_run() -> bool:
        nonlocal seen_at
        with suppress(OSError, ValueError):
            if (changed_at := path.stat().st_mtime) > seen_at:
                seen_at, text = changed_at, diffs.text_in(path)
                return text is not None and _holds_result(text, given)
        return False

    return has_run if tool in ("Edit", "Write") else lambda: False


def _holds_result(text: str, edit: Event) -> bool:
    if "content" in edit:
        return text == text_of(edit, "content")
    text = text.replace("\r\n", "\n")
    return text_of(edit, "new_string") in text and text_of(edit, "old_string") not in text


def _grants(suggestion: Any) -> list[dict[str, str]]:
    """Convert one of Claude Code's permission suggestions to grants. Return [] unless it is fully understood."""
    scope = _SCOPES.get(text_of(suggestion, "destination")) if isinstance(suggestion, dict) else None
    if scope is None:
        return []
    match suggestion:
        case {"type": "addRules", "behavior": "allow", "rules": [*rules]} if all(map(_is_rule, rules)):
            return [build.rule(rule["toolName"], text_of(rule, "ruleContent"), scope) for rule in rules]
        case {"type": "addDirectories", "directories": [*names]} if all(isinstance(name, str) for name in names):
            return [build.folder_access(name, scope) for name in names]
        case {"type": "setMode", "mode": str(mode)}:
            return [build.mode(mode, scope)]
    return []


def _is_rule(rule: object) -> bool:
    return isinstance(rule, dict) and bool(text_of(rule, "toolName")) and isinstance(rule.get("ruleContent", ""), str)


def _decision(result: Result) -> object:
    if result["decision"] == "deny":
        return permission_reply(behavior="deny", message=result.get("reason", requests.DENIED))
    updates = _updates(result.get("grants", []))
    return permission_reply(behavior="allow", **({"updatedPermissions": updates} if updates else {}))


def _updates(grants: list[Event]) -> list[dict[str, Any]]:
    """Convert grants to Claude Code's `updatedPermissions`, with one update for each kind and scope."""
    updates: dict[tuple[str, str], dict[str, Any]] = {}
    for grant in grants:
        name, scope = text_of(grant, "name"), grant["scope"]
        update = updates.setdefault((grant["kind"], scope), {"destination": _DESTINATIONS[scope]})
        if grant["kind"] == "rule":
            rule = {"toolName": grant["tool"], **({"ruleContent": name} if name else {})}
            update.update(type="addRules", behavior="allow", rules=[*update.get("rules", ()), rule])
        elif grant["kind"] == "folder":
            update.update(type="addDirectories", directories=[*update.get("directories", ()), name])
        else:
            update.update(type="setMode", mode=name)
    return list(updates.values())
