"""What a permission says of the files that a call would change."""

import json
import os
import random
import sys
from functools import partial

import pytest

from popup_broker.permissions import build, changes, diffs
from popup_protocol.kinds.permission import TOOL
from popup_protocol.kinds.view import Changes
from popup_protocol.language import translator
from popup_protocol.text import matching
from popup_protocol.text.diff import Kind, parse

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")


@pytest.fixture
def project(home):
    (home / "shop").mkdir()
    return home / "shop"


def ask(project, *proposals):
    return build.files(build.Setting(str(project)), proposals, {})


def patch(project, sections):
    return build.patch(build.Setting(str(project)), f"*** Begin Patch\n{sections}*** End Patch", {})


def view_of(asked):
    return TOOL.view(TOOL.parse(asked.arguments), translator("en"))


def rows_of(asked):
    """The sign, the line number and the text of each line of the diff, as a renderer reads it."""
    (part,) = (part for part in view_of(asked).parts if isinstance(part, Changes))
    diff, signs = parse(part.text), {Kind.CONTEXT: " ", Kind.ADDED: "+", Kind.REMOVED: "-"}
    rows = enumerate(diff.kinds)
    return [(signs[kind], diff.new[row] or diff.old[row], diff.texts[row]) for row, kind in rows if kind in signs]


def said_first(asked):
    first = view_of(asked).parts[0]
    return first.tone, first.text.replace(os.sep, "/")


def test_a_patch_is_titled_by_all_its_files_and_says_first_what_is_lost(project):
    for name in "abc":
        (project / name).write_text(f"{name}\n")
    asked = patch(project, "*** Update File: a\n*** Move to: b\n@@\n-a\n+z\n*** Delete File: c\n*** Add File: d\n+d\n")
    assert view_of(asked).title == "Move a onto b · Delete c · Create d +2 −2"
    assert asked.arguments["topic"] == "b, −c, d"
    assert said_first(asked) == ("danger", "Replaces b: what it holds now will be lost\nDeletes c")


def test_a_patch_that_does_not_fit_still_says_what_it_replaces(project):
    for name in "ab":
        (project / name).write_text("text\n")
    asked = patch(project, "*** Update File: a\n*** Move to: b\n@@\n-other\n+z\n")
    assert said_first(asked) == ("danger", "Replaces b: what it holds now will be lost")
    assert rows_of(asked) == [("-", 0, "other"), ("+", 0, "z")]


def test_a_patch_with_an_indented_heading_is_shown_as_it_is(project):
    asked = patch(project, "*** Update File: a\n@@\n-a\n+z\n *** Delete File: b\n")
    assert "diff" not in asked.arguments
    assert "*** Delete File: b" in view_of(asked).parts[-1].text


def test_too_many_files_for_the_heading_are_all_listed(project):
    view = view_of(patch(project, "".join(f"*** Add File: module_{n}.py\n+x\n" for n in range(30))))
    assert view.title == "Change 30 files +30"
    assert "\n".join(f"Create module_{n}.py" for n in range(30)) in [part.text for part in view.parts]


@pytest.mark.parametrize("content", [b"x" * (3 << 20), b"\xff\xfe\x00"], ids=["large", "binary"])
def test_a_write_over_a_file_that_cannot_be_compared_says_so_first(project, content):
    (project / "data").write_bytes(content)
    asked = ask(project, partial(changes.write, project / "data", "new\n"))
    assert said_first(asked) == ("danger", "Replaces all of data: what it holds now is not shown, and will be lost")
    assert rows_of(asked) == [("+", 1, "new")]


@needs_links
def test_a_path_that_leaves_the_project_through_a_linked_folder_says_where_it_leads(project, home):
    (home / "other").mkdir()
    (project / "docs").symlink_to(home / "other")
    asked = ask(project, partial(changes.write, project / "docs" / "new.txt", "x\n"))
    assert said_first(asked) == ("danger", "docs/new.txt leads to ~/other/new.txt, outside the project")


@needs_links
def test_a_project_that_is_itself_reached_through_a_link_is_not_outside(project, home):
    (home / "alias").symlink_to(project)
    asked = ask(home / "alias", partial(changes.write, home / "alias" / "a", "x\n"))
    assert [part.tone for part in view_of(asked).parts[:-1]] == ["quiet"]


def test_a_path_that_climbs_out_of_the_project_is_said_to_be_outside(project):
    assert said_first(patch(project, "*** Add File: ../z\n+z\n")) == ("danger", "~/z is outside the project")


@pytest.mark.parametrize(("old", "new"), [("-- keep audit", "++ counter"), ("-- a/x", "++ b/x")])
def test_a_changed_line_is_never_taken_for_a_files_heading(project, old, new):
    (project / "a.sql").write_bytes(b"\xff")
    assert rows_of(ask(project, partial(changes.edit, project / "a.sql", old, new))) == [("-", 0, old), ("+", 0, new)]
    asked = patch(project, f"*** Update File: a.sql\n@@\n-{old}\n+{new}\n@@\n-y\n+z\n")
    assert [text for _, _, text in rows_of(asked)] == [old, new, "y", "z"]


def test_a_credential_file_shows_only_the_lines_that_change(project):
    path = project / ".env"
    path.write_bytes(b"USER=me\nDEBUG=0\nPASSWORD=hunter2\n")
    given = "@@ -1,3 +1,3 @@\n USER=me\n-DEBUG=0\n+DEBUG=1\n PASSWORD=hunter2\n"
    for asked in (
        ask(project, partial(changes.edit, path, "DEBUG=0", "DEBUG=1")),
        ask(project, partial(changes.write, path, "USER=me\nDEBUG=1\nPASSWORD=hunter2\n")),
        ask(project, changes.from_diff(path, given)),
        patch(project, "*** Update File: .env\n@@\n-DEBUG=0\n+DEBUG=1\n PASSWORD=hunter2\n"),
    ):
        assert rows_of(asked) == [("-", 2, "DEBUG=0"), ("+", 2, "DEBUG=1")]
        assert "hunter2" not in json.dumps(asked.arguments)
    assert "hunter2" not in json.dumps(ask(project, partial(changes.delete, path)).arguments)


@pytest.mark.parametrize("old", [b"DEBUG=0\r\nPASSWORD=hunter2\r\n", b"DEBUG=0\nPASSWORD=hunter2"])
def test_a_credential_is_not_shown_for_getting_another_line_ending(project, old):
    (project / ".env").write_bytes(old)
    asked = ask(project, partial(changes.write, project / ".env", "DEBUG=1\nPASSWORD=hunter2\n"))
    assert rows_of(asked) == [("-", 1, "DEBUG=0"), ("+", 1, "DEBUG=1")]
    assert "hunter2" not in json.dumps(asked.arguments)


@needs_links
def test_a_link_to_a_credential_file_gets_no_context_either(project):
    (project / ".env").write_text("DEBUG=0\nPASSWORD=hunter2\n")
    (project / "settings").symlink_to(project / ".env")
    assert "hunter2" not in json.dumps(ask(project, partial(changes.edit, project / "settings", "=0", "=1")).arguments)


def test_a_file_that_changes_gets_its_new_diff_and_one_that_is_only_touched_does_not(project):
    path = project / "a"
    path.write_bytes(b"one\n")
    asked = ask(project, partial(changes.write, path, "two\n"))
    call = asked.arguments["call"]
    path.write_bytes(b"one\n")
    assert not asked.has_changed()
    path.write_bytes(b"one\nmine\n")
    assert asked.has_changed()
    assert rows_of(asked) == [("-", 1, "one"), ("-", 2, "mine"), ("+", 1, "two")]
    assert asked.arguments["call"] == call
    assert said_first(asked)[1].startswith("A file has changed since this was first shown.")
    assert not asked.has_changed(thoroughly=True)


def test_a_hosts_own_diff_shows_what_it_would_overwrite_once_the_file_has_changed(project):
    path = project / "a.py"
    path.write_bytes(b"    x = 1\n    y = 1\n")
    # opencode drops the indentation that the lines share.
    given = f"Index: {path}\n{'=' * 67}\n--- {path}\n+++ {path}\n@@ -1,2 +1,2 @@\n-x = 1\n+x = 2\n y = 1\n"
    asked = ask(project, changes.from_diff(path, given))
    assert asked.arguments["diff"] == "--- a.py\n+++ a.py\n@@ -1,2 +1,2 @@\n-    x = 1\n+    x = 2\n     y = 1\n"
    path.write_bytes(b"    x = 1\n    y = 1\n    mine = 1\n")
    assert asked.has_changed()
    assert ("-", 3, "    mine = 1") in rows_of(asked)


def test_a_hosts_diff_that_cannot_be_read_does_not_look_like_no_change(project):
    (project / "a").write_text("x\n")
    asked = ask(project, changes.from_diff(project / "a", "Binary files differ"))
    assert said_first(asked) == ("warning", "What this replaces in a cannot be shown")


def test_a_notebook_edit_is_a_diff_against_its_cell(project):
    cells = [{"id": "a", "source": ["import os"]}, {"id": "b", "source": ["x = 1\n", "print(x)"]}]
    (project / "n.ipynb").write_text(json.dumps({"cells": cells}))
    asked = ask(project, partial(changes.notebook_edit, project / "n.ipynb", "b", "x = 2\nprint(x)"))
    assert view_of(asked).title == "Change cell 2 of n.ipynb +1 −1"
    assert rows_of(asked) == [("-", 1, "x = 1"), ("+", 1, "x = 2"), (" ", 2, "print(x)")]
    lost = ask(project, partial(changes.notebook_edit, project / "n.ipynb", "missing", "x"))
    assert said_first(lost) == ("warning", "What this replaces in n.ipynb cannot be shown")


@pytest.mark.parametrize("extra", [[], ["first\n"]], ids=["in place", "shifted"])
@pytest.mark.parametrize("kinds_of_line", [1, 4, 11])
def test_forty_changed_lines_in_a_repetitive_file_show_as_the_forty(kinds_of_line, extra):
    old = [f"line {n % kinds_of_line}\n" for n in range(440)]
    new = extra + ["changed\n" if n % 11 == 5 else line for n, line in enumerate(old)]
    hunks = diffs.hunks("".join(old), "".join(new))
    assert [sum(hunk.count_of(sign) for hunk in hunks) for sign in "-+"] == [40, 40 + len(extra)]
    assert max(hunk.count_of("-") for hunk in hunks) <= 2


def test_a_moved_block_in_a_long_file_shows_as_that_block():
    old = [f"{n}\n" for n in range(3000)]
    hunks = diffs.hunks("".join(old), "".join(old[300:] + old[:300]))
    assert [sum(hunk.count_of(sign) for hunk in hunks) for sign in "-+"] == [300, 300]


def test_every_diff_leads_from_the_old_text_to_the_new(monkeypatch):
    # With searches this short, small texts take every way through the matching.
    monkeypatch.setattr(matching, "_THOROUGH", 8)
    monkeypatch.setattr(matching, "_QUICK", 4)
    chance = random.Random(1)

    def text(most):
        return "".join(chance.choices(["a\n", "b\n", "a", "\n", f"{chance.random():.2}\n"], k=chance.randint(1, most)))

    for _ in range(400):
        old, new, piece, other = text(30), text(30), text(2), text(3)
        cases = [(diffs.hunks(old, new), new)]
        if piece in old:
            cases += [(diffs.replacement(old, piece, other, n < 0), old.replace(piece, other, n)) for n in (1, -1)]
        for hunks, expected in cases:
            assert diffs.applied(old, diffs.parsed("".join(hunk.text() for hunk in hunks))) == expected


@pytest.mark.parametrize("new", ["neu", 'neu",\n  },\n  {\n    "k": "'])
def test_ten_times_the_replacements_take_at_most_twelve_times_the_steps(project, new):
    def steps(entries):
        (project / "de.json").write_text('  {\n    "k": "old",\n  },\n' * entries)
        count = 0

        def step(*_):
            nonlocal count
            count += 1
            return step

        before = sys.gettrace()
        sys.settrace(step)
        try:
            asked = ask(project, partial(changes.edit, project / "de.json", "old", new, everywhere=True))
        finally:
            sys.settrace(before)
        assert asked.arguments["files"][0]["removed"] == entries
        return count

    assert steps(1000) <= 12 * steps(100)
