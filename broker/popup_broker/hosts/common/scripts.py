"""The follower for hosts that run a script of ours, such as a plugin, which can send messages and stop turns.

The link sends the script each order as `{order, action, session, text}`. The script reports the outcome with the event
`{type: "popup.receipt", order, fate}`, which may also have a `reason` and a `detail`.
"""

from collections import defaultdict

from popup_broker.link.board import Board, LiveSession
from popup_broker.link.follower import Event, Follower
from popup_broker.link.loop import Loop
from popup_protocol.sessions.report import SessionReport

RECEIPT = "popup.receipt"

_PATIENCE_SECONDS = 20


class ScriptFollower(Follower):
    """A follower that queues replies until the agent is idle, because a host drops its own queue on a Stop."""

    def __init__(self, board: Board, loop: Loop, is_attached: bool) -> None:
        super().__init__(board, loop, is_attached)
        # For each session, the id and the text of each reply that is held back.
        self._held: dict[str, list[tuple[str, str]]] = defaultdict(list)
        board.watch(self._session_changed)

    def reply(self, session: LiveSession, order_id: str, text: str) -> None:
        if not session.report.can_reply:
            super().reply(session, order_id, text)
        elif _is_busy(session.report) or self._held.get(session.id):
            self._held[session.id].append((order_id, text))
            self.board.settle(order_id, "queued")
        else:
            self._order(session, order_id, action="reply", text=text)

    def stop(self, session: LiveSession, order_id: str) -> None:
        if not session.report.can_stop:
            super().stop(session, order_id)
        elif session.is_in_turn:
            self._give_back(session)
            self._order(session, order_id, action="stop")
        else:
            self.board.settle(order_id, "refused", "no-turn")

    def on_input_closed(self) -> None:
        self.board.close_all()
        self.loop.stop()

    def take_receipt(self, receipt: Event) -> None:
        self.board.settle(receipt["order"], receipt["fate"], receipt.get("reason"), receipt.get("detail", ""))
        if receipt["fate"] == "refused":
            # A refused order starts no turn, so nothing would trigger the next queued reply. Refuse those too.
            for session in self.board.sessions.values():
                if not _is_busy(session.report):
                    self._give_back(session)

    def _order(self, session: LiveSession, order_id: str, **order: str) -> None:
        self.board.settle(order_id, "taken")
        try:
            self.tell_host({"order": order_id, "session": session.id, **order})
        except OSError:
            self.board.settle(order_id, "refused", "unreachable")
        self.loop.later(_PATIENCE_SECONDS, lambda: self._give_up(order_id))

    def _give_up(self, order_id: str) -> None:
        if (receipt := self.board.receipts.get(order_id)) and not receipt.is_final:
            self.take_receipt({"order": order_id, "fate": "refused", "reason": "unknown"})

    def _session_changed(self, session: LiveSession, before: SessionReport) -> None:
        report = session.report
        has_turn_ended = (report.last_turn and report.last_turn.id) != (before.last_turn and before.last_turn.id)
        if report.state == "ended" or (has_turn_ended and report.state != "finished"):
            self._give_back(session)
        elif _is_busy(before) and not _is_busy(report) and self._held.get(session.id):
            order_id, text = self._held[session.id].pop(0)
            self._order(session, order_id, action="reply", text=text)

    def _give_back(self, session: LiveSession) -> None:
        """Refuse the session's queued replies, because the user wrote them expecting the turn to finish normally."""
        for order_id, _ in self._held.pop(session.id, ()):
            self.board.settle(order_id, "refused", "ended" if session.report.state == "ended" else "interrupted")


def _is_busy(report: SessionReport) -> bool:
    """Whether the agent is too busy to receive a message. Background work does not count."""
    return report.activity is not None and report.activity.verb not in ("background", "lingering")
