"""Builds requests from a host's questions and plans, and formats the user's answers as text for the model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from popup_broker.hosts.common.events import Event, Result, text_of
from popup_broker.permissions import build
from popup_protocol.text.visible import one_line

PERMISSION = "host-permission"
QUESTION = "host-question"
PLAN = "request-review"

DENIED = "The user denied this. Do not try it another way; ask them what to do instead."


def without(arguments: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in names}


def command(setting: build.Setting, given: Event, workdir_field: str = "") -> build.Asked:
    """Build the permission for a shell tool's call from its `command`, `description` and working folder."""
    purpose, workdir = text_of(given, "description"), text_of(given, workdir_field) if workdir_field else ""
    shown = ["command", *(["description"] if purpose else []), *([workdir_field] if workdir else [])]
    return build.command(setting, given["command"], without(given, *shown), purpose, workdir)


def questionnaire(questions: Sequence[Event], multiple: str) -> dict[str, Any]:
    """Build the request for a host's questions. `multiple` is the host's name for the multi-select flag."""
    asked = [
        {
            "question": question["question"],
            "header": question.get("header"),
            "type": "choice" if question.get("options") else "text",
            "options": [_option(option) for option in question.get("options") or ()],
            "multiSelect": bool(question.get(multiple)),
        }
        for question in questions
    ]
    headers = " · ".join(filter(None, (text_of(question, "header").strip() for question in questions)))
    return {"topic": one_line(headers or questions[0]["question"], 120), "questions": asked}


def plan(text: str, modes: Sequence[str] = ()) -> dict[str, Any]:
    """Build a plan's review request. `modes` are the permission modes offered on approval, the default first."""
    heading = next((line for line in text.splitlines() if line.strip()), "")
    topic = one_line(heading.strip().lstrip("#"), 120) or "Plan"
    return {"topic": topic, "content": text, "format": "markdown", "nextModes": modes}


def note_with_yes(note: str) -> str:
    return f"The user allowed this call, and added: {note}"


def remarks(result: Result) -> list[str]:
    """Return the user's overall note and attachment paths from a questionnaire or review, as lines of text."""
    files = [f"Attached file: {path}" for path in result.get("attachments", ())]
    return [*filter(None, [result.get("extraInfo")]), *files]


def plan_feedback(result: Result) -> str:
    return _paragraphs([*map(_comment, result.get("comments", ())), *remarks(result)])


def plan_refusal(result: Result) -> str:
    return _paragraphs(["The user did not approve the plan, and asks for changes.", plan_feedback(result)])


def _option(option: Event) -> dict[str, Any]:
    return {name: option.get(name) for name in ("label", "description", "preview")}


def _comment(comment: Mapping[str, Any]) -> str:
    lines = f"lines {comment['line']}-{comment['endLine']}" if "endLine" in comment else f"line {comment['line']}"
    quote = "".join(f"> {line}\n" for line in comment.get("quote", "").splitlines())
    return f"On {lines}:\n{quote}{comment['text']}"


def _paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))
