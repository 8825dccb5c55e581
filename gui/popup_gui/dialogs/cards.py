"""Clickable cards for answering a question or a permission prompt: one for each option, and one for "Other"."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QButtonGroup, QSizePolicy

from popup_gui.look import icons, paint
from popup_gui.look.motion import Tween
from popup_gui.look.theme import MEDIUM, color, font, pad, px
from popup_gui.look.tokens import CARD_RADIUS, RING, TINT, Color
from popup_gui.widgets.button import Pressable, set_tip, shows_focus
from popup_gui.widgets.field import Field
from popup_gui.widgets.label import tip_for, whole_hint
from popup_gui.widgets.layout import column, wraps
from popup_protocol.kinds.view import Choice, Input
from popup_protocol.language import Translate
from popup_protocol.text.blocks import Style
from popup_protocol.text.inline import code_spans
from popup_protocol.text.visible import beginning, one_line

# Truncate a card's text at these limits, because laying out pages of text would freeze the window.
_MOST_CHARACTERS, _MOST_LINES = 2000, 40


def _words(tr: Translate, text: str, typeface: QFont) -> paint.Paragraph:
    shown, is_cut = beginning(text, _MOST_CHARACTERS, _MOST_LINES)
    pieces = [(run.text, Style.CODE in run.style) for run in code_spans(shown)]
    return paint.Paragraph([*pieces, (f" ({whole_hint(tr)})", False)] if is_cut else pieces, typeface)


class Card(Pressable):
    """The base of every card: a box with a key cap and a mark that shows whether it is chosen.

    Pass `several` if more than one card can be chosen. The card then looks and is announced like a check box.
    """

    def __init__(self, key: str, name: str, chosen: bool, on_press: Callable[[], None], several: bool = False) -> None:
        super().__init__(name, on_press)
        self._key = key
        self._drawn_chosen = chosen
        self._text_left = RING + px(45)
        self._text_right = RING + px(44)
        self._chosen = Tween(self, chosen)
        self.entrance = Tween(self, 1)
        self.setCheckable(True)
        # Screen readers announce a checkable button as a radio button if it is auto-exclusive, or else as a check box.
        self.setAutoExclusive(not several)
        # Each card has a group of its own, so that Qt does not untick the other cards when this one is ticked.
        QButtonGroup(self, exclusive=False).addButton(self)
        self.setChecked(chosen)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        # Handle `toggled` too, because a screen reader can check the card without clicking it.
        self.toggled.connect(lambda checked: on_press() if checked != self._drawn_chosen else None)

    def set_chosen(self, chosen: bool) -> None:
        self._drawn_chosen = chosen
        self.setChecked(chosen)
        self._chosen.to(chosen)

    def nextCheckState(self) -> None:
        """Do nothing, so that a click does not toggle the card. Only `set_chosen` changes its state."""

    def hitButton(self, position: QPoint) -> bool:
        return self.rect().contains(position)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        face, chosen = paint.grown(QRectF(self.rect()), -RING), self._chosen.value
        with paint.painting(self) as painter:
            # Start the fade-in at 60% opacity, so that the card is readable in its first frame.
            painter.setOpacity(0.6 + 0.4 * self.entrance.value)
            painter.translate(0, round(RING * (1 - self.entrance.value) - self.hover.value))
            paint.box(painter, face, CARD_RADIUS, color(Color.CARD), color(Color.LINE))
            paint.box(painter, face, CARD_RADIUS, color(Color.HOVER, self.hover.value))
            paint.box(painter, face, CARD_RADIUS, color(Color.BLUE, TINT * chosen), color(Color.BLUE, chosen))
            if shows_focus(self):
                paint.focus_ring(painter, face, CARD_RADIUS)
            else:
                paint.glow(painter, face, CARD_RADIUS, chosen)
            middle = self._middle(face)
            if self._key:
                cap = paint.square(face.x() + px(14), middle, px(19))
                paint.box(painter, cap, px(5), color(Color.CONTROL))
                ink = Color.TEXT if self.isChecked() else Color.SECONDARY
                paint.label(painter, cap, self._key, font(11), color(ink), paint.CENTER)
            self._paint_mark(painter, paint.square(face.right() - px(32), middle, px(18)), chosen)
            self._paint_words(painter)

    def _middle(self, face: QRectF) -> float:
        """Return the y coordinate on which the key cap and the check mark are centred."""
        return face.y() + min(face.height() / 2, px(46))

    def _paint_mark(self, painter: QPainter, mark: QRectF, chosen: float) -> None:
        several = not self.autoExclusive()
        radius = px(5) if several else mark.width() / 2
        paint.box(painter, mark, radius, color(Color.BLUE, chosen), color(Color.OUTLINE, 1 - chosen))
        if several:
            icons.draw(painter, icons.check, paint.grown(mark, -px(3)), color(Color.ON_FILL, chosen))
        else:
            paint.box(painter, paint.grown(mark, -px(5)), px(4), color(Color.ON_FILL, chosen))

    def _paint_words(self, painter: QPainter) -> None:
        raise NotImplementedError


class OptionCard(Card):
    def __init__(
        self, tr: Translate, index: int, choice: Choice, chosen: bool, on_press: Callable[[], None], several: bool
    ) -> None:
        name = f"{choice.label} ({choice.badge})" if choice.badge else choice.label
        super().__init__(str(index + 1) if index < 9 else "", one_line(name, 500), chosen, on_press, several)
        self.setAccessibleDescription(one_line(choice.description, 1000))
        self._label = _words(tr, choice.label, font(14, MEDIUM))
        self._description = _words(tr, choice.description, font(12.5))
        self._badge = choice.badge
        self._badge_width = paint.text_width(self._badge, font(11)) + px(14)
        wraps(self)

    def heightForWidth(self, width: int) -> int:
        room = width - self._text_left - self._text_right
        return 2 * (RING + pad(12)) + self._heading_height(room) + self._description.height(room)

    def _words_top(self) -> int:
        return 0

    def _badge_fits_beside(self, room: int) -> bool:
        return self._label.last_line_width(room) + px(7) + self._badge_width <= room

    def _heading_height(self, room: int) -> int:
        own_line = self._badge and not self._badge_fits_beside(room)
        return self._label.height(room) + (self._label.line_height if own_line else 0)

    def _paint_words(self, painter: QPainter) -> None:
        left, room = self._text_left, self.width() - self._text_left - self._text_right
        top = self._words_top() + RING + pad(12)
        below = top + self._heading_height(room)
        self._label.draw(painter, left, top, room, color(Color.TEXT))
        self._description.draw(painter, left, below + 1, room, color(Color.SECONDARY))
        if self._badge:
            indent = round(self._label.last_line_width(room)) + px(7) if self._badge_fits_beside(room) else 0
            badge = QRectF(left + indent, below - px(18), self._badge_width, px(17))
            paint.box(painter, badge, badge.height() / 2, color(Color.GREEN, TINT * (1 - self._chosen.value / 2)))
            paint.label(painter, badge, self._badge, font(11), color(Color.GREEN_TEXT), paint.CENTER)


class OtherCard(Card):
    """The card for "Other", which opens a field for an answer in the person's own words."""

    def __init__(
        self, tr: Translate, other: Input, on_press: Callable[[], None], several: bool, make_field: Callable[[], Field]
    ) -> None:
        name, description = one_line(other.label), other.how
        super().__init__("0", name, False, on_press, several)
        self._closed_words = name if name.endswith(("…", "...", ")", "）")) else f"{name}…"
        self._description = one_line(description, 400)
        self._description_height = px(17) if description else 0
        if description:
            self.setAccessibleDescription(self._description)
            set_tip(self, tip_for(tr, description))
        self._make_field = make_field
        self.field: Field | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def open_field(self) -> Field:
        if self.field is None:
            self.field = self._make_field()
            top = RING + pad(12) + px(19) + self._description_height
            margins = self._text_left - RING, top, self._text_right - RING, RING + pad(8)
            column(self.field, margins=margins, on=self)
        self.field.show()
        self.updateGeometry()
        return self.field

    def close_field(self) -> None:
        if self.field:
            self.field.hide()
            self.updateGeometry()

    @property
    def _is_open(self) -> bool:
        return self.field is not None and not self.field.isHidden()

    def sizeHint(self) -> QSize:
        field = self.field.sizeHint().height() - px(4) if self.field and self._is_open else 0
        return QSize(200, 2 * (RING + pad(12)) + px(19) + self._description_height + field)

    def _paint_words(self, painter: QPainter) -> None:
        line = QRectF(self._text_left, RING + pad(12), self.width() - self._text_left - self._text_right, px(19))
        words, ink = (self.accessibleName(), Color.TEXT) if self._is_open else (self._closed_words, Color.SECONDARY)
        paint.label(painter, line, words, font(14, MEDIUM), color(ink))
        paint.label(painter, line.translated(0, px(19)), self._description, font(12.5), color(Color.SECONDARY))
