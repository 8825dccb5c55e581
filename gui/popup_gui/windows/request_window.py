"""The window in which requests are answered, one at a time.

The rules:
- The first awaited request is shown, and stays until it ends or the person goes to another.
- Whatever comes up by itself comes up guarded. It takes the focus unless the person is busy in another program, and
  only at the moment that it arrives.
- While everything waiting is set aside, the window is minimised, which leaves a way back on any desktop.
"""

import logging
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QWidget

from popup_gui import system
from popup_gui.look.theme import px
from popup_gui.state.entry import Entry
from popup_gui.state.guard import Status
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.layout import column, discard
from popup_gui.windows.dialog_host import DialogHost
from popup_gui.windows.input_filter import InputFilter
from popup_gui.windows.placer import Placer
from popup_gui.windows.reach_bar import ReachBar
from popup_gui.windows.summon_key import SummonKey
from popup_gui.windows.template import QueueWindow, Template, WindowContext
from popup_gui.windows.top_bar import TopBar
from popup_gui.windows.waiting_strip import WaitingStrip

log = logging.getLogger(__name__)


class _View(QWidget):
    """All that is built anew for each request, in that request's language."""

    def __init__(self, window: "RequestWindow", entry: Entry) -> None:
        context = window.context.field_context(entry)
        host = DialogHost(window.context.inbox, entry, context)
        super().__init__()
        self.host = host
        self.entry = entry
        self.top_bar = TopBar(context.tr, window.context.open_menu, window.set_aside, host.close_requested)
        self.strip = WaitingStrip(context.tr, window.go_to)
        self.state: tuple[object, ...] = ()
        self.reach_bar: ReachBar | None = None
        self.advice: tuple[object, ...] = ()
        column(self.top_bar, self.strip, host, on=self).setStretch(2, 1)

    def natural_height(self, width: int) -> int:
        return self.top_bar.maximumHeight() + self.host.natural_height(width)


class RequestWindow(QueueWindow):
    def __init__(self, label: str, template: Template, context: WindowContext) -> None:
        super().__init__(label, template, context)
        self._view: _View | None = None
        self._queue: list[Entry] = []
        # The id under which each entry was last seen. A new one means that it was asked again.
        self._seen: dict[Entry, object] = {}
        self._aside: set[Entry] = set()
        self._minimised = self._quiet = False
        self._column = column(on=self.content)
        self._placer = Placer(self, label, context.window_state)
        self._has_presented = False
        self._was_typing = False
        self._summon_key = SummonKey(self.bring_back)
        self._input = InputFilter(self, self._keymap, lambda: self.entry is not None and self.entry.draft.begun)
        self._input.is_summon_key = self._summon_key.matches
        self._input.changed.connect(self._show_status)
        self._input.changed.connect(self._remember_focus)
        self._input.after_input.connect(lambda: self._view and self._view.host.dialog.after_input())

    @property
    def entry(self) -> Entry | None:
        return self._view.entry if self._view else None

    def refresh(self) -> None:
        self._queue = self.context.inbox.queue(self.label)
        seen = self._seen
        self._seen = {entry: (entry.sender, entry.payload.id) for entry in self._queue}
        arrived = {entry for entry, identity in self._seen.items() if seen.get(entry) != identity}
        self._aside &= self._seen.keys()
        was_quiet = self._quiet
        self._quiet = self.context.preferences.settings.do_not_disturb
        if self._quiet:
            self._aside |= arrived - {self.entry}
        else:
            self._aside = set() if was_quiet else self._aside - arrived
        self._stay_on_top()
        something_waits = any(entry.awaited for entry in self._queue)
        self._summon_key.follow(self.context.preferences.settings.summon_key, something_waits)
        if not self._queue:
            self._put_away()
        elif self.entry in self._seen and self.entry not in self._aside:
            self._follow_entry()
            if self.entry in arrived or self._minimised:
                self._present(is_new=self.entry in arrived)
        elif not self._waits_for_last_shown():
            self._show_next(arrived)
        self._show_status()

    def rebuild(self) -> None:
        if self._view and self._view.entry in self._seen:
            self._load(self._view.entry, guarded=False)

    def bring_back(self) -> bool:
        self._aside.clear()
        self.refresh()
        if self._view:
            self._show(with_focus=True)
            self._input.summoned()
            system.take_focus(self)
        return self._view is not None

    def go_to(self, entry: Entry) -> None:
        if entry is not self.entry and entry in self._seen:
            self._aside.discard(entry)
            self._load(entry, guarded=False)
            self._input.switched(entry.tool.asks_consent)

    def set_aside(self) -> None:
        self._aside = set(self._queue)
        self._minimise()

    def closeEvent(self, event: QCloseEvent) -> None:
        # Logging out closes windows too, and is nobody's answer.
        application = QGuiApplication.instance()
        if isinstance(application, QGuiApplication) and application.isSavingSession():
            return
        event.ignore()
        if not (self._view and event.spontaneous()):
            return
        host, allowed = self._view.host, self._input.allows_closing()
        if self._minimised:
            self.bring_back()
        if allowed:
            host.close_requested()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange and self._view and self.isMinimized() != self._minimised:
            # The person did it, through the desktop.
            self._minimised = self.isMinimized()
            self._aside = set(self._queue) if self._minimised else set()
        super().changeEvent(event)

    def _keymap(self) -> Keymap:
        if self._view is None:
            return {}
        return {
            **self._view.host.keymap(),
            "Ctrl+Tab": partial(self._go_by, 1),
            "Ctrl+Shift+Tab": partial(self._go_by, -1),
            "Ctrl+M": self.set_aside,
            "Ctrl+,": self.context.open_menu,
        }

    def _go_by(self, places: int) -> None:
        if self._view:
            self.go_to(self._queue[(self._queue.index(self._view.entry) + places) % len(self._queue)])

    def _waits_for_last_shown(self) -> bool:
        """After a restart, the request that was on screen gets a moment for its broker to come back."""
        last = self.context.inbox.on_screen
        return self._view is None and last is not None and last.dormant and last.is_open

    def _show_next(self, arrived: set[Entry]) -> None:
        wanted = [entry for entry in self._queue if entry not in self._aside]
        last = self.context.inbox.on_screen
        choices = wanted or self._queue
        entry = last if last in choices else next((entry for entry in choices if entry.awaited), choices[0])
        assert entry
        if entry is self.entry:
            self._follow_entry()
        elif not self._load(entry, guarded=True):
            return
        if wanted:
            self._present(is_new=entry in arrived or not self._has_presented)
        elif not self._minimised:
            self._minimise()

    def _load(self, entry: Entry, guarded: bool) -> bool:
        self.context.inbox.showing(entry)
        try:
            self._install(_View(self, entry), guarded)
        except Exception as error:
            log.exception("a dialog could not be built")
            self.context.give_up(entry, error)
            return False
        return True

    def _install(self, view: _View, guarded: bool) -> None:
        self._drop_view()
        self._view = view
        self._column.addWidget(view)
        view.host.dialog.take_focus()
        strip_height = self._follow_entry()
        dialog, hinted = view.host.dialog, view.entry.payload.ui_hints.layout
        width = px(self.template.width or dialog.natural_width)
        self._placer.place(hinted or dialog.layout_name, width, view.natural_height, strip_height)
        view.show()
        if guarded:
            self._input.appeared()
        self.set_topic(view.entry.topic)
        self.setAccessibleDescription(dialog.accessibleDescription())
        self._show_status()

    def _follow_entry(self) -> int:
        view = self._view
        assert view
        state = view.entry.awaited, self._seen[view.entry]
        if state != view.state:
            was_shown = bool(view.state)
            view.state = state
            view.host.follow_entry()
            view.top_bar.show_entry(view.entry, view.host.dialog.tool_name)
            if was_shown:
                self._input.buttons_changed()
        strip_height = view.strip.show_queue(self._queue, view.entry)
        self._placer.set_strip_height(strip_height)
        return strip_height

    def _present(self, is_new: bool) -> None:
        """Put the loaded request in front of the person, who has not asked for it."""
        assert self.entry
        is_on_screen = self.isVisible() and not self._minimised
        if is_on_screen and self._input.has_focus:
            return
        had_focus = self.entry.had_focus and not self._has_presented
        is_expected = had_focus or (is_new and self.entry.payload.asker.in_terminal)
        is_busy = not is_expected and self._input.person_is_busy()
        # A request that only moves up in the queue has had its moment.
        may_take_focus = self.context.preferences.settings.take_focus and (is_new or not is_on_screen)
        self._has_presented = True
        self._was_typing = is_busy and system.platform().idle_seconds() is not None
        if may_take_focus and not is_busy:
            self._input.takes_focus()
            self._show(with_focus=True)
            system.take_focus(self)
        else:
            self._input.leaves_focus()
            self._show(with_focus=False)
            system.platform().raise_without_focus(self)

    def _show(self, with_focus: bool) -> None:
        if self._minimised:
            # Wayland has no way to restore a window but to show it anew.
            self._minimised = False
            self.hide()
            self.setWindowState(Qt.WindowState.WindowNoState)
            self._input.appeared()
        self._show_activates(with_focus)
        self.show()

    def _show_status(self) -> None:
        view, status = self._view, self._input.status
        if view is None:
            return
        view.host.dialog.set_keys_live(status is Status.LIVE)
        tr = view.host.dialog.context.tr
        reasons = {
            Status.LOCKED: tr("Keys are locked."),
            Status.UNREACHED: tr("You were typing.") if self._was_typing else "",
        }
        # A locked window that has the focus gets the key even where it cannot be grabbed.
        key_works = self._summon_key.works_everywhere or self._input.has_focus
        reason, hotkey = reasons.get(status), self._summon_key.hotkey if key_works else None
        if (reason, hotkey) != view.advice:
            view.advice = reason, hotkey
            if view.reach_bar:
                discard(view.reach_bar)
            view.reach_bar = None if reason is None else ReachBar(view, tr, reason, hotkey)

    def _remember_focus(self) -> None:
        # A crash must not be a way out of the lock.
        self.context.inbox.remember_focus(self._input.has_focus and self._input.status is not Status.LOCKED)

    def _minimise(self) -> None:
        self._minimised = True
        self._show_activates(False)
        self.showMinimized()

    def _show_activates(self, activates: bool) -> None:
        # WA_ShowWithoutActivating sets this too, but only at the moment that the native window is made.
        self.windowHandle().setProperty("_q_showWithoutActivating", not activates)

    def _put_away(self) -> None:
        if self._view:
            self._placer.let_go()
            self.hide()
            self._drop_view()
            self._input.hidden()
            self._minimised = False
            self.setWindowState(Qt.WindowState.WindowNoState)
            self.set_topic("")
            self.context.inbox.showing(None)

    def _drop_view(self) -> None:
        if self._view:
            self._placer.let_go()
            self.content.setFocus()
            discard(self._view)
            self._view = None

    def _stay_on_top(self) -> None:
        # Set on the native window, because the widget's own setter would hide it.
        flag, wanted = Qt.WindowType.WindowStaysOnTopHint, self.context.preferences.settings.stay_on_top
        if bool(self.windowFlags() & flag) != wanted:
            self.overrideWindowFlags(self.windowFlags() ^ flag)
            self.windowHandle().setFlag(flag, wanted)
