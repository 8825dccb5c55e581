"""Code spans, links and emphasis within a block of Markdown.

CommonMark would drop characters from `pkg/__init__.py`, `out/*/tmp/*` and `C:\\app\\.git`, and is slow on some input.
This parser treats `*`, `_` and `~` as emphasis only where they can hardly mean anything else. It leaves backslashes and
HTML entities as they were written, and runs in linear time.
"""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from popup_protocol.text.blocks import Run, Runs, Style
from popup_protocol.text.direction import command_start

_CODE_SPAN = r"(?<![`\\])(?P<ticks>`{1,3}+)(?P<code>[^\n]{1,1000}?)(?<!`)(?P=ticks)(?!`)"
CODE_SPAN = re.compile(_CODE_SPAN)
_ADDRESS = r"(?i:https?)://(?:[^\s()<>]|\([^\s()<>]{0,200}\)){1,2000}+"
# This pattern and _UNSPACED are slow to compile, so `re` compiles them at their first use.
_TOKEN = (
    rf"{_CODE_SPAN}"
    rf"""|(?<!\\)\[(?P<label>[^\[\]\n]{{1,500}}+)\]\((?P<target>{_ADDRESS})(?P<title> +"[^"\n]{{0,500}}+")?\)"""
    rf"|<(?P<bracketed>{_ADDRESS})>"
    r"|(?<![\x22\x27=])(?P<bare>\bhttps?://[A-Za-z0-9][!#-&+-;=?-Z_a-z~]*(?<![.,:;!?_~]))(?![^\s\u3000-\u9fff\uff00-\uffef!-/:-@\[-`{-~])"
    r"|\\[*_~]"
    r"|(?P<mark>\*+|_+|~+)"
)
_STYLES = {
    **dict.fromkeys(("*", "_"), Style.ITALIC),
    **dict.fromkeys(("**", "__"), Style.BOLD),
    "***": Style.BOLD | Style.ITALIC,
    "~~": Style.STRUCK,
}
_BEFORE_OPENING = "([“‘«—–（「『《【，。：；！？、"
_AFTER_CLOSING = ")]”’»—–…）」』》】，。：；！？、"
# Chinese, Japanese and Korean characters, which can touch an emphasis mark with no space between.
_UNSPACED = "[\u2e80-\u9fff\uac00-\ud7af\uff00-\uffef“”]"
_LETTER = re.compile(r"[^\W\d_]")
_FLAG = re.compile(r"(?<!\S)--?[a-zA-Z]")
_MOST_OPEN = 4
# A paragraph with more Markdown marks than this is shown unformatted, because it would be slow to draw.
_MOST_MARKS = 240


def code_spans(text: str) -> Runs:
    """Split plain text into runs, styling its `code spans` and nothing else."""
    if text.count("`") > _MOST_MARKS:
        return (Run(text),)
    runs: list[Run] = []
    position = 0
    for match in CODE_SPAN.finditer(text):
        runs += Run(text[position : match.start()]), _code(match)
        position = match.end()
    return tuple(run for run in (*runs, Run(text[position:])) if run.text)


def parse(text: str) -> Runs:
    if sum(map(text.count, "*_`~")) > _MOST_MARKS:
        return (Run(text),)
    runs: list[Run] = []
    # The emphasis marks that are still open, each as (mark, index in `runs`, offset of the text after it).
    opened: list[tuple[str, int, int]] = []
    position, commands = 0, _commands(text)
    command = next(commands)
    for match in re.finditer(_TOKEN, text):
        start, end, mark = match.start(), match.end(), match["mark"]
        while command.stop <= start:
            command = next(commands)
        runs.append(Run(text[position:start]))
        position = end
        if not mark:
            runs += _token(match)
        elif (partner := _partner(text, start, end, opened)) is not None:
            _, first, _ = opened[partner]
            del opened[partner:]
            # Remove the opening mark, and style everything that follows it.
            runs[first:] = [Run(run.text, run.style | _STYLES[mark], run.link) for run in runs[first + 1 :]]
        else:
            # Do not start emphasis inside a shell command, where `*cache*` is a glob.
            if _can_open(text, start, end) and not (start in command and mark in ("*", "_")):
                opened = [*opened[1 - _MOST_OPEN :], (mark, len(runs), end)]
            else:
                # After an unmatched mark, as in `*a*b*`, treat earlier open marks of its kind as literal text too.
                opened = [other for other in opened if other[0][0] != mark[0] or len(other[0]) > len(mark)]
            runs.append(Run(mark))
    return _merged([*runs, Run(text[position:])])


def _commands(text: str) -> Iterator[range]:
    """Yield the ranges that look like shell commands, then an empty range past the end as a sentinel."""
    start = 0
    for line in CODE_SPAN.sub(lambda span: "`" * len(span[0]), text).split("\n"):
        flag = _FLAG.search(line)
        if places := [place for place in (command_start(line), flag and flag.start()) if place is not None]:
            yield range(start + min(places), start + len(line))
        start += len(line) + 1
    yield range(start + 1, start + 1)


def _can_open(text: str, start: int, end: int) -> bool:
    mark, before, after = text[start:end], text[start - 1 : start] or " ", text[end : end + 1] or " "
    if mark not in _STYLES or after.isspace() or after in ",;)\\":
        return False
    if before.isspace() or before in _BEFORE_OPENING or (before in "*_~" and before != mark[0]):
        return len(mark) > 1 or after not in "./"
    return mark[0] != "_" and len(mark) > 1 and bool(re.match(_UNSPACED, before) or re.match(_UNSPACED, after))


def _partner(text: str, start: int, end: int, opened: list[tuple[str, int, int]]) -> int | None:
    """Return the index in `opened` of the mark that text[start:end] closes, or None."""
    mark, before, after = text[start:end], text[start - 1 : start], text[end : end + 2] + "  "
    index = next((index for index in reversed(range(len(opened))) if opened[index][0] == mark), None)
    if index is None or before.isspace() or before in "/\\":
        return None
    inside = text[opened[index][2] : start]
    is_one_word = " " not in inside and not re.search(_UNSPACED, inside)
    if len(mark) == 1 and (not _LETTER.search(inside) or (is_one_word and (before in ".-_" or "/" in inside))):
        return None
    if (mark == "__" and is_one_word) or (inside[0] == "/" and "*" in inside) or not inside.strip("*_~"):
        return None
    ends_word = after[0].isspace() or after[0] in _AFTER_CLOSING or (after[0] in "*_~" and after[0] != mark[0])
    ends_sentence = after[0] in ".,:;!?\"'" and not (after[1].isalnum() or after[1] in "*{[/")
    runs_on = mark[0] != "_" and len(mark) > 1 and (before == ":" or re.search(_UNSPACED, before + after[0]))
    return index if ends_word or ends_sentence or runs_on or (mark == "**" and after[0] in "-'") else None


def _token(match: re.Match[str]) -> Runs:
    if match["code"]:
        return (_code(match),)
    if match["label"] and match["label"].strip():
        # Show the URL after the link's text, so that the person sees it before clicking.
        label = [run._replace(link=match["target"]) for run in parse(match["label"])]
        address = f" ({match['target']}{match['title'] or ''}{_true_host(match['target'])})"
        return (*label, Run(address, Style.QUIET))
    if address := match["bracketed"] or match["bare"]:
        opening, closing = "<>" if match["bracketed"] else ("", "")
        return Run(opening), Run(address, link=address), Run(_true_host(address), Style.QUIET), Run(closing)
    return (Run(match[0]),)


def _code(match: re.Match[str]) -> Run:
    line_start = match.string.rfind("\n", 0, match.start()) + 1
    # Keep the backticks after a `$ ` prompt or an equals sign, because there they are shell syntax.
    is_shell = match.string.startswith("$ ", line_start) or match.string.endswith("=", 0, match.start())
    return Run(match[0] if is_shell or not match["code"].strip() else match["code"], Style.CODE)


def _true_host(address: str) -> str:
    """Return a suffix that shows a non-ASCII host name in Punycode, because such a name can imitate another."""
    try:
        host = urlsplit(address).hostname or ""
        return "" if host.isascii() else f" → {host.encode('idna').decode()}"
    except ValueError:
        return ""


def _merged(runs: list[Run]) -> Runs:
    """Drop empty runs, and join neighbours that have the same style and link. Code spans stay separate."""
    merged: list[Run] = []
    for text, style, link in runs:
        if text:
            joins_last = merged and merged[-1][1:] == (style, link) and Style.CODE not in style
            merged.append(Run(merged.pop().text + text if joins_last else text, style, link))
    return tuple(merged)
