"""Prompts for Claude Code's questions and plans. An approval needs `updatedInput`, or Claude Code ignores it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from popup_broker.hosts.claude_code.host import folder
from popup_broker.hosts.common import requests
from popup_broker.hosts.common.events import Event, Prompt, Result, permission_reply, text_of
from popup_broker.hosts.common.logs import object_in
from popup_broker.permissions import diffs

_WORKING_MODES = ("default", "acceptEdits", "auto", "dontAsk", "bypassPermissions")


def questions(event: Event) -> Prompt:
    given = event["tool_input"]
    return Prompt(
        requests.QUESTION, requests.questionnaire(given["questions"], "multiSelect"), partial(_answers, given)
    )


def plan(event: Event) -> Prompt | None:
    # Drop `allowedPrompts`, or older releases of Claude Code would grant these permissions unseen on approval.
    given = requests.without(event["tool_input"], "allowedPrompts")
    file = Path(text_of(given, "planFilePath"))
    stored = diffs.text_in(file) or ""
    text = text_of(given, "plan") or stored
    # Leave the plan to the terminal if it is empty or has unknown fields, which an approval might grant unseen.
    if not text.strip() or any(requests.without(given, "plan", "planFilePath").values()):
        return None
    modes = _modes_after_plan(Path(text_of(event, "transcript_path")))
    shown = requests.plan(text, modes)

    def reread() -> bool:
        nonlocal stored
        before, stored = stored, diffs.text_in(file) or ""
        if has_changed := bool(stored.strip()) and stored not in (before, shown["content"]):
            shown.update(requests.plan(stored, modes))
        return has_changed

    return Prompt(
        requests.PLAN, shown, lambda result: _plan_decision(given, shown["content"], modes, result), reread=reread
    )


def _answers(given: Event, result: Result) -> object:
    answers: dict[str, str] = {}
    notes: dict[str, list[str]] = {}
    for question, reply in zip(given["questions"], result["replies"], strict=True):
        text, answer = question["question"], ", ".join(reply["answers"])
        answers[text] = f"{answers[text]}; {answer}" if text in answers else answer
        notes.setdefault(text, []).extend(filter(None, [reply.get("note")]))
    notes[text] += requests.remarks(result)
    annotations = {text: {"notes": "\n".join(lines)} for text, lines in notes.items() if lines}
    updated = {**given, "answers": answers, **({"annotations": annotations} if annotations else {})}
    return permission_reply(behavior="allow", updatedInput=updated)


def _plan_decision(given: Event, text: str, modes: list[str], result: Result) -> object:
    if result["decision"] != "approved":
        return permission_reply(behavior="deny", message=requests.plan_refusal(result))
    if feedback := requests.plan_feedback(result):
        # An approval has no message, so comments can reach the model only as part of the plan.
        text = f"{text.rstrip()}\n\n## The user's comments\n\n{feedback}\n"
    # Send the reviewed text with the approval, so that a later edit of the plan's file is not approved unseen.
    given = {**given, "plan": text}
    if not modes:
        return permission_reply(behavior="allow", updatedInput=given)
    change = {"type": "setMode", "mode": result.get("nextMode", modes[0]), "destination": "session"}
    return permission_reply(behavior="allow", updatedInput=given, updatedPermissions=[change])


def _modes_after_plan(transcript: Path) -> list[str]:
    """Return the permission modes that the user can choose when approving a plan, or [] without a transcript.

    The preselected mode comes first. It is the mode of the user's last message before planning, or else their default.
    We choose it because Claude Code would pick the last mode that Shift+Tab passed through, which accepts all edits.
    Some accounts lack certain modes, so those modes are offered only if the user has used them.
    """
    try:
        used = list(_modes_in(transcript))[::-1]
    except (OSError, ValueError):
        return []
    match object_in(folder() / "settings.json"):
        case {"permissions": {"defaultMode": usual}}:
            used.append(usual)
    return list(dict.fromkeys(mode for mode in (*used, "default", "acceptEdits") if mode in _WORKING_MODES))


def _modes_in(transcript: Path) -> Iterator[str]:
    """Yield the permission mode of each of the user's messages in the transcript, oldest first."""
    with transcript.open("rb") as file:
        for line in (line for line in file if b'"permissionMode"' in line):
            record = None
            with suppress(ValueError):
                record = json.loads(line)
            match record:
                case {"type": "user", "permissionMode": str(mode)}:
                    yield mode
                # From a corrupt line, accept only the "default" mode. If the line were skipped, an earlier and more
                # permissive mode could be offered instead.
                case None if b'"permissionMode":"default"' in line.replace(b" ", b""):
                    yield "default"
