"""The strip of waiting requests. If they do not all fit, it is hidden and the top bar shows only their count."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from popup_gui.hub.entry import Entry
from popup_gui.hub.origin import Origin
from popup_gui.look import icons
from popup_gui.look.theme import px
from popup_gui.widgets.askers import asker_name, project_color
from popup_gui.widgets.chips import ChipFace, ChipRow
from popup_gui.widgets.layout import row
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line

_MOST_CHIPS = 6


class WaitingStrip(QWidget):
    def __init__(self, tr: Translate, go_to: Callable[[Entry], None], origin_of: Callable[[Entry], Origin]) -> None:
        super().__init__()
        self._tr = tr
        self._origin_of = origin_of
        self._queue: list[Entry] = []
        self.shown_height = 0
        self._chips = ChipRow(tr, tr("Waiting requests"), self._face, lambda index: go_to(self._queue[index]))
        self.setFixedHeight(px(26) + 10)
        row(self._chips, margins=(14, 0, 14, 10), on=self)

    def show_queue(self, queue: list[Entry], current: Entry, width: int) -> None:
        """Show the waiting requests if they fit in a window of this width."""
        self._queue = queue
        fits = current in queue and 1 < len(queue) <= _MOST_CHIPS and self._width_of_all() <= width - 30
        self._queue = queue if fits else [current]
        self._chips.set(len(self._queue), self._queue.index(current))
        self.setVisible(fits)
        self.shown_height = self.maximumHeight() if fits else 0

    def _width_of_all(self) -> int:
        return sum(min(self._face(index).appearance().width + 1, px(170)) + 6 for index in range(len(self._queue)))

    def _face(self, index: int) -> ChipFace:
        tr, entry = self._tr, self._queue[index]
        origin = self._origin_of(entry)
        who = origin.host, origin.project, origin.machine
        state = asker_name(*who) if entry.awaited else tr("No longer awaited")
        icon = icons.pencil if not entry.awaited else icons.warning if entry.draft.is_dangerous else None
        return ChipFace(one_line(entry.topic, 80), state, icon=icon, dot=project_color(*who[1:]), filled=True)
