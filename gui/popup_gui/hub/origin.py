"""Describes the agent behind a request or session, and its current task. All views use this to label agents."""

from typing import NamedTuple

from popup_gui.hub.entry import Entry
from popup_gui.hub.sessions.session import Session
from popup_gui.hub.sessions.table import Sessions
from popup_protocol.wire.messages import COMMAND_HOST, Terminal


class Origin(NamedTuple):
    """The details by which the person recognises an agent. Unknown fields are empty."""

    # The session's name. It is unique among the project's live sessions.
    title: str
    host: str
    project: str
    branch: str
    # The name of the paired machine, or "" for this machine.
    machine: str
    terminal: Terminal | None
    # The last time at which the process ids in `terminal` were known to be valid.
    heard_at: float
    # The person's last instruction, and what the agent has said since, as Markdown.
    instruction: str = ""
    said: str = ""


def origin_of(source: Entry | Session, sessions: Sessions) -> Origin:
    """Describe the agent behind a request or session.

    A request is labelled with its session's names, even if it was made from a different folder.
    """
    if isinstance(source, Session):
        report = source.report
        names = sessions.name_of(source), report.host_title or report.host, report.project, report.branch
        return Origin(*names, source.key.machine, report.terminal, report.heard_at, report.instruction, report.said)
    asker, machine = source.payload.asker, source.sender.machine
    own = Origin(asker.session, asker.host, asker.project, asker.branch, machine, asker.terminal, source.arrived_at)
    if (session := sessions.session_of(machine, asker)) is None:
        return own
    origin = origin_of(session, sessions)
    origin = origin._replace(title=origin.title or own.title, project=origin.project or own.project)
    if own.host not in ("", COMMAND_HOST, origin.host):
        # The request comes from a second agent that the session's agent started, so show both hosts.
        origin = origin._replace(host=f"{origin.host} › {own.host}")
    if origin.terminal is None:
        origin = origin._replace(terminal=own.terminal, heard_at=own.heard_at)
    # Omit the task if the agent no longer waits for this request, because it has moved on to something else.
    return origin if source.awaited else origin._replace(instruction="", said="")
