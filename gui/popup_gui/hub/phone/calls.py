"""Handles calls from the phone's page on the hub's thread. It uses no sockets, so the simulation can run it."""

import math
import socket
from collections.abc import Callable
from functools import partial

from popup_gui.hub import wording
from popup_gui.hub.hub import Hub
from popup_gui.hub.phone.acting import Acting
from popup_gui.hub.phone.call import Call, Json, Work
from popup_gui.hub.phone.devices import Devices
from popup_gui.hub.phone.pairing import Pairing
from popup_gui.hub.phone.rows import Rows, digest_of
from popup_gui.hub.phone.sent import Ledger
from popup_gui.hub.sessions.session import Session
from popup_protocol.language import Translate
from popup_protocol.storage import paths
from popup_protocol.text.visible import one_line
from popup_protocol.wire.relay import POLL_SECONDS, Refusal

Handler = Callable[[Call], Json | None]

_MOST_HELD_FOR_A_PHONE = 8
# After building the phones' lists, wait this many times as long as it took before building them again.
_LIST_SHARE = 10


class Calls:
    """Checks that a call comes from a paired phone and carries it out. Keeps long polls open until there is news."""

    def __init__(self, hub: Hub, devices: Devices, read: Work, send: Work, changed: Callable[[], object]) -> None:
        """`read` is the worker that builds pages, and `send` is the worker that validates answers.

        They are separate so that building a large page cannot delay an answer.
        """
        self._hub = hub
        self._devices = devices
        self._read = read
        self._pairing_changed = changed
        self._rows = Rows(hub)
        self._ledger = Ledger(hub, paths.data_folder() / "phone-sent.json")
        self._machine = one_line(socket.gethostname().partition(".")[0], 60)
        self.pairing: Pairing | None = None
        self.push_key = ""
        acting = Acting(hub, self._ledger, send, self._name_of)
        self.handlers: dict[str, Handler] = {
            "list": self._list,
            "show": self._show,
            "seen": self._seen,
            "changes": acting.changes,
            "answer": acting.answer,
            "reply": acting.reply,
            "stop": acting.stop,
        }
        # The long polls that wait for a reply, each with its deadline in monotonic time. Oldest first.
        self._held: dict[Call, float] = {}
        self._rows_by_language: dict[Translate, list[Json]] = {}
        self._has_news = False
        self._rest_until = 0.0
        hub.changed.connect(self.note_change)

    @property
    def is_watched(self) -> bool:
        """Whether a phone's page has polled for updates within the last half minute."""
        return any(call.name == "list" for call in self._held)

    def note_change(self) -> None:
        self._has_news = True
        self._rows_by_language.clear()

    def take(self, call: Call) -> None:
        call.run(partial(self._carry_out, call))

    def forget_polls(self) -> None:
        self._held.clear()

    def tick(self, now: float) -> float:
        """Answer the long polls that have an update or have timed out. Return the next deadline (monotonic time)."""
        tells_news = self._has_news and now >= self._rest_until
        if tells_news:
            self._has_news = False
        if any(due <= now for due in self._held.values()):
            # Rebuild the rows, because a text such as "Silent for 5 min" changes with time alone.
            self._rows_by_language.clear()
        began = self._hub.clocks.steady()
        for call, due in list(self._held.items()):
            if tells_news or due <= now:
                call.run(partial(self._poll_again, call, due <= now))
        if tells_news:
            self._rest_until = now + (self._hub.clocks.steady() - began) * _LIST_SHARE
        return min([*self._held.values(), self._rest_until if self._has_news and self._held else math.inf])

    def _carry_out(self, call: Call) -> Json | None:
        if call.name != "pair":
            if (device := self._devices.find(call.key)) is None:
                raise Refusal("unknown-phone")
            self._devices.note_call(device, call.body.language or device.language)
        if (handler := self._pair if call.name == "pair" else self.handlers.get(call.name)) is None:
            raise Refusal("gone")
        reply = handler(call)
        if reply is None or not _is_no_news(call, reply):
            return reply
        for surplus in [held for held in self._held if held.key == call.key][: 1 - _MOST_HELD_FOR_A_PHONE]:
            self._held[surplus] = 0
        self._held[call] = self._hub.clocks.steady() + POLL_SECONDS
        return None

    def _poll_again(self, call: Call, is_due: bool) -> Json | None:
        due = self._held.pop(call)
        reply = self._pair(call) if call.name == "pair" else self._list(call)
        if is_due or not _is_no_news(call, reply):
            return reply
        self._held[call] = due
        return None

    def _name_of(self, call: Call) -> str:
        if device := self._devices.find(call.key):
            return device.name
        raise Refusal("unknown-phone")

    def _pair(self, call: Call) -> Json:
        pairing = self.pairing
        if device := self._devices.find(call.key):
            digits = pairing.digits if pairing and pairing.key == call.key else ""
            return {"state": "admitted", "digits": digits, "name": device.name, "machine": self._machine}
        if pairing is None:
            raise Refusal("code-expired")
        before = pairing.state
        # No phone may be named "window", because the history and the list use that name for the desktop window.
        name = one_line(call.body.name, 40).replace("window", "Window") or "Phone"
        try:
            pairing.offer(call.body.code, call.key, self._devices.free_name(name, call.key))
        finally:
            if pairing.state != before:
                self._pairing_changed()
        return {"state": "asking", "digits": pairing.digits, "name": pairing.name, "machine": self._machine}

    def _list(self, call: Call) -> Json:
        name = self._name_of(call)
        if call.tr not in self._rows_by_language:
            self._rows_by_language[call.tr] = self._rows.all(call.tr)
        listed = {
            "machine": self._machine,
            "name": name,
            "counts": self._hub.counts().plain(),
            "headline": wording.headline(call.tr, self._hub.agenda())[0],
            "pushKey": self.push_key,
            "rows": self._rows_by_language[call.tr],
            "closed": self._ledger.closed(),
            "sent": self._ledger.fates(call.key, call.tr),
        }
        return listed | {"version": digest_of(listed), "now": self._hub.clocks.wall()}

    def _show(self, call: Call) -> None:
        call.later(self._read, self._rows.page(call.body.id, call.tr), lambda page: page)

    def _seen(self, call: Call) -> Json:
        source = self._rows.find(call.body.id)
        if isinstance(source, Session):
            self._hub.sessions.mark_read(source)
        elif source.tool.window != "main":
            self._hub.unread.remove([source])
        return {}


def _is_no_news(call: Call, reply: Json) -> bool:
    """Whether the call is a long poll and the reply would tell the page nothing new."""
    if call.name == "pair":
        return call.body.wait and reply["state"] == "asking"
    return call.name == "list" and reply["version"] == call.body.version
