"""The real inbox and windows in this process, with input sent to the native window as the system would."""

import itertools
import time
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from popup_gui import system
from popup_gui.attention.guard import Status
from popup_gui.config.preferences import Preferences
from popup_gui.hub.clocks import Clocks
from popup_gui.hub.entry import Sender
from popup_gui.hub.new_draft import new_draft
from popup_gui.language import decimal_mark
from popup_gui.transport.loop import QtLoop
from popup_gui.windows.geometry import WindowState
from popup_gui.windows.manager import WindowManager
from popup_gui.windows.template import WindowContext
from popup_protocol.kinds import TOOLS
from popup_protocol.storage import paths
from popup_protocol.wire.messages import Asker, InteractionPayload, Sync, UiHints
from tests.harness.links import Wire
from tests.harness.memory import new_hub

# On macOS, Qt calls the Control key Meta.
CONTROL = "Meta" if system.IS_MAC else "Ctrl"
SUMMON_KEY = f"{CONTROL}+Alt+J"
DRINK = {"question": "Drink?", "options": ["Tea", "Coffee", "Water"]}
FOOD = {"question": "Food?", "options": ["Rice", "Soup"], "multiSelect": True}


class Stage:
    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.preferences = Preferences()
        self._loop = QtLoop(lambda now: self.hub.tick(now))
        self.wire = Wire()
        self.hub = new_hub(
            paths.drafts_file(),
            Clocks(),
            transport=self.wire,
            settings=self.preferences.live,
            wake=self._loop.wake,
            new_draft=lambda payload: new_draft(payload, decimal_mark()),
            in_background=lambda job: None,
        )
        self.inbox = self.hub.inbox
        # The names of the menu and the other windows that the request window has asked to open.
        self.opened = []
        openers = [partial(self.opened.append, name) for name in ("menu", "history", "assistant settings")]
        self.manager = WindowManager(
            WindowContext(self.hub, self.preferences, WindowState(paths.window_state_file()), *openers)
        )
        self.window = self.manager.window("main")
        self._brokers = itertools.count()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._loop.stop()
        for doomed in (*QApplication.topLevelWidgets(), self._loop, self.manager, self.preferences):
            doomed.deleteLater()
        self.settle()

    def send(self, kind, request, machine="", broker=None, layout=None, timeout=None, **asker):
        sender = Sender(machine, broker or str(next(self._brokers)))
        number = str(next(self._brokers))
        payload = InteractionPayload(
            id=number,
            kind=kind,
            request=request,
            asker=Asker(**asker),
            ui_hints=UiHints(layout=layout),
            timeout_seconds=timeout,
        )
        assert not self.inbox.sync(sender, Sync(broker=sender.broker, want=(number,), new=(payload,)))
        entry = self.inbox.entries_of(sender)[number]
        self.settle()
        # The offscreen platform focuses every new window, which locks one that asked for no focus.
        if self.window.entry is entry and self.window.isActiveWindow() and self.status is not Status.LOCKED:
            self.wait_until_live()
        return entry

    def ask(self, *questions, topic="Lunch", details=None, **options):
        return self.send(
            "ask-user-question", {"topic": topic, "questions": questions or [DRINK], "details": details}, **options
        )

    def confirm(self, options=None, **request):
        return self.send(
            "confirm-action", {"topic": "Release", "title": "Ship?", "message": "Now.", **request}, **options or {}
        )

    def withdraw(self, entry):
        self.inbox.sync(entry.sender, Sync(broker=entry.sender.broker))
        self.settle()

    def result(self, entry):
        return entry.response and TOOLS[entry.payload.kind].result(entry.draft.request, entry.response)

    def settle(self):
        for _ in range(4):
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def wait_until_live(self):
        self.qtbot.waitUntil(lambda: self.keys_are_live)

    @property
    def keys_are_live(self):
        return self.status is Status.LIVE

    @property
    def status(self):
        return self.window._input.status

    def press(self, *chords, repeat=False, window=None):
        for chord in chords:
            combination = QKeySequence(chord.replace("Enter", "Return"))[0]
            text = {"Space": " ", "Enter": "\r", "Shift+Enter": "\r"}.get(
                chord, chord.lower() if len(chord) == 1 else ""
            )
            self._key(window, combination.key(), combination.keyboardModifiers(), text, repeat)

    def type(self, text, window=None):
        for character in text:
            self._key(window, ord(character.upper()), Qt.KeyboardModifier.NoModifier, character, False)

    def click(self, name, at=None):
        widget = self.named(name) if isinstance(name, str) else name
        top = widget.window()
        QTest.mouseClick(
            top.windowHandle(), Qt.MouseButton.LeftButton, pos=widget.mapTo(top, at or widget.rect().center())
        )
        self.settle()

    def visible(self, kind=QWidget, window=None):
        return [widget for widget in (window or self.window).findChildren(kind) if widget.isVisible()]

    def named(self, name, window=None):
        return [widget for widget in self.visible(window=window) if widget.accessibleName() == name][-1]

    @property
    def focus(self):
        return self.window.focusWidget().accessibleName()

    def take_up(self):
        """Press the summon key, after which Enter acts on whatever has the focus ring."""
        self.press(SUMMON_KEY)
        self.wait_until_live()

    def _sit_out_a_short_wait(self):
        """Tests shorten the wait before a request can be sent, and must not race it. A full wait is left to run."""
        if 0 < (seconds := self.window._input.guard.seconds_until_sendable(time.monotonic())) <= 0.02:
            time.sleep(seconds + 0.001)

    def _key(self, window, key, modifiers, text, repeat):
        if self.keys_are_live:
            self._sit_out_a_short_wait()
        for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            QApplication.sendEvent(
                (window or self.window).windowHandle(), QKeyEvent(kind, key, modifiers, text, repeat)
            )
        self.settle()
