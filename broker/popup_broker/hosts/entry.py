"""popup-mcp's entry in a host's configuration."""

import argparse
import os
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from popup_broker.hosts.table import Config, wait_within
from popup_protocol import desktop, paths, programs
from popup_protocol.stored.pairings import TOKEN_VARIABLE

NAME = "popup-mcp"
_PERSONAL_FLAGS = ("--ui-lang", "--ui-timeout-seconds", "--header-text")


def own_path() -> str:
    """Links are not followed: the one on the PATH is what outlasts an upgrade."""
    if programs.FROZEN:
        return sys.executable
    called, suffix = Path(sys.argv[0]).absolute(), ".exe" if os.name == "nt" else ""
    folder = called.parent if called.stem == NAME else Path(sysconfig.get_path("scripts"))
    return os.path.normpath(folder / f"{NAME}{suffix}")


def command_of(entry: Mapping[str, Any]) -> list[str]:
    parts = [entry.get("command"), entry.get("args")]
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part]) if word is not None]


def flags_of(entry: Mapping[str, Any]) -> dict[str, str]:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in (*_PERSONAL_FLAGS, "--max-wait-seconds"):
        parser.add_argument(flag, dest=flag, nargs="?")
    given = vars(parser.parse_known_args(command_of(entry)[1:])[0])
    return {flag: value for flag, value in given.items() if value is not None}


def wanted(config: Config, old: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that installing sets. What the person added to an older entry is kept."""
    flags = {flag: value for flag, value in flags_of(old).items() if flag in _PERSONAL_FLAGS}
    if limit := config.timeout[1] if config.timeout else config.fixed_limit:
        flags["--max-wait-seconds"] = str(wait_within(limit))
    arguments = [word for pair in flags.items() for word in (["=".join(pair)] if pair[1][:1] == "-" else pair)]
    entry: dict[str, Any] = {name: old.get(name, value) for name, value in config.extras.items()}
    is_opencode = config.shape == "opencode"
    entry |= {"command": [own_path(), *arguments]} if is_opencode else {"command": own_path(), "args": arguments}
    if config.timeout:
        field, seconds, per_second = config.timeout
        entry[field] = seconds * per_second

    field = "environment" if is_opencode else "env"
    variables = {paths.HOME_VARIABLE: str(moved)} if (moved := paths.moved_home()) else {}
    if config.forwards == "names":
        names = [*(desktop.FORWARDED if desktop.USES_DISPLAY_VARIABLES else ()), TOKEN_VARIABLE]
        entry["env_vars"] = list(dict.fromkeys([*old.get("env_vars", ()), *names]))
    elif config.forwards and desktop.USES_DISPLAY_VARIABLES:
        # By reference, because the values change with each login.
        variables |= {name: config.forwards.replace("NAME", name) for name in desktop.FORWARDED}
    if variables:
        entry[field] = variables | dict(old.get(field) or {})
    return entry
