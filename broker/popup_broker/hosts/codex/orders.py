"""Sends the user's replies and Stop commands to a session through Codex's daemon."""

from collections.abc import Sequence
from functools import partial

from popup_broker.hosts.codex.daemon import Daemon
from popup_broker.hosts.codex.items import Thread
from popup_broker.hosts.codex.queued import Queue
from popup_broker.hosts.codex.server import Answer, typed
from popup_broker.hosts.common.events import Event
from popup_broker.link.board import Board
from popup_broker.link.loop import Loop

# Treat a queued message as stuck if it has not started this long after a turn ends. Normally it starts at once.
_STUCK_SECONDS = 3


class Orders:
    def __init__(self, board: Board, loop: Loop, daemon: Daemon, queue: Queue) -> None:
        self._board, self._loop, self._daemon, self._queue = board, loop, daemon, queue

    def reply(self, thread: Thread, order_id: str, text: str) -> None:
        def settle(answer: Answer) -> None:
            if answer.error:
                self._board.settle(order_id, "refused", "host", answer.error)
            else:
                self._board.settle(order_id, "done")

        # Queue the reply during a turn, because `turn/start` would add it to that turn, and an interrupt would lose it.
        # Between turns, start a turn directly, because the queue may be paused.
        if thread.is_active:
            self._queue.add(thread.id, order_id, text, lambda: None if thread.is_active else self.after_turn(thread))
        else:
            self._daemon.call("turn/start", settle, threadId=thread.id, input=typed(text), clientUserMessageId=order_id)

    def after_turn(self, thread: Thread, was_cut_short: bool = False) -> None:
        """Withdraw replies that are stuck in Codex's queue, as after an interrupt, or they would run much later."""
        if was_cut_short:
            self._queue.take_back(thread.id, "interrupted")
        elif self._queue.replies_for(thread.id):
            self._loop.later(_STUCK_SECONDS, partial(self._take_back_if_idle, thread))

    def _take_back_if_idle(self, thread: Thread) -> None:
        if not thread.is_active:
            self._queue.take_back(thread.id, "interrupted")

    def stop(self, family: Sequence[Thread], order_id: str) -> None:
        """Interrupt a session's turn and those of its subagents, and end the commands that those turns started.

        Between turns, end the commands that earlier turns left running.
        """
        session = self._board.sessions.get(family[0].root_id) if family else None
        is_lingering = session is not None and session.report.is_lingering
        threads = [thread for thread in family if thread.is_active or (is_lingering and not thread.is_subagent)]
        outcomes: list[tuple[str, list[str]]] = []

        def settle(outcome: tuple[str, list[str]]) -> None:
            outcomes.append(outcome)
            if len(outcomes) < len(threads):
                return
            if errors := [error for error, _ in outcomes if error]:
                self._board.settle(order_id, "refused", "host", errors[0])
            else:
                survivors = [command for _, commands in outcomes for command in commands]
                self._board.settle(order_id, "done", "commands-live-on" if survivors else None, "\n".join(survivors))

        if not threads:
            self._board.settle(order_id, "refused", "no-turn")
        for thread in threads:
            turn_id = thread.turn_id if thread.is_active else None
            self._loop.in_thread(partial(self._interrupt, thread.id, turn_id, dict(thread.running)), settle)

    def _interrupt(self, thread_id: str, turn_id: str | None, started: dict[str, Event]) -> tuple[str, list[str]]:
        """Interrupt a turn and end the commands that it `started`, or with no turn end every command.

        Return any error and the commands that still run.
        """
        ask = partial(self._daemon.call_and_wait, threadId=thread_id)
        if turn_id is not None and (error := ask("turn/interrupt", turnId=turn_id).error):
            return error, []
        listed = ask("thread/backgroundTerminals/list")
        if listed.error:
            return "", [item["command"] for item in started.values() if item["type"] == "commandExecution"]
        survivors = []
        for command in listed.result["data"]:
            # Leave a command from an earlier turn running, because it may be a server that the user still needs.
            is_older = turn_id is not None and command["itemId"] not in started
            if is_older or ask("thread/backgroundTerminals/terminate", processId=command["processId"]).error:
                survivors.append(command["command"])
        return "", survivors
