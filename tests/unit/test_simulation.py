"""A quick slice of `make simulate`, and proof that it catches faults which are put into the core."""

import pytest

from popup_broker.bus import ui_bus
from popup_gui.hub import lifecycle
from popup_gui.hub.inbox import Inbox
from popup_gui.hub.journal import Journal
from popup_gui.hub.lifecycle import Event, State
from popup_gui.hub.phone import rows, sent
from popup_protocol.kinds import TOOLS
from tests.simulation.kinds import CALLS
from tests.simulation.ledger import Violation
from tests.simulation.world import simulate


@pytest.mark.parametrize("seed", range(4, 8))
def test_no_answer_is_lost_doubled_misrouted_or_invented(seed):
    assert simulate(seed)["answered"] > 50


def test_every_kind_is_asked():
    assert {tool.kind for tool, _ in CALLS} == set(TOOLS.modules)


def test_a_seed_replays_exactly():
    assert simulate(1) == simulate(1)


def drawing_counts_as_editing(patch):
    patch.setattr(Inbox, "_draft_changed", lambda inbox, entry: inbox._apply(entry, Event.EDITED))


def consent_never_expires_for_a_waiting_call(patch):
    patch.setattr(ui_bus, "_is_consent", lambda request, outcome: False)


def a_takeover_keeps_the_response(patch):
    patch.setitem(lifecycle.TRANSITIONS[State.UNDELIVERED], Event.ASKED_AGAIN, State.ANSWERED)


def responses_are_not_journalled(patch):
    save = Journal.save
    patch.setattr(Journal, "save", lambda journal, entry, **how: entry.submission or save(journal, entry, **how))


def undo_comes_too_late(patch):
    patch.setattr(Inbox, "take_back", Inbox.send_held)


def the_windows_files_go_with_any_answer(patch):
    respond = Inbox.respond

    def wrong(inbox, entry, response, undo_seconds=0, files=(), *by):
        respond(inbox, entry, response, undo_seconds, entry.draft.attachments, *by)

    patch.setattr(Inbox, "respond", wrong)


def the_losing_draft_is_dropped(patch):
    patch.setattr(Inbox, "set_losing_draft_apart", lambda inbox, entry: entry)


def a_digest_stays_when_the_request_changes(patch):
    patch.setattr(rows, "digest_of", lambda uid, *_: uid)


def a_restart_forgets_what_the_phone_sent(patch):
    patch.setattr(sent.Ledger, "_save", lambda ledger: None)


def secrets_are_like_any_answer(patch):
    patch.setattr(type(TOOLS["ask-user-question"]), "is_confidential", lambda tool, request: False)


def a_lost_consent_is_recorded_as_given(patch):
    record = Inbox._record

    def wrong(inbox, entry, outcome, submission=None):
        record(inbox, entry, "confirmed" if submission and outcome == "timeout" else outcome, submission)

    patch.setattr(Inbox, "_record", wrong)


def a_disk_that_was_full_is_not_written_again(patch):
    append = Journal._append
    patch.setattr(Journal, "_append", lambda journal, *line: journal._behind or append(journal, *line))


@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        (drawing_counts_as_editing, "lost"),
        (consent_never_expires_for_a_waiting_call, "stale consent"),
        (a_takeover_keeps_the_response, "(misrouted|misrecorded|invented)"),
        (responses_are_not_journalled, "lost"),
        (undo_comes_too_late, "invented"),
        (the_windows_files_go_with_any_answer, "invented"),
        (the_losing_draft_is_dropped, "lost"),
        (a_digest_stays_when_the_request_changes, "(misrouted|invented|lost)"),
        (a_restart_forgets_what_the_phone_sent, "doubled"),
        (secrets_are_like_any_answer, "leaked"),
        (a_lost_consent_is_recorded_as_given, "misrecorded"),
        (a_disk_that_was_full_is_not_written_again, "lost"),
    ],
)
def test_it_catches_a_fault_and_prints_the_seed(monkeypatch, fault, finding):
    fault(monkeypatch)
    with pytest.raises(Violation, match=rf"(?s)^{finding}: .*--seed \d+"):
        for seed in range(100):
            simulate(seed)
