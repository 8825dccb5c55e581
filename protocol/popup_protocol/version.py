"""The release number, whose one source is pyproject.toml."""

import re
from functools import cache
from importlib import metadata


@cache
def release() -> str:
    return metadata.version("popup-mcp")


def release_numbers(text: str) -> tuple[int, ...]:
    """Major, minor and patch, for ordering releases."""
    return tuple(int(number) for number in re.findall(r"\d{1,9}", text)[:3])
