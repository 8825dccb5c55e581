"""Handles a hook's event: closes the prompts that the event ends, and shows any new prompt."""

import json
import math
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Iterator

from popup_broker import hosts
from popup_broker.hooks import markers
from popup_broker.hooks.following import pass_to_link
from popup_broker.hosts.common.events import WINDOW_REPLY, Ended, Meaning, Prompt, Session, is_refusal
from popup_broker.hosts.common.host import Host
from popup_protocol.system import programs


def handle(flags: Namespace, data: bytes, began_at: float = math.inf) -> bytes | None:
    """Handle one event. Return the reply to print for the host, or None if there is none."""
    host: Host = hosts.load(flags.host, "host").HOST
    event = json.loads(data)
    # Exit cleanly on SIGTERM, which the host sends when the user refuses the prompt in the terminal.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    meaning: Meaning | None = hosts.load(host.name, "events").read(event)
    if meaning is None:
        return None
    session, shown = meaning.session, meaning.shows
    note = "".join(note for ended in meaning.ends for note in _end(session, ended, began_at))
    if shown is None:
        return _line(meaning.pass_note(note)) if note and meaning.pass_note else None
    reply = _ask(host, flags, session, shown)
    if reply is None:
        return None
    # Tell the link that the prompt was answered, because the host may send no event until the tool has run.
    pass_to_link(host.name, _line({**event, WINDOW_REPLY: reply}), time.time())
    return _line(reply)


def _line(reply: object) -> bytes:
    return json.dumps(reply).encode() + b"\n"


def _end(session: Session, ended: Ended, began_at: float) -> Iterator[str]:
    """Remove the marker files of the prompts that have ended, and yield the user's note from each."""
    # Skip markers newer than this hook. An asynchronous hook can start slowly, and must not end a later prompt.
    names = [
        name for name in markers.find(session.id, ended.agent, ended.call) if markers.made_at(name) < began_at * 1e9
    ]
    if ended.call is not None and len(names) > 1:
        names.sort(key=_likelihood_of_ending)
    for name in names:
        note = markers.note_in(name)
        if ended.only_takes_note:
            if note:
                markers.leave_behind(name)
                yield note
                return
        elif markers.remove(name):
            yield note
            # Remove only one marker, because the event ends only one of several identical calls.
            if ended.call is not None:
                return


def _likelihood_of_ending(marker: str) -> int:
    """Return a sort key for the markers of identical calls, which puts first the call most likely to have just ended.

    The key is 0 if the call was allowed, 1 if its prompt is still open, and 2 if its hook was killed.
    """
    owner = markers.owner_of(marker)
    return 0 if owner == 0 else 1 if programs.is_alive(owner) else 2


def _ask(host: Host, flags: Namespace, session: Session, prompt: Prompt) -> object:
    # Create the marker file before the slow imports, so that even a very quick answer in the terminal can remove it.
    marker = markers.add(session.id, prompt.agent, prompt.call)
    may_run, note = False, ""
    try:
        from popup_broker.hooks.asking import ask

        result = ask(host, flags, session, prompt, marker)
        may_run = not (result and is_refusal(result))
        note = result.get("reason", "") if result and may_run and prompt.defers_note else ""
    finally:
        # If an identical tool call is also waiting, keep this call's marker. Otherwise the event for this call's end
        # would remove the other call's marker.
        twins = [name for name in markers.find(session.id, prompt.agent, prompt.call) if name != marker]
        if note or (may_run and prompt.call and any(map(markers.owner_of, twins))):
            markers.leave_behind(marker, note)
        else:
            markers.remove(marker)
    return prompt.reply(result) if result else None
