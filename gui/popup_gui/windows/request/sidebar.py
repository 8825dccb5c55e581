"""Opens and collapses the assistant's sidebar in the request window, and saves its width and whether it is open."""

from collections.abc import Callable
from typing import Protocol

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QWidget

from popup_gui.assistant.chat import Chat
from popup_gui.assistant.pane import ChatPane, GuidePane, PaneActions
from popup_gui.assistant.scene import about, scene_of
from popup_gui.attention.table import Subject
from popup_gui.widgets.side_panes import SidePane, SidePanes
from popup_gui.windows.template import WindowContext
from popup_protocol.language import Translate


class SidebarWindow(Protocol):
    """The interface that the sidebar needs from the window that contains it."""

    label: str
    context: WindowContext
    content: QWidget
    panes: SidePanes

    @property
    def shown(self) -> Subject | None: ...

    @property
    def translate(self) -> Translate: ...

    def panes_changed(self) -> None: ...


class Sidebar(QObject):
    """Manages the assistant's pane in a window. `give_keys_back` focuses the request and restarts the input delay."""

    def __init__(self, window: SidebarWindow, give_keys_back: Callable[[], None]) -> None:
        super().__init__(window.content)
        self._window = window
        self._context = context = window.context
        self._give_keys_back = give_keys_back
        self._chat: Chat | None = None
        self._pane: SidePane | None = None
        self._model = ""
        self._actions = PaneActions(
            ask=self._ask,
            collapse=self.collapse,
            back_to_request=give_keys_back,
            open_settings=context.open_assistant_settings,
            remember_width=lambda width: context.window_state.remember_sidebar(width=width),
        )
        context.preferences.changed.connect(self._follow_settings)
        # Use a queued connection, so that the page is rebuilt first. The sidebar takes its language from the page.
        context.preferences.look_changed.connect(self._rebuild, Qt.ConnectionType.QueuedConnection)

    @property
    def has_focus(self) -> bool:
        return self._pane is not None and self._pane.has_focus

    def toggle(self) -> None:
        """Open and focus the sidebar, or collapse it if it already has the focus."""
        if self.has_focus:
            self.collapse()
            return
        if self._pane is None:
            self.add_pane()
            self._context.window_state.remember_sidebar(is_open=True)
            self._window.panes_changed()
        assert self._pane
        self._pane.setFocus()
        if self._chat and self._model:
            self._chat.wake()

    def collapse(self) -> None:
        self._give_keys_back()
        self._remove_pane()
        self._context.window_state.remember_sidebar(is_open=False)
        self._window.panes_changed()

    def follow_request(self) -> None:
        """Tell the assistant which request is on screen. Call this whenever that changes."""
        if self._chat:
            self._chat.follow_request(about(self._window.shown) if self._window.shown else "")

    def _rebuild(self) -> None:
        if self._pane:
            had_focus = self.has_focus
            if had_focus:
                self._window.content.setFocus()
            self._remove_pane()
            pane = self.add_pane()
            if had_focus:
                pane.setFocus()

    def add_pane(self) -> SidePane:
        tr, width = self._window.translate, self._context.window_state.sidebar.width
        self._model = self._configured_model()
        if self._model:
            self._chat = self._chat or Chat(self, lambda: self._context.preferences.settings.history)
            self.follow_request()
            self._pane = ChatPane(tr, self._actions, width, self._chat, self._model)
        else:
            self._pane = GuidePane(tr, self._actions, width)
        self._window.panes.add(self._pane)
        return self._pane

    def _remove_pane(self) -> None:
        if self._pane:
            self._window.panes.remove(self._pane)
            self._pane = None

    def _configured_model(self) -> str:
        configured = self._context.preferences.settings.assistant
        return configured.model if configured.is_on else ""

    def _follow_settings(self) -> None:
        if self._configured_model() != self._model:
            if self._chat:
                self._chat.stop()
            self._rebuild()

    def _ask(self) -> None:
        if self._chat and (shown := self._window.shown):
            waiting = self._context.hub.inbox.queue(self._window.label)
            self._chat.ask(scene_of(shown, self._context.hub.origin(shown), waiting))
