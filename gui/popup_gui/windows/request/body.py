"""The base of the request window: one page with side panes, its geometry, and the routing of keys.

`RequestWindow` extends it to carry out the decisions of `attention.table`.
"""

import logging
import time
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from popup_gui.attention.busy import Busy
from popup_gui.attention.guard import Role, Status, Verdict
from popup_gui.attention.table import Subject
from popup_gui.hub.drafts.draft import Draft
from popup_gui.hub.entry import Entry
from popup_gui.look.theme import px
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.layout import discard
from popup_gui.widgets.shortcut_bar import ALL_KEYS_WORDS
from popup_gui.widgets.side_panes import SidePanes
from popup_gui.windows.placer import Placer
from popup_gui.windows.request.agent_page import AgentPage
from popup_gui.windows.request.all_keys import AllKeys, dialog_keys, window_keys
from popup_gui.windows.request.input_filter import InputFilter
from popup_gui.windows.request.page import Page
from popup_gui.windows.request.presenter import Presenter
from popup_gui.windows.request.summon_key import SummonKey
from popup_gui.windows.request.view import RequestView
from popup_gui.windows.template import QueueWindow, Template, WindowContext
from popup_protocol.language import Translate

if TYPE_CHECKING:
    from popup_gui.windows.request.sidebar import Sidebar

log = logging.getLogger(__name__)

# The minimum size of the page while a side pane, such as the waiting list, is open.
_WIDTH_WITH_PANES, _HEIGHT_WITH_PANES = 640, 580


def asks_consent(subject: Subject) -> bool:
    return isinstance(subject, Entry) and subject.tool.asks_consent


class RequestFrame(QueueWindow):
    """The base class of the request window. It displays a page, and its subclass decides which page."""

    _page: Page | None = None
    _sidebar: "Sidebar | None" = None

    def __init__(self, label: str, template: Template, context: WindowContext) -> None:
        super().__init__(label, template, context)
        # Set the stay-on-top flag before the native window exists, because X11 would otherwise recreate the window.
        self.setWindowFlag(Qt.WindowType.WindowStaysOnTopHint, context.preferences.settings.stay_on_top)
        self.panes = SidePanes(self.content)
        self._placer = Placer(self, label, context.window_state)
        # The names of the open side panes and the width, as of the window's last placement. Empty if no pane was open.
        self._placed_for: tuple[str, int] = "", 0
        self._summon_key = SummonKey(self._summon_key_pressed)
        self._input = InputFilter(self, self)
        self._presenter = Presenter(self, self._input, context.preferences)
        self._input.summon_key_pressed.connect(self._summon_key_pressed)
        self._input.key_judged.connect(self._key_judged)
        self._input.changed.connect(self._show_status)
        self._input.changed.connect(self._remember_focus)
        self._input.after_input.connect(self._after_input)

    @property
    def _view(self) -> RequestView | None:
        return self._page if isinstance(self._page, RequestView) else None

    @property
    def entry(self) -> Entry | None:
        return self._view.entry if self._view else None

    @property
    def _agent_page(self) -> AgentPage | None:
        return self._page if isinstance(self._page, AgentPage) else None

    @property
    def shown(self) -> Subject | None:
        """The request, the session or the notice on screen."""
        return self._agent_page.subject if self._agent_page else None

    @property
    def draft(self) -> Draft[Any] | None:
        """The draft of the page on screen. On a session's or notice's page, None while a side pane has the focus."""
        page = self._agent_page
        return page.host.dialog.draft if page and (self._view or not self.panes.focused) else None

    @property
    def translate(self) -> Translate:
        return self._page.translate if self._page else self.context.preferences.tr_own

    def panes_changed(self) -> None:
        """Resize the window. Call this after a side pane is added or removed, or the page becomes wider."""
        if self._page:
            self._place()
            self._input.buttons_moved()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange and self._page:
            if self._agent_page:
                self._agent_page.top_bar.show_maximised(self.isMaximized())
            self._placer.follow_state()
        super().changeEvent(event)

    def _new_page(self, subject: Subject) -> AgentPage:
        raise NotImplementedError

    def summon(self) -> bool:
        """Show the item that has waited longest for the person. Return whether there is anything to show."""
        raise NotImplementedError

    def _show_others(self, width: int) -> None:
        raise NotImplementedError

    def _window_keys(self) -> Keymap:
        raise NotImplementedError

    def role_of(self, chord: str, types: bool) -> Role:
        page = self._agent_page
        return page.host.role_of(chord, types) if page and not self.panes.focused else Role.OTHER

    def is_part_of_request(self, widget: QWidget) -> bool:
        page = self._agent_page
        return page is not None and page.isAncestorOf(widget) and not page.host.cover

    def is_summon_key(self, event: QKeyEvent) -> bool:
        return self._summon_key.matches(event)

    def keymap(self) -> Keymap:
        if self._page is None:
            return {}
        window_keys = dict(self._window_keys())
        if self._sidebar and self._sidebar.has_focus:
            # Leave Ctrl+Z to the sidebar's text field, where it undoes typing instead of taking an answer back.
            window_keys.pop("Ctrl+Z", None)
        return {
            **(self.panes.focused or self._page).keymap(),
            **window_keys,
            **({"Ctrl+E": lambda: self._assistant().toggle(), "F1": self._toggle_all_keys} if self.shown else {}),
            "Ctrl+,": self.context.open_menu,
            "F11": self._presenter.toggle_maximised,
        }

    def _assistant(self) -> "Sidebar":
        if self._sidebar is None:
            from popup_gui.windows.request.sidebar import Sidebar

            self._sidebar = Sidebar(self, self._give_keys_back)
        return self._sidebar

    def _give_keys_back(self) -> None:
        """Move the focus from the sidebar to the page, and briefly drop keys, in case Esc or Enter is pressed twice."""
        if self._page:
            self._page.take_focus()
            self._input.appeared()

    def _summon_key_pressed(self) -> None:
        # The hotkey counts as starting to answer, so Enter works afterwards. It does not count if the request on screen
        # has just ended, because the person meant that request and not the next one.
        was_gone = self._view is not None and self._view.host.has_left
        if self.summon() and not was_gone:
            self._input.guard.take_up()

    def _key_judged(self, verdict: Verdict, is_known: bool) -> None:
        if (page := self._page) is None:
            return
        tr, view = page.translate, self._view
        if self._input.guard.status(time.monotonic()) is Status.LOCKED:
            if page.reach_bar:
                page.reach_bar.insist()
            elif view and view.host.take_back_stray_choices():
                self._load(view.entry, guarded=False)
        elif view and verdict is Verdict.REFUSE:
            view.explain_key(tr("Nothing is chosen."), view.host.dialog.how_to_take_up())
        elif not is_known:
            page.explain_key(advice=tr("That key does nothing here."))
        else:
            page.explain_key(advice=tr("That key came too soon. Press it again.") if verdict is Verdict.DROP else "")

    def _toggle_all_keys(self) -> None:
        page = self._agent_page
        assert page
        host, tr, settings = page.host, page.translate, self.context.preferences.settings
        was_open = isinstance(host.cover, AllKeys)
        host.uncover()
        if not was_open:
            sections = {
                tr("This request") if self._view else tr("This page"): dialog_keys(tr, host.hints(), page.keymap()),
                tr("The window"): window_keys(tr, settings.summon_key, settings.undo_seconds > 0),
                **{pane.accessibleName(): pane.all_keys() for pane in self.panes.open},
            }
            host.cover_with(AllKeys(tr, sections, host.uncover))

    def _load(self, subject: Subject, guarded: bool, is_new: bool = True) -> bool:
        """Build and show the subject's page, and return True. On failure, send the agent an error and return False."""
        try:
            page = self._new_page(subject)
            page.bars_changed.connect(self._follow_subject)
            page.host.dialog.expanded.connect(self.panes_changed)
            page.host.covered.connect(partial(self._input.switched, asks_consent(subject)))
            self.show_page(page, guarded, is_new)
        except Exception as error:
            log.exception("a dialog could not be built")
            if isinstance(subject, Entry):
                self.context.give_up(subject, error)
            return False
        return True

    def show_page(self, page: Page, guarded: bool, is_new: bool = True) -> None:
        """Show a page. If `guarded`, input is ignored for a moment. Pass `is_new=False` to redraw the same subject."""
        pane = self.panes.focused
        self._drop_page()
        self._page = page
        view = self._agent_page
        self.setProperty(ALL_KEYS_WORDS, page.translate("all keys") if view else None)
        self.panes.middle.addWidget(page)
        if view and self._sidebar is None and self.context.window_state.sidebar.is_open:
            self._assistant().add_pane()
        if self._sidebar:
            self._sidebar.follow_request()
        page.take_focus()
        if view:
            view.follow()
            view.top_bar.show_maximised(self.isMaximized())
        self._place()
        page.show()
        if pane:
            pane.setFocus()
        if is_new:
            self._input.guard.request_changed()
        if guarded:
            self._input.appeared(keeps_typing=pane is not None)
        self.set_topic(view.top_bar.topic if view else page.accessibleName())
        self.setAccessibleDescription(view.host.dialog.accessibleDescription() if view else "")
        self._show_status()

    def _place(self) -> None:
        view, panes, page = self._view, self.panes, self._agent_page
        width = px(self.template.width or (page.host.dialog.natural_width if page else _WIDTH_WITH_PANES))
        if view and not panes.open:
            layout = view.entry.payload.ui_hints.layout or view.host.dialog.layout_name
            self._placed_for = "", 0
            self._show_others(actual_width := self._placer.width_of(layout, width))
            self._placer.place(layout, width, view.natural_height, view.bars_height(actual_width - 2))
            return
        layout, (placed_layout, placed_width) = panes.layout_name, self._placed_for
        width = max(width, px(_WIDTH_WITH_PANES)) + panes.natural_width
        self._show_others(width)
        # With the same panes open, only ever enlarge the window, so that it stays still between requests.
        if placed_layout != layout or placed_width < width:
            self._placed_for = layout, width
            # If only the width changes, do not let the window become shorter.
            least = self.panel.height() - 2 if placed_layout == layout else 0
            self._placer.place(layout, width, lambda width: max(least, self._height_with_panes(width)))

    def _height_with_panes(self, width: int) -> int:
        page, width = self._agent_page, width - self.panes.natural_width
        needed = page.natural_height(width) + page.bars_height(width) if page else 0
        return max(needed, px(_HEIGHT_WITH_PANES))

    def _follow_subject(self) -> None:
        if (page := self._agent_page) is None or (self._view and self._view.host.has_left):
            return
        pane, width = self.panes.focused, self.panel.width()
        bars_height = page.bars_height(width - 2)
        if page.follow():
            self._input.buttons_changed()
        elif page.bars_height(width - 2) != bars_height:
            self._input.buttons_moved()
        if pane and not pane.has_focus:
            pane.setFocus()
        self._show_others(width)
        self._placer.set_strip_height(0 if self.panes.open else page.bars_height(width - 2))
        if not self._view:
            self.set_topic(page.top_bar.topic)

    def _after_input(self) -> None:
        if self._agent_page:
            self._agent_page.host.dialog.after_input()
            self._show_status()

    def _show_status(self) -> None:
        page, status = self._page, self._input.status
        if page is None:
            return
        page.set_keys_live(status is Status.LIVE and not self.panes.focused)
        for pane in self.panes.open:
            pane.set_keys_live(status is Status.LIVE)
        tr = page.translate
        doing = {Busy.TYPING: tr("You were typing."), Busy.OTHERWISE: tr("You were using another program.")}
        reasons = {Status.LOCKED: tr("Keys are locked."), Status.UNREACHED: doing.get(self._presenter.busy, "")}
        # Suggest the summon hotkey if it would work. A focused window receives it even without a global grab.
        key_works = self._summon_key.works_everywhere or self._input.has_focus
        page.advise(reasons.get(status), self._summon_key.hotkey if key_works else None)

    def _remember_focus(self) -> None:
        # Record the window as unfocused while the input guard has locked the keyboard. The lock is not saved, so after
        # a crash the window would otherwise come back focused and accept stray keys.
        self.context.hub.recovery.remember_focus(self._input.has_focus and self._input.status is not Status.LOCKED)

    def _put_away(self) -> None:
        if self._page:
            self._placer.let_go()
            self._placed_for = "", 0
            self.hide()
            self._drop_page()
            if self._sidebar:
                self._sidebar.follow_request()
            self._presenter.hide()
            self.set_topic("")
            self.context.hub.recovery.showing(None)

    def _drop_page(self) -> None:
        if self._page:
            if not self._placed_for[0]:
                self._placer.let_go()
            self.content.setFocus()
            discard(self._page)
            self._page = None
