"""The buttons that narrow the list to one project, host or outcome."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QSizePolicy

from popup_gui.look import icons
from popup_gui.look.tokens import RING, TINT, Color
from popup_gui.widgets.askers import project_name
from popup_gui.widgets.button import Face, LineButton
from popup_gui.widgets.menu import add_choice, add_heading, passing_menu
from popup_gui.windows.history import wording
from popup_protocol.language import Translate
from popup_protocol.storage.history import Outcome
from popup_protocol.storage.history_search import Project
from popup_protocol.text.visible import one_line

T = TypeVar("T")

# A filter's menu lists only this many recently used values. The search field can find the others.
_MOST_CHOICES = 200


def project_choices(projects: Iterable[Project]) -> dict[Project, str]:
    names = {project: project_name(*project) for project in itertools.islice(projects, _MOST_CHOICES)}
    uses = Counter(names.values())
    # Two folders of the same name are told apart by their paths.
    return {
        project: name if uses[name] == 1 else " · ".join(filter(None, (_end_of(project.path), project.machine)))
        for project, name in names.items()
        if name
    }


def host_choices(hosts: Iterable[str]) -> dict[str, str]:
    return {host: host for host in itertools.islice(hosts, _MOST_CHOICES) if host}


def outcome_choices(tr: Translate) -> dict[Outcome, str]:
    names = wording.outcome_names(tr)
    names["confirmed"] = tr("Confirmed, approved or allowed")
    names["declined"] = tr("Declined, denied or sent back")
    return names


def _end_of(path: str) -> str:
    return path if len(path) <= 40 else "…" + path[-39:]


class Filter(LineButton, Generic[T]):
    """A button whose menu narrows the list to one value, or shows all. `choices` maps each value to its text."""

    inset = (RING, RING)
    face_height = 26

    def __init__(
        self, name: str, everything: str, choices: Callable[[], dict[T, str]], on_change: Callable[[], None]
    ) -> None:
        super().__init__(name, self.offer, takes_focus=True)
        self.value: T | None = None
        self._text = name
        self._everything = everything
        self._choices = choices
        self._on_change = on_change
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def offer(self) -> None:
        menu = passing_menu(self)
        add_heading(menu, self.accessibleName())
        for value, text in ((None, self._everything), *self._choices().items()):
            add_choice(menu, text, partial(self._choose, value, text), value == self.value)
        menu.popup(self.mapToGlobal(QPoint(RING, self.height())))

    def _choose(self, value: T | None, text: str) -> None:
        self.value = value
        self._text = self.accessibleName() if value is None else one_line(text, 32)
        self.setAccessibleDescription(text)
        self.updateGeometry()
        self.update()
        self._on_change()

    def appearance(self) -> Face:
        ink, fill = (Color.SECONDARY, Color.CONTROL) if self.value is None else (Color.BLUE_TEXT, (Color.BLUE, TINT))
        return Face(self._text, ink, end_icon=icons.chevron_down, fill=fill, padding=11, icon_side=10)
