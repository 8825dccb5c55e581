"""The bar that shows the keys which work right now."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from popup_gui.look import paint, sheets
from popup_gui.look.motion import Tween
from popup_gui.look.theme import color, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.label import Label

_GAP = 10
_LINE_HEIGHT = 20

# A key hint, as (key names, action).
Hint = tuple[str, str]

# A window in which F1 lists all shortcuts sets this Qt property to the words for that hint. Its bars then show them.
ALL_KEYS_WORDS = "allKeysWords"


class ShortcutBar(QLabel):
    """A line of key hints, most useful first. Hints that do not fit are omitted, and F1 lists them all."""

    def __init__(self, centered: bool = False, names_all_keys: bool = True) -> None:
        super().__init__()
        self._names_all_keys = names_all_keys
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._centered = centered
        self.hints: Sequence[Hint] = ()
        self._live = Tween(self)

    def set_hints(self, hints: Sequence[Hint]) -> None:
        if hints != self.hints:
            self.hints = hints
            self.setText(", ".join(" ".join(hint) for hint in hints))

    def set_live(self, live: bool) -> None:
        """Show whether the shortcuts work now. If they do not, the key caps are drawn as outlines."""
        self._live.to(live)

    def sizeHint(self) -> QSize:
        return QSize(0, px(_LINE_HEIGHT))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def shown_hints(self) -> list[Hint]:
        """Return the hints that fit the bar's present width."""
        all_keys = self._names_all_keys and self.window().property(ALL_KEYS_WORDS)
        last: list[Hint] = [("F1", all_keys)] if all_keys else []
        shown: list[Hint] = []
        # Leave a gap, because a button may be directly beside the bar.
        room = self.width() - _GAP - _width_of(last)
        if room < 0:
            return []
        for hint in self.hints:
            if (width := _width_of([hint]) + px(_GAP)) <= room:
                shown.append(hint)
                room -= width
        return shown + last

    def paintEvent(self, event: QPaintEvent) -> None:
        small, ink, live, hints = font(11), color(Color.SECONDARY), self._live.value, self.shown_hints()
        left = (self.width() - _width_of(hints)) // 2 if self._centered else 0
        top = (self.height() - px(_LINE_HEIGHT)) // 2 + 1
        with paint.painting(self) as painter:
            for keys, action in hints:
                cap = QRectF(left, top, _cap_width(keys), px(_LINE_HEIGHT) - 2)
                paint.box(painter, cap, px(5), color(Color.CONTROL, live), color(Color.LINE, 1 - live))
                paint.label(painter, cap, cap_text(keys), small, ink, paint.CENTER)
                paint.label(painter, QRectF(cap.right() + px(5), top, self.width(), cap.height()), action, small, ink)
                left += _width_of([(keys, action)]) + px(_GAP)


def cap_text(keys: str) -> str:
    """Return the text for a key cap. Separate digits by commas, because "1 3" would read as 13."""
    return re.sub(r"(?<=\d) (?=\d)", ", ", keys)


def _cap_width(keys: str) -> int:
    return max(px(18), paint.text_width(cap_text(keys), font(11)) + px(10))


def _width_of(hints: Sequence[Hint]) -> int:
    widths = (_cap_width(keys) + px(5) + paint.text_width(action, font(11)) + px(_GAP) for keys, action in hints)
    return sum(widths) - px(_GAP)


def key_cap(keys: str) -> QWidget:
    """Return a widget that shows a key's name in a small box, as the shortcut bar does."""
    cap = Label(cap_text(keys), font(11), inset=px(6))
    cap.setFixedSize(cap.sizeHint().width(), px(_LINE_HEIGHT))
    sheets.box(cap, Color.CONTROL, radius=px(5))
    return cap
