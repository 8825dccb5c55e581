"""The tray icon and the application's menu, which also opens from the window for desktops with no tray."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, QPoint
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from popup_gui import system
from popup_gui.config.preferences import Preferences
from popup_gui.hub.hub import Hub
from popup_gui.hub.wording import headline
from popup_gui.look import icons
from popup_gui.look.theme import font
from popup_gui.tray.quit_question import QuitQuestion
from popup_gui.widgets.menu import Menu, add_entry
from popup_gui.windows.frame import Frame
from popup_gui.windows.small_window import SmallWindow

_BELOW_THE_ICON = QPoint(8, 44)


class Tray(QObject):
    """The tray icon and its menu. The windows that it opens are imported on first use, to keep the start short."""

    def __init__(
        self,
        hub: Hub,
        preferences: Preferences,
        show: Callable[[], object],
        quit_: Callable[[], None],
        phone_steps: Callable[[], Sequence[Callable[[], QWidget]]] = tuple,
    ) -> None:
        super().__init__()
        self._hub = hub
        self._preferences = preferences
        self._show = show
        self._quit = quit_
        self._phone_steps = phone_steps
        self.windows: dict[str, SmallWindow] = {}
        self.menu = Menu()
        self.icon: QSystemTrayIcon | None = None
        self._shown: tuple[object, ...] = ()
        self._menu_is_for: tuple[object, ...] = ()
        preferences.look_changed.connect(self.refresh)

    def appear(self) -> None:
        """Show the icon. If the desktop's tray starts later, as at login, the icon appears then."""
        self.icon = QSystemTrayIcon(self)
        self.icon.setContextMenu(self.menu)
        self.icon.activated.connect(self._clicked)
        self.icon.messageClicked.connect(self._show)
        self._shown = ()
        self.refresh()
        self.icon.show()

    def refresh(self) -> None:
        tr, now = self._preferences.tr_own, self._hub.counts()
        quiet = self._preferences.do_not_disturb.words(tr)
        agents = headline(tr, self._hub.agenda())
        if self.icon is None or self._shown == (now, agents, quiet, self._preferences.settings):
            return
        self._shown = now, agents, quiet, self._preferences.settings
        unread = tr("{count} unread").format(count=now.unread) if now.unread else ""
        self.icon.setIcon(icons.application_icon(now.waiting, now.unread > 0, bool(quiet)))
        self.icon.setToolTip(" · ".join(filter(None, ("popup-mcp", *agents, unread, quiet))))
        self._fill_menu()

    def open_menu(self) -> None:
        """Open the menu at the pointer. If the pointer is outside the active window, open it at that window instead."""
        self._fill_menu()
        place, window = QCursor.pos(), QApplication.activeWindow()
        if isinstance(window, Frame) and not window.panel.contains(place):
            place = window.panel.topLeft() + _BELOW_THE_ICON
        self.menu.popup(place)

    def notify(self, title: str, text: str) -> bool:
        """Show a desktop notification, and return False if that is not possible.

        An agent's words belong in the title, because Linux reads the text as markup.
        """
        # Skip macOS, where Qt's notifications never appear unless the program is an application bundle.
        if self.icon is None or system.IS_MAC or not QSystemTrayIcon.isSystemTrayAvailable():
            return False
        self.icon.showMessage(title, text, self.icon.icon())
        return True

    def open_settings(self) -> None:
        from popup_gui.windows.settings.window import SettingsWindow

        self._open("settings", lambda: SettingsWindow(self._preferences, self._phone_steps()))

    def open_history(self) -> None:
        from popup_gui.windows.history.window import HistoryWindow

        self._open("history", lambda: HistoryWindow(self._preferences))

    def ask_to_quit(self) -> None:
        if waiting := sum(entry.is_open or entry.held is not None for entry in self._hub.inbox.entries):
            self._open("quit", lambda: QuitQuestion(self._preferences.tr_own, waiting, self._quit))
        else:
            self._quit()

    def _fill_menu(self) -> None:
        tr, quiet = self._preferences.tr_own, self._preferences.do_not_disturb
        if self._menu_is_for == (self._preferences.settings, quiet.until):
            return
        self._menu_is_for = self._preferences.settings, quiet.until
        # Set the font each time, because the text size may have changed.
        self.menu.setFont(font(13))
        self.menu.clear()
        add_entry(self.menu, tr("Show requests"), self._show)
        words = quiet.words(tr) or tr("Do not disturb")
        toggle = add_entry(self.menu, words, quiet.turn_off if quiet.is_on else quiet.turn_on)
        toggle.setCheckable(True)
        toggle.setChecked(quiet.is_on)
        self.menu.addSeparator()
        add_entry(self.menu, tr("History…"), self.open_history)
        add_entry(self.menu, tr("Settings…"), self.open_settings)
        self.menu.addSeparator()
        add_entry(self.menu, tr("Do not disturb for 30 minutes"), partial(quiet.turn_on, 30))
        add_entry(self.menu, tr("Do not disturb for 2 hours"), partial(quiet.turn_on, 120))
        self.menu.addSeparator()
        add_entry(self.menu, tr("Quit"), self.ask_to_quit)

    def _clicked(self, how: QSystemTrayIcon.ActivationReason) -> None:
        # A left click shows the requests, except on macOS, where every click opens the menu.
        if how == QSystemTrayIcon.ActivationReason.Trigger and not system.IS_MAC:
            self._show()

    def _open(self, name: str, make: Callable[[], SmallWindow]) -> None:
        if name not in self.windows:
            self.windows[name] = window = make()
            window.destroyed.connect(lambda: self.windows.pop(name, None))
        self.windows[name].present()
