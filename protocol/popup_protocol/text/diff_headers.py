"""Parses the header of one file in a diff: the file's name, its kind of change and any other details."""

import codecs
import re
from dataclasses import dataclass
from itertools import takewhile

NO_FILE = "/dev/null"
# The lines that git or Subversion writes between a file's first line and `---`.
EXTENDED = re.compile(
    r"index |mode |(?:new|old|deleted) (?:file )?mode |(?:dis)?similarity index |(?:rename|copy) (?:from|to) "
    r"|Binary files |GIT binary patch|Cannot display: |svn:mime-type = "
)
_QUOTED = re.compile(r'"((?:[^"\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*+)"')
# Matches git's path prefixes: a/ and b/, or those that diff.mnemonicPrefix produces.
_PREFIX = re.compile(r"[abciow12]/")
_BINARY = re.compile(r"Binary files (.+) and (.+) differ")


@dataclass(slots=True)
class File:
    path: str
    # Set if the file had another name before.
    old_path: str = ""
    # "new", "deleted", "renamed", "binary", "mode" or "". Also "dropped", for a file that only the earlier review had.
    change: str = ""
    # The file's range of rows in the diff: `row` is its heading, and `end` is exclusive.
    row: int = 0
    end: int = 0
    added: int = 0
    removed: int = 0

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def title(self) -> str:
        return f"{self.old_path} → {self.path}" if self.old_path else self.path


def read(lines: list[str]) -> tuple[File, list[str]]:
    """Parse a file header. Return the file, and any header lines with details that the file's title omits."""
    if lines[0].startswith("Index: "):
        return _read_indexed(lines[0], lines[1:])
    first = lines[0]
    moved = _value(lines, "rename from ", "copy from "), _value(lines, "rename to ", "copy to ")
    named = _git_names(first.removeprefix("diff --git "), moved[0]) if first.startswith("diff --git ") else None
    own_prefixes = _own_prefixes(named, moved) if named else None
    if first.startswith(("diff --cc ", "diff --combined ")):
        named = (f"a/{(name := unquoted(first.split(' ', 2)[2]))}", f"b/{name}")
    elif binary := _BINARY.fullmatch(first):
        named = unquoted(binary[1]), unquoted(binary[2])
    before, after = _value(lines, "--- "), _value(lines, "+++ ")
    has_prefixes = _has_prefixes(*named or (before, after))

    def bare(name: str, side: int) -> str:
        """Return a file name without its diff prefix. `side` is 0 for the old name and 1 for the new one."""
        if own_prefixes:
            return name.removeprefix(own_prefixes[side])
        return name[2:] if has_prefixes and _PREFIX.match(name) else name

    old, new = (
        bare(marked, side) if marked not in ("", NO_FILE) else moved[side] or bare(named[side] if named else "", side)
        for side, marked in enumerate((before, after))
    )
    old, new = old or new or first, new or old or first
    change = _change(lines, before, after)
    repeats = {"--- ": (old, NO_FILE), "+++ ": (new, NO_FILE), "rename from ": (old,), "rename to ": (new,)}

    def is_in_title(line: str) -> bool:
        if line.startswith("diff "):
            # Keep showing a `diff` line with custom prefixes, because the prefixes are only a guess.
            return named is not None and not own_prefixes and (bare(named[0], 0), bare(named[1], 1)) == (old, new)
        for start, names in repeats.items():
            if line.startswith(start):
                name = unquoted(line.removeprefix(start).removesuffix("\t"))
                if name == NO_FILE:
                    return change in ("new", "deleted")
                return name in names or bare(name, int(start == "+++ ")) in names
        return False

    rest = [_QUOTED.sub(lambda match: f'"{unquoted(match[0])}"', line) for line in lines if not is_in_title(line)]
    return File(new, "" if old == new else old, change), rest


def _read_indexed(index: str, lines: list[str]) -> tuple[File, list[str]]:
    """Parse a header that starts with `Index: name`, as Subversion writes. Return the file and the remaining lines."""
    name = index.removeprefix("Index: ")
    if not any(line.startswith(("diff --git ", "--- ")) for line in lines):
        path = name.removesuffix(" (added)").removesuffix(" (deleted)")
        change = {" (added)": "new", " (deleted)": "deleted"}.get(name.removeprefix(path)) or _change(lines, "", "")
        return File(path, change=change), lines
    file, rest = read(lines)
    return file, rest if name == file.path else [index, *rest]


def unquoted(name: str) -> str:
    """Undo git's quoting of a file name. Git puts an unusual name in double quotes and uses C-style escapes in it."""
    if match := _QUOTED.fullmatch(name):
        escaped = codecs.decode(match[1].encode(), "unicode_escape")
        return escaped.encode("latin-1").decode(errors="backslashreplace")
    return name


def _value(lines: list[str], *starts: str) -> str:
    """Return the file name from the first line that has one of these prefixes, without `diff -u`'s timestamp."""
    found = (line.removeprefix(start) for line in lines for start in starts if line.startswith(start))
    return unquoted(next(found, "").partition("\t")[0])


def _git_names(both: str, moved_from: str) -> tuple[str, str] | None:
    """Split a `diff --git` line into its two names. A space separates them, but they may also contain spaces."""
    first_ends_with = moved_from or f"/{both.rpartition('/')[2]}"
    if (quoted := _QUOTED.match(both)) is not None:
        cut = quoted.end()
    elif both.endswith('"'):
        cut = both.find(' "')
    elif both[2 : len(both) // 2] == both[len(both) // 2 + 3 :]:
        cut = len(both) // 2
    elif f"{first_ends_with} " in both:
        cut = both.find(f"{first_ends_with} ") + len(first_ends_with)
    else:
        cut = both.find(" b/" if " b/" in both else " ")
    return (unquoted(both[:cut]), unquoted(both[cut + 1 :])) if cut > 0 and both[cut : cut + 1] == " " else None


def _own_prefixes(named: tuple[str, str], moved: tuple[str, str]) -> tuple[str, str] | None:
    """Infer the custom --src-prefix and --dst-prefix of a git diff. Return None if it has the standard prefixes.

    For a renamed or copied file, `moved` gives the real paths. Otherwise the real path is the ending that both share.
    """
    old, new = named
    if old == new or _has_prefixes(old, new):
        return None
    if not all(moved):
        old_parts, new_parts = (re.split(r"(?<=[/:])", name)[::-1] for name in named)
        shared = [
            part for part, _ in takewhile(lambda pair: pair[0] == pair[1], zip(old_parts, new_parts, strict=False))
        ]
        moved = ("".join(reversed(shared)),) * 2
    if not (moved[0] and old.endswith(moved[0]) and new.endswith(moved[1])) or named == moved:
        return None
    return old.removesuffix(moved[0]), new.removesuffix(moved[1])


def _has_prefixes(old: str, new: str) -> bool:
    names = [name for name in (old, new) if name not in ("", NO_FILE)]
    return all(map(_PREFIX.match, names)) and old[:1] != new[:1]


def _change(lines: list[str], before: str, after: str) -> str:
    def says(*starts: str) -> bool:
        return any(line.startswith(starts) for line in lines)

    # Subversion appends "(nonexistent)" to the `---` line of a new file, and to the `+++` line of a deleted one.
    absent = [line[:3] for line in lines if line.endswith("\t(nonexistent)")]
    changes = {
        "new": before == NO_FILE or "---" in absent or says("new file"),
        "deleted": after == NO_FILE or "+++" in absent or says("deleted file"),
        "binary": says("Binary files ", "GIT binary patch", "Cannot display: "),
        "renamed": says("rename "),
        "mode": says("new mode"),
    }
    return next((change for change, holds in changes.items() if holds), "")
