import json

import pytest

from popup_broker.server.catalog import published_tools
from popup_protocol.tools import TOOLS
from popup_protocol.tools.tool import Failure

ASK, CONFIRM, NOTIFY = TOOLS["ask-user-question"], TOOLS["confirm-action"], TOOLS["notify-user"]
OPTIONS = [{"label": "Tea"}, {"label": "Coffee"}]
QUESTION = {"question": "Drink?", "options": OPTIONS}
CONFIRMATION = {"topic": "T", "title": "Ship?", "message": "Now."}


def asking(**question):
    return {"topic": "T", "questions": [QUESTION | question]}


@pytest.mark.parametrize(
    "variant",
    [
        {"topic": "T", "questions": json.dumps([QUESTION])},
        {"topic": "T", "questions": [json.dumps(QUESTION)]},
        {"topic": "T", "questions": QUESTION},
        {"topic": "T", **QUESTION},
        {"Topic": "T", "details": None, "timeout": 1, "questions": [QUESTION]},
        asking(options=["Tea", "Coffee"]),
        asking(options=json.dumps(["Tea", {"label": "Coffee"}])),
        asking(options=[{"text": "Tea"}, {"value": "Coffee"}]),
        asking(options=["Tea", "Other", "Coffee"]),
        asking(options=["Tea", "Coffee", "Other (please specify)"]),
        asking(options=["Tea", "Coffee", "其他"]),
        asking(header=None, multiSelect=None, type=None),
        asking(header="", multi_select="false", type="Choice", id="drink"),
    ],
)
def test_an_unambiguous_variant_is_the_clean_form(variant):
    assert ASK.parse(variant) == ASK.parse(asking())


@pytest.mark.parametrize("name", ["multiSelect", "multi_select", "multiple", "allow_multiple", "multiselect"])
def test_several_choices_can_be_asked_for_by_any_usual_name(name):
    assert ASK.parse(asking(**{name: True})).questions[0].multi_select


def test_an_option_that_only_begins_with_other_stays():
    assert len(ASK.parse(asking(options=["The API", "Other services"])).questions[0].options) == 2


def test_a_confirmation_takes_other_tools_names():
    variant = {"topic": "T", "title": "Ship?", "body": "Now.", "confirmText": "Go", "danger": "true"}
    assert CONFIRM.parse(variant) == CONFIRM.parse(CONFIRMATION | {"confirmLabel": "Go", "danger": True})


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        (ASK, {"questions": [QUESTION]}, "topic: is required"),
        (ASK, {"topic": "T", "questions": []}, "questions: is empty"),
        (ASK, {"topic": "T", "questions": "[{"}, "questions: is a string that is not valid JSON"),
        (ASK, {"topic": "T", "questions": [QUESTION, QUESTION | {"options": ["Tea"]}]}, "questions[1].options: needs"),
        (ASK, asking(options=["Tea", "Other"]), "questions[0].options: needs at least 2"),
        (ASK, asking(options=["Tea", " "]), "questions[0].options[1].label: is blank"),
        (ASK, asking(type="text"), "questions[0].options: a text question has no options"),
        (ASK, asking(multiSelect=True, multiple=False), "disagree"),
        (CONFIRM, CONFIRMATION | {"defaultButton": "maybe"}, "defaultButton: should be 'confirm' or 'cancel'"),
        (CONFIRM, CONFIRMATION | {"danger": "perhaps"}, "danger: should be true or false"),
        (CONFIRM, CONFIRMATION | {"details": "字" * 350_000}, "limited to 1 MiB"),
        (NOTIFY, {"topic": "T", "message": "M", "progress": 101}, "progress"),
    ],
)
def test_anything_else_fails_and_names_the_field(tool, arguments, named):
    with pytest.raises(Failure) as failure:
        tool.parse(arguments)
    assert named in str(failure.value)


def test_a_lone_surrogate_becomes_a_replacement_character():
    assert ASK.parse(asking(question="a\ud83d")).questions[0].question == "a\ufffd"


@pytest.mark.parametrize(
    ("label", "name", "recommended"),
    [("Tea (Recommended)", "Tea", True), ("茶（推荐）", "茶", True), ("(Recommended)", "(Recommended)", False)],
)
def test_recommended_is_a_badge(label, name, recommended):
    option = ASK.parse(asking(options=[label, "Coffee"])).questions[0].options[0]
    assert (option.label, option.name, option.recommended) == (label, name, recommended)


def test_published_schemas_are_flat_and_small():
    tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in published_tools()]
    text = json.dumps(tools)
    assert [tool["name"] for tool in tools] == ["ask-user-question", "confirm-action", "notify-user", "wait-for-answer"]
    assert not [word for word in ('"$ref"', '"anyOf"', '"const"', '"null"') if word in text]
    assert text.count('"type": "array"') == text.count('"items"')
    assert len(text.encode()) < 8000
    assert max(len(tool["description"].encode()) for tool in tools) < 2000
