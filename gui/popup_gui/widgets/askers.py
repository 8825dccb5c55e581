"""The display name and colour for the sender of a request."""

from pathlib import PureWindowsPath

from popup_gui.hub.project_colors import project_colors
from popup_gui.look.tokens import ASKER_COLORS, Color
from popup_protocol.storage import paths
from popup_protocol.text.visible import one_line


def asker_name(host: str, project: str, machine: str = "") -> str:
    return " · ".join(filter(None, (one_line(host, 60), project_name(project, machine))))


def project_name(project: str, machine: str = "") -> str:
    # Use PureWindowsPath because it accepts both kinds of slash, and the path may come from any system.
    return " · ".join(one_line(part, 60) for part in (PureWindowsPath(project).name, machine) if part)


def project_color(project: str, machine: str, keeps: bool = True) -> Color:
    """Return a project's colour. Pass `keeps=False` for history entries, so that the project reserves no colour."""
    colors = project_colors(paths.project_colors_file())
    return ASKER_COLORS[colors.deal(project, machine) if keeps else colors.look_up(project, machine)]
