"""Edits values in another program's JSON or TOML file without changing the rest, and can undo the edit exactly.

To install, call `put` and `remove` and then `save`. To uninstall, call `undo`, then `remove` for anything that is left,
and then `save`. Nothing is written before `save`, so a dry run can just compare `saved_text` with `text`.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from popup_broker.install import jsonc, toml_text, undo_records
from popup_broker.install.writing import remove_leftovers, write_keeping_identity
from popup_protocol.storage.files import delete

# The keys that lead to a value. In JSON, a number is a position in an array.
Place = Sequence[str | int]

_BOM = "\ufeff"


class Unusable(Exception):
    """The file cannot be understood or written, and so must not be touched."""


class HostFile:
    """A host's file, which is read once and then edited in memory until `save`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._format = toml_text if path.suffix == ".toml" else jsonc
        # None stands for a file that does not exist, which is not the same as an empty one.
        self.saved_text = self.text = _read(path)
        record = undo_records.load(path)
        self._original = record.original(self.text) if record else self.text
        self._undone = False

    @property
    def changed(self) -> bool:
        return self.text != self.saved_text

    def get(self, place: Place = ()) -> Any:
        """Return the value at this path of keys, or None if there is none."""
        return _value_at(self._parse(self.text), place)

    def put(self, place: Place, value: object) -> None:
        """Set the value at this path of keys, creating missing objects. An index just past an array's end appends."""
        expected = holder = self._parse(self.text)
        for depth, key in enumerate(place[:-1]):
            if _value_at(holder, [key]) is None:
                holder[key] = {}
            holder = holder[key]
            if not isinstance(holder, kind := list if isinstance(place[depth + 1], int) else dict):
                raise Unusable(f"its {key} should be an {'array' if kind is list else 'object'}")
        if isinstance(place[-1], int):
            holder[place[-1] : place[-1] + 1] = [value]
        else:
            holder[place[-1]] = value
        mark, text = _split_mark(self.text)
        self._accept(mark + self._format.put(text, place, value), expected, place)

    def remove(self, place: Place) -> None:
        expected = self._parse(self.text)
        holder = _value_at(expected, place[:-1])
        if isinstance(holder, list) or (isinstance(holder, dict) and place[-1] in holder):
            del holder[place[-1]]  # type: ignore[arg-type]
            mark, text = _split_mark(self.text)
            self._accept(mark + self._format.remove(text, place), expected, place)

    def undo(self) -> None:
        """Restore the text from before the installation, unless the file has been modified since."""
        self.text, self._undone = self._original, True

    def forget_undo_if(self, is_unwanted: Callable[["HostFile"], bool]) -> None:
        """Make `save` discard the undo record if `is_unwanted` holds for the file as an undo would restore it."""
        present, self.text = self.text, self._original
        try:
            self._undone = is_unwanted(self)
        finally:
            self.text = present

    def save(self) -> None:
        if self.changed:
            self._write()
        # Ignore a failure to save the undo record. Without it, uninstalling merely leaves some white space.
        with suppress(OSError):
            remove_leftovers(self.path)
            if self._undone:
                undo_records.forget(self.path)
            elif self.text is not None and self.text != self._original:
                undo_records.keep(self.path, self._original, self.text)

    def _write(self) -> None:
        if _read(self.path) != self.saved_text:
            raise Unusable("another program changed it just now, so try again")
        if self.text is None:
            delete(self.path.resolve())
            return
        try:
            write_keeping_identity(self.path, self.text.encode())
        except PermissionError:
            raise Unusable("it is read-only") from None

    def _accept(self, text: str, expected: dict[str, Any], place: Place) -> None:
        """Keep the edited text only if it parses to the expected data, so that an unusual layout is never damaged."""
        with suppress(Unusable):
            if _comparable(self._parse(text), place) == _comparable(expected, place):
                self.text = text
                return
        raise Unusable("it is laid out in a way that cannot be edited safely, so edit it by hand")

    def _parse(self, text: str | None) -> Any:
        try:
            whole = self._format.parse(_split_mark(text)[1])
        except (ValueError, RecursionError) as error:
            raise Unusable(f"it cannot be parsed: {error}") from None
        if not isinstance(whole, dict):
            raise Unusable("it should be an object")
        return whole


def _value_at(value: Any, place: Place) -> Any:
    for key in place:
        if isinstance(value, list) and isinstance(key, int):
            value = value[key] if key < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def _comparable(document: dict[str, Any], place: Place) -> str:
    # Ignore empty tables along the edited path, because in TOML a table disappears with its last member.
    for depth in range(len(place) - 1, 0, -1):
        if _value_at(document, place[:depth]) == {}:
            del _value_at(document, place[: depth - 1])[place[depth - 1]]
    return json.dumps(document, sort_keys=True, default=str)


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Unusable(f"line {line} is not UTF-8, so save the file as UTF-8") from None
    except OSError as error:
        raise Unusable(str(error.strerror)) from None


def _split_mark(text: str | None) -> tuple[str, str]:
    """Split the text into its byte-order mark (or "") and the rest."""
    return (_BOM, text[1:]) if text and text.startswith(_BOM) else ("", text or "")
