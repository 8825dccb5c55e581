"""The state of the sessions in Codex's daemon.

The daemon tells every client when a thread's status changes, but sends turns, items and prompts only to subscribers. A
subscription keeps the thread alive, so the link subscribes only during a turn.
"""

import time
from collections.abc import Callable
from functools import partial

from popup_broker.hosts.codex import items
from popup_broker.hosts.codex.daemon import Daemon
from popup_broker.hosts.codex.items import Thread
from popup_broker.hosts.codex.lingering import Lingering
from popup_broker.hosts.codex.orders import Orders
from popup_broker.hosts.codex.prompts import Prompts
from popup_broker.hosts.codex.queued import Queue
from popup_broker.hosts.codex.server import Answer
from popup_broker.hosts.codex.terminals import Client, Terminals
from popup_broker.hosts.common.events import Event, text_of
from popup_broker.hosts.common.turns import Doing, progress_of
from popup_broker.link.board import Board, LiveSession
from popup_broker.link.loop import Loop
from popup_protocol.sessions.report import Ending

_ENDINGS: dict[str, Ending] = {"completed": "finished", "interrupted": "stopped", "failed": "failed"}
# The delay before fetching a turn again. The daemon reports a new status slightly before it records the turn.
_AGAIN_SECONDS = 0.1
_MOST_TRIES = 8
# When the link starts, report a turn that has already ended only if it ended within this time.
_NEWS_SECONDS = 30
_RESUME_SECONDS = 2


class Threads:
    def __init__(
        self, board: Board, loop: Loop, daemon: Daemon, queue: Queue, find_clients: Callable[[], list[Client]]
    ) -> None:
        self._board, self._loop, self._daemon, self._queue = board, loop, daemon, queue
        self._threads: dict[str, Thread] = {}
        # Threads to ignore: those already being read, and internal ones such as the thread that generates titles.
        self._passed_over: set[str] = set()
        self._prompted: set[str] = set()
        self._terminals = Terminals(loop, find_clients, self._terminal_changed)
        self._orders = Orders(board, loop, daemon, queue)
        self._lingering = Lingering(loop, daemon)
        self.prompts = Prompts(loop, daemon, board.defaults["pid"], self._send_note)

    def discover(self, prompted: set[str]) -> None:
        """Start following the threads that the daemon has loaded.

        The threads in `prompted` have just run a hook, so they are known to have a terminal.
        """
        self._prompted = prompted

        def read_next(thread_ids: list[str]) -> None:
            if thread_ids:
                self._read(thread_ids.pop(), is_new=False, then=partial(read_next, thread_ids))

        # Read the newest thread first (ids sort by age), so that it is matched with the newest terminal in its folder.
        self._daemon.call("thread/loaded/list", lambda answer: read_next(sorted(answer.result.get("data", ()))))

    def on_message(self, message: Event) -> None:
        method, params = message["method"], message.get("params") or {}
        thread_id = text_of(params, "threadId")
        thread = self._threads.get(thread_id)
        if method == "thread/started":
            self._adopt(params["thread"], is_new=True)
        elif method == "thread/closed" or params.get("status") == {"type": "notLoaded"}:
            self._close(thread_id)
        elif method == "thread/status/changed":
            self._take_status(thread, params["status"]) if thread else self._read(thread_id, is_new=True)
        elif thread and (session := self._board.sessions.get(thread.root_id)):
            self._take_news(thread, session, message)

    def abandoned(self) -> list[Thread]:
        """Return the threads that the daemon keeps loaded although their terminal has gone."""
        return [each for each in self._threads.values() if each.is_abandoned and not self._terminals.has(each.id)]

    def reply(self, session: LiveSession, order_id: str, text: str) -> None:
        if self._terminals.surely_shows(session.id):
            self._orders.reply(self._threads[session.id], order_id, text)
        else:
            self._board.settle(order_id, "refused", "not-shown")

    def stop(self, session: LiveSession, order_id: str) -> None:
        self._orders.stop(self._family(session.id), order_id)

    def _send_note(self, asking: Thread, text: str) -> None:
        """Send the user's note as a normal reply if the running turn rejected it, or return it if the turn is over."""
        order_id, root = self._board.track_note(asking.root_id, text), self._threads.get(asking.root_id)
        if root and asking.is_active:
            self._orders.reply(root, order_id, text)
        else:
            self._board.settle(order_id, "refused", "interrupted")

    # Adding and removing threads.

    def _read(self, thread_id: str, is_new: bool, then: Callable[[], None] = lambda: None) -> None:
        def adopt(answer: Answer) -> None:
            then()
            self._passed_over.discard(thread_id)
            if not answer.error:
                self._adopt(answer.result["thread"], is_new)

        if thread_id not in self._passed_over and thread_id not in self._threads:
            self._passed_over.add(thread_id)
            self._daemon.call("thread/read", adopt, threadId=thread_id)
        else:
            then()

    def _adopt(self, given: Event, is_new: bool) -> None:
        thread_id, parent_id = given["id"], text_of(given, "parentThreadId")
        if thread_id in self._threads or given["status"]["type"] == "notLoaded":
            return
        if given.get("ephemeral") or given.get("source") == "exec":
            self._passed_over.add(thread_id)
            return
        parent = self._threads.get(parent_id)
        root_id = parent.root_id if parent else (parent_id and text_of(given, "sessionId")) or parent_id or thread_id
        title = text_of(given, "agentNickname" if parent_id else "name")
        thread = self._threads[thread_id] = Thread(thread_id, root_id, given["cwd"], title, given["createdAt"])
        if not thread.is_subagent:
            self._terminals.place(
                thread_id, thread.folder, thread.created_at, may_replace=is_new or thread_id in self._prompted
            )
            if self._terminals.has(thread_id):
                self._list(thread)
                if given["status"]["type"] != "active":
                    recall = partial(self._recall, thread, 0 if is_new else _NEWS_SECONDS)
                    self._daemon.call("thread/turns/list", recall, threadId=thread_id, limit=1)
        self._take_status(thread, given["status"])
        for member in self._family(thread_id):
            self._subscribe(member)

    def _list(self, thread: Thread) -> None:
        session = self._board.session(thread.id, thread.folder)
        session.update(
            title=thread.title or session.report.title,
            terminal=self._terminals.terminal_of(thread.id),
            can_reply=self._terminals.has(thread.id),
            can_stop=True,
        )

    def _terminal_changed(self, thread_id: str, has_gone: bool) -> None:
        thread, session = self._threads[thread_id], self._board.sessions.get(thread_id)
        was_abandoned, thread.is_abandoned = thread.is_abandoned, has_gone
        if has_gone:
            self._loop.later_once(_RESUME_SECONDS, self._look_for_resumed)
        # Keep listing a thread that is still working after its terminal switched away, because the user may return.
        if session and not has_gone and (session.is_in_turn or self._terminals.has(thread_id)):
            self._list(thread)
        elif was_abandoned and self._terminals.has(thread_id):
            self._list(thread)
            for member in self._family(thread_id):
                self._subscribe(member)
        else:
            self._unlist(thread)

    def _look_for_resumed(self) -> None:
        """Poll for `codex resume`, because the daemon announces nothing when a terminal joins a loaded thread."""
        for thread in reversed(self.abandoned()):
            self._terminals.place_resumed(thread.id, thread.folder)
        if self.abandoned():
            self._loop.later_once(_RESUME_SECONDS, self._look_for_resumed)

    def _unlist(self, thread: Thread) -> None:
        self._queue.take_back(thread.id, "ended")
        for member in self._family(thread.id):
            member.unreported_turn = None
            self._release(member)
        if session := self._board.sessions.get(thread.id):
            session.close()

    def _close(self, thread_id: str) -> None:
        self._passed_over.discard(thread_id)
        if thread := self._threads.pop(thread_id, None):
            self.prompts.withdraw(thread_id)
            self._unlist(thread)
            self._terminals.forget(thread_id)
            self._refresh(thread.root_id)

    def _family(self, root_id: str) -> list[Thread]:
        return [thread for thread in self._threads.values() if thread.root_id == root_id]

    # The start and end of turns.

    def _take_status(self, thread: Thread, status: Event) -> None:
        was_active, thread.is_active = thread.is_active, status["type"] == "active"
        thread.is_waiting = bool(status.get("activeFlags"))
        if thread.is_active and not was_active and not thread.is_subagent:
            self._terminals.place(thread.id, thread.folder, thread.created_at, may_replace=not thread.is_abandoned)
            self._list(thread)
            self._report_end(thread)
        if thread.is_active:
            self._subscribe(thread)
            self._refresh(thread.root_id)
        elif was_active:
            # Fetch the turn's ending, in case the turn finished before we could subscribe to it.
            ending: Ending = "failed" if status["type"] == "systemError" else "finished"
            self._loop.later(_AGAIN_SECONDS, partial(self._fetch_end, thread, thread.ended_turn_id, ending))

    def _subscribe(self, thread: Thread, tries: int = 1) -> None:
        def catch_up(answer: Answer) -> None:
            if answer.error:
                thread.is_subscribed = False
                if tries < _MOST_TRIES:
                    self._loop.later(_AGAIN_SECONDS * tries, partial(self._subscribe, thread, tries + 1))
                return
            for turn in (answer.result.get("initialTurnsPage") or {}).get("data", ()):
                self._take_turn(thread, turn)

        is_wanted = thread.is_active and thread.id in self._threads and thread.root_id in self._board.sessions
        if is_wanted and not thread.is_subscribed:
            thread.is_subscribed = True
            page = {"limit": 1, "itemsView": "full"}
            self._daemon.call("thread/resume", catch_up, threadId=thread.id, excludeTurns=True, initialTurnsPage=page)

    def _release(self, thread: Thread) -> None:
        self.prompts.withdraw(thread.id)
        thread.turn_id = ""
        thread.running.clear()
        if thread.is_subscribed:
            thread.is_subscribed = False
            self._daemon.call("thread/unsubscribe", threadId=thread.id)

    def _fetch_end(self, thread: Thread, ended_before: str, ending: Ending, tries: int = 1) -> None:
        def is_unexplained() -> bool:
            return not thread.is_active and thread.ended_turn_id == ended_before

        def take(answer: Answer) -> None:
            for turn in answer.result.get("data", ()) if is_unexplained() else ():
                self._take_turn(thread, turn)
            if is_unexplained() and tries < _MOST_TRIES:
                self._loop.later(_AGAIN_SECONDS, partial(self._fetch_end, thread, ended_before, ending, tries + 1))
            elif is_unexplained():
                self._end(thread, {"status": "failed" if ending == "failed" else "completed"})

        if is_unexplained() and thread.root_id in self._board.sessions:
            self._daemon.call("thread/turns/list", take, threadId=thread.id, limit=1)

    def _recall(self, thread: Thread, news_seconds: float, answer: Answer) -> None:
        """Load the last turn of a thread that was idle when the link first saw it."""
        session = self._board.sessions.get(thread.id)
        for turn in answer.result.get("data", ()):
            if session is None or session.is_in_turn:
                return
            if time.time() - (turn.get("completedAt") or 0) < news_seconds:
                self._take_turn(thread, turn)
                return
            thread.ended_turn_id = turn["id"]
            for item in turn["items"]:
                if item["type"] == "userMessage":
                    session.update(instruction=items.instruction_in(item))
                elif item["type"] == "agentMessage":
                    session.update(said=item["text"])

    def _take_turn(self, thread: Thread, turn: Event) -> None:
        session = self._board.sessions.get(thread.root_id)
        if session is None or turn["id"] == thread.ended_turn_id:
            return
        if turn["id"] != thread.turn_id:
            thread.turn_id = turn["id"]
            thread.running.clear()
        for item in turn["items"]:
            self._take_item(thread, session, item, is_running=item.get("status") == "inProgress")
        if turn["status"] in _ENDINGS:
            thread.ended_turn_id = turn["id"]
            self._end(thread, turn)
        else:
            self._refresh(thread.root_id)

    def _end(self, thread: Thread, turn: Event) -> None:
        self._release(thread)
        if not thread.is_subagent:
            thread.unreported_turn = turn
            self._orders.after_turn(thread, was_cut_short=turn["status"] != "completed")
        elif turn["status"] == "interrupted" and (root := self._threads.get(thread.root_id)) and root.unreported_turn:
            root.unreported_turn = turn
        if thread.is_active:
            # Check again shortly: either the next turn has begun, or the idle status has not arrived yet.
            self._report_end(thread)
            self._loop.later(_AGAIN_SECONDS, partial(self._go_on, thread))
        else:
            self._refresh(thread.root_id)

    def _go_on(self, thread: Thread) -> None:
        if thread.is_active:
            self._subscribe(thread)
        else:
            self._release(thread)
        self._refresh(thread.root_id)

    def _report_end(self, thread: Thread) -> None:
        turn, session = thread.unreported_turn, self._board.sessions.get(thread.id)
        thread.unreported_turn = None
        if turn and session:
            report, ending = session.report, _ENDINGS[turn["status"]]
            # Keep the previous message if this turn only compacted the conversation, and so has no message.
            last = report.last_turn
            is_aside = last and ending == "finished" and not report.said and report.instruction == last.instruction
            message = last.message if last and is_aside else None
            session.end_turn(ending, message, text_of(turn.get("error") or {}, "message"))

    # Events within a turn.

    def _take_news(self, thread: Thread, session: LiveSession, message: Event) -> None:
        params = message["params"]
        match message["method"]:
            case _ if "id" in message:
                self.prompts.show(message, thread)
            case "serverRequest/resolved":
                self.prompts.withdraw(thread.id, params["requestId"])
                return
            case "thread/name/updated" if not thread.is_subagent:
                thread.title = text_of(params, "threadName")
                self._list(thread)
                return
            case "turn/started" | "turn/completed":
                self._take_turn(thread, params["turn"])
                return
            case "item/started" | "item/completed" if params["turnId"] != thread.ended_turn_id:
                thread.turn_id = params["turnId"]
                self._take_item(thread, session, params["item"], is_running=message["method"] == "item/started")
            case "turn/plan/updated" if not thread.is_subagent:
                session.update(progress=progress_of(params["plan"]))
            case "error" if params["willRetry"]:
                session.work("retrying", params["error"]["message"])
                return
            case _:
                return
        if thread.is_active:
            self._refresh(thread.root_id)

    def _take_item(self, thread: Thread, session: LiveSession, item: Event, is_running: bool) -> None:
        if is_running:
            thread.running[item["id"]] = item
        else:
            thread.running.pop(item["id"], None)
        if thread.is_subagent:
            return
        if item["type"] == "userMessage":
            done, count = session.report.progress or (0, 0)
            session.begin_turn(items.instruction_in(item))
            session.update(said="", progress=(done, count) if done < count else None)
            self._queue.arrived(text_of(item, "clientId"))
        elif item["type"] in ("agentMessage", "plan") and item["text"]:
            session.update(said=item["text"])

    def _refresh(self, root_id: str) -> None:
        """Derive a session's state from the states of its main thread and its subagents."""
        root, session = self._threads.get(root_id), self._board.sessions.get(root_id)
        if root is None or session is None:
            return
        busy = [thread for thread in self._family(root_id) if thread.is_active]
        if waiting := next((thread for thread in busy if thread.is_waiting), None):
            activity = _activity(waiting)
            session.wait(self.prompts.question_of(waiting.id) or (activity[1] if activity else ""))
        elif root.is_active:
            session.work(*_activity(root) or ())
        elif busy:
            root.unreported_turn = root.unreported_turn or {"status": "completed"}
            session.work("background", ", ".join(filter(None, (thread.title for thread in busy))))
        else:
            self._report_end(root)
            self._lingering.follow(root, session)


def _activity(thread: Thread) -> Doing | None:
    return next(filter(None, map(items.activity_of, reversed(thread.running.values()))), None)
