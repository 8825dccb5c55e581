"""Defines the contents of the settings window. To add a setting, add a `Row`. To add a page, add a `Page`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtWidgets import QWidget

from popup_gui.look import icons
from popup_gui.widgets.line_field import LineField
from popup_gui.widgets.switches import Dropdown, Segments, Switch
from popup_gui.windows.settings.assistant_form import AssistantForm
from popup_gui.windows.settings.hotkey_field import HotkeyField
from popup_gui.windows.settings.phrases import Phrases
from popup_protocol.language import Translate
from popup_protocol.storage.phone import TAILSCALE_PORTS
from popup_protocol.storage.settings import web_address

# Builds a setting's widget, given the current value and a function that saves a new value.
Control = Callable[[Any, Callable[[Any], None]], QWidget]
Cards = Sequence[Callable[[], QWidget]]

# The name of the start-at-login setting. The operating system stores it, so it is not a field of `Settings`.
START_AT_LOGIN = "start_at_login"


class Row(NamedTuple):
    # The name of a field of `Settings`.
    name: str
    text: str
    control: Control = Switch
    # Whether the control goes below its label instead of beside it.
    is_wide: bool = False


class Page(NamedTuple):
    title: str
    icon: icons.Icon
    rows: Sequence[Row]
    # Cards shown above the rows. They control things that are not stored in the settings file.
    cards: Cards = ()


def pages(tr: Translate, phone_steps: Cards) -> list[Page]:
    themes = {"dark": tr("Dark"), "light": tr("Light"), "system": tr("System")}
    languages = {"en": "English", "zh": "中文", "system": tr("System")}
    sizes = _amounts((80, 90, 100, 110, 125, 150, 175, 200), "{count}%", {})
    minutes = _amounts((2, 5, 10, 15, 30, 60), tr("After {count} minutes"), {0: tr("Never"), 1: tr("After a minute")})
    seconds = _amounts((2, 3, 5, 10, 20, 30, 60), tr("{count} seconds"), {0: tr("Off"), 1: tr("1 second")})
    days = _amounts((7, 30, 90, 365), tr("After {count} days"), {0: tr("Never"), 1: tr("After a day")})
    general = [
        Row("theme", tr("Theme"), partial(Segments, themes)),
        Row("language", tr("Language"), partial(Segments, languages)),
        Row("text_size", tr("Text size"), sizes),
        Row("motion", tr("Animations")),
        Row(START_AT_LOGIN, tr("Start at login")),
        Row("summon_key", tr("Key that summons the window"), partial(HotkeyField, tr)),
    ]
    requests = [
        Row("take_focus", tr("Take the focus when a request appears")),
        Row("stay_on_top", tr("Stay on top")),
        Row("sound", tr("Play a sound")),
        Row("remind_minutes", tr("Remind me of a waiting request"), minutes),
        Row("finished_notices", tr("Show a toast when an agent's turn ends")),
        Row("do_not_disturb", tr("Do not disturb")),
    ]
    answering = [
        Row("undo_seconds", tr("Time to undo an answer"), seconds),
        Row("quick_replies", tr("Quick replies, one on each line"), partial(Phrases, tr), is_wide=True),
    ]
    history = [Row("history", tr("Keep a history")), Row("history_days", tr("Delete old entries"), days)]
    service = tr("Any OpenAI-compatible service, or a local server")
    waits = _amounts((2, 3, 5, 10, 15, 30), tr("After {count} minutes"), {0: tr("Never"), 1: tr("After a minute")})
    phone = [
        Row("alert_idle_minutes", tr("Alert when the desk is idle"), waits),
        Row("alert_wait_minutes", tr("Alert when an agent has waited"), waits),
        Row("keep_awake", tr("Stay awake while agents work")),
        Row("tailscale_port", tr("Tailscale's HTTPS port"), _amounts(TAILSCALE_PORTS, "{count}", {})),
        Row("alert_proxy", tr("Proxy for alerts"), partial(_address_field, tr), is_wide=True),
    ]
    return [
        Page(tr("General"), icons.lines, general),
        Page(tr("Requests"), icons.info, requests),
        Page(tr("Answering"), icons.pencil, answering),
        Page(tr("Phone"), icons.phone, phone, phone_steps),
        Page(tr("History"), icons.clock, history),
        Page(tr("Assistant"), icons.bolt, [Row("assistant", service, partial(AssistantForm, tr), is_wide=True)]),
    ]


def _address_field(tr: Translate, address: str, save: Callable[[str], None]) -> QWidget:
    field = LineField(tr, tr("Address"), address, lambda _: field.set_faulty(False), "http://127.0.0.1:7890")

    def commit() -> None:
        try:
            save(web_address(field.editor.text()))
        except ValueError:
            field.set_faulty(True)

    field.editor.editingFinished.connect(commit)
    return field


def _amounts(usual: Sequence[float], wording: str, named: dict[float, str]) -> Control:
    """Return a dropdown of amounts. It includes the current value, because the settings file can hold any number."""

    def control(value: float, save: Callable[[float], None]) -> QWidget:
        amounts = sorted({*named, *usual, value})
        return Dropdown({each: named.get(each) or wording.format(count=f"{each:g}") for each in amounts}, value, save)

    return control
