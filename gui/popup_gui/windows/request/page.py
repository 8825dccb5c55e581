"""The base class of the pages that fill the middle of the request window."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from popup_gui.attention.table import Subject
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.layout import discard
from popup_gui.windows.request.footer_bar import FooterBar, KeyHint
from popup_protocol.language import Translate
from popup_protocol.storage.hotkey import Hotkey


@dataclass(frozen=True)
class PageActions:
    """The actions of the request window that a page's buttons can call."""

    open_menu: Callable[[], None]
    open_list: Callable[[], None]
    close_list: Callable[[], None]
    go_to: Callable[[Subject], None]
    go_to_terminal: Callable[[], None]
    end_do_not_disturb: Callable[[], None]
    set_aside: Callable[[], None]
    toggle_maximised: Callable[[], None]
    undo: Callable[[], None]


class Page(QWidget):
    """The central content of the request window, rebuilt each time that it is shown.

    A request's page can appear alone. Every other page appears only next to the waiting list.
    """

    def __init__(self, translate: Translate) -> None:
        super().__init__()
        self.translate = translate
        self.reach_bar: FooterBar | None = None
        self._advice: tuple[object, ...] = ()
        self._key_hint: KeyHint | None = None

    def keymap(self) -> Keymap:
        """Return the shortcuts that work while the page has the keyboard focus."""
        return {}

    def take_focus(self) -> None:
        self.setFocus()

    def set_keys_live(self, live: bool) -> None:
        pass

    def explain_key(self, reason: str = "", advice: str = "") -> None:
        """Show why a key did nothing. With no arguments, remove the hint."""
        if self._key_hint:
            discard(self._key_hint)
        self._key_hint = KeyHint(self, reason, advice) if reason or advice else None

    def advise(self, reason: str | None, hotkey: Hotkey | None) -> None:
        """Show a hint on how to give the window the keyboard focus. If `reason` is None, remove the hint."""
        if (reason, hotkey) != self._advice:
            self._advice = reason, hotkey
            if self.reach_bar:
                discard(self.reach_bar)
            self.explain_key()
            tr = self.translate
            advice = tr("Click, or press {key} to answer.") if hotkey else tr("Click, or run {key} to answer.")
            key = str(hotkey).replace("+", " ") if hotkey else "popup-mcp-gui"
            self.reach_bar = None if reason is None else FooterBar(self, reason, advice.format(key=f"`{key}`"))
