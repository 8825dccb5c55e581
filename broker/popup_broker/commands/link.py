"""`popup-mcp link`: reports one host's sessions to the GUI. The host's hook or plugin starts it, never a person."""

import argparse
import logging
import os
import sys
from pathlib import Path

from popup_broker import hosts
from popup_broker.hooks import markers
from popup_broker.hooks.starting import pass_on
from popup_broker.hosts.common.processes import host_process
from popup_broker.install import TRIAL_VARIABLE
from popup_broker.link import process
from popup_protocol.system.programs import is_alive


def link(flags: argparse.Namespace) -> int:
    if not os.environ.get("POPUP_MCP_HOOK_DEBUG"):
        # Disable logging, because a host may display whatever its child process prints.
        logging.disable()
    host = hosts.load(flags.host, "host").HOST
    follower = hosts.load(flags.host, "follower").FOLLOWER
    if receipt := os.environ.get(TRIAL_VARIABLE):
        # `doctor` is testing the plugin. Save only its test event, skipping any that the plugin sends first.
        if event := next((line for line in sys.stdin.buffer if b"PopupMcpDoctor" in line), b""):
            Path(receipt).write_bytes(event)
        return 0
    pid = flags.pid or ((parent := host_process()) and parent.pid)
    try:
        if pid and (successor := process.run(host.name, host.title, pid, follower, flags.attached)):
            pass_on(host.name, successor, b'{"event": {}}')
    finally:
        markers.clear_abandoned(is_alive)
    return 0
