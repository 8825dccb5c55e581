"""Whether a host's entry will work, for `popup-mcp doctor`."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from popup_broker.hosts import entry
from popup_broker.hosts.editing import HostFile, Unusable
from popup_broker.hosts.files import configs_of, paths_of
from popup_broker.hosts.table import HOSTS, Config, Host


class Verdict(NamedTuple):
    subject: str
    text: str
    # Empty if all is well.
    fix: str = ""


def check_hosts() -> Iterator[Verdict]:
    for host, config in configs_of(HOSTS):
        yield _check(host, config)


def _check(host: Host, config: Config) -> Verdict:
    fix = f"Run `popup-mcp install {host.name}`."
    entries: dict[Path, dict[str, Any]] = {}
    for path in paths_of(config):
        try:
            if (found := entry.find(HostFile(path), config)) is not None:
                entries[path] = found
        except Unusable as error:
            return Verdict(f"{host.title} ({path})", str(error), f"Mend the file. {fix}")
    subject = f"{host.title} ({[path, *entries][-1]})"
    if not entries:
        return Verdict(subject, "not installed", fix)
    merged = {field: value for found in entries.values() for field, value in found.items()}
    works, text = _judge(host, config, merged)
    return Verdict(subject, text, "" if works else fix)


def _judge(host: Host, config: Config, found: dict[str, Any]) -> tuple[bool, str]:
    if fields := entry.leftovers(config, found):
        return False, f"its entry has fields of another transport ({', '.join(fields)})"
    program = next(iter(entry.command_of(found)), "")
    if not shutil.which(program):
        return False, f"its command {program!r} does not exist"
    limit: float | None = config.fixed_limit
    if config.timeout:
        field, _, per_second = config.timeout
        if not isinstance(found.get(field), int | float):
            return False, f"{field} is not raised, so its timeout cuts calls short"
        limit = found[field] / per_second
    wait = entry.flags_of(found).get("--max-wait-seconds", str(host.call_limit or 0))
    if limit and not (wait.replace(".", "", 1).isdigit() and 0 < float(wait) <= limit):
        return False, f"its timeout of {limit:.0f} s comes before --max-wait-seconds"
    return True, f"installed; timeout {limit:.0f} s" if limit else "installed; no timeout applies"
