import pytest
from PySide6.QtGui import QAccessible, QInputMethodEvent
from PySide6.QtWidgets import QApplication

from popup_gui.dialogs.cards import Card
from popup_gui.widgets.shortcut_bar import ShortcutBar
from tests.harness.stage import DRINK, FOOD

TEXT = {"question": "Name?", "type": "text"}
EXTRA = "Anything else the agent should know?"


@pytest.mark.parametrize(
    ("questions", "keys", "answers"),
    [
        ([DRINK], "2 Enter", ["Coffee"]),
        ([DRINK], "Enter Enter", ["Tea"]),
        ([DRINK], "Down Down Down Up Enter Enter", ["Water"]),
        ([DRINK], "Down Space Up Ctrl+Enter", ["Coffee"]),
        ([DRINK], "0 A Shift+Enter B Enter Enter", ["a\nb"]),
        ([DRINK], "End Enter 1 N Enter Enter", ["1n"]),
        ([DRINK], "0 A Up 1 Enter", ["Tea"]),
        ([DRINK], "0 A Shift+Enter Up 1 Enter Enter", ["1a\n"]),
        ([DRINK], "1 Alt+Left 3 Enter", ["Water"]),
        ([DRINK], "1 Up Space 2 Enter", ["Coffee"]),
        ([DRINK], "2 Up Enter", ["Coffee"]),
        ([FOOD], "1 Enter Up Space 2 Enter Enter", ["Rice, Soup"]),
        ([FOOD], "2 1 Enter Enter", ["Rice, Soup"]),
        ([FOOD], "1 2 1 0 X Enter Enter", ["Soup, x"]),
        ([FOOD], "Space Down Space Space Enter Enter", ["Rice"]),
        ([DRINK, FOOD], "Right 2 Left 1 Right Enter", ["Tea", "Soup"]),
        ([TEXT, DRINK], "A Space 1 Alt+Right 2 Enter", ["a 1", "Coffee"]),
        ([DRINK], "Space Tab Tab Enter Enter", ["Tea"]),
    ],
)
def test_keys_give_their_answer(stage, questions, keys, answers):
    entry = stage.ask(*questions)
    stage.take_up()
    stage.press(*keys.split())
    assert stage.result(entry) == {
        "answers": [f"{q['question']} → {a}" for q, a in zip(questions, answers, strict=True)]
    }
    assert not stage.window.isVisible()


def test_the_mouse_alone_does_it_all(stage):
    entry = stage.ask(DRINK | {"header": "First"}, FOOD)
    for name in ("Tea", "Next", "Soup", "Rice", "Rice", "First", "Water", "Submit", "Food?", "Next"):
        stage.click(name if name != "Submit" else next(w for w in stage.visible() if w.accessibleName() == name))
    stage.click("Submit")
    assert stage.result(entry) == {"answers": ["Drink? → Water", "Food? → Soup"]}


def test_submitting_too_early_goes_to_the_first_unanswered_question(stage):
    entry = stage.ask(DRINK, FOOD, DRINK)
    stage.press("1", "Right", "Right")
    assert stage.focus == "Anything else the agent should know?"
    stage.press("Enter")
    assert (entry.response, entry.draft.step, stage.focus) == (None, 1, "Rice")


@pytest.mark.parametrize("closing_key", ["Enter", "Esc"])
def test_a_note_changes_no_choice_and_its_keys_only_close_it(stage, closing_key):
    entry = stage.ask()
    stage.press("Down", "Space", "N")
    stage.type("1 cup")
    stage.press(closing_key)
    assert (entry.draft.step, entry.draft.cancelling, stage.focus) == (0, False, "Coffee")
    stage.press("Enter")
    stage.type("thanks")
    stage.press("Enter")
    assert stage.result(entry) == {"answers": ["Drink? → Coffee"], "extraInfo": "thanks", "notes": ["Drink? → 1 cup"]}


def test_the_cancel_sheet_goes_back_without_loss_or_cancels_with_its_reason(stage):
    entry = stage.ask()
    stage.press("0", "A", "Esc")
    stage.type("no")
    stage.press("Esc", "B")
    assert (entry.response, entry.draft.reply(0).text) == (None, "ab")
    stage.press("Esc", "T", "Enter")
    assert stage.result(entry) == {"status": "cancelled", "cancelReason": "not"}


def test_holding_enter_down_submits_nothing(stage):
    entry = stage.ask()
    stage.press("Enter")
    stage.press("Enter", "Enter", "Ctrl+Enter", repeat=True)
    assert (entry.response, entry.draft.extra_info) == (None, "")


def test_while_an_input_method_composes_its_keys_do_nothing_else(stage):
    entry = stage.ask(TEXT)
    editor = stage.window.focusWidget()
    QApplication.sendEvent(editor, QInputMethodEvent("ni hao", []))
    stage.press("Enter", "Esc", "Ctrl+Enter")
    assert (entry.draft.step, entry.draft.cancelling) == (0, False)
    committed = QInputMethodEvent()
    committed.setCommitString("你\xa0好")
    QApplication.sendEvent(editor, committed)
    stage.press("Ctrl+Enter")
    assert stage.result(entry) == {"answers": ["Name? → 你\xa0好"]}


def test_thousands_of_options_are_all_reachable_and_few_are_built(stage):
    entry = stage.ask({"question": "Q", "options": [f"o{number}" for number in range(3000)]})
    stage.press("End", "Up")
    last = stage.named("o2999")
    assert last.visibleRegion().boundingRect() == last.rect()
    assert len(stage.window.findChildren(Card)) < 30
    stage.press("Enter", "Enter")
    assert stage.result(entry) == {"answers": ["Q → o2999"]}


def test_a_screen_reader_can_tick_an_option(stage):
    entry = stage.ask(FOOD)
    stage.named("Soup").toggle()
    assert entry.draft.reply(0).chosen == (1,)
    assert [card.accessibleName() for card in stage.visible(Card) if card.isChecked()] == ["Soup"]
    assert QAccessible.queryAccessibleInterface(stage.named("Soup")).role() == QAccessible.Role.CheckBox


def test_the_shortcut_bar_shows_the_keys_that_work_now(stage):
    stage.ask()
    (bar,) = stage.visible(ShortcutBar)
    assert "1–3 choose" in bar.text()
    stage.press("1")
    assert bar.text().startswith("Enter submit")
    assert "choose" not in bar.text()


def test_a_quick_reply_is_inserted_as_text(stage):
    stage.preferences.change(quick_replies=("R&D <b>first</b>", "Later"))
    entry = stage.ask(TEXT)
    stage.press("Ctrl+R")
    menu = QApplication.activePopupWidget()
    assert menu.activeAction().text() == "R&&D <b>first</b>"
    stage.press("Enter")
    assert (entry.draft.step, entry.draft.reply(0).text) == (0, "R&D <b>first</b>")


@pytest.mark.parametrize("first", ["N X", "Right"])
def test_enter_never_sends_an_option_that_was_passed_over(stage, first):
    entry = stage.ask()
    stage.press(*first.split(), *["Enter"] * 8)
    assert (entry.response, entry.draft.reply(0).chosen) == (None, ())


@pytest.mark.parametrize(
    ("keys", "answer"), [("N X Enter 2", "Coffee"), ("N X Enter Up Enter", "Tea"), ("Down N X Enter Enter", "Coffee")]
)
def test_an_option_that_was_pointed_at_goes_with_its_note(stage, keys, answer):
    entry = stage.ask()
    stage.press(*keys.split(), "Enter")
    assert stage.result(entry) == {"answers": [f"Drink? → {answer}"], "notes": ["Drink? → x"]}


def test_a_lone_question_keeps_its_options_and_its_extra_field_on_one_page(stage):
    entry = stage.ask()
    names = {widget.accessibleName() for widget in stage.visible()}
    assert ({"Tea", EXTRA, "Cancel", "Submit"} <= names, names & {"Progress", "Steps", "Next"}) == (True, set())
    stage.press("2")
    assert (stage.focus, stage.named("Coffee").isChecked()) == (EXTRA, True)
    stage.type("hot")
    stage.click("Water")
    assert (stage.focus, stage.named("Coffee").isChecked()) == (EXTRA, False)
    stage.click("Submit")
    assert stage.result(entry) == {"answers": ["Drink? → Water"], "extraInfo": "hot"}


def test_a_lone_questions_extra_field_can_be_filled_first(stage):
    entry = stage.ask()
    stage.click(EXTRA)
    stage.press("1", "Enter")
    assert (entry.response, stage.focus) == (None, "Tea")
    stage.press("3", "Enter")
    assert stage.result(entry) == {"answers": ["Drink? → Water"], "extraInfo": "1"}
