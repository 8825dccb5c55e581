"""Shows the dialog for one request, and passes the person's answer to the hub."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGraphicsOpacityEffect

from popup_gui.attention.busy import BUSY_SECONDS
from popup_gui.attention.guard import Role
from popup_gui.dialogs import dialog_for
from popup_gui.hub.entry import WINDOW, Entry
from popup_gui.hub.hub import Receipt
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.layout import discard
from popup_gui.windows.request.departure import Departure
from popup_gui.windows.request.host import Host
from popup_gui.windows.request.unawaited_bar import UnawaitedBar
from popup_gui.windows.request.whole_request import WholeRequest
from popup_gui.windows.template import WindowContext
from popup_protocol.wire.messages import UiResponse

# Enter is ignored until the person starts to answer. These keys count as a start, except in a request for consent.
_MOVES = {"Up", "Down", "Left", "Right", "Alt+Left", "Alt+Right", "Home", "End", "Tab", "Shift+Tab", "Space"}


class DialogHost(Host):
    """Holds a request's dialog, and sends its response to the hub."""

    answered = Signal()
    # Emitted when the person chooses to answer a host's prompt in the host's terminal instead.
    left_to_terminal = Signal()

    def __init__(self, context: WindowContext, entry: Entry) -> None:
        super().__init__(dialog_for(entry.payload.kind)(entry.draft, context.field_context(entry)))
        self._hub = context.hub
        self.entry = entry
        self._revision = entry.revision
        self.dialog.responded.connect(self._responded)
        self._bar: UnawaitedBar | None = None
        # Whether the person has answered or dismissed the entry in this window.
        self.is_dealt_with = entry.held is not None
        # The draft as it was before the latest run of digit or Space presses, and the time of the last such press. They
        # are kept so that choices made by stray typing can be undone.
        self._before_choices: dict[str, Any] | None = None
        self._chose_at = 0.0

    @property
    def has_left(self) -> bool:
        return isinstance(self.cover, Departure)

    def show_departure(self) -> None:
        self.uncover()
        if self._bar:
            self._bar.hide()
        self.cover_with(Departure(self.dialog.context.tr, self.entry))

    def natural_height(self, width: int) -> int:
        return self.dialog.natural_height(width) + (self._bar.heightForWidth(width) if self._bar else 0)

    def follow_entry(self) -> None:
        """Update the dialog to show whether an agent still waits for it, and whether its answer can still be undone."""
        self._revision = self.entry.revision
        self.uncover()
        self._dim(self.entry.held is not None)
        if self._bar:
            discard(self._bar)
            self._bar = None
        if not self.entry.awaited:
            self._bar = UnawaitedBar(self.dialog.context.tr, self.entry, self.close_requested)
            self._column.addWidget(self._bar)
        self.dialog.set_awaited(self.entry.awaited)
        self.dialog.after_input()

    def keymap(self) -> Keymap:
        return {} if self.entry.held and not self.cover else super().keymap()

    def _dialog_keys(self) -> Keymap:
        keys = {"Ctrl+O": self._open_whole, **self.dialog.keymap()}
        keys |= {key: partial(self._choose, keys[key]) for key in keys if key.isdigit() or key == "Space"}
        if self._bar:
            keys |= {"Ctrl+C": self._bar.copy} | ({} if self.dialog.keeps_escape else {"Esc": self.close_requested})
        return keys

    def role_of(self, chord: str, types: bool) -> Role:
        if self.cover:
            return Role.OTHER
        is_shortcut = chord in self.keymap()
        if types or (chord.isdigit() and is_shortcut) or (chord in _MOVES and not self.entry.tool.asks_consent):
            return Role.TAKES_UP
        if is_shortcut and chord in self.dialog.choosing_letters:
            return Role.MAY_BEGIN_WORD
        if is_shortcut and self.dialog.decides(chord):
            return Role.DECIDES
        return Role.DECLINES if chord == "Esc" and not self.dialog.keeps_escape else Role.OTHER

    def take_back_stray_choices(self) -> bool:
        """Undo the choices made by keys that turned out to be stray typing. Return whether to rebuild the dialog."""
        draft, before = self.entry.draft, self._before_choices
        if draft.shows_attention or not self.entry.is_open:
            return False
        chosen = draft.snapshot()
        if before is not None and time.monotonic() < self._chose_at + BUSY_SECONDS:
            draft.restore(before)
        draft.reopen()
        if draft.snapshot() == chosen:
            return False
        draft.on_change()
        return True

    def close_requested(self) -> None:
        if self.has_left:
            return
        self.uncover()
        if self.entry.held:
            return
        if self.entry.awaited:
            self.dialog.close_requested()
        else:
            self.is_dealt_with = True
            self._hub.inbox.dismiss(self.entry)

    def take_focus(self) -> None:
        if self.entry.held and not self.cover:
            self.setFocus()
        else:
            super().take_focus()

    def _dim(self, is_held: bool) -> None:
        """Dim and disable the dialog during the undo period. After an undo, the window builds a new dialog."""
        if is_held and self.dialog.isEnabled():
            if self.dialog.isAncestorOf(self.dialog.focused or self):
                self.setFocus()
            self.dialog.setGraphicsEffect(QGraphicsOpacityEffect(self.dialog, opacity=0.4))
        if effect := self.dialog.graphicsEffect():
            effect.setEnabled(is_held)
            self.dialog.setEnabled(not is_held)

    def _choose(self, shortcut: Callable[[], object]) -> None:
        if time.monotonic() >= self._chose_at + BUSY_SECONDS:
            self._before_choices = self.entry.draft.snapshot()
        self._chose_at = time.monotonic()
        shortcut()

    def _open_whole(self) -> None:
        self.cover_with(WholeRequest(self.dialog.context.tr, self.entry, self.uncover))

    def _responded(self, response: UiResponse) -> None:
        if self._bar:
            self._bar.copy()
            return
        entry = self.entry
        receipt = self._hub.respond(entry.uid, self._revision, response, entry.draft.attachments, WINDOW)
        if receipt is Receipt.INVALID:
            raise ValueError(f"the dialog for {entry.payload.kind} made a response that does not fit its request")
        if receipt is Receipt.ACCEPTED:
            self.is_dealt_with = True
            self.answered.emit()
            if response.status == "cancelled" and self.dialog.leaves_to_terminal:
                self.left_to_terminal.emit()
        else:
            self.follow_entry()
