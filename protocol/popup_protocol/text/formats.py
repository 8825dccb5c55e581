"""Detects whether a review's content is a diff or a Markdown plan."""

import re
from typing import Literal

from popup_protocol.text.diff import COLOUR, Kind, parse

Format = Literal["diff", "markdown"]

# Only this many characters at the start of the content are used to detect its format.
_SAMPLE_CHARACTERS = 200_000
# Matches the first line of a commit as git or Mercurial prints it.
_COMMIT = r"\s*(?:(?:commit|From) [0-9a-f]{7}|# HG changeset patch|changeset: +\d+:[0-9a-f]{7})"
_DIFF_START = r"(?m)^(?:diff --(?:git|cc) |--- [^\n]*+\n\+\+\+ |@@ |\*\*\* Begin Patch|Index: [^\n]*+\n={20})"
_FENCE = r"(?m)^ {0,3}(?:```|~~~)"
_HEADING = r"(?m)^#{1,6} "


def format_of(content: str, path: str = "") -> Format:
    sample = COLOUR.sub("", content[:_SAMPLE_CHARACTERS])
    if path.lower().endswith((".diff", ".patch")) or re.match(_COMMIT, sample):
        return "diff"
    if (start := re.search(_DIFF_START, sample)) is None:
        return "markdown"
    before = sample[: start.start()]
    # Allow for a code fence around the whole diff, because language models often add one.
    is_only_fenced = before.strip() in ("```", "```diff", "```patch") and content.rstrip().endswith("\n```")
    if is_only_fenced and content.count("\n```") == 1:
        return "diff"
    if before.strip() and path.lower().endswith(".md"):
        return "markdown"
    if re.search(_FENCE, before):
        # Plans often quote diffs in code fences, so text with a fence counts as a diff only if it is nearly all diff.
        return "diff" if _share_of_diff(sample) > 0.8 else "markdown"
    return "diff" if not re.search(_HEADING, before) or _share_of_diff(sample) > 0.5 else "markdown"


def _share_of_diff(text: str) -> float:
    """The share of the text's characters that are in the headers and hunks of a diff."""
    diff = parse(text)
    prose = sum(len(words) + 1 for kind, words in zip(diff.kinds, diff.texts, strict=True) if kind == Kind.TEXT)
    return 1 - prose / len(text)
