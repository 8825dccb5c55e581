"""Kills the processes that the assistant's MCP servers leave behind, even if the assistant itself is killed.

Each server's environment has a marker variable, which its children inherit. A small process waits for the
assistant to end, and then kills every process with that marker. On Windows the MCP SDK's job objects do this.
"""

import secrets
import subprocess
import sys
from contextlib import suppress

import psutil

from popup_protocol.system import programs

MARK_VARIABLE = "POPUP_MCP_ASSISTANT_SERVER"


class Reaper:
    def __init__(self) -> None:
        self._prefix = secrets.token_hex(8)
        self._process: subprocess.Popen[bytes] | None = None

    def new_mark(self) -> str:
        if sys.platform != "win32" and (self._process is None or self._process.poll() is not None):
            self._process = subprocess.Popen(
                [*programs.broker_command(), "assistant", "reap", self._prefix],
                env=programs.helper_environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        return self._prefix + secrets.token_hex(4)

    def close(self) -> None:
        if self._process:
            self._process.communicate()


def reap(prefix: str) -> None:
    if sys.platform == "win32" or len(prefix) < 16:
        return
    doomed: list[psutil.Process] = []
    born = psutil.Process().create_time()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            # A process that began well before the reaper cannot be one of our servers, so skip its environment.
            if process.create_time() > born - 60 and process.environ().get(MARK_VARIABLE, "").startswith(prefix):
                doomed += [process, *process.children(recursive=True)]
    for process in doomed:
        with suppress(psutil.Error):
            process.kill()
