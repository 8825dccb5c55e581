"""Installs hooks in a host's file that the user's own hooks share. Its layout is `hooks.EVENT[group].hooks[index]`."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from popup_broker.install import ONLY_FOLLOW, hook_commands, running
from popup_broker.install.editing import HostFile, Place
from popup_broker.install.parts import Part

# The timeout of a hook that waits for the user, in seconds. It is the longest that JavaScript's timers allow.
WAITS_FOR_PERSON = {"timeout": 2_147_483}

# The path to a hook in the file: ("hooks", event, group index, "hooks", hook index).
HookPlace = tuple[str, str, int, str, int]


class Hooked(NamedTuple):
    """An event for which the host runs popup-mcp's hook."""

    event: str
    matcher: str | None = None
    # Further fields of the hook, beside its command.
    fields: Mapping[str, object] = {}
    # True if the hook only forwards the event, and does not show its prompt in the window.
    only_follows: bool = False

    def flags(self, given: Sequence[str] = ()) -> list[str]:
        """Return the hook's flags: the user's `given` ones, with `--only-follow` added or removed as needed."""
        return [flag for flag in given if flag != ONLY_FOLLOW] + [ONLY_FOLLOW] * self.only_follows


class HookGroups(Part):
    """Installs popup-mcp's hooks in a file alongside the user's own hooks, without reordering those.

    A command that the user wrote may also run popup-mcp's hook. It counts as installed, and is never changed.
    """

    def __init__(self, path: Path, host: str, events: Sequence[Hooked] = ()) -> None:
        super().__init__(path)
        self.host, self._events = host, events

    def events(self) -> Sequence[Hooked]:
        """Return the events that need a hook. The first must be the event for the host's prompts."""
        return self._events

    def launch_fields(self, flags: Sequence[str]) -> dict[str, object]:
        """Return the hook's fields that specify the command to run."""
        return {"command": hook_commands.for_this_system(self.host, flags)}

    def shell(self) -> list[str]:
        """Return the command prefix with which the host runs a hook's shell line."""
        return hook_commands.shell()

    def add(self, file: HostFile) -> None:
        wanted = {hooked.event: hooked for hooked in self.events()}
        self._remove_except(file, wanted)
        for event, hooked in wanted.items():
            # Update an existing hook in place, because Codex remembers by position which hooks the user has approved.
            if places := [place for place in self.places(file) if place[1] == event]:
                for place in places:
                    self._update(file, place, hooked)
                continue
            hook = {"type": "command", **self.launch_fields(hooked.flags()), **hooked.fields}
            group = {**({"matcher": hooked.matcher} if hooked.matcher else {}), "hooks": [hook]}
            if (groups := file.get(("hooks", event))) is None:
                file.put(("hooks", event), [group])
            else:
                file.put(("hooks", event, len(_listed(groups))), group)

    def remove(self, file: HostFile) -> None:
        self._remove_except(file, ())

    def is_installed(self, file: HostFile) -> bool:
        return bool(self.places(file))

    def routes_prompts(self, file: HostFile) -> bool:
        # Require the prompt's own hook as `install` wrote it. If the user wrote or removed that hook, they have not
        # agreed to have hooks added.
        own = {place[1] for place in self.places(file) if self._flags_at(file, place) is not None}
        return bool(own) and self.events()[0].event in own

    def trial(self, file: HostFile) -> str:
        commands = [_command_of(file.get(place)) for place in self.places(file)]
        distinct = dict.fromkeys((*self.shell(), one) if isinstance(one, str) else tuple(one) for one in commands)
        return next(filter(None, map(running.trial, distinct)), "")

    def places(self, file: HostFile) -> list[HookPlace]:
        """Return the location of each hook in the file that runs `popup-mcp hook`."""
        events = file.get(["hooks"])
        return [
            ("hooks", event, outer, "hooks", inner)
            for event, groups in (events.items() if isinstance(events, dict) else ())
            for outer, group in enumerate(_listed(groups))
            for inner, hook in enumerate(_listed(group.get("hooks") if isinstance(group, dict) else None))
            if isinstance(hook, dict) and hook_commands.runs_hook(_command_of(hook), self.host)
        ]

    def _flags_at(self, file: HostFile, place: HookPlace) -> list[str] | None:
        """Return the hook's flags, or None if the user wrote the command."""
        return hook_commands.flags_in(_command_of(file.get(place)), self.host)

    def _update(self, file: HostFile, place: HookPlace, hooked: Hooked) -> None:
        if (flags := self._flags_at(file, place)) is None:
            return
        fields = {"type": "command", **self.launch_fields(hooked.flags(flags)), **hooked.fields}
        for name, value in fields.items():
            if file.get((*place, name)) != value:
                file.put((*place, name), value)
        if "args" not in fields:
            file.remove((*place, "args"))

    def _remove_except(self, file: HostFile, events: Container[str]) -> None:
        # Iterate in reverse, so that a removal does not shift the indexes of the remaining hooks.
        for place in reversed(self.places(file)):
            if place[1] not in events and self._flags_at(file, place) is not None:
                _remove_hook(file, place)


def _command_of(hook: Mapping[str, Any]) -> str | list[str]:
    """Return a hook's shell command line, or its program and arguments if it has `args`."""
    command = str(hook.get("command"))
    return [command, *map(str, hook["args"])] if isinstance(hook.get("args"), list) else command


def _remove_hook(file: HostFile, hook: HookPlace) -> None:
    """Remove the hook, and also its group, its event and `hooks` itself if they hold nothing else."""
    largest: Place = hook
    for members, holder in ((hook[:4], hook[:3]), (hook[:2], hook[:2]), (hook[:1], hook[:1])):
        if len(file.get(members)) > 1:
            break
        largest = holder
    file.remove(largest)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
