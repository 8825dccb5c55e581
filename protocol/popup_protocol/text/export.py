"""Parsed text as compact JSON data, for a renderer in another process. docs/views.md describes the shapes."""

from collections.abc import Sequence
from typing import Any

from popup_protocol.text import direction, parsing
from popup_protocol.text.blocks import Block, Runs, Style, Syntax
from popup_protocol.text.diff import Diff, Kind
from popup_protocol.text.inline import code_spans
from popup_protocol.text.since import Since
from popup_protocol.text.visible import visible

_BLOCK_ATTRIBUTES = ("level", "within", "marker", "language", "caption", "alignments", "continues")


def words(text: str) -> str:
    return direction.as_prose(visible(text))


def spans(text: str) -> list[Any]:
    return _runs(code_spans(visible(text)))


def blocks(text: str, syntax: Syntax, language: str, marks: Sequence[tuple[int, int, str]]) -> list[dict[str, Any]]:
    if syntax == "code" or marks:
        return [_marked(text, syntax == "code", language, marks)]
    found: list[dict[str, Any]] = []
    for block in parsing.blocks(text, syntax):
        if block.continues_line and found and "runs" in found[-1]:
            # Rejoin a very long line, because only the Qt window needs it split into parts.
            found[-1]["runs"] += _block(block)["runs"]
            found[-1]["lines"][1] = block.last_line
        else:
            found.append(_block(block))
    return found


def diff(parsed: Diff) -> dict[str, Any]:
    """Export a diff. Consecutive rows of one kind are grouped, so that the JSON is barely larger than the diff."""
    stretches: list[list[Any]] = []
    following = None
    for row, kind in enumerate(parsed.kinds):
        text = visible(parsed.texts[row].replace("\r", visible("\r")))
        if parsed.continues(row):
            stretches[-1][-1][-1] += text
            continue
        line, old, new = parsed.lines[row], parsed.old[row], parsed.new[row]
        if (kind, line, old, new) != following or kind == Kind.FILE:
            stretches.append([Kind(kind).name.lower(), line, old, new, []])
        stretches[-1][-1].append(text)
        following = kind, line + 1, old and old + 1, new and new + 1
    for stretch in stretches:
        stretch[-1] = [direction.as_code(text) for text in stretch[-1]]
    files = [
        {
            "title": direction.as_code(visible(file.title)),
            "change": file.change,
            "added": file.added,
            "removed": file.removed,
            "lines": [parsed.lines[file.row], parsed.lines[file.end - 1]],
            "takesComment": bool(parsed.stops[file.row]),
        }
        for file in parsed.files
    ]
    signs = {str(parsed.lines[row]): signs for row, signs in parsed.merge_signs.items()}
    return {"files": files, "stretches": stretches, "mergeSigns": signs}


def since(found: Since) -> dict[str, Any]:
    """Export the changes since the last review. `origins` gives each shown line's number in the full text, or 0."""
    changes = found.changes
    first_rows = (row for row in range(len(changes)) if not changes.continues(row))
    comments = [
        {
            "line": comment.line,
            "shownAt": changes.lines[comment.row] if len(changes) else 0,
            "label": words(comment.label),
            "text": words(comment.text),
            "changed": comment.has_changed,
        }
        for comment in found.comments
    ]
    return {
        "changes": {"type": "diff", **diff(changes)},
        "origins": [changes.origins[row] * changes.stops[row] for row in first_rows],
        "isSame": found.is_same,
        "comments": comments,
        "viewed": [direction.as_code(visible(path)) for path in sorted(found.viewed)],
    }


def _block(block: Block) -> dict[str, Any]:
    data = {name: value for name in _BLOCK_ATTRIBUTES if (value := getattr(block, name))}
    if block.kind == "table":
        data["rows"] = [[_runs(cell) for cell in row] for row in block.rows]
    else:
        data["runs"] = _runs(block.runs, is_code=block.kind in ("code", "columns"))
    return {"kind": block.kind, "lines": [block.line, max(block.line, block.last_line)], **data}


def _marked(text: str, is_code: bool, language: str, marks: Sequence[tuple[int, int, str]]) -> dict[str, Any]:
    """Export the text as a single block, with a separate run for each highlighted range."""
    ordered = direction.as_code if is_code else direction.as_prose
    runs: list[Any] = []
    position = 0
    for start, end, reason in sorted(marks):
        start = max(start, position)
        if start < end:
            before, marked = ordered(visible(text[position:start])), ordered(visible(text[start:end]))
            runs += before, {"text": marked, "mark": words(reason)}
            position = end
    runs.append(ordered(visible(text[position:])))
    block = {"kind": "code" if is_code else "text", "lines": [1, text.count("\n") + 1], "runs": [*filter(None, runs)]}
    return block | {"language": language} if language else block


def _runs(runs: Runs, is_code: bool = False) -> list[Any]:
    """Export runs as JSON data. A run with no style and no link becomes a plain string."""
    found: list[Any] = []
    for run in runs:
        text = direction.as_code(run.text) if is_code or Style.CODE in run.style else direction.as_prose(run.text)
        extra: dict[str, Any] = {str(style.name).lower(): True for style in run.style}
        if run.link:
            extra["link"] = run.link
        found.append({"text": text, **extra} if extra else text)
    return found
