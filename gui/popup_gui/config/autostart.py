"""Registers the GUI to start at login, using each operating system's own mechanism."""

import os
import plistlib
import re
import subprocess
import sys
from pathlib import Path

import platformdirs

from popup_protocol.storage import paths
from popup_protocol.storage.files import write_whole
from popup_protocol.system import programs

_RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"


def is_on() -> bool:
    if sys.platform == "win32":
        return _has_run_key()
    path, _ = launch_agent([]) if sys.platform == "darwin" else desktop_entry([])
    return os.access(path, os.F_OK)


def set_autostart(on: bool) -> str:
    command = programs.windowless(programs.gui_command())
    if sys.platform == "win32":
        place = _set_run_key(run_key_value(command) if on else None)
    else:
        if moved := paths.moved_home():
            command = ["/usr/bin/env", f"{paths.HOME_VARIABLE}={moved}", *command]
        path, text = launch_agent(command) if sys.platform == "darwin" else desktop_entry(command)
        if on:
            write_whole(path, text)
        else:
            path.unlink(missing_ok=True)
        place = str(path)
    return f"popup-mcp-gui now starts at login ({place})." if on else "popup-mcp-gui does not start at login."


def run_key_value(command: list[str]) -> str:
    # Pass the home folder as a flag, because the registry's Run entries cannot set environment variables, and a wrapper
    # shell would flash a console window.
    moved = paths.moved_home()
    # Detach the GUI, because the stand-alone executable opens a console window, as does the pythonw.exe made by uv
    # before 0.12.4. That console would stay open all day, and closing it would end the GUI.
    command = [*command, "--detach"]
    return subprocess.list2cmdline([*command, "--home", str(moved)] if moved else command)


def desktop_entry(command: list[str]) -> tuple[Path, str]:
    # The Desktop Entry format needs two rounds of escaping: one for the quoted argument, one for the whole value.
    quoted = " ".join('"' + re.sub(r'(["`$\\])', r"\\\1", part).replace("%", "%%") + '"' for part in command)
    value = quoted.replace("\\", "\\\\").replace("\n", "\\n")
    text = f"[Desktop Entry]\nType=Application\nName=popup-mcp\nComment=Where agents ask you\nExec={value}\n"
    return platformdirs.user_config_path() / "autostart" / "popup-mcp.desktop", text


def launch_agent(command: list[str]) -> tuple[Path, str]:
    agent = {"Label": "popup-mcp", "ProgramArguments": command, "RunAtLoad": True, "ProcessType": "Interactive"}
    # Pass on our PATH, because launchd's default has only the system's programs.
    agent["EnvironmentVariables"] = {"PATH": os.environ.get("PATH", os.defpath)}
    return Path.home() / "Library" / "LaunchAgents" / "popup-mcp.plist", plistlib.dumps(agent).decode()


if sys.platform == "win32":
    import contextlib
    import winreg

    def _has_run_key() -> bool:
        with contextlib.suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            return bool(winreg.QueryValueEx(key, paths.APP_NAME)[0])
        return False

    def _set_run_key(command: str | None) -> str:
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            if command:
                winreg.SetValueEx(key, paths.APP_NAME, 0, winreg.REG_SZ, command)
            else:
                with contextlib.suppress(FileNotFoundError):
                    winreg.DeleteValue(key, paths.APP_NAME)
        return rf"HKEY_CURRENT_USER\{_RUN_KEY}"
