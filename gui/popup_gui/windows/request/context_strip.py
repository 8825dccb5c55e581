"""The strip that gives a request's context: the person's last instruction, and what the agent said before asking."""

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from popup_gui import system
from popup_gui.hub.wording import glimpse
from popup_gui.look import icons, paint
from popup_gui.look.theme import color, font, px
from popup_gui.look.tokens import GUTTER, RING, Color
from popup_gui.widgets.button import QuietButton
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import Growing, column, discard, keeps_room_when_hidden, row, wraps
from popup_gui.widgets.text import Text
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line

_TEXT_SIZE = 12
_LEFT, _BELOW = 24, 10
_MOST_UNFOLDED_HEIGHTS = 90, 220
_FOLDED_LINES = 1, 3


class _Glimpse(QWidget):
    """A widget that shows the beginning of a text, in at most a given number of lines."""

    resized = Signal()

    def __init__(self, text: str, lines: int) -> None:
        super().__init__()
        self._text = glimpse(text, 300 * lines)
        self._lines = lines
        self._is_abridged = "\n" in text or len(text) > 300 * lines
        self._paragraphs: dict[int, paint.Paragraph] = {}
        self.setAccessibleName(self._text)
        wraps(self)

    @property
    def is_cut(self) -> bool:
        return self._is_abridged or self._fitted(self.width()) != self._text

    def heightForWidth(self, width: int) -> int:
        return self._paragraph(width).height(width - RING) + RING

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def sizeHint(self) -> QSize:
        return QSize(100, px(16))

    def paintEvent(self, event: QPaintEvent) -> None:
        with paint.painting(self) as painter:
            self._paragraph(self.width()).draw(painter, RING, RING, self.width() - RING, color(Color.SECONDARY))

    def _fitted(self, width: int) -> str:
        # Allow for the space that word wrapping wastes at the end of every line but the last.
        room = (width - RING) * self._lines - px(50) * (self._lines - 1) - 2
        return QFontMetrics(font(_TEXT_SIZE)).elidedText(self._text, Qt.TextElideMode.ElideRight, room)

    def _paragraph(self, width: int) -> paint.Paragraph:
        if width not in self._paragraphs:
            self._paragraphs = dict(list(self._paragraphs.items())[-3:])
            self._paragraphs[width] = paint.Paragraph(self._fitted(width), font(_TEXT_SIZE))
        return self._paragraphs[width]


class ContextStrip(QWidget):
    """Shows the person's instruction and the agent's words, shortened until expanded. Hidden if both are empty."""

    toggled = Signal()

    def __init__(self, tr: Translate) -> None:
        super().__init__()
        self._tr = tr
        self._words = "", "", ""
        self._is_unfolded = False
        self._body: QWidget | None = None
        self._row = row(margins=(_LEFT + px(12), 0, GUTTER, _BELOW), on=self)
        self.hide()

    def show_words(self, instruction: str, host: str = "", said: str = "") -> None:
        if (words := (instruction.strip(), host, said.strip())) != self._words:
            self._words = words
            self._build()

    def height_for(self, width: int) -> int:
        return 0 if self.isHidden() else self.heightForWidth(width)

    def keymap(self) -> Keymap:
        return {} if self.isHidden() else {"Ctrl+I": self._toggle}

    def paintEvent(self, event: QPaintEvent) -> None:
        with paint.painting(self) as painter:
            line = QRectF(_LEFT, RING, 2, self.height() - _BELOW - RING + 1)
            paint.box(painter, line, 1, color(Color.OUTLINE, 0.6))

    def _offer_the_rest(self) -> None:
        if self._body and (button := self._body.findChild(QuietButton)):
            button.setVisible(any(shown.is_cut for shown in self._body.findChildren(_Glimpse)))

    def _toggle(self) -> None:
        self._is_unfolded = not self._is_unfolded
        self._build()
        self.toggled.emit()

    def _build(self) -> None:
        tr, (instruction, host, said) = self._tr, self._words
        if self._body:
            discard(self._body)
        self._body = QWidget()
        names = tr("You"), one_line(host.partition(" ")[0], 12)
        name_width = max(paint.text_width(name, font(_TEXT_SIZE)) for name in names) + px(6)
        lines = column()
        for place, text in enumerate((instruction, said)):
            if text:
                name = Label(names[place], font(_TEXT_SIZE), Color.SECONDARY, inset=0)
                name.setFixedWidth(name_width)
                lines.addLayout(row(column(RING, name, None), Growing(self._text(text, place))))
        layout = row(Growing(lines), on=self._body)
        icon, words = (icons.minus, tr("Show less")) if self._is_unfolded else (icons.chevron_down, tr("Show all"))
        button = QuietButton(icon, f"{words} ({system.CTRL_NAME}+I)", self._toggle)
        button.setFixedHeight(px(16) + RING)
        keeps_room_when_hidden(button)
        layout.addLayout(column(button, None))
        self._row.addWidget(self._body)
        self._body.show()
        self.setVisible(bool(instruction or said))

    def _text(self, text: str, place: int) -> QWidget:
        if not self._is_unfolded:
            shown = _Glimpse(text, _FOLDED_LINES[place])
            shown.resized.connect(self._offer_the_rest)
            return shown
        whole = Text(self._tr, font(_TEXT_SIZE))
        whole.setMaximumHeight(px(_MOST_UNFOLDED_HEIGHTS[place]))
        return whole.set_markdown(text) if place else whole.set_plain(text)
