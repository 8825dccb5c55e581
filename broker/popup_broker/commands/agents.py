"""`popup-mcp agents`: lists every session and its state, without starting the GUI."""

import argparse
import json
import time
from pathlib import PurePath

from popup_protocol import UserFacingError
from popup_protocol.discovery import pairings
from popup_protocol.discovery.seats import own_seat
from popup_protocol.sessions import doors
from popup_protocol.sessions.report import SessionReport
from popup_protocol.text.visible import one_line
from popup_protocol.wire.client import exchange
from popup_protocol.wire.messages import PROTOCOL_VERSION, Refused
from popup_protocol.wire.sessions import Agent, AgentList, ListAgents

_PATIENCE_SECONDS = 2


def agents(flags: argparse.Namespace) -> int:
    address = pairings.paired_desktop()
    if address is None and (endpoint := own_seat().running_endpoint()) and endpoint.protocol >= PROTOCOL_VERSION:
        address = endpoint.address
    reply = exchange(address, ListAgents(), _PATIENCE_SECONDS) if address else AgentList(agents=tuple(linked_agents()))
    if not isinstance(reply, AgentList):
        raise UserFacingError(
            f"the window refused: {reply.reason if isinstance(reply, Refused) else 'no reason given'}"
        )
    if flags.json:
        for agent in reply.agents:
            print(json.dumps(agent.plain(), ensure_ascii=False))
    elif reply.agents:
        _print_table(reply.agents)
    else:
        print("No agents. `popup-mcp install --prompts` connects the hosts.")
    return 0


def linked_agents() -> list[Agent]:
    """List the sessions without a GUI, by asking each link (the process that follows one host) on this machine."""
    replies = filter(None, (doors.call(address_file, "reports") for address_file in doors.all_address_files()))
    reports = [SessionReport.model_validate(fields) for reply in replies for fields in json.loads(reply)]
    return [Agent.of(report) for report in reports]


def _print_table(listed: tuple[Agent, ...]) -> None:
    rows = [("STATE", "FOR", "HOST", "PROJECT", "TITLE")]
    for agent in listed:
        minutes = max(0, int(time.time() - agent.since)) // 60
        age = f"{minutes} min" if minutes < 120 else f"{minutes // 60} h"
        place = "@".join(filter(None, (PurePath(agent.project).name, agent.machine)))
        about = " · ".join(filter(None, (agent.title, agent.activity)))
        rows.append((agent.state, age, one_line(agent.host), one_line(place), one_line(about)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
