"""Parses TOML text, and sets or removes one value in it while keeping the comments and the layout."""

import re
import tomllib
from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.items import InlineTable


def parse(text: str) -> Any:
    """Parse the text. Raise ValueError, with the line number, if it is invalid."""
    return tomllib.loads(text)


def put(text: str, path: Sequence[str | int], value: object) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    depth = 0
    while depth < len(path) - 1 and path[depth] in table:
        table, depth = table[path[depth]], depth + 1
    if len(path) == 2 and not isinstance(table, InlineTable):
        # Append a new table as text, because tomlkit would insert it between another table and that table's comment.
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        return text + _with_line_ends_of(text, gap + tomlkit.dumps({str(path[0]): {path[1]: value}}))
    for name in reversed(path[depth + 1 :]):
        value = {name: value}
    if isinstance(value, dict):
        inline = tomlkit.inline_table()
        inline.update(value)
        value = inline
    table[path[depth]] = value
    return _with_line_ends_of(text, tomlkit.dumps(document))


def remove(text: str, path: Sequence[str | int]) -> str:
    # A whole table is cut out as text, because tomlkit would also delete the comments that introduce the next table.
    name = r"\s*\.\s*".join(f"""["']?{re.escape(str(part))}["']?""" for part in path)
    table = rf"(?:^\r?\n)?^[ \t]*\[\s*{name}\s*[.\]].*\n?(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\[#\s].*\n?)*"
    text = re.sub(table, "", text, flags=re.MULTILINE)
    document: Any = tomlkit.parse(text)
    holder = document
    for part in path[:-1]:
        holder = holder.get(part, {})
    if path[-1] not in holder:
        return text
    del holder[path[-1]]
    return tomlkit.dumps(document)


def _with_line_ends_of(model: str, text: str) -> str:
    all_crlf = 0 < model.count("\r\n") == model.count("\n")
    return re.sub(r"\r?\n", "\r\n", text) if all_crlf else text
