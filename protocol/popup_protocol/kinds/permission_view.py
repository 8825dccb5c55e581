"""Builds the translated text and warnings of a permission request, so that renderers only have to draw them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from popup_protocol.kinds import permission_dangers
from popup_protocol.kinds.permission_dangers import SHELL_TOOLS
from popup_protocol.kinds.permission_request import FileChange, Grant, Permission, Scope
from popup_protocol.kinds.view import Changes, Choice, Input, Part, Pieces, Prose, Tone, View
from popup_protocol.language import Translate
from popup_protocol.text.visible import visible

# A (text, is_code) pair. Paths and permission rules are styled as code.
Piece = tuple[str, bool]

# If the file names total more characters than this, they are listed below the heading instead of in it.
_MOST_HEADING_CHARACTERS = 90
# A here-document with at least this many lines is shown in a block of its own.
_LONG_HEREDOC_LINES = 6
# A command with more long here-documents than this is shown as a single block.
_MOST_HEREDOCS_APART = 3
_LONG_COMMAND_CHARACTERS = 400
# The longest title that always fits in the window's top bar. A longer one is repeated in the dialog.
_MOST_WHOLE_TOPIC_CHARACTERS = 36
_MCP_TOOL = re.compile(r"\Amcp__(.+?)__(.+)\Z")


class Heading(NamedTuple):
    pieces: list[Piece]
    # The numbers of lines added and removed, summed over all files.
    added: int = 0
    removed: int = 0

    @property
    def text(self) -> str:
        counts = [f"{sign}{count}" for sign, count in (("+", self.added), ("−", self.removed)) if count]
        return Pieces.of([*self.pieces, *((f" {count}", False) for count in counts)])


def view(request: Permission, tr: Translate) -> View:
    decision = Input("one", ("decision",), tr("Decision"), required=True, choices=choices(request, tr))
    only_with = None if request.takes_note else "deny"
    note = Input("text", ("reason",), tr("Note for the agent"), how=note_rule(request, tr), only_with=only_with)
    return View(
        tr("Permission"),
        heading(request, tr).text,
        parts(request, tr),
        (decision, note),
        cancel=tr("Answer in the terminal"),
    )


def heading(request: Permission, tr: Translate) -> Heading:
    files = request.files
    if not files:
        return Heading(_question(request, tr))
    pieces = _file_heading(files, tr)
    if not pieces:
        several = [(tr("Change {count} files").format(count=len(files)), False)]
        pieces = several if len(files) > 1 else _question(request, tr)
    return Heading(pieces, sum(file.added for file in files), sum(file.removed for file in files))


def parts(request: Permission, tr: Translate) -> tuple[Part, ...]:
    """Return the content below the heading, starting with warnings about replaced, deleted or outside files."""
    found: list[Part] = []
    # Put the most severe warnings first, and merge the warnings of each tone into one part.
    for tone, warnings in groupby(sorted(_warnings(request, tr), key=lambda one: one[0]), key=lambda one: one[0]):
        found.append(Prose("\n".join(dict.fromkeys(text for _, text in warnings)), tone=tone))
    # Show the purpose and the folder as separate parts, so that text written by the model cannot fake the folder.
    found += [Prose(text, tone="quiet") for text in _circumstances(request, tr) if text]
    if request.action == "command":
        found += _command(request.subject, tr)
    elif request.files:
        if not _file_heading(request.files, tr):
            found.append(Prose("\n".join(Pieces.of(_what_happens([file], tr)) for file in request.files)))
    elif request.action != "tool" or not _names_tool(request.subject):
        found.append(Prose(request.subject, "code"))
    if request.arguments:
        found.append(Prose(request.argument_lines(), "code"))
    if request.diff and (not request.files or any(file.added or file.removed for file in request.files)):
        found.append(Changes(request.diff))
    return tuple(found)


def choices(request: Permission, tr: Translate) -> tuple[Choice, ...]:
    """Return the choices in the order of their shortcut keys. Each description lists the choice's lasting grants."""
    found = []
    for choice in request.choices:
        grants = request.grants_of(choice)
        warnings = grant_warnings(grants, tr)
        label = {"once": tr("Allow once"), "deny": tr("Deny")}.get(choice) or _grant_label(grants, tr)
        notes = (Prose(warnings, tone="warning"),) if warnings else ()
        found.append(Choice(label, choice, Pieces.of(grant_words(grants, tr)), parts=notes))
    return tuple(found)


def note_rule(request: Permission, tr: Translate) -> str:
    """Return the hint that says whether the person's note is sent with every choice or only with Deny."""
    return tr("The note goes with any choice.") if request.takes_note else tr("The note is sent only with Deny.")


def scope_names(tr: Translate) -> dict[Scope, str]:
    return {
        "session": tr("Session"),
        "run": tr("Until restart"),
        "project": tr("Project"),
        "team": tr("Team"),
        "user": tr("Everywhere"),
    }


def grant_words(grants: Sequence[Grant], tr: Translate) -> list[Piece]:
    """Describe the grants, one line for each group of similar ones, such as "`a` and `b`, in this project"."""
    scopes = {
        "session": tr("{what}, for this session"),
        "run": tr("{what}, until the agent is restarted"),
        "project": tr("{what}, in this project"),
        "team": tr("{what}, for everyone in this project"),
        "user": tr("{what}, in all your projects"),
    }
    pieces: list[Piece] = []
    for (wording, scope), alike in groupby(grants, lambda grant: (_grant_wording(grant, tr), grant.scope)):
        pieces += [("\n", False)] if pieces else []
        pieces += _filled(
            scopes[scope].replace("{what}", wording), what=_listed([_grant_name(one) for one in alike], tr)
        )
    return pieces


def grant_warnings(grants: Sequence[Grant], tr: Translate) -> str:
    """Return warnings about the grants that are too broad, one per line."""
    lines = []
    for grant in grants:
        if reason := permission_dangers.rule_warning(tr, grant):
            lines.append(f"{visible(grant.name)} · {reason}" if len(grants) > 1 else reason)
    return "\n".join(lines)


def _question(request: Permission, tr: Translate) -> list[Piece]:
    if request.action == "tool" and _names_tool(request.subject):
        if named := _MCP_TOOL.match(request.subject):
            return _filled(tr("Use {tool} of {server}?"), tool=[_code(named[2])], server=[_code(named[1])])
        return _filled(tr("Use {tool}?"), tool=[_code(request.subject)])
    questions = {
        "command": tr("Run this command?"),
        "edit": tr("Change these files?") if "\n" in request.subject else tr("Change this file?"),
        "create": tr("Create this file?"),
        "fetch": tr("Fetch this address?"),
        "read": tr("Read this file?"),
        "search": tr("Search for this?"),
        "folder": tr("Work in this folder?"),
        "repeat": tr("The agent keeps making the same call. Let it go on?"),
        "delegate": tr("Start this subagent?"),
        "tool": tr("Use this tool?"),
    }
    return [(questions[request.action], False)]


def _names_tool(subject: str) -> bool:
    """Whether a tool's name is short enough to be shown in the heading."""
    return len(subject) <= _MOST_HEADING_CHARACTERS and "\n" not in subject


def _file_heading(files: Sequence[FileChange], tr: Translate) -> list[Piece]:
    """Return a heading that names each file and its change, or an empty list if that would be too long."""
    if sum(len(file.source + file.path) + 5 for file in files) > _MOST_HEADING_CHARACTERS:
        return []
    groups: dict[object, list[FileChange]] = {}
    for file in files:
        groups.setdefault(file if file.source or file.cell else file.effect, []).append(file)
    return [piece for group in groups.values() for piece in ((" · ", False), *_what_happens(group, tr))][1:]


def _what_happens(alike: Sequence[FileChange], tr: Translate) -> list[Piece]:
    first = alike[0]
    wordings = {
        "created": tr("Create {path}"),
        "changed": tr("Change cell {cell} of {path}") if first.cell else tr("Change {path}"),
        "replaced": tr("Replace {path}"),
        "moved": tr("Move {source} to {path}"),
        "moved_onto": tr("Move {source} onto {path}"),
        "deleted": tr("Delete {path}"),
    }
    paths = _listed([file.path for file in alike], tr)
    return _filled(wordings[first.effect], path=paths, source=[_code(first.source)], cell=[(str(first.cell), False)])


def _warnings(request: Permission, tr: Translate) -> Iterator[tuple[Tone, str]]:
    if request.is_revised:
        yield "warning", tr("A file has changed since this was first shown. Read the new diff, and choose again.")
    if request.is_outside:
        yield "danger", tr("Runs outside the project") if request.action == "command" else tr("Outside the project")
    for file in request.files:
        for tone, wording in _file_warnings(file, tr):
            yield tone, wording.format(path=file.path, source=file.source, target=file.real_path)


def _file_warnings(file: FileChange, tr: Translate) -> Iterator[tuple[Tone, str]]:
    if file.effect == "deleted":
        yield "danger", tr("Deletes {path}")
    elif file.effect == "moved_onto":
        yield "danger", tr("Replaces {path}: what it holds now will be lost")
    elif file.effect == "replaced" and file.hides_old_content:
        yield "danger", tr("Replaces all of {path}: what it holds now is not shown, and will be lost")
    elif file.effect == "replaced":
        yield "warning", tr("Replaces all of {path}")
    elif file.hides_old_content:
        yield "warning", tr("What this replaces in {path} cannot be shown")
    if file.repeats:
        yield "warning", tr("This change is made wherever its old text occurs in {path}")
    if file.is_outside:
        yield "danger", _outside(file, tr)
    if file.real_path and (file.source or not file.is_outside):
        yield "warning", tr("{path} leads to {target}")


def _outside(file: FileChange, tr: Translate) -> str:
    if file.source:
        return tr("{source} or {path} is outside the project")
    if file.real_path:
        return tr("{path} leads to {target}, outside the project")
    return tr("{path} is outside the project")


def _circumstances(request: Permission, tr: Translate) -> Iterator[str]:
    """Yield the tool call's purpose, then a line that names its subagent and working folder."""
    if request.purpose != request.topic or len(request.topic) > _MOST_WHOLE_TOPIC_CHARACTERS:
        yield request.purpose
    facts = [tr("Asked by the subagent {name}").format(name=request.subagent)] if request.subagent else []
    is_about_paths = request.action in ("edit", "create", "read", "folder")
    paths = [name for file in request.files for name in (file.path, file.source) if name] or request.subject.split("\n")
    if request.folder and not (is_about_paths and all(path.startswith(("/", "~")) for path in paths)):
        facts.append(tr("in {folder}").format(folder=request.folder))
    yield " · ".join(facts)


def _command(command: str, tr: Translate) -> Iterator[Prose]:
    """Yield the command with dangerous words marked. Each long here-document becomes a separate plain-text block."""
    marks, texts, is_partial = permission_dangers.look_through(tr, command)
    long = [text for text in texts if command.count("\n", text.start, text.end) + 1 >= _LONG_HEREDOC_LINES]

    def code(start: int, end: int) -> Prose:
        inside = tuple((a - start, b - start, reason) for a, b, reason in marks if start <= a < end)
        return Prose(command[start:end], "code", "bash", marks=inside)

    warnings = [Prose("\n".join(dict.fromkeys(mark.reason for mark in marks)), tone="danger")] if marks else []
    if is_partial:
        warnings.append(Prose(tr("This is too long for dangerous words to be marked to its end."), tone="warning"))
    # Put the warnings above a long command, because below it they could be scrolled out of view.
    is_long = command.count("\n") >= _LONG_HEREDOC_LINES or len(command) > _LONG_COMMAND_CHARACTERS
    yield from warnings if is_long else ()
    position = 0
    for start, end, _ in long if len(long) <= _MOST_HEREDOCS_APART else ():
        yield code(position, start - 1)
        label = tr("{count} lines of text, not commands").format(count=command.count("\n", start, end) + 1)
        yield Prose(command[start:end], "code", label=label)
        position = end + 1
    yield code(position, len(command))
    yield from () if is_long else warnings


def _grant_label(grants: Sequence[Grant], tr: Translate) -> str:
    if any(grant.kind != "mode" for grant in grants):
        return tr("Always allow")
    labels = {"acceptEdits": tr("Allow every edit"), "bypassPermissions": tr("Allow everything")}
    return labels.get(grants[-1].name, tr("Allow, and change the mode"))


def _grant_wording(grant: Grant, tr: Translate) -> str:
    """Return the template that describes this kind of grant. `{what}` stands for the names of the grants."""
    modes = {
        "acceptEdits": tr("Every file edit (mode {what})"),
        "bypassPermissions": tr("Everything, with no more prompts (mode {what})"),
    }
    return {
        "rule": tr("Every use of {what}") if _covers_tool(grant) else "{what}",
        "folder": tr("Access to {what}"),
        "mode": modes.get(grant.name, tr("Mode {what}")),
    }[grant.kind]


def _covers_tool(grant: Grant) -> bool:
    return bool(grant.tool) and grant.name in ("", "*")


def _grant_name(grant: Grant) -> str:
    if _covers_tool(grant):
        return _MCP_TOOL.sub(r"\2 (\1)", grant.tool)
    return grant.name if grant.tool.lower() in SHELL_TOOLS else grant.label


def _code(name: str) -> Piece:
    return visible(name), True


def _listed(names: Sequence[str], tr: Translate) -> list[Piece]:
    _, comma, conjunction, _ = tr("{}, {} and {}").split("{}")
    pieces = [piece for name in names[:-1] for piece in (_code(name), (comma, False))]
    return [*pieces[:-1], (conjunction, False), _code(names[-1])] if pieces else [_code(names[-1])]


def _filled(wording: str, **values: list[Piece]) -> list[Piece]:
    """Fill in a template, replacing each `{name}` with the pieces given for that name."""
    pieces: list[Piece] = []
    for index, text in enumerate(re.split(r"\{(\w+)\}", wording)):
        pieces += values[text] if index % 2 else [(text, False)]
    return [piece for piece in pieces if piece[0]]
