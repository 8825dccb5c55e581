"""Converts the events from our opencode plugin to prompts. Each reply is an HTTP body that the plugin posts.

The plugin adds a `popup` object to each event. It holds `directory`, `worktree`, the tool call's `arguments`, and the
id (`session`) and `title` of the top-level session, even for a subagent's prompt. `takesNote` is true if this version
of the plugin can send a reply's `note` to the agent.
"""

import re
from functools import partial
from pathlib import Path
from typing import Any

from popup_broker.hosts.common import requests
from popup_broker.hosts.common.events import MAIN, Ended, Event, Meaning, Prompt, Result, Session, text_of
from popup_broker.permissions import build, changes, diffs

_PLAN_QUESTION = re.compile(r"Plan at (.+) is complete\. .*", re.DOTALL)
# Maps each permission for a single URL, path or query to its action, and to the argument that holds that value.
_SIMPLE_TOOLS: dict[str, tuple[build.Simple, str]] = {
    "webfetch": ("fetch", "url"),
    "websearch": ("search", "query"),
    "read": ("read", "filePath"),
    "glob": ("search", "pattern"),
    "grep": ("search", "pattern"),
    "task": ("delegate", "description"),
}


def read(event: Event) -> Meaning | None:
    asked, added = event["properties"], event.get("popup", {})
    session = Session(
        text_of(added, "session") or asked["sessionID"],
        text_of(added, "directory") or str(Path.cwd()),
        text_of(added, "title"),
    )
    match event["type"]:
        case "permission.asked":
            request = _permission(asked, added, session.folder)
            return Meaning(session, Prompt(requests.PERMISSION, request, _decision, asked["id"]))
        case "question.asked":
            return Meaning(session, _question(asked, text_of(added, "worktree"), session.folder))
        case "permission.replied" | "question.replied" | "question.rejected":
            return Meaning(session, ends=(Ended(MAIN, asked["requestID"]),))
        case "session.idle":
            return Meaning(session, ends=(Ended(MAIN),))
    return None


def _permission(asked: Event, added: Event, folder: str) -> build.Asked:
    name, facts, patterns = asked["permission"], asked.get("metadata") or {}, asked.get("patterns") or []
    # Outside a repository, opencode gives the root of the file system as the worktree.
    worktree = Path(text_of(added, "worktree"))
    setting = build.Setting(
        folder,
        str(worktree) if worktree != worktree.parent else "",
        grants=[build.rule(name, rule, "run") for rule in asked.get("always") or ()],
        takes_note=bool(added.get("takesNote")),
    )
    given = {**(added.get("arguments") or {}), **facts}
    match name, given:
        case "bash", {"command": str()}:
            return requests.command(setting, given, "workdir")
        case "edit", {"filepath": str(), "diff": str()}:
            rest = requests.without(facts, "filepath", "diff", "files")
            return build.files(setting, _changes(facts, folder), rest)
        case "external_directory", _ if patterns:
            folders = "\n".join(re.sub(r"(?<=[/\\])\*+$", "", pattern) for pattern in patterns)
            # Omit the file's content, because opencode asks separately about the edit, with its diff.
            rest = {field: given[field] for field in ("command", "workdir", "filepath") if field in given}
            return build.simple(setting, "folder", folders, rest)
        case "doom_loop", {"tool": str(tool)}:
            return build.simple(setting, "repeat", tool, requests.without(facts, "tool"))
    if name in _SIMPLE_TOOLS and text_of(given, _SIMPLE_TOOLS[name][1]):
        action, field = _SIMPLE_TOOLS[name]
        return build.simple(setting, action, given[field], requests.without(given, field))
    covered = {} if patterns in ([], ["*"]) else {"patterns": "\n".join(patterns)}
    return build.tool(setting, name, covered | given)


def _changes(facts: Event, folder: str) -> list[changes.Proposal]:
    """Return the changes that an edit proposes. A patch lists them in `files`, with moves and deletions."""
    proposals: list[changes.Proposal] = []
    for file in facts.get("files") or [{"filePath": facts["filepath"], "patch": facts["diff"]}]:
        path, target = Path(folder, file["filePath"]), text_of(file, "movePath")
        if file.get("type") == "delete":
            proposals.append(partial(changes.delete, path))
        else:
            # Earlier releases of opencode call the field `diff`.
            diff = file["patch"] if "patch" in file else file["diff"]
            proposals.append(changes.from_diff(path, diff, Path(folder, target) if target else None))
    return proposals


def _decision(result: Result) -> object:
    if result["decision"] == "deny":
        return {"reply": "reject", **({"message": result["reason"]} if "reason" in result else {})}
    return {"reply": result["decision"], **({"note": result["reason"]} if "reason" in result else {})}


def _question(asked: Event, worktree: str, folder: str) -> Prompt:
    questions = asked["questions"]
    first = questions[0]
    is_yes_or_no = [option["label"] for option in first.get("options", ())] == ["Yes", "No"]
    if len(questions) == 1 and is_yes_or_no and first.get("custom") is False:
        named = _PLAN_QUESTION.fullmatch(first["question"])
        if text := named and diffs.text_in(Path(worktree or folder, named[1])):
            return Prompt(requests.PLAN, requests.plan(text), _plan_decision, asked["id"])
    arguments = requests.questionnaire(questions, "multiple")
    for question, shown in zip(questions, arguments["questions"], strict=True):
        # Forbid free text if opencode forbids it, because opencode treats any answer to a plan except "No" as approval.
        shown["onlyOptions"] = question.get("custom") is False
    return Prompt(requests.QUESTION, arguments, partial(_answers, questions), asked["id"])


def _answers(questions: list[Event], result: Result) -> object:
    answers = [[*reply["answers"]] for reply in result["replies"]]
    notes = [
        f"On “{question['question']}”: {reply['note']}"
        for question, reply in zip(questions, result["replies"], strict=True)
        if "note" in reply
    ]
    return _with_message({"answers": answers}, "\n\n".join([*notes, *requests.remarks(result)]))


def _plan_decision(result: Result) -> object:
    if result["decision"] == "approved":
        return _with_message({"answers": [["Yes"]], "agent": "build"}, requests.plan_feedback(result))
    return _with_message({"answers": [["No"]], "endsTurn": True}, requests.plan_refusal(result))


def _with_message(reply: dict[str, Any], message: str) -> object:
    """Add the user's comments to the reply. The plugin sends them as a message, since answers cannot hold them."""
    return {**reply, "message": message} if message else {"answers": reply["answers"]}
