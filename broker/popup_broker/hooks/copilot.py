"""Copilot CLI's hook events. Its permission hook runs even when no prompt is due, so the window only says what waits.

Most of its events do not carry their name, and are told apart by their fields.
"""

from pathlib import Path

from popup_broker.hooks.events import ROWS, Ended, Event, Meaning, Row, Session, text_of
from popup_broker.hooks.processes import host_has_flag
from popup_broker.hooks.records import last_records


def read(event: Event) -> Meaning | None:
    session = Session(event["sessionId"], text_of(event, "cwd"))
    if event.get("notification_type") in ("permission_prompt", "elicitation_dialog"):
        return Meaning(session, Row("waiting", text_of(event, "message")))
    if "stopReason" in event and not host_has_flag("-p", "--prompt"):
        return Meaning(session, Row("finished", _last_message(Path(text_of(event, "transcriptPath")))))
    if event.keys() & {"toolResult", "prompt", "reason"}:
        return Meaning(session, ends=(Ended(ROWS),))
    return None


def _last_message(transcript: Path) -> str:
    said = (record.get("data", {}) for record in last_records(transcript) if record.get("type") == "assistant.message")
    return text_of(next(said, {}), "content")
