"""A stand-in for the `tailscale` command, written from Tailscale's manual and the source of its command line.

It routes nothing. It behaves as `state.json` beside its launcher says, and notes each route in `routes` there.
"""

import json
import os
import sys
import time
from pathlib import Path

NAME = "desk.tail1234.ts.net"


class Tailscale:
    """Puts the stand-in into a folder, which the test adds to the PATH."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        launcher = folder / "tailscale"
        launcher.write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{__file__}" "{folder}" "$@"\n')
        launcher.chmod(0o755)
        self.becomes("ready")

    def becomes(self, state):
        (self.folder / "next.json").write_text(json.dumps(state))
        (self.folder / "next.json").replace(self.folder / "state.json")

    @property
    def routes(self):
        """The process id and the arguments of each command that has served."""
        path = self.folder / "routes"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def _run(folder, verb, *arguments):
    def state():
        return json.loads((folder / "state.json").read_text())

    if state() == "no daemon":
        sys.exit("failed to connect to local tailscaled; it doesn't appear to be running")
    if verb == "status":
        backend = state() if state() in ("NeedsLogin", "NeedsMachineAuth", "Stopped") else "Running"
        domains = None if state() == "no https" else [NAME]
        print(json.dumps({"BackendState": backend, "Self": {"DNSName": f"{NAME}."}, "CertDomains": domains}))
        return
    if state() == "no operator":
        sys.exit(
            "sending serve config: Access denied: serve config denied\n\nUse 'sudo tailscale serve'.\n"
            "To not require root, use 'sudo tailscale set --operator=$USER' once."
        )
    if state() == "all in use" or (state() == "443 in use" and "--https=443" in arguments):
        sys.exit("background configuration already exists, use `tailscale serve --https=443 off` to remove it")
    if state() == "no funnel" and verb == "funnel":
        print("\nFunnel is not enabled on your tailnet.\nTo enable, visit:\n")
        print("         https://login.tailscale.com/f/funnel?node=n1\n", flush=True)
        while state() == "no funnel":
            time.sleep(0.02)
    with (folder / "routes").open("a") as routes:
        print(json.dumps([os.getpid(), verb, *arguments]), file=routes)
    print("Available on the internet:" if verb == "funnel" else "Available within your tailnet:")
    print(f"\nhttps://{NAME}/\n|-- proxy {arguments[-1]}\n\nPress Ctrl+C to exit.", flush=True)
    time.sleep(600)


if __name__ == "__main__":
    _run(Path(sys.argv[1]), *sys.argv[2:])
