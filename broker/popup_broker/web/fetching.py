"""Makes single HTTP requests, to send alerts and to check a proxy. It follows no redirects and logs nothing."""

import ssl
import urllib.request
from collections.abc import Mapping
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import URLError
from urllib.parse import urlsplit

import truststore

from popup_protocol.version import release

_SECONDS = 10
_MOST_REPLY_BYTES = 4096


class Reply(NamedTuple):
    status: int
    # The start of the body, up to `_MOST_REPLY_BYTES`.
    text: str


def fetch(address: str, body: bytes | None = None, headers: Mapping[str, str] = {}, proxy: str = "") -> Reply:
    """GET the address, or POST the body to it. Raises OSError if no reply comes."""
    if urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1"):
        proxies = {}
    else:
        proxies = {"http": proxy, "https": proxy} if proxy else urllib.request.getproxies()
    # Avoid `build_opener`, which adds handlers that follow redirects and raise on an error status.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler(proxies))
    opener.add_handler(urllib.request.HTTPHandler())
    # Use the system's trust store, because some builds of Python have no CA certificates.
    opener.add_handler(urllib.request.HTTPSHandler(context=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)))
    try:
        request = urllib.request.Request(address, body, {"User-Agent": f"popup-mcp/{release()}", **headers})
        with opener.open(request, timeout=_SECONDS) as reply:
            return Reply(reply.status, reply.read(_MOST_REPLY_BYTES).decode(errors="replace"))
    except URLError as error:
        raise (error.reason if isinstance(error.reason, OSError) else error) from None
    except (HTTPException, ValueError) as error:
        # Report only the error's type, because its message may quote the URL, which can hold a secret.
        raise OSError(type(error).__name__) from None
