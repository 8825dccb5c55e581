"""`popup-mcp install` and `uninstall`, and the checks that `doctor` runs on each host's installation."""

import argparse
import difflib
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from popup_broker.commands.language import language_of
from popup_broker.hosts import NAMES, load
from popup_broker.hosts.common.host import Host
from popup_broker.hosts.table import HOSTS
from popup_broker.install import entry
from popup_broker.install.check import Verdict, check_entry, check_leave, check_prompts, may_be_installed
from popup_broker.install.config import Config, present
from popup_broker.install.editing import HostFile, Unusable
from popup_broker.install.parts import Part, Problem, Setup, syntax_problem
from popup_protocol import UserFacingError
from popup_protocol.language import Translate, translator
from popup_protocol.system import programs, terminal


class Change(NamedTuple):
    """One edit of one file. Each edit succeeds or fails independently."""

    title: str
    path: Path
    edit: Callable[[HostFile], None]
    # Checks the edited file for a problem that the user must fix by hand.
    check: Callable[[HostFile], Problem | None] = lambda file: None
    after_saving: Callable[[], None] = lambda: None


def install(flags: argparse.Namespace) -> int:
    hosts = _hosts_named(flags.hosts)
    are_named, tr = bool(flags.hosts), translator(language_of(flags))
    changes = [
        Change(host.title, path, partial(entry.add, config=config), partial(syntax_problem, syntax=config.syntax))
        for host, config, path in _entry_files(hosts, are_named)
    ]
    if not changes:
        return _found_no_host(1, tr)
    found = [host for host in hosts if are_named or present(host.configs())]
    setups = _setups(found)
    unrouted = [host for host, setup in setups if not any(map(may_be_installed, setup.parts))]
    routes_prompts = flags.prompts or (not flags.dry_run and _wants_prompts_of(unrouted, tr))
    hint = tr("To answer the hosts' own permission prompts in the window too, run `popup-mcp install --prompts`.")
    advice = []
    for host, usual in setups:
        setup = (routes_prompts and are_named and usual.when_named) or usual
        if routes_prompts or _was_routed(usual):
            changes += [Change(_prompts_title(host, tr), part.path, part.add, part.why_skipped) for part in setup.parts]
            advice.append(setup.advice(tr))
        elif host in unrouted:
            advice.append(hint)
    changes += [Change(_leave_title(host, tr), part.path, part.add) for host, part in _leaves(found)]
    if not setups:
        able = ", ".join(host.name for host, _ in _setups(HOSTS))
        only = tr("Only these hosts can bring their own prompts here: {hosts}.").format(hosts=able)
        advice.append(only if flags.prompts else hint)
    exit_code = _apply(changes, flags.dry_run, tr, adds=True)
    broker = terminal.command_to_type("popup-mcp", programs.broker_command())
    for line in filter(None, dict.fromkeys(advice)):
        print(line.replace("`popup-mcp ", f"`{broker} "))
    if not flags.dry_run:
        gui = terminal.command_to_type("popup-mcp-gui", programs.gui_command())
        print("\n" + tr("To check the set-up, run: {command}").format(command=f"{broker} doctor"))
        print(tr("To open the list of your agents, run: {command}").format(command=gui))
    return exit_code


def uninstall(flags: argparse.Namespace) -> int:
    hosts, tr = _hosts_named(flags.hosts), translator(language_of(flags))
    entries = [
        Change(host.title, path, partial(entry.remove, config=config))
        for host, config, path in _entry_files(hosts, bool(flags.hosts))
    ]
    entries += [_removal(_leave_title(host, tr), part, True) for host, part in _leaves(hosts) if may_be_installed(part)]
    # An undo reverts all of our edits to a file. So do not remove hooks that way if the file also has our server entry.
    shared = {change.path for change in entries}
    changes = [
        _removal(_prompts_title(host, tr), part, undoes=part.path not in shared)
        for host, setup in _setups(hosts)
        for part in filter(may_be_installed, setup.parts)
    ]
    if flags.prompts and not changes:
        print(tr("No host's own prompts come to popup-mcp."))
        return 0
    changes += [] if flags.prompts else entries
    return _apply(changes, flags.dry_run, tr, adds=False) if changes else _found_no_host(0, tr)


def verdicts() -> Iterator[tuple[str, Verdict]]:
    """Yield the title and the verdict of each installation check, for `doctor`."""
    for host, config in _configs(HOSTS, even_if_absent=False):
        yield host.title, check_entry(host.name, config, host.call_limit)
    for host, part in _leaves([host for host in HOSTS if present(host.configs())]):
        yield _leave_title(host, str), check_leave(host.name, part)
    for host, setup in _setups(HOSTS):
        if present(host.configs()) or any(map(may_be_installed, setup.parts)):
            yield _prompts_title(host, str), check_prompts(host.name, setup)


def _hosts_named(words: Sequence[str]) -> Sequence[Host]:
    """Return the named hosts, or all hosts if none is named."""
    try:
        return [load(word.lower(), "host").HOST for word in words] or HOSTS
    except KeyError as error:
        raise UserFacingError(f"no host is called {error}. Choose from: {', '.join(NAMES)}.") from None


def _configs(hosts: Sequence[Host], even_if_absent: bool) -> list[tuple[Host, Config]]:
    """Return the config files in use, with their hosts. A shared file is listed once, under the first host."""
    found: dict[Path, tuple[Host, Config]] = {}
    for host in hosts:
        configs = host.configs()
        for config in present(configs) or (configs[:1] if even_if_absent else ()):
            found.setdefault(config.path, (host, config))
    return list(found.values())


def _setups(hosts: Sequence[Host]) -> list[tuple[Host, Setup]]:
    """Return the hosts whose own prompts can be shown in the window, each with the setup to install."""
    modules = [(host, load(host.name, "install")) for host in hosts]
    return [(host, module.setup()) for host, module in modules if hasattr(module, "setup")]


def _leaves(hosts: Sequence[Host]) -> list[tuple[Host, Part]]:
    """Return the hosts that ask permission to use popup-mcp's tools, each with the rule that allows them."""
    modules = [(host, load(host.name, "install")) for host in hosts]
    return [(host, module.leave_for_tools()) for host, module in modules if hasattr(module, "leave_for_tools")]


def _was_routed(setup: Setup) -> bool:
    """Whether the person has agreed to this setup before, so that `install` may update it without asking."""
    main = setup.parts[0]
    with suppress(Unusable):
        return main.routes_prompts(HostFile(main.path))
    return False


def _wants_prompts_of(hosts: Sequence[Host], tr: Translate) -> bool:
    """Ask the user whether to install hooks for these hosts. Return False if there is no terminal."""
    if not (hosts and sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    print(tr("Found {hosts}.").format(hosts=", ".join(host.title for host in hosts)))
    question = tr("Add hooks, so that the window lists your agents and shows their prompts?")
    # Enter alone means yes, so discard any Enter that was pressed before the question appeared.
    terminal.discard_typed_ahead()
    try:
        return input(f"{question} [Y/n] ").strip().lower() in ("", "y", "yes")
    except EOFError:
        print()
        return False


def _entry_files(hosts: Sequence[Host], even_if_absent: bool) -> list[tuple[Host, Config, Path]]:
    """Return the config files to edit: those that have our entry, or else the one that the host reads last."""
    return [
        (host, config, path)
        for host, config in _configs(hosts, even_if_absent)
        for path in [path for path in config.files() if _may_have_entry(path, config)] or config.files()[-1:]
    ]


def _may_have_entry(path: Path, config: Config) -> bool:
    with suppress(Unusable):
        return entry.find(HostFile(path), config) is not None
    # Include an unreadable file, so that the attempt to edit it reports the error.
    return True


def _removal(title: str, part: Part, undoes: bool) -> Change:
    def edit(file: HostFile) -> None:
        if undoes:
            file.undo()
        else:
            # Drop the undo record if it contains this part, or a later undo would bring the part back.
            file.forget_undo_if(part.is_installed)
        part.remove(file)

    def check(file: HostFile) -> Problem | None:
        left = Problem("a command of your own there still runs popup-mcp's hook", "Take that out by hand.")
        return left if part.is_installed(file) else None

    return Change(title, part.path, edit, check, part.tidy)


def _leave_title(host: Host, tr: Translate) -> str:
    return tr("{host}'s permission to use popup-mcp's own tools").format(host=host.title)


def _prompts_title(host: Host, tr: Translate) -> str:
    return tr("{host}'s own prompts").format(host=host.title)


def _found_no_host(exit_code: int, tr: Translate) -> int:
    print(tr("popup-mcp: found no host here. Name one: {hosts}.").format(hosts=", ".join(NAMES)), file=sys.stderr)
    return exit_code


def _apply(changes: Sequence[Change], dry_run: bool, tr: Translate, adds: bool) -> int:
    done = tr("{title}: installed ({path})") if adds else tr("{title}: removed ({path})")
    unchanged = tr("{title}: already installed ({path})") if adds else tr("{title}: not installed ({path})")
    changed = False
    refused: set[Path] = set()
    # Keep only the last warning for each file, because a second edit can change its line numbers.
    warnings: dict[Path, Problem] = {}
    for title, path, edit, check, after_saving in changes:
        if path in refused:
            continue
        try:
            edit(file := HostFile(path))
            if not dry_run:
                file.save()
                after_saving()
        except (Unusable, OSError) as error:
            print(f"popup-mcp: {path} was left as it is: {error}.", file=sys.stderr)
            refused.add(path)
            continue
        changed |= file.changed
        if file.saved_text is None and file.text is None and adds:
            continue  # This release of the host does not need the file.
        outcome = (done if file.changed else unchanged).format(title=title, path=path)
        print(_diff(file) if dry_run and file.changed else outcome)
        if problem := check(file):
            warnings[path] = problem
    for path, (text, fix) in warnings.items():
        print(f"popup-mcp: {path}: {text}. {fix}", file=sys.stderr)
    if changed and not dry_run:
        print(tr("Restart any of these hosts that is running."))
    return int(bool(refused))


def _diff(file: HostFile) -> str:
    before, after = ((text or "").splitlines() for text in (file.saved_text, file.text))
    return "\n".join(difflib.unified_diff(before, after, str(file.path), str(file.path), lineterm=""))
