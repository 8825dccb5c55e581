"""The frame format of the pipes between the hub and the phone's relay, and the limits that both enforce."""

import json
import struct
from collections.abc import Iterator
from typing import IO, Any

POLL_SECONDS = 25
MOST_SENDING_BYTES = 8 << 20
MOST_CALL_BYTES = 8 << 10
# These calls from the phone may be as large as `MOST_SENDING_BYTES`. All others are limited to `MOST_CALL_BYTES`.
SENDING_CALLS = ("answer", "reply")
# The values that authenticate a call from the phone. Each is sent in its own HTTP header, such as `Popup-Nonce`.
SIGNATURE_PARTS = ("key", "ticket", "nonce", "signature")

STATUS_OF_ERROR = {
    "bad-call": 400,
    **dict.fromkeys(("ticket", "signature", "replayed", "unknown-phone"), 401),
    **dict.fromkeys(("host", "origin", "code-wrong", "code-used", "code-expired", "declined"), 403),
    "gone": 404,
    **dict.fromkeys(("stale", "answered", "desk-only", "refused"), 409),
    "too-large": 413,
    "invalid": 422,
    "rate": 429,
    "hub": 503,
}

# A frame has a head and a body. The head is a JSON object with a `type` key. The body is an unparsed HTTP body.
Head = dict[str, Any]

_LENGTHS = struct.Struct("!II")


class Refusal(Exception):
    """Ends a call with one of the errors in `STATUS_OF_ERROR`."""

    def __init__(self, error: str, **more: str) -> None:
        super().__init__(error)
        self.status = STATUS_OF_ERROR[error]
        self.body = {"error": error, **more}


def write_frame(pipe: IO[bytes], head: Head, body: bytes) -> None:
    encoded = json.dumps(head).encode()
    pipe.write(_LENGTHS.pack(len(encoded), len(body)) + encoded)
    pipe.write(body)
    pipe.flush()


def read_frames(pipe: IO[bytes], most_bytes: int = 1 << 32) -> Iterator[tuple[Head, bytes]]:
    """Yield each frame's head and body until the pipe closes. Raise ValueError if a frame is damaged or too large."""
    while len(lengths := pipe.read(_LENGTHS.size)) == _LENGTHS.size:
        head_length, body_length = _LENGTHS.unpack(lengths)
        if max(head_length, body_length) > most_bytes:
            raise ValueError("a frame is too large")
        head, body = pipe.read(head_length), pipe.read(body_length)
        if len(head) + len(body) < head_length + body_length:
            return
        yield json.loads(head), body
