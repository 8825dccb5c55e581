"""Shows every field of a request in full, including text that the dialog truncated. It replaces the dialog."""

from collections.abc import Callable
from functools import partial

from popup_gui import workers
from popup_gui.hub.entry import Entry
from popup_gui.look.theme import BOLD, font
from popup_gui.widgets.button import Button
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import Growing, beside_gutter, column
from popup_gui.widgets.text import Text
from popup_gui.windows.request.host import Cover
from popup_protocol.kinds.pictures import without_picture_data
from popup_protocol.language import Translate
from popup_protocol.text.visible import field_lines


class WholeRequest(Cover):
    def __init__(self, tr: Translate, entry: Entry, close: Callable[[], None]) -> None:
        super().__init__()
        self._close = close
        self.setAccessibleName(tr("The whole request"))
        self._text = Text(tr, font(13))
        heading = beside_gutter(Label(self.accessibleName(), font(14, BOLD)), None, Button(tr("Go back"), close))
        column(heading, 6, Growing(self._text), margins=(20, 4, 10, 16), on=self)
        asker = entry.payload.asker
        who = {"header": asker.header, "host": asker.host, "project": asker.project, "machine": entry.sender.machine}
        fields = without_picture_data(entry.payload.request) | {name: value for name, value in who.items() if value}
        workers.run(lambda: "\n".join(field_lines(fields)), self._text.set_code, owner=self)

    def keymap(self) -> Keymap:
        pages = {"Up": -0.15, "Down": 0.15, "PageUp": -0.8, "PageDown": 0.8, "Space": 0.8}
        scroll = {key: partial(self._text.scroll_by, by) for key, by in pages.items()}
        ends = {"Home": self._text.scroll_to_start, "End": self._text.scroll_to_end}
        copy = {"Ctrl+A": self._text.selectAll, "Ctrl+C": self._text.copy}
        return {**scroll, **ends, **copy, "Esc": self._close, "Ctrl+O": self._close}
