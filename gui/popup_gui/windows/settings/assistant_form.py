"""The Assistant section of the settings. The assistant's process stores the key and tests the connection."""

import os
import shlex
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from popup_gui.assistant.link import Link
from popup_gui.look import icons
from popup_gui.look.theme import MEDIUM, font, px
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import Button, QuietButton
from popup_gui.widgets.label import Hairline, Label
from popup_gui.widgets.layout import Growing, column, discard, row
from popup_gui.widgets.line_field import LineField
from popup_gui.widgets.switches import Switch
from popup_gui.widgets.text import Text
from popup_protocol.language import Translate
from popup_protocol.storage import service_keys
from popup_protocol.storage.conversation import Problem
from popup_protocol.storage.settings import AssistantServer, AssistantSettings, web_address
from popup_protocol.system import core_dumps
from popup_protocol.text.visible import one_line
from popup_protocol.wire.assistant import Do, Event, StoreKey, cause_words


class AssistantForm(QWidget):
    def __init__(self, tr: Translate, settings: AssistantSettings, save: Callable[[AssistantSettings], None]) -> None:
        super().__init__()
        self._tr = tr
        self._settings = settings
        self._save = save
        self._address = self._field(tr("Address"), settings.base_url, "http://localhost:11434/v1")
        self._model = self._field(tr("Model"), settings.model, "")
        self._key = LineField(tr, tr("Key"), "", lambda _: core_dumps.forbid(), "")
        self._key.editor.setEchoMode(QLineEdit.EchoMode.Password)
        self._key.editor.editingFinished.connect(self._commit)
        self._forget = QuietButton(icons.close, tr("Remove the key"), partial(self._store_key, ""))
        self._key.add_button(self._forget)
        self._show_key()
        self._verdict = column()
        self._servers = column()
        self._server_name = LineField(tr, tr("Name"), "", lambda _: None, tr("Name"))
        self._server_command = LineField(tr, tr("Command"), "", lambda _: None, tr("Command"))
        self._server_command.editor.returnPressed.connect(self._add_server)
        adding = row(Growing(self._server_name), Growing(self._server_command, 3), Button(tr("Add"), self._add_server))
        advice = tr("MCP servers with more tools. Each call asks first, except a trusted server's read-only tools.")
        column(
            *(field.labelled() for field in (self._address, self._model, self._key)),
            row(None, Button(tr("Test the connection"), self._test)),
            self._verdict,
            column(Hairline(), margins=(4, px(6), 4, px(6))),
            Text(tr, font(12), Color.SECONDARY).set_plain(advice),
            self._servers,
            adding,
            on=self,
        )
        self.setFocusProxy(self._address)
        self._show_servers()

    def hideEvent(self, event: QHideEvent) -> None:
        self._commit()

    def _field(self, name: str, text: str, placeholder: str) -> LineField:
        field = LineField(self._tr, name, text, lambda _: None, placeholder)
        field.editor.editingFinished.connect(self._commit)
        field.editor.setCursorPosition(0)
        return field

    def _change(self, **changes: Any) -> None:
        if (changed := self._settings.model_copy(update=changes)) != self._settings:
            self._settings = changed
            self._save(changed)

    def _commit(self) -> bool:
        """Save the typed values, and return whether they were valid."""
        self._change(model=self._model.editor.text().strip())
        try:
            self._change(base_url=web_address(self._address.editor.text()))
        except ValueError:
            self._address.set_faulty(True)
            self._say(self._tr("The address must start with http:// or https://."), Color.RED_TEXT)
            return False
        self._address.set_faulty(False)
        self._show_key()
        # Store the API key only after the address, because the key is saved for the service at that address.
        if key := self._key.editor.text().strip():
            # Use setText() and not clear(), which would leave the API key in the field's undo history.
            self._key.editor.setText("")
            self._store_key(key)
        return True

    # Communication with the assistant's process.

    @cached_property
    def _link(self) -> Link:
        link = Link(self)
        link.heard.connect(self._hear)
        link.lost.connect(self._lost)
        return link

    def _store_key(self, key: str) -> None:
        self._link.send(StoreKey(service=self._settings.service, key=key))

    def _test(self) -> None:
        if not self._commit():
            return
        if self._settings.is_on:
            self._say(self._tr("Testing…"), Color.SECONDARY)
            self._link.send(Do(type="test"))
        else:
            self._say(self._tr("Fill in the address and the model first."), Color.RED_TEXT)

    def _hear(self, event: Event) -> None:
        tr = self._tr
        if event.type == "tested":
            self._report(event.problem, tr("The model answers, and can call tools."))
        elif event.type == "key":
            self._show_key()
            places = {
                "keychain": tr("The key is in the system's keychain."),
                "file": tr("No keychain is available, so the key is in a file that only you can read."),
                "none": tr("The key has been removed."),
            }
            self._report(event.problem, places[event.place])

    def _report(self, problem: Problem | None, success: str) -> None:
        if problem:
            self._say(f"{cause_words(self._tr, problem.cause)} {problem.detail}", Color.RED_TEXT)
        else:
            self._say(success, Color.GREEN_TEXT)

    def _lost(self) -> None:
        self._say(self._tr("The assistant stopped unexpectedly."), Color.RED_TEXT)

    def _show_key(self) -> None:
        try:
            # Pass NO_SERVICE, because `load` would assign any key without a service to this possibly unsaved address.
            is_stored = self._settings.service in service_keys.load(service_keys.NO_SERVICE)
        except (OSError, ValueError):
            is_stored = False
        hint = self._tr("Stored. Type to replace it") if is_stored else self._tr("A local server needs none")
        self._key.editor.setPlaceholderText(hint)
        self._forget.setVisible(is_stored)

    def _say(self, text: str, ink: Color) -> None:
        _empty(self._verdict)
        self._verdict.addWidget(Text(self._tr, font(12), ink).set_plain(text))

    # Methods that edit the list of the assistant's MCP servers.

    def _show_servers(self) -> None:
        tr = self._tr
        _empty(self._servers)
        for name, server in self._settings.servers.items():
            trusted, line = Switch(server.trusted, partial(self._trust, name)), QWidget()
            trusted.setAccessibleName(f"{tr('Trusted')}: {name}")
            command = Label(one_line(" ".join((server.command, *server.args))), font(11, mono=True), Color.SECONDARY)
            remove = QuietButton(icons.close, tr("Remove the server"), partial(self._remove_server, name))
            about = column(Label(one_line(name, 40), font(13, MEDIUM)), command)
            items = (Growing(about), Label(tr("Trusted"), font(12), Color.SECONDARY), trusted, remove)
            row(*items, margins=(0, px(3), 0, px(3)), on=line)
            self._servers.addWidget(line)

    def _trust(self, name: str, trusted: bool) -> None:
        servers = self._settings.servers
        self._change(servers=servers | {name: servers[name].model_copy(update={"trusted": trusted})})

    def _remove_server(self, name: str) -> None:
        self._change(servers={other: server for other, server in self._settings.servers.items() if other != name})
        self._show_servers()

    def _add_server(self) -> None:
        name, line = self._server_name.editor.text().strip(), self._server_command.editor.text()
        try:
            # Double the backslashes on Windows, where they are path separators and not escapes.
            words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
        except ValueError:
            words = []
        is_named, has_command = bool(name) and name not in self._settings.servers, bool(words and words[0])
        self._server_name.set_faulty(not is_named)
        self._server_command.set_faulty(not has_command)
        if not (is_named and has_command):
            self._say(
                self._tr("A server needs a name of its own, and a command whose quotes are closed."), Color.RED_TEXT
            )
            return
        _empty(self._verdict)
        self._change(servers=self._settings.servers | {name: AssistantServer(command=words[0], args=tuple(words[1:]))})
        for field in (self._server_name, self._server_command):
            field.editor.clear()
        self._show_servers()


def _empty(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) and (widget := item.widget()):
        discard(widget)
