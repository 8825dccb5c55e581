"""The keyboard help. It is shown in place of a dialog, and lists the shortcuts of the dialog and the window."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from popup_gui import system
from popup_gui.look.theme import BOLD, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import Button
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import Growing, beside_gutter, column, row
from popup_gui.widgets.scrolling import PageArea
from popup_gui.widgets.shortcut_bar import Hint, key_cap
from popup_gui.windows.request.host import Cover
from popup_protocol.language import Translate

_CAPS = {"Up": "↑", "Down": "↓", "Left": "←", "Right": "→", "Delete": "Del", "Ctrl": system.CTRL_NAME}
_MODIFIERS = (system.CTRL_NAME, "Shift", "Alt")


def dialog_keys(tr: Translate, hints: Sequence[Hint], chords: Iterable[str]) -> list[Hint]:
    """Return the dialog's key hints, followed by its remaining shortcuts, even those with no description."""
    named = {cap for keys, _ in hints for cap in _caps_in(tr, keys)}
    left = [cap for chord in chords if (cap := " ".join(_CAPS.get(key, key) for key in chord.split("+"))) not in named]
    listed = list(hints)
    for keys, action in _common_keys(tr):
        if found := [cap for cap in _caps_in(tr, keys) if cap in left]:
            listed.append((keys if len(found) > 1 else found[0], action))
            left = [cap for cap in left if cap not in found]
    return [*listed, *((cap, "") for cap in left)]


def window_keys(tr: Translate, summon_key: str, can_undo: bool) -> list[Hint]:
    ctrl = system.CTRL_NAME
    return [
        (f"{ctrl} L", tr("the list of agents")),
        ("Ctrl Tab", tr("next request; with Shift, the previous")),
        (f"{ctrl} E", tr("the assistant")),
        (f"{ctrl} G", tr("go to the agent's terminal")),
        *[(f"{ctrl} Z", tr("take the last answer back"))] * can_undo,
        (f"{ctrl} M", tr("set aside")),
        *[(summon_key.replace("+", " "), tr("bring the window back"))] * bool(summon_key),
        (f"{ctrl} ,", tr("menu")),
        ("F11", tr("maximise")),
        ("F1", tr("all keys")),
    ]


def _common_keys(tr: Translate) -> list[Hint]:
    """Return hints for the keys that mean the same in every dialog that has them."""
    ctrl = system.CTRL_NAME
    return [
        ("Enter", tr("go on")),
        ("1–9", tr("choose")),
        ("0", tr("answer in your own words")),
        ("Space", tr("choose")),
        (f"{ctrl} Enter", tr("submit")),
        ("Esc", tr("close")),
        (f"{ctrl} .", tr("stop the turn")),
        ("↑ ↓", tr("move")),
        ("J K", tr("move")),
        ("← →", tr("step")),
        ("Shift ↑ ↓", tr("select")),
        ("Alt ← →", tr("step")),
        ("Alt ↑ ↓", tr("previous or next comment")),
        ("[ ]", tr("previous or next section")),
        ("Home End", tr("first or last")),
        ("PageUp PageDown", tr("scroll")),
        ("Tab", tr("next control")),
        ("Shift Tab", tr("previous control")),
        ("Del Backspace", tr("delete")),
        (f"{ctrl} C", tr("copy")),
        (f"{ctrl} V", tr("attach a picture or files")),
        (f"{ctrl} F", tr("find")),
        (f"{ctrl} R", tr("quick replies")),
        (f"{ctrl} Z", tr("bring back")),
        (f"{ctrl} U", tr("Markdown or its source")),
        (f"{ctrl} I", tr("all that was said before")),
        (f"{ctrl} O", tr("the whole request")),
    ]


def _caps_in(tr: Translate, keys: str) -> list[str]:
    """Expand a hint such as "Shift ↑ ↓" or "1–3" into its individual shortcuts."""
    if digits := re.fullmatch(r"(\d)–(\d)", keys):
        return [str(digit) for digit in range(int(digits[1]), int(digits[2]) + 1)]
    words = ["Space" if word == tr("Space") else word for word in keys.split()]
    held = [word for word in words if word in _MODIFIERS]
    return [" ".join([*held, word]) for word in words if word not in held]


class AllKeys(Cover):
    def __init__(self, tr: Translate, sections: Mapping[str, Sequence[Hint]], close: Callable[[], None]) -> None:
        super().__init__()
        self._close = close
        self.setAccessibleName(tr("All keys"))
        self._area = PageArea()
        self._sections = sections
        self._columns = 0
        heading = beside_gutter(Label(self.accessibleName(), font(14, BOLD)), None, Button(tr("Go back"), close))
        column(heading, Growing(self._area), margins=(20, 4, 10, 12), on=self)

    def keymap(self) -> Keymap:
        pages = {"Up": -0.15, "Down": 0.15, "PageUp": -0.8, "PageDown": 0.8}
        return {**{key: partial(self._area.scroll_by, by) for key, by in pages.items()}, "Esc": self._close}

    def resizeEvent(self, event: object) -> None:
        if (columns := 2 if self.width() >= px(600) else 1) != self._columns:
            self._columns = columns
            grids = [_grid(title, hints) for title, hints in self._sections.items()]
            page = QWidget()
            if columns == 2:
                row(column(*grids[:1], None), px(16), column(*grids[1:], None), on=page)
            else:
                column(*grids, None, on=page)
            self._area.setWidget(page)


def _grid(title: str, hints: Sequence[Hint]) -> QGridLayout:
    grid = QGridLayout()
    grid.setContentsMargins(4, px(8), 0, px(6))
    grid.setVerticalSpacing(px(4))
    grid.setHorizontalSpacing(px(10))
    grid.setColumnStretch(1, 1)
    grid.addWidget(Label(title, font(11, BOLD), Color.SECONDARY, inset=0), 0, 0, 1, 2)
    for place, (keys, action) in enumerate(hints, 1):
        cap = key_cap(keys.replace("Page", "Pg").replace("PgDown", "PgDn"))
        grid.addWidget(cap, place, 0, Qt.AlignmentFlag.AlignLeft)
        grid.addWidget(Label(action, font(12), inset=0), place, 1)
    return grid
