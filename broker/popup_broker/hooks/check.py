"""Whether each host's own prompts will reach the window, for `popup-mcp doctor`."""

from collections.abc import Iterator

from popup_broker.hooks import codex_trust, installing
from popup_broker.hooks.installing import ROUTES, Route
from popup_broker.hosts.check import Verdict
from popup_broker.hosts.editing import HostFile, Unusable


def check_hooks() -> Iterator[Verdict]:
    for route in ROUTES:
        subject = f"{route.title}'s own prompts ({route.path})"
        try:
            if installing.is_installed(file := HostFile(route.path), route):
                yield Verdict(subject, *_judge(file, route))
            elif route.is_present and not route.only_by_name:
                yield Verdict(subject, "stay in its terminal, because no hooks are installed", _fix(route))
        except Unusable as error:
            yield Verdict(subject, str(error), f"Mend that. {_fix(route)}")


def _judge(file: HostFile, route: Route) -> tuple[str, str]:
    if route.shape == "groups" and (file.get(["disableAllHooks"]) or file.get(["hooksConfig", "enabled"]) is False):
        return "its hooks are switched off", "Remove disableAllHooks, or set hooksConfig.enabled, in that file."
    installing.add(file, route)
    if file.changed:
        return "the hooks are out of date, or run a popup-mcp that is missing or is not this one", _fix(route)
    if route.host != "codex":
        return f"the hooks are installed. {route.advice}".rstrip(". "), ""
    if codex_trust.are_trusted(file, route):
        return "the hooks are installed and trusted", ""
    return "the hooks are installed, but not trusted yet", route.advice


def _fix(route: Route) -> str:
    return f"Run `popup-mcp install --prompts {route.host}`."
