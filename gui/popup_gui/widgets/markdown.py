"""Markdown to the HTML that Qt's text widgets draw. It holds no raw HTML, no image, and no link but http(s)."""

import html
from collections.abc import Iterator, MutableMapping, Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from popup_gui import system
from popup_gui.look.theme import MONO_FAMILY, css, px
from popup_gui.look.tokens import Color
from popup_protocol.text import visible

# Lexers are regular expressions, and some are slow on long input.
_MOST_HIGHLIGHTED_CHARACTERS = 20_000
_DIFF_LINES = {("+++ ", "--- ", "@@", "diff "): Color.SECONDARY, ("+",): Color.GREEN_TEXT, ("-",): Color.RED_TEXT}
_TOKENS = {
    "Token.Comment": Color.SECONDARY,
    "Token.Keyword": Color.PURPLE_TEXT,
    "Token.Operator.Word": Color.PURPLE_TEXT,
    "Token.Literal.String": Color.GREEN_TEXT,
    "Token.Literal.Number": Color.ORANGE_TEXT,
    "Token.Name.Decorator": Color.ORANGE_TEXT,
    **dict.fromkeys((f"Token.Name.{kind}" for kind in ("Function", "Class", "Tag", "Builtin")), Color.BLUE_TEXT),
}

Environment = MutableMapping[str, Any]


def to_html(source: str, boxes_code: bool) -> str:
    # The second pass catches what was written as an entity.
    return visible(_parser().render(visible(source), {"boxes_code": boxes_code})).rstrip()


def style_sheet() -> str:
    families = ", ".join(f"'{family}'" for family in (MONO_FAMILY, *system.CHINESE_FONTS))
    return f"""
        p, ul, ol, blockquote {{ margin-top: 0; margin-bottom: {px(7)}px }}
        p, li {{ line-height: 115% }}
        li ul, li ol {{ margin-bottom: 0 }}
        blockquote {{ margin-left: {px(14)}px; color: {css(Color.SECONDARY)} }}
        p.h1, p.h2 {{ font-size: {px(15)}px }}
        p.h1, p.h2, p.h3, strong, th {{ font-weight: 600 }}
        code, pre {{ font-family: {families}; font-size: {px(12)}px }}
        code {{ background-color: {css(Color.CONTROL)} }}
        pre {{ white-space: pre-wrap; margin: 0; line-height: 115% }}
        a {{ color: {css(Color.BLUE_TEXT)}; text-decoration: none }}
        .address {{ color: {css(Color.SECONDARY)} }}
        table {{ margin-top: {px(5)}px; margin-bottom: {px(5)}px }}
        table.grid {{ border-collapse: collapse; border-color: {css(Color.BORDER)}; border-style: solid }}
        th {{ text-align: left }}
        .grid th, .grid td {{ border: 1px solid {css(Color.BORDER)}; padding: {px(4)}px {px(9)}px }}
    """


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://"))

    def normalizeLinkText(self, link: str) -> str:
        """Left encoded, so that a look-alike name shows as what it is."""
        return self.normalizeLink(link)


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("js-default", {"html": False, "breaks": True}).disable("image")
    rules = {"fence": _code, "code_block": _code, "link_close": _link_end, "heading_open": _heading}
    for name, rule in rules.items():
        parser.add_render_rule(name, rule)
    # Qt gives heading tags sizes of its own.
    parser.add_render_rule("heading_close", lambda *_: "</p>")
    parser.add_render_rule("table_open", lambda *_: '<table class="grid" border="1" cellspacing="0">')
    return parser


def _heading(renderer: object, tokens: Sequence[Token], index: int, options: object, env: Environment) -> str:
    return f'<p class="{min(tokens[index].tag, "h3")}">'


def _link_end(renderer: object, tokens: Sequence[Token], index: int, options: object, env: Environment) -> str:
    """The address follows the link's text, so that it is seen before any click."""
    start = next(place for place in range(index, -1, -1) if tokens[place].type == "link_open")
    address, text = str(tokens[start].attrs["href"]), "".join(token.content for token in tokens[start:index])
    return "</a>" if text == address else f'</a> <span class="address">({html.escape(address)})</span>'


def _code(renderer: object, tokens: Sequence[Token], index: int, options: object, env: Environment) -> str:
    code, language = tokens[index].content.removesuffix("\n"), next(iter(tokens[index].info.lower().split()), "")
    body = "".join(
        f'<span style="color:{css(ink)}">{html.escape(text)}</span>' if ink else html.escape(text)
        for ink, text in _coloured(code, language)
    )
    padding = px(12) if env["boxes_code"] else 0
    return f'<table width="100%" cellspacing="0" cellpadding="{padding}"><tr><td><pre>{body}</pre></td></tr></table>'


def _coloured(code: str, language: str) -> Iterator[tuple[Color | None, str]]:
    if language in ("diff", "patch", "udiff") or (not language and code.startswith(("diff --git", "--- ", "@@ "))):
        for line in code.splitlines(keepends=True):
            yield next((ink for start, ink in _DIFF_LINES.items() if line.startswith(start)), None), line
    elif lexer := _lexer(language) if len(code) <= _MOST_HIGHLIGHTED_CHARACTERS else None:
        for kind, text in lexer.get_tokens(code):
            yield next((ink for start, ink in _TOKENS.items() if str(kind).startswith(start)), None), text
    else:
        yield None, code


def _lexer(language: str) -> Any:
    if not language:
        return None
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return None
