"""The description of a file in which a host lists its MCP servers."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

# The longest timeout that is safe in JavaScript, whose timers overflow at 2**31 ms and then fire at once.
LONGEST_SECONDS = 2_147_000

Syntax = Literal["strict", "comments", "lenient"]


class Timeout(NamedTuple):
    """The field of a server entry that sets the host's tool call timeout, and the value to give it."""

    field: str
    seconds: int
    units_per_second: int = 1


class Config(NamedTuple):
    """Where a host lists its MCP servers, and what an entry there looks like."""

    path: Path
    section: str = "mcpServers"
    timeout: Timeout | None = None
    # The host's tool call timeout in seconds, if it cannot be configured.
    fixed_limit: int | None = None
    # How an entry passes one of the host's environment variables to the server: a pattern such as "$NAME", or "names"
    # if the entry lists the variables' names.
    forwards: str | None = None
    # Whether `command` is a list of the program and its arguments, with the variables in `environment`.
    command_is_list: bool = False
    # Further fields that a new entry needs.
    extras: Mapping[str, object] = {}
    # If one of these programs is on the PATH, the host is present even before its folder exists.
    programs: tuple[str, ...] = ()
    # Paths that exist once the host has been run. If none are given, the config file's folder is checked.
    traces: tuple[Path, ...] = ()
    # The names of the files beside `path` that the host merges, in the order in which it reads them.
    merged_files: tuple[str, ...] = ()
    # The JSON dialect that the host accepts: plain, with comments, or anything that popup-mcp can parse.
    syntax: Syntax = "lenient"
    # How the host starts the entry's command.
    launch: Literal["direct", "shell on Windows", "flatpak"] = "direct"

    def files(self) -> list[Path]:
        """Return the files that the host merges, the highest priority last. There is always at least one."""
        siblings = [self.path.with_name(name) for name in self.merged_files]
        return [sibling for sibling in siblings if sibling.exists()] or [self.path]


def present(configs: Sequence[Config]) -> list[Config]:
    """Return the configs whose host has been used, or failing that, those whose programs are on the PATH."""
    used = [config for config in configs if any(map(Path.exists, config.traces or [config.path.parent]))]
    return used or [config for config in configs if any(map(shutil.which, config.programs))]


def wait_within(limit: int) -> int:
    """Return how long a call may wait, so that it returns `pending` before the host's `limit` in seconds."""
    return limit - min(10, limit // 4)
