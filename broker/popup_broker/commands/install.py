"""`popup-mcp install` and `uninstall`."""

import argparse
import difflib
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from popup_broker.hooks import installing as hooks
from popup_broker.hooks.installing import Route
from popup_broker.hosts import entry, undo_records
from popup_broker.hosts.editing import HostFile, Unusable
from popup_broker.hosts.files import configs_of, paths_of, released_path_of
from popup_broker.hosts.table import HOSTS, Config, Host

_NAMES = ", ".join(host.name for host in HOSTS)


class Change(NamedTuple):
    """One edit of one file. Each is made or refused on its own."""

    title: str
    path: Path
    edit: Callable[[HostFile], None]


def install(flags: argparse.Namespace) -> int:
    if (hosts := _hosts_named(flags.hosts)) is None:
        return 2
    changes = [
        Change(host.title, path, partial(entry.add, config=config))
        for host, config in configs_of(hosts, even_if_absent=bool(flags.hosts))
        for path in _files_with_entry(config)
    ]
    if not changes:
        return _found_no_host(1)
    offered = [route for route in _routes_of(hosts) if flags.hosts or route.is_present]
    routes = [route for route in offered if flags.prompts and (flags.hosts or not route.only_by_name)]
    changes += [Change(f"{one.title}'s own prompts", one.path, partial(hooks.add, route=one)) for one in routes]
    exit_code = _apply(changes, flags.dry_run, "installed", "already installed")
    for line in _advice(offered, routes, flags.prompts):
        print(line)
    return exit_code


def uninstall(flags: argparse.Namespace) -> int:
    if (hosts := _hosts_named(flags.hosts)) is None:
        return 2
    files = [
        (host, config, path)
        for host, config in configs_of(hosts, even_if_absent=bool(flags.hosts))
        for path in _files_with_entry(config)
    ]
    # Where the hooks share a file with the server's entry, removing the entry is what restores the file.
    shared = {path for _, _, path in files}
    changes = [
        Change(f"{one.title}'s own prompts", one.path, partial(hooks.remove, route=one, undoes=one.path not in shared))
        for one in _routes_of(hosts)
        if _may_have_hooks(one)
    ]
    if flags.prompts and not changes:
        print("No host's own prompts come to popup-mcp.")
        return 0
    changes += [
        Change(host.title, path, partial(entry.remove, config=config))
        for host, config, path in ([] if flags.prompts else [*files, *_misplaced_entries(hosts)])
    ]
    return _apply(changes, flags.dry_run, "removed", "not installed") if changes else _found_no_host(0)


def _hosts_named(names: Sequence[str]) -> Sequence[Host] | None:
    by_name = {name: host for host in HOSTS for name in (host.name, *host.aliases)}
    if unknown := [name for name in names if name.lower() not in by_name]:
        print(f"popup-mcp: no host is called {unknown[0]!r}. Choose from: {_NAMES}.", file=sys.stderr)
        return None
    return [by_name[name.lower()] for name in names] or HOSTS


def _routes_of(hosts: Sequence[Host]) -> list[Route]:
    return [route for route in hooks.ROUTES if any(host.name == route.host for host in hosts)]


def _may_have_hooks(route: Route) -> bool:
    try:
        file = HostFile(route.path)
    except Unusable:
        return False
    with suppress(Unusable):
        return hooks.is_installed(file, route)
    # Editing the file will report what is wrong with it.
    return entry.NAME in (file.text or "")


def _advice(offered: Sequence[Route], installed: Sequence[Route], wants_prompts: bool) -> Iterator[str]:
    yield from (route.advice for route in installed if route.advice)
    missing = [route for route in offered if route not in installed and not _may_have_hooks(route)]
    if not wants_prompts and (missing or not offered):
        yield "To answer the hosts' own permission prompts in the window too, run `popup-mcp install --prompts`."
    elif wants_prompts and not offered:
        yield f"Only these hosts can bring their own prompts here: {', '.join(one.host for one in hooks.ROUTES)}."
    elif wants_prompts:
        for route in missing:
            yield (
                f"{route.title}'s own prompts were left out, because its hook hides the prompt in its terminal and "
                f"comes before its automatic review. To add them, run `popup-mcp install --prompts {route.host}`."
            )


def _found_no_host(exit_code: int) -> int:
    print(f"popup-mcp: found no host here. Name one: {_NAMES}.", file=sys.stderr)
    return exit_code


def _files_with_entry(config: Config) -> list[Path]:
    """Of the files that a host merges, each that has an entry already. With none, the one that is read last."""
    paths = paths_of(config)
    return paths if len(paths) == 1 else [path for path in paths if _may_have_entry(path, config)] or paths[-1:]


def _may_have_entry(path: Path, config: Config) -> bool:
    with suppress(Unusable):
        return entry.find(HostFile(path), config) is not None
    # Editing the file will report what is wrong with it.
    return True


def _misplaced_entries(hosts: Sequence[Host]) -> Iterator[tuple[Host, Config, Path]]:
    """Entries that release 0.1.0 wrote where the host does not look. A file with an undo record is not one of them."""
    files = {released_path_of(config): (host, config) for host in reversed(hosts) for config in host.configs}
    for path, (host, config) in files.items():
        if path and not undo_records.load(path):
            with suppress(Unusable):
                if entry.find(HostFile(path), config) is not None:
                    yield host, config, path


def _apply(changes: Sequence[Change], dry_run: bool, done: str, unchanged: str) -> int:
    changed = failed = False
    for title, path, edit in changes:
        try:
            edit(file := HostFile(path))
            if not dry_run:
                file.save()
        except (Unusable, OSError) as error:
            print(f"popup-mcp: {path} was left as it is: {error}.", file=sys.stderr)
            failed = True
            continue
        changed |= file.changed
        print(_diff(file) if dry_run and file.changed else f"{title}: {done if file.changed else unchanged} ({path})")
    if changed and not dry_run:
        print("Restart any of these hosts that is running.")
    return int(failed)


def _diff(file: HostFile) -> str:
    before, after = ((text or "").splitlines() for text in (file.saved_text, file.text))
    return "\n".join(difflib.unified_diff(before, after, str(file.path), str(file.path), lineterm=""))
