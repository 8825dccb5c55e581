"""Makes the relay reachable with `tailscale serve`, or with `tailscale funnel` for the open internet.

Both commands run in the foreground, so that the route is removed when the command ends.
"""

import asyncio
import json
import os
import re
import shutil
import socket
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

import psutil

from popup_protocol.reach.front import Reach, Unreachable
from popup_protocol.storage import phone, settings
from popup_protocol.system import programs
from popup_protocol.system.tether import Tethered
from popup_protocol.text.visible import one_line

_DOWNLOAD = "https://tailscale.com/download"
_MACHINES = "https://login.tailscale.com/admin/machines"
_HTTPS_HELP = "https://login.tailscale.com/admin/dns"
_FUNNEL_HELP = "https://tailscale.com/s/no-funnel"
# If Serve or Funnel is disabled, `tailscale` prints a link to enable it, and may wait until the user has visited it.
_ENABLING_LINK = re.compile(r"https://\S+/f/(?:funnel|serve)\S*")
_ANSWER_SECONDS = 15
# How often to check Tailscale's status, because `tailscale serve` keeps running after a logout or a rename.
_RECHECK_SECONDS = 30


async def serve(listener: socket.socket, is_public: bool, report: Callable[[Reach], None]) -> NoReturn:
    """Route Tailscale's name for this machine to the listener. Raises Unreachable when the route fails or ends."""
    chosen = settings.load().settings.tailscale_port
    for https_port in await asyncio.to_thread(_ports_to_try, chosen):
        try:
            await _route(listener, https_port, is_public, report, is_new=https_port != chosen)
        except Unreachable as failure:
            if failure.reach.cause != "route-taken":
                raise
    raise Unreachable("route-taken", chosen)


def _ports_to_try(chosen: int) -> list[int]:
    """Return the HTTPS ports to try, the chosen one first. With a phone paired, the port must not change."""
    if any(device.address == "tailscale" for device in phone.load_devices()):
        return [chosen]
    # Skip ports on which another server listens, because Tailscale would silently take over that server's traffic.
    listening = set()
    with suppress(psutil.Error, OSError):  # macOS shows the sockets only to root.
        servers = (each.laddr for each in psutil.net_connections("tcp") if each.status == psutil.CONN_LISTEN)
        listening = {address.port for address in servers if address and address.ip in ("0.0.0.0", "::")}
    return [port for port in dict.fromkeys((chosen, *phone.TAILSCALE_PORTS)) if port not in listening]


def _remember(https_port: int) -> None:
    """Save the port as the setting, so that the address stays the same when the usual port becomes free."""
    try:
        settings.save({"tailscale_port": https_port})
    except (OSError, ValueError) as error:
        raise Unreachable("tailscale-failed", f"tailscale_port = {https_port}: {error}") from None


async def _route(
    listener: socket.socket, https_port: int, is_public: bool, report: Callable[[Reach], None], is_new: bool
) -> None:
    program = _program()
    name = await asyncio.to_thread(_machine_name, program)
    origin = f"https://{name}" + ("" if https_port == 443 else f":{https_port}")
    target = f"http://127.0.0.1:{listener.getsockname()[1]}"
    arguments = [program, "funnel" if is_public else "serve", f"--https={https_port}", target]
    try:
        # Let the command inherit the socket, so that no other program can take the port while the route exists.
        command = Tethered(arguments, _environment(), shared=[listener.fileno()])
    except OSError as error:
        raise Unreachable("tailscale-failed", error) from None
    lines, said = _lines_of(command), ""
    try:
        while True:
            try:
                async with asyncio.timeout(_RECHECK_SECONDS):
                    line = await lines.get()
            except TimeoutError:
                present = await asyncio.to_thread(_machine_name, program), settings.load().settings.tailscale_port
                if present != (name, https_port):
                    raise Unreachable("starting") from None
                continue
            said = "" if line.startswith("Press Ctrl+C") else (said + line)[-4000:]
            if not line:
                raise _failure(said, https_port, is_public)
            if line.startswith(("Available within your tailnet", "Available on the internet")):
                if is_new:
                    _remember(https_port)
                report(Reach(origin=origin))
            elif _ENABLING_LINK.search(line):
                report(_failure(said, https_port, is_public).reach)
    finally:
        command.end()


def _lines_of(command: Tethered) -> asyncio.Queue[str]:
    """Return a queue that receives each line of the command's output, and then "" when the command ends."""
    lines, loop = asyncio.Queue[str](), asyncio.get_running_loop()

    def read() -> None:
        # The loop may close before the command has ended.
        with suppress(RuntimeError):
            for line in command.lines():
                loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, "")

    threading.Thread(target=read, daemon=True).start()
    return lines


def _program() -> str:
    # Also try the usual install folders: the Mac app adds nothing to PATH, and desktop programs get a short PATH.
    folders = ["/usr/local/bin", "/opt/homebrew/bin", "/snap/bin"]
    places = [
        "tailscale",
        *(f"{folder}/tailscale" for folder in folders),
        "/Applications/Tailscale.app/Contents/MacOS/Tailscale",
        os.environ.get("PROGRAMFILES", r"C:\Program Files") + r"\Tailscale\tailscale.exe",
    ]
    if program := next(filter(None, map(shutil.which, places)), None):
        return program
    raise Unreachable("no-tailscale", _DOWNLOAD)


def _environment() -> dict[str, str]:
    # Without this variable, the Mac's app opens its window when it is not run from a terminal.
    return {**os.environ, "TAILSCALE_BE_CLI": "1"}


def _machine_name(program: str) -> str:
    """This machine's name in the tailnet. Raises Unreachable unless Tailscale is ready to serve it with HTTPS."""
    try:
        done = programs.run([program, "status", "--json"], _ANSWER_SECONDS, _environment())
    except subprocess.TimeoutExpired:
        raise Unreachable("tailscale-off") from None
    except OSError as error:
        raise Unreachable("tailscale-failed", error) from None
    try:
        status = json.loads(done.stdout)
        state, name = status["BackendState"], (status.get("Self") or {}).get("DNSName", "").rstrip(".").lower()
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Unreachable("tailscale-off", one_line(done.stderr.decode(errors="replace"), 200)) from None
    if state == "NeedsLogin":
        raise Unreachable("logged-out")
    if state == "NeedsMachineAuth":
        raise Unreachable("unapproved", _MACHINES)
    if state != "Running":
        raise Unreachable("tailscale-off")
    if not (name and status.get("CertDomains")):
        raise Unreachable("https-off", _HTTPS_HELP)
    return str(name)


def _failure(said: str, https_port: int, is_public: bool) -> Unreachable:
    """Return the error that matches the output of the `tailscale` command."""
    link = _ENABLING_LINK.search(said)
    if "--operator" in said:
        return Unreachable("needs-operator")
    if "already exists" in said or "already serving" in said:
        return Unreachable("route-taken", https_port)
    if "HTTPS must be enabled" in said or (link and not is_public):
        return Unreachable("https-off", link[0] if link else _HTTPS_HELP)
    if link or "Funnel not available" in said or "Funnel is not enabled" in said:
        return Unreachable("funnel-off", link[0] if link else _FUNNEL_HELP)
    return Unreachable("tailscale-failed", one_line(said, 200))
