"""Wires the GUI's parts together, and handles the ways in which it can exit."""

import logging
import math
import os
import signal
import socket
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from PySide6.QtCore import QLoggingCategory, QObject, QProcess, QSocketNotifier, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from popup_gui import system, workers
from popup_gui.config.preferences import Preferences
from popup_gui.hub.clocks import Clocks
from popup_gui.hub.hub import Hub
from popup_gui.hub.journal_file import JournalFile
from popup_gui.hub.new_draft import new_draft
from popup_gui.hub.read_ahead import drafts_for
from popup_gui.language import decimal_mark
from popup_gui.look import icons
from popup_gui.pictures import packing
from popup_gui.transport.assembly import QUIT_BY_COMMAND
from popup_gui.transport.loop import QtLoop
from popup_gui.transport.presence import Presence
from popup_gui.transport.router import Router
from popup_gui.transport.switchboard import Order, Switchboard
from popup_gui.tray.alerts import Alerts
from popup_gui.tray.tray import Tray
from popup_gui.windows.geometry import WindowState
from popup_gui.windows.manager import WindowManager
from popup_gui.windows.template import WindowContext
from popup_protocol.discovery import access, pairings
from popup_protocol.discovery.seats import MAIN_SEAT, Seat
from popup_protocol.sessions import doors
from popup_protocol.storage import paths, secret_files
from popup_protocol.storage.locks import Lock
from popup_protocol.system import programs
from popup_protocol.text.parsing import blocks
from popup_protocol.version import release
from popup_protocol.wire.messages import UiResponse

log = logging.getLogger(__name__)

if TYPE_CHECKING:
    from popup_gui.hub.phone.phone import Phone
    from popup_gui.windows.phone.desk import PhoneDesk
    from popup_protocol.reach.alerts import Delivery


class App(QObject):
    """The GUI process: the hub, the socket that feeds it, and the windows and tray that show it."""

    def __init__(self, application: QApplication, seat: Seat, lock: Lock, echo: Callable[[str], None] | None) -> None:
        super().__init__()
        self._application = application
        self._preferences = preferences = Preferences()
        application.setWindowIcon(icons.application_icon())
        identity = access.identity()
        draft_for = partial(new_draft, decimal_mark=decimal_mark())
        self._loop = QtLoop(self._tick)
        # When a broker disconnects, delete the secret files that it left behind. A shell normally deletes those files,
        # but the agent's host may have killed that shell.
        clear_secrets_soon = QTimer(self, singleShot=True, interval=500)
        clear_secrets_soon.timeout.connect(secret_files.clear_abandoned)
        self._router = router = Router(identity, seat == MAIN_SEAT, self._loop.wake, clear_secrets_soon.start)
        self._hub = hub = Hub(
            router,
            preferences.live,
            Clocks(),
            journal_file=JournalFile(seat.drafts_file),
            unread_folder=seat.unread_folder,
            agents_folder=seat.agents_folder,
            wake=self._loop.wake,
            echo=echo,
            pack=packing.pack,
            new_draft=draft_for,
            # Start after the current event, which would take twice as long while a worker shares the GIL.
            in_background=lambda job: QTimer.singleShot(0, self, partial(workers.run, job, lane="tidying")),
        )
        self._phone: Phone | None = None
        self._phone_desk: PhoneDesk | None = None
        self.inbox = inbox = hub.inbox
        self._switchboard = Switchboard(
            hub,
            router,
            identity.local.public,
            pairings.paired_machines,
            lambda sync, done: workers.run(partial(drafts_for, sync, draft_for), done, lane="requests"),
            self._obey,
            self._leave_if_uninstalled,
            on_phone=lambda command: self._the_phone().obey(command),
        )
        context = WindowContext(
            hub,
            preferences,
            WindowState(paths.window_state_file()),
            open_menu=lambda: self._tray.open_menu(),
            open_history=lambda: self._tray.open_history(),
            open_assistant_settings=partial(self._open_settings_at, "assistant"),
        )
        self._windows = WindowManager(context)
        self._tray: Tray = Tray(
            hub,
            preferences,
            lambda: self._alerts.show_requests(),
            partial(hub.quit, UiResponse(status="cancelled"), self._leave),
            self._phone_steps,
        )
        self._alerts: Alerts = Alerts(inbox, preferences, self._windows, self._tray)
        self._presence = Presence(seat, lock, identity, self._router, inbox)
        self._presence.seat_lost.connect(self._exit)
        # Delay redrawing the tray icon, so that the window is painted first.
        self._recount_soon = QTimer(self, singleShot=True, interval=50)
        self._recount_soon.timeout.connect(self._tray.refresh)
        self._windows.refreshed.connect(self._recount_soon.start)
        # Serve the brokers' socket between building a dialog and painting it, because both steps can be slow and other
        # agents may be waiting.
        self._windows.refreshed.connect(self._loop.turn)
        inbox.draft_changed.connect(self._alerts.person_is_here)

    def run(self) -> NoReturn:
        self._hub.start()
        self._loop.watch(self._router.descriptors)
        # Delay the rest of the start-up, so that the first request is drawn first.
        QTimer.singleShot(500, self, self._finish_starting)
        self._leave_on_signals()
        self._publish_endpoint()
        self._application.exec()
        self._leave()

    def _tick(self, now: float) -> float:
        self._router.drain(self._switchboard)
        return min(self._hub.tick(now), self._phone.tick(now) if self._phone else math.inf)

    def _publish_endpoint(self) -> None:
        self._presence.publish()
        workers.run(doors.knock_at_all, lane="tidying")
        port = self._router.port
        log.info("popup-mcp-gui %s listens on port %d", release(), port)
        self._hub.tracer.say(f"popup-mcp-gui {release()} listens on port {port}")

    def _finish_starting(self) -> None:
        self._hub.unread.restore()
        self._tray.appear()
        if paths.phone_file().exists():
            self._the_phone()
        # Import the Markdown parser now, or the first request with Markdown would hold up the Qt thread.
        if not self._presence.installation_changed:
            workers.run(lambda: list(blocks("- **a** → `b`")))
        if problem := self._preferences.problem:
            log.warning("the settings file has a problem; `popup-mcp doctor` names it")
            self._alerts.report_settings_problem(problem)

    def _open_settings_at(self, setting: str) -> None:
        from popup_gui.windows.settings.window import SettingsWindow

        self._tray.open_settings()
        if isinstance(window := self._tray.windows["settings"], SettingsWindow):
            window.reveal(setting)

    def _the_phone(self) -> "Phone":
        """Return the `Phone`, creating it on first use, so that its code is loaded only when the phone is used."""
        if self._phone is None:
            from popup_gui.hub.phone.phone import Phone
            from popup_gui.syntax.highlight import highlight

            is_main_seat = self._presence.seat == MAIN_SEAT
            self._phone = Phone(
                self._hub, self._loop.post, self._add_phone, system.platform().idle_seconds, is_main_seat
            )
            self._phone.alerts.on_failure = self._report_failed_alert
            self._phone.serve_colours(highlight)
            self._phone.reload()
        return self._phone

    def _the_desk(self) -> "PhoneDesk":
        from popup_gui.windows.phone.desk import PhoneDesk

        self._phone_desk = self._phone_desk or PhoneDesk(self._the_phone(), self._preferences)
        return self._phone_desk

    def _add_phone(self) -> None:
        self._the_desk().add_phone()

    def _phone_steps(self) -> list[Callable[[], QWidget]]:
        from popup_gui.windows.phone.cards import steps

        return steps(self._the_desk())

    def _report_failed_alert(self, delivery: "Delivery") -> None:
        tr = self._preferences.tr_own
        topic = tr("“{name}” was not alerted").format(name=delivery.target)
        self._alerts.say(topic, delivery.words(tr), partial(self._open_settings_at, "alert_idle_minutes"), "warning")

    # Handlers for commands, and shutdown.

    def _obey(self, order: Order) -> bool:
        if order == "show":
            self._alerts.show_requests()
        elif order == "check-settings":
            self._preferences.reload()
        elif order == "quit":
            self._hub.quit(QUIT_BY_COMMAND, self._leave)
        elif order == "retire" or not (self.inbox.has_awaited or self.inbox.queue("main") or self._tray.windows):
            self._leave_soon()
        else:
            return False
        return True

    def _leave_if_uninstalled(self, asking_machine: str) -> None:
        """Exit if popup-mcp was upgraded or removed, because this process can no longer import its dialogs safely."""
        if self._presence.installation_changed and not self._hub.exchange.closing:
            log.info("popup-mcp was upgraded or removed, so this GUI makes way")
            if asking_machine:
                # A local broker would start the next GUI, but a broker on a paired machine cannot, so start it here.
                program, *arguments = programs.windowless(programs.gui_command())
                QProcess.startDetached(program, arguments)
            self._leave_soon()

    def _leave_soon(self) -> None:
        self._hub.exchange.closing = True
        QTimer.singleShot(0, self, self._leave)

    def _leave(self) -> NoReturn:
        """Exit without cancelling requests. Their brokers resend them to the next GUI, which restores the drafts."""
        try:
            self._hub.hand_over()
            self._presence.seat.retract()
        finally:
            self._exit()

    def _exit(self) -> NoReturn:
        try:
            self._loop.stop()
            self._router.close()
            if self._tray.icon:
                self._tray.icon.hide()
        finally:
            # Windows unloads Qt even after os._exit, and Qt would then call our log handler to warn about its threads.
            QLoggingCategory.setFilterRules("*=false")
            # Skip Qt's own shutdown. It would close the windows, and closing one cancels its request.
            os._exit(0)

    def _leave_on_signals(self) -> None:
        # Have signals wake the event loop through a socket, because Python runs no signal handler while Qt is idle.
        self._signalled = socket.socketpair()
        self._signalled[1].setblocking(False)
        signal.set_wakeup_fd(self._signalled[1].fileno())
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: None)
        QSocketNotifier(self._signalled[0].fileno(), QSocketNotifier.Type.Read, self).activated.connect(self._leave)
