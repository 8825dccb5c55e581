"""Builds, adds, repairs and removes popup-mcp's server entry in a host's configuration."""

import argparse
import ctypes
import os
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from popup_broker.install.config import Config, wait_within
from popup_broker.install.editing import HostFile, Place, Unusable
from popup_protocol.storage import paths
from popup_protocol.storage.paths import TOKEN_VARIABLE
from popup_protocol.system import desktop, programs

NAME = "popup-mcp"
_PERSONAL_FLAGS = ("--ui-lang", "--ui-timeout-seconds", "--header-text")
# Fields that configure a transport other than stdio. If they appear alongside `command`, a host may ignore the command
# or reject its whole configuration.
_OTHER_TRANSPORT = """
    type transport transportType url httpUrl serverUrl tcp headers headersHelper http_headers http_headers_helper
    env_http_headers bearer_token bearer_token_env_var auth oauth oauth_resource oauthClientId oauthClientSecret
    oauthPublicClient oauthResource scopes authProviderType targetAudience targetServiceAccount
""".split()  # noqa: SIM905
# Runs popup-mcp outside a Flatpak's sandbox, which has neither our Python nor our libraries.
_OUT_OF_SANDBOX = ["/usr/bin/flatpak-spawn", "--host", "--watch-bus"]
_SPECIAL_TO_CMD = re.compile(r"[\s&|<>()^,;=]")


def find(file: HostFile, config: Config) -> dict[str, Any] | None:
    if not isinstance(file.get([config.section]), dict | None):
        raise Unusable(f"its {config.section} should be an object")
    found = file.get([config.section, NAME])
    if not isinstance(found, dict | None):
        raise Unusable(f"its {NAME} entry should be an object")
    return found


def add(file: HostFile, config: Config) -> None:
    """Add the entry. In an existing one, replace how the server is started and keep the person's other fields."""
    place, old = (config.section, NAME), find(file, config)
    try:
        new = _wanted(config, old or {})
    except (TypeError, ValueError):
        raise Unusable(f"its {NAME} entry has a field of the wrong type") from None
    for inner_place, value in _differences(place, old, new):
        file.put(inner_place, value)
    for field in leftovers(config, old or {}):
        if field not in new:
            file.remove((*place, field))


def remove(file: HostFile, config: Config) -> None:
    file.undo()
    if find(file, config) is not None:
        file.remove((config.section, NAME))


def leftovers(config: Config, entry: Mapping[str, Any]) -> list[str]:
    """Return the entry's fields that configure a transport other than stdio."""
    fields = [*_OTHER_TRANSPORT, *(["args", "env"] if config.command_is_list else [])]
    return [field for field in fields if field in entry and entry[field] not in ("stdio", "local")]


def own_path() -> str:
    """Return the path of this `popup-mcp`. Symlinks are not resolved, because an upgrade may move their targets."""
    if programs.FROZEN:
        return sys.executable
    called, suffix = Path(sys.argv[0]).absolute(), ".exe" if os.name == "nt" else ""
    folder = called.parent if called.stem == NAME else Path(sysconfig.get_path("scripts"))
    return os.path.normpath(folder / f"{NAME}{suffix}")


def own_variables() -> dict[str, str]:
    """The environment variables that a host must pass, so that popup-mcp finds the same files as it does now."""
    moved = paths.moved_home()
    return {paths.HOME_VARIABLE: str(moved)} if moved else {}


def command_of(entry: Mapping[str, Any]) -> list[str]:
    """Return the entry's program and arguments, without the Flatpak wrapper or quotes that `_command` adds."""
    launch = _launch_fields(entry)
    parts = [launch.get("path", launch.get("command")), launch.get("args")]
    words = [str(word) for part in parts for word in (part if isinstance(part, list) else [part]) if word is not None]
    if words[: len(_OUT_OF_SANDBOX)] == _OUT_OF_SANDBOX:
        words = [word for word in words[len(_OUT_OF_SANDBOX) :] if not word.startswith("--env=")]
    return [word.strip('"') for word in words[:1]] + words[1:]


def flags_of(entry: Mapping[str, Any]) -> dict[str, str]:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in (*_PERSONAL_FLAGS, "--max-wait-seconds"):
        parser.add_argument(flag, dest=flag, nargs="?")
    given = vars(parser.parse_known_args(command_of(entry)[1:])[0])
    return {flag: value for flag, value in given.items() if value is not None}


def _launch_fields(entry: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the object that holds the command, arguments and variables. It may be under `transport` or `command`."""
    nested = entry.get("command", entry.get("transport"))
    return nested if isinstance(nested, dict) else entry


def _wanted(config: Config, old: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields that the entry should have, keeping the old entry's variables and window flags."""
    flags = {flag: value for flag, value in flags_of(old).items() if flag in _PERSONAL_FLAGS}
    if limit := config.timeout.seconds if config.timeout else config.fixed_limit:
        flags["--max-wait-seconds"] = str(wait_within(limit))
    arguments = [word for pair in flags.items() for word in (["=".join(pair)] if pair[1][:1] == "-" else pair)]
    variables = own_variables()
    command = [*_command(config, variables), *arguments]

    entry: dict[str, Any] = {
        name: value if name == "type" else old.get(name, value) for name, value in config.extras.items()
    }
    entry |= {"command": command} if config.command_is_list else {"command": command[0], "args": command[1:]}
    if timeout := config.timeout:
        entry[timeout.field] = timeout.seconds * timeout.units_per_second

    if config.forwards == "names":
        names = [*(desktop.FORWARDED if desktop.USES_DISPLAY_VARIABLES else ()), TOKEN_VARIABLE]
        entry["env_vars"] = list(dict.fromkeys([*old.get("env_vars", ()), *names]))
    elif config.forwards and desktop.USES_DISPLAY_VARIABLES and config.launch != "flatpak":
        # Write references such as "$DISPLAY" instead of the present values, which change with each login.
        variables |= {name: config.forwards.replace("NAME", name) for name in desktop.FORWARDED}
    field = "environment" if config.command_is_list else "env"
    if variables := variables | dict(_launch_fields(old).get("env") or {}) | dict(old.get(field) or {}):
        entry[field] = variables
    return entry


def _command(config: Config, variables: Mapping[str, str]) -> list[str]:
    program = own_path()
    if config.launch == "flatpak":
        return [*_OUT_OF_SANDBOX, *(f"--env={name}={value}" for name, value in variables.items()), program]
    if config.launch == "shell on Windows" and sys.platform == "win32" and _SPECIAL_TO_CMD.search(program):
        # Prefer the 8.3 short path, which works with or without a shell. Quote the path if the volume has none.
        short = str(_short_form(Path(program).parent) / Path(program).name)
        return [f'"{program}"' if _SPECIAL_TO_CMD.search(short) else short]
    return [program]


def _short_form(folder: Path) -> Path:
    """The folder's 8.3 name on Windows, which holds no spaces."""
    buffer = ctypes.create_unicode_buffer(32768)
    if windows := getattr(ctypes, "windll", None):
        windows.kernel32.GetShortPathNameW(str(folder), buffer, len(buffer))
    return Path(buffer.value or folder)


def _differences(place: Place, old: object, new: object) -> Iterator[tuple[Place, object]]:
    """Yield the key path and new value of each changed field. Writing only those keeps the user's comments."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in new.items():
            yield from _differences((*place, name), old.get(name), value)
    elif old != new:
        yield place, new
