"""The message shown in place of a request that ended without the person's answer. It says why the request ended."""

import time

from PySide6.QtGui import QAccessible, QAccessibleEvent

from popup_gui.hub.entry import Entry
from popup_gui.hub.lifecycle import State
from popup_gui.look import paint
from popup_gui.look.theme import BOLD, font
from popup_gui.look.tokens import Color
from popup_gui.widgets.layout import column
from popup_gui.widgets.text import Text
from popup_gui.windows.request.host import Cover
from popup_protocol.language import Translate


class Departure(Cover):
    def __init__(self, tr: Translate, entry: Entry) -> None:
        super().__init__()
        why = _reason(tr, entry)
        self.setAccessibleName(why)
        heading = Text(tr, font(16, BOLD), align=paint.CENTER).set_plain(why)
        outcome = Text(tr, font(13), Color.SECONDARY, align=paint.CENTER).set_plain(tr("Nothing was sent from here."))
        column(None, heading, outcome, None, margins=(20, 0, 10, 40), on=self)

    def showEvent(self, event: object) -> None:
        QAccessible.updateAccessibility(QAccessibleEvent(self, QAccessible.Event.Alert))


def _reason(tr: Translate, entry: Entry) -> str:
    if entry.is_superseded:
        return tr("A file has changed, so its new diff follows")
    if entry.response or entry.held or entry.state is State.DELIVERED:
        return tr("This request was answered elsewhere")
    if entry.deadline is not None and time.time() > entry.deadline - 1:
        return tr("This request timed out")
    if entry.payload.asker.shown_in_terminal:
        return tr("This request was settled in its terminal")
    return tr("The agent withdrew this request")
