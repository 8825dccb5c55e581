"""The draft of a review: the person's comments, note and decision."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import PositiveInt

from popup_gui.hub.drafts.attachments import Attached
from popup_gui.hub.drafts.draft import CancellableDraft
from popup_gui.hub.reviews.earlier import Versions, since_last_review
from popup_protocol.kinds.review import Comment, Decision, Review, Verdict, said_in_review
from popup_protocol.model import Model, Text
from popup_protocol.storage.history import Said, as_text
from popup_protocol.text.anchors import Lines, Place
from popup_protocol.text.diff import Diff
from popup_protocol.text.since import Since
from popup_protocol.wire.messages import UiResponse


class Remark(Model):
    """A comment as it is being written. It may still be blank."""

    first: PositiveInt
    last: PositiveInt
    place: Place
    text: Text = ""


class _Snapshot(Model):
    remarks: tuple[Remark, ...] = ()
    note: Text = ""
    chosen: Decision | None = None
    attachments: tuple[Attached, ...] = ()
    cancel_reason: Text = ""
    cancelling: bool = False
    cursor_line: int = 0
    editing: Lines | None = None
    mode: Text | None = None
    viewed: dict[Text, bool] = {}
    shows_changes: bool | None = None


class ReviewDraft(CancellableDraft[Review]):
    def __init__(self, request: Review) -> None:
        super().__init__(request)
        self.remarks: dict[Lines, Remark] = {}
        self.note = ""
        self.chosen: Decision | None = None
        # The line that has the cursor (0 until it is moved), and the lines whose comment is being edited. Neither is
        # part of the answer.
        self.cursor_line = 0
        self.editing: Lines | None = None
        self._deleted: list[Remark] = []
        # The permission mode that the host should switch to on approval, if the person has picked one.
        self.mode: str | None = None
        # The files that the person has marked or unmarked as viewed, by path.
        self.viewed: dict[str, bool] = {}
        # Whether to show only the changes since the last review. None until that has been decided.
        self.shows_changes: bool | None = None
        # Set by the hub: the names that identify the asking agent, and a function that returns its earlier reviews.
        self.agent: tuple[str, ...] = ()
        self.earlier_versions: Callable[[], Versions] = tuple
        self.has_looked_back = False
        self._since: Since | None = None

    def since(self) -> Since | None:
        """Return the changes since this agent's last review of the same work. Make the slow first call on a worker."""
        if not self.has_looked_back:
            self._since = since_last_review(self.request, self.earlier_versions())
            self.has_looked_back = True
        return self._since

    def is_viewed(self, path: str) -> bool:
        return self.viewed.get(path, self._since is not None and path in self._since.viewed)

    @property
    def viewed_files(self) -> list[str]:
        return sorted(filter(self.is_viewed, {*self.viewed, *(self._since.viewed if self._since else ())}))

    def toggle_viewed(self, path: str) -> None:
        self.viewed[path] = not self.is_viewed(path)
        self.on_change()

    def show_changes(self, only_changes: bool) -> None:
        self.shows_changes = only_changes
        self.on_change()

    @property
    def mode_after_approval(self) -> str:
        return self.mode or self.request.next_mode

    def pick_next_mode(self) -> None:
        modes, current = self.request.next_modes, self.mode_after_approval
        self.mode = modes[(modes.index(current) + 1) % len(modes) if current in modes else 0]
        self.on_change()

    @property
    def comments(self) -> tuple[Comment, ...]:
        """The comments that are not blank, in the order of the content."""
        written = (remark for _, remark in sorted(self.remarks.items()) if remark.text.strip())
        return tuple(Comment(**vars(remark.place), text=remark.text) for remark in written)

    @property
    def comment_count(self) -> int:
        return sum(bool(remark.text.strip()) for remark in self.remarks.values())

    @property
    def shows_attention(self) -> bool:
        """Whether the person has written anything. A decision does not count, as a stray digit key can choose one."""
        return bool(self.comment_count or self.note.strip() or self.cancel_reason.strip() or self.attachments)

    @property
    def can_undo(self) -> bool:
        return bool(self._deleted)

    def open_comment(self, lines: Lines, parsed: Diff | None = None) -> None:
        """Open the comment on these lines, or start one. `parsed` is the part of the diff that the view has parsed."""
        self.close_comment()
        if lines not in self.remarks:
            self.remarks[lines] = Remark(first=lines[0], last=lines[1], place=self.request.place_of(lines, parsed))
        self.editing = lines
        self.on_change()

    def write_comment(self, text: str) -> None:
        if self.editing:
            self.remarks[self.editing] = self.remarks[self.editing].model_copy(update={"text": text})
            self.on_change()

    def close_comment(self) -> None:
        if self.editing:
            if not self.remarks[self.editing].text.strip():
                del self.remarks[self.editing]
            self.editing = None
            self.on_change()

    def delete_comment(self, lines: Lines) -> None:
        self.close_comment()
        if remark := self.remarks.pop(lines, None):
            self._deleted.append(remark)
            self.on_change()

    def undo_deletion(self) -> Lines:
        """Restore the last deleted comment and return its lines. Append any newer comment on those lines to it."""
        remark = self._deleted.pop()
        lines = remark.first, remark.last
        if newer := self.remarks.get(lines):
            remark = remark.model_copy(update={"text": f"{remark.text}\n{newer.text}"})
        self.remarks[lines] = remark
        self.on_change()
        return lines

    def write_note(self, text: str) -> None:
        self.note = text
        self.on_change()

    def choose(self, decision: Decision) -> None:
        self.chosen = decision
        self.on_change()

    def move_cursor(self, line: int) -> None:
        if line != self.cursor_line:
            self.cursor_line = line
            self.on_change()

    def submission(self) -> UiResponse:
        assert self.chosen
        mode = self.mode if self.chosen == "approved" else None
        verdict = Verdict(decision=self.chosen, comments=self.comments, note=self.note, mode=mode)
        return UiResponse(status="ok", value=verdict.model_dump(mode="json", exclude_none=True))

    def summary(self) -> str:
        said = said_in_review(self.request, self.chosen, self.comments, self.note)
        unsent = (self.cancel_reason, *(attached.path for attached in self.attachments))
        return as_text([*said, *(Said(text=text, apart=True) for text in unsent)])

    def snapshot(self) -> dict[str, Any]:
        saved = self._saved_as(_Snapshot, remarks=tuple(self.remarks.values()))
        return saved.model_dump(mode="json", exclude_defaults=True)

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        saved, line_count = _Snapshot.model_validate(snapshot), self.request.content.count("\n") + 1
        if not all(remark.first <= remark.last <= line_count for remark in saved.remarks):
            raise ValueError("the draft is for other content")
        self._take_fields(saved)
        self.remarks = {(remark.first, remark.last): remark for remark in saved.remarks}
        self.editing = saved.editing if saved.editing in self.remarks else None
        self.mode = saved.mode if saved.mode in self.request.next_modes else None

    def reopen(self) -> None:
        super().reopen()
        self.chosen = self.mode = None
