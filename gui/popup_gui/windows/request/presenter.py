"""Shows, minimises and hides the request window, and tells the input guard each time that it appears."""

from PySide6.QtCore import Qt

from popup_gui import system
from popup_gui.attention.busy import Busy
from popup_gui.config.preferences import Preferences
from popup_gui.hub.entry import Entry
from popup_gui.windows.frame import Frame
from popup_gui.windows.request.input_filter import InputFilter


class Presenter:
    """Decides whether the window takes the focus, and changes its state on the desktop."""

    def __init__(self, window: Frame, guard: InputFilter, preferences: Preferences) -> None:
        self._window = window
        self._input = guard
        self._preferences = preferences
        self.minimised = False
        self._has_presented = False
        # Whether the person was busy in another program when the window last appeared unprompted.
        self.busy = Busy.NO

    @property
    def is_on_screen(self) -> bool:
        return self._window.isVisible() and not self.minimised

    @property
    def may_be_out_of_sight(self) -> bool:
        """Whether the window is open but possibly hidden, on another workspace or behind a full-screen window."""
        return self.is_on_screen and not self._input.has_focus and system.platform().may_be_out_of_sight(self._window)

    def present(self, entry: Entry, is_new: bool, never_takes_focus: bool) -> None:
        """Show the window for a request that the person has not asked to see, taking the focus only if allowed."""
        is_on_screen = self.is_on_screen
        if is_on_screen and self._input.has_focus:
            return
        # Treat the first request that this GUI shows as new, even if it was restored from before a restart.
        is_new = is_new or not self._has_presented
        had_focus = entry.had_focus and not self._has_presented
        is_expected = had_focus or (is_new and entry.payload.asker.in_terminal)
        self.busy = Busy.NO if is_expected else self._input.person_is_busy()
        # A request may take the focus when it arrives, but not when it only moves up in the queue.
        may_take_focus = self._preferences.settings.take_focus and (is_new or not is_on_screen)
        self._has_presented = True
        if may_take_focus and self.busy is Busy.NO and not never_takes_focus:
            self._input.takes_focus()
            self._show(with_focus=True)
            system.platform().take_focus(self._window)
        else:
            self._input.leaves_focus()
            self._show(with_focus=False)
            system.platform().raise_without_focus(self._window)

    def summon(self) -> None:
        self._show(with_focus=True)
        self._input.summoned()
        system.platform().take_focus(self._window)

    def minimise(self) -> None:
        self.minimised = True
        self._input.guard.request_changed()
        self._show_activates(False)
        self._window.showMinimized()

    def hide(self) -> None:
        self._window.hide()
        self._input.hidden()
        self.minimised = False
        self._window.setWindowState(Qt.WindowState.WindowNoState)

    def toggle_maximised(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowMaximized)
        self._input.buttons_moved()

    def follow_settings(self) -> None:
        # Set the flag on the native window, because QWidget's own setter would hide the window.
        window, flag = self._window, Qt.WindowType.WindowStaysOnTopHint
        if bool(window.windowFlags() & flag) != (wanted := self._preferences.settings.stay_on_top):
            window.overrideWindowFlags(window.windowFlags() ^ flag)
            window.windowHandle().setFlag(flag, wanted)

    def _show(self, with_focus: bool) -> None:
        if self.minimised:
            # Hide the window and show it again, because that is the only way to restore it on Wayland.
            self.minimised = False
            self._window.hide()
            self._window.setWindowState(Qt.WindowState.WindowNoState)
            self._input.appeared()
        elif self.may_be_out_of_sight:
            # Hide the window first, because every desktop puts a newly shown window on the current workspace.
            self._window.hide()
            self._input.appeared()
        self._show_activates(with_focus)
        self._window.show()

    def _show_activates(self, activates: bool) -> None:
        # Set Qt's private property directly, because WA_ShowWithoutActivating applies only when the window is created.
        self._window.windowHandle().setProperty("_q_showWithoutActivating", not activates)
