"""The base class of all dialogs. A dialog keeps its state in a draft, so it can be rebuilt at any time."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QWidget

from popup_gui.hub.drafts.draft import Draft
from popup_gui.widgets.field import Editor, FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.shortcut_bar import ShortcutBar
from popup_gui.widgets.text import Text
from popup_protocol.kinds import TOOLS
from popup_protocol.kinds.view import View

D = TypeVar("D", bound=Draft[Any])


def fits_top_bar(topic: str) -> bool:
    """Return whether the topic fits in the top bar untruncated, so that the dialog need not repeat it."""
    return len(topic) <= 36


class Dialog(QWidget, Generic[D]):
    """The widget that draws one kind of request, and edits its draft.

    The window ignores Enter and Ctrl+Enter until the person has started to answer. Pressing a digit shortcut, clicking
    and typing in a field all count as starting, and so does a draft that already holds a choice or text.

    Set `decisive = True` on any widget that sends the answer when it is clicked.
    """

    kind: ClassVar[str]
    # True if the request is a host's own prompt. Cancelling such a request returns it to the host's terminal.
    leaves_to_terminal = False
    # The letter shortcuts that select a choice and open a text field. The window treats them with extra care, because
    # such a letter may be the start of a word that was meant for another program.
    choosing_letters: ClassVar[tuple[str, ...]] = ()

    # Emitted with the UiResponse to send. Emit it only in response to an action by the person.
    responded = Signal(object)
    # Emitted when the person expands a toast, which then needs more space and must stay on screen longer.
    expanded = Signal()

    def __init__(self, draft: D, context: FieldContext) -> None:
        super().__init__()
        self.draft = draft
        self.context = context
        self.awaited = True
        # The name under which the window's size and position are saved for this dialog.
        self.layout_name = self.kind
        self.natural_width = 640
        # How long the dialog stays on screen as a toast.
        self.lingers_seconds = 7

    @cached_property
    def view(self) -> View:
        """The toolkit-independent description of the request, which supplies the dialog's labels and choices."""
        return TOOLS[self.kind].view(self.draft.request, self.context.tr)

    @cached_property
    def _shortcuts(self) -> ShortcutBar:
        """The bar of key hints, which a subclass puts into its footer."""
        return ShortcutBar()

    def natural_height(self, width: int) -> int:
        return self.heightForWidth(width)

    def keymap(self) -> Keymap:
        """Return the shortcuts that work right now. Other keys go to the widget with the focus."""
        return {}

    def take_focus(self) -> None:
        pass

    def close_requested(self) -> None:
        """Called when the person closes the window."""

    def set_awaited(self, awaited: bool) -> None:
        """Set whether an agent still waits for the answer. If none does, a subclass hides its buttons."""
        self.awaited = awaited

    def set_keys_live(self, live: bool) -> None:
        """Show whether the dialog's keys work right now."""
        self._shortcuts.set_live(live)

    def after_input(self) -> None:
        """Redraw whatever a key or a click may have changed."""

    @property
    def keeps_escape(self) -> bool:
        """Whether a part of the dialog is open, such as a note, that Esc closes instead of closing the request."""
        return False

    def decides(self, chord: str) -> bool:
        """Return whether this shortcut would send the answer or activate the focused control."""
        if chord == "Enter":
            # In a note, comment or search field, Enter only closes the field or finds the next match.
            return not (self.keeps_escape and isinstance(self.focused, Editor | QLineEdit))
        return chord == "Ctrl+Enter" or (chord == "Space" and isinstance(self.focused, QAbstractButton))

    def how_to_take_up(self) -> str:
        """Return the hint shown if Enter is pressed before any choice. Text in backticks is drawn as a key cap."""
        tr = self.context.tr
        digits = sorted(key for key in self.keymap() if key.isdigit() and key != "0")
        if not digits:
            return tr("Type, or press `End` to keep what is here.")
        is_long_run = len(digits) > 2 and int(digits[-1]) - int(digits[0]) == len(digits) - 1
        keys = f"`{digits[0]}–{digits[-1]}`" if is_long_run else tr(" or ").join(f"`{digit}`" for digit in digits)
        return tr("Press {keys} and then `Enter`").format(keys=keys)

    @property
    def focused(self) -> QWidget | None:
        return self.window().focusWidget()

    @property
    def editor(self) -> Editor | None:
        focused = self.focused
        return focused if isinstance(focused, Editor) else None

    def reading_keys(self) -> Keymap:
        return {"PageDown": partial(self.scroll_text, 0.8), "PageUp": partial(self.scroll_text, -0.8)}

    def scroll_text(self, pages: float) -> None:
        """Scroll the first of the dialog's texts that can still move in this direction."""
        texts = sorted(
            (text for text in self.findChildren(Text) if text.isVisible()),
            key=lambda text: text.mapTo(self, text.rect().topLeft()).y(),
            reverse=pages < 0,
        )
        any(text.scroll_by(pages) for text in texts)

    def tab_keys(self, stops: Sequence[QWidget]) -> Keymap:
        def move(by: int) -> None:
            shown = [stop for stop in stops if stop.isVisible()]
            here = [place for place, stop in enumerate(shown) if self.focused in (stop, stop.focusProxy())]
            if shown:
                shown[(here[0] + by) % len(shown) if here else 0].setFocus()

        return {"Tab": partial(move, 1), "Shift+Tab": partial(move, -1)}
