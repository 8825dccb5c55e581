"""One run of the hook: read the event, end what it ends, and show what it asks."""

import json
import signal
import sys
from importlib import import_module
from itertools import islice

from popup_broker.hooks import markers, rows
from popup_broker.hooks.events import ROWS, CannotShow, Ended, Meaning, Prompt, Row, Session
from popup_broker.hooks.invocation import Invocation


def handle(arguments: list[str], data: bytes) -> bytes | None:
    """The host's reply, if the person gave one."""
    invocation = Invocation.of(arguments)
    event = json.loads(data)
    # A host ends the hook this way when the prompt is refused in the terminal.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if orders := event.get(rows.FIELD):
        rows.withdraw(orders["withdraw"])
        if "key" not in orders:
            return None
    meaning: Meaning | None = import_module(f"popup_broker.hooks.{invocation.host.module}").read(event)
    if meaning is None:
        return None
    session, shown = meaning.session, meaning.shows
    if orders:
        rows.keep(invocation, session, shown, orders)
        return None
    rows_before = markers.find(session.id, ROWS)
    ended_rows = [name for ended in meaning.ends for name in _end(session, ended) if name in rows_before]
    if ended_rows or isinstance(shown, Row):
        rows.hand_over(invocation, event, session, shown if isinstance(shown, Row) else None, ended_rows)
    if not isinstance(shown, Prompt):
        return None
    try:
        reply = _ask(invocation, session, shown)
    except CannotShow as error:
        rows.hand_over(invocation, event, session, Row("waiting", str(error)), [])
        return None
    return None if reply is None else json.dumps(reply).encode() + b"\n"


def _end(session: Session, ended: Ended) -> list[str]:
    """The markers that it removed. Parallel calls can be identical, and then one ending stands for one of them."""
    removed = filter(markers.remove, markers.find(session.id, ended.agent, ended.call))
    return list(removed if ended.call is None else islice(removed, 1))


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
