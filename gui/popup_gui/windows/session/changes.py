"""Shows a session's file changes since its task began, in a review pane. Comments on them become part of the reply."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from popup_gui.dialogs.review.pane import Pane
from popup_gui.hub.drafts.review import Remark, ReviewDraft
from popup_gui.hub.sessions.session import LineComment, Session
from popup_gui.hub.sessions.table import Sessions
from popup_gui.look.theme import font
from popup_gui.look.tokens import Color
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Hairline, Words
from popup_gui.widgets.layout import Growing, column, row
from popup_gui.widgets.shortcut_bar import Hint


def place_comments(draft: ReviewDraft, comments: Sequence[LineComment]) -> list[LineComment]:
    """Add the comments to the review, and return those left out because their lines changed. This can be slow."""
    adrift = []
    for comment in comments:
        try:
            place = draft.request.place_of(comment.lines)
        except ValueError:
            place = None
        if (
            place
            and (place.label, place.quote) == (comment.label, comment.quote)
            and comment.lines not in draft.remarks
        ):
            first, last = comment.lines
            draft.remarks[comment.lines] = Remark(first=first, last=last, place=place, text=comment.text)
        else:
            adrift.append(comment)
    return adrift


def keep_comments_in_reply(draft: ReviewDraft, sessions: Sessions, session: Session) -> None:
    """From now on, copy the review's comments into the session's reply whenever they change."""
    copied = _comments_of(draft)

    def copy() -> None:
        nonlocal copied
        before, copied = copied, _comments_of(draft)
        if copied != before:
            # Keep comments that did not come from this review, such as those restored after a reply was refused.
            others = tuple(comment for comment in session.draft.comments if comment not in before)
            sessions.set_draft(session, session.draft.model_copy(update={"comments": others + copied}))

    draft.on_change = copy


def _comments_of(draft: ReviewDraft) -> tuple[LineComment, ...]:
    return tuple(
        LineComment(lines=lines, label=remark.place.label, quote=remark.place.quote, text=remark.text)
        for lines, remark in sorted(draft.remarks.items())
        if remark.text.strip()
    )


class ChangesView(QWidget):
    def __init__(self, draft: ReviewDraft, context: FieldContext, warning: str, close: Callable[[], None]) -> None:
        super().__init__()
        self._tr = tr = context.tr
        self._close = close
        self.setAccessibleName(tr("The changes"))
        self.pane = Pane(draft, context)
        layout = column(Hairline(), Growing(self.pane), on=self)
        if warning:
            layout.insertLayout(0, row(Words(font(12), Color.ORANGE_TEXT, warning), margins=(20, 0, 20, 6)))

    def keymap(self) -> Keymap:
        keys = self.pane.keymap()
        return keys if self.pane.is_typing else {"Esc": self._close, "Ctrl+D": self._close, **keys}

    def hints(self) -> list[Hint]:
        tr, hints = self._tr, self.pane.hints()
        return hints if self.pane.is_typing else [*hints[:2], ("Esc", tr("back to the reply")), *hints[2:]]
