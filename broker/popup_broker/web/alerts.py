"""Sends alerts, each in the format of the service that it goes to."""

import base64
import hmac
import json
import re
import time
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

from popup_broker.web import push
from popup_broker.web.fetching import Reply, fetch
from popup_protocol.reach.alerts import Alert, Delivery, Service, Subscription
from popup_protocol.storage.settings import service_of
from popup_protocol.text.visible import one_line

_JSON = {"Content-Type": "application/json; charset=utf-8"}
# For each service, the reply's status field and its value on success. Webhooks return HTTP 200 even for errors.
_SUCCESS = {"ntfy": ("event", "message"), "bark": ("code", 200), "feishu": ("code", 0), "dingtalk": ("errcode", 0)}


def send(alert: Alert) -> Delivery:
    """Send the alert and return the outcome. Blocks until the service replies or the request times out."""
    name, to = alert.target, alert.to
    try:
        reply = _push(alert, to) if isinstance(to, Subscription) else _post(alert, to)
    except OSError as error:
        return Delivery(target=name, outcome="unreached", reply=_without_credentials(error.strerror or str(error), to))
    except ValueError:
        # The subscription's public key is invalid, so the phone must subscribe again.
        return Delivery(target=name, outcome="gone")
    words = _without_credentials(f"HTTP {reply.status} {reply.text}", to)
    if reply.status == 429 or reply.status >= 500:
        return Delivery(target=name, outcome="unreached", reply=words)
    if isinstance(to, Subscription) and reply.status in (404, 410):
        return Delivery(target=name, outcome="gone", reply=words)
    if 200 <= reply.status < 300 and (isinstance(to, Subscription) or _says_success(reply, to)):
        return Delivery(target=name, outcome="accepted")
    return Delivery(target=name, outcome="refused", reply=words)


def _push(alert: Alert, to: Subscription) -> Reply:
    # Use the Declarative Web Push format. Safari displays it natively, and elsewhere our service worker displays it.
    notification = {"title": alert.title, "body": alert.body, "navigate": alert.link, "tag": "popup-mcp"}
    text = json.dumps({"web_push": 8030, "notification": notification}, ensure_ascii=False).encode()
    return fetch(to.endpoint, push.encrypt(text, to), push.headers_for(to), alert.proxy)


def _post(alert: Alert, to: Service) -> Reply:
    address, headers, parts, now = to.address, _JSON, urlsplit(to.address), int(time.time())
    # Some webhooks accept only messages with a keyword that the user sets, so always include "popup-mcp".
    text = f"popup-mcp · {alert.title}\n{alert.link}"
    body: dict[str, Any]
    if to.kind == "ntfy":
        # Move the topic from the URL to the body, because ntfy accepts JSON only at its root URL.
        root, _, topic = parts.path.rstrip("/").rpartition("/")
        address = parts._replace(path=f"{root}/").geturl()
        body = {"topic": topic, "title": alert.title, "message": alert.body, "click": alert.link}
        headers = _JSON | ({"Authorization": f"Bearer {to.secret}"} if to.secret else {})
    elif to.kind == "bark":
        # Search the path for the device key, because sample text may follow the key and a prefix may precede it.
        pieces = parts.path.strip("/").split("/")
        at = next((index for index, piece in enumerate(pieces) if re.fullmatch(r"[A-Za-z0-9]{20,}", piece)), 0)
        address = "/".join((service_of(address), *pieces[:at], "push"))
        body = {"device_key": pieces[at], "title": alert.title, "body": alert.body, "url": alert.link}
    elif to.kind == "feishu":
        body = {"msg_type": "text", "content": {"text": text}}
        if to.secret:
            body |= {"timestamp": str(now), "sign": _signature(f"{now}\n{to.secret}", "")}
    else:
        body = {"msgtype": "text", "text": {"content": text}}
        if to.secret:
            signed = {"timestamp": now * 1000, "sign": _signature(to.secret, f"{now * 1000}\n{to.secret}")}
            address += ("&" if parts.query else "?") + urlencode(signed)
    return fetch(address, json.dumps(body).encode(), headers, alert.proxy)


def _signature(key: str, text: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()


def _says_success(reply: Reply, to: Service) -> bool:
    field, value = _SUCCESS[to.kind]
    try:
        return bool(json.loads(reply.text)[field] == value)
    except (ValueError, KeyError, TypeError, RecursionError):
        return False


def _without_credentials(words: str, to: Subscription | Service) -> str:
    """Remove the secret and the private parts of the URL from a service's reply, which may quote them."""
    address, secret = (to.endpoint, "") if isinstance(to, Subscription) else (to.address, to.secret)
    parts = urlsplit(address)
    # Always hide an ntfy topic, however short. Other short parts of a URL are harmless words such as `send` or `v2`.
    topic = parts.path.rstrip("/").rpartition("/")[2] if isinstance(to, Service) and to.kind == "ntfy" else ""
    pieces = [piece for piece in re.split(r"[/?&=]", f"{parts.path}?{parts.query}") if len(piece) >= 8]
    for private in filter(None, (secret, *pieces, *map(unquote, pieces), topic)):
        words = words.replace(private, "…")
    return one_line(words, 200)
