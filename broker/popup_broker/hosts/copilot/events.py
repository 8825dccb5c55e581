"""Converts the events from our Copilot CLI extension to prompts, and builds the replies to them.

In a permission event, `promptRequest` is the question in the terminal, and `permissionRequest` is the tool call that
needs the permission. The reply has the Copilot SDK's `PermissionDecision` type.
"""

from functools import partial
from pathlib import Path

from popup_broker.hosts.common import requests
from popup_broker.hosts.common.events import Event, Meaning, Prompt, Result, Session, text_of
from popup_broker.hosts.copilot import questions
from popup_broker.permissions import build, changes

# Fields that are hidden from the user, because they control the prompt and do not describe the action.
_ABOUT_ASKING = ("kind", "toolCallId", "canOfferSessionApproval", "canOfferServerWideApproval", "commandIdentifiers")


def read(event: Event) -> Meaning | None:
    if event.get("type") != "popup.asked":
        return None
    session, asked = Session(event["sessionId"], event["cwd"]), event["data"]
    if "planContent" in asked:
        return Meaning(session, _plan(asked))
    if (prompt := asked.get("promptRequest")) is None:
        return Meaning(session, questions.prompt_of(asked))
    request = _permission(prompt, asked["permissionRequest"], session.folder)
    return Meaning(session, Prompt(requests.PERMISSION, request, partial(_decision, prompt), asked["requestId"]))


def _plan(asked: Event) -> Prompt | None:
    """Build a plan's review. Approval never starts autopilot, which the review does not show."""
    text = asked["planContent"].strip() or text_of(asked, "summary").strip()
    if not text or "interactive" not in asked["actions"]:
        return None
    return Prompt(requests.PLAN, requests.plan(text), _plan_decision, asked["requestId"])


def _plan_decision(result: Result) -> object:
    if result["decision"] != "approved":
        return {"approved": False, "feedback": requests.plan_refusal(result)}
    approval = {"approved": True, "selectedAction": "interactive", "autoApproveEdits": False}
    return approval | {"message": requests.plan_feedback(result)}


def _permission(prompt: Event, request: Event, folder: str) -> build.Asked:
    setting = build.Setting(folder, grants=_grants(prompt))
    given = {name: value for name, value in prompt.items() if name not in _ABOUT_ASKING and not name.startswith("_")}
    # Hide flags that are off, such as `requestSandboxBypass`, because that is their normal state.
    given = {name: value for name, value in given.items() if value is not False}
    match prompt["kind"], given:
        case "commands", {"fullCommandText": str(command)}:
            rest, workdir = requests.without(given, "fullCommandText", "intention"), _workdir(request, folder)
            return build.command(setting, command, rest, text_of(given, "intention"), workdir)
        case "write", {"fileName": str(name), "newFileContents": str(content)} if _is_one_written_file(given):
            rest = requests.without(given, "fileName", "diff", "intention", "newFileContents", "fileEdits")
            return build.files(
                setting, [partial(_written, Path(folder, name), content, prompt.get("intention") == "Edit file")], rest
            )
        case "path", {"paths": [_, *_] as paths}:
            call = {name: request[name] for name in ("fullCommandText", "fileName") if name in request}
            return build.simple(setting, "folder", "\n".join(paths), requests.without(given, "paths") | call)
        case "read", {"path": str(path)}:
            return build.simple(setting, "read", path, requests.without(given, "path", "intention"))
        case "url", {"url": str(url)}:
            call = {name: request[name] for name in ("fullCommandText",) if name in request}
            return build.simple(setting, "fetch", url, requests.without(given, "url", "intention") | call)
        case "mcp", {"serverName": str(server), "toolName": str(tool), "args": dict(arguments)}:
            return build.tool(setting, f"mcp__{server}__{tool.removeprefix(f'{server}-')}", arguments)
    return build.tool(setting, prompt["kind"], given)


def _written(path: Path, content: str, is_edit: bool) -> changes.Change:
    """Return the change to a file. Copilot sends the whole new text even for an edit, which is not a replacement."""
    change = changes.write(path, content)
    is_plain_edit = is_edit and change.effect == "replaced" and not change.hides_old_content
    return change._replace(effect="changed") if is_plain_edit else change


def _workdir(request: Event, folder: str) -> str:
    """Return the command's working folder, if it differs from the session's."""
    workdir = text_of(request, "resolvedWorkingDirectory")
    return "" if workdir == folder else workdir


def _is_one_written_file(prompt: Event) -> bool:
    """Whether the prompt only writes one file, and does not delete, move or change any other."""
    paths = [(edit.get("after") or {}).get("path") for edit in prompt.get("fileEdits", ())]
    return paths in ([], [prompt["fileName"]])


def _grants(prompt: Event) -> list[dict[str, str]]:
    if prompt["kind"] != "commands" or not prompt.get("canOfferSessionApproval"):
        return []
    return [build.rule("bash", f"{name} *", "session") for name in prompt["commandIdentifiers"]]


def _decision(prompt: Event, result: Result) -> object:
    if result["decision"] == "deny":
        return {"kind": "reject", "feedback": result.get("reason") or requests.DENIED}
    if result["decision"] == "always":
        approval = {"kind": "commands", "commandIdentifiers": prompt["commandIdentifiers"]}
        return {"kind": "approve-for-session", "approval": approval}
    return {"kind": "approve-once"}
