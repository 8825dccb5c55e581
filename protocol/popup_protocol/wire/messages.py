"""Every message on the wire. docs/protocol.md describes the exchange."""

from typing import Annotated, Any, Literal

from pydantic import Field

from popup_protocol.model import Language, Model, Text

# Increment this if an older peer would mislead the person by ignoring a new kind or field. A GUI serves only brokers
# that use the same protocol version.
PROTOCOL_VERSION = 3

MAX_ARGUMENT_BYTES = 1 << 20
MAX_OPEN_REQUESTS = 1000
MAX_FRAME_BYTES = 8 << 20
# The most ancestor process ids that a request may list.
MOST_ANCESTORS = 32
# The long-poll timeout: how long the GUI may delay its reply to a `Sync` or `Watch` when nothing has changed.
PARK_SECONDS = 4.0
# An approval expires if it has not reached its caller this long after the person gave it.
CONSENT_KEEPS_SECONDS = 600
# The value of `Asker.host` for requests from a shell command such as `popup-mcp review`.
COMMAND_HOST = "Shell"

Id = Annotated[str, Field(min_length=1, max_length=64)]
Ids = Annotated[tuple[Id, ...], Field(max_length=MAX_OPEN_REQUESTS)]


class UiHints(Model):
    """Says which window shows a request. `layout` is the key under which that window's size and position are saved."""

    window: str | None = None
    layout: str | None = None


class Terminal(Model):
    """Clues for finding the sender's terminal or editor window. The GUI ignores them if sent by a paired machine."""

    # The asking process's parents, nearest first.
    pids: Annotated[tuple[Annotated[int, Field(gt=0, lt=1 << 32)], ...], Field(max_length=MOST_ANCESTORS)] = ()
    # The id of the terminal's X11 window, from the WINDOWID environment variable.
    window: int | None = None
    # The path of the tmux server's socket, and the pane's id.
    tmux: Text = ""
    pane: Text = ""


class Asker(Model):
    """The sender of a request, as its broker reports it. The GUI identifies the machine by the connection's key."""

    host: Text = ""
    project: Text = ""
    header: Text | None = None
    # An explicitly requested `language` overrides the person's setting, which in turn overrides `system_language`.
    language: Language | None = None
    system_language: Language | None = None
    # Whether the request comes from a command run in a terminal, in which case the person expects a window to open.
    in_terminal: bool = False
    branch: Text = ""
    # The name that the person gave the host's session.
    session: Text = ""
    # The host's id for the session. If it is empty, the hub finds the session from the processes in `terminal.pids`.
    session_id: Text = ""
    terminal: Terminal | None = None
    # Whether the host also shows this prompt in its terminal. While that terminal has the focus, the request is only
    # listed and does not open the window.
    shown_in_terminal: bool = False


class InteractionPayload(Model):
    """One request, as a broker sends it."""

    id: Id
    kind: str
    request: dict[str, Any]
    ui_hints: UiHints = Field(default_factory=UiHints)
    asker: Asker = Field(default_factory=Asker)
    # The time left when the request was sent. It is relative, because two machines' clocks may differ.
    timeout_seconds: float | None = None

    def plain(self) -> dict[str, Any]:
        """Return the payload as plain data. The request is not copied, because that is slow for a large one."""
        return {**self.model_dump(exclude_none=True, exclude={"request"}), "request": self.request}


class UiResponse(Model):
    """How a request ended, and the person's answer if there is one."""

    status: Literal["ok", "cancelled", "timeout", "error"]
    value: dict[str, Any] | None = None
    detail_message: Text | None = None

    @property
    def by_person(self) -> bool:
        return self.status in ("ok", "cancelled")


class Attachment(Model):
    name: Text
    data: bytes
    # For a picture, a copy small enough to go into the tool's result.
    image: bytes | None = None
    image_type: str | None = None


class Answer(Model):
    id: Id
    response: UiResponse
    attachments: tuple[Attachment, ...] = ()
    age_seconds: float = 0


class Message(Model):
    version: int = PROTOCOL_VERSION


class Sync(Message):
    """A broker's message to the GUI, which lists every request that the broker is still waiting for."""

    type: Literal["sync"] = "sync"
    broker: Id
    # Increases with each sync, so that the GUI can ignore one that arrives out of order after a reconnect.
    serial: int = 0
    want: Ids = ()
    new: Annotated[tuple[InteractionPayload, ...], Field(max_length=MAX_OPEN_REQUESTS)] = ()
    # The ids in `want` whose answers have reached the broker but have not been returned to a tool call yet.
    held: Ids = ()
    delivered: tuple[Id, ...] = ()
    # The ids that were reported as delivered, but whose tool call turned out to be cancelled.
    returned: tuple[Id, ...] = ()
    wants_counts: bool = False


class Counts(Model):
    """The counts that `popup-mcp status` prints. A paired machine gets only its own counts."""

    waiting: int
    unread: int
    working: int = 0


class DoNotDisturb(Model):
    # The time until Do Not Disturb ends, or None if it stays on until the person turns it off.
    seconds_left: float | None = None


class SyncReply(Message):
    type: Literal["synced"] = "synced"
    answers: tuple[Answer, ...] = ()
    need: Ids = ()
    counts: Counts | None = None
    # Present while Do Not Disturb is on.
    do_not_disturb: DoNotDisturb | None = None


class Command(Message):
    """A command to the GUI from this machine. Its format never changes, so that any version can stop any other.

    `retire` ends the GUI and leaves its requests and drafts to the next one. `retire-if-idle` does so only if there are
    no requests.
    """

    type: Literal["command"] = "command"
    name: Literal["show", "quit", "retire", "retire-if-idle", "check-pairings", "check-settings", "ping"]


class Done(Message):
    type: Literal["done"] = "done"


class Watch(Message):
    """Asks the GUI for the lines of its message trace that follow line `after`. `--attach` prints these lines."""

    type: Literal["watch"] = "watch"
    after: int | None = None


class Trace(Message):
    """The reply to `Watch`. It holds the new trace lines and the sequence number of the last one."""

    type: Literal["trace"] = "trace"
    lines: tuple[Text, ...]
    last: int


class Refused(Message):
    type: Literal["refused"] = "refused"
    reason: Text
    # True if no window can show the request. The broker then falls back as it does when there is no display.
    no_window: bool | None = None


def version_refusal(message: Message, is_paired: bool) -> Refused | None:
    """The GUI's reply to a message of another version of the protocol, or None if the message can be served."""
    if message.version == PROTOCOL_VERSION or isinstance(message, Command):
        return None
    if message.version > PROTOCOL_VERSION:
        fix = "Upgrade popup-mcp on the desktop, and run" if is_paired else "Run"
        return Refused(reason=f"the window is older than this popup-mcp. {fix} `popup-mcp-gui --quit` to restart it.")
    fix = "Upgrade popup-mcp on the agent's machine, and restart" if is_paired else "Restart"
    return Refused(reason=f"this agent's popup-mcp is older than the window. {fix} the agent, and then ask again.")
