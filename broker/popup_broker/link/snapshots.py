"""Computes how a project has changed since a session's first turn, without writing to the project's repository.

A snapshot is a git tree of the whole working folder. Its index and objects are written to our own folder, and the
repository's objects are only read. The diff includes new files and commits, but not earlier uncommitted work.
"""

import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

from popup_protocol.privacy import is_credential_file
from popup_protocol.sessions.report import ChangeCounts
from popup_protocol.storage.files import private_folder
from popup_protocol.system import programs

_PATIENCE_SECONDS = 60
# Skip untracked files above this size. They are usually downloads or build output, and copies would fill the disk.
_MOST_NEW_FILE_BYTES = 2 << 20
_OPTIONS = ("core.fsmonitor=false", "core.splitIndex=false", "core.safecrlf=false", "core.quotePath=false")
_DIFF = ("diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color")
# Diff header lines to remove: the default file mode, and hashes of snapshot objects that the user cannot look up.
_BOOKKEEPING = re.compile(r"(?m)^(?:(?:new|deleted) file mode 100644\n)?index .*\n(?=--- )")


class NoChanges(Exception):
    """Raised when the changes cannot be computed. The message is git's error, or empty outside a repository."""


class Snapshots:
    """The snapshots of one session's project. Every method blocks, and may be called from any thread."""

    def __init__(self, project: str, folder: Path) -> None:
        self._project = project
        self.folder = folder
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        self._environment["GIT_OPTIONAL_LOCKS"] = "0"
        self._first_tree = ""
        self._lock = threading.Lock()

    def begin(self) -> None:
        """Take the baseline snapshot for later diffs. Outside a git repository, no snapshot is taken."""
        with self._lock:
            try:
                top = self._git("rev-parse", "--show-toplevel").removesuffix("\n")
                places = self._git("rev-parse", "--git-path", "objects", "--git-path", "index").splitlines()
                objects, index = (Path(self._project, place).resolve() for place in places)
                self._project = top
                info = private_folder(self.folder / "objects" / "info")
                (info / "alternates").write_bytes(os.fsencode(objects.as_posix()) + b"\n")
                if index.exists():
                    # Start from a copy of the repository's index, so that git need not read unchanged files.
                    shutil.copy2(index, self.folder / "index")
                self._environment["GIT_OBJECT_DIRECTORY"] = str(info.parent)
                self._environment["GIT_INDEX_FILE"] = str(self.folder / "index")
                self._first_tree = self._snapshot()
            except (NoChanges, OSError):
                self._first_tree = ""

    def counts(self) -> ChangeCounts | None:
        """Count the files and lines changed since the first snapshot. Return None if they cannot be counted."""
        try:
            with self._lock:
                lines = self._git(*_DIFF, "--numstat", *self._trees()).splitlines()
        except NoChanges:
            return None
        numbers = [[int(number) if number != "-" else 0 for number in line.split("\t")[:2]] for line in lines]
        added, removed = (sum(pair[side] for pair in numbers) for side in (0, 1))
        return ChangeCounts(files=len(lines), added=added, removed=removed)

    def diff(self) -> str:
        """Return the diff since the first snapshot. Files that hold credentials get no context lines."""
        with self._lock:
            trees = self._trees()
            names = self._git(*_DIFF, "--name-only", "--no-renames", "-z", *trees).split("\0")[:-1]
            private = [name for name in names if is_credential_file(Path(self._project, name))]
            usual = self._git(*_DIFF, "-p", *trees, "--", ".", *(f":(literal,exclude){name}" for name in private))
            literal = [f":(literal){name}" for name in private]
            bare = self._git(*_DIFF, "-U0", "--ignore-space-at-eol", *trees, "--", *literal) if private else ""
        # Also strip the text after `@@` for credential files, because git quotes a line of the file there.
        return _BOOKKEEPING.sub("", usual + re.sub(r"(?m)^(@@ [^@]* @@).*$", r"\1", bare))

    def _trees(self) -> tuple[str, str]:
        if not self._first_tree:
            raise NoChanges
        return self._first_tree, self._snapshot()

    def _snapshot(self) -> str:
        untracked = self._git("ls-files", "--others", "--exclude-standard", "-z").split("\0")[:-1]
        deleted_or_changed = self._git("ls-files", "--modified", "--deleted", "-z").split("\0")[:-1]
        names = [*deleted_or_changed, *filter(self._is_small_file, untracked)]
        self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed="\0".join([*names, ""]))
        return self._git("write-tree").strip()

    def _is_small_file(self, name: str) -> bool:
        try:
            # Exclude nested repositories, which git lists with a trailing slash.
            return not name.endswith("/") and Path(self._project, name).lstat().st_size <= _MOST_NEW_FILE_BYTES
        except OSError:
            return False

    def _git(self, *arguments: str, feed: str = "") -> str:
        options = [word for option in _OPTIONS for word in ("-c", option)]
        command = ["git", "-C", self._project, *options, *arguments]
        try:
            done = programs.run(command, _PATIENCE_SECONDS, self._environment, feed.encode(errors="surrogateescape"))
        except (OSError, subprocess.TimeoutExpired) as error:
            raise NoChanges(str(error)) from None
        if done.returncode:
            raise NoChanges(done.stderr.decode(errors="replace").strip())
        return done.stdout.decode(errors="surrogateescape")
