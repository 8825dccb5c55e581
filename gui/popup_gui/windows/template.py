"""Window templates, and the base class and shared context of the windows made from them."""

from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtCore import Qt, Signal

from popup_gui.attention.table import Attention
from popup_gui.config.preferences import Preferences
from popup_gui.hub.entry import Entry
from popup_gui.hub.hub import Hub
from popup_gui.language import language_for
from popup_gui.widgets.field import FieldContext
from popup_gui.windows.frame import Frame
from popup_gui.windows.geometry import WindowState
from popup_protocol.language import translator
from popup_protocol.wire.messages import UiResponse


@dataclass(frozen=True)
class WindowContext:
    """The state and the actions that all windows share."""

    hub: Hub
    preferences: Preferences
    window_state: WindowState
    open_menu: Callable[[], None]
    open_history: Callable[[], None]
    open_assistant_settings: Callable[[], None]
    attention: Attention = field(default_factory=Attention)

    def field_context(self, entry: Entry | None = None) -> FieldContext:
        """Return the translator and the quick replies for an entry's dialog, or for a page that has no entry."""
        settings = self.preferences.settings
        tr = translator(language_for(entry, settings)) if entry else self.preferences.tr_own
        return FieldContext(tr, [line for line in settings.quick_replies if line.strip()])

    def give_up(self, entry: Entry, error: Exception) -> None:
        if entry in self.hub.unread.entries:
            self.hub.unread.remove([entry])
            return
        message = f"The window could not show this request ({type(error).__name__}). Run `popup-mcp doctor`."
        self.hub.inbox.respond(entry, UiResponse(status="error", detail_message=message))
        self.hub.inbox.dismiss(entry)


@dataclass(frozen=True)
class Template:
    """The recipe for creating the window with a given label: its class, flags and size."""

    window: "type[QueueWindow]"
    flags: Qt.WindowType
    resizable: bool
    # The window's width in pixels, or None if each dialog chooses its own width.
    width: int | None = None


class QueueWindow(Frame):
    """The base class of a window that shows the requests for one label, such as "main", and hides if there are none."""

    # Emitted when something other than the hub has changed what the window should show.
    needs_refresh = Signal()

    def __init__(self, label: str, template: Template, context: WindowContext) -> None:
        super().__init__(template.flags, template.resizable)
        self.label = label
        self.template = template
        self.context = context

    def refresh(self) -> None:
        """Update the window after a change in the hub."""
        raise NotImplementedError

    def rebuild(self) -> None:
        """Rebuild the window after a change of theme, text size or language."""
