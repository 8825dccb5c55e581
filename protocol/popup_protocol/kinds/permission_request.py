"""The models of a permission request and its answer, and the rights that each choice grants."""

from collections.abc import Sequence
from typing import Literal

from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.model import Model, Text
from popup_protocol.text.visible import labelled

# The type of action to approve. `folder` is access to a whole folder, `repeat` is a call that the agent keeps
# repeating, and `delegate` starts a subagent.
Action = Literal["command", "edit", "create", "fetch", "read", "search", "folder", "repeat", "delegate", "tool"]
Choice = Literal["once", "always", "mode", "deny"]
# Where a grant applies. `project` means this project for this person only, `team` means the project's shared settings,
# and `run` means until the host exits.
Scope = Literal["session", "run", "project", "team", "user"]
# `moved_onto` is a move that overwrites an existing file.
Effect = Literal["created", "changed", "replaced", "moved", "moved_onto", "deleted"]

# Grants beyond these limits are not offered, because the person must be able to read them in full before accepting.
_MOST_GRANTS = 24
_MOST_GRANT_CHARACTERS = 1200


class Argument(Model):
    name: Text
    value: Text


class Grant(Model):
    """One lasting right that the host offers to add: a rule, access to a folder, or another permission mode."""

    kind: Literal["rule", "folder", "mode"]
    # The rule's pattern, the folder's path or the mode's name. A rule with no pattern covers its whole tool.
    name: Text = ""
    # The tool that a rule is for, as the host names it.
    tool: Text = ""
    scope: Scope

    @property
    def label(self) -> str:
        """Return the grant in the syntax of the host's settings file, such as `Bash(pytest *)`."""
        return f"{self.tool}({self.name})" if self.tool and self.name else self.tool or self.name

    @property
    def has_pattern(self) -> bool:
        return self.kind == "rule" and bool(self.name)


class FileChange(Model):
    """What a call would do to one file."""

    path: Text
    effect: Effect
    # For a move: the file's path before the move.
    source: Text = ""
    # The resolved path, if a symbolic link makes it differ from `path`.
    real_path: Text = ""
    # Whether the file, or a moved file's source, is really outside the project.
    is_outside: bool = False
    added: int = 0
    removed: int = 0
    # Whether the diff omits the file's current content, for example because the file is too large, binary or private.
    hides_old_content: bool = False
    # Whether the edit replaces every occurrence of its old text, although the diff shows it only once.
    repeats: bool = False
    # For a notebook: the number of the changed cell, counted from 1.
    cell: int | None = None


class Ruling(Model):
    """The person's answer to a permission."""

    decision: Choice
    # The person's note, which can go with any decision.
    reason: Text = ""
    # If the person edited the rules for "Always allow": the new patterns, in the order in which they were offered.
    patterns: tuple[Text, ...] | None = None
    # If the person changed where those rules apply: the new scope for all of them.
    scope: Scope | None = None


class Permission(ToolRequest):
    """A tool call that a host wants to make, and the lasting grants that the host offers to add if it is allowed."""

    action: Action
    # The target of the call: a command, file paths (one per line), a URL or a tool's name.
    subject: Text
    # The folder that the call runs in, which relative paths start from.
    folder: Text = ""
    # Whether the folder of a command, or the subject of a read, is outside the project.
    is_outside: bool = False
    # The model's own explanation of why it makes the call.
    purpose: Text = ""
    files: tuple[FileChange, ...] = ()
    diff: Text = ""
    # The tool call's remaining arguments, which are not shown as its subject, folder, purpose or diff.
    arguments: tuple[Argument, ...] = ()
    grants: tuple[Grant, ...] = ()
    # The scopes that the host accepts for an edited rule. If this is empty, the rules cannot be edited.
    scopes: tuple[Scope, ...] = ()
    # Whether the host can give the agent the person's note when the call is allowed. On a denial, every host can.
    takes_note: bool = False
    subagent: Text = ""
    # The tool call's id. If a file changes while the person is deciding, the hook sends an updated request with the
    # same id. The id is empty if the call's files are not watched.
    call: Text = ""
    # Whether a file has changed since this call was first shown.
    is_revised: bool = False

    @property
    def choices(self) -> list[Choice]:
        offered: list[Choice] = ["once", "always", "deny", "mode"]
        return [choice for choice in offered if choice in ("once", "deny") or self.grants_of(choice)]

    @property
    def is_editable(self) -> bool:
        """Whether the person can edit the rules that the "always" choice would add."""
        return bool(self.scopes) and any(grant.kind != "mode" for grant in self.grants_of("always"))

    def grants_of(self, choice: Choice) -> tuple[Grant, ...]:
        """Return the grants that a choice would add.

        If the host offers a permission mode as well as rules or folders, the mode is a separate choice, because it
        allows much more than they do.
        """
        modes = tuple(grant for grant in self.grants if grant.kind == "mode")
        others = tuple(grant for grant in self.grants if grant.kind != "mode")
        grants = {"always": others or modes, "mode": modes if others else ()}.get(choice, ())
        return grants if _can_be_shown(grants) else ()

    def granted(self, ruling: Ruling) -> tuple[Grant, ...]:
        """Return the answer's grants, with the person's edits applied. Raise ValueError if the edits are invalid."""
        grants = self.grants_of(ruling.decision)
        if ruling.patterns is None and ruling.scope is None:
            return grants
        if ruling.decision != "always" or not self.is_editable or ruling.scope not in (None, *self.scopes):
            raise ValueError("this host does not take such an edited rule")
        offered = [grant.name for grant in grants if grant.has_pattern]
        patterns = offered if ruling.patterns is None else list(ruling.patterns)
        if len(patterns) != len(offered):
            raise ValueError(f"{len(offered)} rules were offered, but {len(patterns)} came back")
        edited = []
        for grant in grants:
            name = patterns.pop(0).strip() if grant.has_pattern else grant.name
            # Drop a rule whose pattern the person cleared, because an empty pattern would allow the whole tool.
            if name or not grant.has_pattern:
                edited.append(grant.model_copy(update={"name": name, "scope": ruling.scope or grant.scope}))
        if not edited or not _can_be_shown(edited):
            raise ValueError("the edited rules are empty or too long")
        return tuple(edited)

    def argument_lines(self) -> str:
        return "\n".join(labelled(one.name, one.value) for one in self.arguments)

    def transcript(self) -> str:
        """Return the whole tool call as text. The history stores a shorter form: see `HostPermission.describe`."""
        return "\n\n".join(filter(None, (self.subject, self.argument_lines(), self.diff)))


def _can_be_shown(grants: Sequence[Grant]) -> bool:
    size = sum(len(grant.tool) + len(grant.name) + 80 * grant.name.count("\n") for grant in grants)
    return len(grants) <= _MOST_GRANTS and size <= _MOST_GRANT_CHARACTERS
