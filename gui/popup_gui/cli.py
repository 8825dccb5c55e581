"""The `popup-mcp-gui` command line. Qt is imported only by the one process that becomes the GUI."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    flags = _parser().parse_args(argv)
    try:
        return _run(flags)
    except KeyboardInterrupt:
        return 0 if flags.attach else 130
    except OSError as error:
        print(f"popup-mcp-gui: {error}", file=sys.stderr)
        return 2


def _run(flags: argparse.Namespace) -> int:
    if flags.home:
        from popup_protocol.storage.paths import HOME_VARIABLE

        os.environ[HOME_VARIABLE] = flags.home
    if flags.detach:
        from popup_gui.startup.detach import detach

        detach(flags.headless)
    if flags.version:
        from popup_protocol.version import release

        print(f"popup-mcp-gui {release()}")
        return 0
    if flags.autostart:
        from popup_gui.config.autostart import set_autostart

        print(set_autostart(flags.autostart == "on"))
        return 0
    if flags.lex:
        from popup_gui.syntax.lexing import serve

        return serve()
    if flags.probe:
        from popup_gui.startup.probe import probe

        return probe()
    # Disable garbage collection until the GUI is built, because imports create many objects and no garbage.
    gc.disable()
    from popup_gui.startup import instance

    if sys.platform == "win32" and not (flags.quit or flags.attach or flags.headless) and instance.must_start_apart():
        from popup_gui.startup.detach import detach

        detach()
    return instance.quit_gui() if flags.quit else instance.start(flags.attach, flags.headless)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="popup-mcp-gui",
        description="The window and tray icon that all agents share. It starts by itself when one of them asks. "
        "Starting it again brings back whatever is waiting.",
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--version", action="store_true", help="print the version and exit")
    action.add_argument("--quit", action="store_true", help="end the running window; open requests fail")
    action.add_argument("--attach", action="store_true", help="print brokers, payloads, responses and timings live")
    action.add_argument("--autostart", choices=("on", "off"), help="start at login")
    parser.add_argument("--headless", action="store_true", help="run with no display, for agents answered from a phone")
    # Hidden flags, used by brokers and by `popup-mcp doctor`.
    action.add_argument("--detach", action="store_true", help=argparse.SUPPRESS)
    action.add_argument("--probe", action="store_true", help=argparse.SUPPRESS)
    # With --lex, this program runs as the helper process that colours code for the GUI.
    action.add_argument("--lex", action="store_true", help=argparse.SUPPRESS)
    # On Windows, the login entry passes the home folder in this flag, because it cannot set POPUP_MCP_HOME.
    parser.add_argument("--home", help=argparse.SUPPRESS)
    return parser
