"""Helpers for Linux network namespaces. A sandbox often has its own, so its 127.0.0.1 is unreachable from outside."""

import os
import sys
from functools import cache
from pathlib import Path

# A Unix socket's address holds about this many bytes.
_LONGEST_SOCKET_PATH = 100


def network_of(process: int | str = "self") -> int | None:
    """Return the id of a process's network namespace, or None if it cannot be read or the system is not Linux."""
    try:
        return Path(f"/proc/{process}/ns/net").stat().st_ino if sys.platform == "linux" else None
    except OSError:
        return None


def is_sandboxed() -> bool:
    """Whether this process is in a different network namespace from one of its ancestors."""
    own = network_of()
    if own is None:
        return False
    import psutil

    return any(network_of(ancestor.pid) not in (own, None) for ancestor in psutil.Process().parents())


def socket_url(path: Path) -> str:
    """Return the ZeroMQ address of a Unix socket. A path that is too long is shortened through /proc/self/fd."""
    if len(bytes(path)) <= _LONGEST_SOCKET_PATH:
        return f"ipc://{path}"
    return f"ipc:///proc/self/fd/{_descriptor_of(path.parent, path.parent.stat().st_ino)}/{path.name}"


@cache
def _descriptor_of(folder: Path, inode: int) -> int:
    """Open the folder and cache its descriptor. `inode` is in the cache key, so a recreated folder is reopened."""
    return os.open(folder, os.O_RDONLY)
