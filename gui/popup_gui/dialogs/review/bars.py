"""Two bars of the review dialog. One reports changes since the last review, and one picks a host's permission mode."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from popup_gui.look import sheets
from popup_gui.look.theme import font
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import Look, SmallButton
from popup_gui.widgets.label import Label, Words
from popup_gui.widgets.layout import Growing, column, row
from popup_protocol.kinds.review import mode_name
from popup_protocol.language import Translate
from popup_protocol.text.since import Since


class SinceBar(QWidget):
    """The bar that summarises changes since the last review, and toggles between them and the full text."""

    def __init__(self, tr: Translate, since: Since, shows_changes: bool, switch: Callable[[], None]) -> None:
        super().__init__()
        if since.is_same:
            said = [tr("Nothing has changed since your last review")]
        elif shows_changes:
            said = [tr("Only what changed since your last review")]
        else:
            said = [tr("Purple marks what changed since your last review")]
        if since.comments and not since.is_same:
            words = tr("Commented places: {changed} changed, {same} not")
            changed = sum(comment.has_changed for comment in since.comments)
            said.append(words.format(changed=changed, same=len(since.comments) - changed))
        line = row(
            Growing(column(None, Words(font(12), Color.TEXT, "  ·  ".join(said)), None)),
            margins=(13, 2, 10, 2),
            on=self,
        )
        if not since.is_same:
            line.addWidget(SmallButton(tr("Show all") if shows_changes else tr("Show what changed"), switch, key="D"))
        sheets.box(self, (Color.PURPLE, 0.12), Color.LINE, side="bottom")


class ModeBar(QWidget):
    """The bar for choosing which permission mode the host switches to when the plan is approved."""

    def __init__(self, tr: Translate, pick_next: Callable[[], None]) -> None:
        super().__init__()
        self._tr = tr
        self._button = SmallButton("", pick_next, key="M")
        label = Label(tr("After Approve"), font(12), Color.SECONDARY)
        row(None, label, self._button, margins=(18, 4, 12, 0), on=self)

    def show_mode(self, mode: str) -> None:
        self._button.restyle(mode_name(mode, self._tr), Look.PLAIN)
