"""Writes another program's file, preserving its owner, its permissions and all links to it."""

import errno
import glob
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from popup_protocol.storage import FOLDER_MODE
from popup_protocol.storage.files import delete, owner_only, when_not_in_use


def write_keeping_identity(path: Path, data: bytes) -> None:
    path = path.resolve()
    if not path.exists():
        _make_folder(path.parent)
        _replace(path, data)
    elif not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    elif path.stat().st_nlink > 1:
        _overwrite(path, data)
    else:
        try:
            _replace(path, data)
        except OSError as error:
            # Overwrite in place if the folder is read-only, the owner cannot be copied, or the file is a bind mount.
            if not isinstance(error, PermissionError) and error.errno not in (errno.EBUSY, errno.EROFS):
                raise
            _overwrite(path, data)


def remove_leftovers(path: Path) -> None:
    """Delete any unfinished copy of the file that a killed process left beside it."""
    path = path.resolve()
    for leftover in path.parent.glob(f"{glob.escape(_temporary_prefix(path))}*"):
        delete(leftover)


def _temporary_prefix(path: Path) -> str:
    return f".{path.name}.popup-mcp-"


def _replace(path: Path, data: bytes) -> None:
    """Replace the file in one step, so that a crash leaves either the old file or the new one."""
    new = path.with_name(f"{_temporary_prefix(path)}{os.urandom(4).hex()}")
    with _signals_held():
        try:
            if not _write_unnamed(new, path, data):
                with open(new, "xb", opener=owner_only) as file:
                    _fill(file, new, path, data)
            when_not_in_use(lambda: new.replace(path))
        finally:
            delete(new)


def _write_unnamed(new: Path, model: Path, data: bytes) -> bool:
    """Write `new` through O_TMPFILE, so that it appears only when complete. Return False if that is unsupported."""
    if sys.platform == "linux":
        with suppress(OSError), os.fdopen(os.open(new.parent, os.O_TMPFILE | os.O_WRONLY, 0o600), "wb") as file:
            alias = Path(f"/proc/self/fd/{file.fileno()}")
            _fill(file, alias, model, data)
            # Give the file its name. Python's `os.link` follows the symlink in /proc only if `src_dir_fd` is passed.
            os.link(alias, new, src_dir_fd=file.fileno())
            return True
    return False


def _fill(file: BinaryIO, name: Path, model: Path, data: bytes) -> None:
    """Write the data to an open file, and copy the owner and permissions of `model`, the file that it will replace."""
    if model.exists():
        _copy_owner(model, name)
        shutil.copystat(model, name)
    else:
        _give_to_owner_of(model.parent, name)
    file.write(data)
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def _signals_held() -> Iterator[None]:
    """Defer the signals that would end the process before it can clean up."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _overwrite(path: Path, data: bytes) -> None:
    size = path.stat().st_size
    # Append the extra bytes first, so that a full disk stops the edit before any old byte is overwritten.
    try:
        with path.open("ab") as file:
            file.write(data[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()


def _make_folder(folder: Path) -> None:
    if not folder.exists():
        _make_folder(folder.parent)
        folder.mkdir(mode=FOLDER_MODE)
        _give_to_owner_of(folder.parent, folder)


def _give_to_owner_of(folder: Path, path: Path) -> None:
    """Under sudo, give a new file the same owner as its folder, or the user's host could not read it."""
    if sys.platform != "win32" and os.geteuid() == 0:
        _copy_owner(folder, path)


def _copy_owner(model: Path, path: Path) -> None:
    wanted, found = model.stat(), path.stat()
    if sys.platform != "win32" and (wanted.st_uid, wanted.st_gid) != (found.st_uid, found.st_gid):
        os.chown(path, wanted.st_uid, wanted.st_gid)
