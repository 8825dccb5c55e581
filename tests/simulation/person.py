"""The person, who answers in the window through its drafts, and on a phone whose page may be out of date."""

import itertools
from collections import deque
from functools import partial

from popup_gui.hub.drafts.attachments import Attached
from popup_gui.hub.entry import MOST_CRASHES, WINDOW
from popup_gui.hub.hub import Receipt
from popup_gui.hub.phone.rows import request_digest
from tests.simulation.kinds import SECRET, kind_of
from tests.simulation.ledger import Given, Violation

# What each error of the phone's call means for its answer. "hub" is a GUI that has yet to hear from the broker.
_REFUSALS = {"answered": Receipt.ALREADY_ANSWERED, "stale": Receipt.STALE, "hub": Receipt.STALE}


class Person:
    def __init__(self, world):
        self._world, self._chance, self._ledger = world, world.chance, world.ledger
        self._numbers = itertools.count()
        self.undo_seconds = self._chance.choice((0, 0, 3))
        # The answers that can still be taken back, by the uid of their entry.
        self._held = {}
        # What the phone has drawn: each request's uid, digest, name and kind.
        self._on_phone = deque(maxlen=10)
        # The phone's latest calls that the hub took, each with its request's name.
        self._sent = deque(maxlen=10)

    # In the window.

    def look(self, entry):
        """All that drawing a dialog and moving about in it can do."""
        self._world.hub.recovery.showing(entry)
        kind_of(entry).look(entry.draft, self._chance)

    def type(self, entry):
        self._write(entry, self._new_word())
        # A begun request is the one that a repeat can take over, which leaves the phone's page out of date.
        self.look_on_phone(entry)

    def answer(self, entry):
        if not entry.is_open:
            return
        kind, draft, yes = kind_of(entry), entry.draft, self._chance.random() < 0.7
        self._write(entry, word := self._maybe_word())
        if kind.takes_files and self._chance.random() < 0.1:
            draft.set_attachments(self._new_files())
        if kind.can_cancel and self._chance.random() < 0.1:
            draft.write_cancel_reason(word := word or self._new_word())
            response, yes = draft.cancellation(), False
        else:
            response = kind.submit(draft, yes)
        seen = entry.uid, _request_of(entry), kind
        send = partial(self._world.hub.respond, entry.uid, entry.revision, response, draft.attachments, WINDOW)
        if self._respond(seen, word, response, draft.attachments, yes, send) is not Receipt.ACCEPTED:
            raise Violation("lost: the window's answer to an open request was refused")

    def undo(self):
        if entry := self._world.inbox.last_held:
            self._ledger.undo(self._held.pop(entry.uid))
            self._world.inbox.take_back(entry)

    def send_now(self):
        if entry := self._world.inbox.last_held:
            self._held[entry.uid].not_before = 0
            self._world.inbox.send_held(entry)

    def dismiss(self, entry):
        if not entry.awaited:
            self._ledger.delete_text(entry.text)
            given = entry.response and self._ledger.take_back(_request_of(entry))
            self._world.inbox.dismiss(entry)
            self._note_refusal(given)

    # On the phone.

    def look_on_phone(self, entry):
        if entry.is_open:
            self._on_phone.append((entry.uid, request_digest(entry), _request_of(entry), kind_of(entry)))

    def answer_on_phone(self):
        if self._on_phone:
            still_there = [seen for seen in self._on_phone if self._world.inbox.find(seen[0])]
            seen = self._chance.choice(still_there if still_there and self._chance.random() < 0.8 else self._on_phone)
            (uid, digest, request, kind), word, yes = seen, self._maybe_word(), self._chance.random() < 0.7
            files = self._new_files() if kind.takes_files and self._chance.random() < 0.1 else ()
            response, page = kind.plain(yes, word), self._world.page
            call = page.answer_to({"id": uid, "digest": digest}, response.value)
            call["files"] = [{"name": file.name, "data": ""} for file in files]
            if SECRET in str(response.value):
                if "fate" in page.call("answer", **call):
                    raise Violation("leaked: a secret was taken from the phone")
                return
            send = partial(self._send_from_phone, call, request)
            receipt = self._respond((uid, request, kind), word, response, files, yes, send)
            self._ledger.counts[f"from the phone: {receipt.value}"] += 1

    def retry_on_phone(self):
        """The reply was lost, so the page sends the same call again, however much has happened since."""
        if self._sent:
            call, request = self._chance.choice(self._sent)
            writes = self._world.disk.writes
            fate = self._world.page.call("answer", **call).get("fate")
            if fate is None or writes != self._world.disk.writes:
                raise Violation("doubled: the phone's retry was not recognised")
            if fate == "delivered" and not self._ledger.has_received(request):
                raise Violation("misrecorded: the phone was told that the agent has an answer that it lacks")
            self._ledger.counts[f"retried from the phone: {fate}"] += 1

    def _send_from_phone(self, call, request):
        self._sent.append((call, request))
        reply = self._world.page.call("answer", **call)
        if "fate" in reply:
            return Receipt.ACCEPTED
        self._sent.pop()
        if reply["error"] not in _REFUSALS or reply == {"error": "hub"}:
            raise Violation(f"lost: the phone's answer got {reply}")
        return _REFUSALS[reply["error"]]

    # What the person sees happen.

    def see_it_go(self, entry):
        """From here on, a held answer is owed to its agent like any other."""
        if given := self._held.pop(entry.uid, None):
            given.is_held = False
            self._note_refusal(given)

    def see_the_gui_end(self):
        """Whatever was still held must never arrive. An answer that was just going out may, or may be asked again."""
        for uid, given in self._held.items():
            entry = self._world.inbox.find(uid)
            if entry and entry.held and not entry.submission:
                self._ledger.undo(given, by_person=False)
        self._held.clear()
        # A draft that lost a race moves to an entry of its own, for which a full disk has no room.
        for entry in self._world.inbox.entries if self._world.disk.is_behind else ():
            if entry.uid.encode() not in self._world.disk.data:
                self._ledger.delete_text(entry.text)

    def see_what_was_given_up(self):
        """A request that keeps crashing the GUI is given up with its draft, which is then only in the history."""
        for entry in self._world.inbox.entries:
            if entry.crashes >= MOST_CRASHES:
                self._ledger.delete_text(entry.text)

    def _write(self, entry, word):
        self._world.hub.recovery.showing(entry)
        self._ledger.delete_text(entry.draft.summary())
        is_own_answer = entry.submission and entry.submission.by == WINDOW
        given = is_own_answer and self._ledger.take_back(_request_of(entry))
        if word:
            self._ledger.type(word)
        kind_of(entry).write(entry.draft, word)
        self._note_refusal(given)

    def _respond(self, seen, word, response, files, yes, send):
        uid, request, kind = seen
        world, names = self._world, [file.name for file in files] if response.status == "ok" else []
        given = Given(word, request, response, names, yes and kind.asks_consent, world.clock())
        entry, writes = world.inbox.find(uid), world.disk.writes
        replaced_words, receipt = entry.words_from_elsewhere if entry else "", Receipt.ACCEPTED
        if entry and entry.is_open:
            # An earlier answer that was held when its broker left was never sent, and is owed to nobody.
            self._held.pop(uid, None)
        was_killed = True
        try:
            receipt = send()
            was_killed = False
        finally:
            # The GUI can be killed only while it takes an answer, not while it refuses one.
            if receipt is Receipt.ACCEPTED:
                self._ledger.delete_text(replaced_words)
                self._ledger.give(given)
                if world.disk.is_full or (was_killed and world.disk.writes == writes):
                    self._ledger.refuse(given)
                if entry.held:
                    self._held[uid] = given
                    self._ledger.hold(given, self.undo_seconds, entry.deadline)
        return receipt

    def _note_refusal(self, given):
        if given and self._world.disk.is_full:
            self._ledger.refuse(given)

    def _new_word(self):
        return f"w{next(self._numbers)}."

    def _maybe_word(self):
        return self._new_word() if self._chance.random() < 0.6 else ""

    def _new_files(self):
        name = f"file{next(self._numbers)}"
        return (Attached(name=name, path=f"/attached/{name}", size=1),)


def _request_of(entry):
    return entry.sender.broker, entry.payload.id
