"""Shows the prompts of Codex's daemon in the window, and sends the answers back.

The link runs `popup-mcp hook codex` for each prompt, so that it need not keep the code for prompts in memory. In that
process, `approvals.py` builds the prompt.
"""

import json
import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from popup_broker.hosts.codex import DAEMON_REQUEST, PID_VARIABLE
from popup_broker.hosts.codex.daemon import Daemon
from popup_broker.hosts.codex.host import folder
from popup_broker.hosts.codex.items import Thread
from popup_broker.hosts.codex.server import Answer, typed
from popup_broker.hosts.common.events import Event, text_of
from popup_broker.hosts.common.logs import object_in
from popup_broker.install import ONLY_FOLLOW
from popup_broker.link.loop import Loop
from popup_protocol.system import programs


class _Open(NamedTuple):
    """An unanswered request of the daemon, and the hook that shows it."""

    request: Event
    thread: Thread
    hook: "subprocess.Popen[bytes]"


class Prompts:
    def __init__(self, loop: Loop, daemon: Daemon, daemon_pid: int, send_note: Callable[[Thread, str], None]) -> None:
        self._loop, self._daemon, self._daemon_pid = loop, daemon, daemon_pid
        self._send_note = send_note
        self._open: dict[int | str, _Open] = {}

    def show(self, request: Event, thread: Thread) -> None:
        # Ignore duplicates, because the daemon resends its open requests each time we subscribe.
        if request["id"] in self._open:
            return
        event = {
            "hook_event_name": DAEMON_REQUEST,
            "session_id": thread.root_id,
            "cwd": thread.folder,
            "subagent": (thread.title or "subagent") if thread.is_subagent else "",
            "request": request,
            "item": thread.running.get(text_of(request["params"], "itemId")),
        }
        hook = subprocess.Popen(
            [*programs.windowless(programs.broker_command()), "hook", "codex", *_added_flags()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=programs.NO_CONSOLE,
            env={**os.environ, PID_VARIABLE: str(self._daemon_pid)},
        )
        prompt = self._open[request["id"]] = _Open(request, thread, hook)
        self._loop.in_thread(lambda: hook.communicate(json.dumps(event).encode())[0], partial(self._answer, prompt))

    def question_of(self, thread_id: str) -> str:
        """Return the text of the thread's open question or form, or "" if it has none."""
        for request, thread, _ in self._open.values():
            if thread.id == thread_id:
                first, *_ = request["params"].get("questions") or [{}]
                return text_of(first, "question") or text_of(request["params"], "message")
        return ""

    def withdraw(self, thread_id: str | None = None, request_id: int | str | None = None) -> None:
        """Close the matching prompts in the window. None matches every thread, or every request."""
        for known_id, prompt in list(self._open.items()):
            if thread_id in (None, prompt.thread.id) and request_id in (None, known_id):
                del self._open[known_id]
                with suppress(OSError):
                    prompt.hook.terminate()

    def _answer(self, prompt: _Open, output: bytes) -> None:
        request_id, thread = prompt.request["id"], prompt.thread
        if not output or self._open.get(request_id) is not prompt:
            return
        reply = json.loads(output)

        def respond(steered: Answer) -> None:
            self._daemon.respond(request_id, reply["result"])
            if steered.error:
                self._send_note(thread, reply["note"])

        if reply.get("note"):
            # Send the user's note as a separate message, because an answer has no field for it. Send it before the
            # answer, so that the model gets it with the tool's result.
            note, turn_id = typed(reply["note"]), prompt.request["params"].get("turnId") or thread.turn_id
            self._daemon.call("turn/steer", respond, threadId=thread.id, expectedTurnId=turn_id, input=note)
        else:
            respond(Answer({}))


def _added_flags() -> list[str]:
    """Return the flags that the user has added to the installed hook's command."""
    with suppress(LookupError, TypeError, AttributeError):
        groups = object_in(folder() / "hooks.json")["hooks"]["PermissionRequest"]
        for line in (hook["command"] for group in groups for hook in group["hooks"]):
            if "--" in line.replace(ONLY_FOLLOW, ""):
                # Import this module late, because it takes a megabyte of memory and few hooks have flags.
                from popup_broker.install.hook_commands import flags_in  # noqa: PLC0415

                if flags := flags_in(line, "codex"):
                    return [flag for flag in flags if flag != ONLY_FOLLOW]
    return []
