"""Converts requests from Codex's daemon to prompts. Each reply holds the daemon's `result` and the user's `note`."""

import re
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path

from popup_broker.hosts.codex.items import script_of
from popup_broker.hosts.common import requests
from popup_broker.hosts.common.events import Event, Prompt, Result, text_of
from popup_broker.permissions import build, changes

_RULE = "acceptWithExecpolicyAmendment"
_HOST_RULE = "applyNetworkPolicyAmendment"


def prompt_for(event: Event) -> Prompt | None:
    """Return the prompt for a daemon request, or None if only the terminal can show it, as with an MCP form."""
    request, item = event["request"], event.get("item")
    params = request["params"]
    setting = build.Setting(event["cwd"], takes_note=True, subagent=text_of(event, "subagent"))
    match request["method"]:
        case "item/commandExecution/requestApproval" if params.get("kind", "command") == "command":
            return _command(setting, params)
        case "item/fileChange/requestApproval" if item:
            return _patch(setting, params, item)
        case "item/permissions/requestApproval":
            return _more_access(setting, params)
        case "mcpServer/elicitation/request" if params.get("mode") == "form":
            return _tool_call(setting, params)
        # Leave secret questions to the terminal, because the window would store the answer in its history.
        case "item/tool/requestUserInput" if not any(question.get("isSecret") for question in params["questions"]):
            arguments = requests.questionnaire(params["questions"], "")
            return Prompt(requests.QUESTION, arguments, partial(_answers, params["questions"]))
    return None


def _permission(asked: build.Asked, result_for: Callable[[Result], object]) -> Prompt:
    def reply(result: Result) -> object:
        return {"result": result_for(result), "note": result.get("reason", "")}

    return Prompt(requests.PERMISSION, asked, reply)


def _command(setting: build.Setting, params: Event) -> Prompt | None:
    offered = params.get("availableDecisions") or ["accept"]
    if "accept" not in offered:
        return None
    rest = {name: params.get(name) for name in ("additionalPermissions", "networkApprovalContext")}
    rest |= _environment_of(params)
    address = text_of(params.get("networkApprovalContext") or {}, "host")
    script = script_of(text_of(params, "command"))
    if not script and not address:
        return None
    # Make our "Always" button send the first lasting approval that Codex offers, as choice 2 in its terminal does.
    always = next(filter(_is_lasting_yes, offered), None)
    if always == "acceptForSession":
        setting = setting._replace(
            grants=[build.rule("network" if address else "command", address or script, "session")]
        )
    elif always and _RULE in always:
        prefix = " ".join(map(_quoted, always[_RULE]["execpolicy_amendment"]))
        setting = setting._replace(grants=[build.rule("prefix_rule", prefix, "user")], scopes=["user"])
    elif always:
        allowed = always[_HOST_RULE]["network_policy_amendment"]["host"]
        setting = setting._replace(grants=[build.rule("network_rule", allowed, "user")])

    def result_for(result: Result) -> object:
        if result["decision"] == "always" and setting.scopes:
            return {"decision": {_RULE: {"execpolicy_amendment": _words(result["grants"][0]["name"])}}}
        return {"decision": {"once": "accept", "always": always, "deny": "decline"}[result["decision"]]}

    purpose, workdir = text_of(params, "reason"), text_of(params, "cwd")
    if address:
        return _permission(build.simple(setting, "fetch", address, {"command": script, **rest}), result_for)
    return _permission(build.command(setting, script, rest, purpose, workdir), result_for)


def _environment_of(params: Event) -> dict[str, str]:
    """Return a field that names the request's remote environment, or no field if the request is local."""
    return {} if params.get("environmentId") in (None, "local") else {"environment": params["environmentId"]}


def _is_lasting_yes(decision: str | Event) -> bool:
    if isinstance(decision, str):
        return decision == "acceptForSession"
    return (
        _RULE in decision or decision.get(_HOST_RULE, {}).get("network_policy_amendment", {}).get("action") == "allow"
    )


def _quoted(word: str) -> str:
    """Quote a word for a shell. Use double quotes around an apostrophe, which `shlex.quote` makes unreadable."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)


def _words(prefix: str) -> list[str]:
    try:
        return shlex.split(prefix)
    except ValueError:
        # Treat an unclosed quote as an ordinary character, so that Codex allows only the prefix that was shown.
        return prefix.split()


def _patch(setting: build.Setting, params: Event, item: Event) -> Prompt:
    proposals: list[changes.Proposal] = []
    paths = []
    for change in item["changes"]:
        path, kind, diff = Path(setting.folder, change["path"]), change["kind"], change["diff"]
        target = Path(setting.folder, kind["move_path"]) if kind.get("move_path") else None
        paths += [path, target] if target else [path]
        if kind["type"] == "add":
            proposals.append(partial(changes.write, path, diff))
        elif kind["type"] == "delete":
            proposals.append(partial(changes.delete, path))
        else:
            proposals.append(changes.from_diff(path, diff.removesuffix(f"\n\nMoved to: {target}"), target))
    grants = [build.rule("apply_patch", build.from_home(str(path)), "session") for path in paths]
    if root := text_of(params, "grantRoot"):
        grants.append(build.folder_access(root, "session"))
    asked = build.files(setting._replace(grants=grants), proposals, {"reason": params.get("reason")})
    decisions = {"once": "accept", "always": "acceptForSession", "deny": "decline"}
    return _permission(asked, lambda result: {"decision": decisions[result["decision"]]})


def _more_access(setting: build.Setting, params: Event) -> Prompt:
    wanted = {name: value for name, value in params["permissions"].items() if value}
    shown = {**wanted, "for": "this turn", **({"reason": params["reason"]} if params.get("reason") else {})}
    shown |= _environment_of(params)

    def result_for(result: Result) -> object:
        return {"permissions": wanted if result["decision"] == "once" else {}, "scope": "turn"}

    return _permission(build.tool(setting, "request_permissions", shown), result_for)


def _tool_call(setting: build.Setting, params: Event) -> Prompt | None:
    """Return the permission prompt for an MCP tool call. Codex sends it as an empty form, with details in `_meta`."""
    about = params.get("_meta") or {}
    if about.get("codex_approval_kind") != "mcp_tool_call" or params.get("requestedSchema", {}).get("properties"):
        return None
    named = re.search(r'tool "(.+)"\?\Z', params["message"])
    name = f"mcp__{params['serverName']}__{named[1]}" if named else params["message"]
    if "session" in (about.get("persist") or ()):
        setting = setting._replace(grants=[build.rule(name, "", "session")])
    given = about.get("tool_params")
    arguments = given if isinstance(given, dict) else {} if given is None else {"input": given}

    def result_for(result: Result) -> object:
        lasting = {"persist": "session"} if result["decision"] == "always" else None
        return {"action": "decline" if result["decision"] == "deny" else "accept", "content": None, "_meta": lasting}

    return _permission(build.tool(setting, name, arguments), result_for)


def _answers(questions: list[Event], result: Result) -> object:
    answers = {}
    for question, reply in zip(questions, result["replies"], strict=True):
        # Use the same format for a note as Codex's terminal does.
        notes = [f"user_note: {reply['note']}"] if "note" in reply else []
        answers[question["id"]] = {"answers": [*reply["answers"], *notes]}
    return {"result": {"answers": answers}, "note": "\n\n".join(requests.remarks(result))}
