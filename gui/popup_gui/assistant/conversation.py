"""The assistant's scrolling column of cards, and the page that shows one tool call in full."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from popup_gui import workers
from popup_gui.assistant import wording
from popup_gui.assistant.cards import CallCard, Card, CardContext, card_for
from popup_gui.look.theme import BOLD, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets import guarding
from popup_gui.widgets.button import Look, SmallButton
from popup_gui.widgets.label import Label, Words
from popup_gui.widgets.layout import Growing, column, discard, holder, row
from popup_gui.widgets.scrolling import PageArea
from popup_gui.widgets.text import Text
from popup_protocol.language import Translate
from popup_protocol.storage.conversation import Item, Reply, Session, ToolCall
from popup_protocol.text.visible import one_line

# Show this many cards at first, and this many more each time that the person presses Show earlier.
_CARDS_AT_ONCE = 30


class Conversation(PageArea):
    def __init__(self, context: CardContext) -> None:
        super().__init__()
        self._context = context
        self._chat = chat = context.chat
        self._cards: dict[str, Card] = {}
        self._most = _CARDS_AT_ONCE
        # While cards are added or grow, the view is kept this many pixels from the bottom. If None, it is left alone.
        self._from_end: int | None = 0
        tr = context.tr
        about = tr("It reads the asker's project and explains. It can never answer for you.")
        sent = tr("Nothing is sent until you ask. Then the model gets the request and what it reads.")
        self._empty = Words(font(12.5), Color.SECONDARY, f"{about}\n\n{sent}")
        self._earlier = SmallButton(tr("Show earlier"), self._show_earlier, Look.BARE)
        self._waiting = Words(font(12), Color.SECONDARY, tr("Thinking…"))
        self._column = column()
        self._column.setSpacing(px(7))
        parts = (self._empty, self._earlier, self._column, px(6), self._waiting, None)
        self.setWidget(holder(column(*parts, margins=(px(15), px(14), px(5), px(4)))))
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(self._keep_place)
        bar.valueChanged.connect(self._scrolled)
        chat.rearranged.connect(self._arrange)
        chat.item_changed.connect(self._follow)
        chat.state_changed.connect(self._follow_state)
        self._arrange()

    def scroll_to_end(self) -> None:
        self._most = _CARDS_AT_ONCE
        self._from_end = 0
        self._keep_place()

    def _arrange(self) -> None:
        items = self._chat.transcript.items
        shown = list(items.values())[-self._most :]
        for name in self._cards.keys() - {item.id for item in shown}:
            gone = self._cards.pop(name)
            self._context.rest_focus(gone)
            discard(gone)
        for place, item in enumerate(shown):
            if item.id not in self._cards:
                self._cards[item.id] = card_for(item, self._context)
            if self._column.indexOf(card := self._cards[item.id]) != place:
                self._column.removeWidget(card)
                self._column.insertWidget(place, card)
                card.show()
        if len(shown) == len(items):
            self._context.rest_focus(self._earlier)
        self._earlier.setVisible(len(shown) < len(items))
        self._empty.setVisible(not items)
        self._follow_state()

    def _follow(self, item: Item) -> None:
        card = self._cards.get(item.id)
        has_moved = not card or (
            isinstance(card, CallCard) and isinstance(item, ToolCall) and card.call.state != item.state
        )
        if card:
            card.follow(item)
        else:
            self._cards[item.id] = card = card_for(item, self._context)
            self._column.addWidget(card)
            card.show()
            self._empty.hide()
        if isinstance(item, ToolCall) and item.state == "asking":
            self.scroll_to_end()
        self._show_waiting()
        if has_moved and any(call.state == "asking" for call in self._calls()):
            # Restart the input guard's delay, because a Run button has appeared or moved under the pointer.
            guarding.offer_consent(self)

    def _follow_state(self) -> None:
        for name, card in self._cards.items():
            if not isinstance(card, CallCard) or card.call != self._chat.transcript.items[name]:
                card.follow(self._chat.transcript.items[name])
        self._show_waiting()

    def _show_waiting(self) -> None:
        is_writing = isinstance(next(reversed(self._chat.transcript.items.values()), None), Reply)
        self._waiting.setVisible(self._chat.is_busy and not is_writing and all(call.is_over for call in self._calls()))

    def _calls(self) -> list[ToolCall]:
        return [card.call for card in self._cards.values() if isinstance(card, CallCard)]

    def _show_earlier(self) -> None:
        bar = self.verticalScrollBar()
        self._most = len(self._cards) + _CARDS_AT_ONCE
        self._from_end = bar.maximum() - bar.value()
        self._arrange()

    def _keep_place(self) -> None:
        if self._from_end is not None:
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum() - self._from_end)

    def _scrolled(self, value: int) -> None:
        self._from_end = 0 if value >= self.verticalScrollBar().maximum() - 4 else None


class WholeCall(QWidget):
    """The page that shows one tool call's arguments and result in full."""

    def __init__(self, tr: Translate, call: ToolCall, close: Callable[[], None]) -> None:
        super().__init__()
        name = Label(one_line(" · ".join(filter(None, (call.server, call.tool)))), font(13, BOLD))
        self.text = Text(tr, font(12))
        heading = row(name, None, SmallButton(tr("Go back"), close), margins=(0, 0, px(6), 0))
        column(heading, 4, Growing(self.text), margins=(px(12), px(8), px(4), px(4)), on=self)
        show = partial(self._show, wording.whole_arguments(call))
        show("" if call.stored else call.result)
        if stored := call.stored:
            workers.run(lambda: Session().stored(stored), show, owner=self, failed=lambda _: show(call.result))

    def _show(self, arguments: str, result: str) -> None:
        self.text.set_code("\n\n".join(filter(None, (arguments, result))), boxes_code=False)
