"""The relay's web application. It serves the page's files, and forwards API calls to the hub without parsing them."""

import asyncio
import gzip
import hashlib
import json
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import ExitStack
from pathlib import Path

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from popup_broker.web.allowance import Allowance
from popup_broker.web.front import Front
from popup_broker.web.hub_pipe import HubPipe
from popup_protocol.language import catalog
from popup_protocol.wire.relay import (
    MOST_CALL_BYTES,
    MOST_SENDING_BYTES,
    SENDING_CALLS,
    SIGNATURE_PARTS,
    Refusal,
)

_SMALL_BODY_SECONDS = 10
_LARGE_BODY_SECONDS = 180
_REPLY_SECONDS = 60
_PIECE_BYTES = 1 << 16
# MIME types. Python's `mimetypes` is not used, because on Windows it reads the registry, where `.js` is often wrong.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".json": "application/json",
    ".webmanifest": "application/manifest+json",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".woff2": "font/woff2",
}
_OWN_SOURCES = "; ".join(f"{kind}-src 'self'" for kind in ("script", "style", "font", "connect", "worker", "manifest"))
_ALWAYS = {
    "Content-Security-Policy": f"default-src 'none'; {_OWN_SOURCES}; img-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    # Avoid `no-referrer`, which makes WebKit send `Origin: null` with the page's own API calls.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Vary": "Accept-Encoding",
}


class Site:
    """The ASGI application. It routes on the ASGI path, and trusts no forwarding header and no cookie."""

    def __init__(self, front: Front, hub: HubPipe) -> None:
        self._front = front
        self._hub = hub
        self._files = _packed_files()
        self._phones: dict[str, Allowance] = defaultdict(lambda: Allowance(30, 120, 16))
        self._strangers = Allowance(5, 30, 16)
        # Allow one large upload at a time, because the hub has only one buffer in which to join an upload's pieces.
        self._large_bodies = Allowance(5, 30, 1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._respond(Request(scope, receive), scope["path"])
        except Refusal as refusal:
            response = JSONResponse(refusal.body, refusal.status, {"Cache-Control": "no-store"})
        except ClientDisconnect:
            response = Response(status_code=400)
        response.headers.update(_ALWAYS)
        await response(scope, receive, send)

    async def _respond(self, request: Request, path: str) -> Response:
        scheme, _, host = self._front.origin.partition("://")
        hosts = [host], [f"{host}:{443 if scheme == 'https' else 80}"]
        is_own_host = host and [given.lower() for given in request.headers.getlist("host")] in hosts
        if not (is_own_host and request.client and self._front.admits(request.client.host)):
            raise Refusal("host")
        if path == "/reach":
            return Response(self._front.proof, headers={"Cache-Control": "no-store"}, media_type="text/plain")
        if request.method == "POST" and path.startswith("/api/"):
            return await self._call(request, path.removeprefix("/api/"))
        name = path.removeprefix("/") or "index.html"
        if request.method not in ("GET", "HEAD") or name not in self._files:
            raise Refusal("gone")
        packed, tag = self._files[name]
        headers = {"ETag": tag, "Cache-Control": "no-cache"}
        if tag in request.headers.get("if-none-match", ""):
            return Response(None, 304, headers)
        return _response(request, packed, True, 200, headers, _TYPES[Path(name).suffix])

    async def _call(self, request: Request, name: str) -> Response:
        headers = request.headers
        if headers.getlist("origin") != [self._front.origin]:
            raise Refusal("origin")
        signature = {part: headers.get(f"popup-{part}", "")[:100] for part in SIGNATURE_PARTS}
        is_known = signature["key"] in self._hub.keys
        with ExitStack() as allowances:
            allowances.enter_context((self._phones[signature["key"]] if is_known else self._strangers).spent())
            if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
                raise Refusal("bad-call", detail="the body must be application/json")
            most_bytes = MOST_SENDING_BYTES if is_known and name in SENDING_CALLS else MOST_CALL_BYTES
            # Assume the largest allowed length if none is given, because some proxies send the body in chunks.
            length = int(headers.get("content-length", most_bytes))
            if length > most_bytes:
                raise Refusal("too-large" if is_known or name not in SENDING_CALLS else "unknown-phone")
            if is_large := length > MOST_CALL_BYTES:
                allowances.enter_context(self._large_bodies.spent())
            try:
                async with asyncio.timeout(_LARGE_BODY_SECONDS if is_large else _SMALL_BODY_SECONDS):
                    reply = await self._hub.send({"name": name[:40], **signature}, _body_of(request, length))
            except TimeoutError:
                raise Refusal("bad-call", detail="the body did not arrive in time") from None
            # Also watch for a disconnect, because a page in the background drops its long poll, and that call must then
            # stop counting towards the limit on open calls.
            left = asyncio.ensure_future(request.receive())
            done, pending = await asyncio.wait((reply, left), timeout=_REPLY_SECONDS, return_when="FIRST_COMPLETED")
            for task in pending:
                task.cancel()
        if reply not in done:
            raise Refusal("hub")
        head, content = reply.result()
        more = {"Popup-Ticket": head["ticket"], "Cache-Control": "no-store"}
        return _response(request, content, head["gzip"], head["status"], more, "application/json")


async def _body_of(request: Request, most_bytes: int) -> AsyncIterator[bytes]:
    async for piece in request.stream():
        most_bytes -= len(piece)
        if most_bytes < 0:
            raise Refusal("too-large")
        yield piece


def _response(
    request: Request, content: bytes, is_packed: bool, status: int, headers: dict[str, str], media_type: str
) -> Response:
    if is_packed and "gzip" in request.headers.get("accept-encoding", ""):
        headers = headers | {"Content-Encoding": "gzip"}
    elif is_packed:
        content = gzip.decompress(content)
    if len(content) <= _PIECE_BYTES:
        return Response(content, status, headers, media_type)

    # Stream a large body to save memory: sent in one piece, it would be copied twice on its way to the socket.
    async def pieces() -> AsyncIterator[bytes]:
        for start in range(0, len(content), _PIECE_BYTES):
            yield content[start : start + _PIECE_BYTES]

    return StreamingResponse(pieces(), status, headers | {"Content-Length": str(len(content))}, media_type)


def _packed_files() -> dict[str, tuple[bytes, str]]:
    """Return each page file, gzipped, with its ETag. Holding them in memory keeps an upgrade from mixing releases."""
    paths = (path for path in Path(__file__).with_name("page").glob("*") if path.suffix in _TYPES)
    files = {path.name: path.read_bytes() for path in paths}
    files["zh.json"] = json.dumps(catalog("zh"), ensure_ascii=False, separators=(",", ":")).encode()
    return {name: (gzip.compress(data), f'"{hashlib.sha256(data).hexdigest()[:20]}"') for name, data in files.items()}
