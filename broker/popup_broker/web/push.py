"""Web Push: a message's encryption (RFC 8291), and the signature that names its sender (VAPID, RFC 8292)."""

import base64
import json
import os
import time
from functools import lru_cache

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from popup_protocol.reach.alerts import Subscription, from_base64url
from popup_protocol.storage import paths
from popup_protocol.storage.files import write_whole
from popup_protocol.storage.settings import service_of

_RECORD_BYTES = 4096
# Each VAPID token is used for this long, and stays valid for as long again. Apple rejects a token that is valid for
# more than a day, and asks that tokens be renewed at most hourly.
_TOKEN_SECONDS = 6 * 3600
# How long a service keeps an alert for a phone that is offline.
_KEEP_SECONDS = 3600
# A fixed VAPID subject, because Apple rejects localhost and made-up domains, and the page's address may be either.
_SUBJECT = "https://modelcontextprotocol.io"


def public_key() -> str:
    """Return the public key that the page passes as `applicationServerKey` when it subscribes, in base64url."""
    return _base64url(_point(_own_key()))


def headers_for(subscription: Subscription) -> dict[str, str]:
    expiry = (int(time.time()) // _TOKEN_SECONDS + 2) * _TOKEN_SECONDS
    return {
        "Authorization": _authorization(service_of(subscription.endpoint), expiry, public_key()),
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(_KEEP_SECONDS),
        "Urgency": "high",
    }


def encrypt(text: bytes, subscription: Subscription) -> bytes:
    """Return the encrypted body of a push message. Raise ValueError if the subscription's key is invalid."""
    sender, salt = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
    ours, theirs = _point(sender), from_base64url(subscription.p256dh)
    shared = sender.exchange(ec.ECDH(), ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), theirs))
    material = _derive(shared, from_base64url(subscription.auth), b"WebPush: info\0" + theirs + ours, 32)
    key = _derive(material, salt, b"Content-Encoding: aes128gcm\0", 16)
    nonce = _derive(material, salt, b"Content-Encoding: nonce\0", 12)
    # The byte 2 marks the last record.
    return salt + _RECORD_BYTES.to_bytes(4) + bytes([len(ours)]) + ours + AESGCM(key).encrypt(nonce, text + b"\2", None)


@lru_cache
def _authorization(service: str, expiry: int, public: str) -> str:
    claims = {"aud": service, "exp": expiry, "sub": _SUBJECT}
    signed = ".".join(_base64url(json.dumps(part).encode()) for part in ({"typ": "JWT", "alg": "ES256"}, claims))
    r, s = utils.decode_dss_signature(_own_key().sign(signed.encode(), ec.ECDSA(hashes.SHA256())))
    return f"vapid t={signed}.{_base64url(r.to_bytes(32) + s.to_bytes(32))}, k={public}"


def _own_key() -> ec.EllipticCurvePrivateKey:
    """Load or create the VAPID private key. If it is lost, each phone subscribes again when its page next opens."""
    path = paths.data_folder() / "push-key.json"
    try:
        return ec.derive_private_key(int(json.loads(path.read_bytes())["key"], 16), ec.SECP256R1())
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        key = ec.generate_private_key(ec.SECP256R1())
        write_whole(path, json.dumps({"version": 1, "key": f"{key.private_numbers().private_value:x}"}))
        return key


def _point(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.public_key().public_bytes(serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint)


def _derive(secret: bytes, salt: bytes, purpose: bytes, length: int) -> bytes:
    return HKDF(hashes.SHA256(), length, salt, purpose).derive(secret)


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
