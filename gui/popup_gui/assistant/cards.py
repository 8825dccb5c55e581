"""A widget for each kind of item in the conversation."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QRectF, QSize, QTimer
from PySide6.QtGui import QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from popup_gui.assistant import wording
from popup_gui.assistant.chat import Chat
from popup_gui.look import icons, paint, sheets
from popup_gui.look.theme import BOLD, color, font, px
from popup_gui.look.tokens import GUTTER, RING, TINT, Color
from popup_gui.widgets import guarding
from popup_gui.widgets.button import Look, SmallButton
from popup_gui.widgets.label import Words
from popup_gui.widgets.layout import Growing, column, discard, row, wraps
from popup_gui.widgets.scrolling import TALL
from popup_gui.widgets.text import Text
from popup_protocol.language import Translate
from popup_protocol.storage.conversation import Item, Problem, Question, Reply, ToolCall
from popup_protocol.text.visible import one_line, visible
from popup_protocol.wire.assistant import cause_words

# Re-render a streaming reply at most this often.
_REDRAW_MS = 50
_SECTION_CHARACTERS, _SECTION_LINES, _MOST_SECTIONS = 1000, 30, 40
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")


@dataclass(frozen=True)
class CardContext:
    """The state and callbacks shared by all cards of one conversation."""

    tr: Translate
    chat: Chat
    open_call: Callable[[ToolCall], None]
    open_settings: Callable[[], None]
    # Moves the focus from the given widget to the question field. Call it before hiding or removing a widget, because
    # Qt could otherwise give the focus to a button that answers the request.
    rest_focus: Callable[[QWidget], None]


class Card(QWidget):
    def follow(self, item: Item) -> None:
        """Redraw the card, after its item or the state of the conversation has changed."""


def card_for(item: Item, context: CardContext) -> Card:
    if isinstance(item, Question):
        return QuestionCard(item, context)
    if isinstance(item, Reply):
        return ReplyCard(item, context)
    return CallCard(item, context) if isinstance(item, ToolCall) else ProblemCard(item, context)


class QuestionCard(Card):
    """Shows the person's question. If it was about a request that is not on screen, a caption names that request."""

    def __init__(self, question: Question, context: CardContext) -> None:
        super().__init__()
        self._chat = context.chat
        self._caption = Words(font(11.5), Color.SECONDARY, wording.asked_about(context.tr, question))
        column(self._caption, _Bubble(question, context), on=self)
        self.follow(question)

    def follow(self, item: Item) -> None:
        self._caption.setVisible(isinstance(item, Question) and item.about != self._chat.about)


class _Bubble(QWidget):
    """The person's question, in a tinted box at the right."""

    def __init__(self, question: Question, context: CardContext) -> None:
        super().__init__()
        wraps(self)
        self._text = Text(context.tr, font(13)).set_plain(question.text)
        self._text.setParent(self)
        lines = visible(question.text[:2000]).split("\n")
        self._natural = max(paint.text_width(line, font(13)) for line in lines) + 2 * RING + GUTTER + 4

    def heightForWidth(self, width: int) -> int:
        return self._text.heightForWidth(self._text_width(width)) + px(6)

    def sizeHint(self) -> QSize:
        return QSize(100, px(32))

    def resizeEvent(self, event: QResizeEvent) -> None:
        width = self._text_width(self.width())
        self._text.setGeometry(self.width() - width, px(3), width, self.height() - px(6))
        sheets.box(self, (Color.BLUE, TINT * 1.4), radius=px(11), margins=(self._text.x() - px(9), 0, 0, 0))

    def _text_width(self, width: int) -> int:
        return min(self._natural, width - px(40))


class ReplyCard(Card):
    """The model's reply. It is split into several `Text` widgets, because one long widget is slow to redraw."""

    def __init__(self, reply: Reply, context: CardContext) -> None:
        super().__init__()
        self._tr = context.tr
        self._latest = reply.text
        self._sections: list[tuple[Text, str]] = []
        self._column = column(on=self)
        self._soon = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._soon.timeout.connect(self._redraw)
        self._redraw()

    def follow(self, item: Item) -> None:
        if isinstance(item, Reply) and item.text != self._latest:
            self._latest = item.text
            if not self._soon.isActive():
                self._soon.start()

    def _redraw(self) -> None:
        sources = sections(self._latest)
        # Remove surplus sections. The reply can shrink when it is complete, because the model's reasoning is dropped.
        while len(self._sections) > len(sources):
            discard(self._sections.pop()[0])
        for place, source in enumerate(sources):
            if place == len(self._sections):
                self._sections.append((Text(self._tr, font(13)).set_markdown(source), source))
                self._column.addWidget(self._sections[-1][0])
            text, shown = self._sections[place]
            if source != shown:
                # A very tall section has its own scroll bar. If it was scrolled to the end, keep it there as it grows.
                bar = text.verticalScrollBar()
                was_at_end = bar.value() == bar.maximum()
                self._sections[place] = text.set_markdown(source, keeps_place=True), source
                if was_at_end and text.heightForWidth(text.width()) >= TALL:
                    text.scroll_to_end()


def sections(source: str) -> list[str]:
    """Split Markdown into sections, so that appending text never moves an earlier split.

    A new section starts only at an unindented line that follows a blank line, and never inside a code block.
    """
    done: list[str] = []
    lines: list[str] = []
    fence, size, start = "", 0, 0
    for line in source.splitlines(keepends=True):
        is_full = size > _SECTION_CHARACTERS or len(lines) > _SECTION_LINES
        if is_full and not fence and not lines[-1].strip() and not line[0].isspace():
            done.append("".join(lines))
            lines, size, start = [], 0, start + size
            if len(done) == _MOST_SECTIONS:
                break
        if marks := _FENCE.match(line):
            is_closing = marks[1].startswith(fence) and not line[marks.end() :].strip()
            fence = ("" if is_closing else fence) if fence else marks[1]
        lines.append(line)
        size += len(line)
    return [*done, source[start:]]


class CallCard(Card):
    def __init__(self, call: ToolCall, context: CardContext) -> None:
        super().__init__()
        self.call = call
        self._context = context
        self._title = Words(font(12.5, BOLD))
        brief, self._brief_is_whole = wording.brief_arguments(call)
        self._title.say([(one_line(call.tool, 80), False), *[(" ", False), (brief, True)] * bool(brief)], Color.TEXT)
        self.setAccessibleName(self._title.accessibleName())
        self._status = Words(font(12))
        self._open = SmallButton(context.tr("Open"), lambda: context.open_call(self.call), Look.BARE)
        self._asking: QWidget | None = None
        title = row(px(16), self._title, margins=(0, 0, RING, 0))
        status = row(Growing(column(2, self._status)), column(self._open, None))
        self._column = column(title, status, margins=(px(8), px(8), px(4), px(4)), on=self)
        self.follow(call)

    def follow(self, item: Item) -> None:
        assert isinstance(item, ToolCall)
        self.call = item
        is_red = item.state == "failed" or (item.state == "asking" and item.risk == "destructive")
        self._status.say(wording.call_status(self._context.tr, item), Color.RED_TEXT if is_red else Color.SECONDARY)
        self.setAccessibleDescription(self._status.accessibleName())
        if item.state == "asking" and not self._asking:
            self._asking = self._question()
            self._column.addWidget(self._asking)
        elif item.state != "asking" and self._asking:
            self._context.rest_focus(self._asking)
            discard(self._asking)
            self._asking = None
        self.update()

    def showEvent(self, event: QShowEvent) -> None:
        if self._asking:
            guarding.offer_consent(self)

    def paintEvent(self, event: QPaintEvent) -> None:
        call, face = self.call, QRectF(self.rect())
        is_grave = call.risk == "destructive"
        icon, ink = {
            "asking": (icons.warning, Color.RED) if is_grave else (icons.single, Color.ORANGE),
            "running": (icons.current, Color.BLUE),
            "done": (icons.check, Color.GREEN),
            "failed": (icons.close, Color.RED),
        }.get(call.state, (icons.minus, Color.SECONDARY))
        with paint.painting(self) as painter:
            paint.box(painter, face, px(10), color(Color.CARD), color(Color.LINE))
            if call.state == "asking":
                paint.box(painter, face, px(10), color(ink, 0.06 if is_grave else 0), color(ink, 0.8))
            icons.draw(painter, icon, paint.square(px(12), self._title.y() + px(8.5) + 2, px(12)), color(ink))
            if call.state == "running" and call.progress is not None:
                track = QRectF(px(12), face.bottom() - px(5), face.width() - px(24), px(2.5))
                paint.box(painter, track, 1.5, color(Color.CONTROL))
                track.setWidth(max(3, track.width() * call.progress))
                paint.box(painter, track, 1.5, color(Color.BLUE))

    def _question(self) -> QWidget:
        tr, chat, call, panel = self._context.tr, self._context.chat, self.call, QWidget()
        skip = SmallButton(tr("Skip"), lambda: chat.decide(call, False))
        look = Look.DANGER if call.risk == "destructive" else Look.PLAIN
        run = SmallButton(tr("Run"), lambda: chat.decide(call, True), look)
        run.decisive = True
        lines = column(row(None, skip, run, margins=(0, 0, px(2), px(2))), on=panel)
        if not self._brief_is_whole:
            # Show all arguments above the Run button, because the card's title omits some of them.
            lines.insertWidget(0, Text(tr, font(12)).set_code(wording.whole_arguments(call)))
        return panel


class ProblemCard(Card):
    def __init__(self, problem: Problem, context: CardContext) -> None:
        super().__init__()
        self._context = context
        self._is_quiet = problem.cause == "stopped"
        tr, ink = context.tr, Color.SECONDARY if self._is_quiet else Color.ORANGE_TEXT
        self.setAccessibleName(cause_words(tr, problem.cause))
        margins = (0, 0, 0, 0) if self._is_quiet else (px(8), px(7), px(4), px(6))
        lines = column(Words(font(12.5), ink, self.accessibleName()), margins=margins, on=self)
        if not self._is_quiet:
            sheets.box(self, (Color.ORANGE, TINT * 0.7), radius=px(10))
        if problem.detail:
            lines.addWidget(Text(tr, font(11.5), Color.SECONDARY).set_plain(problem.detail))
        self._buttons = QWidget(self)
        buttons = row(None, SmallButton(tr("Try again"), context.chat.retry), on=self._buttons)
        if problem.cause in wording.SETTINGS_CAUSES:
            buttons.insertWidget(1, SmallButton(tr("Settings…"), context.open_settings))
        lines.addWidget(self._buttons)
        self.follow(problem)

    def follow(self, item: Item) -> None:
        can_retry = isinstance(item, Problem) and item.ends_turn and self._context.chat.can_retry(item.turn)
        if not can_retry:
            self._context.rest_focus(self._buttons)
        self._buttons.setVisible(can_retry)
