"""English and Chinese. Each request has its own language, so each is given its own `tr`, and none is installed."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from PySide6.QtCore import QLocale, QTranslator

from popup_gui.state.entry import Entry
from popup_protocol import desktop
from popup_protocol.model import Language
from popup_protocol.stored.settings import Settings

Translate = Callable[[str], str]


@cache
def translator(language: Language) -> Translate:
    catalog = QTranslator()
    if language != "en":
        catalog.load(str(Path(__file__).with_name(f"{language}.qm")))
    return lambda text: catalog.translate("popup", text) or text


def own_language(settings: Settings) -> Language:
    """For the tray, the settings and the history."""
    if settings.language != "system":
        return settings.language
    named = desktop.locale_name(os.environ) if desktop.USES_DISPLAY_VARIABLES else None
    return desktop.language_of(named or next(iter(QLocale.system().uiLanguages()), "en"))


def language_for(entry: Entry, settings: Settings) -> Language:
    asker = entry.payload.asker
    # Another machine's locale says nothing about the person at this one.
    of_system = asker.system_language if settings.language == "system" and not entry.sender.machine else None
    return asker.language or of_system or own_language(settings)
