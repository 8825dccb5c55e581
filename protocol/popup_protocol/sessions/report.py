"""What a link reports about a session. Times are seconds since 1970 on the link's machine."""

from typing import Annotated, Literal, Self

from pydantic import Field

from popup_protocol.model import Model, Text
from popup_protocol.wire.messages import Terminal

MOST_MESSAGE_CHARACTERS = 200_000
MOST_LABEL_CHARACTERS = 300

Label = Annotated[Text, Field(max_length=MOST_LABEL_CHARACTERS)]
Ending = Literal["finished", "failed", "stopped"]
State = Literal["waiting", "working", "finished", "failed", "stopped", "ended"]
Verb = Literal[
    "thinking", "running", "editing", "reading", "searching", "fetching", "using",
    "delegating", "compacting", "retrying", "background", "lingering", "asking", "answered",
]  # fmt: skip


class Activity(Model):
    """What an agent is doing, or what it is waiting for. Each view translates `verb` for display."""

    verb: Verb
    subject: Label = ""
    since: float = 0


class ChangeCounts(Model):
    """The size of a project's diff since the session's first instruction."""

    files: int
    added: int
    removed: int


class EndedTurn(Model):
    """One finished round of work, from the person's instruction to the agent's last message."""

    id: Label
    ending: Ending
    instruction: Text = ""
    # The agent's last message, as Markdown.
    message: Text = ""
    error: Label = ""
    began_at: float | None = None
    ended_at: float
    changes: ChangeCounts | None = None


class SessionReport(Model):
    """Everything that a link knows about one session."""

    id: Label
    # The host's id, as passed to `popup-mcp install`, such as `claude-code`.
    host: Label
    host_title: Label = ""
    state: State
    since: float
    heard_at: float
    # False if the host does not report every state change, such as an interruption with Esc. Views then show how long
    # the session has been silent.
    is_certain: bool = True
    project: Text = ""
    branch: Label = ""
    title: Label = ""
    activity: Activity | None = None
    # The agent's own to-do list: how many of its items are done, and how many it has.
    progress: tuple[int, int] | None = None
    # The person's latest instruction.
    instruction: Text = ""
    # The agent's latest message since that instruction.
    said: Text = ""
    first_turn_at: float | None = None
    last_turn: EndedTurn | None = None
    # The host's process id. A request from one of its descendant processes belongs to this session.
    pid: int | None = None
    terminal: Terminal | None = None
    can_reply: bool = False
    can_stop: bool = False
    # Whether the host refuses replies until the person types in its terminal. Claude Code does so after Esc is pressed.
    needs_terminal: bool = False

    @property
    def is_lingering(self) -> bool:
        """Whether the turn has ended but background commands still run. These may never end, as with a dev server."""
        return self.state == "working" and self.activity is not None and self.activity.verb == "lingering"

    @property
    def is_busy(self) -> bool:
        """Whether the agent is still in its turn, either working or waiting for an answer."""
        return self.state in ("working", "waiting") and not self.is_lingering

    @property
    def closing_turn(self) -> EndedTurn | None:
        """Return the last finished turn, or None if another turn began after it (even one that never finished)."""
        turn = self.last_turn
        if turn and self.state == "ended" and self.instruction:
            return turn if (self.instruction, self.said) == (turn.instruction, turn.message) else None
        return None if self.is_busy else turn

    def shifted(self, seconds: float) -> Self:
        """Return a copy with `seconds` added to every timestamp, to convert from the link's clock."""

        def moved(model: Model | None, *names: str) -> dict[str, float]:
            return {name: at + seconds for name in names if (at := getattr(model, name, None)) is not None}

        activity, turn = self.activity, self.last_turn
        parts = {
            "activity": activity and activity.model_copy(update=moved(activity, "since")),
            "last_turn": turn and turn.model_copy(update=moved(turn, "began_at", "ended_at")),
        }
        return self.model_copy(update={**moved(self, "since", "heard_at", "first_turn_at"), **parts})
