"""The flags that every command which asks in the window takes."""

import argparse
from typing import Any

# Longer than anybody waits, and short enough for every timer on the way.
_MOST_SECONDS = 10 * 365 * 86400


def add_window_flags(parser: argparse.ArgumentParser, default: Any) -> None:
    parser.add_argument(
        "--ui-lang",
        choices=("zh", "zh-CN", "en", "en-US"),
        default=default,
        help="the window's language (default: the system's)",
    )
    parser.add_argument(
        "--ui-timeout-seconds",
        type=_positive_seconds,
        metavar="N",
        default=default,
        help="give up after N seconds, with a countdown (default: never)",
    )
    parser.add_argument(
        "--header-text", metavar="TEXT", default=default, help="replaces the tool's name in the top bar"
    )


def seconds(text: str) -> float:
    try:
        if 0 <= (number := float(text)) <= _MOST_SECONDS:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds from 0 to {_MOST_SECONDS}")


def _positive_seconds(text: str) -> float:
    if number := seconds(text):
        return number
    raise argparse.ArgumentTypeError("must be more than 0; leave it out to wait for ever")
