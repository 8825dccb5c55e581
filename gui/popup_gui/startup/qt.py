"""Starts Qt, or reports the real reason why it cannot start. Qt's own message always blames libxcb-cursor0."""

import builtins
import logging
import os
import sys
from typing import TYPE_CHECKING, NoReturn

from popup_protocol.storage import paths
from popup_protocol.system import desktop
from popup_protocol.system.libraries import missing_libraries_advice

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

log = logging.getLogger("qt")


def application() -> "QApplication":
    if desktop.USES_DISPLAY_VARIABLES:
        _prepare_environment()
    elif sys.platform == "darwin":
        # Stop Qt from giving the GUI a Dock icon, and from activating it at launch and whenever a window is raised.
        os.environ["QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM"] = "1"
        os.environ["QT_MAC_SET_RAISE_PROCESS"] = "0"
        # Add Homebrew's folders, for tmux and npx. They are missing from PATH in programs that launchd started.
        folders = [*os.get_exec_path(), "/opt/homebrew/bin", "/usr/local/bin"]
        os.environ["PATH"] = os.pathsep.join(dict.fromkeys(folders))
    if not desktop.has_display(os.environ):
        _give_up(desktop.NO_DISPLAY)
    plain_import = builtins.__import__
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        _give_up(missing_libraries_advice() or f"Qt could not be loaded ({error}). Reinstall popup-mcp")

    # Remove PySide6's import hook. It reads the source of every later module, for a feature that we do not use.
    builtins.__import__ = plain_import

    def on_message(level: QtMsgType, context: object, text: str) -> None:
        if level != QtMsgType.QtFatalMsg or started:
            log.log(logging.INFO if level in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg) else logging.WARNING, text)
        elif desktop.USES_DISPLAY_VARIABLES:
            _give_up(missing_libraries_advice() or _display_unreachable())
        else:
            _give_up(" ".join(text.split()))

    started = False
    qInstallMessageHandler(on_message)
    QApplication.setApplicationName(paths.APP_NAME)
    # Set the window class for Wayland. X11 takes it from `-name` and the application's name instead.
    QApplication.setDesktopFileName(paths.APP_NAME)
    QApplication.setStyle("Fusion")
    created = QApplication([paths.APP_NAME])
    created.setQuitOnLastWindowClosed(False)
    started = True
    if sys.platform == "darwin":
        from popup_gui import system

        # Create the `Platform` now, because it hides the Dock icon, which must happen before the launch finishes.
        system.platform()
    return created


def _prepare_environment() -> None:
    environment = os.environ
    if "DISPLAY" not in environment and "WAYLAND_DISPLAY" not in environment:
        environment.update(desktop.gui_environment())
    # Prefer X11 even on a Wayland desktop, because Wayland lets no window stay on top or position itself.
    plugins = [plugin for plugin, name in (("xcb", "DISPLAY"), ("wayland", "WAYLAND_DISPLAY")) if environment.get(name)]
    environment.setdefault("QT_QPA_PLATFORM", ";".join(plugins))
    # Use Qt's ibus plugin for the fcitx input method too, because PySide6 has no fcitx plugin and fcitx5 speaks ibus.
    named = " ".join(environment.get(name, "") for name in ("QT_IM_MODULE", "QT_IM_MODULES", "XMODIFIERS"))
    if "fcitx" in named or "ibus" in named:
        environment["QT_IM_MODULE"] = "ibus"
        environment.pop("QT_IM_MODULES", None)
    if "fcitx" in named:
        # Connect through the ibus portal, because Qt otherwise requires the ibus-daemon program to be installed.
        environment.setdefault("IBUS_USE_PORTAL", "1")
    # Turn OpenGL off, because the GUI never uses it and loading its driver costs time and memory.
    environment.setdefault("QT_XCB_GL_INTEGRATION", "none")


def _display_unreachable() -> str:
    named = ", ".join(f"{name}={os.environ[name]}" for name in ("DISPLAY", "WAYLAND_DISPLAY") if os.environ.get(name))
    return (
        f"the display ({named}) cannot be opened: it is gone, or it refused this user (check XAUTHORITY). "
        "Start the agent from a desktop session, or run `popup-mcp doctor`"
    )


def _give_up(reason: str) -> NoReturn:
    print(f"{desktop.CANNOT_START}{reason}", file=sys.stderr, flush=True)
    # Exit at once, before Qt aborts and leaves a core dump.
    os._exit(2)
