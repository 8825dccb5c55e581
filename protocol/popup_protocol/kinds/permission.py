"""host-permission: a host's own "Allow this?" prompt, which a hook forwards to the window."""

import re
from typing import TYPE_CHECKING

from popup_protocol.kinds.permission_request import Argument, Choice, FileChange, Permission, Ruling
from popup_protocol.kinds.permission_shell import commands_in
from popup_protocol.kinds.tool import Result, UiTool, present
from popup_protocol.language import Translate
from popup_protocol.privacy import mask, mask_data
from popup_protocol.storage.history import Outcome, Said, Syntax, Word
from popup_protocol.text.visible import labelled

if TYPE_CHECKING:
    from popup_protocol.kinds.view import View

KIND = "host-permission"

WORDS: dict[Choice, Word] = {
    "once": "allowed once",
    "always": "always allowed",
    "mode": "always allowed",
    "deny": "denied",
}
_MOST_HISTORY_CHARACTERS = 20_000
_MOST_KEPT_ARGUMENT_CHARACTERS = 200
# Matches the names of tool arguments that usually hold a file's content.
_CONTENT_NAME = re.compile(r"(?i)content|text|string|source|patch|diff|edits|data|code")


class HostPermission(UiTool[Permission, Ruling]):
    kind = KIND
    request_model = Permission
    response_model = Ruling
    asks_consent = True
    is_published = False

    def answered(self, request: Permission, value: Ruling) -> Result:
        grants = [grant.plain() for grant in request.granted(value)]
        return present(decision=value.decision, reason=value.reason, grants=grants)

    def check(self, request: Permission, value: Ruling) -> None:
        if value.decision not in request.choices:
            raise ValueError(f"{value.decision} was not offered")
        if value.reason.strip() and value.decision != "deny" and not request.takes_note:
            raise ValueError("this host takes a note only with a refusal")
        request.granted(value)

    def outcome(self, value: Ruling) -> Outcome:
        return "declined" if value.decision == "deny" else "confirmed"

    def view(self, request: Permission, tr: Translate) -> "View":
        from popup_protocol.kinds import permission_view

        return permission_view.view(request, tr)

    def typed(self, request: Permission, value: Ruling) -> list[str]:
        return [value.reason]

    def describe(self, request: Permission) -> tuple[str, Syntax]:
        """Describe the call for the history: paths, line counts and the masked command, but never file contents."""
        subject = "\n".join(map(_file_line, request.files)) or request.subject
        if request.action == "command":
            subject = _without_heredocs(subject)
        whole = "\n\n".join(filter(None, (subject, "\n".join(map(_argument_line, request.arguments)))))
        # Mask before truncating to the final length, because a credential that is cut in two is not recognised.
        text = mask(whole[: 4 * _MOST_HISTORY_CHARACTERS])
        if (rest := len(whole) - _MOST_HISTORY_CHARACTERS) > 0:
            text = f"{text[:_MOST_HISTORY_CHARACTERS]}… ({rest:,} more characters are not kept)"
        return text, "code"

    def describe_answer(self, request: Permission, value: Ruling) -> list[Said]:
        grants = (Said(text=grant.label) for grant in request.granted(value))
        return [Said(word=WORDS[value.decision]), *grants, Said(text=value.reason)]


def _file_line(file: FileChange) -> str:
    name = f"{file.source} → {file.path}" if file.source else file.path
    return f"{name} ({file.effect.replace('_', ' ')}, +{file.added} −{file.removed})"


def _argument_line(argument: Argument) -> str:
    name, value = argument.name, argument.value
    if len(value) > _MOST_KEPT_ARGUMENT_CHARACTERS or "\n" in value or _CONTENT_NAME.search(name):
        return labelled(name, f"({len(value):,} characters)")
    return labelled(name, mask_data({name: value})[name])


def _without_heredocs(command: str) -> str:
    """Replace each here-document in the command with its line count, because it often holds a file's content."""
    commands, _ = commands_in(command, 0, len(command), _MOST_HISTORY_CHARACTERS)
    pieces: list[str] = []
    position = 0
    for start, end, _ in sorted(heredoc for one in commands for heredoc in one.heredocs):
        if start < end:
            lines = command.count("\n", start, end) + 1
            pieces += command[position:start], f"({lines:,} lines)"
            position = end
    return "".join([*pieces, command[position:]])


TOOL = HostPermission()
