"""The history window: a search field and filters, the list of past requests, and the selected entry in full."""

import math
import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QLayout, QStackedWidget, QWidget

from popup_gui import system
from popup_gui.config.preferences import Preferences
from popup_gui.look import paint
from popup_gui.look.theme import BOLD, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import Button, Look, Pressable
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.keys import REPEATABLE, chord_of
from popup_gui.widgets.label import Hairline, Label
from popup_gui.widgets.layout import Growing, column, row
from popup_gui.widgets.shortcut_bar import ShortcutBar
from popup_gui.widgets.text import Text
from popup_gui.windows.history import filters, wording
from popup_gui.windows.history.detail import Detail
from popup_gui.windows.history.entry_list import EntryList
from popup_gui.windows.history.filters import Filter
from popup_gui.windows.history.model import HistoryModel
from popup_gui.windows.small_window import SmallWindow
from popup_protocol.storage.history_search import Query

# In a window narrower than this, the selected entry is shown below the list instead of beside it.
_NARROW = 640
_NOTE_MS = 2000


class HistoryWindow(SmallWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.model = HistoryModel(preferences.tr_own, self)
        self._deleted_at = -math.inf
        self._note = ""
        self._note_expires = QTimer(self, singleShot=True, interval=_NOTE_MS)
        self._note_expires.timeout.connect(self._say)
        self._build()
        self.model.state_changed.connect(self._show_state)
        preferences.changed.connect(self._show_state)
        preferences.look_changed.connect(self._restyle)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Handle the window's keys before the search field or the list can consume them."""
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        chord = chord_of(event)
        keys = self._keys() | {"Enter": self._copy_answer}
        if watched is self.list:
            keys["Delete"] = self._delete
            keys.setdefault("Ctrl+C", self._copy_all)
            if chord not in keys and event.text().strip() and event.text().isprintable():
                self._search.setFocus()
                self._search.editor.insertPlainText(event.text())
                return True
        return _run(keys, event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._is_asking_to_clear and chord_of(event) == "Esc":
            self._stop_asking()
        elif chord_of(event) == "Enter" and isinstance(focused := self.focusWidget(), Pressable):
            _run({"Enter": focused.click}, event)
        elif self._is_asking_to_clear or not _run(self._keys(), event):
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_width()

    def _keys(self) -> dict[str, Callable[[], object]]:
        keys: dict[str, Callable[[], object]] = {
            "Up": partial(self.list.step, -1),
            "Down": partial(self.list.step, 1),
            "PageUp": self._detail.page_up,
            "PageDown": self._detail.page_down,
            "Ctrl+U": self._detail.switch_source,
            "Ctrl+F": self._search.setFocus,
            "Ctrl+D": self._delete,
        }
        if self.model.can_undo:
            keys["Ctrl+Z"] = self.model.undo
        if selection := self._detail.selection:
            keys["Ctrl+C"] = selection.copy
        return keys

    # Methods that build the widgets.

    def _build(self) -> None:
        tr = self._tr = self.model.translate = self._preferences.tr_own
        self.list = EntryList(self.model)
        self.list.current_changed.connect(self._show_state)
        self.list.installEventFilter(self)
        self._detail = Detail(tr)
        self._panes = row(Growing(self.list), 10, Growing(self._detail), margins=(12, 0, 10, 0))
        self._nothing = Label("", font(14), Color.SECONDARY)
        self._results = _pages(self._panes, column(None, row(None, self._nothing, None), None))
        browsing = column(self._build_search(), Growing(self._results), Hairline(), self._build_buttons())
        self._pages = _pages(browsing, self._build_question())
        self.fill(tr, tr("History"), column(self._pages), 900, 620, least_height=360)
        self._fit_width()
        self._show_state()
        self._search.setFocus()

    def _build_search(self) -> QLayout:
        tr, model = self._tr, self.model
        self._search = Field(FieldContext(tr), tr("Search"), " ".join(model.query.words), self._find, tr("Search"))
        self._search.editor.installEventFilter(self)
        self._project = Filter(
            tr("Project"), tr("All projects"), lambda: filters.project_choices(model.projects), self._find
        )
        self._host = Filter(tr("Host"), tr("All hosts"), lambda: filters.host_choices(model.hosts), self._find)
        self._outcome = Filter(tr("Outcome"), tr("All outcomes"), partial(filters.outcome_choices, tr), self._find)
        self._search_bar = row(
            Growing(self._search), row(self._project, self._host, self._outcome, None), margins=(12, 8, 12, 4)
        )
        return self._search_bar

    def _build_buttons(self) -> QLayout:
        tr = self._tr
        self._clear_button = Button(tr("Clear…"), self._ask_to_clear)
        self._undo_button = Button(tr("Undo"), self.model.undo)
        self._status = Label("", font(12), Color.SECONDARY)
        self._hints = ShortcutBar()
        self._hints.set_live(True)
        delete = Button(tr("Delete"), self._delete_clicked)
        self._copy_all_button = Button(tr("Copy all"), self._copy_all)
        self._copy_button = Button(tr("Copy answer"), self._copy_answer, Look.PRIMARY)
        self._entry_buttons = (delete, self._copy_button)
        left = (self._clear_button, self._undo_button, 8, self._status, Growing(self._hints))
        return row(*left, delete, self._copy_all_button, self._copy_button, margins=(12, 8, 12, 8))

    def _build_question(self) -> QLayout:
        """Build the page that confirms "Clear…". It fills the window, so that a double click hits no other button."""
        tr = self._tr
        heading = Text(tr, font(18, BOLD), align=paint.CENTER).set_plain(tr("Clear the whole history?"))
        words = Text(tr, font(13), Color.SECONDARY, paint.CENTER)
        words.set_plain(tr("Every entry is deleted, whatever the search and the filters show. This cannot be undone."))
        self._keep_button = Button(tr("Keep it"), self._stop_asking)
        buttons = row(None, self._keep_button, Button(tr("Delete the whole history"), self._clear, Look.DANGER), None)
        return column(None, heading, words, 12, buttons, None, margins=(24, 0, 14, 64))

    def _restyle(self) -> None:
        self._build()
        self._find()

    @property
    def _is_narrow(self) -> bool:
        return self.content.width() < px(_NARROW)

    def _fit_width(self) -> None:
        tr, is_narrow = self._tr, self._is_narrow
        self._copy_button.restyle(tr("Copy") if is_narrow else tr("Copy answer"), Look.PRIMARY)
        for layout in (self._panes, self._search_bar):
            layout.setDirection(QBoxLayout.Direction.TopToBottom if is_narrow else QBoxLayout.Direction.LeftToRight)
        self._show_state()

    def _show_state(self) -> None:
        tr, model, record = self._tr, self.model, self.list.record
        is_off = not self._preferences.settings.history
        if record:
            self._detail.show_record(record)
        if model.is_searching:
            self._nothing.setText(tr("Searching…") if model.query != Query() else "")
        elif model.query != Query():
            self._nothing.setText(tr("Nothing found"))
        else:
            self._nothing.setText("" if model.problem else tr("Requests and your answers will be listed here."))
        self._results.setCurrentIndex(0 if record else 1)
        for button in self._entry_buttons:
            button.setVisible(record is not None)
        self._copy_all_button.setVisible(record is not None and not self._is_narrow)
        self._undo_button.setVisible(model.can_undo)
        searching = tr("Searching…") if record and model.is_searching and model.query != Query() else ""
        warning = model.problem or (tr("History is off in the settings.") if is_off else "")
        self._status.setText(self._note or warning or searching)
        self._status.ink = Color.ORANGE_TEXT if warning and not self._note else Color.SECONDARY
        self._status.setVisible(bool(self._status.text()))
        hints = [("↑↓", tr("move")), ("Enter", tr("copy")), (f"{system.CTRL_NAME} D", tr("delete"))]
        self._hints.set_hints(hints if record and not self._status.text() else [])

    # Methods that carry out the person's actions.

    def _find(self, _text: str = "") -> None:
        words = tuple(self._search.editor.text().split())
        self.model.find(Query(words, self._project.value, self._host.value, self._outcome.value))

    def _say(self, note: str = "") -> None:
        self._note = note
        if note:
            self._note_expires.start()
        self._show_state()

    def _copy_answer(self) -> None:
        if record := self.list.record:
            self._copy(wording.answer(self._tr, record) or record.question)

    def _copy_all(self) -> None:
        if record := self.list.record:
            self._copy("\n\n".join(filter(None, (record.topic, record.question, wording.answer(self._tr, record)))))

    def _copy(self, text: str) -> None:
        QApplication.clipboard().setText(text)
        self._say(self._tr("Copied"))

    def _delete(self) -> None:
        if self.list.record:
            self.model.delete(self.list.currentIndex().row())

    def _delete_clicked(self) -> None:
        # Ignore the second click of a double click, which would delete the next entry too.
        if time.monotonic() - self._deleted_at > QApplication.doubleClickInterval() / 1000:
            self._deleted_at = time.monotonic()
            self._delete()

    @property
    def _is_asking_to_clear(self) -> bool:
        return self._pages.currentIndex() == 1

    def _ask_to_clear(self) -> None:
        self._pages.setCurrentIndex(1)
        self._keep_button.setFocus()

    def _stop_asking(self) -> None:
        self._pages.setCurrentIndex(0)
        self._search.setFocus()

    def _clear(self) -> None:
        self.model.clear()
        self._stop_asking()


def _pages(*layouts: QLayout) -> QStackedWidget:
    stack = QStackedWidget()
    for layout in layouts:
        page = QWidget()
        page.setLayout(layout)
        stack.addWidget(page)
    return stack


def _run(keys: dict[str, Callable[[], object]], event: QKeyEvent) -> bool:
    """Run the key's action, and return whether it has one. Auto-repeat works only for movement keys."""
    chord = chord_of(event)
    if chord in keys and (chord in REPEATABLE or not event.isAutoRepeat()):
        keys[chord]()
    return chord in keys
