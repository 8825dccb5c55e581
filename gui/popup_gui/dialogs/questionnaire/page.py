"""The base classes of a questionnaire's pages, and the page for a free-text question."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from popup_gui.dialogs.note import Note
from popup_gui.hub.drafts.question import QuestionnaireDraft
from popup_gui.look import icons
from popup_gui.look.theme import BOLD, MEDIUM, font
from popup_gui.look.tokens import Color
from popup_gui.widgets.field import Field, FieldContext, FieldFrame
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import PAGE_MARGINS, Item, beside_gutter, column
from popup_gui.widgets.shortcut_bar import Hint
from popup_gui.widgets.text import Text
from popup_protocol.kinds.question_view import input_of
from popup_protocol.text.visible import one_line, visible


class Page(QWidget):
    """The base of a questionnaire's pages. A subclass either sets `_field` or overrides the methods that use it."""

    note: Note | None = None
    _field: FieldFrame

    def keymap(self) -> Keymap:
        """Return the page's shortcuts for the current focus. They override the questionnaire's shortcuts."""
        raise NotImplementedError

    def hints(self) -> list[Hint]:
        """Return the key hints to show when no text field has the focus."""
        raise NotImplementedError

    def take_focus(self) -> None:
        self._field.setFocus()

    def tab_stops(self) -> list[QWidget]:
        return [self._field]

    def insist_on_a_choice(self) -> None:
        """Called when the person tries to submit with this page unanswered. A repeated Enter must not answer it."""

    def holds_back(self) -> bool:
        """Return True to block the next step because the answer is invalid. The page then shows the reason."""
        return False

    def follow_focus(self) -> None:
        """Tell the draft which step has the focus. Only a page that shows several steps needs this."""


class QuestionPage(Page):
    note: Note

    def __init__(self, draft: QuestionnaireDraft, context: FieldContext, go_on: Callable[[], None]) -> None:
        super().__init__()
        self._draft = draft
        self._context = context
        self._go_on = go_on
        self._step = draft.question_step
        self._question = draft.question
        self._input = input_of(draft.request, self._step, context.tr, draft.decimal_mark)
        self.setAccessibleName(one_line(self._input.label, 1000))
        self.note = Note(context, draft.filling(self._step).note, draft.write_note, self._note_closed)
        self._build()

    def _build(self) -> None:
        """Create the widgets that take the answer, and pass them to `_lay_out`."""
        raise NotImplementedError

    @property
    def _text(self) -> str:
        """The text that the person has typed as the answer."""
        return self._draft.filling(self._step).text

    def _lay_out(self, icon: icons.Icon, *body: Item, how: str = "") -> None:
        asked, how = self._input.label, how or self._input.how
        # A longer question gets a smaller and lighter font.
        typeface = font(19, BOLD) if len(asked) < 140 else font(16, MEDIUM) if len(asked) < 400 else font(14)
        self._heading = Text(self._context.tr, typeface).set_with_code_spans(asked)
        if not self._input.required:
            how = f"{how} · {self._context.tr('Optional')}"
        if self._draft.is_lone and self._input.header:
            # Show the question's header here, because a single question has no row of steps to show it in.
            how = f"{one_line(self._input.header, 60)} · {how}"
        manner = beside_gutter(Label(how, font(12), Color.SECONDARY, icon), None, self.note.button)
        column(self._heading, -4, manner, 4, self._marked_default() or 0, *body, margins=PAGE_MARGINS, on=self)

    def _marked_default(self) -> Text | None:
        """Return a warning that reveals invisible characters in the default answer, since a field cannot show them."""
        tr, default = self._context.tr, self._question.default_text
        if visible(default) == default and not ("\n" in default and self._question.type == "path"):
            return None
        words = tr("The suggested answer has invisible characters:")
        return Text(tr, font(12), Color.ORANGE_TEXT).set_plain(f"{words}\n{default}")

    def _note_closed(self) -> None:
        self.take_focus()


class TextPage(QuestionPage):
    _field: Field

    def _build(self) -> None:
        text, hint = self._text, one_line(self._input.placeholder)
        self._field = Field(self._context, self.accessibleName(), text, self._draft.write, hint, lines=4)
        if text and text == self._question.default_text:
            # Select the suggested answer, so that typing replaces it.
            cursor = self._field.editor.textCursor()
            # Avoid `selectAll`, because on X11 it also overwrites the primary selection (middle-click paste).
            cursor.select(cursor.SelectionType.Document)
            self._field.editor.setTextCursor(cursor)
        self._lay_out(icons.lines, beside_gutter(self._field), self.note, None)

    def keymap(self) -> Keymap:
        if self._field.has_cursor:
            return {"Up": self.setFocus} if self._field.editor.on_first_line else {}
        return {"Down": self.take_focus, "N": self.note.open}

    def hints(self) -> list[Hint]:
        tr = self._context.tr
        return [("↓", tr("type")), ("← →", tr("step")), ("N", tr("add a note")), ("Esc", tr("cancel"))]
