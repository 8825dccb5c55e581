"""The settings file, which people also edit by hand."""

import tomllib
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from popup_protocol import paths
from popup_protocol.model import explain
from popup_protocol.stored.files import write_whole
from popup_protocol.stored.hotkey import normal_hotkey
from popup_protocol.tools.arguments import AnyCase

_WithoutRegion = BeforeValidator(
    lambda value: value.replace("_", "-").partition("-")[0] if isinstance(value, str) else value
)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)

    version: Literal[1] = 1
    theme: Annotated[Literal["dark", "light", "system"], AnyCase] = "dark"
    language: Annotated[Literal["system", "en", "zh"], AnyCase, _WithoutRegion] = "system"
    text_size: int = Field(100, ge=80, le=200)
    take_focus: bool = True
    summon_key: Annotated[str, AfterValidator(normal_hotkey)] = "Ctrl+Alt+J"
    stay_on_top: bool = True
    sound: bool = False
    finished_notices: bool = True
    motion: bool = True
    do_not_disturb: bool = False
    remind_minutes: float = Field(5, ge=0, le=1440)
    undo_seconds: float = Field(0, ge=0, le=60)
    history: bool = True
    history_days: int = Field(0, ge=0, le=36500)
    quick_replies: tuple[str, ...] = ()


class Loaded(NamedTuple):
    settings: Settings
    # What is wrong with the file. The settings then hold whatever in it could still be understood.
    problem: str | None = None


def load() -> Loaded:
    path = paths.settings_file()
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return Loaded(Settings())
    except UnicodeDecodeError:
        return Loaded(Settings(), f"{path}: it is not UTF-8, so save it as UTF-8")
    except RecursionError:
        return Loaded(Settings(), f"{path}: its brackets are nested too deeply")
    except (OSError, ValueError) as error:
        # Beside its own errors, tomllib lets through Python's refusal of a number with thousands of digits.
        return Loaded(Settings(), f"{path}: {error}")
    try:
        return Loaded(Settings.model_validate(values))
    except ValidationError as error:
        bad = {fault["loc"][0] for fault in error.errors()}
        good = {name: value for name, value in values.items() if name not in bad}
        return Loaded(Settings.model_validate(good), f"{path}: {explain(error)}")


def save(changes: dict[str, Any]) -> None:
    """Change some values, keeping the file's comments, order, byte-order mark and line ends."""
    import tomlkit  # Only saving needs it, and the window starts sooner without.

    path = paths.settings_file()
    text = path.read_bytes().decode() if path.exists() else _commented_defaults()
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    document = tomlkit.parse(text.removeprefix(mark).replace("\r\n", "\n"))
    document.update({"version": 1, **changes})
    write_whole(path, mark + tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n"))


def _commented_defaults() -> str:
    import tomlkit

    document = tomlkit.document()
    for name, value in Settings().model_dump(mode="json").items():
        item = tomlkit.item(value)
        document[name] = item.comment(_COMMENTS[name]) if name in _COMMENTS else item
    return tomlkit.dumps(document)


_COMMENTS = {
    "theme": "dark, light or system",
    "language": "system, en or zh",
    "text_size": "percent, 80 to 200",
    "summon_key": "brings the window to you; empty turns it off",
    "remind_minutes": "0 never reminds",
    "undo_seconds": "how long an answer can be taken back; 0 sends it at once",
    "history_days": "0 keeps everything",
}
