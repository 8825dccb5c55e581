"""Snapshots each session's project, counts its changed lines when a turn ends, and sends the diff on request."""

import os
import secrets
from pathlib import Path

from popup_broker.link.board import Board, LiveSession
from popup_broker.link.loop import Loop
from popup_broker.link.snapshots import NoChanges, Snapshots
from popup_protocol.sessions.orders import Reason
from popup_protocol.sessions.report import ChangeCounts, SessionReport
from popup_protocol.storage.files import delete_folder
from popup_protocol.text.visible import encodable
from popup_protocol.wire.messages import MAX_ARGUMENT_BYTES


class Changes:
    """Tracks the file changes of a link's sessions. git runs on threads, so that a large repository delays no event."""

    def __init__(self, board: Board, loop: Loop, folder: Path) -> None:
        self._board = board
        self._loop = loop
        self._folder = folder
        self._snapshots: dict[str, Snapshots] = {}
        board.watch(self._session_changed)

    def send(self, session: LiveSession, order_id: str) -> None:
        snapshots = self._snapshots.get(session.id)

        def find() -> tuple[Reason | None, str]:
            try:
                diff = encodable(snapshots.diff()) if snapshots else ""
            except NoChanges as error:
                return "git" if str(error) else "no-repository", str(error)
            return ("too-large", "") if len(diff.encode()) > MAX_ARGUMENT_BYTES else (None, diff)

        def settle(found: tuple[Reason | None, str]) -> None:
            self._board.settle(order_id, "refused" if found[0] else "done", *found)

        self._loop.in_thread(find, settle)

    def _session_changed(self, session: LiveSession, before: SessionReport) -> None:
        report, snapshots = session.report, self._snapshots.get(session.id)
        if report.state == "ended":
            if snapshots:
                delete_folder(self._snapshots.pop(session.id).folder)
        elif snapshots is None:
            if session.is_in_turn and report.project:
                snapshots = self._snapshots[session.id] = Snapshots(report.project, self._folder / secrets.token_hex(6))
                # Run git only in a repository, because a Mac without developer tools opens an install dialog each time.
                if _is_in_repository(Path(report.project)):
                    self._loop.in_thread(snapshots.begin)
        elif report.last_turn and report.last_turn.id != (before.last_turn and before.last_turn.id):
            turn_id = report.last_turn.id
            self._loop.in_thread(snapshots.counts, lambda counts: _add_counts(session, turn_id, counts))


def _is_in_repository(folder: Path) -> bool:
    real = folder.resolve()
    return any(os.path.lexists(each / ".git") for each in (real, *real.parents))


def _add_counts(session: LiveSession, turn_id: str, counts: ChangeCounts | None) -> None:
    turn = session.report.last_turn
    if counts and turn and turn.id == turn_id and session.report.state != "ended":
        session.update(last_turn=turn.model_copy(update={"changes": counts}))
