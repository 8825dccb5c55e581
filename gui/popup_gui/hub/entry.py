"""One request, as the GUI holds it. Views read entries. Only the inbox changes them."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from popup_gui.hub.drafts.attachments import Attached
from popup_gui.hub.drafts.draft import Draft
from popup_gui.hub.lifecycle import AWAITED, RESTORED, State
from popup_protocol.kinds import TOOLS
from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.kinds.tool import AnyTool
from popup_protocol.storage.history import Outcome, Record, Said
from popup_protocol.wire.messages import InteractionPayload, UiResponse

MOST_CRASHES = 3
# The name of the view that edits `Entry.draft`. Every other view keeps its own drafts.
WINDOW = "window"

Consent = Literal["", "given", "sent"]


class Sender(NamedTuple):
    """The broker that a request came from."""

    # The name of the paired machine on which the broker runs, or "" for this machine.
    machine: str
    broker: str


class Submission(NamedTuple):
    """The record of an answer: the response and its files, with when and in which view they were given."""

    response: UiResponse
    files: tuple[Attached, ...]
    at: float
    by: str = WINDOW
    # An id that the view chose for this answer, so that it can track whether the answer is delivered.
    id: str = ""


class Held(NamedTuple):
    """An answer that is delayed so that the person can still undo it."""

    submission: Submission
    # When the answer will be sent, in monotonic time.
    until: float


@dataclass(eq=False)
class Entry:
    """A request with its sender, its state and the window's draft."""

    sender: Sender
    payload: InteractionPayload
    draft: Draft[ToolRequest]
    arrived_at: float
    deadline: float | None = None
    state: State = State.OPEN
    # The answer. It is set if and only if the entry's state is in `lifecycle.WITH_RESPONSE`.
    submission: Submission | None = None
    # The answer that can still be undone. It is set if and only if the entry's state is `HELD`.
    held: Held | None = None
    # The entry's id in views and in the journal. It stays the same when the entry is reused for a repeated request.
    uid: str = field(default_factory=lambda: secrets.token_hex(8))
    # Incremented after an undo, and when the entry is reused for a repeated request. An answer that a view prepared for
    # an earlier revision is rejected.
    revision: int = 0
    # The text of an answer given on a phone, if the person typed or attached anything. It is kept so that they can copy
    # it if the agent never gets the answer.
    words_from_elsewhere: str = ""
    # The name of the phone that answered while the window held an unsent draft. The draft is then moved to an entry of
    # its own, and only that entry has this field set.
    lost_to: str = ""
    # For an approval that is not in the history yet: whether it has only been given, or also sent to the broker. The
    # history waits for the outcome, because an approval can expire before it is delivered.
    consent: Consent = ""
    # Roughly how many bytes of memory the request takes.
    weight: int = 0
    # How often the GUI has crashed while showing this request, since the person last edited its draft.
    crashes: int = 0
    # Whether the request was on screen with the keyboard focus when the previous GUI ended.
    had_focus: bool = False
    # Whether the previous GUI ended during the undo period, so the answer was never sent. Answering clears this.
    lost_held_answer: bool = False
    # Whether a newer version of this request has replaced it and inherited its typed text. This happens when the file
    # that a permission request would edit has changed.
    is_superseded: bool = False
    # The value of `text` when the entry was last answered, restored or written to the history. If `text` now differs,
    # the person has edited the draft.
    recorded: str = ""

    @property
    def tool(self) -> AnyTool:
        return TOOLS[self.payload.kind]

    @property
    def topic(self) -> str:
        return self.draft.request.topic

    @property
    def answer(self) -> Submission | None:
        """The answer that was given, even if it can still be undone."""
        return self.held.submission if self.held else self.submission

    @property
    def response(self) -> UiResponse | None:
        return self.submission.response if self.submission else None

    @property
    def text(self) -> str:
        """Return everything that the person chose and typed for this request, in any view."""
        return "\n\n".join(filter(None, (self.words_from_elsewhere, self.draft.summary())))

    @property
    def files(self) -> tuple[Attached, ...]:
        """The attachments of the draft and of the answer."""
        return self.draft.attachments + (self.answer.files if self.answer else ())

    @property
    def awaited(self) -> bool:
        return self.state in AWAITED

    @property
    def is_open(self) -> bool:
        return self.state in (State.OPEN, State.RESTORED_OPEN)

    @property
    def dormant(self) -> bool:
        """Whether the entry came from the journal and its broker has not yet been heard from."""
        return self.state in RESTORED

    @property
    def worth_showing(self) -> bool:
        """Whether the entry holds the person's input, and so must stay visible after its agent stops waiting."""
        bare_cancel = self.response and self.response.status == "cancelled" and not self.response.detail_message
        return (
            not self.is_superseded
            and self.crashes < MOST_CRASHES
            and not bare_cancel
            and (self.draft.begun or bool(self.words_from_elsewhere))
        )

    def words_of(self, submission: Submission) -> str:
        """The answer as text, or "" if the person typed and attached nothing."""
        if not (submission.files or self.tool.typed_words(self.draft.request, submission.response)):
            return ""
        return self.record("answered", submission, submission.at).answer

    def record(self, outcome: Outcome, submission: Submission | None, now: float) -> Record:
        """Build this entry's history record. An answer is described from its submission alone, never from the draft."""
        response = submission.response if submission else None
        more = [Said(text=file.path) for file in submission.files] if submission else []
        if submission is None or (submission.by == WINDOW and submission.response.status != "ok"):
            # Add the unsent draft to the record, because its text would otherwise be lost.
            more.append(Said(text=self.text))
            if response and (response.detail_message or "") in self.text:
                response = None
        asker, machine = self.payload.asker, self.sender.machine
        record = self.tool.record_of(
            self.draft.request, response, outcome, time=now, asker=asker, machine=machine, more=more
        )
        return record.model_copy(update={"device": submission.by}) if submission and submission.by != WINDOW else record

    def asks_the_same_as(self, other: "Entry") -> bool:
        return (
            self.sender.machine == other.sender.machine
            and self.payload.asker.project == other.payload.asker.project
            and self.draft.request == other.draft.request
        )


class EntryIndex:
    """Holds the inbox's entries in order of arrival. It also indexes them by sender, and lists the unawaited ones."""

    def __init__(self) -> None:
        self._by_uid: dict[str, Entry] = {}
        self._by_sender: dict[Sender, dict[str, Entry]] = {}
        self._unawaited: dict[str, Entry] = {}

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._by_uid.values())

    @property
    def unawaited(self) -> list[Entry]:
        return list(self._unawaited.values())

    def get(self, uid: str) -> Entry | None:
        return self._by_uid.get(uid)

    def of(self, sender: Sender) -> dict[str, Entry]:
        """The sender's entries, by the id of their payload."""
        return self._by_sender.get(sender, {})

    def each_of(self, sender: Sender) -> Iterator[tuple[str, Entry]]:
        """Yield the sender's entries. Each is looked up lazily, because withdrawing one entry can replace another."""
        for id_ in list(self.of(sender)):
            if entry := self.of(sender).get(id_):
                yield id_, entry

    def put(self, entry: Entry) -> None:
        """Add the entry. Call this again whenever the entry's state or sender has changed."""
        self._by_uid[entry.uid] = entry
        self._by_sender.setdefault(entry.sender, {})[entry.payload.id] = entry
        if entry.awaited:
            self._unawaited.pop(entry.uid, None)
        else:
            self._unawaited[entry.uid] = entry

    def remove(self, entry: Entry) -> None:
        del self._by_uid[entry.uid]
        self._unawaited.pop(entry.uid, None)
        self.detach_from_sender(entry)

    def detach_from_sender(self, entry: Entry) -> None:
        """Remove the entry from the index by sender. Call this before giving the entry another sender."""
        if self.of(entry.sender).get(entry.payload.id) is entry:
            del self._by_sender[entry.sender][entry.payload.id]
        if not self.of(entry.sender):
            self._by_sender.pop(entry.sender, None)
