"""The draft of a permission request: the person's choice, note, and edits to the offered rules."""

from collections.abc import Mapping
from typing import Any, Literal

from popup_gui.hub.drafts.draft import Draft
from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.kinds.permission import WORDS
from popup_protocol.kinds.permission_request import Choice, Grant, Permission, Ruling, Scope
from popup_protocol.model import Model, Text
from popup_protocol.wire.messages import UiResponse

# A button of the permission dialog. "explain" denies the request and opens the field for a note.
Pick = Choice | Literal["explain"]


class _Snapshot(Model):
    picked: Pick | None = None
    ring: Pick | None = None
    reason: Text = ""
    patterns: tuple[Text, ...] | None = None
    scope: Scope | None = None


class PermissionDraft(Draft[Permission]):
    picked: Pick | None = None
    # The button that has the focus ring. Moving the ring to a button does not select it.
    ring: Pick | None = None
    # The person's note. It survives a change of choice, so that a wrong click does not lose the text.
    reason = ""
    # The person's edits to the rules that "always" grants. None means that the host's offer is unchanged.
    patterns: tuple[str, ...] | None = None
    scope: Scope | None = None

    @property
    def begun(self) -> bool:
        """Whether anything was typed. A choice alone is not worth keeping once the terminal has answered the prompt."""
        return bool(self.reason.strip()) or self.patterns is not None

    @property
    def picks(self) -> list[Pick]:
        return [*self.request.choices, "explain"]

    @property
    def offered_patterns(self) -> tuple[str, ...]:
        return tuple(grant.name for grant in self.request.grants_of("always") if grant.has_pattern)

    @property
    def sends_note(self) -> bool:
        """Whether the note is sent along with the current choice."""
        return self.request.takes_note or self.picked in ("deny", "explain")

    def revises(self, earlier: Draft[ToolRequest]) -> bool:
        request = self.request
        return request.is_revised and isinstance(earlier.request, Permission) and earlier.request.call == request.call

    def grants_of(self, pick: Pick) -> tuple[Grant, ...]:
        """Return the grants that this choice would make, with the person's edits. Return () if an edit is invalid."""
        try:
            return self.request.granted(self._ruling(pick))
        except ValueError:
            return ()

    def pick(self, pick: Pick) -> None:
        if pick in self.picks:
            self.picked = self.ring = pick
            self.on_change()

    def move_ring(self, pick: Pick) -> None:
        self.ring = pick
        self.on_change()

    def write_reason(self, text: str) -> None:
        if text != self.reason:
            self.reason = text
            self.on_change()

    def write_pattern(self, index: int, text: str) -> None:
        patterns = list(self.patterns or self.offered_patterns)
        patterns[index] = text
        self.patterns = None if tuple(patterns) == self.offered_patterns else tuple(patterns)
        self.pick("always")

    def set_scope(self, scope: Scope) -> None:
        self.scope = scope
        self.pick("always")

    def submission(self) -> UiResponse | None:
        if self.picked is None or (self.picked == "always" and not self.grants_of("always")):
            return None
        return UiResponse(status="ok", value=self._ruling(self.picked).plain())

    def summary(self) -> str:
        if self.picked is None:
            return "\n".join([*(self.patterns or ()), self.reason]).strip()
        granted = [grant.label for grant in self.grants_of(self.picked)] or self.patterns or ()
        return "\n".join([WORDS[self._ruling(self.picked).decision], *granted, self.reason]).strip()

    def snapshot(self) -> dict[str, Any]:
        return self._saved_as(_Snapshot).plain()

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        saved = _Snapshot.model_validate(snapshot)
        self.picked = saved.picked if saved.picked in self.picks else None
        self.ring = saved.ring if saved.ring in self.picks else self.picked
        self.reason = saved.reason
        self.patterns = saved.patterns if len(saved.patterns or ()) == len(self.offered_patterns) else None
        self.scope = saved.scope if saved.scope in self.request.scopes else None

    def reopen(self) -> None:
        # If the note explained a refusal, select Deny again. If it went with an approval, select nothing.
        is_refusal = self.picked in ("deny", "explain") or not self.request.takes_note
        self.picked = self.ring = "explain" if self.reason.strip() and is_refusal else None

    def _ruling(self, pick: Pick) -> Ruling:
        decision: Choice = "deny" if pick == "explain" else pick
        note = self.reason if self.request.takes_note or decision == "deny" else ""
        if decision != "always":
            return Ruling(decision=decision, reason=note)
        return Ruling(decision=decision, reason=note, patterns=self.patterns, scope=self.scope)
