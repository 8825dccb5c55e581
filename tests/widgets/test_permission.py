"""A host's own prompts in the window."""

from functools import partial

import pytest

from popup_broker.hosts.claude_code import events as claude
from popup_broker.permissions import build, changes
from popup_gui.dialogs.permission.choices import RulingCard
from popup_gui.widgets.field import Editor
from popup_gui.widgets.label import Label
from popup_gui.widgets.reading.diff_view import DiffView
from popup_gui.widgets.text import Text
from popup_protocol.kinds import TOOLS
from popup_protocol.storage import paths
from popup_protocol.text.diff import Kind
from popup_protocol.wire.messages import InteractionPayload, Sync
from tests.harness import host_events as events


def show(stage, event=None):
    prompt = claude.read(event or events.claude_command()).shows
    return stage.send(prompt.kind, TOOLS[prompt.kind].parse(prompt.arguments).plain())


def ask(stage, asked):
    return stage.send("host-permission", asked.arguments)


def edit(stage, home, **setting):
    """A change of one line, far down in a file whose lines are long enough to wrap."""
    (home / "a.py").write_text("".join(f"line_{n} = '{'x' * 60}'\n" for n in range(60)))
    setting = build.Setting(str(home), grants=[build.mode("acceptEdits", "session")], **setting)
    asked = build.files(setting, [partial(changes.edit, home / "a.py", "line_40", "row_40")], {})
    return asked, ask(stage, asked)


def resize(stage, width, height):
    stage.window.resize(width, height)
    stage.settle()
    stage.wait_until_live()


def click(stage, name):
    """A click that sends counts only once the buttons have stood still for a moment."""
    stage.qtbot.wait(30)
    stage.click(name)


@pytest.mark.parametrize(("key", "decision"), [("1", "once"), ("2", "always"), ("3", "deny"), ("0", "deny")])
def test_a_digit_chooses_and_only_enter_sends(stage, key, decision):
    entry = show(stage)
    stage.press("Enter", "Enter", key)
    assert entry.response is None
    stage.press("Enter")
    assert stage.result(entry)["decision"] == decision


def test_two_does_nothing_where_always_is_not_offered(stage):
    entry = show(stage, events.claude("PermissionRequest", "Bash", events.MIGRATION))
    stage.press("2", "Enter")
    assert entry.response is None


def test_always_and_the_mode_are_two_choices_that_each_name_all_that_they_grant(stage):
    entry = show(stage, events.claude_command() | {"permission_suggestions": [events.RULES, events.ACCEPT_EDITS]})
    assert stage.named("Always allow").accessibleDescription() == "alembic upgrade * and pytest *, in this project"
    mode = stage.named("Allow every edit")
    assert mode.accessibleDescription() == "Every file edit (mode acceptEdits), for this session"
    stage.press("4", "Enter")
    assert stage.result(entry) == {"decision": "mode", "grants": [build.mode("acceptEdits", "session")]}


def test_enter_on_another_card_never_sends_the_earlier_choice(stage):
    entry = show(stage)
    stage.press("1", "Down", "Down", "Enter")
    assert entry.response is None
    stage.press("Enter")
    assert stage.result(entry) == {"decision": "deny"}


def test_digits_in_a_reason_are_text_and_escape_does_not_lose_it(stage):
    entry = show(stage)
    stage.press("0")
    stage.type("step 1")
    stage.press("Esc")
    assert entry.response is None
    stage.press("Enter")
    assert stage.result(entry) == {"decision": "deny", "reason": "step 1"}


def test_escape_leaves_it_to_the_terminal_even_with_allow_chosen(stage):
    entry = show(stage)
    stage.press("1", "Esc")
    assert stage.result(entry) == {"status": "cancelled"}


def test_a_withdrawn_prompt_leaves_unless_words_were_typed(stage):
    entry = show(stage)
    stage.press("1")
    stage.withdraw(entry)
    assert stage.inbox.queue("main") == []
    entry = show(stage)
    stage.press("0")
    stage.type("wait")
    stage.press("Esc", "3")
    stage.withdraw(entry)
    assert stage.inbox.queue("main") == [entry]
    show(stage)
    assert (entry.draft.picked, entry.draft.reason) == ("explain", "wait")


LONG = "ls" + "\n" * 90 + "rm -r data"


@pytest.mark.parametrize(
    ("tool", "given"), [("Bash", {"command": LONG}), ("Write", {"file_path": "a", "content": LONG})]
)
def test_what_does_not_fit_says_so_until_its_end_is_in_view(stage, tool, given):
    def warnings():
        return [label.text() for label in stage.visible(Label) if label.text().startswith("There is more")]

    show(stage, events.claude("PermissionRequest", tool, given))
    assert warnings()
    stage.press(*["PgDown"] * 12)
    assert not warnings()


def test_in_a_short_window_nothing_is_granted_before_all_of_it_has_been_in_view(stage):
    rules = [build.rule("Bash", f"a-rather-long-script-{n} --with-a-flag *", "project") for n in range(20)]
    entry = ask(stage, build.command(build.Setting("/shop", grants=rules), "ls", {}))
    resize(stage, 420, 400)
    stage.press("2", "Enter")
    assert entry.response is None
    bar = stage.named("What this grants").verticalScrollBar()
    while bar.value() < bar.maximum():
        stage.press("Enter")
        assert entry.response is None
    stage.press("Enter")
    assert stage.result(entry)["grants"] == rules


def test_a_hosts_question_keeps_an_option_called_other_and_can_be_left_to_the_terminal(stage):
    event = events.claude("PermissionRequest", "AskUserQuestion", {"questions": [events.QUEUE]})
    entry = show(stage, event)
    stage.press("2", "Enter")
    assert stage.result(entry) == {"replies": [{"answers": ["Other"]}]}
    entry = show(stage, event)
    stage.press("Esc")
    assert stage.named("Answer in the terminal?")
    stage.press("Enter")
    assert stage.result(entry) == {"status": "cancelled"}


def test_a_question_that_takes_only_its_options_offers_no_other(stage):
    question = {"question": "Build?", "options": ["Yes", "No"], "onlyOptions": True}
    entry = stage.send("host-question", {"topic": "Plan", "questions": [question]})
    stage.press("End", "Down", "Enter", "Enter")
    assert stage.result(entry) == {"replies": [{"answers": ["No"]}]}


def test_the_reason_stays_in_view_when_the_prompt_is_withdrawn(stage):
    entry = show(stage)
    stage.type("0use make")
    stage.withdraw(entry)
    (editor,) = stage.visible(Editor)
    stage.qtbot.waitUntil(lambda: editor.visibleRegion().boundingRect().height() == editor.height())


@pytest.mark.parametrize(("files", "names_folder"), [("~/a\n/b", False), ("/a\nb", True), ("./~/a", True)])
def test_the_folder_is_shown_if_any_file_is_named_relative_to_it(stage, files, names_folder):
    stage.send("host-permission", {"topic": "Edit", "action": "edit", "subject": files, "folder": "~/shop"})
    assert ("in ~/shop" in [text.toPlainText() for text in stage.visible(Text)]) == names_folder


def test_a_reason_on_screen_is_sent_with_plain_deny(stage):
    entry = show(stage)
    stage.type("0use make")
    stage.press("Esc", "3", "Enter")
    assert stage.result(entry) == {"decision": "deny", "reason": "use make"}


def test_a_note_goes_with_allow_where_the_host_can_carry_it(stage):
    entry = show(stage)
    stage.type("1nthen stop")
    stage.press("Enter")
    assert stage.result(entry) == {"decision": "once", "reason": "then stop"}


def test_a_click_on_allow_does_not_silently_drop_a_note_that_the_host_cannot_carry(stage):
    entry = ask(stage, build.command(build.Setting("/shop"), "ls", {}))
    stage.type("0careful")
    click(stage, next(card for card in stage.visible(RulingCard) if card.accessibleName() == "Allow once"))
    assert entry.response is None
    assert "The note is sent only with Deny." in [label.text() for label in stage.visible(Label)]
    stage.press("Enter")
    assert stage.result(entry) == {"decision": "once"}


def test_e_edits_the_rule_and_its_duration(stage):
    entry = show(stage)
    stage.press("E", "Backspace")
    stage.type("head")
    stage.press("Tab", "Ctrl+A", "Backspace")
    click(stage, "Session")
    assert stage.named("What this grants").accessibleDescription() == "alembic upgrade head, for this session"
    stage.press("Enter")
    assert stage.result(entry)["grants"] == [build.rule("Bash", "alembic upgrade head", "session")]


@pytest.mark.parametrize(("name", "decision"), [("Allow once", "once"), ("Deny", "deny")])
def test_one_click_on_a_card_or_a_button_sends(stage, home, name, decision):
    for make in (lambda: show(stage), lambda: edit(stage, home)[1]):
        entry = make()
        click(stage, name)
        assert stage.result(entry) == {"decision": decision}


def test_a_wider_button_shows_what_it_grants_and_a_second_click_on_it_sends_nothing(stage, home):
    _, entry = edit(stage, home)
    click(stage, "Allow every edit…")
    click(stage, "Allow every edit…")
    assert entry.response is None
    assert stage.named("What this grants").accessibleDescription().startswith("Every file edit")
    click(stage, "Allow every edit")
    assert stage.result(entry)["decision"] == "always"


@pytest.mark.parametrize(("text_size", "width", "height"), [(200, 1161, 652), (100, 380, 420)])
def test_in_little_room_an_edit_shows_its_changed_line_and_every_choice(stage, home, text_size, width, height):
    paths.settings_file().parent.mkdir(parents=True, exist_ok=True)
    paths.settings_file().write_text(f"text_size = {text_size}\n")
    stage.preferences.reload()
    edit(stage, home)
    resize(stage, width, height)
    (view,) = stage.visible(DiffView)
    removed = view.in_view()[view.diff.kinds.index(Kind.REMOVED)]
    assert removed.top() >= 0
    assert removed.bottom() <= view.visibleRegion().boundingRect().height()
    for name in ("Allow once", "Allow every edit…", "Deny", "Say why not…"):
        button = stage.named(name)
        assert button.visibleRegion().boundingRect().size() == button.sizeHint()


def test_the_dangerous_word_is_highlighted_after_characters_that_are_spelled_out(stage):
    ask(stage, build.command(build.Setting("/shop"), "echo 😀\u200b --force; git push --force", {}))
    (marked,) = (one for text in stage.visible(Text) for one in text.extraSelections())
    assert (marked.cursor.selectedText(), marked.cursor.atEnd()) == ("--force", True)


@pytest.mark.parametrize("in_one_sync", [True, False])
def test_a_changed_file_takes_the_choice_back_and_keeps_the_note(stage, home, in_one_sync):
    asked, old = edit(stage, home, takes_note=True)
    stage.type("1nthen test")
    (home / "a.py").write_text("line_40 = 0\n")
    assert asked.has_changed()
    broker, payload = old.sender.broker, InteractionPayload(id="new", kind="host-permission", request=asked.arguments)
    if not in_one_sync:
        stage.inbox.sync(old.sender, Sync(broker=broker, want=(old.payload.id, "new"), new=(payload,)))
    stage.inbox.sync(old.sender, Sync(broker=broker, want=("new",), new=(payload,)))
    (new,) = stage.inbox.queue("main")
    stage.qtbot.waitUntil(lambda: stage.window.entry is new and stage.keys_are_live)
    stage.press("Enter")
    assert (new.response, new.draft.picked, new.draft.reason) == (None, None, "then test")
