"""Converts Codex's hook events to prompts. Codex discards a hook's reply that does more than allow or deny."""

from functools import partial
from typing import Any

from popup_broker.hosts.codex import DAEMON_REQUEST, approvals, records, server
from popup_broker.hosts.common import processes, requests
from popup_broker.hosts.common.events import Event, Meaning, Prompt, Result, Session, permission_reply, text_of
from popup_broker.permissions import build


def read(event: Event) -> Meaning | None:
    name = event["hook_event_name"]
    if name not in (DAEMON_REQUEST, "PermissionRequest") or records.is_unattended(text_of(event, "transcript_path")):
        return None
    # Look up the session's terminal, because a hook that the daemon runs may inherit another terminal's environment.
    session_id, folder = event["session_id"], text_of(event, "cwd")
    terminals = partial(processes.terminal_environments, "codex", folder)
    title = records.name_of(session_id)
    session = Session(session_id, folder, title, terminal_environments=terminals)
    if name == DAEMON_REQUEST:
        return Meaning(session, approvals.prompt_for(event))
    # Skip this event if Codex's daemon ran the hook. The daemon sends the same prompt to the link next, and that route
    # also keeps the prompt visible in the terminal.
    if (process := processes.host_process()) and server.is_daemon(process.cmdline()):
        return None
    request = _permission(event["tool_name"], event["tool_input"], session.folder)
    agent = text_of(event, "agent_id")
    return Meaning(session, Prompt(requests.PERMISSION, request, _decision, "", agent, is_in_terminal=False))


def _permission(tool: str, given: Any, folder: str) -> build.Asked:
    setting = build.Setting(folder)
    if not isinstance(given, dict):
        return build.tool(setting, tool, {} if given is None else {"input": given})
    if tool == "Bash" and text_of(given, "command"):
        return requests.command(setting, given, "workdir")
    if tool == "apply_patch" and text_of(given, "command"):
        return build.patch(setting, given["command"], requests.without(given, "command"))
    return build.tool(setting, tool, given)


def _decision(result: Result) -> object:
    if result["decision"] == "deny":
        return permission_reply(behavior="deny", message=result.get("reason", requests.DENIED))
    return permission_reply(behavior="allow")
