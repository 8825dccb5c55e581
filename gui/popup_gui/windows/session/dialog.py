"""The dialog on a session's page, where the person replies, reviews changes, stops the turn or renames the session.

No other code in the window sends commands to a session, and each command needs a key or a click from the person.
"""

from functools import partial
from typing import Literal

from PySide6.QtCore import Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from popup_gui import system, workers
from popup_gui.dialogs.attachment_bar import accept_as_copy, holds_files
from popup_gui.dialogs.dialog import Dialog
from popup_gui.hub.drafts.draft import Draft
from popup_gui.hub.drafts.review import ReviewDraft
from popup_gui.hub.entry import Entry
from popup_gui.hub.hub import Hub
from popup_gui.hub.sessions.session import LineComment, Reply, Session, Settled
from popup_gui.hub.wording import shared_folder
from popup_gui.widgets.button import Button, Look
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Hairline
from popup_gui.widgets.layout import Growing, column, discard, row
from popup_gui.widgets.line_field import LineField
from popup_gui.widgets.shortcut_bar import Hint
from popup_gui.windows.request.page import PageActions
from popup_gui.windows.session.changes import ChangesView, keep_comments_in_reply, place_comments
from popup_gui.windows.session.message import Message
from popup_gui.windows.session.reply_box import NextInstruction, ReplyBox
from popup_gui.windows.session.wording import why_no_reply
from popup_protocol.kinds.review import Review
from popup_protocol.sessions.report import MOST_LABEL_CHARACTERS
from popup_protocol.sessions.wording import reason_words
from popup_protocol.text.visible import one_line

_REVIEW_WIDTH = 940


class _Doings(Draft[NextInstruction]):
    """Holds the session page's current mode. It subclasses `Draft` because the input guard inspects drafts."""

    def __init__(self, session: Session) -> None:
        super().__init__(NextInstruction())
        self._session = session
        self.mode: Literal["reply", "stop", "rename", "changes"] = "reply"

    def summary(self) -> str:
        return self.mode if self.mode != "reply" or self._session.draft else ""


class SessionDialog(Dialog[_Doings]):
    kind = "session"

    replied = Signal()
    # Emitted when Enter gets a new meaning. The input guard then ignores Enter for a moment.
    rearmed = Signal()
    # Emitted with a message to show in the window's message bar.
    told = Signal(str)

    def __init__(self, hub: Hub, session: Session, context: FieldContext, actions: PageActions) -> None:
        super().__init__(_Doings(session), context)
        tr = context.tr
        self._hub = hub
        self._session = session
        self._actions = actions
        self.request: Entry | None = None
        self._changes: ChangesView | None = None
        # A snapshot of the reply from when the person asked for the diff. None when no diff is being fetched.
        self._reply_when_asked: Reply | None = None
        self._changes_news = ""
        # The diff that the person last saw. It is saved when the reply is sent, so the next review can show what is
        # new.
        self._reviewed: ReviewDraft | None = None
        self.setAcceptDrops(True)
        self._name = LineField(tr, tr("Name"), "", lambda _: None, tr("A name for this session"))
        self._name.editor.setMaxLength(MOST_LABEL_CHARACTERS)
        self._message = Message(tr, self._go_to_prompt, self._ask_for_changes)
        self._reply = ReplyBox(context, hub.sessions, session)
        self._reply.replaced.connect(self.rearmed)
        self._main = QWidget()
        column(row(self._name, margins=(20, 0, 20, 0)), Growing(self._message), self._reply, on=self._main)
        self._name.hide()
        self._other = Button("", self._press_other)
        self._send = Button("", self._press_main, Look.PRIMARY)
        self._send.decisive = self._other.decisive = True
        footer = row(Growing(self._shortcuts), self._other, self._send, margins=(20, 8, 12, 8))
        self._column = column(Growing(self._main), Hairline(), footer, on=self)
        hub.orders.settled.connect(self._order_settled)
        self.destroyed.connect(partial(hub.orders.settled.disconnect, self._order_settled))

    def follow(self) -> None:
        asking = (item for item in self._hub.agenda() if item.session is self._session and item.requests)
        self.request = next((item.requests[0] for item in asking), None)
        self._message.follow(self._session, self.request, self._changes_news)
        self.after_input()

    def natural_height(self, width: int) -> int:
        return 0

    def take_focus(self) -> None:
        if self._changes:
            self._changes.pane.take_focus()
        else:
            {"stop": self._send, "rename": self._name}.get(self.draft.mode, self._reply.field).setFocus()

    def close_requested(self) -> None:
        self._actions.close_list()

    def keymap(self) -> Keymap:
        if self._changes:
            return self._changes.keymap()
        focused = self.focused
        presses = dict.fromkeys(("Enter", "Space"), focused.click) if isinstance(focused, QAbstractButton) else {}
        if self.draft.mode != "reply":
            return {"Enter": self._press_main, "Esc": self._go_back, **presses}
        stops = self._reply.field, *self._reply.attachments.thumbnails, self._other, self._send
        return {
            **dict.fromkeys(("Enter", "Ctrl+Enter"), self._press_main),
            **self.reading_keys(),
            **self.tab_keys([*stops, self._message.prompt_card, self._message.changes_card]),
            "Ctrl+R": self._reply.field.editor.offer_quick_replies,
            "Ctrl+D": self._ask_for_changes,
            "Ctrl+.": self._offer_stop,
            "F2": self._offer_renaming,
            "Esc": self.close_requested,
            **presses,
        }

    def decides(self, chord: str) -> bool:
        has_effect = self.draft.mode == "stop" or (self.draft.mode == "reply" and bool(self._session.draft))
        return has_effect and super().decides(chord)

    def after_input(self) -> None:
        tr, session, mode = self.context.tr, self._session, self.draft.mode
        if mode in ("stop", "rename") and self.focused is self._reply.field.editor:
            # Return to reply mode, because the person clicked the reply field, where Enter must mean Send.
            self._go_back()
            return
        self._reply.follow()
        label, look = {
            "stop": (tr("Stop the turn"), Look.DANGER),
            "rename": (tr("Rename"), Look.PRIMARY),
            "changes": (tr("Back to the reply"), Look.PRIMARY),
            "reply": (self._sending_words()[0], Look.PRIMARY if session.draft else Look.NOT_READY),
        }[mode]
        self._send.restyle(label, look)
        self._other.restyle(tr("Stop") if mode == "reply" else tr("Go back"), Look.PLAIN)
        self._other.setVisible(mode in ("stop", "rename") or (mode == "reply" and self._can_stop))
        self._shortcuts.set_hints(self._hints())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if holds_files(event.mimeData()):
            accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self._reply.attach(event.mimeData())
        accept_as_copy(event)

    @property
    def _can_stop(self) -> bool:
        return self._session.report.can_stop and self._session.report.state in ("working", "waiting")

    def _sending_words(self) -> tuple[str, str]:
        """Return the label of the send button, and the hint for the Enter key."""
        tr, reason = self.context.tr, why_no_reply(self._session)
        if reason == "ended":
            return tr("Copy"), tr("copy")
        return (tr("Copy, and go to the terminal"), tr("copy")) if reason else (tr("Send"), tr("send"))

    def _hints(self) -> list[Hint]:
        tr, ctrl = self.context.tr, system.CTRL_NAME
        if self._changes:
            return self._changes.hints()
        if self.draft.mode != "reply":
            return [
                ("Enter", tr("stop the turn") if self.draft.mode == "stop" else tr("rename")),
                ("Esc", tr("go back")),
            ]
        return [
            ("Enter", self._sending_words()[1]),
            *[(f"{ctrl} .", tr("stop the turn"))] * self._can_stop,
            ("Shift Enter", tr("new line")),
            (f"{ctrl} G", tr("terminal")),
            (f"{ctrl} D", tr("review the changes")),
            ("F2", tr("rename")),
        ]

    def _go_to_prompt(self) -> None:
        if self.request:
            self._actions.go_to(self.request)
        else:
            self._actions.go_to_terminal()

    def _press_other(self) -> None:
        (self._offer_stop if self.draft.mode == "reply" else self._go_back)()

    def _press_main(self) -> None:
        QApplication.inputMethod().commit()
        mode = self.draft.mode
        if mode == "reply":
            self._send_reply()
            return
        if mode == "stop":
            self._hub.orders.place(self._session, "stop")
        elif mode == "rename":
            self._hub.sessions.rename(self._session, self._name.editor.text())
        self._go_back()

    def _send_reply(self) -> None:
        tr, reply, reason = self.context.tr, self._session.draft, why_no_reply(self._session)
        if not reply:
            return
        if self._reviewed:
            self._hub.reviews.remember(self._reviewed)
            self._reviewed = None
        if reason is None:
            self._hub.orders.send_draft(self._session)
            self.take_focus()
            self.replied.emit()
            self.rearmed.emit()
        else:
            QApplication.clipboard().setText("\n".join([reply.message, *(file.path for file in reply.files)]).strip())
            self.told.emit(tr("Copied. Nothing was sent."))
            if reason != "ended":
                self._actions.go_to_terminal()
        self.after_input()

    def _offer_stop(self) -> None:
        tr, is_busy = self.context.tr, self._session.report.state in ("working", "waiting")
        if self._can_stop:
            self._enter("stop")
        else:
            self.told.emit(
                tr("This host can be stopped only in its terminal.") if is_busy else tr("No turn is running.")
            )

    def _offer_renaming(self) -> None:
        self._name.editor.setText(self._session.title)
        self._name.editor.selectAll()
        self._enter("rename")

    def _enter(self, mode: Literal["reply", "stop", "rename", "changes"]) -> None:
        self.draft.mode = mode
        self._main.setVisible(mode != "changes")
        self.take_focus()
        self._name.setVisible(mode == "rename")
        self.after_input()

    def _go_back(self) -> None:
        changes, self._changes = self._changes, None
        if changes:
            changes.pane.comments.close()
        self._enter("reply")
        if changes:
            discard(changes)
        self.rearmed.emit()
        self.follow()

    # Methods for reviewing the session's file changes.

    def _ask_for_changes(self) -> None:
        tr = self.context.tr
        if self._reply_when_asked is None:
            self._reply_when_asked, self._changes_news = self._session.draft, tr("Comparing the files…")
            self._hub.orders.place(self._session, "changes")
            self.follow()

    def _order_settled(self, session: Session, settled: Settled) -> None:
        """Open the diff that this page asked for, or say why there is none. Ignore every other order."""
        tr, comments, (order, receipt) = self.context.tr, session.draft.comments, settled
        if session is not self._session or order.action != "changes" or order.device or self._reply_when_asked is None:
            return
        if receipt.fate == "done" and receipt.detail.strip():
            review = ReviewDraft(Review(topic="Changes", content=receipt.detail, format="diff"))
            self._hub.reviews.attach_to_session(review, session)
            workers.run(partial(place_comments, review, comments), partial(self._show_changes, review), owner=self)
        else:
            self._reply_when_asked = None
            self._changes_news = one_line(reason_words(receipt, tr)) or tr("Nothing has changed since the task began.")
            self._move_into_text(list(comments))
            self.follow()

    def _move_into_text(self, comments: list[LineComment]) -> None:
        """Move comments on lines that no longer exist into the reply's text, where they can still be edited."""
        if comments:
            draft = self._session.draft
            rest = tuple(comment for comment in draft.comments if comment not in comments)
            text = Reply(text=draft.text, comments=tuple(comments)).message
            self._hub.sessions.set_draft(self._session, Reply(text=text, files=draft.files, comments=rest))

    def _show_changes(self, review: ReviewDraft, adrift: list[LineComment]) -> None:
        tr, session, sessions = self.context.tr, self._session, self._hub.sessions
        asked_with, self._reply_when_asked, self._changes_news = self._reply_when_asked, None, ""
        if self.draft.mode != "reply" or asked_with != session.draft:
            # Do not open the review, because the person has continued typing and it would take the focus.
            self.follow()
            return
        self._move_into_text(adrift)
        keep_comments_in_reply(review, sessions, session)
        self._changes = ChangesView(review, self.context, shared_folder(tr, sessions, session), self._go_back)
        self._changes.pane.changed.connect(self.after_input)
        self._column.insertWidget(0, self._changes, 1)
        self._reviewed = review
        self.natural_width = _REVIEW_WIDTH
        self.expanded.emit()
        self._enter("changes")
