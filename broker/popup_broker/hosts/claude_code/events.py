"""Converts Claude Code's hook events to prompts, and builds the replies to them."""

from functools import partial

from popup_broker.hosts.claude_code import dialogs, is_unattended, permissions, status
from popup_broker.hosts.claude_code.calls import call_of
from popup_broker.hosts.common import requests
from popup_broker.hosts.common.events import MAIN, Ended, Event, Meaning, Prompt, Session, text_of

_DIALOG_TOOLS = {"AskUserQuestion": dialogs.questions, "ExitPlanMode": dialogs.plan}


def read(event: Event) -> Meaning | None:
    name, agent = event["hook_event_name"], text_of(event, "agent_id")
    if is_unattended():
        return None
    session = Session(event["session_id"], text_of(event, "cwd"), text_of(status.read(event["session_id"]), "name"))
    match name:
        case "PermissionRequest":
            return Meaning(session, _prompt(event, session, agent))
        case "PostToolUse" | "PostToolUseFailure":
            # mod.js sets `popupWantsNote` to fetch the user's note early. The regular hook then ends the call.
            ends = (Ended(agent, call_of(event), only_takes_note="popupWantsNote" in event),)
            return Meaning(session, ends=ends, pass_note=partial(_note_reply, name))
        case "Stop" | "StopFailure" | "Interrupt" | "UserPromptSubmit":
            return Meaning(session, ends=(Ended(MAIN),))
        case "SubagentStop" if agent:
            return Meaning(session, ends=(Ended(agent),))
        case "SessionEnd":
            return Meaning(session, ends=(Ended(None),))
    return None


def _prompt(event: Event, session: Session, agent: str) -> Prompt | None:
    # Start watching the status file before building the request, which is slow, or we could miss "waiting".
    stopped_waiting = status.AnswerWatch(session.id)
    prompt = _DIALOG_TOOLS.get(event["tool_name"], permissions.prompt)(event)
    if prompt is None:
        return None
    if agent:
        # While the hook runs, a background subagent's prompt appears in neither the terminal nor the status file.
        return prompt._replace(call=call_of(event), agent=agent, is_in_terminal=False)
    has_run = prompt.was_answered
    return prompt._replace(call=call_of(event), was_answered=lambda: stopped_waiting() or has_run())


def _note_reply(event_name: str, note: str) -> object:
    return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": requests.note_with_yes(note)}}
