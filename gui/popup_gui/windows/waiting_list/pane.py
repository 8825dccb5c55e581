"""The list pane on the left of the request window. The window shows the page for the row under its cursor."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QSizePolicy

from popup_gui import system
from popup_gui.attention.table import Subject
from popup_gui.hub.agenda import Item
from popup_gui.hub.entry import Entry
from popup_gui.hub.wording import headline
from popup_gui.look import icons
from popup_gui.look.theme import BOLD, font
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import QuietButton
from popup_gui.widgets.drag_bar import DragBar
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import Growing, column, row
from popup_gui.widgets.shortcut_bar import Hint, ShortcutBar
from popup_gui.widgets.side_panes import SidePane
from popup_gui.windows.template import WindowContext
from popup_gui.windows.waiting_list.model import WaitingModel
from popup_gui.windows.waiting_list.view import WaitingView
from popup_protocol.language import Translate

# Open a row's page after the cursor has stayed on it this long. The delay is longer than the key repeat interval, so
# holding an arrow key does not open every row on the way.
_RESTS_MS = 70


class ListPane(SidePane):
    name = "list"
    is_on_left = True
    natural_width = 310

    # Emitted with a row's subject when the cursor comes to rest on that row.
    chosen = Signal(object)
    # Emitted when the person wants to move the focus from the list to the page.
    entered = Signal()
    closed = Signal()

    def __init__(self, tr: Translate, context: WindowContext) -> None:
        super().__init__()
        self._tr = tr
        self.setAccessibleName(tr("The list"))
        self._model = WaitingModel(tr, context.hub, self)
        self._view = WaitingView(self._model)
        self._hub = context.hub
        self._last_shown: tuple[Sequence[Item], Sequence[Entry], Subject | None] = (), (), None
        self._is_following = False
        self._rested = QTimer(self, singleShot=True, interval=_RESTS_MS)
        self._rested.timeout.connect(self.commit)
        self._view.selectionModel().currentChanged.connect(self._moved)
        self._view.clicked.connect(self._enter)
        self.setFocusProxy(self._view)
        self._count = Label("", font(14, BOLD), inset=0)
        self._working = Label("", font(12), Color.SECONDARY, inset=0)
        self._working.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        menu = QuietButton(icons.app, tr("Menu"), context.open_menu, ink=Color.BLUE)
        history = QuietButton(icons.clock, tr("History"), context.open_history)
        self._clear = QuietButton(icons.check_all, tr("Clear what is unread"), self._dismiss_unread)
        close = QuietButton(icons.chevron_left, f"{tr('Close the list')} ({system.CTRL_NAME}+L)", self.closed.emit)
        top = DragBar()
        buttons = self._clear, history, close
        row(menu, 5, self._count, 4, Growing(self._working), *buttons, margins=(9, 0, 8, 0), on=top)
        self._shortcuts = ShortcutBar(names_all_keys=False)
        column(top, Growing(self._view), row(self._shortcuts, margins=(18, 10, 8, 18)), on=self)

    @property
    def subject(self) -> Subject | None:
        """The request, session or notice in the row that the list's cursor is on."""
        return self._view.row.subject if self._view.row else None

    def show_rows(self, items: Sequence[Item], queue: Sequence[Entry], shown: Subject | None) -> None:
        self._last_shown = items, queue, shown
        model, view = self._model, self._view
        row, place, scrolled = view.row, view.currentIndex().row(), view.verticalScrollBar().value()
        model.show_rows(items, [entry for entry in queue if not entry.awaited], shown)
        if view.row is None:
            # Put the cursor back after the rows were reset. Prefer the request on screen, which may have changed rows.
            wanted = [shown if row.holds(shown) else None, row.session, row.subject] if row else []
            places = [found for subject in wanted if (found := model.place_of(subject)) is not None]
            if row and row in model.rows and shown:
                places.append(model.rows.index(row))
            self._point_at(places[0] if places else place if shown else 0)
            view.updateGeometries()
            view.verticalScrollBar().setValue(scrolled)
        first, working = headline(self._tr, items)
        self._count.setText(first)
        self._working.setText(f"· {working}" if working else "")
        has_unread_turn = any(item.session.is_unread for item in items if item.session)
        self._clear.setVisible(has_unread_turn or bool(self._hub.unread.entries))
        view.viewport().update()

    def follow(self, subject: Subject) -> None:
        """Move the cursor to the row for the page that the window now shows."""
        self._rested.stop()
        if (place := self._model.place_of(subject)) is not None:
            self._point_at(place)
            self._view.scrollTo(self._view.currentIndex())

    @property
    def is_at_rest(self) -> bool:
        return not self._rested.isActive()

    def commit(self) -> None:
        self._rested.stop()
        if self.subject:
            self.chosen.emit(self.subject)

    def keymap(self) -> Keymap:
        page, everything = self._view.rows_in_page, len(self._model.rows)
        steps = {"Up": -1, "Down": 1, "PageUp": -page, "PageDown": page, "Home": -everything, "End": everything}
        return {
            **{key: partial(self._view.step, by) for key, by in steps.items()},
            "J": partial(self._view.step, 1),
            "K": partial(self._view.step, -1),
            "[": partial(self._step_by_section, -1),
            "]": partial(self._step_by_section, 1),
            **dict.fromkeys(("Enter", "Right", "Tab"), self._enter),
            **dict.fromkeys(("Delete", "Backspace"), self._dismiss),
            "Shift+Delete": self._dismiss_unread,
            "Esc": self.closed.emit,
        }

    def all_keys(self) -> list[Hint]:
        tr = self._tr
        more = [("[ ]", tr("previous or next section")), ("Del", tr("dismiss a notice or an ended session"))]
        return [*self._hints(), *more, ("Shift Del", tr("clear what is unread"))]

    def set_keys_live(self, live: bool) -> None:
        tr = self._tr
        self._shortcuts.set_hints(self._hints() if self.has_focus else [(f"{system.CTRL_NAME} L", tr("the list"))])
        self._shortcuts.set_live(live)
        self._view.viewport().update()

    def _hints(self) -> list[Hint]:
        tr = self._tr
        return [("↑ ↓", tr("move")), ("Enter", tr("open")), ("Esc", tr("close"))]

    def _point_at(self, place: int) -> None:
        self._is_following = True
        self._view.select(place)
        self._is_following = False

    def _moved(self) -> None:
        if not self._is_following:
            self._rested.start()

    def _step_by_section(self, way: int) -> None:
        here = self._view.currentIndex().row()
        ahead = [start for start in self._model.headings if (start - here) * way > 0]
        self._view.select(min(ahead, key=lambda start: abs(start - here), default=here))

    def _enter(self) -> None:
        if self._view.row and self.subject is None:
            self._model.shows_ended = not self._model.shows_ended
            self.show_rows(*self._last_shown)
            if self._model.shows_ended:
                self._view.step(1)
            return
        self.commit()
        self.entered.emit()

    def _dismiss(self) -> None:
        row = self._view.row
        if row and row.section == "notices":
            self._hub.unread.remove(row.entries)
        elif row and row.session and not (row.session.is_live or row.session.draft):
            self._hub.sessions.forget(row.session)

    def _dismiss_unread(self) -> None:
        self._hub.unread.remove(self._hub.unread.entries)
        for session in self._hub.sessions:
            self._hub.sessions.mark_read(session)
