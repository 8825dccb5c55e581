"""Converts a patch in the `apply_patch` format to file changes, by applying it to copies of the files in memory."""

import re
from functools import partial
from pathlib import Path

from popup_broker.permissions import changes, diffs
from popup_broker.permissions.changes import Change, Proposal

_SECTION = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n", re.MULTILINE)
_MOVE = "*** Move to: "
_END_OF_FILE = "*** End of File"


def proposals(patch: str, folder: str) -> list[Proposal]:
    """Return a proposal for each section of the patch, or an empty list if any line is not understood."""
    patch = patch.strip()
    before, *parts = _SECTION.split(patch.removesuffix("*** End Patch"))
    if before != "*** Begin Patch\n" or not patch.endswith("\n*** End Patch"):
        return []
    found: list[Proposal] = []
    touched: set[Path] = set()
    for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path = target = Path(folder, name.strip())
        lines = body.split("\n")[:-1]
        if action == "Update" and body.startswith(_MOVE):
            target = Path(folder, lines.pop(0).removeprefix(_MOVE).strip())
        if not _is_understood(action, lines):
            return []
        found.append(partial(_change, action, path, target, lines, touched & {path, target}))
        touched |= {path, target}
    return found


def _is_understood(action: str, lines: list[str]) -> bool:
    if action != "Update":
        return all(action == "Add" and line.startswith("+") for line in lines)
    # Reject an indented directive such as `*** Delete File: b`. It looks like context, but Codex may obey it.
    if any(line[:1].isspace() and line.strip().startswith("*** ") for line in lines):
        return False
    return all(line[:1] in ("", " ", "+", "-") or line == _END_OF_FILE for _, chunk in _chunks(lines) for line in chunk)


def _change(action: str, path: Path, target: Path, lines: list[str], touched: set[Path]) -> Change:
    """Return one section's change. `touched` holds those of its paths that an earlier section has changed."""
    if action == "Add":
        return changes.write(path, "".join(f"{line[1:]}\n" for line in lines))
    if action == "Delete":
        return changes.delete(path)
    old = None if path in touched else diffs.text_in(path)
    try:
        hunks = _unplaced(lines) if old is None else diffs.hunks(old, _updated(old, lines))
    except ValueError:
        hunks = _unplaced(lines)
    change = changes.move(path, target, hunks)
    return change._replace(effect="moved_onto") if change.effect == "moved" and target in touched else change


def _unplaced(patch_lines: list[str]) -> list[diffs.Hunk]:
    """Return the patch's chunks as hunks without line numbers, for when they cannot be located in the file."""
    return [
        diffs.Hunk(0, 0, [f"{line or ' '}\n" for line in chunk if line != _END_OF_FILE], anchor)
        for anchor, chunk in _chunks(patch_lines)
    ]


def _updated(text: str, patch_lines: list[str]) -> str:
    lines, place = text.removesuffix("\n").split("\n"), 0
    for anchor, chunk in _chunks(patch_lines):
        at_end = chunk[-1:] == [_END_OF_FILE]
        chunk = chunk[:-1] if at_end else chunk
        if any(line[:1] not in ("", " ", "+", "-") for line in chunk):
            raise ValueError("a line has no sign")
        old, new = ([line[1:] for line in chunk if not line.startswith(sign)] for sign in "+-")
        if anchor:
            place = lines.index(anchor, place) + 1
        if not old:
            raise ValueError("the chunk does not say where it goes")
        place = len(lines) - len(old) if at_end else lines.index(old[0], place)
        while lines[place : place + len(old)] != old:
            place = lines.index(old[0], place + 1)
        lines[place : place + len(old)] = new
        place += len(new)
    return "".join(f"{line}\n" for line in lines)


def _chunks(patch_lines: list[str]) -> list[tuple[str, list[str]]]:
    """Split a section into (anchor, lines) pairs. The anchor, given after `@@`, is a line that precedes the chunk."""
    chunks: list[tuple[str, list[str]]] = []
    for line in patch_lines:
        if line == "@@" or line.startswith("@@ "):
            chunks.append((line[3:], []))
        elif chunks:
            chunks[-1][1].append(line)
        else:
            chunks.append(("", [line]))
    return chunks
