"""A client for sway's IPC socket, which can list and focus other programs' windows. Wayland itself cannot."""

import json
import os
import socket
import struct
import sys
from collections.abc import Iterator
from typing import Any

from popup_gui.system.base import OtherWindow

_HEADER = struct.Struct("=6sII")
_RUN_COMMAND, _GET_TREE = 0, 4
_SECONDS = 1


def windows() -> list[OtherWindow]:
    """Return all windows, the most recently used first, or an empty list if the compositor is not sway."""
    return [OtherWindow(_id_of(node), node["pid"], node["name"] or "") for node in _window_nodes(_ask(_GET_TREE))]


def focus(window: int) -> bool:
    """Focus a window from `windows`, and return whether that worked."""
    node = next((node for node in _window_nodes(_ask(_GET_TREE)) if _id_of(node) == window), None)
    replies = node and _ask(_RUN_COMMAND, f"[con_id={node['id']}] focus")
    return bool(replies and replies[0]["success"])


def _id_of(node: Any) -> int:
    # Use the X11 id if the window has one, because the WINDOWID variable holds X11 ids. They never collide with sway's
    # own ids, which are far smaller.
    return int(node.get("window") or node["id"])


def _window_nodes(node: Any) -> Iterator[Any]:
    if not node:
        return
    if node.get("pid"):
        yield node
    recency = {child: place for place, child in enumerate(node.get("focus", ()))}
    children = [*node.get("nodes", ()), *node.get("floating_nodes", ())]
    for child in sorted(children, key=lambda child: recency.get(child["id"], len(recency))):
        yield from _window_nodes(child)


def _ask(kind: int, text: str = "") -> Any:
    """Send sway a message and return its reply, or None if there is no sway or it does not answer."""
    path = os.environ.get("SWAYSOCK")
    if sys.platform == "win32" or not path:
        return None
    try:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
            connection.settimeout(_SECONDS)
            connection.connect(path)
            connection.sendall(_HEADER.pack(b"i3-ipc", len(text), kind) + text.encode())
            _, length, _ = _HEADER.unpack(replies.read(_HEADER.size))
            # Replace invalid UTF-8, because a window's title can contain arbitrary bytes.
            return json.loads(replies.read(length).decode(errors="replace"))
    except (OSError, ValueError, struct.error):
        return None
