"""Filters every key and click for a window: the input guard may drop it, or a shortcut may handle it."""

import logging
import math
import time
from collections.abc import Callable
from typing import Any, Protocol

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QInputEvent, QKeyEvent, QMouseEvent, QRegion, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLabel, QLineEdit, QPlainTextEdit, QTextEdit, QWidget
from shiboken6 import isValid

from popup_gui import system
from popup_gui.attention.busy import Busy
from popup_gui.attention.guard import POLL_SECONDS, Guard, Press, Role, Status, Verdict
from popup_gui.hub.drafts.draft import Draft
from popup_gui.widgets import guarding
from popup_gui.widgets.drag_bar import DragBar
from popup_gui.widgets.field import Editor
from popup_gui.widgets.keys import REPEATABLE, Keymap, chord_of
from popup_gui.widgets.line_field import LineEditor

log = logging.getLogger(__name__)

_Type = QEvent.Type
_INPUT_METHOD = Qt.WidgetAttribute.WA_InputMethodEnabled
_PRESSES = (_Type.MouseButtonPress, _Type.MouseButtonDblClick)
_TEXT_FIELDS = (QTextEdit, QPlainTextEdit, QLineEdit, QAbstractSpinBox)
_Key = Qt.Key
_MODIFIER_KEYS = (_Key.Key_Shift, _Key.Key_Control, _Key.Key_Alt, _Key.Key_AltGr, _Key.Key_Meta, _Key.Key_CapsLock)
_MOST_READINGS = 5
_QUICK_READING_SECONDS = 0.004


class Guarded(Protocol):
    """The interface that `InputFilter` needs from the window that it guards."""

    @property
    def draft(self) -> Draft[Any] | None: ...

    def keymap(self) -> Keymap:
        """The shortcuts that work right now."""

    def role_of(self, chord: str, types: bool) -> Role: ...

    def is_part_of_request(self, widget: QWidget) -> bool: ...

    def is_summon_key(self, event: QKeyEvent) -> bool: ...


class InputFilter(QObject):
    """Feeds a window's events to a `Guard`, and carries out its verdicts."""

    # Emitted when `status` or `has_focus` changes.
    changed = Signal()
    # Emitted after the widgets have handled an event that the guard allowed.
    after_input = Signal()
    # Emitted with the guard's verdict on a key press, and whether that key has any function where it was pressed.
    key_judged = Signal(Verdict, bool)
    # Emitted when the global hotkey arrives as an ordinary key press, as on desktops where it cannot be grabbed.
    summon_key_pressed = Signal()
    click_dropped = Signal()

    def __init__(self, window: QWidget, guarded: Guarded, guards_every_click: bool = True) -> None:
        """If `guards_every_click` is False, only clicks on buttons marked `decisive` can be dropped."""
        super().__init__(window)
        self._guards_every_click = guards_every_click
        self._window = window
        self._guarded = guarded
        self._platform = system.platform()
        self.guard = Guard()
        self.status = Status.GUARDED
        self.has_focus = False
        self._logged = self.status
        self._after_release: list[Callable[[], object]] = []
        self._awaits_paint = False
        self._dropping_click = False
        self._muted: QWidget | None = None
        self._check = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._check.timeout.connect(self._follow_guard)
        self._painted = QTimer(self, singleShot=True, interval=0)
        self._painted.timeout.connect(self._drawn)
        self._dealt_with = QTimer(self, singleShot=True, interval=0)
        self._dealt_with.timeout.connect(self.after_input)
        guarding.news().uncovered.connect(self._uncovered)
        guarding.news().consent_offered.connect(self._consent_offered)
        window.winId()
        window.windowHandle().installEventFilter(self)
        window.installEventFilter(self)

    def person_is_busy(self) -> Busy:
        platform = self._platform
        idle_times = platform.idle_seconds(), platform.key_idle_seconds()
        return self.guard.own_input.person_is_busy(time.monotonic(), *idle_times, platform.any_key_down())

    def answered(self) -> None:
        self.guard.own_input.answered_at = time.monotonic()

    def takes_focus(self) -> None:
        self.guard.takes_focus()
        self._follow_guard()

    def leaves_focus(self) -> None:
        self.guard.leaves_focus(self._platform.forced_focus_seconds)
        self._follow_guard()

    def summoned(self) -> None:
        self.guard.summoned(time.monotonic())
        self._follow_guard(wait_started=self.status is not Status.LIVE)

    def appeared(self, keeps_typing: bool = False) -> None:
        self.guard.appeared(keeps_typing and self._text_field is not None)
        self._dropping_click = True
        self._await_paint()

    def request_left(self) -> None:
        self.guard.request_left()
        self._follow_guard()

    @property
    def key_is_down(self) -> bool:
        return self.guard.key_is_down(self._platform.any_key_down())

    def once_keys_are_up(self, action: Callable[[], object]) -> None:
        """Run the action as soon as all keys have been released."""
        if action not in self._after_release:
            self._after_release.append(action)
        self._follow_guard()

    def buttons_moved(self) -> None:
        self.guard.buttons_moved(time.monotonic())

    def buttons_changed(self) -> None:
        """Ignore input for a moment, because a request was withdrawn or asked again and its buttons have changed.

        If the person is typing in a text field, only clicks are ignored.
        """
        self.guard.request_changed()
        if self._text_field and self.status is Status.LIVE:
            self.buttons_moved()
        else:
            self.appeared()

    def switched(self, asks_consent: bool) -> None:
        self.guard.switched(time.monotonic(), asks_consent)
        self._await_paint()

    def hidden(self) -> None:
        self.guard.hidden()
        self._follow_guard()

    def allows_closing(self) -> bool:
        """Return whether to let the desktop close the window. A stray Alt+F4 must not decline the request."""
        return self.guard.may_close(time.monotonic())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(watched, QWidget):
            if event.type() == _Type.Paint and self._awaits_paint:
                # The timer fires once the whole frame has been painted and sent to the screen.
                self._painted.start()
            return False
        if isinstance(event, QKeyEvent | QMouseEvent) and QApplication.activePopupWidget():
            return False
        if isinstance(event, QKeyEvent) and event.type() in (_Type.KeyPress, _Type.KeyRelease):
            taken = self._takes_press(event) if event.type() == _Type.KeyPress else self._takes_release(event)
            self._follow_guard()
            return taken
        if isinstance(event, QMouseEvent) and event.type() in _PRESSES:
            return self._takes_click(event)
        if isinstance(event, QMouseEvent | QWheelEvent):
            self.guard.pointer_used(time.monotonic())
            if event.type() == _Type.MouseButtonRelease:
                self._dealt_with.start()
                return self._dropping_click
        elif isinstance(event, QFocusEvent) and event.type() != _Type.FocusAboutToChange:
            self.has_focus = event.gotFocus()
            self.guard.focus_changed(time.monotonic(), self.has_focus)
            self._follow_guard(wait_started=self.has_focus)
            self.changed.emit()
        return False

    @property
    def _text_field(self) -> QWidget | None:
        focused = self._window.focusWidget()
        return focused if isinstance(focused, _TEXT_FIELDS) and not focused.isReadOnly() else None

    def _made_at(self, event: QInputEvent) -> float:
        # Work out when the event was made, on the monotonic clock. A pause between reading the clock and reading the
        # event's age makes the event seem older than it is. Retry after such a pause, because the guard could mistake a
        # valid key for one typed too early, and lock the keyboard.
        made = -math.inf
        for _ in range(_MOST_READINGS):
            now = time.monotonic()
            made = max(made, now - self._platform.event_age(event))
            if time.monotonic() - now < _QUICK_READING_SECONDS:
                break
        return made

    def _code(self, event: QKeyEvent) -> int:
        return self._platform.key_code(event) or event.key()

    def _takes_press(self, event: QKeyEvent) -> bool:
        at, field, chord = self._made_at(event), self._text_field, chord_of(event)
        shortcut, draft = self._guarded.keymap().get(chord), self._guarded.draft
        if self._guarded.is_summon_key(event) and not (shortcut and self.status is Status.LIVE):
            self.summon_key_pressed.emit()
            return True
        # Do not count Ctrl+Alt as a command, because Windows reports AltGr, which types characters, that way.
        is_command = "Ctrl+" in chord and "Alt+" not in chord
        is_character = bool(event.text()) and event.text().isprintable() and not is_command
        # While an input method is composing text, a key that it passes through must not trigger a shortcut.
        is_composing = isinstance(field, Editor | LineEditor) and field.is_composing
        press = Press(
            code=self._code(event),
            repeat=event.isAutoRepeat(),
            stray_character=is_character and shortcut is None and field is None,
            in_text_field=field is not None,
            begun=draft is not None and draft.shows_attention,
            role=Role.OTHER if is_composing else self._guarded.role_of(chord, is_character and field is not None),
            taken_up=draft is not None and draft.is_taken_up,
        )
        verdict = self.guard.key_pressed(at, press)
        if event.key() not in _MODIFIER_KEYS and not event.isAutoRepeat():
            is_held_back = verdict is Verdict.TYPE and shortcut is not None
            is_known = bool(shortcut or field) or press.role is Role.TAKES_UP
            self.key_judged.emit(Verdict.DROP if is_held_back else verdict, is_known)
        if verdict in (Verdict.DROP, Verdict.REFUSE):
            return True
        self._dealt_with.start()
        if shortcut is None:
            # Outside a text field, swallow the key, so that Qt's built-in keys, such as Space on a button, never act.
            # In a field, swallow Enter while the guard allows only typing, because it would submit the answer.
            return field is None or (verdict is Verdict.TYPE and chord == "Enter")
        if verdict is Verdict.ACT and not is_composing and (chord in REPEATABLE or not event.isAutoRepeat()):
            shortcut()
        return True

    def _takes_release(self, event: QKeyEvent) -> bool:
        if not event.isAutoRepeat():
            self.guard.key_released(self._made_at(event), self._code(event))
        return self._text_field is None

    def _takes_click(self, event: QMouseEvent) -> bool:
        target = self._window.childAt(event.position().toPoint())
        on_request = target is not None and self._guarded.is_part_of_request(target)
        decisive = getattr(target, "decisive", False)
        is_deliberate = self.guard.clicked(self._made_at(event), decisive, on_request)
        self._dropping_click = not is_deliberate and (decisive or self._guards_every_click)
        if self._dropping_click:
            self.click_dropped.emit()
        if not is_deliberate and not self._window.isActiveWindow():
            # Focus the window explicitly, because some window managers do not focus a window on a click.
            self._window.activateWindow()
        if self._dropping_click and _is_drag_handle(target) and event.button() == Qt.MouseButton.LeftButton:
            # Still let the click start a drag, so that a window that covers the person's work can be moved at once.
            self._window.windowHandle().startSystemMove()
        self._follow_guard()
        return self._dropping_click

    def _await_paint(self) -> None:
        self._awaits_paint = True
        self._painted.stop()
        self._window.update()
        self._follow_guard()

    def _drawn(self) -> None:
        self._awaits_paint = False
        self.guard.drawn(time.monotonic())
        self._follow_guard(wait_started=self.status is not Status.LIVE)

    def _uncovered(self, cover: QWidget, area: QRegion) -> None:
        if cover is self._window or not isValid(self._window) or not self._window.isVisible():
            return
        # Ignore the event if the uncovered area misses our window. On Wayland positions are unknown, so never ignore
        # it.
        if self._platform.can_place_windows and not area.intersects(self._window.geometry()):
            return
        if guarding.is_menu(cover) and self._text_field:
            # Delay only clicks, not keys, because the person presses Enter right after picking a quick reply.
            self.guard.buttons_moved(time.monotonic())
        else:
            self.guard.uncovered(time.monotonic())
            self._follow_guard(wait_started=True)

    def _consent_offered(self, widget: QWidget) -> None:
        if widget.window() is self._window:
            self.appeared(keeps_typing=True)

    def _follow_guard(self, wait_started: bool = False) -> None:
        while self._after_release and not self.key_is_down:
            QTimer.singleShot(0, self, self._after_release.pop(0))
        if wait_started or self.guard.needs_poll:
            self.guard.keys_polled(time.monotonic(), self._platform.any_key_down())
        now = time.monotonic()
        seconds = POLL_SECONDS if self._after_release else self.guard.seconds_to_next_change(now)
        if seconds is None:
            self._check.stop()
        else:
            self._check.start(math.ceil(seconds * 1000))
        self._mute_input_method(None if self.guard.lets_typing_through(now) else self._text_field)
        status = self.guard.status(now)
        # Log the keyboard as "live" only when all keys work, including those that send the answer.
        logged = Status.GUARDED if status is Status.LIVE and self.guard.seconds_until_sendable(now) else status
        if logged is not self._logged:
            self._logged = logged
            log.info("the keyboard is %s", logged.value)
        if status is not self.status:
            self.status = status
            self.changed.emit()

    def _mute_input_method(self, field: QWidget | None) -> None:
        """Turn off this field's input method (IME), which would consume stray keys before the guard sees them."""
        if field is self._muted:
            return
        if self._muted is not None and isValid(self._muted):
            self._muted.setAttribute(_INPUT_METHOD, True)
        self._muted = field if field is not None and field.testAttribute(_INPUT_METHOD) else None
        if self._muted is not None:
            self._muted.setAttribute(_INPUT_METHOD, False)


def _is_drag_handle(widget: QWidget | None) -> bool:
    return isinstance(widget.parentWidget() if isinstance(widget, QLabel) else widget, DragBar)
