"""The cards of a permission prompt, and the words that say what "Always allow" grants."""

from collections.abc import Callable, Sequence
from itertools import groupby

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QRadioButton

from popup_gui.dialogs.questionnaire.cards import Card
from popup_gui.language import Translate
from popup_gui.look import paint
from popup_gui.look.theme import MEDIUM, color, font, px
from popup_gui.look.tokens import RING, Color
from popup_gui.widgets.layout import wraps
from popup_protocol.text import visible
from popup_protocol.tools.permission import Grant

# Some words, and whether they are code.
Piece = tuple[str, bool]


class RulingCard(Card, QRadioButton):
    def __init__(self, key: str, name: str, meaning: Sequence[Piece], on_press: Callable[[], None]) -> None:
        super().__init__(key, name, False, on_press)
        self.setAccessibleDescription("".join(text for text, _ in meaning))
        self._name = paint.Paragraph(name, font(14, MEDIUM))
        self._meaning = paint.Paragraph(meaning or "", font(12.5))
        self._gap = px(3) if meaning else 0
        wraps(self)

    def heightForWidth(self, width: int) -> int:
        room = width - self._text_left - self._text_right
        return 2 * (RING + px(12)) + self._name.height(room) + self._gap + self._meaning.height(room)

    def _paint_words(self, painter: QPainter) -> None:
        left, top, room = self._text_left, RING + px(12), self.width() - self._text_left - self._text_right
        self._name.draw(painter, left, top, room, color(Color.TEXT))
        self._meaning.draw(painter, left, top + self._name.height(room) + self._gap, room, color(Color.SECONDARY))


def grant_words(tr: Translate, grants: Sequence[Grant]) -> list[Piece]:
    """A line for each run of grants that are alike, such as "`a` and `b`, in this project"."""
    scopes = {
        "session": tr("{what}, for this session"),
        "run": tr("{what}, until the agent is restarted"),
        "project": tr("{what}, in this project"),
        "team": tr("{what}, for everyone in this project"),
        "user": tr("{what}, in all your projects"),
    }
    modes = {
        "acceptEdits": tr("Every file edit (mode {what})"),
        "bypassPermissions": tr("Everything, with no more prompts (mode {what})"),
    }
    _, comma, conjunction, _ = tr("{}, {} and {}").split("{}")
    pieces: list[Piece] = []
    runs = groupby(grants, lambda grant: (grant.kind, grant.scope, grant.name if grant.kind == "mode" else ""))
    for (kind, scope, mode), alike in runs:
        what = {"rule": "{what}", "folder": tr("Access to {what}"), "mode": modes.get(mode, tr("Mode {what}"))}[kind]
        before, after = scopes[scope].replace("{what}", what).split("{what}")
        *others, last = (visible(grant.name) for grant in alike)
        pieces.append((f"\n{before}" if pieces else before, False))
        for place, name in enumerate(others, 1):
            pieces += (name, True), (conjunction if place == len(others) else comma, False)
        pieces += (last, True), (after, False)
    return [piece for piece in pieces if piece[0]]
