"""Toasts for session events that the person is not watching: a turn has ended, or a reply was refused."""

from collections.abc import Callable, Hashable
from functools import partial

from PySide6.QtCore import QObject, QTimer

from popup_gui.hub.drafts.draft import Draft
from popup_gui.hub.sessions.session import Session, Settled
from popup_gui.hub.wording import glimpse
from popup_gui.windows.request.terminal_link import check_if_in_front
from popup_gui.windows.request.window import RequestWindow
from popup_gui.windows.session.wording import settled_line
from popup_gui.windows.template import WindowContext
from popup_gui.windows.toasts.window import Toast
from popup_protocol.kinds import notice
from popup_protocol.text.visible import one_line


class TurnToasts:
    """Posts toasts about sessions. A click on such a toast opens the session's page in the request window."""

    def __init__(
        self,
        owner: QObject,
        context: WindowContext,
        window: Callable[[], RequestWindow],
        post: Callable[[Hashable, Toast], None],
    ) -> None:
        self._owner = owner
        self._context = context
        self._window = window
        self._post = post
        context.hub.sessions.turn_ended.connect(self.turn_ended)
        context.hub.orders.settled.connect(self.order_settled)

    def turn_ended(self, session: Session) -> None:
        settings = self._context.preferences.settings
        if settings.finished_notices and not settings.do_not_disturb and session.is_live and session.is_unread:
            check_if_in_front(self._context.hub.origin(session), self._owner, partial(self._announce, session))

    def order_settled(self, session: Session, settled: Settled) -> None:
        order, is_refused = settled.order, settled.receipt.fate == "refused"
        if is_refused and order.action != "changes" and not order.device and not self._window().is_watching(session):
            words, _ = settled_line(self._context.preferences.tr_own, settled)
            self._say(session, words, "warning", lambda: session.settled is settled, asked_for=True)

    def _announce(self, session: Session, terminal_is_in_front: bool) -> None:
        tr, turn = self._context.preferences.tr_own, session.report.last_turn
        # A person who is looking at the terminal or at the waiting list can already see that the turn has ended.
        if terminal_is_in_front or turn is None or not session.is_unread or self._window().is_watching_list:
            return
        if turn.ending == "failed":
            self._say(session, turn.error or tr("Stopped with an error"), "error", lambda: session.is_unread)
        else:
            self._say(session, glimpse(turn.message, 160) or tr("Finished"), "success", lambda: session.is_unread)

    def _say(
        self, session: Session, words: str, level: notice.Level, is_news: Callable[[], bool], asked_for: bool = False
    ) -> None:
        origin = self._context.hub.origin(session)
        draft = Draft(notice.Notice(topic=one_line(origin.title or origin.host, 36), message=words, level=level))
        toast = Toast(draft, origin, partial(self._window().show_session, session), asked_for, is_news=is_news)
        # Defer the toast, so that drawing never runs in the middle of a hub update.
        QTimer.singleShot(0, self._owner, partial(self._post, session.key, toast))
