"""How the one who asks is named and coloured."""

import itertools
from functools import lru_cache
from pathlib import PureWindowsPath

from popup_gui.look.tokens import ASKER_COLORS, Color
from popup_protocol.text import one_line

_COLORS = itertools.cycle(ASKER_COLORS)


def asker_name(host: str, project: str, machine: str = "") -> str:
    # A Windows path takes either kind of slash, and the project may be on any system.
    return " · ".join(one_line(part, 60) for part in (host, PureWindowsPath(project).name, machine) if part)


@lru_cache(256)
def asker_color(host: str, project: str, machine: str) -> Color:
    """Dealt in turn, because a hash would often give two of three agents the same one."""
    return next(_COLORS)
