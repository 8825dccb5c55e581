"""`popup-mcp assistant serve`: the assistant's process, which the GUI starts. It exits when its stdin closes."""

import asyncio
import gc
import os
import sys
from collections.abc import Coroutine
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from popup_broker.assistant import keys
from popup_broker.assistant.threads import in_thread
from popup_broker.assistant.trouble import Trouble
from popup_protocol.storage.conversation import Problem, Session, ToolCall
from popup_protocol.wire.assistant import (
    ORDERS,
    Ask,
    Decide,
    Event,
    Finished,
    KeyState,
    Order,
    Replay,
    StoreKey,
    Tested,
    line_of,
)

if TYPE_CHECKING:
    from popup_broker.assistant.agent import Agent


class Process:
    def __init__(self) -> None:
        self._session = Session()
        self._agent: Agent | None = None
        self._turn: asyncio.Task[object] | None = None
        self._tasks: set[asyncio.Task[object]] = set()
        self._asking: dict[str, asyncio.Future[bool]] = {}
        # Keep the real stdout for messages to the GUI, and redirect anything that a library prints to stderr.
        self._out = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    async def run(self) -> None:
        try:
            while line := await in_thread(sys.stdin.buffer.readline):
                await self._obey(ORDERS.validate_json(line))
        finally:
            await self._stop()
            if self._agent:
                await self._agent.close()

    async def _obey(self, order: Order) -> None:
        if isinstance(order, Ask):
            await self._stop()
            self._turn = self._start(self._answer(order))
            # Let the task start, because a task that is cancelled before it starts would never send `Finished`.
            await asyncio.sleep(0)
        elif isinstance(order, Decide):
            if (waiting := self._asking.get(order.call)) and not waiting.done():
                waiting.set_result(order.run)
        elif isinstance(order, StoreKey):
            # Wait until the key is stored, because the next message may test the key, or stdin may close.
            await self._store_key(order)
        elif order.type == "test":
            self._start(self._test())
        elif order.type == "stop":
            await self._stop()
        elif order.type == "clear":
            await self._stop()
            self._replay(clear=True)
        elif self._turn is None or self._turn.done():
            self._replay()
            self._start(self._loaded())

    def _start(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _stop(self) -> None:
        if self._turn and self._turn.cancel():
            await asyncio.wait([self._turn])

    async def _loaded(self) -> "Agent":
        """Return the agent. Its slow imports run on a thread, so that the Stop button works in the meantime."""
        if self._agent is None:
            module = await in_thread(_import_agent)
            self._agent = self._agent or module.Agent(self._session, self._emit, self._confirm)
        return self._agent

    async def _answer(self, ask: Ask) -> None:
        try:
            try:
                agent = await self._loaded()
            except asyncio.CancelledError:
                self._emit(Problem(turn=ask.id, cause="stopped"))
                raise
            self._replay(only_if_changed=True)
            await agent.ask(ask)
        finally:
            self._emit(Finished(turn=ask.id))

    async def _confirm(self, call: ToolCall) -> bool:
        self._asking[call.id] = asyncio.get_running_loop().create_future()
        try:
            return await self._asking[call.id]
        finally:
            del self._asking[call.id]

    async def _test(self) -> None:
        self._emit(Tested(problem=await (await self._loaded()).test()))

    async def _store_key(self, order: StoreKey) -> None:
        try:
            self._emit(KeyState(place=await in_thread(lambda: keys.store(order.service, order.key))))
        except (Trouble, OSError) as error:
            detail = error.detail if isinstance(error, Trouble) else str(error)
            self._emit(KeyState(place="none", problem=Problem(turn="", cause="keychain", detail=detail)))

    def _replay(self, clear: bool = False, only_if_changed: bool = False) -> None:
        try:
            if clear:
                self._session.clear()
            if self._session.refresh() or not only_if_changed:
                self._emit(Replay(items=self._session.latest_items()))
        except OSError as error:
            self._emit(Problem(turn="", cause="storage", detail=str(error)))

    def _emit(self, event: Event) -> None:
        # Ignore a broken pipe. If the GUI has gone, stdin closes too, which ends this process.
        with suppress(OSError):
            self._out.write(line_of(event))
            self._out.flush()


def _import_agent() -> Any:
    gc.disable()
    try:
        return import_module("popup_broker.assistant.agent")
    finally:
        gc.freeze()
        gc.enable()
