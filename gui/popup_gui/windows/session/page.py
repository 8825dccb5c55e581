"""The page that the window shows for a session."""

from PySide6.QtCore import QTimer

from popup_gui.hub.sessions.session import Session
from popup_gui.windows.request.agent_page import AgentPage
from popup_gui.windows.request.host import Host
from popup_gui.windows.request.page import PageActions
from popup_gui.windows.session.dialog import SessionDialog
from popup_gui.windows.session.wording import state_line
from popup_gui.windows.template import WindowContext

_TIMES_CHANGE_MS = 20_000


class SessionPage(AgentPage):
    def __init__(self, context: WindowContext, session: Session, actions: PageActions) -> None:
        self.dialog = dialog = SessionDialog(context.hub, session, context.field_context(), actions)
        super().__init__(context, session, Host(dialog), actions)
        self._session = session
        dialog.told.connect(self.say)
        dialog.rearmed.connect(self.host.covered)
        times = QTimer(self, interval=_TIMES_CHANGE_MS)
        times.timeout.connect(self.follow)
        times.start()

    def follow(self) -> bool:
        origin, report = self.origin, self._session.report
        self.dialog.follow()
        header = state_line(self.translate, report, is_asking=self.dialog.request is not None)
        self.top_bar.show_names(header, origin.title or origin.host, origin)
        self._purpose.show_words(report.instruction or (report.last_turn.instruction if report.last_turn else ""))
        return False

    def keys_from_list(self) -> list[str]:
        return [key for key in ("Ctrl+R", "Ctrl+D", "Ctrl+.", "F2") if key in self.host.keymap()]
