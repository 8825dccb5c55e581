"""The helper process that runs Pygments for `highlight.py`. Each request and each reply is one line of JSON."""

import faulthandler
import json
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import PureWindowsPath

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.util import ClassNotFound

_LEXING_SECONDS = 3
_IDLE_SECONDS = 10
# Maps the prefix of a Pygments token type to the name of a colour in `look/tokens.py`.
_INKS = {
    "Token.Comment": "SECONDARY",
    "Token.Generic.Prompt": "SECONDARY",
    "Token.Keyword": "PURPLE_TEXT",
    "Token.Operator.Word": "PURPLE_TEXT",
    "Token.Literal.String": "GREEN_TEXT",
    "Token.Literal.Number": "ORANGE_TEXT",
    "Token.Name.Decorator": "ORANGE_TEXT",
    **dict.fromkeys((f"Token.Name.{kind}" for kind in ("Function", "Class", "Tag", "Builtin")), "BLUE_TEXT"),
}
_COMMAND_SEPARATORS = ("&&", "||", "|", ";")


def serve() -> int:
    # Use faulthandler's watchdog as the timeout. It runs in C, so it can end the process even during a regex match.
    faulthandler.dump_traceback_later(_IDLE_SECONDS, exit=True)
    for request in sys.stdin.buffer:
        faulthandler.dump_traceback_later(_LEXING_SECONDS, exit=True)
        print("started", flush=True)
        print(json.dumps(spans(*json.loads(request))), flush=True)
        faulthandler.dump_traceback_later(_IDLE_SECONDS, exit=True)
    return 0


def spans(text: str, language: str, file_name: str = "") -> list[tuple[int, int, str]]:
    """Return the text's colours as (start, end, colour). Stop early if the lexer drops or rewrites any text."""
    lexer = _lexer(language, PureWindowsPath(file_name).name)
    if lexer is None:
        return []
    found: list[tuple[int, int, str]] = []
    # Append a newline, because Pygments' console lexers ignore a last line that lacks one.
    whole, start = text + "\n", 0
    tokens = ((str(kind), token) for _, kind, token in lexer.get_tokens_unprocessed(whole))
    for kind, token in _with_commands(tokens) if "bash" in lexer.aliases else tokens:
        if not whole.startswith(token, start):
            break
        end = min(start + len(token), len(text))
        if end > start and (ink := _ink(kind)):
            joins_last = found and found[-1][1:] == (start, ink)
            found.append((found.pop()[0] if joins_last else start, end, ink))
        start += len(token)
    return found


def _with_commands(tokens: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Mark each command name in a shell script's tokens, because Pygments colours only the shell's built-ins."""
    at_start = True
    for kind, token in tokens:
        if token in _COMMAND_SEPARATORS and kind in ("Token.Operator", "Token.Punctuation"):
            yield "Token.Keyword", token
            at_start = True
        elif token.isspace() or token == "\\\n":
            yield kind, token
            at_start = at_start or (token.isspace() and "\n" in token)
        else:
            yield "Token.Name.Function" if at_start and kind == "Token.Text" else kind, token
            at_start = token in ("$(", "then", "else", "do") and kind == "Token.Keyword"


@lru_cache(32)
def _lexer(language: str, file_name: str) -> Lexer | None:
    try:
        kind = find_lexer_class_by_name(language) if language else find_lexer_class_for_filename(file_name)
    except ClassNotFound:
        kind = find_lexer_class_for_filename(file_name or f"file.{language}")
    return kind() if kind else None


@lru_cache(512)
def _ink(kind: str) -> str | None:
    return next((ink for start, ink in _INKS.items() if kind.startswith(start)), None)


if __name__ == "__main__":
    serve()
