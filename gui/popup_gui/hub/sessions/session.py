"""The hub's model of one session, and of the replies and orders sent to it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from popup_gui.hub.drafts.attachments import Attached
from popup_protocol.model import Model, Text
from popup_protocol.sessions.orders import Action, Receipt
from popup_protocol.sessions.report import Activity, SessionReport


class SessionKey(NamedTuple):
    # The name of the paired machine, or "" for this machine.
    machine: str
    host: str
    id: str


class LinkKey(NamedTuple):
    machine: str
    id: str


class LineComment(Model):
    """A comment that the person wrote while reviewing the session's changes."""

    # The first and last line that the comment covers, counted in the reviewed diff.
    lines: tuple[int, int]
    # The file and line, such as `pay/charge.py:19`, and the code there.
    label: Text
    quote: Text | None = None
    text: Text

    def wording(self) -> str:
        quoted = [] if self.quote is None else [f"> {line}" for line in self.quote.split("\n")]
        return "\n".join([self.label, *quoted, self.text])


class Reply(Model):
    """A message to an agent."""

    text: Text = ""
    files: tuple[Attached, ...] = ()
    comments: tuple[LineComment, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.files or self.comments)

    @property
    def message(self) -> str:
        """The words that the agent gets: the text, and then each comment."""
        return "\n\n".join(filter(None, (self.text, *(comment.wording() for comment in self.comments))))

    def followed_by(self, other: "Reply") -> "Reply":
        text = "\n\n".join(filter(None, (self.text, other.text)))
        return Reply(text=text, files=self.files + other.files, comments=self.comments + other.comments)

    def without(self, part: "Reply") -> "Reply":
        """Undo `followed_by`: return this reply with `part` removed, or unchanged if the person edited that part."""
        before, found, after = f"\n\n{self.text}\n\n".partition(f"\n\n{part.text}\n\n")
        if part.text and not found:
            return self
        return Reply(
            text=f"{before}\n\n{after}"[2:-2] if part.text else self.text,
            files=tuple(file for file in self.files if file not in part.files),
            comments=tuple(comment for comment in self.comments if comment not in part.comments),
        )


class Outgoing(Model):
    """An order (a command for a session's link) whose outcome is not known yet."""

    id: Text
    action: Action
    reply: Reply = Reply()
    # The name of the phone that gave the order, or "" for the window.
    device: Text = ""
    fate: Literal["sending", "taken", "queued"] = "sending"
    # The id of the link that got the order. The order is never sent to another link.
    link: Text


class Settled(NamedTuple):
    """An order together with the receipt that reports its final outcome."""

    order: Outgoing
    receipt: Receipt


@dataclass(eq=False)
class Session:
    key: SessionKey
    # The latest report from the link, with its times converted to this machine's clock.
    reported: SessionReport
    # None while no link is connected, as after a restart.
    link: LinkKey | None = None
    # The name that the person gave the session. It overrides the host's title.
    name: str = ""
    # Whether the person has not yet seen the last finished turn.
    is_unread: bool = False
    # What the person has written in the window and not sent. A reply that is refused comes back here.
    draft: Reply = field(default_factory=Reply)
    outgoing: dict[str, Outgoing] = field(default_factory=dict)
    # The last reply or stop order, with its final outcome. It is cleared when another order is sent.
    settled: Settled | None = None
    # Replies whose link was lost before it confirmed delivery, by order id. The link may still reconnect and confirm.
    in_doubt: dict[str, Outgoing] = field(default_factory=dict)
    has_held_answer: bool = False
    # Until this monotonic time, the session is not said to wait in its terminal, because the request for its prompt may
    # still be on its way to the hub, or the answer on its way to the host.
    in_transit_until: float | None = None

    @property
    def report(self) -> SessionReport:
        """The report that views show. While an answer can still be undone, it says "working" instead of "waiting"."""
        if self.has_held_answer and self.reported.state == "waiting":
            return self.reported.model_copy(update={"state": "working", "activity": Activity(verb="answered")})
        return self.reported

    @property
    def waits_in_terminal(self) -> bool:
        """Whether a session with no open request needs the person in its terminal."""
        return self.report.state == "waiting" and self.in_transit_until is None

    @property
    def title(self) -> str:
        """The session's title. It is empty until the host, the person or a first instruction provides one."""
        return self.name or self.report.title

    @property
    def is_live(self) -> bool:
        return self.report.state != "ended"
