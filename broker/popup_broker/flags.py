"""The flags shared by all commands that show a request. They may also come before the command's name."""

import argparse
from typing import Any

_LANGUAGES = ("zh", "zh-CN", "en", "en-US")
# Ten years: longer than anybody waits, but small enough that no timer overflows.
_MOST_SECONDS = 10 * 365 * 86400


def add_window_flags(parser: argparse.ArgumentParser, default: Any) -> None:
    for flag, metavar, summary in (
        ("--ui-lang", f"{{{','.join(_LANGUAGES)}}}", "the window's language (default: the system's)"),
        ("--ui-timeout-seconds", "N", "give up after N seconds, with a countdown (default: never)"),
        ("--header-text", "TEXT", "replaces the tool's name in the top bar"),
    ):
        parser.add_argument(flag, metavar=metavar, default=default, help=summary)


def check_values(flags: argparse.Namespace) -> None:
    """Check these flags' values, and turn the numbers into floats. Raises ValueError.

    The exit status for a bad value depends on the command. So argparse must not do this check, because it would stop
    before it had read the command's name.
    """
    if flags.ui_lang not in (None, *_LANGUAGES):
        raise ValueError(f"argument --ui-lang: {flags.ui_lang!r} is not one of {', '.join(_LANGUAGES)}")
    flags.max_wait_seconds = _seconds("--max-wait-seconds", flags.max_wait_seconds)
    flags.ui_timeout_seconds = _seconds("--ui-timeout-seconds", flags.ui_timeout_seconds)
    if flags.ui_timeout_seconds == 0:
        raise ValueError("argument --ui-timeout-seconds: must be more than 0; leave it out to wait for ever")


def _seconds(flag: str, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        if 0 <= (number := float(text)) <= _MOST_SECONDS:
            return number
    except ValueError:
        pass
    raise ValueError(f"argument {flag}: {text!r} is not a number of seconds from 0 to {_MOST_SECONDS}")
