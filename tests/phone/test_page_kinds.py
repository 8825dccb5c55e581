"""Everything that the page can show and send, in Chromium."""

import io
import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from scripts.answer_scenes import mock_up
from scripts.bench_review import long_diff
from scripts.phone_scene import screens
from scripts.review_scene import DIFF, PLAN
from tests.harness import host_events as events
from tests.harness.browser import Handset, chromium, finish_turn_with_changes
from tests.harness.links import ToyHost
from tests.harness.phone import Served
from tests.harness.waiting import until

# Whatever sticks out of the screen, and every control that is smaller than a fingertip.
MISFITS = """() => [...document.querySelectorAll("body *")].filter((one) => {
    const box = one.getBoundingClientRect();
    if (!one.checkVisibility({ visibilityProperty: true }) || one.closest(".wide, .chips, .unseen")) return false;
    const isControl = one.matches("button, label, textarea, summary, a[class]");
    return box.right > innerWidth + 1 || box.left < -1 || (isControl && box.height < 43.5);
}).map((one) => one.outerHTML.slice(0, 120))"""


@pytest.mark.parametrize(("language", "theme", "size"), [("en", "light", (320, 568)), ("zh", "dark", (1366, 768))])
def test_every_screen_fits(headless, language, theme, size):
    served = Served(headless)
    with chromium() as browser:
        phone = Handset(browser, served, size, theme, language)
        misfits = {name: phone.page.evaluate(MISFITS) for name in screens(phone, language)}
        assert ({name: found for name, found in misfits.items() if found}, phone.faults) == ({}, [])


def test_every_type_of_question_with_a_note_and_a_photo(headless, phone):
    picture = {"label": "Split", "image": mock_up(headless.project, "Split")}
    call = headless.agent(sdk=False).ask(
        "Setup",
        {"question": "Layout?", "options": [picture, "Plain"], "default": "Plain"},
        {"question": "Checks?", "options": ["Lint", "Types", "Tests"], "multiSelect": True},
        {"question": "Workers?", "type": "number", "min": 1, "max": 2000},
        {"question": "Folder?", "type": "path", "default": "src"},
        {"question": "Name?", "type": "text", "optional": True},
    )
    page = phone.page
    phone.open("Setup")
    assert page.locator("input:checked").count() == 0
    phone.role("button", "Enlarge Split").tap()
    assert page.locator("dialog img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 900
    phone.role("button", "Close").tap()
    phone.choose("Split")
    phone.role("button", "Add a note").first.tap()
    page.keyboard.type("For now.")
    phone.choose("Tests", "checkbox")
    phone.choose("Lint", "checkbox")
    phone.role("group", "Checks?").get_by_role("textbox").fill("Fuzz")
    for typed, fault in ("1,234", "two ways"), ("2001", "at most 2000"), ("x", "not a number"):
        phone.type("Workers?", typed)
        phone.sees(fault)
        expect(phone.sender).to_be_disabled()
    phone.type("Workers?", "０４0。50")
    phone.sees("The answer will be 40.5")

    photo = io.BytesIO()
    Image.effect_noise((4000, 3000), 60).save(photo, "JPEG", quality=95)
    files = [
        {"name": "IMG_1.jpeg", "mimeType": "image/jpeg", "buffer": photo.getvalue()},
        {"name": "dump.bin", "mimeType": "application/octet-stream", "buffer": bytes(6 << 20)},
    ]
    page.locator("input[type=file]").set_input_files(files)
    phone.sees("dump.bin was not attached: all files may be at most 5 MiB.")
    page.reload()
    phone.sees("IMG_1.jpg")
    phone.send()
    result = call.result()
    answers = [
        "Layout? → Split",
        "Checks? → Lint, Tests, Fuzz",
        "Workers? → 40.5",
        "Folder? → src",
        "Name? → (skipped)",
    ]
    assert (result["answers"], result["notes"]) == (answers, ["Layout? → For now."])
    with Image.open(result["attachments"][0]) as sent:
        assert sent.size == (2048, 1536)


def test_a_secret_stays_at_the_desk_and_cancelling_carries_words(headless, phone):
    agent = headless.agent(sdk=False)
    agent.ask("Token", {"question": "Your token?", "type": "secret"})
    call = agent.ask("Storage")
    phone.open("Token")
    phone.sees("A secret can be typed only at the desk.")
    assert phone.page.locator("main :is(input, textarea, .send)").count() == 0
    phone.back()
    phone.open("Storage")
    phone.role("button", "Cancel").tap()
    phone.type("Tell the agent why, if you like.", "Ask Mia.")
    phone.send()
    assert "Ask Mia." in json.dumps(call.whole())


def test_a_danger_is_marked_and_deny_carries_words(headless, phone):
    given = {"command": "git push --force origin main", "description": "Push"}
    hook = events.start_hook(headless, "claude-code", events.claude("PermissionRequest", "Bash", given))
    phone.open("Push")
    expect(phone.page.locator("mark")).to_contain_text("--force")
    expect(phone.page.locator("pre [class^=ink]").first).to_have_text("git")
    assert phone.page.locator("pre").text_content() == given["command"]
    phone.choose("Deny")
    phone.type("Note for the agent", "Open a pull request.")
    phone.send()
    decision = events.decision_of(hook)
    assert decision["behavior"] == "deny"
    assert "Open a pull request." in decision["message"]


def test_a_long_diff_is_whole_and_takes_a_comment_on_its_last_lines(headless, phone):
    content = long_diff() + "diff --git a/z.py b/z.py\n--- a/z.py\n+++ b/z.py\n@@ -0,0 +1,2 @@\n+first()\n+last()\n"
    call = headless.agent(sdk=False).call("request-review", {"topic": "Long", "content": content})
    phone.open("Long")
    until(lambda: phone.page.locator(".diff").text_content().count("retries=3") == 4900, "every line")
    phone.role("button", "101 files").tap()
    phone.page.get_by_role("button", name="z.py +2").tap()
    expect(phone.page.get_by_text("last()")).to_be_in_viewport()
    phone.page.get_by_text("last()").tap()
    phone.page.keyboard.type("Swap these.")
    phone.role("button", "Include the line above").tap()
    phone.choose("Request changes")
    phone.send()
    place = {"file": "z.py", "line": 1, "endLine": 2, "quote": "first()\nlast()"}
    assert call.result()["comments"] == [place | {"text": "Swap these."}]


def test_a_plan_takes_comments_on_its_blocks(headless, phone):
    call = headless.agent(sdk=False).call("request-review", {"topic": "Plan", "content": PLAN})
    phone.open("Plan")
    phone.page.get_by_text("Retry three times").tap()
    phone.page.keyboard.type("Twice.")
    phone.choose("Approve")
    phone.send()
    assert [(one["line"], one["text"]) for one in call.result()["comments"]] == [(8, "Twice.")]


def test_skip_shows_only_once_there_is_a_choice_to_take_back(headless, phone):
    headless.agent(sdk=False).ask("Lunch", {"question": "Soup?", "options": ["Yes", "No"], "optional": True})
    phone.open("Lunch")
    expect(phone.role("button", "Skip")).to_be_hidden()
    phone.choose("Yes")
    phone.role("button", "Skip").tap()
    expect(phone.role("radio", "Yes")).not_to_be_checked()


def test_a_second_review_opens_on_what_changed(headless, phone):
    agent = headless.agent(sdk=False)
    for content, line, text in (DIFF, "TIMEOUT = 30", "Less."), (DIFF.replace("= 30", "= 20"), "TIMEOUT = 20", "Good."):
        call = agent.call("request-review", {"topic": "Retries", "content": content})
        phone.open("Retries")
        if text == "Good.":
            phone.sees("Only what changed since your last review is shown.")
            phone.sees("Lines changed · Your earlier comment · payments/charge.py:14")
            phone.sees("Less.")
        phone.page.locator(".line", has_text=line).tap()
        phone.page.keyboard.type(text)
        phone.choose("Request changes")
        phone.send()
        assert call.result()["comments"] == [{"file": "payments/charge.py", "line": 14, "quote": line, "text": text}]
        phone.sees("The agent has it.")


def test_a_refused_reply_comes_back_and_a_turn_can_be_stopped(headless, phone):
    host = ToyHost(headless)
    finish_turn_with_changes(headless, host, "Charges", "Retry charges.", "Done.")
    phone.open("Charges")
    phone.sees("Retry charges.")
    phone.type("Reply", "Go on.")
    phone.send()
    order = host.next_order()
    expect(phone.role("textbox", "Reply")).to_have_value("")
    host.settle(order, "refused", "host", "busy")
    phone.sees("The host refused: busy")
    expect(phone.role("textbox", "Reply")).to_have_value("Go on.")

    host.do("s", "begin_turn", "Refunds too.")
    phone.role("button", "Stop").tap()
    phone.send()
    order = host.next_order()
    assert order["stop"]
    host.settle(order, "done")
    phone.sees("The turn was stopped.")
    host.do("s", "end_turn", "stopped")
    host.do("s", "begin_turn", "Only the tests.")
    expect(phone.page.get_by_text("The turn was stopped.")).to_be_hidden()


def test_an_agents_screen_offers_replies_names_its_neighbour_and_leads_to_its_request(headless, phone):
    host, page = ToyHost(headless), phone.page
    finish_turn_with_changes(headless, host, "Charges", "Retry charges.", "Done.")
    host.do("other", "begin_turn", "Tidy imports")
    phone.sees("Your turn: 1")
    expect(page.locator("nav .unread")).to_have_count(1)
    phone.open("Charges")
    expect(page.locator("nav .unread")).to_have_count(0)
    phone.role("button", "Run the tests").tap()
    expect(phone.role("textbox", "Reply")).to_have_value("Run the tests")

    page.set_viewport_size({"width": 390, "height": 480})
    page.get_by_role("link", name="Review the changes").tap()
    phone.sees("Also in this folder: Tidy imports")
    page.get_by_text("timeout=TIMEOUT").tap()
    expect(phone.role("button", "Cancel")).to_be_in_viewport(ratio=0.9)
    phone.back()

    agent = headless.agent(sdk=False, name="codex-mcp-client").ready()
    arguments = {"topic": "Release", "title": "Deploy?", "message": "Ships v2."}
    agent.request("tools/call", {"name": "confirm-action", "arguments": arguments, "_meta": {"threadId": "s"}})
    expect(page.locator("main header")).to_contain_text("Needs you")
    page.get_by_role("link", name="Answer its request").tap()
    phone.sees("Ships v2.")
    expect(page.locator("main header")).to_contain_text("Charges")

    host.do("s", "begin_turn", "Release it.")
    page.get_by_role("link", name="See or stop the agent").tap()
    page.reload()
    phone.role("button", "Stop").tap()
    phone.send()
    assert host.next_order()["stop"]
    changes = page.get_by_role("link", name="Review the changes")
    expect(changes).to_be_visible()
    host.do("s", "close")
    expect(changes).to_be_hidden()


def test_comments_on_changes_that_have_moved_on_go_into_the_reply(headless, phone):
    finish_turn_with_changes(headless, ToyHost(headless), "Charges", "Retry charges.", "Done.")
    phone.open("Charges")
    phone.page.get_by_role("link", name="Review the changes").tap()
    phone.page.get_by_text("TIMEOUT = 30").tap()
    phone.page.keyboard.type("Make it 20.")
    (headless.project / "charge.py").write_text("import os\nTIMEOUT = 30\n")
    phone.page.reload()
    expect(phone.role("textbox", "Reply")).to_have_value("charge.py:1\n> TIMEOUT = 30\nMake it 20.")
