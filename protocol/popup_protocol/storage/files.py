"""Safe file handling: atomic writes that only the owner can read, and reads that cannot hang."""

import io
import os
import secrets
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

from popup_protocol.storage import FOLDER_MODE

KEEP_ATTACHMENTS_DAYS = 7

T = TypeVar("T")
_NOT_FILES = {stat.S_IFDIR: "a folder", stat.S_IFIFO: "a pipe", stat.S_IFSOCK: "a socket"}


class NotRegular(Exception):
    """Raised when a path is not a regular file. The message says what it is, such as "a pipe"."""


def private_folder(folder: Path) -> Path:
    if not folder.parent.exists():
        private_folder(folder.parent)
    folder.mkdir(mode=FOLDER_MODE, exist_ok=True)
    return folder


def owner_only(path: str, flags: int) -> int:
    """An opener for `open` that makes files which only their owner can read."""
    return os.open(path, flags, 0o600)


def open_regular(path: Path) -> io.BufferedReader:
    """Open a file that an agent named. Raises NotRegular for a pipe or a device, which might never end."""
    if (kind := stat.S_IFMT(path.stat().st_mode)) != stat.S_IFREG:
        raise NotRegular(_NOT_FILES.get(kind, "a device"))
    # Open without blocking, in case the file has just been replaced by a pipe.
    return open(path, "rb", opener=lambda at, flags: os.open(at, flags | getattr(os, "O_NONBLOCK", 0)))


def when_not_in_use(action: Callable[[], T]) -> T:
    """Run a file operation. On Windows, retry for a second while another process has the file open."""
    for _ in range(100 if os.name == "nt" else 0):
        try:
            return action()
        except PermissionError:
            time.sleep(0.01)
    return action()


def delete(path: Path) -> None:
    when_not_in_use(lambda: path.unlink(missing_ok=True))


def delete_folder(folder: Path) -> None:
    """Delete a folder and its contents, silently skipping anything that cannot be deleted."""
    try:
        # Make the files writable, because Windows cannot delete read-only files such as git's objects.
        for path in folder.rglob("*") if os.name == "nt" else ():
            path.chmod(stat.S_IWRITE)
        when_not_in_use(lambda: shutil.rmtree(folder))
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a temporary file that atomically replaces `path` on success. A symbolic link at `path` is preserved."""
    path = path.resolve()
    descriptor, name = tempfile.mkstemp(dir=private_folder(path.parent), prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
        when_not_in_use(lambda: Path(name).replace(path))
    except OSError as error:
        # Put `path` in the error, because a failed write names no file and a failed rename names the temporary one.
        error.filename, error.filename2 = str(path), None
        raise
    finally:
        delete(Path(name))


def write_whole(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def append_line(path: Path, line: str) -> None:
    private_folder(path.parent)
    with when_not_in_use(lambda: open(path, "a+b", opener=owner_only)) as file:
        # If a crash cut the last line short, start a new line, so that this one can still be read.
        file.seek(max(0, file.tell() - 1))
        start = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(start + line.encode() + b"\n")


def save_attachment(folder: Path, name: str, data: bytes) -> Path:
    """Save a file in a new folder within `folder`. Characters that some system forbids in a name become `_`."""
    safe = "".join("_" if char in '<>:"/\\|?*' or char < " " else char for char in name)[-80:].rstrip(". ")
    path = folder / secrets.token_hex(6) / (safe or "file")
    private_folder(path.parent)
    with open(path, "xb", opener=owner_only) as file:
        file.write(data)
    return path


def clear_old_attachments(folder: Path) -> None:
    cutoff = time.time() - KEEP_ATTACHMENTS_DAYS * 86400
    for entry in folder.glob("*"):
        # Skip a folder that another process is deleting or has open. The next clean-up will try again.
        with suppress(OSError):
            if entry.stat().st_mtime < cutoff:
                shutil.rmtree(entry)
