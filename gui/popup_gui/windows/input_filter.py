"""Every key and click bound for a window passes here first: the guard may drop it, and a shortcut may take it."""

import logging
import math
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QWidget

from popup_gui import system
from popup_gui.state.guard import Guard
from popup_gui.widgets.button import Pressable
from popup_gui.widgets.field import Editor
from popup_gui.widgets.keys import REPEATABLE, Keymap, chord_of

log = logging.getLogger(__name__)

_Type = QEvent.Type
_INPUT_METHOD = Qt.WidgetAttribute.WA_InputMethodEnabled
_PRESSES = (_Type.MouseButtonPress, _Type.MouseButtonDblClick)


class InputFilter(QObject):
    keys_live_changed = Signal(bool)
    # Emitted once the widgets have dealt with what was let through.
    after_input = Signal()

    def __init__(self, window: QWidget, keymap: Callable[[], Keymap]) -> None:
        super().__init__(window)
        self._window = window
        self._keymap = keymap
        self.guard = Guard(system.any_key_down)
        self._live = False
        self._dropping_click = False
        self._check = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._check.timeout.connect(self._follow_guard)
        self._dealt_with = QTimer(self, singleShot=True, interval=0)
        self._dealt_with.timeout.connect(self.after_input)
        window.winId()
        window.windowHandle().installEventFilter(self)

    def appeared(self, keeps_typing: bool = False) -> None:
        self.guard.appeared(keeps_typing and self._editor is not None)
        self._follow_guard()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent | QMouseEvent) and QApplication.activePopupWidget():
            return False
        if isinstance(event, QKeyEvent) and event.type() in (_Type.KeyPress, _Type.KeyRelease):
            return self._takes_key(event)
        if isinstance(event, QMouseEvent):
            return self._takes_click(event)
        if isinstance(event, QFocusEvent) and event.type() != _Type.FocusAboutToChange:
            self.guard.focus_changed(event.gotFocus(), in_text_field=self._editor is not None)
            self._follow_guard()
        return False

    @property
    def _editor(self) -> Editor | None:
        focused = self._window.focusWidget()
        return focused if isinstance(focused, Editor) else None

    def _takes_key(self, event: QKeyEvent) -> bool:
        pressed = event.type() == _Type.KeyPress
        if not self.guard.key(event.nativeScanCode() or event.key(), pressed):
            self._follow_guard()
            return True
        editor = self._editor
        if not pressed:
            return editor is None
        self._dealt_with.start()
        chord = chord_of(event)
        if editor and editor.is_composing:
            # The input method has had its turn. A key that it passed on must not act while words are half made.
            return chord in self._keymap()
        if shortcut := self._keymap().get(chord):
            if chord in REPEATABLE or not event.isAutoRepeat():
                shortcut()
            return True
        if editor is None and event.text() and event.text().isprintable() and "Ctrl+" not in chord:
            self.guard.wait_again()
            self._follow_guard()
        # Outside a field only shortcuts act, so that Qt's own keys, such as Space on a button, never do.
        return editor is None

    def _takes_click(self, event: QMouseEvent) -> bool:
        if event.type() in _PRESSES:
            target = self._window.childAt(event.position().toPoint())
            decisive = isinstance(target, Pressable) and target.decisive
            self._dropping_click = not self.guard.mouse_open or (decisive and self.guard.click_only_activates)
            return self._dropping_click
        if event.type() != _Type.MouseButtonRelease:
            return False
        if not self._dropping_click:
            self._dealt_with.start()
            QTimer.singleShot(0, self, self._open_for_typing)
        return self._dropping_click

    def _open_for_typing(self) -> None:
        """Someone who clicks their way into a field means to type there, and at once."""
        # The click may also have ended the request, and brought up one that nobody has clicked.
        if self._editor and self.guard.mouse_open:
            self.guard.clicked_into_text_field()
            self._follow_guard()

    def _follow_guard(self) -> None:
        if (seconds := self.guard.check()) is None:
            self._check.stop()
        else:
            self._check.start(math.ceil(seconds * 1000))
        self._mute_input_method(None if self.guard.keys_open else self._editor)
        if self._live != self.guard.keys_open:
            self._live = self.guard.keys_open
            log.info("the keyboard is %s", "live" if self._live else "guarded")
            self.keys_live_changed.emit(self._live)

    def _mute_input_method(self, editor: Editor | None) -> None:
        """An input method would take the stray keys before the guard could see them."""
        for field in self._window.findChildren(Editor):
            if field.testAttribute(_INPUT_METHOD) == (field is editor):
                field.setAttribute(_INPUT_METHOD, field is not editor)
