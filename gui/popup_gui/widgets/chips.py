"""A row of chips (small pill-shaped buttons). It shows the current chip and as many neighbours as fit, and collapses
the rest into "+N" chips.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from popup_gui.look import icons
from popup_gui.look.theme import pad, px
from popup_gui.look.tokens import TINT, Color
from popup_gui.widgets.button import Face, LineButton, set_tip
from popup_gui.widgets.layout import discard
from popup_protocol.language import Translate

_GAP = 6


@dataclass(frozen=True)
class ChipFace:
    """The text, icon and colours of one chip."""

    text: str
    # The meaning of the icon and the colours, for the tooltip and for screen readers.
    state: str = ""
    ink: Color = Color.SECONDARY
    icon: icons.Icon | None = None
    dot: Color | None = None
    filled: bool = False

    def appearance(self, current: bool = False) -> Face:
        face = Face(self.text, self.ink, self.dot, self.icon, radius=8 if self.filled else None)
        if current:
            return replace(
                face, ink=Color.TEXT, fill=(Color.BLUE, 0.2), border=(Color.BLUE, TINT if self.filled else 0.7)
            )
        return replace(face, fill=(Color.CONTROL, 0.7)) if self.filled else face


class Chip(LineButton):
    def __init__(self, face: ChipFace, current: bool, on_press: Callable[[], object]) -> None:
        super().__init__(face.text, on_press)
        self.face = face
        self.current = current
        self.setAccessibleDescription(face.state)
        set_tip(self, f"{face.text}\n{face.state}".strip())

    def appearance(self) -> Face:
        return self.face.appearance(self.current)


class ChipRow(QWidget):
    def __init__(
        self, tr: Translate, name: str, face_of: Callable[[int], ChipFace], on_press: Callable[[int], None]
    ) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._tr = tr
        self._face_of = face_of
        self._on_press = on_press
        self._count = self._current = self._first = self._end = 0
        self._following = True
        self._wheel = 0
        self._chips: dict[tuple[int, ChipFace, bool], Chip] = {}

    def set(self, count: int, current: int) -> None:
        self._following |= current != self._current
        self._count = count
        self._current = current
        self._arrange()

    def turn_current_icon(self, degrees: float) -> None:
        for chip in self._chips.values():
            if chip.current:
                chip.icon_degrees = degrees
                chip.update()

    def sizeHint(self) -> QSize:
        return QSize(200, px(18) + 2 * pad(4))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._wheel -= event.angleDelta().y() + event.angleDelta().x()
        if steps := int(self._wheel / 120):
            self._wheel = 0
            self._scroll_to(self._first + steps)

    def _scroll_to(self, first: int) -> None:
        self._following = False
        self._first = first
        self._arrange()

    def _fold(self, count: int) -> ChipFace:
        tr = self._tr
        return ChipFace(f"+{count}", tr("Show more"), filled=True)

    def _width_of(self, face: ChipFace) -> int:
        return min(face.appearance().width + 1, max(px(70), min(px(170), self.width() - px(110))))

    def _end_from(self, first: int) -> int:
        """Return the index after the last chip that fits, if the row starts with the chip at `first`."""
        room = self.width() + _GAP - (self._width_of(self._fold(first)) + _GAP if first else 0)
        for index in range(first, self._count):
            room -= self._width_of(self._face_of(index)) + _GAP
            after = self._count - index - 1
            if room < (self._width_of(self._fold(after)) + _GAP if after else 0):
                return max(index, first + 1)
        return self._count

    def _arrange(self) -> None:
        if not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            return
        first = max(0, min(self._first, self._count - 1))
        if self._following:
            # Show the current chip, and its neighbours if they fit.
            first = max(min(first, self._current - 1), self._current - 12, 0)
            while first < self._current and self._end_from(first) <= min(self._current + 1, self._count - 1):
                first += 1
        while first and self._end_from(first - 1) == self._count:
            first -= 1
        self._first = first
        self._end = self._end_from(first)
        wanted = [(index, self._face_of(index), index == self._current) for index in range(first, self._end)]
        if first:
            wanted.insert(0, (-1, self._fold(first), False))
        if self._end < self._count:
            wanted.append((-2, self._fold(self._count - self._end), False))
        for key in self._chips.keys() - wanted:
            discard(self._chips.pop(key))
        left = 0
        for key in wanted:
            if key not in self._chips:
                self._chips[key] = Chip(key[1], key[2], partial(self._pressed, key[0]))
                self._chips[key].setParent(self)
            self._chips[key].setGeometry(left, 0, self._width_of(key[1]), self.height())
            self._chips[key].show()
            left += self._chips[key].width() + _GAP

    def _pressed(self, index: int) -> None:
        if index >= 0:
            self._on_press(index)
        else:
            self._scroll_to(self._end if index == -2 else 2 * self._first - self._end)
