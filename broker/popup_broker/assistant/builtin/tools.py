"""The built-in tools. Each is a blocking function, which runs on a thread."""

import re
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from popup_broker.assistant.builtin.project import Project, text_of
from popup_broker.assistant.trouble import Denied
from popup_protocol.privacy import is_credential_file, mask
from popup_protocol.storage import history_search
from popup_protocol.storage.conversation import RESULT_ID

_MOST_MATCHES = 2000
_MOST_DECISIONS = 20
_LINE_CHARACTERS = 240
_EXCERPT_CHARACTERS = 600
# The page size of `read-result`. Keep it below `checks.LARGE_RESULT_CHARACTERS`, above which results are shortened.
_PART_CHARACTERS = 5000
# The most file names in one git command, because Windows limits the length of a command line.
_NAMES_IN_COMMAND = 100


class Scope(NamedTuple):
    """The context of a tool call, such as the project that it may read. The model cannot change it."""

    folder: str
    machine: str
    # Called with (done, total) to report progress. Raises if the call has been cancelled.
    progress: Callable[[int, int], None]
    # For `read-result`: the stored text of the large result that the call asks for, or None.
    stored: str | None = None

    def project(self) -> Project:
        return Project(self.folder, self.machine)


class Found(NamedTuple):
    """A built-in tool's result: text for the model, and counts (such as of matches) for the window to show."""

    text: str
    counts: dict[str, int]


def read_file(scope: Scope, path: str, start_line: int = 1, end_line: int | None = None) -> Found:
    # Mask credentials before selecting lines, because a partial credential can no longer be recognised.
    text = mask(text_of(scope.project().file(path)))
    lines = text.removesuffix("\n").split("\n") if text else []
    if start_line > max(1, len(lines)):
        raise Denied("past-end", f"{path} has only {len(lines)} lines.")
    wanted = lines[int(start_line) - 1 : end_line and int(end_line)]
    numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(wanted, int(start_line)))
    return Found(numbered or "There are no lines.", {"lines": len(wanted)})


def list_files(scope: Scope, path: str = ".", glob: str = "*") -> Found:
    project = scope.project()
    names = [project.name_of(file) for file in _files(project, path, glob)]
    return Found("\n".join(names) or "There are no such files.", {"files": len(names)})


def search_files(scope: Scope, query: str, path: str = ".", glob: str = "*") -> Found:
    project, wanted = scope.project(), query.lower()
    files = _files(project, path, glob)
    matches, holders, skipped = list[str](), 0, 0
    for done, file in enumerate(files):
        scope.progress(done, len(files))
        try:
            text = text_of(file)
        except (Denied, OSError):
            skipped += 1
            continue
        if wanted in text.lower() and (lines := _matching_lines(mask(text), wanted)):
            holders += 1
            matches += [f"{project.name_of(file)}:{line}" for line in lines]
        if len(matches) > _MOST_MATCHES:
            break
    lines = matches[:_MOST_MATCHES] or [f"No matches in {len(files) - skipped} files."]
    lines += [f"(The search stopped at {_MOST_MATCHES} matches. Narrow it.)"] * (len(matches) > _MOST_MATCHES)
    lines += [f"({skipped} binary, huge or unreadable files were not searched.)"] * bool(skipped)
    return Found("\n".join(lines), {"matches": min(len(matches), _MOST_MATCHES), "files": holders})


def git_status(scope: Scope) -> Found:
    text = scope.project().git("-c", "color.status=never", "status", "-sb", "--ignore-submodules=dirty", "--", ".")
    return Found(text, {"files": text.count("\n") - 1})


def git_diff(scope: Scope, path: str = ".") -> Found:
    project = scope.project()
    try:
        base = project.git("rev-parse", "--verify", "HEAD").strip()
    except Denied:
        base = "--cached"  # There is no commit yet.
    plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--ignore-submodules=all", "--relative")
    within = project.name_of(project.inside(path))

    def changed(kinds: str) -> list[str]:
        listed = project.git("diff", *plain, f"--diff-filter={kinds}", "--name-only", "-z", base, "--", within)
        return [name for name in listed.split("\0") if name and not project.is_private(project.root / name)]

    # A file is often removed from git because it holds a secret, so the lines of a removed file are never shown.
    names, removed = changed("d"), changed("D")
    text = ""
    for first in range(0, len(names), _NAMES_IN_COMMAND):
        scope.progress(first, len(names))
        batch = names[first : first + _NAMES_IN_COMMAND]
        text += project.git("diff", *plain, "--diff-filter=d", "--irreversible-delete", base, "--", *batch)
    files = f"\n{text}".count("\ndiff --git ") + len(removed)
    text += "".join(f"Removed, and not shown: {name}\n" for name in removed)
    return Found(text or "No tracked file has changed since the last commit.", {"files": files})


def past_decisions(scope: Scope, query: str = "") -> Found:
    wanted = history_search.Query(tuple(query.split()), history_search.Project(scope.folder, scope.machine))
    entries: list[str] = []
    for batch in history_search.search(wanted):
        scope.progress(len(entries), _MOST_DECISIONS)
        for record in (found.record for found in batch if found.record.outcome != "shown"):
            when = f"{local:%Y-%m-%d %H:%M}" if (local := record.local_time) else "(no date)"
            # Omit the answer of an unanswered request, because it is a draft that the user never sent.
            answer = record.answer if record.outcome in ("answered", "confirmed", "declined") else ""
            entries.append(f"{when} {record.outcome}: {_excerpt(record.topic)}\n{_excerpt(record.question)}")
            entries[-1] += f"\n> {_excerpt(answer)}"
        if len(entries) >= _MOST_DECISIONS:
            break
    del entries[_MOST_DECISIONS:]
    return Found("\n\n".join(entries) or "This project has no such past decisions.", {"matches": len(entries)})


def read_result(scope: Scope, id: str, offset: int = 0, query: str = "") -> Found:
    if scope.stored is None:
        raise Denied("no-result", f"No result is stored with the id {id}.")
    text = mask(scope.stored)
    if query:
        text = "\n".join(_matching_lines(text, query.lower())) or "No matches."
    end = int(offset) + _PART_CHARACTERS
    part = text[int(offset) : end]
    more = f"\n(Go on with offset {end}, of {len(text)}.)" if end < len(text) else ""
    return Found(part + more or f"It has only {len(text)} characters.", {"lines": part.count("\n") + 1})


def _excerpt(text: str) -> str:
    """Return the start of a text from the history, with credentials masked.

    Stop at the name of a credential file, because that file's content may follow.
    """
    lines = mask(text)[:_EXCERPT_CHARACTERS].split("\n")
    for count, line in enumerate(lines[:-1], 1):
        words = re.findall(r"[^\s`'\"<>|:,()]+", line)
        if any(is_credential_file(word) for word in words if not word.isalpha()):
            return "\n".join([*lines[:count], "(The rest is left out, because it may show a credential file.)"])
    return "\n".join(lines)


def _files(project: Project, path: str, glob: str) -> list[Path]:
    def matches(name: str) -> bool:
        return fnmatch(name, glob) or fnmatch(name.rpartition("/")[2], glob.removeprefix("**/"))

    return [file for file in project.files(project.inside(path)) if matches(project.name_of(file))]


def _matching_lines(text: str, wanted: str) -> list[str]:
    found = []
    for number, line in enumerate(text.split("\n"), 1):
        if (column := line.lower().find(wanted)) >= 0:
            start = max(0, column - _LINE_CHARACTERS // 2) if len(line) > _LINE_CHARACTERS else 0
            end = start + _LINE_CHARACTERS
            found.append(f"{number}: {'…' * bool(start)}{line[start:end].strip()}{'…' * (end < len(line))}")
    return found


class Builtin(NamedTuple):
    """A built-in tool: its function, and how it is described to the model."""

    run: Callable[..., Found]
    description: str
    properties: dict[str, Any] = {}
    required: tuple[str, ...] = ()
    reads_project: bool = True

    def schema(self) -> dict[str, Any]:
        shape = {"type": "object", "properties": self.properties, "additionalProperties": False}
        return shape | ({"required": list(self.required)} if self.required else {})


_TEXT = {"type": "string"}
_PATH = {"type": "string", "maxLength": 4096, "description": "Relative to the project folder"}
_GLOB = {"type": "string", "maxLength": 200, "description": "Such as *.py"}
_LINE = {"type": "integer", "minimum": 1}

TOOLS = {
    "read-file": Builtin(
        read_file,
        "Read a text file of the project, with line numbers.",
        {"path": _PATH, "start_line": _LINE, "end_line": _LINE},
        ("path",),
    ),
    "search-files": Builtin(
        search_files,
        "Find the lines in the project's files that contain a text, in any case. It is not a regular expression.",
        {"query": {"type": "string", "minLength": 1}, "path": _PATH, "glob": _GLOB},
        ("query",),
    ),
    "list-files": Builtin(list_files, "List the project's files.", {"path": _PATH, "glob": _GLOB}),
    "git-status": Builtin(git_status, "The branch, and the files that are changed or new."),
    "git-diff": Builtin(git_diff, "The changes since the last commit, staged or not.", {"path": _PATH}),
    "past-decisions": Builtin(
        past_decisions,
        "The person's earlier answers in this project, newest first. All words of the query must occur.",
        {"query": _TEXT},
        reads_project=False,
    ),
    "read-result": Builtin(
        read_result,
        "Read a part of a large stored result from a character offset, or only its lines that contain the query.",
        {"id": {"type": "string", "pattern": RESULT_ID}, "offset": {"type": "integer", "minimum": 0}, "query": _TEXT},
        ("id",),
        reads_project=False,
    ),
}
