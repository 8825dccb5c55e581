"""The editor for a reply to a session: quick replies, the text field, attachments, and the last reply's status."""

from dataclasses import replace

from PySide6.QtCore import QMimeData, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from popup_gui.dialogs.attachment_bar import AttachmentBar
from popup_gui.hub.drafts.draft import Draft
from popup_gui.hub.sessions.session import Session
from popup_gui.hub.sessions.table import Sessions
from popup_gui.hub.wording import quick_replies
from popup_gui.look.theme import font
from popup_gui.look.tokens import RING
from popup_gui.widgets.chips import ChipFace, ChipRow
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.label import Words
from popup_gui.widgets.layout import column, discard, row
from popup_gui.windows.session.wording import fate_line
from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.text.visible import one_line


class NextInstruction(ToolRequest):
    """A placeholder request, so that a session's page can reuse the widgets of a request's dialog."""

    topic: str = "Reply"

    def transcript(self) -> str:
        return ""


class ReplyBox(QWidget):
    """Edits `session.draft`, which the hub keeps and saves."""

    # Emitted when something other than typing changes the draft, for example when a refused reply is restored.
    replaced = Signal()

    def __init__(self, context: FieldContext, sessions: Sessions, session: Session) -> None:
        super().__init__()
        self._tr = tr = context.tr
        self._sessions = sessions
        self._session = session
        phrases = quick_replies(tr, context.quick_replies)
        context = replace(context, quick_replies=phrases, attach=self.attach)
        self.field = Field(context, tr("Reply"), session.draft.text, self._write, tr("Your next instruction"), lines=2)
        chips = ChipRow(
            tr,
            tr("Quick replies"),
            lambda index: ChipFace(one_line(phrases[index], 80), filled=True),
            lambda index: self._insert(phrases[index]),
        )
        chips.set(len(phrases), -1)
        self._fate = Words(font(12))
        self._shown_fate: object = None
        offered = row(chips, margins=(RING, 0, RING, 3))
        self._column = column(column(offered, self.field, margins=(20, 0, 20, 0)), on=self)
        self._column.addLayout(row(self._fate, margins=(20, 2, 20, 8)))
        self._files, self.attachments = self._new_attachment_bar()

    def follow(self) -> None:
        draft, editor = self._session.draft, self.field.editor
        is_replaced = draft.text != editor.text() or draft.files != self._files.attachments
        if draft.files != self._files.attachments:
            discard(self.attachments)
            self._files, self.attachments = self._new_attachment_bar()
        if draft.text != editor.text():
            editor.setPlainText(draft.text)
            editor.moveCursor(QTextCursor.MoveOperation.End)
        if (fate := fate_line(self._tr, self._session)) != self._shown_fate:
            self._shown_fate = fate
            self._fate.say(*fate)
        if is_replaced and draft:
            self.replaced.emit()

    def attach(self, source: QMimeData) -> bool:
        return self.attachments.take(source)

    def _insert(self, phrase: str) -> None:
        self.field.editor.insertPlainText(phrase)
        self.field.setFocus()

    def _write(self, text: str) -> None:
        self._edit(text=text)

    def _edit(self, **fields: object) -> None:
        if (draft := self._session.draft.model_copy(update=fields)) != self._session.draft:
            self._sessions.set_draft(self._session, draft)

    def _new_attachment_bar(self) -> tuple[Draft[NextInstruction], AttachmentBar]:
        files = Draft(NextInstruction())
        files.attachments = self._session.draft.files

        def changed() -> None:
            # Check that this bar is still in use, because a pasted picture may finish saving after the reply is sent.
            if isValid(self) and files is self._files:
                self._edit(files=files.attachments)

        files.on_change = changed
        bar = AttachmentBar(self._tr, files, self.field.setFocus)
        self._column.insertWidget(1, bar)
        return files, bar
