"""Verifies that a phone's call is recent, is not a replay, and was signed with the key that it names."""

import base64
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256

from popup_protocol.wire.relay import SIGNATURE_PARTS, Head, Refusal

TICKET_SECONDS = 120
_NEW_TICKET_SECONDS = 30
# The most nonces to remember. The relay's rate limits allow far fewer calls than this in one ticket's lifetime.
_MOST_NONCES = 100_000


@dataclass
class _Ticket:
    issued_at: float
    text: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    nonces: set[str] = field(default_factory=set)


class Signatures:
    """Verifies calls. Each must sign a ticket (a short-lived token from this class) and a nonce not yet used with it.

    The class is not thread-safe. It uses the wall clock, so that tickets also expire while the machine sleeps.
    """

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._tickets: list[_Ticket] = []

    def ticket(self) -> str:
        now = self._clock()
        self._tickets = [
            ticket
            for ticket in self._tickets
            if 0 <= now - ticket.issued_at < TICKET_SECONDS and len(ticket.nonces) < _MOST_NONCES
        ]
        if not self._tickets or now - self._tickets[-1].issued_at > _NEW_TICKET_SECONDS:
            self._tickets.append(_Ticket(now))
        return self._tickets[-1].text

    def check(self, origin: str, head: Head, body: bytes) -> None:
        """Raise Refusal unless the call's signature is valid. This does not check that the key is a paired phone's."""
        key, ticket_text, nonce, signature = (str(head.get(part, "")) for part in SIGNATURE_PARTS)
        self.ticket()
        ticket = next((ticket for ticket in self._tickets if ticket.text == ticket_text), None)
        if ticket is None:
            raise Refusal("ticket")
        if not re.fullmatch(r"[\w-]{87} [\w-]{16,64} [\w-]{86}", f"{key} {nonce} {signature}", re.ASCII):
            raise Refusal("bad-call", detail="the key, the nonce or the signature has the wrong shape")
        raw = _decoded(signature)
        try:
            signed = "\n".join(("popup-mcp 1", origin, str(head.get("name")), ticket_text, nonce, "")).encode() + body
            public = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), _decoded(key))
            der = encode_dss_signature(int.from_bytes(raw[:32]), int.from_bytes(raw[32:]))
            public.verify(der, signed, ec.ECDSA(SHA256()))
        except (InvalidSignature, ValueError):
            raise Refusal("signature") from None
        if nonce in ticket.nonces:
            raise Refusal("replayed")
        ticket.nonces.add(nonce)


def _decoded(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")
