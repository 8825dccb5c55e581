"""`popup-mcp phone relay`: the process that the GUI starts to serve the phone. It ends when its stdin does."""

import asyncio
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import nullcontext, suppress

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from popup_broker.web import alerts, push
from popup_broker.web.front import Front
from popup_broker.web.hub_pipe import Frame, HubPipe
from popup_broker.web.site import Site
from popup_protocol.reach.alerts import Alert
from popup_protocol.storage.phone import Serving
from popup_protocol.wire.relay import Head, read_frames

_MOST_CONNECTIONS = 256
_HEADERS_SECONDS = 10


class _ImpatientProtocol(H11Protocol):
    """An HTTP protocol that closes a connection if no complete request arrives in time. uvicorn's would wait."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._waited_after: object = None
        self._check = self.loop.call_later(_HEADERS_SECONDS, self._drop_if_silent)
        # Drop excess connections here: uvicorn's limit leaves them open, and Windows can watch only 512 sockets.
        if len(self.connections) > _MOST_CONNECTIONS:
            transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._check.cancel()
        super().connection_lost(exc)

    def _drop_if_silent(self) -> None:
        is_between_requests = self.cycle is None or self.cycle.response_complete
        if is_between_requests and self.cycle is self._waited_after:
            # Use `close` rather than `abort`, so that a slow connection still gets the rest of its reply.
            self.transport.close()
            return
        self._waited_after = self.cycle if is_between_requests else None
        self._check = self.loop.call_later(_HEADERS_SECONDS, self._drop_if_silent)


class _Server(uvicorn.Server):
    """A uvicorn server with no signal handlers, because uvicorn's would delay the exit until long polls end."""

    def capture_signals(self) -> nullcontext[None]:  # type: ignore[override]
        return nullcontext()


def serve() -> int:
    # Ignore Ctrl+C, which is meant for the hub, and keep warnings about bad HTTP requests out of the hub's log.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.getLogger("uvicorn.error").setLevel(logging.ERROR)
    frames = read_frames(sys.stdin.buffer)
    if first := next(frames, None):
        # Use the selector loop: Windows' default loop closes the listener if a caller hangs up before it is accepted.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(_serve(Serving.model_validate(first[0]["serving"]), frames))
    return 0


async def _serve(serving: Serving, frames: Iterator[Frame]) -> None:
    hub = HubPipe(sys.stdout.buffer)
    hub.on_order["alert"] = lambda head: threading.Thread(target=_send_alert, args=(head, hub), daemon=True).start()
    jobs = [hub.listen(frames)]
    front = Front(
        serving.front,
        serving.url,
        serving.port,
        lambda reach: hub.tell({"type": "reach", "reach": reach.plain(), "push_key": _push_key()}),
        serving.network,
    )
    try:
        if listener := front.listen():
            # Without TCP_NODELAY, each reply's body is delayed by 40 ms. asyncio sets it only on its own sockets.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            keeping_up = asyncio.create_task(front.keep_up())
            jobs += keeping_up, asyncio.create_task(_server(front, hub).serve([listener]))
            done, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
            # Stop Tailscale's forwarding before releasing the port, so that no other program gets the phone's traffic.
            keeping_up.cancel()
            with suppress(asyncio.CancelledError):
                await asyncio.gather(keeping_up, *done)
    except Exception:
        logging.exception("the relay failed")
    finally:
        hub.finish()
        # A thread may be blocked on stdin or on the network, and an ordinary exit would wait for it.
        os._exit(0)


def _push_key() -> str:
    try:
        return push.public_key()
    except OSError as error:
        logging.warning("Web Push is off, because its key cannot be stored: %s", error)
        return ""


def _send_alert(head: Head, hub: HubPipe) -> None:
    """Send an alert and report the outcome to the hub. Runs on its own thread, so a slow service delays no other."""
    hub.tell({"type": "delivered", "delivery": alerts.send(Alert.model_validate(head["alert"])).plain()})


def _server(front: Front, hub: HubPipe) -> uvicorn.Server:
    config = uvicorn.Config(
        Site(front, hub),
        interface="asgi3",
        http=_ImpatientProtocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=_MOST_CONNECTIONS,
        **front.tls,
    )
    return _Server(config)
