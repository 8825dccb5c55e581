"""The hooks, plugins and settings that `install --prompts` puts into a host's files. Each is called a part."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from popup_broker.install import entry, hook_commands, jsonc, running
from popup_broker.install.config import Syntax
from popup_broker.install.editing import HostFile, Place, Unusable
from popup_protocol.language import Translate

_HOOK_LINE = re.compile(r"^const HOOK = (.*);$", re.MULTILINE)
# The folders that `install` may create inside a host's folder, to hold popup-mcp's own files.
_MADE_FOLDERS = {entry.NAME, "hooks", "plugins", "extensions", "skills", ".claude-plugin"}


class Problem(NamedTuple):
    """Why a part will not work, and what the person can do about it."""

    text: str
    fix: str


def syntax_problem(file: HostFile, syntax: Syntax) -> Problem | None:
    """Return the problem if the file has syntax that the host rejects, such as a comment in strict JSON."""
    found = "" if syntax == "lenient" else jsonc.first_extension(file.text or "", syntax == "comments")
    return Problem(f"the host skips the whole file, because of {found}", "Remove that.") if found else None


class Part(ABC):
    """Something that popup-mcp installs in one of a host's files. Its methods may raise Unusable."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def add(self, file: HostFile) -> None:
        """Put the part into the file, or bring it up to date. If it is up to date, the file must not change."""

    @abstractmethod
    def remove(self, file: HostFile) -> None:
        """Take the part out, and leave everything else."""

    @abstractmethod
    def is_installed(self, file: HostFile) -> bool:
        """Whether the file has the part, even in an outdated form."""

    def routes_prompts(self, file: HostFile) -> bool:
        """Whether an earlier `install` sent the host's prompts to the window. Called only on a setup's first part."""
        return self.is_installed(file)

    def tidy(self) -> None:  # noqa: B027
        """Called after the part has been removed and the file saved."""

    def why_skipped(self, file: HostFile) -> Problem | None:
        """Return any problem that makes the host ignore the file or its hooks. `install` and `doctor` report it."""
        return None

    def trial(self, file: HostFile) -> str:
        """Run the part with a test event, as its host would, for `doctor`. Return what went wrong, or ""."""
        return ""

    def trial_fix(self) -> str:
        """Return the advice that `doctor` prints when `trial` fails."""
        return "Correct that hook's command in the file."

    def problem(self, file: HostFile) -> Problem | None:
        """Return any other reason that the host would not use this part. `doctor` calls this last."""
        return None


class Setup(NamedTuple):
    """The parts to install so that one host's own prompts appear in the window."""

    parts: Sequence[Part]
    # What `install` tells the person afterwards.
    advice: Callable[[Translate], str] = lambda tr: ""
    # What `doctor` says when nothing is wrong.
    when_working: str = "the hooks are installed, and a test event arrived"
    # A fuller setup, used instead when the user names this host in `install --prompts HOST`.
    when_named: "Setup | None" = None


class ListItem(Part):
    """One string in an array in a host's file. `place` is the path of keys to the array."""

    def __init__(self, path: Path, place: Place, text: str) -> None:
        super().__init__(path)
        self._place, self._text = place, text

    def add(self, file: HostFile) -> None:
        if (items := file.get(self._place)) is None:
            file.put(self._place, [self._text])
        elif not self.is_installed(file):
            file.put((*self._place, len(items) if isinstance(items, list) else 0), self._text)

    def remove(self, file: HostFile) -> None:
        if self.is_installed(file):
            place = [*self._place, file.get(self._place).index(self._text)]
            # Also remove the array and its parent objects, if that would leave them empty.
            while len(place) > 1 and len(file.get(place[:-1])) == 1:
                place.pop()
            file.remove(place)

    def is_installed(self, file: HostFile) -> bool:
        return isinstance(items := file.get(self._place), list) and self._text in items


class OwnFile(Part):
    """A file that popup-mcp owns in a host's folder. An existing file is ours only if it contains `mark`."""

    def __init__(self, path: Path, mark: str) -> None:
        super().__init__(path)
        self._mark = mark

    @abstractmethod
    def content(self, file: HostFile) -> str:
        """The text that the file should have."""

    def add(self, file: HostFile) -> None:
        if file.text and not self.is_installed(file):
            raise Unusable("it is not popup-mcp's, so rename it")
        file.text = self.content(file)

    def remove(self, file: HostFile) -> None:
        if self.is_installed(file):
            file.text = None

    def tidy(self) -> None:
        # Remove the folders that are now empty. A host's own folder has none of these names, and so stays.
        with suppress(OSError):
            for folder in takewhile(lambda folder: folder.name in _MADE_FOLDERS, self.path.parents):
                folder.rmdir()

    def is_installed(self, file: HostFile) -> bool:
        return file.text is not None and self._mark in file.text


class Script(OwnFile):
    """JavaScript that runs inside a host, such as a plugin. It is a copy of `source`, a file in the host's package.

    In the copy, the line `const HOOK = …;` holds the command that runs popup-mcp's hook, and that command's
    environment variables.
    """

    def __init__(self, path: Path, host: str, source: Path) -> None:
        super().__init__(path, mark="\nconst HOOK = ")
        self._host, self._source = host, source

    def content(self, file: HostFile) -> str:
        old = _hook_in(file)
        flags = hook_commands.flags_in(old.get("command", ()), self._host) or []
        hook = {"command": [entry.own_path(), "hook", self._host, *flags], "environment": entry.own_variables()}
        return _HOOK_LINE.sub(lambda _: f"const HOOK = {json.dumps(hook)};", self._source.read_text("utf-8"))

    def trial(self, file: HostFile) -> str:
        """Test only the script's hook command. Override this if the host's runtime can load the whole script."""
        hook = _hook_in(file)
        return running.trial(hook["command"], hook["environment"])


def _hook_in(script: HostFile) -> dict[str, Any]:
    found = _HOOK_LINE.search(script.text or "")
    with suppress(ValueError):
        if found and isinstance(hook := json.loads(found[1]), dict):
            return hook
    return {}
