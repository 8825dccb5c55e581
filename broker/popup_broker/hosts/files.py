"""Finding hosts' configuration files, and changing them without harm."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

from popup_broker.hosts import entry, jsonc, toml_text
from popup_broker.hosts.table import Config, Host
from popup_protocol.stored.files import replacing

_BOM = "\ufeff"


class Unusable(Exception):
    """The file cannot be understood, and so must not be touched."""


def path_of(config: Config) -> Path:
    home, (base, _, rest) = Path.home(), config.path.partition("/")
    apps = platformdirs.user_config_path(roaming=True)
    xdg = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    folders = {
        "home": home,
        "apps": apps,
        "xdg": xdg,
        "claude": Path(os.environ.get("CLAUDE_CONFIG_DIR") or home),
        "codex": Path(os.environ.get("CODEX_HOME") or home / ".codex"),
        "zed": apps / "Zed" if sys.platform == "win32" else xdg / "zed",
    }
    path = folders[base] / rest
    commented = path.with_suffix(".jsonc")
    return commented if config.shape == "opencode" and commented.exists() else path


def configs_present(host: Host) -> list[Config]:
    """Those whose folders exist. With none, the first if the host's program is on the PATH."""
    found = [config for config in host.configs if _has_been_used(path_of(config))]
    return found or ([host.configs[0]] if host.program and shutil.which(host.program) else [])


def _has_been_used(path: Path) -> bool:
    if path.parent == Path.home():
        return path.exists() or path.with_suffix("").is_dir()
    # Cline makes its inner folders only when it first needs them.
    return path.parent.is_dir() or (path.parent.name == "settings" and path.parents[2].is_dir())


class ConfigFile:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.path = path_of(config)
        self.backup = self.path.with_name(f"{self.path.name}.popup-mcp.bak")
        self._format = toml_text if self.path.suffix == ".toml" else jsonc
        self._place = (config.section, entry.NAME)
        self.text = _read(self.path)

    def entry(self) -> dict[str, Any] | None:
        return self._entry_in(self.text)

    def with_entry(self) -> str:
        return self._installed(self.text)

    def without_entry(self) -> str:
        """Empty if installing made the file, and nothing else has come into it."""
        if self.entry() is None:
            return self.text
        # If nothing has changed since installing, go back to exactly what was there.
        try:
            before = _read(self.backup)
            if self._entry_in(before) is None and self._installed(before) == self.text:
                return before
        except Unusable:
            pass
        mark, text = _split_mark(self.text)
        return self._checked(self.text, mark + self._format.remove(text, self._place), None)

    def write(self, text: str) -> None:
        if not self.path.exists():
            self.backup.unlink(missing_ok=True)
        elif not os.access(self.path, os.W_OK):
            raise Unusable("it is read-only")
        else:
            _write_like(self.path, self.backup, self.text)
        if text or self.path.is_symlink():
            _write_like(self.path, self.path, text)
        else:
            self.path.unlink()
            self.backup.unlink()

    def _installed(self, original: str) -> str:
        old = self._entry_in(original)
        mark, text = _split_mark(original)
        try:
            new = entry.wanted(self.config, old or {})
        except (TypeError, ValueError):
            raise Unusable(f"its {entry.NAME} entry has a field of the wrong type") from None
        for place, value in _differences(self._place, old, new):
            text = self._format.put(text, place, value)
        return self._checked(original, mark + text, (old or {}) | new)

    def _checked(self, before: str, after: str, expected: dict[str, Any] | None) -> str:
        """The edit is read back, so that a layout nobody thought of is refused rather than damaged."""
        try:
            if self._entry_in(after) == expected and self._rest(after) == self._rest(before):
                return after
        except Unusable:
            pass
        raise Unusable("it is laid out in a way that cannot be edited safely, so edit it by hand")

    def _parse(self, text: str) -> tuple[dict[str, Any], dict[str, Any]]:
        try:
            whole = self._format.parse(_split_mark(text)[1])
        except (ValueError, RecursionError) as error:
            raise Unusable(f"it cannot be parsed: {error}") from None
        servers = whole.get(self.config.section) if isinstance(whole, dict) else False
        if not isinstance(servers, dict | None):
            raise Unusable(f"it should be an object, with an object in {self.config.section}")
        return whole, servers or {}

    def _entry_in(self, text: str) -> dict[str, Any] | None:
        found = self._parse(text)[1].get(entry.NAME)
        if not isinstance(found, dict | None):
            raise Unusable(f"its {entry.NAME} entry should be an object")
        return found

    def _rest(self, text: str) -> str:
        whole, servers = self._parse(text)
        others = {name: value for name, value in whole.items() if name != self.config.section}
        return repr((others, {name: value for name, value in servers.items() if name != entry.NAME}))


def _differences(place: tuple[str, ...], old: object, new: object) -> Iterator[tuple[tuple[str, ...], object]]:
    """The smallest parts to write, so that the comments among the others are kept."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in new.items():
            yield from _differences((*place, name), old.get(name), value)
    elif old != new:
        yield place, new


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Unusable(f"line {line} is not UTF-8, so save the file as UTF-8") from None
    except OSError as error:
        raise Unusable(str(error.strerror)) from None


def _split_mark(text: str) -> tuple[str, str]:
    return (_BOM, text[1:]) if text.startswith(_BOM) else ("", text)


def _write_like(model: Path, path: Path, text: str) -> None:
    """With the permissions of `model`, which may hold other servers' secrets."""
    mode = model.stat().st_mode if model.exists() else None
    with replacing(path) as file:
        file.write(text.encode())
    if mode is not None:
        path.chmod(mode)
