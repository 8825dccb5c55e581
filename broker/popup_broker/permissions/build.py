"""Builds a permission's request from a host's tool call. Every host's module uses these functions.

The requests are plain data, with the fields of `popup_protocol.kinds.permission.Permission`.
"""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any, Literal, NamedTuple

from popup_broker.permissions import diffs, patches
from popup_broker.permissions.changes import Change, Proposal
from popup_protocol.privacy import is_credential_file, mask
from popup_protocol.text.visible import one_line

Arguments = Mapping[str, Any]
# The actions of tool calls that operate on a single URL, path or text.
Simple = Literal["fetch", "read", "search", "folder", "repeat", "delegate"]


class Setting(NamedTuple):
    """The context of a permission prompt: everything that the host provides except the tool call itself."""

    # The session's working folder.
    folder: str
    # The project's root folder, if it differs from `folder`.
    project: str = ""
    # The lasting permissions that "Always" would grant. Build each with `rule`, `folder_access` or `mode`.
    grants: Sequence[Mapping[str, str]] = ()
    # The scopes, such as "session", that the user can choose for an "Always" rule. Empty if rules cannot be edited.
    scopes: Sequence[str] = ()
    # Whether the host can pass the user's note to the agent along with an approval.
    takes_note: bool = False
    subagent: str = ""

    def is_outside(self, path: Path) -> bool:
        return not _real(path).is_relative_to(_real(Path(self.project or self.folder)))


class Asked:
    """A permission request that can be rebuilt when the files that it shows change."""

    def __init__(self, build: Callable[[], tuple[dict[str, Any], list[Path]]]) -> None:
        """`build` must return the request, and the paths of the files that it read."""
        self._build = build
        self._built, self._paths = build()
        self._stamps: list[object] = []
        self._naming = {"call": os.urandom(8).hex()} if self._paths else {}
        self.arguments = self._built | self._naming

    def has_changed(self, thoroughly: bool = False) -> bool:
        """Rebuild `arguments` if the request's files have changed, and return whether it now differs.

        This is cheap to poll, at one `stat` per file. Pass `thoroughly` to force a rebuild before accepting an
        approval.
        """
        stamps = [_stamp(path) for path in self._paths]
        if not stamps or (stamps == self._stamps and not thoroughly):
            return False
        self._stamps = stamps
        before, (self._built, self._paths) = self._built, self._build()
        if self._built == before:
            return False
        self.arguments = self._built | self._naming | {"isRevised": True}
        return True


def rule(tool: str, pattern: str, scope: str) -> dict[str, str]:
    """Build a grant that allows the tool's calls that match `pattern`, or all of its calls if that is empty."""
    return {"kind": "rule", "name": pattern, "tool": tool, "scope": scope}


def folder_access(path: str, scope: str) -> dict[str, str]:
    return {"kind": "folder", "name": path, "tool": "", "scope": scope}


def mode(name: str, scope: str) -> dict[str, str]:
    return {"kind": "mode", "name": name, "tool": "", "scope": scope}


# In the functions below, `rest` must hold all remaining arguments of the tool call, so that the user sees every one.


def command(setting: Setting, text: str, rest: Arguments, purpose: str = "", workdir: str = "") -> Asked:
    """Build the request for a shell command. `workdir` is the folder that it runs in, if the call names one."""
    folder = Path(setting.folder, workdir)
    request = _request(setting, "command", text, one_line(purpose, 120) or _topic(text), _filled(rest))
    request["purpose"] = purpose
    if workdir:
        request["folder"] = from_home(str(_real(folder)))
    request["isOutside"] = setting.is_outside(folder)
    return Asked(lambda: (request, []))


def simple(setting: Setting, action: Simple, subject: str, rest: Arguments) -> Asked:
    """Build the request for a call whose `subject` is a URL, a query, a tool name, a task, or paths (one per line)."""
    is_outside = False
    if action in ("read", "folder"):
        paths = [Path(setting.folder, name) for name in subject.split("\n")]
        is_outside = any(map(setting.is_outside, paths))
        subject = "\n".join(from_home(str(_real(path))) for path in paths)
    request = _request(setting, action, subject, _topic(subject), _filled(rest)) | {"isOutside": is_outside}
    return Asked(lambda: (request, []))


def tool(setting: Setting, name: str, arguments: Arguments) -> Asked:
    """Build the request for any other tool. Empty arguments are shown too, because they can clear a field."""
    # Turn `mcp__server__tool` into `tool (server)`, so that truncation in a list does not hide the tool's name.
    topic = one_line(re.sub(r"\Amcp__(.+?)__(.+)\Z", r"\2 (\1)", name, flags=re.DOTALL), 50)
    request = _request(setting, "tool", name, topic, arguments)
    return Asked(lambda: (request, []))


def files(setting: Setting, proposals: Sequence[Proposal], rest: Arguments) -> Asked:
    """Build the request for a call that changes files. `proposals` come from `popup_broker.permissions.changes`."""

    def build() -> tuple[dict[str, Any], list[Path]]:
        changes = [_without_secrets(proposal()) for proposal in proposals]
        listed = [_file(change, setting) for change in changes]
        action = "create" if all(change.effect == "created" for change in changes) else "edit"
        names = (("\u2212" if change.effect == "deleted" else "") + change.path.name for change in changes)
        subject = "\n".join(file["path"] for file in listed)
        request = _request(setting, action, subject, one_line(", ".join(names), 120), _filled(rest))
        diff = "".join(_diff(change, file) for change, file in zip(changes, listed, strict=True))
        paths = [path for change in changes for path in (change.path, change.source) if path]
        return request | {"files": listed, "diff": diff}, paths

    return Asked(build)


def patch(setting: Setting, text: str, rest: Arguments) -> Asked:
    """Build the request for a patch in the `apply_patch` format. Show the raw text if it cannot be parsed."""
    proposals = patches.proposals(text, setting.folder)
    return files(setting, proposals, rest) if proposals else tool(setting, "apply_patch", {"patch": text, **rest})


def from_home(path: str) -> str:
    """Abbreviate the home folder to `~`, unless the path contains `..` and so might lead outside it."""
    home = str(Path.home())
    is_inside = (path == home or path.startswith(home + os.sep)) and ".." not in PurePath(path).parts
    return "~" + path.removeprefix(home) if is_inside else path


def _topic(subject: str) -> str:
    """Shorten the subject to a title. Mask credentials first, because a truncated one cannot be recognised."""
    return one_line(mask(subject[:2000]), 50)


def _request(setting: Setting, action: str, subject: str, topic: str, arguments: Arguments) -> dict[str, Any]:
    return {
        "topic": topic or "?",
        "action": action,
        "subject": subject,
        "folder": from_home(setting.folder),
        "arguments": [{"name": name, "value": _shown(value)} for name, value in arguments.items()],
        "grants": list(setting.grants),
        "scopes": list(setting.scopes),
        "takesNote": setting.takes_note,
        "subagent": setting.subagent,
    }


def _without_secrets(change: Change) -> Change:
    """Remove the context lines from the diff of a credential file, because they may hold passwords."""
    paths = [path for given in (change.path, change.source) if given for path in (given, _real(given))]
    if not any(is_credential_file(str(path)) for path in paths):
        return change
    if change.effect == "deleted":
        return change._replace(hunks=[], hides_old_content=True)
    return change._replace(hunks=[part for hunk in change.hunks for part in diffs.only_changed_text(hunk)])


def _file(change: Change, setting: Setting) -> dict[str, Any]:
    folder, real_folder = Path(setting.folder), _real(Path(setting.folder))
    name, real_name = _name(change.path, folder), _name(_real(change.path), real_folder)
    return {
        "path": name,
        "effect": change.effect,
        "source": _name(change.source, folder) if change.source else "",
        "realPath": "" if real_name == name else real_name,
        "isOutside": any(setting.is_outside(path) for path in (change.path, change.source) if path),
        "added": sum(hunk.count_of("+") for hunk in change.hunks),
        "removed": sum(hunk.count_of("-") for hunk in change.hunks),
        "repeats": change.repeats,
        "hidesOldContent": change.hides_old_content,
        **({"cell": change.cell} if change.cell else {}),
    }


def _diff(change: Change, file: Mapping[str, Any]) -> str:
    old = diffs.NO_FILE if change.effect == "created" else file["source"] or file["path"]
    new = diffs.NO_FILE if change.effect == "deleted" else file["path"]
    return f"--- {old}\n+++ {new}\n" + "".join(hunk.text() for hunk in change.hunks)


def _name(path: Path, folder: Path) -> str:
    """Return a path for display: relative to the working folder if it is inside, and otherwise in full."""
    # Collapse `..` only if the result is the same file, which a symlink can prevent.
    if _real(tidy := Path(os.path.normpath(path))) == _real(path):
        path = tidy
    if path.is_relative_to(folder) and ".." not in path.parts:
        name = str(path.relative_to(folder))
        # Prefix `./` to a name that starts with `~`, so that it is not mistaken for the home folder.
        name = f".{os.sep}{name}" if name.startswith("~") else name
    else:
        name = from_home(str(path))
    # Escape line breaks, or one name could pose as several files or as lines of the diff.
    return name.replace("\n", "\\n").replace("\t", "\\t")


def _real(path: Path) -> Path:
    """Resolve all symlinks. Unlike `Path.resolve`, this does not fail on a symlink loop."""
    return path if "\0" in str(path) else Path(os.path.realpath(path))


def _stamp(path: Path) -> object:
    """Return a value that changes whenever the file is modified, or the path starts pointing to another file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return _real(path)
    return _real(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _filled(arguments: Arguments) -> Arguments:
    return {name: value for name, value in arguments.items() if value not in (None, "", [], {})}


def _shown(value: object) -> str:
    if isinstance(value, str) and value.strip():
        return value
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= 60 else json.dumps(value, ensure_ascii=False, indent=2)
