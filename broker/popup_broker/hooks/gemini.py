"""Gemini CLI's hook events. No hook can allow anything there, so the window only says what waits."""

from popup_broker.hooks.events import ROWS, Ended, Event, Meaning, Row, Session, text_of
from popup_broker.hooks.processes import host_has_flag


def read(event: Event) -> Meaning | None:
    session = Session(event["session_id"], text_of(event, "cwd"))
    match event["hook_event_name"]:
        case "Notification" if event["notification_type"] == "ToolPermission":
            details = event.get("details") or {}
            wanted = _wanted(details) or text_of(event, "message")
            return Meaning(session, Row("waiting", wanted, text_of(details, "command")))
        case "AfterTool":
            is_command = event["tool_name"] == "run_shell_command"
            return Meaning(session, ends=(Ended(ROWS, text_of(event["tool_input"], "command") if is_command else ""),))
        case "AfterAgent" if not host_has_flag("-p", "--prompt"):
            return Meaning(session, Row("finished", text_of(event, "prompt_response")))
        case "BeforeAgent" | "SessionEnd":
            return Meaning(session, ends=(Ended(ROWS),))
    return None


def _wanted(details: Event) -> str:
    match details:
        case {"type": "exec", "command": str(command)}:
            return command
        case {"type": "edit", "title": str(title), "fileDiff": str(diff)}:
            return f"{title}\n\n{diff}"
        case {"type": "info", "prompt": str(prompt)}:
            return "\n".join([prompt, *(url for url in details.get("urls") or () if url not in prompt)])
        case {"type": "mcp", "serverName": str(server), "toolName": str(tool)}:
            return f"{server}: {tool}"
    return text_of(details, "title")
