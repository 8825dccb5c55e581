"""The settings file, which people also edit by hand."""

import re
import tomllib
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from popup_protocol.kinds.arguments import AnyCase
from popup_protocol.model import explain
from popup_protocol.storage import paths, service_keys
from popup_protocol.storage.files import delete, when_not_in_use, write_whole
from popup_protocol.storage.hotkey import normal_hotkey

_WithoutRegion = BeforeValidator(
    lambda value: value.replace("_", "-").partition("-")[0] if isinstance(value, str) else value
)


def web_address(text: str) -> str:
    """Validate a URL, dropping a pasted `/chat/completions`. Raise ValueError unless it is empty or HTTP(S)."""
    text = text.strip()
    if text and not (re.fullmatch(r"(?i)https?://[^\s/?#]+\S*", text) and service_of(text)):
        raise ValueError("should be an address that starts with http:// or https://")
    return text.removesuffix("/chat/completions")


def service_of(address: str) -> str:
    """Return a URL's scheme, host and port, which identify the service for an API key, or "" if it is invalid."""
    try:
        parts = urlsplit(address)
        port = "" if parts.port in (None, {"http": 80, "https": 443}.get(parts.scheme)) else f":{parts.port}"
    except ValueError:
        return ""
    host = parts.hostname or ""
    return host and f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"


def _in_local_time(moment: datetime) -> datetime:
    # Reject years outside this range, because Windows cannot convert them to local time.
    if not 1970 <= moment.year < 3000:
        raise ValueError("should be a time from 1970 to 2999")
    return moment if moment.tzinfo else moment.astimezone()


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)


class AssistantServer(_Table):
    command: str = Field(min_length=1)
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    # Whether the tools that this server marks as read-only run without asking.
    trusted: bool = False


class AssistantSettings(_Table):
    base_url: Annotated[str, AfterValidator(web_address)] = ""
    model: str = ""
    context_tokens: int | None = Field(None, ge=2000, le=1_000_000)
    proxy: Annotated[str, AfterValidator(web_address)] = ""
    servers: dict[Annotated[str, Field(min_length=1)], AssistantServer] = {}

    @property
    def is_on(self) -> bool:
        return bool(self.base_url and self.model)

    @property
    def tokens_in_context(self) -> int:
        # Ollama (port 11434) usually accepts only 4,096 tokens, and silently drops the rest, even the question.
        return self.context_tokens or (4096 if self.service.endswith(":11434") else 32_000)

    @property
    def service(self) -> str:
        return service_of(self.base_url)


class Settings(_Table):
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
    # The time at which the GUI turns Do Not Disturb mode off automatically.
    do_not_disturb_until: Annotated[datetime, AfterValidator(_in_local_time)] | None = None
    remind_minutes: float = Field(5, ge=0, le=1440)
    undo_seconds: float = Field(0, ge=0, le=60)
    history: bool = True
    history_days: int = Field(0, ge=0, le=36500)
    quick_replies: tuple[str, ...] = ()
    alert_idle_minutes: float = Field(1, ge=0, le=1440)
    alert_wait_minutes: float = Field(3, ge=0, le=1440)
    alert_proxy: Annotated[str, AfterValidator(web_address)] = ""
    keep_awake: bool = False
    tailscale_port: int = Field(443, gt=0, lt=1 << 16)
    assistant: AssistantSettings = Field(default_factory=AssistantSettings.model_construct)

    @property
    def do_not_disturb_ends(self) -> float | None:
        """The Unix time at which Do Not Disturb ends, or None if it is off or has no end."""
        return self.do_not_disturb_until.timestamp() if self.do_not_disturb and self.do_not_disturb_until else None


def do_not_disturb(is_on: bool, until: float | None = None) -> dict[str, Any]:
    """Return the settings changes, to pass to `save`, that turn Do Not Disturb mode on or off."""
    end = datetime.fromtimestamp(until, UTC).astimezone() if is_on and until else None
    return {"do_not_disturb": is_on, "do_not_disturb_until": end}


class Loaded(NamedTuple):
    """The result of reading the settings file."""

    settings: Settings
    # What is wrong with the file, if anything is.
    problem: str | None = None


def load() -> Loaded:
    """Load the settings. If the file has errors, use the last good settings, overridden by its valid values."""
    path, text, valid = paths.settings_file(), "", dict[str, Any]()
    try:
        text = when_not_in_use(lambda: path.read_text("utf-8-sig"))
        values = tomllib.loads(text)
        good = Settings.model_validate(values)
    except FileNotFoundError:
        with suppress(OSError):
            delete(_last_good_file())
        return Loaded(Settings())
    except ValidationError as error:
        bad = {fault["loc"][0] for fault in error.errors()}
        valid = {name: value for name, value in values.items() if name not in bad}
        problem = explain(error)
    except UnicodeDecodeError:
        problem = "it is not UTF-8, so save it as UTF-8"
    except RecursionError:
        problem = "its brackets are nested too deeply"
    except (OSError, ValueError) as error:
        # Besides its own errors, tomllib raises a plain ValueError for a number with thousands of digits.
        problem = str(error)
    else:
        _keep_as_last_good(text, good)
        return Loaded(good)
    return Loaded(_despite_a_problem(text, valid), f"{path}: {problem}")


def _last_good_file() -> Path:
    return paths.data_folder() / "last-good-settings.toml"


def _keep_as_last_good(text: str, good: Settings) -> None:
    # Ignore an empty file, because editors briefly truncate the file while saving.
    if not text:
        return
    with suppress(OSError):
        if _last_good_file().read_bytes() == text.encode():
            return
    with suppress(OSError, ValueError):
        # Loading the API keys binds any key that has no service yet to the configured one. Do it now, so that the key
        # is not sent to a different service if the address is changed later.
        service_keys.load(good.assistant.service)
    with suppress(OSError):
        write_whole(_last_good_file(), text)


def _despite_a_problem(text: str, valid: dict[str, Any]) -> Settings:
    """Return the settings to use when the file has errors.

    An error never turns the history on, and never cancels an edit that turns it off.
    """
    try:
        last_good = Settings.model_validate(tomllib.loads(_last_good_file().read_text("utf-8")))
    except (OSError, ValueError):
        last_good = Settings(history=False)
    records = last_good.history and not re.search(r"(?im)^[ \t]*+history[ \t]*+[=:][ \t]*+(?!true\b)", text)
    return Settings.model_validate(dict(last_good) | valid | {"history": records})


def save(changes: dict[str, Any]) -> None:
    """Change some values, keeping the file's comments, order, byte-order mark and line ends."""
    import tomlkit  # Imported here because only saving needs it, and importing it slows start-up.

    path = paths.settings_file()
    text = path.read_bytes().decode() if path.exists() else _commented_defaults()
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    document = tomlkit.parse(text.removeprefix(mark).replace("\r\n", "\n"))
    plain = dict(changes)
    if assistant := plain.pop("assistant", None):
        document.setdefault("assistant", {})
        _match(document["assistant"], assistant.model_dump(mode="json", exclude_defaults=True))
    for name, value in {"version": 1, **plain}.items():
        if value is None:
            document.pop(name, None)
        else:
            document[name] = value
    write_whole(path, mark + tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n"))


def _match(table: Any, values: dict[str, Any]) -> None:
    """Update a TOML table to these values, changing only the lines that differ."""
    for name, value in values.items():
        if isinstance(value, dict) and name in table:
            _match(table[name], value)
        elif table.get(name) != value:
            table[name] = value
    for name in [name for name in table if name not in values]:
        del table[name]


def _commented_defaults() -> str:
    import tomlkit

    document = tomlkit.document()
    for name, value in Settings().model_dump(mode="json", exclude={"assistant"}, exclude_none=True).items():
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
    "alert_idle_minutes": "alerts the phone once the desk has been idle this long; 0 never does",
    "alert_wait_minutes": "alerts the phone once something has waited this long; 0 never does",
}
