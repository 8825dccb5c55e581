"""The draft of a confirm-action request: the person's note, attachments and decision."""

from collections.abc import Mapping
from typing import Any

from popup_gui.hub.drafts.attachments import Attached
from popup_gui.hub.drafts.draft import Draft
from popup_protocol.kinds.confirm import Confirmation, Decision
from popup_protocol.model import Model, Text
from popup_protocol.wire.messages import UiResponse


class _Snapshot(Model):
    note: Text = ""
    confirmed: bool | None = None
    chosen: bool | None = None
    moved_to: bool | None = None
    attachments: tuple[Attached, ...] = ()


class ConfirmDraft(Draft[Confirmation]):
    """A confirmation's draft. In each boolean, True stands for the confirm button and False for the cancel button."""

    note = ""
    # The button that the person chose by pressing its number key.
    chosen: bool | None = None
    # The button to which the person moved the focus ring. Moving the ring does not choose the button.
    moved_to: bool | None = None
    # The decision, kept only for `summary`. The agent gets the response that `decide` returns.
    confirmed: bool | None = None

    @property
    def is_dangerous(self) -> bool:
        return self.request.danger

    @property
    def is_taken_up(self) -> bool:
        return self.chosen is not None or super().is_taken_up

    @property
    def ring(self) -> bool:
        """The button that has the focus ring."""
        for place in (self.chosen, self.moved_to):
            if place is not None:
                return place
        # Start on cancel if there is a note, because a note usually explains a refusal.
        return self.request.starts_on_confirm and not (self.note.strip() or self.attachments)

    def choose(self, confirm: bool) -> None:
        self.chosen = confirm
        self.on_change()

    def move_ring(self, to_confirm: bool) -> None:
        if to_confirm != self.chosen:
            self.chosen = None
        self.moved_to = to_confirm
        self.on_change()

    def write_note(self, text: str) -> None:
        if text != self.note:
            self.note = text
            self.confirmed = self.chosen = None
            self.moved_to = False
            self.on_change()

    def decide(self, confirmed: bool) -> UiResponse:
        self.confirmed = self.moved_to = confirmed
        return UiResponse(status="ok", value=Decision(confirmed=confirmed, note=self.note).plain())

    def summary(self) -> str:
        verdict = "confirmed" if self.confirmed else "declined"
        decision = "" if self.confirmed is None else f"{self.request.title} → {verdict}"
        return "\n".join(filter(None, (decision, self.note, *(file.path for file in self.attachments)))).strip()

    def snapshot(self) -> dict[str, Any]:
        return self._saved_as(_Snapshot).plain()

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        self._take_fields(_Snapshot.model_validate(snapshot))

    def reopen(self) -> None:
        self.confirmed = self.chosen = None
        # Move the focus ring off the confirm button, unless the request itself makes that button the default.
        if self.moved_to:
            self.moved_to = None
