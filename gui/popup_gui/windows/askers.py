"""How the one who asks is named and coloured."""

import zlib
from pathlib import PureWindowsPath

from popup_gui.look.tokens import ASKER_COLORS, Color
from popup_protocol.text import one_line


def asker_name(host: str, project: str, machine: str = "") -> str:
    # A Windows path takes either kind of slash, and the project may be on any system.
    return " · ".join(one_line(part, 60) for part in (host, PureWindowsPath(project).name, machine) if part)


def asker_color(host: str, project: str, machine: str) -> Color:
    return ASKER_COLORS[zlib.crc32(f"{host}\n{project}\n{machine}".encode()) % len(ASKER_COLORS)]
