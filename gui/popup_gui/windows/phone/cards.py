"""The three steps of Settings → Phone: serving the page, adding a phone, and alerts."""

import math
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from pydantic import ValidationError
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from popup_gui.attention import guard
from popup_gui.look import icons
from popup_gui.look.theme import BOLD, MEDIUM, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import Button, Look, Pressable
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import Growing, Item, column, discard, row
from popup_gui.widgets.line_field import LineField
from popup_gui.widgets.switches import Segments, Switch
from popup_gui.widgets.text import Text
from popup_gui.windows.phone.desk import PhoneDesk
from popup_protocol.reach.alerts import Service
from popup_protocol.reach.front import Reach
from popup_protocol.reach.network import present_network
from popup_protocol.storage.phone import DEFAULT_PORT, Device, Serving, origin_of
from popup_protocol.text.visible import one_line

_SAMPLE_ADDRESSES = {
    "ntfy": "https://ntfy.sh/TOPIC",
    "bark": "https://api.day.app/KEY",
    "feishu": "https://open.feishu.cn/open-apis/bot/v2/hook/…",
    "dingtalk": "https://oapi.dingtalk.com/robot/send?access_token=…",
}


def steps(desk: PhoneDesk) -> list[Callable[[], QWidget]]:
    # Each display has its own GUI. Only the main GUI serves the phone's page, so only it can offer these controls.
    cards = (ServingCard, PhonesCard, AlertsCard) if desk.phone.is_main_seat else (ElsewhereCard,)
    return [partial(card, desk) for card in cards]


class _Card(QWidget):
    """The card for one setup step. It is rebuilt whenever its `state` changes, so typed text is kept in `PhoneDesk`."""

    def __init__(self, desk: PhoneDesk) -> None:
        super().__init__()
        self._desk = desk
        self._phone = desk.phone
        self._tr = desk.preferences.tr_own
        self._form = desk.form
        self._problem = ""
        self._saved_at = -math.inf
        self._shown: object = None
        self._view: QWidget | None = None
        self._column = column(margins=(0, px(8), 0, px(6)), on=self)
        desk.changed.connect(self._follow)
        self._follow()

    def state(self) -> object:
        """Return the values that the card shows. The default suits a card that never changes."""
        return None

    def items(self) -> list[Item]:
        raise NotImplementedError

    def _follow(self) -> None:
        if self._shown == (state := (self.state(), self._problem)):
            return
        self._shown, view, focused = state, QWidget(), self.window().focusWidget()
        had_focus = focused is not None and self.isAncestorOf(focused)
        column(*self.items(), *self._say(self._problem, Color.RED_TEXT), on=view)
        self._column.addWidget(view)
        view.show()
        if had_focus and focused:
            same = [
                each for each in view.findChildren(type(focused)) if each.accessibleName() == focused.accessibleName()
            ]
            next(iter(same or view.findChildren(Pressable)), view).setFocus()
        if self._view:
            discard(self._view)
        self._view = view
        if (box := self.parentWidget()) and (page := box.parentWidget()):
            # Redo the tab order, because Qt puts new widgets at its end.
            stops = [each for each in page.findChildren(QWidget) if each.focusPolicy() & Qt.FocusPolicy.TabFocus]
            for first, second in pairwise(each for each in stops if not each.focusProxy()):
                QWidget.setTabOrder(first, second)

    def _heading(self, text: str, is_done: bool) -> QLayout:
        mark = Label(
            "", font(13), Color.GREEN_TEXT if is_done else Color.SECONDARY, icons.check if is_done else icons.circle
        )
        return row(mark, Label(text, font(13, BOLD), inset=0), None, margins=(0, 0, 0, px(4)))

    def _say(self, text: str, ink: Color = Color.SECONDARY) -> list[Item]:
        return [Text(self._tr, font(12), ink).set_plain(text)] if text else []

    def _field(self, key: str, name: str, placeholder: str, submit: Callable[[], object]) -> QLayout:
        field = LineField(self._tr, name, self._form.get(key, ""), partial(self._form.__setitem__, key), placeholder)
        field.editor.returnPressed.connect(submit)
        if key == "secret":
            field.editor.setEchoMode(QLineEdit.EchoMode.Password)
        return field.labelled()

    def _choice(self, key: str, name: str, choices: dict[str, str]) -> QLayout:
        segments = Segments(choices, self._form[key], partial(self._choose, key))
        segments.setAccessibleName(name)
        return row(segments, None, margins=(0, 2, 0, 2))

    def _choose(self, key: str, value: Any) -> None:
        self._form[key] = value
        self._fail("")

    def _fail(self, problem: str) -> None:
        self._problem = problem
        self._phone.changed()

    def _save(self, action: Callable[[], object]) -> None:
        # Ignore the second click of a double click, which would hit whichever button has replaced the first.
        if time.monotonic() < self._saved_at + guard.WAIT_SECONDS:
            return
        self._saved_at = time.monotonic()
        try:
            action()
        except OSError as error:
            self._fail(self._tr("That could not be saved. {problem}").format(problem=error))
        else:
            self._fail("")


class ElsewhereCard(_Card):
    def items(self) -> list[Item]:
        tr = self._tr
        return self._say(tr("Manage phones in the window on the first display, or with the command popup-mcp phone."))


class ServingCard(_Card):
    """The card that starts serving the phone's page.

    A choice takes effect only when "Turn on" is pressed, so that a stray arrow key cannot open a network port.
    """

    def state(self) -> object:
        return self._phone.serving, self._phone.reach, self._form["front"], self._form["funnel"]

    def items(self) -> list[Item]:
        tr, reach = self._tr, self._phone.reach
        heading = self._heading(tr("Let a phone reach this computer"), bool(reach and reach.cause is None))
        if reach is None:
            return [heading, *self._choices()]
        ink = {None: Color.TEXT, "starting": Color.SECONDARY}.get(reach.cause, Color.ORANGE_TEXT)
        buttons = [Button(tr("Turn off"), partial(self._save, self._phone.turn_off))]
        if reach.cause not in (None, "starting"):
            buttons.append(Button(tr("Try again"), self._phone.reload))
        if reach.detail.startswith(("https://tailscale.com/", "https://login.tailscale.com/")):
            buttons.append(
                Button(tr("Open the link"), lambda: QDesktopServices.openUrl(QUrl(reach.detail)), Look.PRIMARY)
            )
        serving = self._phone.serving
        return [
            heading,
            *self._say(reach.words(tr), ink),
            *self._say(self._about(serving.front) if serving and reach.cause is None else ""),
            row(None, *buttons),
        ]

    def _choices(self) -> list[Item]:
        tr, front = self._tr, self._form["front"]
        fronts = {"tailscale": "Tailscale", "wifi": "Wi-Fi", "url": tr("My own proxy")}
        items = [self._choice("front", tr("Way"), fronts), *self._say(self._about(self._chosen_front()))]
        if front == "tailscale":
            name = tr("Open to the internet, with Funnel")
            funnel = Switch(self._form["funnel"], partial(self._choose, "funnel"))
            funnel.setAccessibleName(name)
            items.append(row(Label(name, font(13)), None, funnel, margins=(0, 2, 0, 2)))
        elif front == "url":
            items.append(self._field("url", tr("Address"), "https://desk.example.org", self._turn_on))
        port = self._field("port", tr("Port"), str(DEFAULT_PORT), self._turn_on)
        return [*items, row(Growing(port), px(60), Button(tr("Turn on"), self._turn_on, Look.PRIMARY))]

    def _about(self, front: str) -> str:
        tr = self._tr
        return {
            "tailscale": tr("It works anywhere, and only for your own devices. The phone needs Tailscale too."),
            "funnel": tr("The phone needs no app. Anyone can load the page, but only your phones can read or answer."),
            "wifi": tr("It needs no account, and works on this network only. The phone warns about the certificate."),
            "url": tr("Your HTTPS proxy forwards its address to a port on this computer."),
        }[front]

    def _chosen_front(self) -> Any:
        return "funnel" if self._form["front"] == "tailscale" and self._form["funnel"] else self._form["front"]

    def _turn_on(self) -> None:
        tr, front = self._tr, self._chosen_front()
        try:
            url = origin_of(self._form.get("url", "")) if front == "url" else ""
        except ValueError:
            self._fail(tr("The address must start with https://, and have no path."))
            return
        try:
            port = int(self._form.get("port", "").strip() or DEFAULT_PORT)
            serving = Serving(front=front, url=url, port=port, network=present_network() if front == "wifi" else "")
        except ValueError:
            self._fail(tr("The port must be a number from 1 to 65535."))
            return
        if front == "wifi" and not serving.network:
            self._fail(Reach(cause="no-network").words(tr))
        else:
            self._save(partial(self._phone.turn_on, serving))


class PhonesCard(_Card):
    def state(self) -> object:
        phone = self._phone
        lines = [(device.name, self._about(device)) for device in phone.devices.all]
        return lines, bool(phone.reach and phone.reach.origin), self._desk.test_result

    def items(self) -> list[Item]:
        tr, phone, (result, has_worked) = self._tr, self._phone, self._desk.test_result
        usable = phone.devices.usable
        items: list[Item] = [self._heading(tr("Add a phone, and try it"), bool(usable))]
        for device in phone.devices.all:
            name = one_line(device.name, 60)
            remove = Button(tr("Remove"), partial(self._save, partial(phone.devices.remove, device.name)))
            remove.setAccessibleDescription(name)
            about = column(Label(name, font(13, MEDIUM)), Label(self._about(device), font(12), Color.SECONDARY))
            items.append(row(Growing(about), remove, margins=(0, 2, 0, 2)))
        if not (phone.reach and phone.reach.origin):
            return items + self._say(tr("A phone can be added once the page is served."))
        add = Button(tr("Add a phone…"), self._desk.add_phone, Look.PLAIN if usable else Look.PRIMARY)
        tests = [Button(tr("Send a test request"), self._desk.send_test_request)] if usable else []
        return [*items, row(None, *tests, add), *self._say(result, Color.GREEN_TEXT if has_worked else Color.SECONDARY)]

    def _about(self, device: Device) -> str:
        if self._phone.serving and device not in self._phone.devices.usable:
            return self._tr("It was added another way. Add it again.")
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(device.last_seen))
        return self._tr("Last seen {time}").format(time=when)


class AlertsCard(_Card):
    def state(self) -> object:
        alerts = self._phone.alerts
        sending = list(alerts.targets), set(alerts.testing), alerts.can_send
        return alerts.record, alerts.deliveries, alerts.problem, alerts.awake.problem, sending, self._form["service"]

    def items(self) -> list[Item]:
        tr, alerts = self._tr, self._phone.alerts
        service, latest = alerts.record.service, alerts.deliveries
        failing = [each for each in latest.values() if each.outcome != "accepted"]
        items: list[Item] = [self._heading(tr("Get alerts"), bool(alerts.targets) and not failing)]
        if not alerts.targets:
            items += self._say(tr("Allow alerts on the phone's page. If they do not come, use one of these."))
        for name in dict.fromkeys([*alerts.targets, *latest]):
            if name in alerts.testing:
                words, ink = tr("Testing…"), Color.SECONDARY
            elif delivery := latest.get(name):
                words, ink = delivery.words(tr), Color.ORANGE_TEXT if delivery in failing else Color.SECONDARY
            else:
                words, ink = tr("No alert has been sent yet."), Color.SECONDARY
            about = column(4, Label(one_line(name, 60), font(13, MEDIUM)), *self._say(words, ink))
            remove = [Button(tr("Remove"), self._remove)] if service and name == service.name else []
            items.append(row(Growing(about), *remove))
        if service is None:
            items += self._service_form()
        if alerts.targets and alerts.can_send:
            items.append(row(None, Button(tr("Send a test alert"), alerts.test)))
        if alerts.problem:
            items += self._say(tr("This file cannot be read: {path}").format(path=alerts.problem), Color.ORANGE_TEXT)
        if problem := alerts.awake.problem:
            items += self._say(
                tr("The computer cannot be kept awake. {problem}").format(problem=problem), Color.ORANGE_TEXT
            )
        return items

    def _service_form(self) -> list[Item]:
        tr, kind = self._tr, self._form["service"]
        kinds = {"": tr("None"), "ntfy": "ntfy", "bark": "Bark", "feishu": tr("Feishu"), "dingtalk": tr("DingTalk")}
        items: list[Item] = [self._choice("service", tr("Service"), kinds)]
        if kind:
            items.append(self._field("address", tr("Address"), _SAMPLE_ADDRESSES[kind], self._add))
            if kind != "bark":
                hint = tr("The access token, if any") if kind == "ntfy" else tr("The signing secret, if any")
                items.append(self._field("secret", tr("Key"), hint, self._add))
            items.append(row(None, Button(tr("Save and test"), self._add, Look.PRIMARY)))
        return items

    def _add(self) -> None:
        form, alerts = self._form, self._phone.alerts
        address, secret = form.get("address", "").strip(), form.get("secret", "").strip()
        try:
            service = Service(kind=form["service"], address=address, secret="" if form["service"] == "bark" else secret)
        except ValidationError:
            self._fail(self._tr("Paste the whole address, with its topic, key or token. A key has no spaces."))
            return
        self._save(partial(alerts.set_service, service))
        if alerts.record.service:
            form.update(service="", address="", secret="")
            alerts.test(service.name)

    def _remove(self) -> None:
        self._save(partial(self._phone.alerts.set_service, None))
