"""One run of the hook: read the event, end what it ends, and show what it asks."""

import json
import signal
import sys
from importlib import import_module

from popup_broker.hooks import markers
from popup_broker.hooks.events import Ended, Meaning, Prompt, Session
from popup_broker.hooks.invocation import Invocation


def handle(arguments: list[str], data: bytes) -> bytes | None:
    """The host's reply, if the person gave one."""
    invocation = Invocation.of(arguments)
    event = json.loads(data)
    # A host ends the hook this way when the prompt is refused in the terminal.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    meaning: Meaning | None = import_module(f"popup_broker.hooks.{invocation.host.module}").read(event)
    if meaning is None:
        return None
    for ended in meaning.ends:
        _end(meaning.session, ended)
    if isinstance(meaning.shows, Prompt):
        reply = _ask(invocation, meaning.session, meaning.shows)
        return None if reply is None else json.dumps(reply).encode() + b"\n"
    return None


def _end(session: Session, ended: Ended) -> None:
    for name in markers.find(session.id, ended.agent, ended.call):
        # Parallel calls can be identical, and then one ending stands for one of them.
        if markers.remove(name) and ended.call is not None:
            return


def _ask(invocation: Invocation, session: Session, prompt: Prompt) -> object:
    # Made before the slow imports, so that even a very quick answer in the terminal finds it.
    marker = markers.add(session.id, prompt.agent, prompt.call)
    try:
        from popup_broker.hooks.asking import ask

        result = ask(invocation, session, prompt, marker)
    except SystemExit:
        markers.remove(marker)
        raise
    # The marker of a call that may yet run stays, so that its ending is not taken for that of an identical call.
    if not prompt.call or (result and result.get("decision") in ("deny", "changes_requested")):
        markers.remove(marker)
    return prompt.reply(result) if result else None
