"""Moves the files of earlier releases to their current locations, once. No other code knows the old locations.

Every command runs this check and nearly always finds nothing to move, so slow imports are delayed until needed.
"""

import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

from popup_protocol.storage import paths


def migrate(held_seat: str | None = None) -> None:
    """Move old files, unless a running GUI may be using them. A file that cannot be moved is retried at the next start.

    A GUI that is starting passes the name of its own `Seat` as `held_seat`, so that it does not count itself.
    """
    for find_old, move in ((_app_data, _leave_app_data), (_quiet_file, _merge_quiet_file)):
        with suppress(OSError, ValueError, LookupError, TypeError, OverflowError):
            old = find_old()
            if old and old.exists() and not _another_gui_runs(held_seat):
                move(old)


def _another_gui_runs(held_seat: str | None) -> bool:
    from popup_protocol.discovery.seats import all_seats

    return any(seat.name != held_seat and seat.gui_is_running() for seat in all_seats())


def _app_data() -> Path | None:
    """The folder in which release 0.1.0 kept everything on Windows."""
    is_usual_home = sys.platform == "win32" and not paths.moved_home()
    return platformdirs.user_data_path(paths.APP_NAME, appauthor=False) if is_usual_home else None


def _leave_app_data(old: Path) -> None:
    config = paths.settings_file().parent
    places = {name: config / name for name in ("settings.toml", "do-not-disturb.json")}
    places |= {"Cache": paths.cache_folder(), "Logs": paths.log_folder()}
    for file in [path for path in old.rglob("*") if not path.is_dir()]:
        first, *rest = file.relative_to(old).parts
        new = places.get(first, paths.data_folder() / first).joinpath(*rest)
        # Never overwrite a file in the new location. Move the old one to a backup folder, so it is not migrated again.
        if new.exists():
            new = paths.data_folder().joinpath("from-app-data", first, *rest)
        new.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, new)
    shutil.rmtree(old)


def _quiet_file() -> Path:
    """The file in which release 0.2.0 stored the time at which do not disturb ends."""
    return paths.settings_file().with_name("do-not-disturb.json")


def _merge_quiet_file(old: Path) -> None:
    from popup_protocol.storage import settings

    loaded = settings.load()
    if not loaded.problem:
        if loaded.settings.do_not_disturb:
            settings.save(settings.do_not_disturb(True, json.loads(old.read_bytes())["until"]))
        old.unlink()
