"""`popup-mcp doctor`: checks everything that a popup needs, and suggests a fix for each problem."""

import argparse
import json
import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from popup_broker.assistant import keys
from popup_broker.assistant.trouble import Trouble
from popup_broker.commands import compositor, install
from popup_broker.commands.doctor_phone import phone_findings
from popup_protocol.discovery import access, pairings
from popup_protocol.discovery.access import Address
from popup_protocol.discovery.seats import own_seat
from popup_protocol.storage import paths, settings
from popup_protocol.storage.files import private_folder
from popup_protocol.storage.hotkey import parse_hotkey
from popup_protocol.system import desktop, programs
from popup_protocol.system.libraries import missing_libraries_advice
from popup_protocol.version import release
from popup_protocol.wire.client import exchange
from popup_protocol.wire.messages import Command, Sync, SyncReply


class Finding(NamedTuple):
    # FAIL means that no popup can be shown.
    level: Literal["ok", "note", "FAIL"]
    subject: str
    text: str
    fix: str = ""


def doctor(flags: argparse.Namespace) -> int:
    print(f"popup-mcp {release()}")
    failed = False
    for check in (_window, _files, _settings, _assistant, phone_findings, _hosts):
        try:
            findings = list(map(Finding._make, check()))
        except OSError as error:
            findings = [
                Finding("FAIL", "Files", str(error), "Make that path yours and writable, or set POPUP_MCP_HOME.")
            ]
        for level, subject, text, fix in findings:
            print(f"{level:<5} {subject}: {text}" + (f"\n      Fix: {fix}" if fix else ""), flush=True)
            failed |= level == "FAIL"
    print("No popup can be shown." if failed else "A popup can be shown.")
    return int(failed)


def _window() -> Iterator[Finding]:
    try:
        far = pairings.paired_desktop()
    except pairings.BadToken as error:
        yield Finding("FAIL", "Paired desktop", "the token is damaged", str(error))
        return
    if far:
        yield _paired_desktop(far)
        return
    running = _running_gui()
    serves = running.level != "FAIL" and own_seat().running_endpoint() is not None
    for finding in _desktop():
        # If a GUI is already running, this shell's display problems do not matter, so report them as notes.
        yield finding._replace(level="note") if serves and finding.level == "FAIL" else finding
    yield running


def _paired_desktop(address: Address) -> Finding:
    subject, port = "Paired desktop", address.port
    try:
        socket.create_connection(("127.0.0.1", port), 3).close()
        if isinstance(exchange(address, Sync(broker="doctor"), 3), SyncReply):
            return Finding("ok", subject, f"answers through port {port}")
    except ConnectionError:
        fix = f"On the desktop, run: ssh -R {port}:127.0.0.1:{port} THIS_MACHINE"
        return Finding("FAIL", subject, f"nothing listens on port {port}", fix)
    except TimeoutError:
        pass
    fix = "Start popup-mcp-gui on the desktop. If it is running, upgrade it or run `popup-mcp pair NAME` again."
    return Finding("FAIL", subject, f"port {port} is open, but no window there takes this key", fix)


def _desktop() -> Iterator[Finding]:
    environment = desktop.gui_environment()
    libraries = missing_libraries_advice()
    yield (
        Finding("FAIL", "Qt's libraries", "missing", libraries)
        if libraries
        else Finding("ok", "Qt's libraries", "present")
    )
    if not desktop.has_display(environment):
        yield Finding("FAIL", "Display", "none", desktop.NO_DISPLAY.partition(". ")[2])
    elif not libraries:
        yield from _as_qt_sees_it(environment)


def _as_qt_sees_it(environment: dict[str, str]) -> Iterator[Finding]:
    try:
        probe = programs.run([*programs.gui_command(), "--probe"], 30, environment)
    except subprocess.TimeoutExpired:
        yield Finding("FAIL", "Display", "does not answer", "Check that DISPLAY names a desktop that is running.")
        return
    if probe.returncode:
        yield Finding("FAIL", "Display", "Qt cannot start", desktop.why_it_did_not_start(probe.stderr))
        return
    facts, on_linux = json.loads(probe.stdout), desktop.USES_DISPLAY_VARIABLES
    if facts["platform"].startswith("wayland"):
        fix = "Enable XWayland, so that DISPLAY is set."
        yield Finding("note", "Display", "Wayland alone, where the window cannot stay on top or keep its place", fix)
    else:
        yield Finding("ok", "Display", f"{facts['platform']} {environment.get('DISPLAY', '')}, Qt {facts['qt']}")
    if facts["isWayland"]:
        hotkey = parse_hotkey(settings.load().settings.summon_key)
        lines = compositor.advice(environment | dict(os.environ), facts["manager"], facts["platform"] != "xcb", hotkey)
        denied = "Wayland allows no global key and tells no idle time, so a request waits for a click or a summons"
        yield Finding("note", "Summon key", denied, "\n           ".join(lines))
    for subject, present, good, bad, fix in (
        ("Input method", facts["inputMethod"] or not on_linux, facts["inputMethod"] or "the system's", "none is named",
         "To type Chinese, run ibus or fcitx5 and set QT_IM_MODULE=ibus."),
        ("Chinese (CJK) font", facts["chineseFont"], "present", "none, so Chinese shows as boxes",
         "Run `sudo apt install fonts-noto-cjk`, or install any Chinese font."),
        ("Tray", facts["tray"], "present", "none, so the menu opens from the window's icon",
         "On GNOME, enable the AppIndicator extension. `popup-mcp-gui` brings back what is waiting."),
    ):  # fmt: skip
        yield Finding("ok", subject, good) if present else Finding("note", subject, bad, fix)


def _running_gui() -> Finding:
    if (endpoint := own_seat().running_endpoint()) is None:
        return Finding("ok", "GUI", "not running; it starts when an agent asks")
    running = f"{endpoint.release} is running as process {endpoint.pid}"
    try:
        exchange(endpoint.address, Command(name="ping"), 3)
    except TimeoutError:
        return Finding(
            "FAIL", "GUI", f"{running}, but does not answer", f"End process {endpoint.pid}. Drafts are kept."
        )
    if endpoint.release != release():
        return Finding("note", "GUI", f"{running}, and this is {release()}", "Run `popup-mcp-gui --quit`.")
    if pairings.paired_machines() and endpoint.address.port != (usual := access.identity().port):
        fix = f"End the program that has port {usual}, and run `popup-mcp-gui --quit`."
        return Finding("note", "GUI", f"{running}, on a port that paired machines do not know", fix)
    return Finding("ok", "GUI", running)


def _files() -> Iterator[Finding]:
    run = private_folder(paths.run_folder())
    if not os.access(run, os.W_OK):
        yield Finding("FAIL", "File permissions", f"{run} is not writable", f"Run: chown -R $USER {run.parent}")
        return
    private = [run, *run.iterdir(), paths.history_file(), paths.drafts_file(), paths.log_folder()]
    # Mode bits mean nothing on Windows, where the permissions of the user's profile folder protect these files.
    exposed = [str(path) for path in private if os.name != "nt" and path.exists() and path.stat().st_mode & 0o077]
    if exposed:
        yield Finding(
            "note", "File permissions", "other users can read some files", f"chmod go-rwx {' '.join(exposed)}"
        )
    else:
        yield Finding("ok", "File permissions", f"{run} is private")


def _settings() -> Iterator[Finding]:
    loaded = settings.load()
    if loaded.problem:
        yield Finding("note", "Settings", loaded.problem, "Mend that, or delete the file to get the defaults.")
    elif loaded.settings.do_not_disturb:
        yield Finding(
            "note", "Settings", "do not disturb is on", f"Turn it off in the menu or {paths.settings_file()}."
        )
    else:
        yield Finding("ok", "Settings", str(paths.settings_file()))


def _assistant() -> Iterator[Finding]:
    """Check the assistant's configuration, without contacting its service or starting any server."""
    configured = settings.load().settings.assistant
    state = f"uses the model {configured.model}" if configured.is_on else "off until a model is configured"
    try:
        where = {"keychain": "in the system's keychain", "file": f"in the owner-only file {paths.assistant_key_file()}"}
        place = keys.place(configured.service)
        key = f"its key is {where[place]}" if place != "none" else "no key is stored for its service"
        yield Finding("ok", "Assistant", f"{state}; {key}")
    except Trouble as trouble:
        yield Finding("note", "Assistant", trouble.detail, "Run `popup-mcp assistant key`.")
    for name, server in configured.servers.items():
        if not shutil.which(Path(server.command).expanduser(), path=server.env.get("PATH")):
            problem = f"the command of its server {name} does not exist"
            yield Finding("note", "Assistant", problem, f"Correct it in {paths.settings_file()}.")


def _hosts() -> Iterator[Finding]:
    findings = [
        Finding("note" if fix else "ok", f"{subject} ({path})", text, fix)
        for subject, (path, text, fix) in install.verdicts()
    ]
    yield from findings or [Finding("note", "Hosts", "none found", "Run `popup-mcp install HOST`.")]
