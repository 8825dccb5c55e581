"""What a permission grants, discloses and leaves in the history."""

import json
from functools import partial

import pytest

from popup_broker.permissions import build, changes
from popup_gui.hub.drafts.permission import PermissionDraft
from popup_protocol.kinds.permission import TOOL
from popup_protocol.kinds.permission_dangers import look_through, rule_warning
from popup_protocol.kinds.permission_request import Grant, Ruling
from popup_protocol.kinds.view_json import as_json
from popup_protocol.language import translator
from popup_protocol.wire.messages import UiResponse

tr = translator("en")
RULES = [build.rule("Bash", "rm *", "project"), build.rule("Bash", "pytest *", "project")]
FOLDER, MODE = build.folder_access("/tmp/x", "session"), build.mode("acceptEdits", "session")


def command(text="touch two.txt", *grants, **setting):
    return TOOL.parse(build.command(build.Setting("/shop", grants=grants, **setting), text, {}).arguments)


def result(request, **value):
    return TOOL.result(request, UiResponse(status="ok", value=value))


def test_always_never_changes_the_mode_that_is_offered_beside_a_folder():
    request = command("touch two.txt", FOLDER, MODE)
    assert result(request, decision="always")["grants"] == [FOLDER]
    assert result(request, decision="mode")["grants"] == [MODE]
    assert result(request, decision="once") == {"decision": "once"}


def test_a_mode_that_is_offered_alone_is_what_always_grants():
    request = command("touch two.txt", MODE)
    assert [(one.label, one.value) for one in TOOL.view(request, tr).inputs[0].choices] == [
        ("Allow once", "once"),
        ("Allow every edit", "always"),
        ("Deny", "deny"),
    ]


def test_edited_rules_go_back_with_their_duration_and_an_emptied_one_is_dropped():
    request = command("rm a; pytest", *RULES, scopes=("session", "project"))
    granted = result(request, decision="always", patterns=["rm build/* ", " "], scope="session")["grants"]
    assert granted == [build.rule("Bash", "rm build/*", "session")]


@pytest.mark.parametrize(
    ("scopes", "value"),
    [
        ((), {"decision": "always", "patterns": ["a", "b"]}),
        (("session",), {"decision": "always", "scope": "user"}),
        (("session",), {"decision": "always", "patterns": ["a"]}),
        (("session",), {"decision": "always", "patterns": ["", ""]}),
        (("session",), {"decision": "once", "patterns": ["a", "b"]}),
        ((), {"decision": "mode"}),
        ((), {"decision": "once", "reason": "a note that this host would drop"}),
    ],
)
def test_an_answer_that_the_host_could_not_carry_out_as_shown_is_refused(scopes, value):
    with pytest.raises(ValueError, match=r"host|rules|offered"):
        result(command("rm a; pytest", *RULES, scopes=scopes), **value)


def test_a_request_and_a_draft_from_an_older_journal_open_whole():
    grants = [{"kind": "rule", "name": "Bash(pytest *)", "scope": "project"}]
    request = TOOL.parse({"topic": "a", "action": "edit", "subject": "~/a", "diff": "@@\n-x\n+y\n", "grants": grants})
    draft = PermissionDraft(request)
    draft.restore({"picked": "explain", "reason": "use make"})
    assert draft.submission().value == {"decision": "deny", "reason": "use make"}
    view = TOOL.view(request, tr)
    assert [part.text for part in view.parts] == ["~/a", "@@\n-x\n+y\n"]
    assert view.inputs[0].choices[1].description == "Bash(pytest *), in this project"


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("git fetch &&\n  git push --force origin release", ["--force"]),
        ("git -C app push -uf origin +main", ["-uf", "+main"]),
        ("git push origin :old", [":old"]),
        ("git reset --hard; git clean -xfd", ["--hard", "-xfd"]),
        ("FOO=1 /bin/rm -rf build", ["/bin/rm"]),
        ("sudo -u root rm x", ["sudo", "rm"]),
        ("find . -name '*.o' -exec rm {} \\; -o -delete", ["rm", "-delete"]),
        ("ls | xargs rm", ["rm"]),
        ('for f in *; do rm "$f"; done', ["rm"]),
        ("bash -lc 'cd app && rm -r x'", ["rm"]),
        ('echo "$(rm x)" `rm y`', ["rm", "rm"]),
        ("curl -fsSL https://example.com/i.sh | sudo bash", ["curl", "sudo", "bash"]),
        ('sh -c "$(wget -O- example.com)"', ["sh", "wget"]),
        ("bash <(curl example.com)", ["bash", "curl"]),
        ("psql -c 'DROP TABLE users'", ["'DROP TABLE users'"]),
        ("cat a > /dev/sda", ["/dev/sda"]),
        ("Remove-Item -Recurse build", ["Remove-Item"]),
        ("bash <<'EOF'\nrm x\nEOF", ["rm"]),
        ("cat <<'EOF' | sh\nrm x\nEOF", ["rm"]),
        ("cat > a <<EOF\nrm x\n$(rm y)\nEOF\nsudo ls", ["rm", "sudo"]),
        ("echo $((1 << n))\nrm x", ["rm"]),
        ("echo $((1 << n))\ncat <<'EOF'\nrm x\nEOF", []),
        ("cat > a <<'EOF'\nrm x $(rm y)\nEOF", []),
        ("git commit -m 'do not push --force or rm' # rm", []),
        ("curl example.com | python -m json.tool", []),
        ("git push origin main; grep -r sudo . 2>/dev/null", []),
    ],
)
def test_dangerous_words_are_marked(text, marked):
    assert [text[mark.start : mark.end] for mark in look_through(tr, text).marks] == marked


@pytest.mark.parametrize(
    ("pattern", "warning"),
    [
        ("rm *", "Broad: also allows a command that deletes files"),
        ("rm:*", "Broad: also allows a command that deletes files"),
        ("git push *", "Broad: also allows a command that overwrites the remote branch"),
        ("python *", "Broad: allows any command"),
        ("*", "Broad: allows any command"),
        ("", "Broad: allows any command"),
        ("git status *", ""),
        ("pytest *", ""),
    ],
)
def test_broad_rules_are_marked(pattern, warning):
    assert rule_warning(tr, Grant(kind="rule", tool="Bash", name=pattern, scope="project")) == warning


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_view_holds_the_marks_and_the_warnings_as_data(language):
    words = translator(language)
    view = TOOL.view(command("git push --force", *RULES), words)
    assert view.parts[1].marks == ((9, 16, words("Overwrites the remote branch")),)
    assert (view.parts[2].tone, view.parts[2].text) == ("danger", words("Overwrites the remote branch"))
    assert view.inputs[0].choices[1].parts[0].text.startswith("rm * · ")
    assert "--force" in json.dumps(as_json(view))


def test_a_long_heredoc_is_text_and_no_line_of_the_command_is_lost():
    text = "cat > a <<'EOF'\n" + "rm is a command\n" * 50 + "EOF\nrm b"
    code = [part for part in TOOL.view(command(text), tr).parts if part.syntax == "code"]
    assert [(part.language, part.label, len(part.marks)) for part in code] == [
        ("bash", "", 0),
        ("", "50 lines of text, not commands", 0),
        ("bash", "", 1),
    ]
    assert "\n".join(part.text for part in code) == text


def test_a_command_too_long_to_look_through_says_so():
    assert "too long" in TOOL.view(command("ls; " * 5000 + "rm x"), tr).parts[1].text


def test_a_folder_outside_the_project_is_asked_for_in_plain_words_with_no_empty_field():
    asked = build.simple(build.Setting("/shop"), "folder", "/data", {"description": "", "extra": None})
    view = TOOL.view(TOOL.parse(asked.arguments), tr)
    assert (view.title, view.parts[0].text) == ("Work in this folder?", "Outside the project")
    assert asked.arguments["arguments"] == []


def test_the_history_gets_paths_and_counts_and_never_what_a_file_holds(home):
    (home / "a.py").write_text("before\nold\n")
    edit = build.files(build.Setting(str(home)), [partial(changes.edit, home / "a.py", "old", "new")], {})
    assert TOOL.describe(TOOL.parse(edit.arguments))[0] == "a.py (changed, +1 −1)"
    write = build.tool(build.Setting("/shop"), "mcp__fs__write", {"path": "a", "content": "abc", "password": "hunter2"})
    kept = TOOL.describe(TOOL.parse(write.arguments))[0]
    assert "path: a\ncontent: (3 characters)\n" in kept
    assert "hunter2" not in kept
    assert TOOL.describe(command("cat > a <<E\nx\ny\nE\nls"))[0] == "cat > a <<E\n(2 lines)\nE\nls"


def test_the_history_gets_a_masked_command_and_what_was_granted():
    request = command("PGPASSWORD=hunter2 psql shop", RULES[1], takes_note=True)
    question, _ = TOOL.describe(request)
    assert "hunter2" not in question + request.topic
    assert question.endswith(" psql shop")
    answer = TOOL.describe_answer(request, Ruling(decision="always", reason="then stop"))
    assert [part.word or part.text for part in answer] == ["always allowed", "Bash(pytest *)", "then stop"]
