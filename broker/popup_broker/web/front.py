"""Opens the relay's port, and makes it reachable from a phone through Tailscale, a proxy or the local network."""

import asyncio
import errno
import os
import secrets
import socket
import ssl
from collections.abc import Callable
from ipaddress import IPv4Address, IPv4Interface
from typing import Any

from popup_broker.web import tailscale, wifi
from popup_broker.web.fetching import fetch
from popup_protocol.reach import network
from popup_protocol.reach.front import FrontKind, Reach, Unreachable

# The delays between retries. Retrying lets the relay recover by itself once the user has fixed the problem.
_RETRY_SECONDS = (1, 2, 3, 5, 5, 5, 10)
_NETWORK_SECONDS = 5
_PROXY_SECONDS = 300


class Front:
    """Makes the relay reachable from a phone. Call `listen`, and run `keep_up` while serving on the socket."""

    def __init__(
        self, kind: FrontKind, url: str, port: int, report: Callable[[Reach], object], chosen_network: str = ""
    ) -> None:
        # The only HTTP origin for which the relay serves requests. Empty until it is known.
        self.origin = url if kind == "url" else ""
        # Arguments for `uvicorn.Config`.
        self.tls: dict[str, Any] = {}
        # A random reply to `GET /reach`, used to check that the user's proxy leads to this process.
        self.proof = secrets.token_hex(16)
        self._kind = kind
        self._port = port
        self._report = report
        self._chosen_network = chosen_network
        self._local: IPv4Interface | None = None
        self._told: Reach | None = None
        self._failures = 0

    def listen(self) -> socket.socket | None:
        """Return a listening socket. On failure, report the cause and return None."""
        try:
            if self._kind == "wifi":
                self._local = wifi.address_on(self._chosen_network)
                self.tls = {"ssl_certfile": str(wifi.certify(self._local.ip))}
            self._listener = listener = socket.socket()
        except Unreachable as failure:
            self._tell(failure.reach)
            return None
        except OSError as error:
            self._tell(Reach(cause="cannot-listen", detail=str(error)))
            return None
        try:
            # On Windows, SO_REUSEADDR would let another program share the port.
            option = socket.SO_REUSEADDR if os.name == "posix" else vars(socket)["SO_EXCLUSIVEADDRUSE"]
            listener.setsockopt(socket.SOL_SOCKET, option, 1)
            listener.bind((str(self._local.ip) if self._local else "127.0.0.1", self._port))
            listener.listen()
        except OSError as error:
            listener.close()
            is_taken = error.errno == errno.EADDRINUSE
            cause = Unreachable("port-taken", self._port) if is_taken else Unreachable("cannot-listen", error)
            self._tell(cause.reach)
            return None
        return listener

    def admits(self, peer: str) -> bool:
        """Whether to serve this IP address. With `--wifi`, refuse callers that a router forwards from elsewhere."""
        return self._local is None or IPv4Address(peer) in self._local.network

    async def keep_up(self) -> None:
        """Keep the relay reachable, and report each change of state. Returns only if the socket becomes unusable."""
        if self._local:
            await self._stay_on_network(self._local)
            return
        while True:
            try:
                if self._kind == "url":
                    await self._follow_proxy()
                else:
                    await tailscale.serve(self._listener, self._kind == "funnel", self._tell)
            except Unreachable as failure:
                self._tell(failure.reach.model_copy(update={"origin": self.origin if self._kind == "url" else ""}))
            await asyncio.sleep(_RETRY_SECONDS[min(self._failures, len(_RETRY_SECONDS) - 1)])
            self._failures += 1

    def _tell(self, reach: Reach) -> None:
        self.origin = reach.origin
        if reach.cause is None:
            self._failures = 0
        if reach != self._told:
            self._told = reach
            self._report(reach)

    async def _stay_on_network(self, local: IPv4Interface) -> None:
        origin = f"https://{local.ip}" + ("" if self._port == 443 else f":{self._port}")
        self._tell(Reach(origin=origin, fingerprint=wifi.fingerprint()))
        while local in network.local_addresses():
            await asyncio.sleep(_NETWORK_SECONDS)
        self._tell(Reach(cause="other-network", detail=str(local.network)))

    async def _follow_proxy(self) -> None:
        # Check only an https:// origin. An http:// origin is a forwarded port on another machine, unreachable here.
        is_proxy = self.origin.startswith("https://")
        if is_proxy and self._told is None:
            self._tell(Reach(origin=self.origin, cause="starting"))
        while True:
            if is_proxy:
                await asyncio.to_thread(self._visit_proxy)
            self._tell(Reach(origin=self.origin))
            await asyncio.sleep(_PROXY_SECONDS)

    def _visit_proxy(self) -> None:
        try:
            reply = fetch(f"{self.origin}/reach")
        except ssl.SSLCertVerificationError as error:
            raise Unreachable("proxy-certificate", getattr(error, "verify_message", "")) from None
        except OSError as error:
            raise Unreachable("proxy-unreachable", error.strerror or error) from None
        if reply.status == 403 and '"host"' in reply.text:
            raise Unreachable("proxy-host")
        if reply.text != self.proof:
            raise Unreachable("proxy-elsewhere", f"http://127.0.0.1:{self._port} (HTTP {reply.status})")
