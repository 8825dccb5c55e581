"""The settings. Each change takes effect, and is saved, at once."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

from popup_gui.config.preferences import Preferences
from popup_gui.look.theme import font, px
from popup_gui.look.tokens import Color
from popup_gui.settings.hotkey_field import HotkeyField
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.label import Hairline, Label
from popup_gui.widgets.layout import column, row
from popup_gui.widgets.scrolling import scrolls_quietly
from popup_gui.widgets.switches import Number, Segments, Switch
from popup_gui.widgets.text import Text
from popup_gui.windows.small_window import SmallWindow
from popup_protocol import paths

_RESTYLING = ("theme", "language", "text_size")


class SettingsWindow(SmallWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.controls: dict[str, QWidget] = {}
        self._phrases: tuple[str, ...] | None = None
        self._last_changed = "theme"
        self._changing = False
        self._typing_paused = QTimer(self, singleShot=True, interval=400)
        self._typing_paused.timeout.connect(self._save_phrases)
        self._stale = QTimer(self, singleShot=True, interval=0)
        self._stale.timeout.connect(self._build)
        preferences.changed.connect(self._changed_elsewhere)
        self._build()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.content.setFocus()
        self._save_phrases()

    def _build(self) -> None:
        self._save_phrases()
        tr, settings, problem = self._preferences.tr_own, self._preferences.settings, self._preferences.problem
        themes = {"dark": tr("Dark"), "light": tr("Light"), "system": tr("System")}
        languages = {"en": "English", "zh": "中文", "system": tr("System")}
        phrases = "\n".join(settings.quick_replies)
        self.controls["quick_replies"] = Field(FieldContext(tr), tr("Quick replies"), phrases, self._typed, lines=2)
        form = column(
            self._row("theme", tr("Theme"), lambda value, set_: Segments(themes, value, set_)),
            self._row("language", tr("Language"), lambda value, set_: Segments(languages, value, set_)),
            self._row("text_size", tr("Text size, in percent"), lambda value, set_: Number(value, 80, 200, 10, set_)),
            self._row("motion", tr("Animations"), Switch),
            _divider(),
            self._row("take_focus", tr("Take the focus when a request appears"), Switch),
            self._row("summon_key", tr("Key that summons the window"), partial(HotkeyField, tr)),
            self._row("stay_on_top", tr("Stay on top"), Switch),
            self._row("sound", tr("Play a sound"), Switch),
            self._row("do_not_disturb", tr("Do not disturb"), Switch),
            self._row("remind_minutes", tr("Remind me after minutes (0: never)"), _count(1440)),
            _divider(),
            self._row("history", tr("Keep a history"), Switch),
            self._row("history_days", tr("Days to keep it (0: always)"), _count(36500)),
            _divider(),
            Label(tr("Quick replies, one on each line"), font(13)),
            4,
            self.controls["quick_replies"],
            Text(tr, font(11), Color.SECONDARY).set_plain(str(paths.settings_file()).replace(str(Path.home()), "~", 1)),
            None,
            margins=(20, 10, 10, 10),
        )
        if problem:
            warning = tr("Changes are not saved until this is mended. {problem}").format(problem=problem)
            form.insertWidget(0, Text(tr, font(12), Color.ORANGE_TEXT).set_plain(warning))
        sheet, area = QWidget(), QScrollArea()
        sheet.setLayout(form)
        scrolls_quietly(area)
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        area.setWidgetResizable(True)
        area.setWidget(sheet)
        sheet.setAutoFillBackground(False)
        self.fill(tr, tr("Settings"), column(area, margins=(0, 0, 0, 8)), 480, 725 if problem else 665)
        control = self.controls[self._last_changed]
        (control.chosen if isinstance(control, Segments) else control).setFocus()

    def _row(self, name: str, text: str, make: Callable[[Any, Callable[[Any], None]], QWidget]) -> QLayout:
        self.controls[name] = control = make(getattr(self._preferences.settings, name), lambda to: self._set(name, to))
        control.setAccessibleName(text)
        line = row(Label(text, font(13)), None, control)
        line.addStrut(px(35))
        return line

    def _set(self, name: str, value: object) -> None:
        self._last_changed = name
        self._changing = True
        self._preferences.change(**{name: value})
        self._changing = False
        if name in _RESTYLING:
            self._stale.start()

    def _changed_elsewhere(self) -> None:
        if not self._changing:
            self._stale.start()

    def _typed(self, text: str) -> None:
        self._phrases = tuple(line.strip() for line in text.split("\n") if line.strip())
        self._typing_paused.start()

    def _save_phrases(self) -> None:
        phrases = self._phrases
        self._phrases = None
        if phrases is not None:
            self._set("quick_replies", phrases)


def _count(most: int) -> Callable[[float, Callable[[int], None]], QWidget]:
    return lambda value, set_: Number(round(value), 0, most, 1, set_)


def _divider() -> QLayout:
    return column(Hairline(), margins=(4, 7, 4, 7))
