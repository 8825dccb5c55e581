"""`popup-mcp install` and `uninstall`."""

import argparse
import difflib
import sys
from collections.abc import Callable

from popup_broker.hosts.files import ConfigFile, Unusable, configs_present, path_of
from popup_broker.hosts.table import HOSTS, Config, Host


def install(flags: argparse.Namespace) -> int:
    return _edit_all(flags, ConfigFile.with_entry, "installed", "already installed")


def uninstall(flags: argparse.Namespace) -> int:
    return _edit_all(flags, ConfigFile.without_entry, "removed", "not installed")


def _edit_all(flags: argparse.Namespace, edit: Callable[[ConfigFile], str], done: str, unchanged: str) -> int:
    by_name = {host.name: host for host in HOSTS}
    if unknown := [name for name in flags.hosts if name.lower() not in by_name]:
        print(f"popup-mcp: no host is called {unknown[0]!r}. Choose from: {', '.join(by_name)}.", file=sys.stderr)
        return 2
    named = [by_name[name] for name in dict.fromkeys(map(str.lower, flags.hosts))]
    targets: list[tuple[Host, Config]] = [
        (host, config) for host in named or HOSTS for config in configs_present(host) or host.configs[: bool(named)]
    ]
    if not targets:
        print(f"popup-mcp: found no host here. Name one: {', '.join(by_name)}.", file=sys.stderr)
        return 1 if edit is ConfigFile.with_entry else 0
    changed = failed = False
    for host, config in targets:
        try:
            file = ConfigFile(config)
            if (text := edit(file)) == file.text:
                print(f"{host.title}: {unchanged} ({file.path})")
            elif flags.dry_run:
                print(*_diff(file, text), sep="\n")
            else:
                file.write(text)
                changed = True
                print(f"{host.title}: {done} ({file.path})")
        except (Unusable, OSError) as error:
            print(f"popup-mcp: {path_of(config)} was left as it is: {error}.", file=sys.stderr)
            failed = True
    if changed:
        print("Restart any of these hosts that is running.")
    return int(failed)


def _diff(file: ConfigFile, text: str) -> list[str]:
    name = str(file.path)
    return list(difflib.unified_diff(file.text.splitlines(), text.splitlines(), name, name, lineterm=""))
