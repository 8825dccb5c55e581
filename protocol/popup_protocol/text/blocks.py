"""The parsed form of text, ready to draw: blocks, each made of runs of text in a single style."""

import re
from dataclasses import dataclass
from enum import IntFlag
from typing import Literal, NamedTuple

Syntax = Literal["markdown", "code spans", "plain", "code"]

# Matches text drawings: boxes made of Unicode or ASCII lines, and the branches of a directory tree.
DRAWING = re.compile(r"[\u2500-\u259f]|\+[-=]{2,}\+|^[| ]*+[`+\\]-- |^[| ]*\|-- \w", re.MULTILINE)
# Known language names. Any other text after an opening ``` is displayed, because it could be part of the message.
_LANGUAGES = frozenset(
    """bash bat c c# c++ cmd console cpp cs csharp css csv dart diff dockerfile elixir go graphql haskell hcl html http
    ini java javascript js json jsonc jsx kotlin lua makefile markdown md nginx patch perl php plaintext powershell
    proto ps1 psql pwsh py pycon python r rb rs ruby rust scala scss sh shell sql swift text toml ts tsx txt typescript
    vue xml yaml yml zsh""".split()  # noqa: SIM905
)


class Style(IntFlag):
    PLAIN = 0
    BOLD = 1
    ITALIC = 2
    STRUCK = 4
    CODE = 8
    # De-emphasised text: a link's URL, or the text after an opening ```.
    QUIET = 16


class Run(NamedTuple):
    text: str
    style: Style = Style.PLAIN
    # An http or https address that a click opens.
    link: str = ""


Runs = tuple[Run, ...]


@dataclass(frozen=True)
class Block:
    # The block's type. "columns" is fixed-width text that is drawn without a code block's box.
    kind: Literal["text", "heading", "code", "columns", "rule", "table"]
    runs: Runs = ()
    # The block's first and last line in the source, counted from 1.
    line: int = 1
    last_line: int = 1
    # 1 to 6 for a heading.
    level: int = 0
    # The lists and quotes that contain this block, outermost first: "l" for a list and "q" for a quote.
    within: str = ""
    # The text shown before the first block of a list item, such as "•", "+", "2." or "[x]".
    marker: str = ""
    # The programming language of a code block.
    language: str = ""
    caption: str = ""
    # The cells of a table block. The first row is the header.
    rows: tuple[tuple[Runs, ...], ...] = ()
    alignments: tuple[Literal["left", "center", "right"], ...] = ()
    # Whether this block continues the previous one, because a long text was split into several blocks.
    continues: bool = False
    # Whether that split fell in the middle of a line.
    continues_line: bool = False
    # If a long code block was split: the code before this piece, which the syntax highlighter needs as context.
    lead: str = ""

    @property
    def text(self) -> str:
        runs = self.runs or [run for row in self.rows for cell in row for run in (*cell, Run("\t"))]
        return "".join(run.text for run in runs)


def code_block(code: str, info: str) -> Block:
    info = info.strip()
    language = next(iter(info.lower().split()), "")
    if not language and code.startswith(("diff --git", "--- ", "@@ ")):
        language = "diff"
    caption = "" if info.lower() in _LANGUAGES else info
    return Block("code", (Run(code),), last_line=code.count("\n") + 1, language=language, caption=caption)
