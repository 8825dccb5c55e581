"""The main pane of a review: the outline, and the text with its comments and find bar."""

from collections.abc import Callable
from functools import partial
from threading import Event

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QSizePolicy, QWidget

from popup_gui import system, workers
from popup_gui.dialogs.review.bars import SinceBar
from popup_gui.dialogs.review.comments import Comments
from popup_gui.dialogs.review.find_bar import FindBar
from popup_gui.dialogs.review.hunks import Hunks
from popup_gui.dialogs.review.outline import Outline
from popup_gui.hub.drafts.review import ReviewDraft
from popup_gui.look import sheets
from popup_gui.look.theme import font, px, theme
from popup_gui.look.tokens import TINT, Color
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Words
from popup_gui.widgets.layout import Growing, column, discard, holder, row
from popup_gui.widgets.reading.diff_view import DiffView
from popup_gui.widgets.reading.plan_view import PlanView
from popup_gui.widgets.reading.reader import Reader
from popup_gui.widgets.shortcut_bar import Hint
from popup_protocol.text.since import Since

# Below this width, the outline is hidden.
_LEAST_WIDTH_WITH_OUTLINE = 640
_WAIT_FOR_COMPARISON_SECONDS = 0.04
_MOST_SHORT_CHARACTERS, _MOST_SHORT_LINES = 100_000, 2000
_AFTER_FIRST_FRAME_MS = 150


class Pane(QWidget):
    """The pane in which the person reads a plan or diff and comments on it.

    Do not keep `reader` or `comments`, because both are replaced when the pane switches to the source or the changes.
    """

    # Emitted when the shortcuts, the key hints or the number of comments may have changed.
    changed = Signal()
    _find: FindBar | None
    _text_column: QBoxLayout

    def __init__(self, draft: ReviewDraft, context: FieldContext) -> None:
        super().__init__()
        self._draft = draft
        self._context = context
        self.shows_source = False
        self._column = column(on=self)
        self._since = self._look_back()
        if self._since and draft.shows_changes is None:
            draft.show_changes(not (draft.cursor_line or draft.remarks))
        self._build()

    @property
    def shows_changes(self) -> bool:
        """Whether the pane shows only the changes since the last review, instead of the full text."""
        return bool(self._since and not self._since.is_same and self._draft.shows_changes)

    def toggle_source(self) -> None:
        self.shows_source = self.shows_changes or not self.shows_source
        if self.shows_changes:
            self._draft.show_changes(False)
        self._rebuild()

    @property
    def is_typing(self) -> bool:
        return self._is_finding or self.comments.field is not None

    def take_focus(self) -> None:
        self.reader.setFocus()
        self.comments.show_field()

    def keymap(self) -> Keymap:
        reader, comments = self.reader, self.comments
        if comments.field:
            return dict.fromkeys(("Enter", "Ctrl+Enter", "Esc", "Tab", "Shift+Tab"), comments.close)
        pages: Keymap = {"PageUp": partial(reader.turn_page, -1), "PageDown": partial(reader.turn_page, 1)}
        if self._find and self._is_finding:
            return {**pages, **self._find.keymap(), "Ctrl+F": self._find.open, "Tab": reader.setFocus}
        keys: dict[str, Callable[[], object]] = {
            **pages,
            **dict.fromkeys(("Up", "K"), partial(reader.step, -1)),
            **dict.fromkeys(("Down", "J"), partial(reader.step, 1)),
            "Shift+Up": partial(reader.step, -1, True),
            "Shift+Down": partial(reader.step, 1, True),
            "Home": partial(reader.go_to_end, -1),
            "End": partial(reader.go_to_end, 1),
            "[": partial(self._go_by_section, -1),
            "]": partial(self._go_by_section, 1),
            "Alt+Up": partial(self._go_by_comment, -1),
            "Alt+Down": partial(self._go_by_comment, 1),
            "C": comments.open_at_cursor,
            "Ctrl+C": lambda: QApplication.clipboard().setText(reader.text_of(reader.selection)),
            "Ctrl+F": self._open_find,
            **dict.fromkeys(("Delete", "Backspace"), lambda: comments.delete(comments.at_cursor)),
        }
        if self._hunks:
            keys |= self._hunks.keymap()
        if self._since:
            keys["D"] = self.update if self._since.is_same else self._switch
        elif not self._draft.has_looked_back:
            keys["D"] = partial(self._say, self._context.tr("Still comparing with your last review…"))
        if self._draft.can_undo:
            keys["Ctrl+Z"] = comments.undo_deletion
        return {**keys, "Esc": self._find.dismiss} if self._find and self._find.isVisible() else keys

    def hints(self) -> list[Hint]:
        tr, ctrl = self._context.tr, system.CTRL_NAME
        if self.comments.field:
            return [("Enter", tr("done")), ("Shift Enter", tr("new line"))]
        if self._is_finding:
            return [("Enter", tr("next match")), ("Shift Enter", tr("previous match")), ("Esc", tr("close"))]
        is_diff = self._draft.request.format == "diff"
        hints = [("↑ ↓", tr("line") if isinstance(self.reader, DiffView) else tr("block"))]
        hints += [("C", tr("edit")), ("Del", tr("delete"))] if self.comments.at_cursor else [("C", tr("comment"))]
        if self._draft.can_undo:
            hints.append((f"{ctrl} Z", tr("bring back")))
        if self.reader.section_count > 1:
            hints.append(("[ ]", tr("file") if is_diff else tr("heading")))
        hints += self._hunks.hints() if self._hunks else []
        hints.append((f"{ctrl} F", tr("find")))
        if self._since and not self._since.is_same:
            hints.append(("D", tr("all") if self.shows_changes else tr("what changed")))
        return hints

    def showEvent(self, event: QShowEvent) -> None:
        if self._draft.cursor_line:
            self.reader.reveal(self.reader.cursor_row)
        if self.comments.field:
            self.comments.show_field()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_outline()

    @property
    def _is_finding(self) -> bool:
        return self._find is not None and self._find.field.has_cursor

    def _fit_outline(self) -> None:
        self._outline.setFixedWidth(min(px(300), max(px(190), self.width() * 23 // 100)))
        self._outline.setVisible(self.reader.section_count > 0 and self.width() >= px(_LEAST_WIDTH_WITH_OUTLINE))

    def _place_cursor(self) -> None:
        reader, line = self.reader, self._draft.cursor_line
        start = reader.nearest_stop(reader.row_of(line, 0)) if line else reader.first_stop()
        reader.cursor_row = reader.anchor_row = start
        # True while the row where the cursor should start has not been parsed yet.
        self._is_placing = not reader.is_complete and (not line or line > reader.lines_of(reader.count - 1)[1])

    def _cursor_moved(self) -> None:
        self._is_placing = False
        self._notice_bar.hide()
        self._draft.move_cursor(self.reader.lines_of(self.reader.cursor_row)[0])

    def _grown(self) -> None:
        self._fit_outline()
        if self._is_placing:
            self._place_cursor()
            if self._draft.cursor_line:
                self.reader.reveal(self.reader.cursor_row)
        if self._draft.editing and self.comments.field is None and self.window().focusWidget() is self.reader:
            self.comments.show_field()

    def _go_by_section(self, by: int) -> None:
        reader = self.reader
        index = reader.section_at(reader.cursor_row)
        # Going back from inside the first section jumps to the start of that section.
        reader.go_to_section(max(0, index + by) if index >= 0 else index + by)

    def _go_by_comment(self, by: int) -> None:
        reader = self.reader
        commented = sorted({*self.comments.by_row, *self.comments.earlier_by_row}, reverse=by < 0)
        rows = [reader.nearest_stop(row) for row in commented]
        if rows:
            reader.put_cursor(next((row for row in rows if (row - reader.cursor_row) * by > 0), rows[0]))

    def _open_find(self) -> None:
        if self._find is None:
            self._find = FindBar(self._context.tr, self.reader)
            self._text_column.insertWidget(0, self._find)
        self._find.open()

    def _look_back(self) -> Since | None:
        """Return the changes since the last review, or None if there was no such review or the result is not ready.

        A worker thread compares the two texts. For a short text, wait briefly, so that the result is in the first
        frame. For a long one, start after that frame, which would be much slower while the worker shares the GIL.
        """
        draft, done = self._draft, Event()
        if draft.has_looked_back:
            return draft.since()

        def look() -> None:
            draft.since()
            done.set()

        def start() -> None:
            workers.run(look, lambda _: self._looked_back(), owner=self, lane="comparing")

        content = draft.request.content
        if len(content) > _MOST_SHORT_CHARACTERS or content.count("\n") > _MOST_SHORT_LINES:
            QTimer.singleShot(_AFTER_FIRST_FRAME_MS, self, start)
        else:
            start()
            done.wait(_WAIT_FOR_COMPARISON_SECONDS)
        return draft.since() if draft.has_looked_back else None

    def _looked_back(self) -> None:
        """Show the changes since the last review, if they arrived after the pane was built.

        If the person has already started reading, mark the changes in the text instead of replacing the text.
        """
        draft = self._draft
        if self._since or draft.since() is None:
            return
        self._since = draft.since()
        self._notice_bar.hide()
        if draft.shows_changes is None:
            draft.show_changes(not (draft.cursor_line or draft.remarks or self.reader.top_row))
        if self.shows_changes and self.is_typing:
            draft.show_changes(False)
        if self.shows_changes:
            self._rebuild()
        else:
            self._show_since()
            self.changed.emit()

    def _switch(self) -> None:
        if self.shows_changes:
            self._cursor_moved()
        self._draft.show_changes(not self.shows_changes)
        self._rebuild()

    def _rebuild(self) -> None:
        self.comments.close()
        old, had_focus = self._body, self._body.isAncestorOf(self.window().focusWidget() or self)
        self._build()
        if had_focus:
            self.take_focus()
        discard(old)
        self._body.show()
        self._column.activate()
        self._fit_outline()
        if self._draft.cursor_line:
            self.reader.reveal(self.reader.cursor_row)
        self.changed.emit()

    def _build(self) -> None:
        tr = self._context.tr
        self.reader: Reader = self._make_reader()
        reader = self.reader
        # The reader fills the pane, so the layout need not measure its text.
        reader.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.comments: Comments = Comments(reader, self._draft, self._context)
        self.comments.changed.connect(self.changed)
        self._outline = Outline(tr, reader, self.comments)
        self._find = None
        self._hunks: Hunks | None = None
        if isinstance(reader, DiffView) and (self.shows_changes or self._draft.request.format == "diff"):
            self._hunks = Hunks(tr, reader, self._draft, self._say)
            self._outline.mark_clicked.connect(self._hunks.toggle_viewed)
        self._notice = Words(font(12))
        self._notice_bar = holder(row(self._notice, margins=(10, 4, 10, 4)))
        sheets.box(self._notice_bar, (Color.ORANGE, TINT))
        page = QWidget()
        self._text_column = column(reader, self._notice_bar, on=page)
        self._notice_bar.hide()
        if isinstance(reader, DiffView) or not theme.dark:
            sheets.box(page, Color.FIELD)
        sheets.box(self._outline, (Color.WELL, 0.35), Color.LINE, side="right")
        self._body: QWidget = QWidget()
        self._body_column = column(Growing(row(self._outline, Growing(page))), on=self._body)
        self._column.addWidget(self._body)
        self._show_since()
        self._place_cursor()
        reader.cursor_moved.connect(self._cursor_moved)
        reader.grown.connect(self._grown)

    def _show_since(self) -> None:
        if since := self._since:
            self._body_column.insertWidget(0, SinceBar(self._context.tr, since, self.shows_changes, self._switch))
            self.reader.changed_lines = bytearray() if self.shows_changes else since.changed_lines
            self.comments.show_earlier(since)

    def _say(self, notice: str) -> None:
        """Show a message that explains why a key did nothing. It disappears when the cursor moves."""
        self._notice.say(notice, Color.ORANGE_TEXT)
        self._notice_bar.show()

    def _make_reader(self) -> Reader:
        tr, request = self._context.tr, self._draft.request
        # A `Reader` needs at least one row. Our broker rejects empty content, but another client might send it.
        content = request.content or "\n"
        if self._since and self.shows_changes:
            return DiffView(tr, self._since.changes)
        if self.shows_source:
            return DiffView(tr, content, is_source=True)
        if request.format == "diff":
            return DiffView(tr, content, whole=lambda: request.diff)
        return PlanView(tr, content)
