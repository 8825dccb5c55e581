"""The assistant's sidebar. While the sidebar has the focus, no key reaches the request."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QMouseEvent, QShowEvent, QTextCursor
from PySide6.QtWidgets import QWidget

from popup_gui import system
from popup_gui.assistant import wording
from popup_gui.assistant.cards import CardContext
from popup_gui.assistant.chat import Chat
from popup_gui.assistant.conversation import Conversation, WholeCall
from popup_gui.look import icons
from popup_gui.look.theme import BOLD, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import Button, Look, Pressable, QuietButton, SmallButton
from popup_gui.widgets.drag_bar import DragBar
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Hairline, Label, Words
from popup_gui.widgets.layout import Growing, column, discard, row
from popup_gui.widgets.shortcut_bar import Hint
from popup_gui.widgets.side_panes import SidePane
from popup_gui.widgets.text import Text, toggle_source
from popup_protocol.language import Translate
from popup_protocol.storage.conversation import ToolCall
from popup_protocol.text.visible import one_line

_LEAST_WIDTH = 220
# The minimum width left for the request when the sidebar is dragged wider.
_REQUEST_WIDTH = 340


@dataclass(frozen=True)
class PaneActions:
    ask: Callable[[], None]
    collapse: Callable[[], None]
    back_to_request: Callable[[], None]
    open_settings: Callable[[], None]
    # Saves the sidebar's width after the person has dragged it. The width is in pixels at a text size of 100%.
    remember_width: Callable[[int], None]


class _Sidebar(SidePane):
    """The base class of the sidebar's two pages: the setup guide and the conversation."""

    name = "assistant"
    is_on_left = False
    natural_width = 360

    def __init__(self, tr: Translate, actions: PaneActions, width: int | None, *tools: QWidget | None) -> None:
        super().__init__()
        self._tr = tr
        self._actions = actions
        self.natural_width = width or self.natural_width
        self.setAccessibleName(tr("Assistant"))
        # A click anywhere in the sidebar gives it the keyboard focus.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        top = DragBar()
        close = QuietButton(icons.chevron, f"{tr('Close the assistant')} ({system.CTRL_NAME}+E)", actions.collapse)
        title = Label(self.accessibleName(), font(14, BOLD), inset=0)
        title.setMinimumWidth(title.sizeHint().width())
        row(title, px(6), *tools, close, margins=(px(16), 0, 8, 0), on=top)
        self._column = column(top, Hairline(), margins=(1, 0, 0, 0), on=self)
        self._grip = Grip(self)
        self._grip.dragged.connect(self._drag)
        self._grip.dropped.connect(lambda: actions.remember_width(self.natural_width))

    def showEvent(self, event: QShowEvent) -> None:
        if room := self.parentWidget():
            room.installEventFilter(self)
        self._grip.raise_()
        self._fit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._fit()
        return False

    def _fit(self) -> None:
        if (room := self.parentWidget()) and self.isVisible():
            others = [pane for pane in room.children() if isinstance(pane, SidePane) and pane is not self]
            free = room.width() - sum(px(pane.natural_width) for pane in others if pane.isVisible())
            width = max(1, min(px(self.natural_width), max(free - px(_REQUEST_WIDTH), free * 2 // 5)))
            if (self.minimumWidth(), self.maximumWidth()) != (width, width):
                self.setFixedWidth(width)
            self._grip.setGeometry(0, 0, px(7), room.height())

    def keymap(self) -> Keymap:
        return {"Esc": self._actions.back_to_request}

    def all_keys(self) -> list[Hint]:
        return [("Esc", self._tr("back to the request"))]

    def _drag(self, by: int) -> None:
        scale = px(1000) / 1000
        self.natural_width = max(_LEAST_WIDTH, round((self.width() - by) / scale))
        self._fit()
        self.natural_width = max(_LEAST_WIDTH, round(self.width() / scale))


class Grip(QWidget):
    """The handle on the sidebar's edge, by which its width is dragged."""

    # Carries how many pixels the pointer has moved to the right since the press.
    dragged = Signal(int)
    dropped = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._held_at = 0
        self.setCursor(Qt.CursorShape.SplitHCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held_at = event.position().toPoint().x()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.dragged.emit(self.mapFromGlobal(event.globalPosition().toPoint()).x() - self._held_at)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.dropped.emit()


class GuidePane(_Sidebar):
    """The setup guide, which the sidebar shows until a language model is configured."""

    def __init__(self, tr: Translate, actions: PaneActions, width: int | None) -> None:
        super().__init__(tr, actions, width, None)
        button = Button(tr("Set up the assistant…"), actions.open_settings, Look.PRIMARY)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        paragraphs = (
            tr("It reads the asker's project and explains. It can never answer for you."),
            tr("It needs a model: any OpenAI-compatible service, or a local server, which needs no key."),
            tr("Nothing is sent until you ask. Then the model gets the request and what it reads."),
        )
        body = column(Words(font(15, BOLD), text=tr("Ask before you answer")), margins=(px(12), px(16), px(12), 0))
        for paragraph in paragraphs:
            body.addLayout(column(px(8), Words(font(13), Color.SECONDARY, paragraph)))
        body.addLayout(column(px(14), row(button, None), None), 1)
        self._column.addLayout(body, 1)

    def keymap(self) -> Keymap:
        return {**super().keymap(), "Enter": self._actions.open_settings}


class ChatPane(_Sidebar):
    def __init__(self, tr: Translate, actions: PaneActions, width: int | None, chat: Chat, model: str) -> None:
        clear = SmallButton(tr("Clear"), chat.clear, Look.BARE)
        super().__init__(tr, actions, width, Label(one_line(model), font(12), Color.SECONDARY), None, clear)
        self._chat = chat
        self._whole: WholeCall | None = None
        name = tr("Ask about this request…")
        self._field = Field(FieldContext(tr), name, chat.draft, chat.typed, name)
        self._editor = self._field.editor
        self._editor.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._field.got_focus.connect(self._focused)
        self.setFocusProxy(self._editor)
        self._stop = SmallButton(tr("Stop"), chat.stop)
        self._conversation = Conversation(CardContext(tr, chat, self._open, actions.open_settings, self._rest_focus))
        self._column.addWidget(self._conversation, 1)
        # The warning that the last answer was about another request. It is outside the area that scrolls.
        self._elsewhere = Words(font(12))
        self._column.addLayout(column(self._elsewhere, margins=(px(12), 0, px(8), 0)))
        self._column.addLayout(row(Growing(self._field), self._stop, margins=(px(8), px(2), px(8), px(8))))
        chat.state_changed.connect(self._follow_chat)
        chat.rearranged.connect(self._follow_chat)
        self._follow_chat()

    def keymap(self) -> Keymap:
        view, focused = self._whole.text if self._whole else self._conversation, self.window().focusWidget()
        keys: dict[str, Callable[[], object]] = {
            "Enter": self._ask,
            "Esc": self._escape,
            "Tab": partial(self._move_focus, -1),
            "Shift+Tab": partial(self._move_focus, 1),
            "PageUp": partial(view.scroll_by, -0.8),
            "PageDown": partial(view.scroll_by, 0.8),
            "Ctrl+U": partial(toggle_source, self),
        }
        if isinstance(focused, Pressable):
            keys |= {"Enter": focused.click, "Space": focused.click}
        selected = next((text for text in self.findChildren(Text) if text.textCursor().hasSelection()), None)
        if selected and not self._editor.textCursor().hasSelection():
            keys["Ctrl+C"] = selected.copy
        return keys

    def all_keys(self) -> list[Hint]:
        tr = self._tr
        return [
            ("Enter", tr("ask")),
            ("Esc", tr("stop, or back to the request")),
            ("Tab", tr("next control")),
            ("PageUp PageDown", tr("scroll")),
        ]

    def _ask(self) -> None:
        if self._chat.draft.strip() and not self._chat.is_busy:
            self._close_whole()
            self._conversation.scroll_to_end()
            self._actions.ask()

    def _escape(self) -> None:
        if self._whole:
            self._close_whole()
        elif self.window().focusWidget() is not self._editor:
            self._editor.setFocus()
        elif self._chat.is_busy:
            self._chat.stop()
        else:
            self._actions.back_to_request()

    def _move_focus(self, by: int) -> None:
        """Move the focus for Tab. The order runs upwards from the field, and in each card Skip comes before Run."""
        buttons = [button for button in self.findChildren(SmallButton) if button.isVisible()]
        buttons.sort(key=lambda button: (button.mapTo(self, button.rect().center()).y(), -button.x()))
        stops: list[QWidget] = [*(button for button in buttons if button is not self._stop), self._editor]
        focused = self.window().focusWidget()
        stop = stops[((stops.index(focused) if focused in stops else -1) + by) % len(stops)]
        stop.setFocus()
        if self._conversation.isAncestorOf(stop):
            self._conversation.ensureWidgetVisible(stop)

    def _rest_focus(self, leaving: QWidget) -> None:
        focused = self.window().focusWidget()
        if focused and (focused is leaving or leaving.isAncestorOf(focused)):
            self._editor.setFocus()

    def _open(self, call: ToolCall) -> None:
        self._editor.setFocus()
        self._whole = WholeCall(self._tr, call, self._close_whole)
        self._conversation.hide()
        self._column.insertWidget(2, self._whole, 1)

    def _close_whole(self) -> None:
        if self._whole:
            self._editor.setFocus()
            discard(self._whole)
            self._whole = None
            self._conversation.show()

    def _focused(self) -> None:
        if not self._chat.link.is_running:
            self._chat.wake()

    def _follow_chat(self) -> None:
        self._stop.setVisible(self._chat.is_busy)
        if question := self._chat.question_about_another:
            words = self._tr("The answer above is not about this request. {about}")
            self._elsewhere.say(words.format(about=wording.asked_about(self._tr, question)), Color.ORANGE_TEXT)
        self._elsewhere.setVisible(question is not None)
        if self._editor.text() != self._chat.draft:
            self._editor.setPlainText(self._chat.draft)
            self._editor.moveCursor(QTextCursor.MoveOperation.End)
