"""The assistant's view of a project folder: the files that git lists, except symlinks and credential files."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from popup_broker.assistant.trouble import Denied
from popup_protocol.privacy import is_credential_file
from popup_protocol.storage import paths
from popup_protocol.system import programs

MOST_FILE_BYTES = 8 << 20
_GIT_SECONDS = 60


class Project:
    def __init__(self, folder: str, machine: str) -> None:
        if machine:
            raise Denied(
                "paired", f"This request comes from the paired machine {machine!r}, so there are no files to read here."
            )
        if not (Path(folder).is_absolute() and Path(folder).is_dir()):
            raise Denied("no-project", "The asker named no project folder that exists, so there are no files to read.")
        self.root = Path(folder).resolve()
        # Refuse the file system's root. It is no project, but some hosts start their MCP servers there.
        if self.root == self.root.parent:
            raise Denied(
                "no-project", f"The asker works in {self.root}, which is not a project, so there are no files to read."
            )
        self._home = Path.home().resolve()
        own = (paths.run_folder(), paths.data_folder(), paths.settings_file(), paths.cache_folder(), paths.log_folder())
        self._own = [path.resolve() for path in own]

    def inside(self, name: str) -> Path:
        """Resolve a name to its real path. Raise Denied if that is outside the project."""
        path = self.root / name
        # Compare drives before resolving, because Windows sends the user's credentials to a share to resolve its paths.
        if path.drive.lower() != self.root.drive.lower() or not (path := path.resolve()).is_relative_to(self.root):
            raise Denied("outside", f"{name} is outside the project folder.")
        return path

    def file(self, name: str) -> Path:
        path = self.inside(name)
        if path.is_dir():
            raise Denied("folder", f"{name} is a folder. Use list-files.")
        if path not in self.files(path):
            raise Denied("hidden", f"{name} does not exist, or is ignored by git, or may hold credentials.")
        return path

    def files(self, under: Path) -> list[Path]:
        found = _listed(self.root, under)
        return sorted(path for path in found if not self.is_private(path) and path.resolve() == path and path.is_file())

    def is_private(self, path: Path) -> bool:
        if self._home.is_relative_to(self.root) and path.is_relative_to(self._home):
            # If the project contains the home folder, hide the subfolders where programs keep their credentials.
            first = "".join(path.relative_to(self._home).parts[:1])
            if first.startswith(".") or first in ("AppData", "Library", "snap"):
                return True
        is_own = any(path.is_relative_to(own) for own in self._own)
        return is_own or ".git" in map(str.lower, path.parts) or is_credential_file(path)

    def is_in_project_repository(self) -> bool:
        """Whether the folder is in a git repository of source code, whose .gitignore says what is private.

        A repository does not count if it is likely to hold configuration: if it is /etc, is a hidden folder in the home
        folder, or contains the home folder.
        """
        try:
            top = Path(_git(self.root, "rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
        except Denied:
            return False
        is_hidden_in_home = top.parent == self._home and top.name.startswith(".")
        return not (self._home.is_relative_to(top) or is_hidden_in_home or top == Path("/etc").resolve())

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def git(self, *arguments: str) -> str:
        if not _is_in_repository(self.root):
            raise Denied("no-repository", "The project folder is not in a git repository.")
        # Disable the repository's configured filters, because `status` and `diff` would run those programs.
        names = _git(self.root, "config", "--list", "--name-only", "-z").split("\0")
        filters = {name.rpartition(".")[0] for name in names if name.startswith("filter.")}
        off = {f"{name}.{part}": "" for name in filters for part in ("clean", "smudge", "process", "required")}
        return _git(self.root, *arguments, configuration=off)


def text_of(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(8192)
        if b"\0" in data:
            raise Denied("not-text", f"{path.name} is not UTF-8 text.")
        data += file.read(MOST_FILE_BYTES)
    if len(data) > MOST_FILE_BYTES:
        raise Denied("too-large", f"{path.name} is larger than the limit of {MOST_FILE_BYTES >> 20} MiB.")
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _listed(folder: Path, under: Path) -> set[Path]:
    """Return the files that git lists at or below `under`, including those of nested repositories."""
    between = [path for path in (*reversed(under.parents), under) if path.is_relative_to(folder) and path != folder]
    wanted = next((path for path in between if (path / ".git").exists()), under)
    with _repository_for(folder) as options:
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        names = _git(folder, *options, *listing, "--", wanted.relative_to(folder).as_posix())
    found = set()
    for path in (folder / name for name in names.split("\0") if name):
        if not path.is_symlink() and (path / ".git").exists():
            found |= _listed(path, under if under.is_relative_to(path) else path)
        else:
            found.add(path)
    return found


@contextmanager
def _repository_for(folder: Path) -> Iterator[tuple[str, ...]]:
    """Yield git's options for the folder. Outside a repository, use a temporary one so that .gitignore applies."""
    if _is_in_repository(folder):
        yield ()
        return
    with tempfile.TemporaryDirectory() as empty:
        _git(Path(empty), "init", "--bare", "--quiet", "--template=")
        yield f"--git-dir={empty}", f"--work-tree={folder}"


def _is_in_repository(folder: Path) -> bool:
    try:
        return _git(folder, "rev-parse", "--is-inside-work-tree").strip() == "true"
    except Denied:
        return False


def _git(folder: Path, *arguments: str, configuration: dict[str, str] | None = None) -> str:
    overrides = {"core.fsmonitor": "false", "core.quotePath": "false", "diff.autoRefreshIndex": "false"}
    overrides |= configuration or {}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_CONFIG_COUNT": str(len(overrides))}
    for number, (name, value) in enumerate(overrides.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
    command = ["git", "-C", str(folder), "--no-optional-locks", "--literal-pathspecs", *arguments]
    try:
        done = programs.run(command, _GIT_SECONDS, environment)
    except FileNotFoundError:
        raise Denied(
            "no-git", "git is not installed, and without it there is no telling which files are private."
        ) from None
    except subprocess.TimeoutExpired:
        raise Denied("git", f"git did not finish within {_GIT_SECONDS} seconds.") from None
    if done.returncode:
        raise Denied("git", f"git failed: {done.stderr.decode(errors='replace').strip()[:300]}")
    return done.stdout.decode(errors="surrogateescape")
