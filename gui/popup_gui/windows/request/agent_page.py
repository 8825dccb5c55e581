"""The base page for anything from an agent: a top bar, message bars, the agent's current task, and a dialog."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from popup_gui.attention.table import Subject
from popup_gui.hub.entry import Entry
from popup_gui.hub.origin import Origin
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.layout import Growing, column, discard
from popup_gui.windows.request.context_strip import ContextStrip
from popup_gui.windows.request.host import Host
from popup_gui.windows.request.message_bars import MessageBar, UndoBar
from popup_gui.windows.request.page import Page, PageActions
from popup_gui.windows.request.top_bar import TopBar
from popup_gui.windows.template import WindowContext

_MESSAGE_MS = 6000
# A dialog at least this wide, such as a review, gets a button that maximises it.
_WIDE = 760


class AgentPage(Page):
    """The base of the pages for a request, a session and an unread notice."""

    # Emitted when `bars_height` changes, because a bar was added, removed or resized.
    bars_changed = Signal()

    def __init__(self, context: WindowContext, subject: Subject, host: Host, actions: PageActions) -> None:
        super().__init__(tr := host.dialog.context.tr)
        self.host = host
        self.subject = subject
        self._context = context
        self._actions = actions
        self.top_bar = TopBar(tr, actions, host.close_requested, can_maximise=host.dialog.natural_width >= _WIDE)
        self._bars: dict[str, QWidget] = {}
        self._undoable: Entry | None = None
        self._purpose = ContextStrip(tr)
        self._purpose.toggled.connect(self.bars_changed)
        self._column = column(self.top_bar, self._purpose, Growing(host), on=self)

    @property
    def origin(self) -> Origin:
        return self._context.hub.origin(self.subject)

    def bars_height(self, width: int) -> int:
        """Return the total height of everything between the top bar and the dialog."""
        return self._purpose.height_for(width) + sum(bar.maximumHeight() for bar in self._bars.values())

    def natural_height(self, width: int) -> int:
        return self.top_bar.maximumHeight() + self.host.natural_height(width)

    def follow(self) -> bool:
        """Update the page from its request, session or notice. Return whether the buttons on screen were replaced."""
        raise NotImplementedError

    def show_others(self, waiting: int, unread: int, list_is_open: bool) -> None:
        self.top_bar.show_others(waiting, unread, list_is_open)
        quiet = self._context.preferences.do_not_disturb
        self.top_bar.show_do_not_disturb(quiet.words(self.translate), quiet.end)
        inbox = self._context.hub.inbox
        undoable = inbox.last_held
        if undoable is not self._undoable:
            self._undoable = undoable
            bar = UndoBar(self.translate, undoable, self._actions.undo, inbox.send_held) if undoable else None
            self._set_bar("undo", bar)

    def say(self, message: str) -> None:
        def end() -> None:
            self._set_bar("message", None)
            self.bars_changed.emit()

        self._set_bar("message", bar := MessageBar(message))
        self.bars_changed.emit()
        QTimer.singleShot(_MESSAGE_MS, bar, end)

    def keymap(self) -> Keymap:
        return self.host.keymap() if self.host.cover else {**self._purpose.keymap(), **self.host.keymap()}

    def keys_from_list(self) -> list[str]:
        """Return the page's shortcuts that also work while the list has the focus. They move the focus to the page."""
        return []

    def take_focus(self) -> None:
        self.host.take_focus()

    def set_keys_live(self, live: bool) -> None:
        self.host.dialog.set_keys_live(live)

    def _set_bar(self, name: str, bar: QWidget | None) -> None:
        if old := self._bars.pop(name, None):
            discard(old)
        if bar:
            self._bars[name] = bar
            self._column.insertWidget(1, bar)
