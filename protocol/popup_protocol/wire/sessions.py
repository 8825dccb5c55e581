"""The messages about sessions. docs/protocol.md describes the exchange."""

from typing import Annotated, Literal, Self

from pydantic import Field

from popup_protocol.language import translator
from popup_protocol.model import Model, Text
from popup_protocol.sessions.orders import Order, Receipt
from popup_protocol.sessions.report import SessionReport, State
from popup_protocol.sessions.wording import activity_words
from popup_protocol.wire.messages import Id, Message

MOST_RECEIPTS = 200


class LinkSync(Message):
    """A link's update to the GUI. The GUI replies only when it has an order, so an idle link can sleep."""

    type: Literal["link"] = "link"
    link: Id
    # The current time on the link's machine. The GUI uses it to correct for the difference between the two clocks.
    clock: float
    # A session that has changed. On a new connection the link sends each of its sessions again.
    report: SessionReport | None = None
    # The statuses of orders that have changed. The first message on a connection carries all that the link still has.
    receipts: Annotated[tuple[Receipt, ...], Field(max_length=MOST_RECEIPTS)] = ()


class LinkOrder(Message):
    """The reply to a `LinkSync`. The GUI resends it on that connection until the link acknowledges the order."""

    type: Literal["order"] = "order"
    order: Order


class Agent(Model):
    """One line of `popup-mcp agents --json`."""

    id: Text
    host: Text
    project: Text
    state: State
    since: float
    title: Text | None = None
    branch: Text | None = None
    machine: Text | None = None
    activity: Text | None = None

    @classmethod
    def of(cls, report: SessionReport) -> Self:
        return cls(
            id=report.id,
            host=report.host,
            project=report.project,
            state=report.state,
            since=report.since,
            title=report.title or None,
            branch=report.branch or None,
            activity=(report.activity and activity_words(report.activity, translator("en"))) or None,
        )


class ListAgents(Message):
    type: Literal["list-agents"] = "list-agents"


class AgentList(Message):
    """The reply to `ListAgents`. A paired machine is told only of its own sessions."""

    type: Literal["agents"] = "agents"
    agents: tuple[Agent, ...]
