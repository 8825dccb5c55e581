"""Shows desktop notifications on Linux.

This runs GLib's `gdbus` command, because PySide6 cannot send the unsigned integer that the D-Bus call requires.
"""

import html
import json
import re

from popup_gui.system.tabs import output_of
from popup_protocol.text.visible import visible

_SERVICE = "org.freedesktop.Notifications"
_PATIENCE_SECONDS = 5


def notify(title: str, text: str, progress: float | None, replaces: int) -> int | None:
    """Show a notification, and return its id or None. This blocks, so keep it off the Qt thread."""
    hints = "{}" if progress is None else f"{{'value': <{round(progress)}>}}"
    # Escape the body, which the desktop reads as markup. Then quote both texts as JSON, which gdbus accepts as strings.
    title, body = (json.dumps(part, ensure_ascii=False) for part in (title, html.escape(visible(text), quote=False)))
    method = ["--dest", _SERVICE, "--object-path", "/org/freedesktop/Notifications", "--method", f"{_SERVICE}.Notify"]
    arguments = ["popup-mcp", str(replaces), "''", title, body, "[]", hints, "-1"]
    said = output_of("gdbus", "call", "--session", *method, "--", *arguments, seconds=_PATIENCE_SECONDS)
    return int(found[1]) if (found := re.match(r"\(uint32 (\d+),", said)) else None
