"""Finds the asking process's git branch, and the details that the window needs to find its terminal.

This runs before every request is shown, so it reads a few small files, starts no process and imports nothing slow.
"""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from popup_protocol.wire.messages import MOST_ANCESTORS, Terminal


def branch_of(project: str) -> str:
    """Return the current git branch, the short commit id if HEAD is detached, or "" outside a repository."""
    with suppress(OSError, ValueError):
        for folder in (Path(project), *Path(project).parents) if project else ():
            git = folder / ".git"
            if git.is_file():
                # In a linked worktree or a submodule, `.git` is a file that points to the real git folder.
                git = folder / _first_line(git).removeprefix("gitdir: ")
            if (git / "HEAD").is_file():
                head = _first_line(git / "HEAD")
                name = head.removeprefix("ref: ").removeprefix("refs/heads/") if head.startswith("ref: ") else head[:7]
                # In a repository that uses reftable, HEAD holds only the placeholder `.invalid`.
                return "" if name == ".invalid" else name[:200]
    return ""


def own_terminal(parent: int | None = None, environment: Mapping[str, str] = os.environ) -> Terminal:
    """Describe the terminal that this process runs in. If the process has detached, pass its former parent's pid."""
    window = environment.get("WINDOWID", "")
    return Terminal(
        pids=tuple(_ancestors(parent or os.getppid())),
        window=int(window) if window.isdecimal() and len(window) < 11 else None,
        tmux=environment.get("TMUX", "").rsplit(",", 2)[0],
        pane=environment.get("TMUX_PANE", ""),
    )


@cache
def all_ancestors() -> list[int]:
    """Return the pids of this process's ancestors. The host is one of them, but often not the direct parent.

    Do not call this in a short-lived process, because outside Linux it imports psutil, which is slow.
    """
    if sys.platform == "linux":
        return _ancestors(os.getppid())
    import psutil

    with suppress(psutil.Error):
        return [process.pid for process in psutil.Process().parents() if process.pid > 1][:MOST_ANCESTORS]
    return _ancestors(os.getppid())


def _first_line(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline(4096).strip()


def _ancestors(parent: int) -> list[int]:
    """Return `parent` and, on Linux, its ancestors. On other systems the lookup is slow, so it is left to the GUI."""
    pids = [parent]
    with suppress(OSError, ValueError, IndexError):
        while sys.platform == "linux" and pids[-1] > 1 and len(pids) < MOST_ANCESTORS:
            # Split after the last ")", because the process's name may itself contain brackets and spaces.
            pids.append(int(Path(f"/proc/{pids[-1]}/stat").read_bytes().rpartition(b")")[2].split()[1]))
    return [pid for pid in pids if pid > 1]
