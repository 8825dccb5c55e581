import difflib
import os
import random

import pytest

from popup_gui.hub.clocks import Clocks
from popup_gui.hub.entry import Sender
from popup_gui.hub.reviews import earlier, store
from popup_gui.hub.reviews.surroundings import Obstacle, hunk_at, lines_around
from popup_protocol.kinds.review import TOOL
from popup_protocol.storage import history_edits, paths
from popup_protocol.text import alignment, anchors, export
from popup_protocol.text.anchors import Place
from popup_protocol.text.diff import Kind, as_source, parse
from popup_protocol.text.since import compare
from popup_protocol.wire.messages import Asker, InteractionPayload, Sync, UiResponse
from tests.harness.links import Wire
from tests.harness.memory import Clock, new_hub

BASE = [f"line {number}" for number in range(1, 61)]
PLAN = "# Retries\n\nRaise the timeout to 30 s.\n\nRetry three times, with a growing delay.\n"


def edited(lines=BASE, **changes):
    """The lines with `l7=["a", "b"]` in place of line 7."""
    return [new for number, line in enumerate(lines, 1) for new in changes.get(f"l{number}", [line])]


def diff_of(new, old=BASE, name="x.py"):
    return "".join(f"{line}\n" for line in difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", lineterm=""))


def since(old, new, *comments):
    return compare(parse(old), parse(new), [(place, "why") for place in comments], False)


def signed(found):
    rows = zip(found.changes.kinds, found.changes.texts, strict=True)
    return [" +-"[kind] + text for kind, text in rows if kind in (Kind.ADDED, Kind.REMOVED)]


@pytest.mark.parametrize(
    ("second", "changes"),
    [
        (diff_of(edited(l10=["a"], l40=["b"])), []),
        (diff_of(edited(l10=["c"], l40=["b"])), ["-a", "+c"]),
        (diff_of(edited(l10=["a"])), ["-b", "+line 40"]),
        (diff_of(edited(l10=["a"], l11=[], l40=["b"])), ["-line 11"]),
        (diff_of(edited(l10=["a"], l25=["line 25", "c"], l40=["b"])), ["+c"]),
        (diff_of(edited(l10=["c"], l40=["b"]), edited(l10=["a"], l40=["b"])), ["-a", "+c"]),
        (diff_of(["top", *edited(l10=["a"], l40=["c"])], ["top", *BASE]), ["-b", "+c"]),
        (diff_of(["top", *edited(l10=["a", "c"])], ["top", *edited(l10=["a"])]), ["+c"]),
    ],
    ids=["same", "rewritten", "taken back", "removed", "another hunk", "on top of a commit", "rebased", "much later"],
)
def test_two_diffs_are_compared_by_their_results(second, changes):
    found = since(diff_of(edited(l10=["a"], l40=["b"])), second)
    assert signed(found) == changes
    assert found.is_same == (not changes)


@pytest.mark.parametrize("seed", range(60))
def test_the_excerpt_leads_from_one_result_to_the_other_and_names_real_lines(seed):
    chance = random.Random(seed)
    base = [chance.choice([line, "", "}"]) for line in BASE]

    def version(lines):
        places = chance.sample(range(1, len(lines)), 3)
        return edited(lines, **{f"l{at}": chance.choices(["a", "b", "", "}"], k=chance.randrange(3)) for at in places})

    first = version(base)
    second = version(chance.choice([base, first]))
    header = "diff --git a/x.py b/x.py\nindex 111..{} 100644\n"
    text = header.format(333) + diff_of(second, base)
    excerpt = since(header.format(222) + diff_of(first, base), text).changes
    rows = list(zip(excerpt.kinds, excerpt.texts, excerpt.new, strict=True))
    gone, come = ([line for kind, line, _ in rows if kind == wanted] for wanted in (Kind.REMOVED, Kind.ADDED))
    assert sorted(first + come) == sorted(second + gone)
    for row, (kind, line, number) in enumerate(rows):
        if excerpt.stops[row]:
            place = anchors.in_diff(parse(text), (excerpt.origins[row],) * 2)
            assert (place.file, place.quote) == ("x.py", line)
            assert base[place.line - 1] == line if kind == Kind.REMOVED else place.line == number


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "diff --git a/run b/run\nold mode 100644\nnew mode 100755\n"),
        ("diff --git a/y b/y\nnew file mode 100644\n", ""),
        ("Binary files a/p.png and b/p.png differ\n",) * 2,
        [f"diff --git a/p b/p\nindex 1..{end}\nBinary files a/p and b/p differ\n" for end in "23"],
        ("Only in a: x\n", "Only in a: y\n"),
        [f"--- a/y\n+++ b/y\n@@ -0,0 +1 @@\n+{'x' * 2500}{end}\n" for end in "ab"],
        ("--- a/y\n+++ b/y\n@@ -0,0 +1 @@\n+a\n", "--- a/y\n+++ b/y\n@@ -0,0 +1 @@\n+a\r\n"),
        [f"--- a/y\n+++ b/y\n@@ -1,2 +1,3 @@\n {name}\n+drop()\n end\n" for name in ("test", "live")],
    ],
    ids=["mode", "dropped", "binary", "hash", "text", "long line", "line end", "moved"],
)
def test_no_difference_is_hidden(before, after):
    same = diff_of(edited(l10=["a"]))
    found = since(same + before, same + after)
    assert not found.is_same
    assert len(found.changes)
    assert "x.py" not in found.changed_files


def test_earlier_comments_follow_their_lines():
    second = diff_of(edited(l2=["new", "line 2"], l10=["c"], l40=["b"]))
    places = [Place(file="x.py", line=10), Place(file="x.py", line=40), Place(file="x.py", line=40, side="old")]
    first = diff_of(edited(l10=["a"], l40=["b"])) + diff_of(["z"], [], "gone.py")
    found = since(first, second, *places, Place(file="gone.py", line=1))
    lines = ["", *second.split("\n")]
    assert [(lines[one.line], one.has_changed) for one in found.comments[:3]] == [
        ("+c", True),
        ("+b", False),
        ("-line 40", False),
    ]
    assert [found.changes.texts[one.row] for one in found.comments] == ["c", "b", "line 39", "gone.py"]
    data = export.since(found)
    assert lines[data["origins"][data["comments"][0]["shownAt"] - 1]] == "+c"


def test_a_plan_is_compared_by_its_lines():
    comments = [(Place(line=3), "too long"), (Place(line=5), "why three")]
    found = compare(as_source(PLAN), as_source(PLAN.replace("30 s.", "15 s.\nLog it.")), comments, True)
    assert signed(found) == ["-Raise the timeout to 30 s.", "+Raise the timeout to 15 s.", "+Log it."]
    assert [(one.line, one.has_changed) for one in found.comments] == [(3, True), (6, False)]


def test_a_text_longer_than_one_window_is_still_matched(monkeypatch):
    monkeypatch.setattr(alignment, "_WINDOW_LINES", 16)
    second = edited(l2=["a", "b", "c"], l30=[], l59=["d"])
    found = compare(as_source("\n".join(BASE)), as_source("\n".join(second)), [], True)
    assert signed(found) == ["-line 2", "+a", "+b", "+c", "-line 30", "-line 59", "+d"]


class Desk:
    def __init__(self):
        self.clock = Clock()
        self.restart()

    def restart(self):
        paths.drafts_file().unlink(missing_ok=True)
        self.hub = new_hub(paths.drafts_file(), Clocks(self.clock, self.clock.steady), Wire())

    def ask(self, content, broker="one", machine="", topic="Retries", **asker):
        request, sender = TOOL.parse({"topic": topic, "content": content}).plain(), Sender(machine, broker)
        payload = InteractionPayload(id=os.urandom(4).hex(), kind=TOOL.kind, request=request, asker=Asker(**asker))
        self.hub.inbox.sync(sender, Sync(broker=broker, want=(payload.id,), new=(payload,)))
        return self.hub.inbox.entries_of(sender)[payload.id]

    def answer(self, entry, decision="changes_requested", line=3):
        value = {"decision": decision, "comments": [{"lines": [line, line], "text": "why"}]}
        self.hub.respond(entry.uid, entry.revision, UiResponse(status="ok", value=value), (), "phone")


@pytest.fixture
def desk():
    return Desk()


@pytest.mark.parametrize(
    ("first", "second", "is_second"),
    [
        ({}, {}, True),
        ({}, {"broker": "two"}, False),
        ({}, {"machine": "box"}, False),
        ({"session_id": "s"}, {"session_id": "s", "broker": "two"}, True),
        ({"host": "Shell", "project": "/a"}, {"host": "Shell", "project": "/a", "broker": "two"}, True),
        ({"host": "Shell", "project": "/a"}, {"host": "Shell", "project": "/b", "broker": "two"}, False),
        ({}, {"topic": "Version 2"}, True),
        ({}, {"content": "# Dark theme\n\nAdd a switch to the settings page.\n"}, False),
    ],
)
def test_only_the_same_agent_and_plan_make_a_second_review_even_after_a_restart(desk, first, second, is_second):
    desk.answer(desk.ask(PLAN, **first))
    desk.restart()
    found = desk.ask(**{"content": PLAN + "\nLog it.\n", **second}).draft.since()
    assert ([one.text for one in found.comments] if found else None) == (["why"] if is_second else None)


def test_new_work_on_an_approved_file_is_a_first_review(desk):
    desk.answer(desk.ask(diff_of(edited(l10=["a"]))), "approved", 4)
    assert desk.ask(diff_of(edited(l40=["b"]))).draft.since() is None
    assert signed(desk.ask(diff_of(edited(l10=["a"], l40=["b"]))).draft.since()) == ["-line 40", "+b"]


def test_a_viewed_mark_lasts_until_its_file_changes(desk):
    def two_files(last):
        return diff_of(edited(l10=["a"])) + diff_of(edited(l10=[last]), name="y.py")

    entry = desk.ask(two_files("a"))
    entry.draft.toggle_viewed("x.py")
    entry.draft.toggle_viewed("y.py")
    desk.answer(entry, line=4)
    for last in "bc":
        entry = desk.ask(two_files(last))
        entry.draft.since()
        assert entry.draft.viewed_files == ["x.py"]
        desk.answer(entry, line=4)


def test_the_files_hold_no_credentials_and_go_with_the_history(desk):
    text = diff_of(["plain words"], [], ".env") + diff_of(["x" * 19_990, 'password = "hunter2hunter2"'], [])
    desk.answer(desk.ask(text), line=4)
    (file,) = paths.reviews_folder().iterdir()
    assert "plain words" not in file.read_text()
    assert "hunter2" not in file.read_text()
    assert desk.ask(text).draft.since().is_same
    history_edits.clear()
    assert desk.ask(text).draft.since() is None


def test_with_the_history_off_a_version_is_kept_in_memory_alone(desk):
    desk.hub.settings.current = desk.hub.settings.current.model_copy(update={"history": False})
    desk.answer(desk.ask(PLAN))
    assert desk.ask(PLAN).draft.since().is_same
    assert not paths.reviews_folder().exists()


def test_versions_are_bounded_and_a_damaged_one_is_passed_over(desk, monkeypatch):
    monkeypatch.setattr(store, "MOST_VERSIONS", 3)
    for _ in range(5):
        desk.answer(desk.ask(PLAN))
    files = list(paths.reviews_folder().iterdir())
    assert len(files) == 3
    files[0].write_text('{"version": 2}\n')
    desk.restart()
    assert desk.ask(PLAN).draft.since()
    desk.clock.now += 8 * 86400
    assert desk.ask(PLAN).draft.since() is None


@pytest.mark.parametrize(
    ("name", "machine", "found"),
    [
        ("x.py", "", {5: "line 5", 6: "line 6", 14: "line 14", 15: "line 15"}),
        ("x.py", "box", Obstacle.OTHER_MACHINE),
        (".env", "", Obstacle.CREDENTIALS),
        ("old.py", "", Obstacle.DIFFERS),
        ("../outside.py", "", Obstacle.UNREADABLE),
        ("missing.py", "", Obstacle.UNREADABLE),
        pytest.param("link.py", "", Obstacle.CREDENTIALS, marks=pytest.mark.skipif(os.name == "nt", reason="links")),
    ],
)
def test_more_lines_come_only_from_the_same_version_of_a_file_in_the_project(tmp_path, name, machine, found):
    top, lines = tmp_path / "shop", edited(l10=["a"])
    (top / ".git").mkdir(parents=True)
    (top / "src").mkdir()
    for each in ("x.py", ".env", "../outside.py"):
        (top / each).write_text("\n".join(lines))
    (top / "old.py").write_text("\n".join(BASE))
    if name == "link.py":
        (top / name).symlink_to(top / ".env")
    diff = parse(diff_of(lines, name=name))
    assert lines_around(machine, str(top / "src"), diff, hunk_at(diff, 3), 2) == found


@pytest.mark.parametrize("limit", ["MOST_LINES", "MOST_FILES"])
@pytest.mark.parametrize("order", [1, -1], ids=["grown", "shrunk"])
def test_a_version_past_a_limit_is_not_compared(monkeypatch, limit, order):
    small = diff_of(edited(l10=["a"]))
    old, new = [small, small + diff_of(edited(l10=["b"]), name="y.py")][::order]
    versions = [(store.Reviewed(time=0, agent=(), is_plan=False, topic="T"), lambda: old)]
    request = TOOL.parse({"topic": "T", "content": new})
    assert earlier.since_last_review(request, versions)
    monkeypatch.setattr(earlier, limit, {"MOST_LINES": small.count("\n"), "MOST_FILES": 1}[limit])
    assert earlier.since_last_review(request, versions) is None


def test_a_first_review_is_not_parsed_in_order_to_compare_it():
    request = TOOL.parse({"topic": "First", "content": diff_of(edited(l10=["a"]))})
    assert earlier.since_last_review(request, ()) is None
    assert "diff" not in vars(request)


@pytest.mark.parametrize("is_parsed", [False, True])
def test_the_history_masks_a_credential_file_that_goes_on_past_what_it_keeps(is_parsed):
    content = diff_of(edited(l10=["a"])) + diff_of([f"value {number}" for number in range(5000)], [], ".env")
    request = TOOL.parse({"topic": "Long", "content": content + diff_of(["late"], [], "prod.env")})
    assert not is_parsed or len(request.diff.files) == 3
    kept = request.transcript()
    assert "+a\n" in kept
    assert "+(secret)\n" in kept
    assert "value" not in kept
