"""Converts an agent's last message, which older releases stored in `unread/`, into an ended session's report."""

from popup_protocol.sessions.report import MOST_LABEL_CHARACTERS, EndedTurn, SessionReport
from popup_protocol.storage.unread import SavedRow

KIND = "list-row"

_HOSTS = {"Claude Code": "claude-code", "Codex": "codex", "Gemini CLI": "gemini", "Copilot CLI": "copilot"}


def report_of(saved: SavedRow) -> SessionReport:
    asker, request = saved.payload.asker, saved.payload.request
    key, host, title, branch = (
        text[:MOST_LABEL_CHARACTERS] for text in (saved.key, asker.host, asker.session, asker.branch)
    )
    turn = EndedTurn(
        id=key,
        ending="failed" if request.get("state") == "failed" else "finished",
        message=str(request.get("text", "")),
        ended_at=saved.arrived_at,
    )
    return SessionReport(
        id=key,
        host=_HOSTS.get(host, host.lower()),
        host_title=host,
        state="ended",
        since=saved.arrived_at,
        heard_at=saved.arrived_at,
        project=asker.project,
        branch=branch,
        title=title,
        last_turn=turn,
        terminal=asker.terminal,
    )
