"""The states that an entry can be in, and every transition between them."""

from enum import Enum, auto


class State(Enum):
    # A broker waits, and the person can answer.
    OPEN = auto()
    # The person has answered but can still undo. The answer is only in memory, and is sent when the undo period ends or
    # the person skips it. After a crash, a quit or a withdrawal, only the draft remains.
    HELD = auto()
    # The entry has a response, which is offered to the broker until the agent's tool call collects it.
    ANSWERED = auto()
    # OPEN and ANSWERED entries that were read from the journal. They stay hidden until their broker syncs.
    RESTORED_OPEN = auto()
    RESTORED_ANSWERED = auto()
    # No agent waits for the entry. Its draft stays visible, to be copied or reused if the question is asked again.
    UNAWAITED = auto()
    # The entry has a response, but its broker cannot be reached. The response goes out if the broker comes back.
    UNDELIVERED = auto()
    # A DELIVERED or GONE entry has left the inbox and the journal. A DELIVERED one is remembered for a minute, in case
    # its broker returns the answer.
    DELIVERED = auto()
    GONE = auto()


class Event(Enum):
    # WANTED, UNWANTED and COLLECTED come from a broker's sync: the broker still waits for the request, no longer waits,
    # or has passed the answer to the agent.
    WANTED = auto()
    UNWANTED = auto()
    COLLECTED = auto()
    # The host cancelled the call while the result was in transit, so it never read the answer.
    RETURNED = auto()
    # The broker's connection has closed, or the broker did not come back after a restart.
    DISCONNECTED = auto()
    # The same question has arrived again from the same machine and project.
    ASKED_AGAIN = auto()
    # The person's actions. RESPONDED also occurs when the GUI returns an error for a request that it cannot show.
    RESPONDED = auto()
    RESPONDED_WITH_UNDO = auto()
    TAKEN_BACK = auto()
    # The undo period has ended, or the person skipped it.
    RELEASED = auto()
    EDITED = auto()
    # Another view has answered. The answer moves to a new entry, and this one keeps the window's draft.
    ANSWERED_ELSEWHERE = auto()
    DISMISSED = auto()
    # The entry holds nothing that the person or a broker could still want.
    OBSOLETE = auto()


# The new state for each state and event. An event that is not listed for a state changes nothing, so only an open entry
# can take a response.
TRANSITIONS: dict[State, dict[Event, State]] = {
    State.OPEN: {
        Event.RESPONDED: State.ANSWERED,
        Event.RESPONDED_WITH_UNDO: State.HELD,
        Event.UNWANTED: State.UNAWAITED,
        Event.DISCONNECTED: State.UNAWAITED,
        Event.OBSOLETE: State.GONE,
    },
    State.HELD: {
        Event.RELEASED: State.ANSWERED,
        Event.TAKEN_BACK: State.OPEN,
        Event.EDITED: State.OPEN,
        Event.UNWANTED: State.UNAWAITED,
        Event.DISCONNECTED: State.UNAWAITED,
    },
    State.ANSWERED: {
        Event.COLLECTED: State.DELIVERED,
        Event.ANSWERED_ELSEWHERE: State.UNAWAITED,
        Event.UNWANTED: State.UNAWAITED,
        Event.DISCONNECTED: State.UNDELIVERED,
    },
    State.RESTORED_OPEN: {
        Event.WANTED: State.OPEN,
        Event.RESPONDED: State.RESTORED_ANSWERED,
        Event.UNWANTED: State.UNAWAITED,
        Event.DISCONNECTED: State.UNAWAITED,
    },
    State.RESTORED_ANSWERED: {
        Event.WANTED: State.ANSWERED,
        Event.COLLECTED: State.DELIVERED,
        Event.ANSWERED_ELSEWHERE: State.UNAWAITED,
        Event.UNWANTED: State.UNAWAITED,
        Event.DISCONNECTED: State.UNDELIVERED,
    },
    State.UNAWAITED: {
        Event.WANTED: State.OPEN,
        Event.ASKED_AGAIN: State.OPEN,
        Event.DISMISSED: State.GONE,
        Event.OBSOLETE: State.GONE,
    },
    State.UNDELIVERED: {
        Event.WANTED: State.ANSWERED,
        Event.COLLECTED: State.DELIVERED,
        Event.ANSWERED_ELSEWHERE: State.UNAWAITED,
        Event.UNWANTED: State.UNAWAITED,
        # Editing the draft discards the undelivered response, so that the agent never gets an outdated answer.
        Event.EDITED: State.UNAWAITED,
        Event.ASKED_AGAIN: State.OPEN,
        Event.DISMISSED: State.GONE,
        Event.OBSOLETE: State.GONE,
    },
    State.DELIVERED: {
        Event.RETURNED: State.UNAWAITED,
    },
    State.GONE: {},
}

AWAITED = frozenset((State.OPEN, State.HELD, State.ANSWERED, State.RESTORED_OPEN, State.RESTORED_ANSWERED))
WITH_RESPONSE = frozenset((State.ANSWERED, State.RESTORED_ANSWERED, State.UNDELIVERED, State.DELIVERED))
RESTORED = frozenset((State.RESTORED_OPEN, State.RESTORED_ANSWERED))
FINISHED = frozenset((State.DELIVERED, State.GONE))


def restored_state(awaited: bool, has_response: bool) -> State:
    """The state in which a journalled entry starts."""
    if awaited:
        return State.RESTORED_ANSWERED if has_response else State.RESTORED_OPEN
    return State.UNDELIVERED if has_response else State.UNAWAITED
