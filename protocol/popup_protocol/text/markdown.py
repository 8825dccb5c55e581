"""Parses a piece of Markdown into blocks without losing any text. Raw HTML and images are not supported.

markdown-it finds the paragraphs, lists, quotes and fences. Its rules for tables and for reference definitions drop
text, so tables have a rule of their own here, and definitions stay ordinary paragraphs.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from popup_protocol.text import inline
from popup_protocol.text.blocks import DRAWING, Block, Run, code_block
from popup_protocol.text.parts import DIFF_LINE, DIFF_START, TABLE_RULE
from popup_protocol.text.wrapping import unwrapped

_DIFF_START, _DIFF_LINE, _TABLE_RULE = map(re.compile, (DIFF_START, DIFF_LINE, TABLE_RULE))
_CELL_END = re.compile(rf"{inline.CODE_SPAN.pattern}|\\\||(?P<end>\|)")
_TASK = re.compile(r"\[([ xX])\] +(?=\S)")
_STARTS_BLOCK = re.compile(r" *(?:```|~~~|#{1,6} |> |[-*] \S|\d+\. )")
_ALIGNED = re.compile(r"\S {3,}\S")
_MARKS = re.compile(r"[\s>*+_=#`~-]+")
_LONG_MARKS = re.compile(r"^(?:[ \t]*+(?:[->*+]|\d{1,9}[.)])){12}(?![-*\s]*$)", re.MULTILINE)
# The deepest nesting of lists and quotes. Any deeper, the indentation would leave no room for text.
_MOST_DEPTH = 8
# Larger tables are shown as code, because Qt lays them out slowly and so many columns would be unreadable.
_MOST_COLUMNS, _MOST_CELLS = 16, 700


def parse(text: str) -> tuple[Block, ...] | None:
    """Parse Markdown into blocks. Return None if parsing would lose text or the nesting is too deep to draw."""
    if _LONG_MARKS.search(text):
        return None
    tokens, lines = _parser().parse(text), text.split("\n")
    # Show the bullets as written if the list uses `+`, because the text may really be a diff.
    keeps_signs = any(token.markup == "+" for token in tokens)
    found: list[Block] = []
    kept: list[str] = []
    within = marker = ""

    def add(block: Block, token: Token) -> None:
        nonlocal marker
        first, end = token.map or (0, 1)
        if marker and block.kind not in ("text", "heading"):
            add(Block("text"), token)
        found.append(replace(block, line=first + 1, last_line=end, within=within, marker=block.marker or marker))
        marker = ""

    for index, token in enumerate(tokens):
        if token.type in ("list_item_open", "blockquote_open"):
            if marker:
                add(Block("text"), token)
            within += "l" if token.type == "list_item_open" else "q"
            if len(within) > _MOST_DEPTH:
                return None
            if token.type == "list_item_open":
                kept.append(written := token.info + token.markup)
                marker = written if token.info or keeps_signs else "•"
            if tokens[index + 1].nesting < 0:
                add(Block("text"), token)
        elif token.type in ("list_item_close", "blockquote_close"):
            within = within[:-1]
        elif token.type == "inline":
            kept.append(token.content)
            add(_words(tokens[index - 1], token, lines, is_bullet=marker == "•"), tokens[index - 1])
        elif token.type in ("fence", "code_block"):
            kept += token.info, token.content
            add(code_block(token.content.removesuffix("\n"), token.info), token)
        elif token.type == "table":
            kept.append(token.content)
            add(_table(token.content), token)
        elif token.type == "hr":
            add(Block("rule"), token)
    # Check that parsing lost nothing but Markdown's marks.
    return tuple(found) if _MARKS.sub("", "".join(kept)) == _MARKS.sub("", text) else None


def _words(opening: Token, token: Token, lines: list[str], is_bullet: bool) -> Block:
    words = token.content
    if opening.type == "heading_open":
        line = lines[opening.map[0] if opening.map else 0].rstrip()
        if opening.markup[0] == "#" and line.endswith("#"):
            # markdown-it drops the # signs at the end of a heading, so take the words from the source.
            words = line[line.index(opening.markup) + len(opening.markup) :].lstrip()
        return Block("heading", inline.parse(words or opening.markup), level=int(opening.tag[1]))
    if is_bullet and (task := _TASK.match(words)):
        return Block("text", inline.parse(unwrapped(words)[task.end() :]), marker=f"[{task[1].lower()}]")
    if len(_ALIGNED.findall(words)) > 1 and "\n" in words and "`" not in words and "**" not in words:
        return Block("columns", (Run(words),))
    return Block("text", inline.parse(unwrapped(words)))


def _table(source: str) -> Block:
    head, rule, *body = source.split("\n")
    alignments: list[Literal["left", "center", "right"]] = [
        "left" if not cell.endswith(":") else "center" if cell.startswith(":") else "right" for cell in _cells(rule)
    ]
    count = len(alignments)
    if count > _MOST_COLUMNS or count * len(body) > _MOST_CELLS:
        return code_block(source, "")
    rows = tuple(tuple(map(inline.parse, _cells(line, count))) for line in (head, *body))
    return Block("table", rows=rows, alignments=tuple(alignments))


def _cells(line: str, most: int = 0) -> list[str]:
    """Split a table row into cells. Merge surplus cells into the last, because an extra `|` is usually a shell pipe."""
    line = line.strip().removeprefix("|")
    ends = [match.start() for match in _CELL_END.finditer(line) if match["end"]]
    stop = ends.pop() if ends and ends[-1] == len(line) - 1 else len(line)
    ends = ends[: most - 1] if most else ends
    return [line[start + 1 : end].strip() for start, end in zip([-1, *ends], [*ends, stop], strict=True)]


# These are block rules for markdown-it. Each returns whether its kind of block begins at line `start`. If so, it also
# adds a token for the block, unless `silent` is set.


def _diff_rule(state: StateBlock, start: int, stop: int, silent: bool) -> bool:
    if not _DIFF_START.match(f"{_line(state, start)}\n{_line(state, start + 1) if start + 1 < stop else ''}"):
        return False
    end = _end(state, start, stop, lambda line: not line or _DIFF_LINE.match(line))
    while not _line(state, end - 1):
        end -= 1
    return silent or _add(state, "fence", start, end)


def _drawing_rule(state: StateBlock, start: int, stop: int, silent: bool) -> bool:
    """Treat a paragraph with a text drawing as code, because its lines could be mistaken for lists or tables."""
    if _STARTS_BLOCK.match(_line(state, start)):
        return False
    end = _end(state, start, stop, lambda line: line.strip() and not line.lstrip().startswith(("```", "~~~")))
    lines = [_line(state, number) for number in range(start, end)]
    if len(lines) < 2 or not DRAWING.search("\n".join(lines)) or _is_table(state, start, stop):
        return False
    return silent or _add(state, "fence", start, end)


def _table_rule(state: StateBlock, start: int, stop: int, silent: bool) -> bool:
    if not _is_table(state, start, stop):
        return False
    return silent or _add(state, "table", start, _end(state, start + 1, stop, lambda line: "|" in line))


def _is_table(state: StateBlock, start: int, stop: int) -> bool:
    if start + 1 >= stop or state.sCount[start + 1] < state.blkIndent:
        return False
    head, rule = _line(state, start), _line(state, start + 1)
    return "|" in head and "|" in rule and _TABLE_RULE.match(rule) is not None and not _STARTS_BLOCK.match(head)


def _line(state: StateBlock, number: int) -> str:
    return state.getLines(number, number + 1, state.blkIndent, False)


def _end(state: StateBlock, start: int, stop: int, belongs: Callable[[str], object]) -> int:
    for number in range(start + 1, stop):
        if (state.sCount[number] < state.blkIndent and not state.isEmpty(number)) or not belongs(_line(state, number)):
            return number
    return stop


def _add(state: StateBlock, kind: str, start: int, end: int) -> bool:
    token = state.push(kind, "", 0)
    token.content = state.getLines(start, end, state.blkIndent, False)
    token.map = [start, end]
    state.line = end
    return True


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).disable(["reference", "html_block", "inline", "text_join"])
    ends = ["paragraph", "blockquote"]
    parser.block.ruler.before("code", "diff", _diff_rule, {"alt": ends})
    parser.block.ruler.before("code", "drawing", _drawing_rule)
    parser.block.ruler.after("fence", "lossless_table", _table_rule, {"alt": ends})
    return parser
