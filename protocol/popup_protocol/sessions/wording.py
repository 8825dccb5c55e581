"""Builds the display text for a session's activity and an order's result, for the window, the phone and the CLI."""

from popup_protocol.language import Translate
from popup_protocol.sessions.orders import Reason, Receipt
from popup_protocol.sessions.report import Activity, Verb


def activity_words(activity: Activity, tr: Translate) -> str:
    patterns: dict[Verb, str] = {
        "thinking": tr("Thinking"),
        "running": "{subject}",
        "editing": tr("Editing {subject}"),
        "reading": tr("Reading {subject}"),
        "searching": tr("Searching for {subject}"),
        "fetching": tr("Fetching {subject}"),
        "using": tr("Using {subject}"),
        "delegating": tr("Subagent: {subject}"),
        "compacting": tr("Compacting its context"),
        "retrying": tr("Retrying: {subject}"),
        "background": tr("In the background: {subject}"),
        "lingering": tr("Turn ended. Still running: {subject}"),
        "asking": "{subject}",
        "answered": tr("Your answer is about to be sent"),
    }
    return patterns[activity.verb].format(subject=activity.subject).rstrip(":： ")


def reason_words(receipt: Receipt, tr: Translate) -> str:
    """Return the message that says why an order was refused, or warns that commands still run after a stop."""
    patterns: dict[Reason | None, str] = {
        None: "",
        "no-route": tr("This host takes messages only in its terminal."),
        "needs-terminal": tr("It was stopped in its terminal, and goes on only from there."),
        "ended": tr("The session has ended."),
        "not-shown": tr("No terminal shows this session any more."),
        "interrupted": tr("The turn was cut short before the agent read this."),
        "no-turn": tr("No turn is running."),
        "slash-command": tr("A message that begins with / can be sent only in the terminal."),
        "no-repository": tr("Its folder is not in a git repository."),
        "too-large": tr("It is too large."),
        "host": tr("The host refused: {detail}"),
        "file-gone": tr("An attached file could not be read."),
        "git": tr("git could not compare the files: {detail}"),
        "unreachable": tr("The agent could not be reached."),
        "unknown": tr(
            "The connection was lost before the host confirmed it. Look in its terminal before sending again."
        ),
        "commands-live-on": tr("A command that it started may still be running."),
    }
    return patterns[receipt.reason].format(detail=receipt.detail)
