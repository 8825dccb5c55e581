"""The pipes between the relay and the hub, which is the part of the GUI that answers the phone's calls."""

import asyncio
import itertools
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO

from popup_protocol.wire.relay import MOST_CALL_BYTES, Head, write_frame

Frame = tuple[Head, bytes]


class HubPipe:
    """The relay's pipes to the hub. Threads do the I/O, because asyncio cannot wait for a plain pipe on Windows."""

    def __init__(self, outgoing: IO[bytes]) -> None:
        self._outgoing = outgoing
        self._writer = ThreadPoolExecutor(1)
        self._numbers = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Frame]] = {}
        # The keys of the paired phones. They only select rate and size limits; the hub authenticates every call.
        self.keys: frozenset[str] = frozenset()
        # Handlers for frames from the hub that are not replies to calls, by frame type.
        self.on_order: dict[str, Callable[[Head], object]] = {}

    def listen(self, frames: Iterator[Frame]) -> asyncio.Future[None]:
        """Start reading frames on a thread. Return a future that completes when the hub closes the pipe."""
        loop = asyncio.get_running_loop()
        ended = loop.create_future()

        def read() -> None:
            try:
                for frame in frames:
                    loop.call_soon_threadsafe(self._take, frame)
            finally:
                loop.call_soon_threadsafe(ended.set_result, None)

        threading.Thread(target=read, daemon=True).start()
        return ended

    async def send(self, head: Head, body: AsyncIterator[bytes]) -> asyncio.Future[Frame]:
        """Stream a phone's call to the hub in pieces, to limit memory use. Return a future for the hub's reply."""
        number, last = next(self._numbers), b""
        async for piece in body:
            last += piece
            if len(last) > MOST_CALL_BYTES:
                await asyncio.wrap_future(self.tell({"type": "piece", "number": number}, last))
                last = b""
        reply = self._waiting[number] = asyncio.Future[Frame]()
        reply.add_done_callback(lambda _: self._waiting.pop(number))
        self.tell({"type": "call", "number": number, **head}, last)
        return reply

    def tell(self, head: Head, body: bytes = b"") -> Future[None]:
        return self._writer.submit(write_frame, self._outgoing, head, body)

    def finish(self) -> None:
        """Wait until every frame queued by `tell` has been written."""
        self._writer.shutdown()

    def _take(self, frame: Frame) -> None:
        head, _ = frame
        if head["type"] == "keys":
            self.keys = frozenset(head["keys"])
        elif head["type"] == "ping":
            self.tell(head)
        elif head["type"] != "reply":
            self.on_order[head["type"]](head)
        elif (reply := self._waiting.get(head["number"])) and not reply.done():
            reply.set_result(frame)
