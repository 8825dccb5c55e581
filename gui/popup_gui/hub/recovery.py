"""Restores the inbox after a crash or an upgrade, and gives up on a request that keeps crashing the GUI."""

import logging
import math

from popup_gui.hub import limits
from popup_gui.hub.drafts.draft import Draft
from popup_gui.hub.entry import MOST_CRASHES, Entry, Sender, Submission
from popup_gui.hub.inbox import Inbox, NewDraft
from popup_gui.hub.journal import Journal, Saved
from popup_gui.hub.lifecycle import FINISHED, State, restored_state
from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.wire.messages import UiResponse

log = logging.getLogger(__name__)

_KEEPS_CRASHING = UiResponse(
    status="error",
    detail_message="The window crashed three times while showing this request, so it was given up. Nobody answered. "
    "Shorten or simplify it before asking again.",
)


class Recovery:
    """Records in the journal which request is on screen, and rebuilds the inbox from the journal in the next GUI."""

    def __init__(self, inbox: Inbox, journal: Journal, new_draft: NewDraft) -> None:
        self._inbox = inbox
        self._journal = journal
        self._new_draft = new_draft
        self._focused = False
        self.on_screen: Entry | None = None

    def showing(self, entry: Entry | None) -> None:
        """Note the entry that is about to be drawn. A crash from then on is counted against that entry."""
        if entry is not self.on_screen:
            before, self.on_screen = self.on_screen, entry
            self._note(before, on_screen=False)
            self._note(entry, on_screen=True, focused=self._focused)

    def remember_focus(self, focused: bool) -> None:
        """Save whether the request window has keyboard focus, so that the next GUI can restore it."""
        if focused != self._focused:
            self._focused = focused
            self._note(self.on_screen, focused=focused)

    def hand_over(self) -> None:
        """Prepare for a deliberate exit, so that the next GUI resumes with the open request that is on screen."""
        self._inbox.save_drafts()
        self._inbox.forget_delivered(math.inf)
        if self.on_screen and self.on_screen.is_open:
            self._note(self.on_screen, handed_over=True)
        else:
            self.showing(None)

    def restore(self) -> None:
        for saved in self._journal.load():
            try:
                entry = _restored_entry(saved, self._new_draft(saved.payload))
            except ValueError:
                log.warning("a saved request can no longer be shown, and was dropped")
                self._journal.remove(saved.uid)
                continue
            self._inbox.add_restored(entry)
            if saved.handed_over:
                self.on_screen = entry
                self._note(entry, handed_over=False)
            elif saved.on_screen and entry.state is not State.RESTORED_ANSWERED:
                self._count_crash(entry)
            self._inbox.set_losing_draft_apart(entry)

    def _count_crash(self, entry: Entry) -> None:
        entry.crashes += 1
        self.on_screen = entry
        self._journal.save(entry)
        if entry.crashes >= MOST_CRASHES:
            self.showing(None)
            self._inbox.respond(entry, _KEEPS_CRASHING)

    def _note(self, entry: Entry | None, **fields: bool) -> None:
        if entry and entry.state not in FINISHED:
            self._journal.change(entry.uid, **fields)


def _restored_entry(saved: Saved, draft: Draft[ToolRequest]) -> Entry:
    """Rebuild an entry, and load its saved input into the empty `draft`. Raises ValueError if it cannot be kept."""
    try:
        draft.restore(saved.draft)
    except ValueError:
        log.warning("a damaged draft was dropped")
    if saved.held:
        draft.reopen()
    entry = Entry(
        Sender(saved.machine, saved.broker),
        saved.payload,
        draft,
        saved.arrived_at,
        saved.deadline,
        restored_state(saved.awaited, saved.response is not None),
        Submission(saved.response, saved.files, saved.answered_at, saved.by, saved.answer_id)
        if saved.response
        else None,
        uid=saved.uid,
        weight=limits.weight_of(saved.payload),
        crashes=saved.crashes,
        had_focus=saved.on_screen and saved.focused,
        lost_held_answer=saved.held,
        # If an answer was lost during its undo period, increment the revision as an undo would.
        revision=saved.revision + saved.held,
        words_from_elsewhere=saved.words_from_elsewhere,
        consent=saved.consent if saved.response else "",
        lost_to=saved.lost_to,
    )
    entry.recorded = entry.text
    return entry
