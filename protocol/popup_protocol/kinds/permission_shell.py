"""Splits a shell command into its simple commands, words and here-documents, with the position of each.

`shlex` is not used because it gives no positions and ignores here-documents and substitutions. This one-pass parser
accepts any text. It is used only for highlighting, so a command that it misparses is still shown in full.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_TOKEN = re.compile(
    r"(?P<space>(?:[ \t\r]|\\\n)++)"
    r"|(?P<comment>#[^\n]*+)"
    r"|<<-?+(?!<)[ \t]*+(?P<delimiter>'[^'\n]++'|\"[^\"\n]++\"|\\?[A-Za-z_][\w.-]*+)"
    r"|(?P<opening>[$<>]?\()"
    r"|(?P<redirection>(?:\d|&)?(?:<<<|>>|>\||[<>]&?))"
    r"|(?P<separator>\|\||&&|\|&?|[;&\n`)])"
    r"|(?P<word>(?:[^\s;&|<>()`'\"\\$]++|\$(?!\()|'[^']*+'?|\"(?:[^\"\\]++|\\.)*+\"?|\\.)++)"
    r"|.",
    re.DOTALL,
)
_QUOTING = re.compile(r"['\"\\]")
# Matches a command substitution inside double quotes or an unquoted here-document. The shell runs it even there.
_SUBSTITUTION = re.compile(r"\\.|\$\((?P<round>(?:[^()]++|\([^()]*+\))*+)\)|`(?P<ticks>[^`]++)`", re.DOTALL)
# Stop looking for here-documents after this many unterminated ones, because each failed search scans all the text.
_MOST_MISSES = 3


class Word(NamedTuple):
    start: int
    end: int
    # The word without its quotes.
    text: str


class Heredoc(NamedTuple):
    """The lines of a here-document, without the line that ends it."""

    start: int
    end: int
    # Whether the shell runs the substitutions in it, as it does unless the delimiter is quoted.
    is_expanded: bool


@dataclass
class Command:
    """A program with its arguments."""

    words: list[Word] = field(default_factory=list)
    # The files to which the command redirects its output with `>`.
    outputs: list[Word] = field(default_factory=list)
    heredocs: list[Heredoc] = field(default_factory=list)
    # The previous command in the pipeline.
    piped_from: "Command | None" = None
    # The outer command whose `$(…)` or `<(…)` contains this one.
    within: "Command | None" = None


def commands_in(text: str, start: int, end: int, most_words: int) -> tuple[list[Command], bool]:
    """Parse text[start:end]. Return its commands, and whether it was fully parsed within `most_words` tokens."""
    found = [command := Command()]
    # For each bracket that is still open, the command that contains it.
    outer: list[Command] = []
    # The commands whose here-document starts on the next line, each with its delimiter.
    waiting: list[tuple[Command, str]] = []
    redirection, misses = "", 0
    while most_words > 0 and (token := _TOKEN.match(text, start, end)):
        start = token.end()
        most_words -= not token["space"]
        if token["word"]:
            word = Word(token.start(), start, _QUOTING.sub("", token["word"]))
            if not redirection:
                command.words.append(word)
            elif ">" in redirection:
                command.outputs.append(word)
            redirection = ""
        elif token["redirection"]:
            redirection = token["redirection"]
        elif token["delimiter"]:
            waiting.append((command, token["delimiter"]))
        elif token["separator"] == ")" and outer:
            command = outer.pop()
        elif token["opening"] or token["separator"]:
            outer += [command] if token["opening"] else []
            source = command if token["separator"] in ("|", "|&") else None
            if command.words or token["separator"] != "\n":
                found.append(command := Command(piped_from=source, within=outer[-1] if outer else None))
            redirection = ""
        if token["separator"] == "\n":
            for owner, delimiter in waiting:
                # With no terminator line, `<<` may be a bit shift, as in `$((1 << n))`, so parse the rest as commands.
                read = _read_heredoc(text, start, end, delimiter) if misses < _MOST_MISSES else None
                misses += read is None
                if read:
                    owner.heredocs.append(read[0])
                    start = read[1]
            waiting = []
    return found, start >= end


def substitutions_in(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Return the start and end of each `$(…)` or backquoted command in text[start:end]."""
    return [match.span(match.lastgroup) for match in _SUBSTITUTION.finditer(text, start, end) if match.lastgroup]


def _read_heredoc(text: str, start: int, end: int, delimiter: str) -> tuple[Heredoc, int] | None:
    """Return the here-document at `start` and the offset after it, or None if its terminator line is missing."""
    name = _QUOTING.sub("", delimiter)
    last_line = re.compile(rf"^\t*{re.escape(name)}\r?$", re.MULTILINE).search(text, start, end)
    if last_line is None:
        return None
    return Heredoc(start, max(start, last_line.start() - 1), name == delimiter), min(end, last_line.end() + 1)
