"""Sends the user's replies through Codex's message queue, and removes those that should no longer be delivered.

The queue is reached through Codex's app server. The command `codex queue` would expose the text on a command line, and
cannot remove a message.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from popup_broker.hosts.codex import server
from popup_broker.hosts.codex.server import Answer
from popup_broker.link.board import Board
from popup_broker.link.loop import Loop
from popup_protocol.sessions.orders import Reason


@dataclass
class _Reply:
    order_id: str
    session_id: str
    text: str
    # The reply's id in Codex's queue. Empty until Codex has queued the reply, and again once its removal has begun.
    queued_id: str = ""
    # The reason for withdrawing the reply, or None if it should still be delivered.
    unwanted_because: Reason | None = None


class Queue:
    """The replies that wait in Codex's queue.

    `call(method, then, **params)` must call Codex without blocking, and pass `then` the answer, or None if none came.
    """

    def __init__(self, board: Board, loop: Loop, call: Callable[..., None]) -> None:
        self._board, self._loop, self._call = board, loop, call
        self._replies: dict[str, _Reply] = {}

    def replies_for(self, session_id: str) -> list[_Reply]:
        return [reply for reply in self._replies.values() if reply.session_id == session_id]

    def add(self, session_id: str, order_id: str, text: str, on_queued: Callable[[], None] = lambda: None) -> None:
        reply = self._replies[order_id] = _Reply(order_id, session_id, text)

        def settle(answer: Answer | None) -> None:
            if answer is None:
                self._refuse(reply, "unknown")
            elif answer.error:
                self._refuse(reply, "host", answer.error)
            elif order_id in self._replies:
                reply.queued_id = answer.result["queuedSubmission"]["id"]
                self._board.settle(order_id, "queued")
                self._remove_if_unwanted(reply)
                on_queued()

        message = server.typed(text)
        self._call("thread/queue/add", settle, threadId=session_id, input=message, clientUserMessageId=order_id)

    def arrived(self, order_id: str) -> None:
        """Mark a reply as delivered, now that a turn has received it. Ignore an id that is not one of our orders."""
        self._replies.pop(order_id, None)
        if order_id in self._board.receipts:
            self._board.settle(order_id, "done")

    def take_back(self, session_id: str, reason: Reason) -> None:
        """Remove a session's replies from Codex's queue, and return them to the user's reply field."""
        for reply in self.replies_for(session_id):
            reply.unwanted_because = reply.unwanted_because or reason
            self._remove_if_unwanted(reply)

    def clear(self, program: str) -> None:
        """Remove every queued reply through a temporary server, which works even if the host has exited. Blocks."""
        for reply in self._replies.values():
            if reply.queued_id:
                params = {"threadId": reply.session_id, "queuedSubmissionId": reply.queued_id}
                server.call_once(program, "thread/queue/delete", **params)

    def _remove_if_unwanted(self, reply: _Reply) -> None:
        def settle(answer: Answer | None) -> None:
            if answer and answer.result.get("deleted"):
                self._refuse(reply, reply.unwanted_because)
            else:
                self._loop.later(1, partial(self._look_for, reply))

        if reply.unwanted_because and reply.queued_id:
            queued_id, reply.queued_id = reply.queued_id, ""
            self._call("thread/queue/delete", settle, threadId=reply.session_id, queuedSubmissionId=queued_id)

    def _look_for(self, reply: _Reply) -> None:
        """Check whether a reply that vanished from the queue was delivered. The user may have deleted it instead."""

        def settle(answer: Answer | None) -> None:
            turns = answer.result.get("data", ()) if answer else ()
            if any(item.get("clientId") == reply.order_id for turn in turns for item in turn["items"]):
                self.arrived(reply.order_id)
            else:
                self._refuse(reply, "unknown")

        self._call("thread/turns/list", settle, threadId=reply.session_id, limit=20)

    def _refuse(self, reply: _Reply, reason: Reason | None, detail: str = "") -> None:
        self._replies.pop(reply.order_id, None)
        self._board.settle(reply.order_id, "refused", reason, detail)
