"""What the person really answered, kept apart from the code under test, and the checks against it."""

import math
import re
from collections import Counter
from dataclasses import dataclass

# Written out, so that a change to the product's constants cannot loosen the checks.
CONSENT_SECONDS, ANSWER_SECONDS = 600, 86400
WORD = re.compile(r"w\d+\.")


class Violation(Exception):
    pass


@dataclass(eq=False)
class Given:
    """One answer. The person's note in it is a word that no other answer has."""

    word: str
    # The broker's id and the request's id.
    request: tuple[str, str]
    result: dict
    at: float
    # The person edited or dismissed it before it was delivered.
    taken_back: bool = False
    # The GUI died before a working disk had it, so the person may be asked again.
    unsaved: bool = False
    # Its text need not be in the inbox, because the person deleted it or a host got it.
    text_is_gone: bool = False
    # It can still be taken back, so nobody is owed it yet.
    is_held: bool = False
    not_before: float = 0


class Ledger:
    def __init__(self, clock):
        self._clock = clock
        self.counts = Counter()
        self._by_word = {}
        self._latest = {}
        self._received = set()

    def give(self, request, word, result):
        if self._owed(request):
            raise Violation(f"lost: {self._latest[request].word} was answered, and then asked again")
        self._latest[request] = self._by_word[word] = given = Given(word, request, result, self._clock())
        return given

    def take_back(self, request):
        if given := self._latest.get(request):
            given.taken_back = True

    def hold(self, given, seconds, deadline):
        given.is_held = True
        given.not_before = min(given.at + seconds, (deadline or math.inf) - 2)

    def undo(self, given, by_person=True):
        given.not_before = math.inf
        self.counts["undos"] += by_person

    def delete_text(self, text):
        for word in WORD.findall(text):
            self._by_word[word].text_is_gone = True

    def lose_unsaved(self):
        for given in self._by_word.values():
            given.unsaved = True

    def receive(self, request, result):
        words = WORD.findall(str(result))
        given = self._by_word.get(words[0]) if words else None
        if given is None or given.result != result:
            raise Violation(f"invented: nobody answered {result}")
        if self._clock() < given.not_before:
            raise Violation(f"invented: {given.word} was taken back, or could still have been")
        if given.request != request:
            raise Violation(f"misrouted: {given.word} went to another request")
        if request in self._received:
            raise Violation(f"doubled: the request of {given.word} got a second result")
        if given.taken_back and not given.unsaved and given is not self._latest[request]:
            raise Violation(f"invented: {given.word} had been replaced by a later answer")
        if result.get("confirmed") and self._age(given) >= CONSENT_SECONDS:
            raise Violation(f"stale consent: {given.word} is {self._age(given):.0f} s old")
        self._received.add(request)
        given.text_is_gone = True
        self.counts["answered"] += 1

    def fail(self, request, failure):
        """A call has ended without an answer. If one was owed, only the passing of time excuses that."""
        expired = "expired" in str(failure)
        reason = "timed out" if failure.result["status"] == "timeout" else "expired" if expired else "failed"
        self.counts[reason] += 1
        if reason != "timed out" and self._owed(request):
            given = self._latest[request]
            # The age of a consent is known only to within the time that its reply was under way.
            if not (expired and given.result.get("confirmed") and self._age(given) >= CONSENT_SECONDS / 2):
                raise Violation(f"lost: {given.word} was answered, but its call got: {failure}")

    def check_texts(self, in_inbox):
        """At the end, each answer that no host got is still there for the person to copy."""
        for given in self._by_word.values():
            if not (given.text_is_gone or given.unsaved or given.word in in_inbox):
                raise Violation(f"lost: {given.word} reached no agent, and is not in the inbox")

    def _owed(self, request):
        given = self._latest.get(request)
        return (
            given and not (given.taken_back or given.unsaved or given.is_held) and self._age(given) < ANSWER_SECONDS / 2
        )

    def _age(self, given):
        return self._clock() - given.at
