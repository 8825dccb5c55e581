"""A connection to the daemon that a person's Codex sessions share. It speaks JSON-RPC over WebSocket."""

import itertools
import json
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import IO, Any, cast

from websockets.client import ClientProtocol
from websockets.frames import DATA_OPCODES, CloseCode, Frame
from websockets.protocol import State
from websockets.uri import WebSocketURI

from popup_broker.hosts.codex import server
from popup_broker.hosts.codex.host import folder
from popup_broker.hosts.codex.server import Answer
from popup_broker.hosts.common.events import Event
from popup_broker.link.loop import Loop, Task
from popup_protocol.system import programs

_HANDSHAKE_SECONDS = 5


class Daemon:
    """A connection to Codex's daemon.

    Threads do the I/O, because Windows cannot poll a pipe, and a stuck daemon must not block the link. The callbacks
    run on the link's event loop. `on_message` receives notifications, and requests, which have an `id`.
    """

    def __init__(
        self, loop: Loop, program: str, on_ready: Task, on_message: Callable[[Event], None], on_lost: Task
    ) -> None:
        self._loop, self._on_ready, self._on_message, self._on_lost = loop, on_ready, on_message, on_lost
        self._socket = ClientProtocol(WebSocketURI(False, "localhost", 80, "/", ""), max_size=None)
        self._ids = itertools.count(1)
        self._awaited: dict[int, Callable[[Answer], object]] = {}
        self._fragments = bytearray()
        self._outgoing: SimpleQueue[bytes] = SimpleQueue()
        self.is_ready = self.is_lost = False
        self._socket.send_request(self._socket.connect())
        self._flush()
        loop.in_thread(partial(self._read, program), lambda _: self._lose())
        loop.later(_HANDSHAKE_SECONDS, lambda: None if self.is_ready else self._lose())

    def call(self, method: str, then: Callable[[Answer], object] = lambda _: None, **params: Any) -> None:
        request_id = next(self._ids)
        self._awaited[request_id] = then
        self._send({"id": request_id, "method": method, "params": params})

    def call_and_wait(self, method: str, **params: Any) -> Answer:
        """Make a call and block until its answer comes. This must not run on the event loop's thread."""
        answers: SimpleQueue[Answer] = SimpleQueue()
        self._loop.post(partial(self.call, method, answers.put, **params))
        return answers.get()

    def respond(self, request_id: int | str, result: object) -> None:
        self._send({"id": request_id, "result": result})

    def close(self) -> None:
        if self._socket.state is State.OPEN:
            self._socket.send_close(CloseCode.NORMAL_CLOSURE)
            self._flush()
        self._outgoing.put(b"")

    def _send(self, message: Event) -> None:
        if self._socket.state is State.OPEN and not self.is_lost:
            self._socket.send_text(json.dumps(message).encode())
            self._flush()

    def _flush(self) -> None:
        for data in filter(None, self._socket.data_to_send()):
            self._outgoing.put(data)

    def _read(self, program: str) -> None:
        with suppress(OSError):
            reader, writer = _open(program)
            self._loop.in_thread(partial(self._write, writer))
            with reader:
                while data := reader.read(1 << 16):
                    self._loop.post(partial(self._receive, data))

    def _write(self, writer: IO[bytes]) -> None:
        with suppress(OSError), writer:
            while data := self._outgoing.get():
                writer.write(data)
                writer.flush()

    def _receive(self, data: bytes) -> None:
        if self.is_lost:
            return
        self._socket.receive_data(data)
        self._flush()
        for event in self._socket.events_received():
            if not isinstance(event, Frame):
                self.call("initialize", self._begin, **server.INTRODUCTION)
            elif event.opcode in DATA_OPCODES:
                self._fragments += event.data
                if event.fin:
                    # Handle each message in its own task, so that a malformed one does not lose the others.
                    self._loop.post(partial(self._take, bytes(self._fragments)))
                    self._fragments.clear()
        if self._socket.close_expected() or self._socket.handshake_exc:
            self._lose()

    def _begin(self, answer: Answer) -> None:
        if answer.error:
            self._lose()
            return
        self._send({"method": "initialized"})
        self.is_ready = True
        self._on_ready()

    def _take(self, data: bytes) -> None:
        message = json.loads(data)
        if "method" in message:
            self._on_message(message)
        elif then := self._awaited.pop(message["id"], None):
            then(Answer.of(message))

    def _lose(self) -> None:
        if not self.is_lost:
            self.is_lost = True
            self._outgoing.put(b"")
            # Post the callback instead of calling it, so that messages which have already arrived are handled first.
            self._loop.post(self._on_lost)


def _open(program: str) -> tuple[IO[bytes], IO[bytes]]:
    """Connect to the daemon, and return an unbuffered reader and a writer."""
    if sys.platform == "win32":
        return _open_proxy(program)
    with socket.socket(socket.AF_UNIX) as connection:
        # Resolve the symlink to its short target, because a socket's path is limited to about 100 bytes.
        connection.connect(str((folder() / "app-server-control" / "app-server-control.sock").resolve()))
        # The socket stays open until both file objects are closed.
        return cast(IO[bytes], connection.makefile("rb", 0)), connection.makefile("wb")


def _open_proxy(program: str) -> tuple[IO[bytes], IO[bytes]]:
    # Python has no Unix sockets on Windows, so connect through Codex's proxy, which exits when its stdin closes.
    command = [program, "app-server", "proxy"]
    pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
    proxy = subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=nothing, creationflags=programs.NO_CONSOLE)
    threading.Thread(target=proxy.wait, daemon=True).start()
    assert proxy.stdout
    assert proxy.stdin
    return proxy.stdout, proxy.stdin
