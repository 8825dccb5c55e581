"""Selects the tab or pane in which a process runs, in terminals that support this. Call it on a worker thread.

A terminal is used only if it is an ancestor of the process. Environment variables are not enough, because an editor
inherits them from the terminal that started it.
"""

import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from popup_protocol.system import programs
from popup_protocol.system.programs import program_of

_COMMAND_SECONDS = 2
# AppleScript gets a long timeout, because macOS first asks the person whether this program may control the terminal.
_SCRIPT_SECONDS = 60
_MOST_ZELLIJ_TABS = _MOST_ZELLIJ_PANES = 20

_ITERM_SCRIPT = """on run {device}
tell application id "com.googlecode.iterm2"
repeat with aWindow in windows
repeat with aTab in tabs of aWindow
repeat with aSession in sessions of aTab
if tty of aSession is device then
select aSession
select aTab
select aWindow
return
end if
end repeat
end repeat
end repeat
end tell
end run"""
_TERMINAL_SCRIPT = """on run {device}
tell application id "com.apple.Terminal"
repeat with aWindow in windows
repeat with aTab in tabs of aWindow
if tty of aTab is device then
set selected of aTab to true
set index of aWindow to 1
return
end if
end repeat
end repeat
end tell
end run"""


def output_of(*command: str, seconds: float = _COMMAND_SECONDS, variables: Mapping[str, str] | None = None) -> str:
    """Run a program and return its output, or "" if it is missing, fails or hangs."""
    try:
        done = programs.run(command, seconds, {**os.environ, **(variables or {})})
    except (OSError, ValueError, subprocess.SubprocessError):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()


def select_tab(pids: Sequence[int]) -> None:
    """Select the tab in which a process runs. `pids` lists the process and its ancestors.

    After a zellij server, the list must continue with that server's client and the client's ancestors.
    """
    variables: dict[str, str] = {}
    device = ""
    for pid in pids:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            name = program_of(process)
            if name == "zellij" and "--server" in process.cmdline():
                _select_in_zellij(process.exe(), variables)
            elif _select_in_terminal(process, name, variables, device):
                return
            # Remember this process's tty and environment. If a later ancestor is a terminal, they identify the tab.
            device = getattr(process, "terminal", str)() or device
            variables |= process.environ()


def zellij_client(pids: Sequence[int]) -> int | None:
    """If `pids` includes a zellij server, return its client's pid. Only the client runs in a terminal."""
    for pid in pids:
        with suppress(psutil.Error, OSError):
            server = psutil.Process(pid)
            if program_of(server) == "zellij" and "--server" in (arguments := server.cmdline()):
                return _client_of(server, Path(arguments[arguments.index("--server") + 1]).name)
    return None


def _client_of(server: psutil.Process, session: str) -> int | None:
    """Return the pid of the zellij client that is attached to this session.

    Prefer a client that names the session, then the one that started the server, then the only client.
    """
    named, unnamed = [], []
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error, OSError):
            if process.info["name"] == "zellij" and process.username() == server.username():
                arguments = process.cmdline()
                if session in arguments:
                    named.append(process)
                elif "--server" not in arguments:
                    unnamed.append(process)
    starters = [process for process in unnamed if 0 <= server.create_time() - process.create_time() < 2]
    found = named or starters or (unnamed if len(unnamed) == 1 else [])
    return found[-1].pid if found else None


def _select_in_terminal(process: psutil.Process, name: str, variables: Mapping[str, str], device: str) -> bool:
    """If the process is a supported terminal, select the tab that `variables` or `device` names, and return True."""
    if name == "kitty":
        # kitty has this socket only if the person has turned its remote control on.
        socket, window = variables.get("KITTY_LISTEN_ON", ""), variables.get("KITTY_WINDOW_ID", "")
        if socket.startswith("unix:") and window.isdecimal():
            output_of(process.exe(), "@", "--to", socket, "focus-window", "--match", f"id:{window}")
    elif name.startswith("wezterm"):
        if (pane := variables.get("WEZTERM_PANE", "")).isdecimal() and (
            socket := variables.get("WEZTERM_UNIX_SOCKET", "")
        ):
            program = str(Path(process.exe()).with_stem("wezterm"))
            output_of(program, "cli", "activate-pane", "--pane-id", pane, variables={"WEZTERM_UNIX_SOCKET": socket})
    elif name == "terminal" or name.startswith("iterm"):
        script = _TERMINAL_SCRIPT if name == "terminal" else _ITERM_SCRIPT
        output_of("/usr/bin/osascript", "-e", script, device, seconds=_SCRIPT_SECONDS)
    else:
        return False
    return True


def _select_in_zellij(program: str, variables: Mapping[str, str]) -> None:
    session, pane = variables.get("ZELLIJ_SESSION_NAME", ""), variables.get("ZELLIJ_PANE_ID", "")
    folders = {
        name: variables[name] for name in ("ZELLIJ_SOCKET_DIR", "XDG_RUNTIME_DIR", "TMPDIR") if name in variables
    }

    def act(*action: str) -> str:
        return output_of(program, f"--session={session}", "action", *action, variables=folders)

    def focused() -> str:
        """Return the id of the pane that zellij's first client has focused."""
        return "".join(act("list-clients").partition("\n")[2].split()[1:2])

    wanted = f"terminal_{pane}"
    if not (session and pane.isdecimal()) or focused() in ("", wanted):
        return
    act("focus-pane-id", wanted)
    # Some zellij releases lack focus-pane-id, so also step through every tab and pane until the wanted pane has the
    # focus. If it is never found, the steps go full circle and the focus ends where it began.
    for _ in act("query-tab-names").splitlines()[:_MOST_ZELLIJ_TABS]:
        seen: list[str] = []
        while (here := focused()) not in seen and len(seen) < _MOST_ZELLIJ_PANES:
            if here == wanted:
                return
            seen.append(here)
            act("focus-next-pane")
        act("go-to-next-tab")
