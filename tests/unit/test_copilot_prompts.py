"""Copilot CLI's permissions and questions, in the shapes that its SDK gives to the extension."""

import pytest

from popup_broker.hosts.copilot.events import read
from popup_protocol.kinds import TOOLS

COMMAND = {
    "kind": "commands",
    "fullCommandText": "git push",
    "intention": "Publish",
    "commandIdentifiers": ["git push"],
}


def prompt_for(folder, prompt, **request):
    return shown_for(folder, promptRequest=prompt, permissionRequest=request)


def shown_for(folder, **data):
    shown = read({"type": "popup.asked", "sessionId": "s", "cwd": str(folder), "data": data | {"requestId": "r"}}).shows
    TOOLS[shown.kind].parse(shown.arguments)
    return shown


def test_a_command_can_be_allowed_denied_or_always_allowed_where_copilot_offers_that(tmp_path):
    assert prompt_for(tmp_path, COMMAND).arguments["grants"] == []
    shown = prompt_for(tmp_path, COMMAND | {"canOfferSessionApproval": True, "requestSandboxBypass": False})
    assert ([grant["name"] for grant in shown.arguments["grants"]], shown.arguments["arguments"]) == (
        ["git push *"],
        [],
    )
    assert shown.reply({"decision": "once"}) == {"kind": "approve-once"}
    assert shown.reply({"decision": "deny", "reason": "Later"}) == {"kind": "reject", "feedback": "Later"}
    assert shown.reply({"decision": "always"})["approval"] == {"kind": "commands", "commandIdentifiers": ["git push"]}


def test_a_plan_is_approved_without_autopilot_or_sent_back(tmp_path):
    actions = {"actions": ["autopilot", "interactive"], "recommendedAction": "autopilot"}
    shown = shown_for(tmp_path, planContent="# Charts\n\n1. Draw.", summary="Draw", **actions)
    approval = {"approved": True, "selectedAction": "interactive", "autoApproveEdits": False, "message": "Hurry"}
    assert (shown.arguments["topic"], shown.reply({"decision": "approved", "extraInfo": "Hurry"})) == (
        "Charts",
        approval,
    )
    refusal = shown.reply({"decision": "changes_requested", "extraInfo": "Test first"})
    assert not refusal["approved"] and "Test first" in refusal["feedback"]


@pytest.mark.parametrize(("intention", "effect"), [("Edit file", "changed"), ("Create file", "replaced")])
def test_an_edit_is_compared_with_the_file(tmp_path, intention, effect):
    (tmp_path / "a.py").write_text("x = 1\n")
    prompt = {"kind": "write", "intention": intention, "fileName": "a.py", "diff": "", "newFileContents": "x = 2\n"}
    shown = prompt_for(tmp_path, prompt)
    assert shown.arguments["files"][0]["effect"] == effect
    assert shown.arguments["diff"].endswith("-x = 1\n+x = 2\n")


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        (COMMAND | {"requestSandboxBypass": True}, "requestSandboxBypass"),
        ({"kind": "path", "accessKind": "shell", "paths": ["/srv"]}, "rm /srv/x"),
        ({"kind": "url", "url": "https://example.org"}, "rm /srv/x"),
        ({"kind": "mcp", "serverName": "db", "toolName": "db-drop", "args": {"table": "orders"}}, "orders"),
        ({"kind": "write", "fileName": "a", "newFileContents": "", "fileEdits": [{"before": {"path": "old"}}]}, "old"),
        ({"kind": "memory", "fact": "Use tabs"}, "Use tabs"),
    ],
)
def test_nothing_that_a_yes_would_allow_is_left_out(tmp_path, prompt, words):
    assert words in str(prompt_for(tmp_path, prompt, fullCommandText="rm /srv/x").arguments["arguments"])


def test_each_field_of_a_form_is_a_question_and_gets_a_value_of_its_type(tmp_path):
    fields = {
        "db": {"type": "string", "oneOf": [{"const": "pg", "title": "PostgreSQL"}]},
        "extras": {"type": "array", "items": {"type": "string", "enum": ["Backups", "Metrics"]}},
        "public": {"type": "boolean"},
        "size": {"type": "integer", "minimum": 1},
        "name": {"type": "string"},
    }
    shown = shown_for(tmp_path, message="Set it up", requestedSchema={"properties": fields})
    given = ["PostgreSQL"], ["Backups", "Logs"], ["No"], ["3"], ["shop"]
    assert shown.reply({"replies": [{"answers": answers} for answers in given], "extraInfo": "Hurry"}) == {
        "action": "accept",
        "content": {"db": "pg", "extras": ["Backups", "Logs"], "public": False, "size": 3, "name": "shop"},
        "message": "Hurry",
    }


def test_a_hooks_own_event_is_no_prompt():
    assert read({"sessionId": "s", "notification_type": "permission_prompt"}) is None
