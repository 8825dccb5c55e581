"""The window in which requests are answered, one at a time. `attention.table` decides what it shows."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QLineEdit

from popup_gui import system
from popup_gui.attention.table import Action, Screen, Subject
from popup_gui.hub.agenda import Item, items_of, next_turn
from popup_gui.hub.entry import Entry
from popup_gui.hub.sessions.session import Session
from popup_gui.widgets.field import Editor
from popup_gui.widgets.keys import Keymap
from popup_gui.windows.request.agent_page import AgentPage
from popup_gui.windows.request.body import RequestFrame, asks_consent
from popup_gui.windows.request.idle_page import IdlePage
from popup_gui.windows.request.notice_page import NoticePage
from popup_gui.windows.request.page import PageActions
from popup_gui.windows.request.terminal_link import TerminalWatch, go_to_terminal
from popup_gui.windows.request.view import RequestView
from popup_gui.windows.template import Template, WindowContext
from popup_gui.windows.waiting_list.pane import ListPane

# How long to show the explanation after a request ends without the person's answer.
DEPARTURE_SECONDS = 2.0


class RequestWindow(RequestFrame):
    def __init__(self, label: str, template: Template, context: WindowContext) -> None:
        super().__init__(label, template, context)
        self._attention = context.attention
        self._inbox = context.hub.inbox
        self._list: ListPane | None = None
        self._items: list[Item] = []
        self._departure = QTimer(self, singleShot=True)
        self._departure.timeout.connect(self.needs_refresh)
        self._terminals = TerminalWatch(self, self._attention, context.hub.origin)
        self._terminals.released.connect(self.needs_refresh)
        self._actions = PageActions(
            open_menu=context.open_menu,
            open_list=self.open_list,
            go_to_terminal=self.go_to_terminal,
            end_do_not_disturb=context.preferences.do_not_disturb.turn_off,
            set_aside=self.set_aside,
            toggle_maximised=self._presenter.toggle_maximised,
            go_to=self.go_to,
            undo=self.undo,
            close_list=self.close_list,
        )

    def refresh(self) -> None:
        if self._shows_departure():
            return
        self._follow_hub()
        action, subject, is_new = self._attention.decide(self._screen())
        if action is Action.STAY:
            subject = self.shown
        was_a_row = self.shown in self._attention.rows
        if action is Action.LEAVE:
            self._leave(subject)
        elif subject and self._show(subject) and action is Action.PRESENT:
            assert isinstance(subject, Entry) and self._page
            if was_a_row and self._list and self._list.has_focus:
                self._page.take_focus()
            self._presenter.present(subject, is_new, self._attention.never_takes_focus(subject))
        self._show_status()

    def rebuild(self) -> None:
        # Rebuild the page before the list, which takes its language from the page.
        if self.shown and not self._departure.isActive():
            self._load(self.shown, guarded=False, is_new=False)
        elif isinstance(self._page, IdlePage):
            self._show_idle_page()
        if self._list:
            had_focus = self._list.has_focus
            self.panes.remove(self._list)
            self._add_list(had_focus)
            self._show_status()

    def bring_back(self) -> bool:
        self._departure.stop()
        self._follow_hub()
        attention, inbox = self._attention, self._inbox
        attention.asked_for(attention.queue)
        first = attention.first_to_show(self.context.hub.recovery.on_screen)
        if first and self.entry not in attention.queue and not self._presenter.is_on_screen:
            self._load(first, guarded=True)
        elif self._page is None and inbox.last_held:
            self._load(inbox.last_held, guarded=True)
        elif self._page is None and not inbox.is_restoring:
            if row := self._add_list(with_focus=True).subject:
                self._load(row, guarded=True)
                attention.let_go_of(row)
            else:
                self._show_idle_page()
        if self._page:
            self._presenter.summon()
            self.refresh()
        return self._page is not None

    def summon(self) -> bool:
        self._follow_hub()
        self._attention.asked_for(self._attention.queue)
        shown, request = self.shown, self._attention.first_to_show(self.context.hub.recovery.on_screen)
        if request is None and not self._inbox.last_held and not self._departure.isActive():
            is_busy_here = isinstance(shown, Session) and self.draft is not None and self.draft.begun
            if session := shown if is_busy_here else next_turn(self._items):
                assert isinstance(session, Session)
                self.show_session(session)
                return True
        if request and self._page and not self._view:
            self._load(request, guarded=True)
            self._page.take_focus()
        return self.bring_back()

    def show_session(self, session: Session) -> None:
        """Show and focus a session's page, in response to the person asking for it."""
        self._departure.stop()
        self._follow_hub()
        if session not in self._attention.rows:
            return
        self._attention.asked_for([session])
        if self._list is None:
            self._add_list(with_focus=False)
        if (session is self.shown or self._load(session, guarded=True)) and self._page:
            self._page.take_focus()
            self._presenter.summon()
            self.refresh()

    def is_watching(self, session: Session) -> bool:
        return session is self.shown and self._is_in_front

    @property
    def is_watching_list(self) -> bool:
        return self._list is not None and self._is_in_front

    @property
    def _is_in_front(self) -> bool:
        return self._input.has_focus and self._presenter.is_on_screen

    def go_to(self, subject: Subject) -> None:
        self._attention.asked_for([subject])
        if subject is not self.shown and (subject in self._attention.queue or subject in self._attention.rows):
            self._switch_to(subject)

    def set_aside(self) -> None:
        self._departure.stop()
        self._attention.set_aside()
        self.refresh()

    def undo(self) -> None:
        if entry := self._inbox.last_held:
            self._inbox.take_back(entry)
            self._follow_hub()
            self._switch_to(entry)

    def go_to_terminal(self) -> None:
        if self._list:
            self._list.commit()
        if shown := self.shown:
            self._raise_terminal(shown, partial(self._went_to_terminal, shown))

    def open_list(self) -> None:
        if self._list:
            self._list.setFocus()
        elif self.entry:
            self._add_list(with_focus=True)
            self.panes_changed()
        self._show_status()

    def close_list(self) -> None:
        self._drop_list()
        if self._view:
            self._view.take_focus()
            self.panes_changed()
        else:
            self.refresh()

    def closeEvent(self, event: QCloseEvent) -> None:
        # Let the window close at logout without cancelling the request, because the person did not decline it.
        application = QGuiApplication.instance()
        if isinstance(application, QGuiApplication) and application.isSavingSession():
            return
        event.ignore()
        if not (self._page and event.spontaneous()):
            return
        view, allowed = self._view, self._input.allows_closing()
        if self._presenter.minimised:
            self.bring_back()
        if view is None or self.entry not in self._attention.queue:
            self.set_aside()
        elif allowed:
            view.host.close_requested()

    def changeEvent(self, event: QEvent) -> None:
        is_change = event.type() == QEvent.Type.WindowStateChange and self._page
        if is_change and self.isMinimized() != self._presenter.minimised:
            # The person minimised or restored the window through the desktop.
            self._presenter.minimised = self.isMinimized()
            self._input.guard.request_changed()
            (self._attention.set_aside if self.isMinimized() else self._attention.restored)()
        super().changeEvent(event)

    # Keyboard handling.

    def _window_keys(self) -> Keymap:
        keys: dict[str, Callable[[], object]] = {
            "Ctrl+Tab": partial(self._go_by, 1),
            "Ctrl+Shift+Tab": partial(self._go_by, -1),
            "Ctrl+L": self.close_list if self._list and self._list.has_focus else self.open_list,
            "Ctrl+G": self.go_to_terminal,
            "Ctrl+M": self.set_aside,
        }
        if self._agent_page and self._list and self._list.has_focus and self._list.is_at_rest:
            keys |= {key: partial(self._enter_with, key) for key in self._agent_page.keys_from_list()}
        if self._inbox.last_held and not self._has_typing_to_undo():
            keys["Ctrl+Z"] = self.undo
        return keys

    def _has_typing_to_undo(self) -> bool:
        field = self.focusWidget()
        if isinstance(field, Editor):
            return field.document().isUndoAvailable()
        return isinstance(field, QLineEdit) and field.isUndoAvailable()

    def _go_by(self, places: int) -> None:
        if queue := self._attention.queue:
            self.go_to(queue[(queue.index(self.entry) + places) % len(queue) if self.entry in queue else 0])

    def _enter_with(self, key: str = "") -> None:
        if page := self._agent_page:
            self._attention.asked_for([page.subject])
            if isinstance(page.subject, Session) and page.subject.draft:
                # Delay sending, so that pressing Enter twice does not send an old draft by accident.
                self._input.switched(asks_consent=False)
            page.take_focus()
            if shortcut := page.keymap().get(key):
                shortcut()

    # Methods that choose which entry to show.

    def _shows_departure(self) -> bool:
        """If the request on screen has ended without the person's answer, show why. Return True while that is shown."""
        view = self._view
        if view is None or view.host.has_left:
            return view is not None and self._departure.isActive()
        has_left = view.entry in self._attention.queue and view.entry not in self._inbox.queue(self.label)
        if not (DEPARTURE_SECONDS and self._is_in_front and has_left) or view.host.is_dealt_with:
            return False
        pane = self.panes.focused
        view.explain_key()
        view.host.show_departure()
        if pane:
            pane.setFocus()
        self._input.request_left()
        self._departure.start(int(DEPARTURE_SECONDS * 1000))
        return True

    def _follow_hub(self) -> None:
        context, attention, settings = self.context, self._attention, self.context.preferences.settings
        queue, sessions = self._inbox.queue(self.label), context.hub.sessions
        self._items = items_of([entry for entry in queue if entry.awaited], sessions)
        rows = [*context.hub.unread.entries, *sessions]
        attention.follow(time.monotonic(), queue, rows, self.shown, settings.do_not_disturb, _can_see_front_window)
        self._terminals.follow()
        self._presenter.follow_settings()
        something_waits = any(item.wants_person for item in self._items)
        self._summon_key.follow(settings.summon_key, something_waits or self._inbox.last_held is not None)
        if self._list:
            self._list.show_rows(self._items, queue, self.shown)

    def _screen(self) -> Screen:
        return Screen(
            shown=self.shown,
            is_in_use=self.draft is not None and self.draft.begun,
            is_up=self._presenter.is_on_screen,
            has_focus=self._input.has_focus,
            may_be_out_of_sight=self._presenter.may_be_out_of_sight,
            list_is_open=self._list is not None,
            list_cursor=self._list.subject if self._list else None,
            last_shown=self.context.hub.recovery.on_screen,
            undoable=self._inbox.last_held,
            take_focus=self.context.preferences.settings.take_focus,
        )

    def _switch_to(self, subject: Subject) -> None:
        self._attention.asked_for([subject])
        self._load(subject, guarded=False)
        self._input.switched(asks_consent(subject))

    def _show_idle_page(self) -> None:
        tr = self.context.preferences.tr_own
        self.show_page(IdlePage(tr, self.context.open_history, self.close_list), guarded=True)

    def _show(self, subject: Subject) -> bool:
        if subject is self.shown and not (self._view and self._view.host.has_left):
            self._follow_subject()
            return True
        if isinstance(subject, Session) and self._list:
            # Focus the list, so that keys meant for the previous page are not typed into the reply.
            self._list.setFocus()
        return self._load(subject, guarded=True)

    def _show_status(self) -> None:
        super()._show_status()
        if isinstance(shown := self.shown, Session) and self.is_watching(shown):
            self.context.hub.sessions.mark_read(shown)

    def _leave(self, minimised_with: Subject | None) -> None:
        if self._input.key_is_down:
            # Wait until the key is released, or it would auto-repeat into the program behind our window.
            self._input.once_keys_are_up(self.refresh)
            return
        self._drop_list()
        if not (minimised_with and self._page and system.platform().can_minimise(self)):
            self._put_away()
        elif self._show(minimised_with) and not self._presenter.minimised:
            self._presenter.minimise()
            self.panes_changed()

    def _new_page(self, subject: Subject) -> AgentPage:
        is_request = isinstance(subject, Entry) and subject not in self._attention.rows
        self.context.hub.recovery.showing(subject if isinstance(subject, Entry) and is_request else None)
        page: AgentPage
        if isinstance(subject, Session):
            from popup_gui.windows.session.page import SessionPage

            page = SessionPage(self.context, subject, self._actions)
            page.dialog.replied.connect(partial(self._attention.let_go_of, subject))
        elif is_request:
            page = RequestView(self.context, subject, self._actions)
            page.host.answered.connect(self._input.answered)
            page.host.left_to_terminal.connect(partial(self._raise_terminal, subject))
        else:
            page = NoticePage(self.context, subject, self._actions)
        self._attention.showing(subject)
        if self._list:
            self._list.show_rows(self._items, self._attention.queue, subject)
            self._list.follow(subject)
        return page

    def _show_others(self, width: int) -> None:
        if page := self._agent_page:
            queue, items = self._attention.queue, self._items
            in_terminals = sum(item.state == "waiting" and not item.requests for item in items)
            turns = sum(item.session.is_unread for item in items if item.session)
            waiting = len(queue) - (self.entry in queue) + in_terminals
            page.show_others(waiting, turns + len(self.context.hub.unread.entries), self._list is not None)
            if self._view:
                self._view.strip.show_queue([] if self._list else queue, self._view.entry, width)

    def _raise_terminal(self, subject: Subject, done: Callable[[str | None], object] = lambda _: None) -> None:
        origin = self.context.hub.origin(subject)
        # Wait until all keys are up, because a held key would repeat into the terminal, where Esc stops the agent.
        self._input.once_keys_are_up(partial(go_to_terminal, origin, self.translate, self, done))

    def _went_to_terminal(self, subject: Subject, problem: str | None) -> None:
        if self._agent_page is None or subject is not self.shown:
            return
        if problem:
            self._agent_page.say(problem)
        else:
            # Move our window out of the way, because it stays on top and would cover the terminal.
            self.set_aside()

    # Methods for the waiting list.

    def _add_list(self, with_focus: bool) -> ListPane:
        self._list = pane = ListPane(self.translate, self.context)
        self.panes.add(pane)
        pane.show_rows(self._items, self._attention.queue, self.shown)
        if self.shown:
            pane.follow(self.shown)
        pane.chosen.connect(self.go_to)
        pane.entered.connect(self._enter_with)
        pane.closed.connect(self.close_list)
        if with_focus:
            pane.setFocus()
        return pane

    def _drop_list(self) -> None:
        if self._list:
            self.content.setFocus()
            self.panes.remove(self._list)
            self._list = None
        self.context.hub.unread.remove(self._attention.list_closed())


def _can_see_front_window() -> bool:
    return system.platform().front_window() is not None
