"""Files through which one run of a hook tells another that its prompt has been answered in the terminal.

Each prompt has a marker, named `SESSION/AGENT.CALL.TIME.PID`. A later event of the same session deletes it, and the
process that shows the prompt notices. Every hook loads this module, so it uses `os` and not `pathlib`.
"""

# ruff: noqa: PTH103, PTH106, PTH107, PTH112, PTH120, PTH110, PTH118, PTH123, PTH208

import os
import time

from popup_protocol.storage import FOLDER_MODE, run_folder_name

# This replaces `typing.TYPE_CHECKING`, because importing `typing` would slow down every hook.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_KEEP_NANOSECONDS = 86400 * 10**9
_SESSION_FIELDS = (b'"session_id"', b'"sessionID"')
_ATTEMPTS = 5
_MOST_SESSION_BYTES = 64


def folder() -> str:
    return os.path.join(run_folder_name(), "prompts")


def any_session_in(event: bytes) -> bool:
    """Whether the raw JSON event may come from a session that has a marker file."""
    values = [rest[:200].split(b'"', 2)[1:2] for field in _SESSION_FIELDS for rest in event.split(field)[1:]]
    return any(os.path.isdir(os.path.join(folder(), _session_part(value[0]))) for value in values if value)


def add(session: str, agent: str, call: str) -> str:
    """Create the marker file for a prompt, and return its name."""
    own = _session_part(session.encode(errors="replace"))
    name = f"{own}/{_digest(agent)}.{_digest(call)}.{time.time_ns()}.{os.getpid()}"
    run = run_folder_name()
    for _ in range(_ATTEMPTS):
        try:
            for each in (os.path.dirname(run), run, folder(), os.path.join(folder(), own)):
                os.makedirs(each, FOLDER_MODE, exist_ok=True)
            os.close(os.open(os.path.join(folder(), name), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except (FileNotFoundError, FileExistsError):
            continue  # Another hook has just removed the session's last marker, and its folder.
        break
    return name


def find(session: str, agent: str | None = None, call: str | None = None) -> list[str]:
    """Return the names of a session's markers, oldest first. None matches any agent or call."""
    own = _session_part(session.encode(errors="replace"))
    wanted = [None if text is None else _digest(text) for text in (agent, call)]
    names = [name for name in _names_in(own) if all(map(_matches, wanted, name.split(".")))]
    return sorted((f"{own}/{name}" for name in names), key=made_at)


def clear_abandoned(is_alive: "Callable[[int], bool]") -> None:
    """Remove the markers of hooks that were killed, and those kept for a call that has not ended within a day."""
    entries = os.listdir(folder()) if os.path.isdir(folder()) else []
    for name in [*_names_in(""), *(f"{entry}/{name}" for entry in entries for name in _names_in(entry))]:
        owner = owner_of(name)
        if not (is_alive(owner) if owner else made_at(name) > time.time_ns() - _KEEP_NANOSECONDS):
            remove(name)


def exists(name: str) -> bool:
    return os.path.exists(os.path.join(folder(), name))


def leave_behind(name: str, note: str = "") -> None:
    """Keep the marker after this process exits, by renaming it to pid 0. Store `note` in it for a later hook."""
    if exists(name):
        with open(os.path.join(folder(), name), "wb") as file:
            file.write(note.encode())
        os.rename(os.path.join(folder(), name), os.path.join(folder(), f"{name.rpartition('.')[0]}.0"))  # noqa: PTH104


def note_in(name: str) -> str:
    try:
        with open(os.path.join(folder(), name), "rb") as file:
            return file.read().decode()
    except OSError:
        return ""


def owner_of(name: str) -> int:
    return int(name.rpartition(".")[2])


def made_at(name: str) -> int:
    """Return the marker's creation time, in nanoseconds since 1970."""
    return int(name.split(".")[-2])


def remove(name: str) -> bool:
    """Delete the marker. Return False if another process deleted it first."""
    try:
        os.remove(os.path.join(folder(), name))
    except (FileNotFoundError, PermissionError):
        # Windows denies access to a file that another process is deleting.
        return False
    try:  # noqa: SIM105
        os.rmdir(os.path.join(folder(), name.partition("/")[0]))
    except OSError:
        pass  # The session has other markers.
    return True


def _names_in(subfolder: str) -> list[str]:
    try:
        names = os.listdir(os.path.join(folder(), subfolder))
    except OSError:
        return []
    return [name for name in names if name.count(".") > 2 and all(map(str.isdecimal, name.split(".")[-2:]))]


def _matches(wanted: str | None, part: str) -> bool:
    return wanted in (None, part)


def _session_part(session: bytes) -> str:
    return f"s{session[:_MOST_SESSION_BYTES].hex()}"


def _digest(text: str) -> str:
    import hashlib  # Imported late, because most events never need it.

    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
