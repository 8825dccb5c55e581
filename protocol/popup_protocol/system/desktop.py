"""Builds the GUI's environment, which has the variables that the desktop needs and none of the host's secrets."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from popup_protocol.storage import paths
from popup_protocol.storage.files import private_folder

if TYPE_CHECKING:
    from popup_protocol.model import Language

# The prefix of the line that the GUI prints when it cannot start. The broker finds that line and reports it.
CANNOT_START = "popup-mcp-gui: cannot start: "
_WHY_NO_DISPLAY = (
    "this runs over SSH or as a service" if os.name == "nt" else "DISPLAY and WAYLAND_DISPLAY are empty or unset"
)
NO_DISPLAY = (
    f"there is no display ({_WHY_NO_DISPLAY}). Run this in a desktop session, or run "
    "`popup-mcp pair NAME` on your desktop and `popup-mcp connect` here"
)

# Each group of variables below is copied from a single process, because its values must be consistent.
_DISPLAY = ("DISPLAY", "WAYLAND_DISPLAY")
_LOCALE = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
_INPUT_METHOD = ("QT_IM_MODULE", "QT_IM_MODULES", "GTK_IM_MODULE", "XMODIFIERS", "IBUS_ADDRESS", "IBUS_USE_PORTAL")
_SESSION = """
    XAUTHORITY DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR XDG_SESSION_TYPE XDG_CURRENT_DESKTOP XDG_DATA_DIRS
    XDG_CONFIG_DIRS XCURSOR_THEME XCURSOR_SIZE QT_SCALE_FACTOR QT_SCREEN_SCALE_FACTORS QT_FONT_DPI
    QT_ENABLE_HIGHDPI_SCALING QT_SCALE_FACTOR_ROUNDING_POLICY QT_ACCESSIBILITY QT_LINUX_ACCESSIBILITY_ALWAYS_ON
    SWAYSOCK
""".split()  # noqa: SIM905
_USER_FOLDERS = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME")
_OWN = """
    HOME USER LOGNAME PATH TZ TMPDIR LC_CTYPE BROWSER QT_QPA_PLATFORM QT_QPA_PLATFORMTHEME FONTCONFIG_FILE
    FONTCONFIG_PATH LD_LIBRARY_PATH LD_LIBRARY_PATH_ORIG PYTHONPATH PYTHONHOME __CF_USER_TEXT_ENCODING
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERPROFILE USERNAME HOMEDRIVE HOMEPATH APPDATA
    LOCALAPPDATA PROGRAMDATA PROGRAMFILES
""".split()  # noqa: SIM905
_ALLOWED = frozenset((*_DISPLAY, *_LOCALE, *_INPUT_METHOD, *_SESSION, *_USER_FOLDERS, *_OWN))

# The environment variables that `popup-mcp install` configures hosts to forward.
FORWARDED = (*_DISPLAY, "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")

USES_DISPLAY_VARIABLES = sys.platform not in ("win32", "darwin")
# Set for a GUI that a sandboxed broker starts.
SANDBOXED_VARIABLE = "POPUP_MCP_SANDBOXED"


def gui_environment() -> dict[str, str]:
    environment = recover(os.environ, _ancestors() if USES_DISPLAY_VARIABLES else ())
    if moved := paths.moved_home():
        environment[paths.HOME_VARIABLE] = str(private_folder(moved))
    return environment


def recover(own: Mapping[str, str], ancestors: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Return the allowed variables of `own`. Take any that the host removed from the nearest ancestor process."""
    found = {name: value for name, value in own.items() if name in _ALLOWED and not _is_unfilled(name, value)}
    for ancestor in ancestors:
        for group in (_DISPLAY, _LOCALE, _INPUT_METHOD):
            if not any(name in found for name in group):
                found.update({name: ancestor[name] for name in group if name in ancestor})
        # Copy session variables only from an ancestor on the same display, and XDG folders only if HOME is the same.
        shown_on = next((name for name in _DISPLAY if found.get(name)), None)
        names = [*_SESSION, *_DISPLAY] if shown_on and ancestor.get(shown_on) == found[shown_on] else []
        if ancestor.get("HOME") == found.get("HOME"):
            names += _USER_FOLDERS
        found = {name: ancestor[name] for name in names if name in ancestor} | found
    return found


def _is_unfilled(name: str, value: str) -> bool:
    """Whether the value is an unexpanded placeholder such as `$DISPLAY`, or an empty session variable."""
    return value in (f"${name}", f"${{env:{name}}}", f"{{env:{name}}}") or (name in _SESSION and not value)


def has_display(environment: Mapping[str, str]) -> bool:
    if sys.platform == "win32":
        # Services and SSH logins run in session 0, whose windows nobody can see.
        import ctypes

        session = ctypes.c_ulong()
        return not ctypes.windll.kernel32.ProcessIdToSessionId(os.getpid(), ctypes.byref(session)) or session.value != 0
    return not USES_DISPLAY_VARIABLES or any(environment.get(name) for name in _DISPLAY)


def names_display(environment: Mapping[str, str]) -> bool:
    """Whether the environment variables name a display, or state that there is none."""
    return any(name in environment and not _is_unfilled(name, environment[name]) for name in _DISPLAY)


def displays(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the display variables that are set, normalised so that `:0`, `:0.0` and `unix:0` are equal."""
    named = [name for name in _DISPLAY if USES_DISPLAY_VARIABLES and environment.get(name)]
    return {name: re.sub(r"^unix(?=:)|\.\d+$|^/.*/", "", environment[name]) for name in named}


def same_display(one: Mapping[str, str], other: Mapping[str, str]) -> bool:
    """Whether two sets of display variables name the same display. X11 alone is assumed to match Wayland alone."""
    shared = one.keys() & other.keys()
    return not shared or any(one[name] == other[name] for name in shared)


def why_it_did_not_start(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").strip().splitlines()
    for line in lines:
        if line.startswith(CANNOT_START):
            return line.removeprefix(CANNOT_START)
    return f"it exited while starting ({lines[-1][:300] if lines else 'without a message'}). Run `popup-mcp doctor`"


def locale_name(environment: Mapping[str, str]) -> str | None:
    """Return the locale that the environment variables select, or None if it is unset, C or POSIX."""
    name = next((environment[name] for name in _LOCALE if environment.get(name)), "C")
    return None if name.partition(".")[0] in ("C", "POSIX") else name


def language_of(locale: str) -> "Language":
    return "zh" if locale.lower().startswith("zh") else "en"


def _ancestors() -> Iterator[Mapping[str, str]]:
    import psutil  # Imported here because a GUI that is started with a display never needs it.

    for process in psutil.Process().parents():
        try:
            yield process.environ()
        except psutil.Error:
            continue
