"""Masking the credentials in a text.

The patterns are our own, because every hook loads them and the maintained scanners are tens of megabytes. See
docs/assistant.md.

Masking takes linear time, because every pattern starts at a fixed word and backtracks only a bounded distance.
"""

from __future__ import annotations

import re

# `typing` takes several milliseconds to import, which every hook would pay.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

MASK = "(secret)"

# Matches API tokens by their issuer's prefix, such as `ghp_`, wherever they appear.
_TOKEN = r"""
    (?<![A-Za-z0-9_-]) (?:
        (?: gh[pousr]_ | github_pat_ | gl(?:pat|dt|rt|ptt|sa|c)[_-] | npm_ | pypi-AgE | hf_ | gsk_ | xai- | pplx- | r8_
          | sk- | [sr]k_(?:live|test|prod)_ | whsec_ | xox[abeoprs][.-] | xapp- | do[opr]_v1_ | dckr_pat_
          | shp(?:at|ss|ca|pa)_ | sbp_ | sb_secret_ | lin_api_ | ntn_ | sntry[su]_ | tskey-
          | nvapi- | ATATT3 | GOCSPX- | PMAK- | pul- | dapi
        ) (?=[A-Za-z_-]{0,60}+[0-9]|[A-Za-z]{30}) [A-Za-z0-9_=-]{20,}+
      | (?: ya29 | hv[sb] | SG | dp\.(?:pt|st) ) \. (?=[\w-]{20}) [\w.-]++
      | (?: AKIA | ASIA | ABIA | ACCA ) [A-Z0-9]{16} \b | LTAI[A-Za-z0-9]{12,20} \b | AKID[A-Za-z0-9]{32} \b
      | AIza[\w-]{35,}+ | AGE-SECRET-KEY-1[A-Z0-9]{58} | eyJ[\w-]{8,}+ \. eyJ[\w-]{8,}+ \. [\w-]*+
    )
"""
_QUOTED = r"""(?<=")(?:[^"\\\n]|\\[^"\n]|\\"(?![\s,}\\]))++ | (?<=')[^'\n]++"""
_QUOTE = r"""(?:\\?["'])?+"""
# Matches an unquoted value. It stops before the next command or parameter, so that those are not masked.
_WORD = r"""(?: (?![,;](?:\s|$) | && | \|\| | \$\( | [;&][A-Za-z_ ]{1,30}+=) [^\s"'`\\] | \\(?![\s"'\\n]) )++"""
_ARGUMENT = rf"{_QUOTE} (?P<secret> {_QUOTED} | (?![-<>|&;]){_WORD} )"
_SECRET_WORD = r"pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|auth|key"

# Contexts that always hold a credential, as (keywords, pattern). The group `secret` is the part to mask.
# To save time, a pattern is tried only if the text contains one of its keywords.
_PLACES = (
    (("://",), r"""://[^\s/:"']{0,256}+ : (?P<secret>[^\s/"']{1,256}) @"""),
    (("://",), r"""://[\w.-]{0,64}+ : (?![0-9]*+/) (?P<secret>[^\s"'@]{1,128}+) @"""),
    (("://",), r"://(?P<secret>[0-9a-f]{32,64}+)@"),
    (("hooks",), r"(?:hooks\.slack\.com/[a-z]++|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]++)"),
    (("sig", "key="), r"[?&](?:sig|signature|x-amz-signature|key)=(?P<secret>[\w%+/=.-]{16,}+)"),
    (
        ("authorization",),
        rf"""authorization {_QUOTE} \]? [ \t]{{0,8}}+ [:=,] [ \t]{{0,8}}+ [fr]?{_QUOTE}
        (?: (?:bearer|basic|token|digest|apikey|bot|negotiate) [ ]{{1,8}}+
          | (?=[\w+/=-]{{16}}) (?=[a-z_-]{{0,60}}+[0-9]) )
        (?P<secret>{_WORD})""",
    ),
    (("bearer",), r"bearer[ ]{1,8}+(?P<secret>(?=[a-z._-]{0,60}+[0-9])[\w.~+/=-]{8,}+)"),
    (("cookie",), rf"""cookie{_QUOTE}:[ ]?{_QUOTE}(?P<secret>[\w.-]{{1,64}}+=[^\n"'\\]++)"""),
    (
        ("--",),
        rf"""--(?:[a-z]{{1,20}}+-){{0,3}} (?:pass(?:word|wd|phrase)?|secret|token|(?:api|access|secret)-?key)
        [ ]{{1,8}}+ {_ARGUMENT}""",
    ),
    (
        ("curl",),
        rf"""[ ](?-i:-[uU]|--user|--proxy-user) [ =]? {_QUOTE} [^\s:"']{{0,128}}+ : (?![0-9]{{1,5}}\s)
        (?P<secret>{_WORD})""",
    ),
    (("mysql", "mariadb"), rf"(?:mysql|mariadb)[^\n|;&]{{0,200}}?[ ](?-i:-p){_ARGUMENT}"),
    (("sshpass", "login", "mongo"), rf"(?:sshpass|[ ]login|mongo)[^\n|;&]{{0,200}}?[ ](?-i:-p)[ ]?{_ARGUMENT}"),
    (("redis-cli",), rf"redis-cli[^\n|;&]{{0,200}}?[ ]-a[ ]{_ARGUMENT}"),
    (("aws_", "_authtoken"), rf"(?:aws_secret_access_key|aws_session_token|_authtoken)[ ](?![=:]){_ARGUMENT}"),
    (("machine",), rf"\blogin[ ]\S{{1,128}}+\s{{1,16}}+password[ ]{_ARGUMENT}"),
    (("identified", "password"), r"(?:identified[ ]by|[ ]password)[ ]'(?P<secret>[^'\n]++)"),
    (("env ",), rf"(?-i:\bENV[ ][A-Z_]{{0,40}}(?:PASSWORD|SECRET|TOKEN|_KEY))[ ]{_ARGUMENT}"),
    (("密", "令", "："), r"(?:密码|密钥|口令|令牌|password(?=：))[ ]?[:：=是为][ ]?(?P<secret>[!-~]{4,}+)"),
    # These patterns match secrets in an agent's Markdown: "**Password:** `…`", a table row, or "the API key is …".
    (("pass",), r"pass(?:word|phrase) [*`]{0,3}+ [ ]?[:=|] \*{0,2}+ [ ]{0,8}+ `(?P<secret>[^\s`]++)(?=`)"),
    (
        ("pass", "secret", "token", "key"),
        r"""(?:pass(?:word|phrase)|secret|token|(?:api|access)[ _-]key) [*`]{0,3}+ (?:[ ]?[:|]|[ ]is) \*{0,2}+
        [ ]{1,8}+ `?+ (?P<secret>(?=[^\s0-9]{0,60}+[0-9]) [^\s`"'()\[|]{8,512}+) (?![^\s`|])""",
    ),
    (("</",), r"<(?:password|passphrase|secret|token|api_?key)>(?P<secret>[^<\n]++)(?=</)"),
)  # fmt: skip

# Matches a name such as `db_password` and its assignment operator. `_assigns_a_credential` then checks the match.
_ASSIGNED = rf"""
    (?i:{_SECRET_WORD}) [\w-]{{0,40}}+ (?P<end>) {_QUOTE} \]?
    (?P<sign> [ \t]{{0,40}}+ (?: :[ ]str[ ]= | := | => | =(?!=) | :(?!:) ) [ \t]{{0,40}}+ )
"""
_VALUE = rf"""(?:[bfru](?=["']))?+ (?P<quote>{_QUOTE}) (?P<secret> {_QUOTED} | {_WORD} )"""
_SECRET_NAME = r"""
    (?: password | passwd | passphrase | secret | token | credentials? | (?:^|_|db|pg)pass | _pwd | (?:^|_)auth
      | (?:api|access|secret|private|signing|encryption|master|license|account|app|auth|client|subscription)_?key )
    (?: _?[0-9]+ | _(?:base|data|value|prod|production|live|dev|test|staging|b64|base64|old|new|hash) )* $
"""
# Matches a placeholder rather than a real secret: a variable, a template field, or the mask itself.
_REFERENCE = r"\$[{(]|\$[A-Z_a-z][\w:]*+(?![$./+!#%*])|\{|<[A-Za-z_-]++(?:[> ]|$)|%[\w(]|\*\*[*\s]|\.\.\.|…|\(secret\)"
# Matches values that are source code or prose, not secrets. One case per line: a call or operator; an attribute; an
# argument or a type; a keyword; a small number; the start of a sentence.
_CODE = r"""
    [A-Za-z_][\w.]{0,80}+[(\[<] | [(\[>] | [!&*|#-][A-Za-z_.]*+(?![^\s(,;)])
  | (?:self|this|cls|settings|config|options|args|process|os|env|var|req|request)\??\.[A-Za-z_]
  | [A-Za-z_]{1,40}+(?:\.[A-Za-z_]{1,40}+)*+(?:[,)]|;(?!\S))
  | [A-Za-z_][\w.]{0,80}+[ ][|=][ ] | \w{1,40}+\.[A-Z][a-z]++[,)]
  | (?i:str|string|bytes|int|bool|boolean|any|none|null|nil|undefined|true|false|await|new|not|yes|no)(?![\w@-])
  | [0-9]{1,3}+(?!\S)
  | (?:[Tt]he|[Aa]n?|Your|Optional)[ ][A-Za-z`]
"""
# Upper-case names with these suffixes, such as `SECRET_KEY_FILE`, describe a credential but do not hold one.
_ABOUT_A_SECRET = r"_(?:FILE|PATH|DIR|URL|URI|NAME|ID|ARN|TYPE|LENGTH|LIMIT|COUNT|TTL|EXPIRY|HEADER|ENABLED|REQUIRED)$"
_KEY_BLOCK = r"(?s)(-----BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY(?: BLOCK)?-----)((?:(?!-----(?:END|BEGIN)).){0,20000}+)"
_LONGEST_NAME = 60
# A long text is searched in windows of this many characters, which end at a line break if there is one.
_LEAST_WINDOW, _MOST_WINDOW = 2000, 3000
# How far to look past a window's end for a match that starts inside it. Only a few short patterns span a line break.
_PAST_LINE_BREAK, _PAST_CUT = 500, 5000


def mask(text: str) -> str:
    """Replace each credential with `MASK`. Line breaks are kept, and masking the result again changes nothing."""
    if "PRIVATE KEY" in text:
        text = re.sub(_KEY_BLOCK, _mask_key_block, text)
    lowered = text.lower()
    for words, pattern in _PLACES:
        if any(word in lowered for word in words):
            text = _replace(re.compile(pattern, re.I | re.X | re.A), _mask_secret_group, text)
    return _replace(re.compile(_TOKEN, re.X | re.A), lambda _: MASK, _mask_assignments(text))


def mask_data(value: Any) -> Any:
    """Mask the credentials in every string of JSON-like data. The value of a key like `password` is masked whole."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, list | tuple):
        return [mask_data(item) for item in value]
    if isinstance(value, dict):
        return {key: _mask_field(str(key), item) for key, item in value.items()}
    return value


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Yield the pattern's matches. It searches one window at a time, because a search stops all other threads."""
    start = 0
    while start < len(text):
        line_end = text.find("\n", start + _LEAST_WINDOW, start + _MOST_WINDOW)
        end = start + _MOST_WINDOW if line_end < 0 else line_end
        limit = end + (_PAST_CUT if line_end < 0 else _PAST_LINE_BREAK)
        while (near := pattern.search(text, start, limit)) and near.start() < end:
            if found := pattern.match(text, near.start()):
                yield found
            start = found.end() if found else near.start() + 1
        start = max(start, end)


def _replace(pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str], text: str) -> str:
    pieces, copied_to = list[str](), 0
    for found in _matches(pattern, text):
        pieces += [text[copied_to : found.start()], replacement(found)]
        copied_to = found.end()
    return "".join([*pieces, text[copied_to:]])


def _mask_field(name: str, value: Any) -> Any:
    is_secret = _is_secret_name(name[-_LONGEST_NAME:]) or name.lower() in ("authorization", "cookie")
    is_secret |= name.isupper() and name.endswith("_KEY")
    return MASK if is_secret and value and isinstance(value, str) else mask_data(value)


def _mask_secret_group(found: re.Match[str]) -> str:
    if re.match(_REFERENCE, found["secret"]):
        return found[0]
    return found.string[found.start() : found.start("secret")] + MASK + found.string[found.end("secret") : found.end()]


def _mask_key_block(found: re.Match[str]) -> str:
    begin, body = found.groups()
    if not found.string.startswith("-----END", found.end()) or not re.search(r"[A-Za-z0-9+/]{16}", body):
        # The private key is truncated, or the text only mentions its BEGIN marker. Mask only long Base64 runs.
        return begin + re.sub(r"[A-Za-z0-9/][A-Za-z0-9+/=]{31,}+", MASK, body)
    # Keep the leading + or - of each line, in case the key is inside a diff.
    return begin + re.sub(r"(?m)^([-+ \t]*+)[^\r\n]++", rf"\1{MASK}", body)


def _mask_assignments(text: str) -> str:
    """Mask the values in `PGPASSWORD=…`, `"apiKey": "…"` and the like, but not the expressions in source code."""
    value_at = re.compile(_VALUE, re.X).match
    pieces, copied_to = list[str](), 0
    for found in _matches(re.compile(_ASSIGNED, re.X | re.A), text):
        if found.start() >= copied_to and _assigns_a_credential(found) and (value := value_at(text, found.end())):
            pieces += [text[copied_to : value.start("secret")], MASK]
            copied_to = value.end("secret")
    return "".join([*pieces, text[copied_to:]])


def _assigns_a_credential(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - _LONGEST_NAME) : found.end("end")]
    after = found.string[found.end() : found.end() + 200]
    name = re.split(r"[^\w-]", before, flags=re.A)[-1]
    # After a shell variable or a command-line flag, treat the text as a literal value and never as a code expression.
    is_shell = found["sign"] == "=" and (name.isupper() or name.startswith("-"))
    if not _is_secret_name(name):
        is_variable = name.isupper() and re.search(r"_KEY$|PASSWORD_|SECRET_|_TOKEN_", name)
        looks_random = re.match(r"""["']?(?=[A-Za-z_-]*+[0-9])[\w+/=-]{16}""", after)
        if not (is_variable and (is_shell or looks_random)) or re.search(_ABOUT_A_SECRET, name):
            return False
    if re.match(rf"[bfru]?{_QUOTE}(?:{_REFERENCE})", after) or found["sign"] == "= ":
        return False
    if is_shell or re.match(r"""[bfru]?\\?["']""", after):
        return True
    is_attribute = before.removesuffix(name).endswith(("self.", "this.", "cls.")) or "]" in found[0]
    return not is_attribute and not re.match(_CODE, after, re.X)


def _is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()
    # `Pwd` means the password in a database connection string, but `PWD` and `pwd` mean the working directory.
    return name == "Pwd" or re.search(_SECRET_NAME, words, re.X) is not None
