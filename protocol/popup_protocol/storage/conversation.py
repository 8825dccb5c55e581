"""The assistant's conversation: one JSON line for each item, in `sessions/main.jsonl`.

A line replaces an earlier one with the same id. Lines of an unknown type or version are skipped, and stay in the file.
"""

import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from popup_protocol.model import Model, Text
from popup_protocol.storage import paths, records, settings
from popup_protocol.storage.files import append_line, delete, write_whole

RESULT_ID = "^[0-9a-f]{12}$"
# Only this much of the file's end is read, so that a long conversation costs no more than a short one.
_TAIL_BYTES = 2 << 20
_TURNS_SHOWN = 50

CallState = Literal["asking", "running", "done", "failed", "skipped", "stopped"]
# Why a call needs consent. `claims-read-only`: an untrusted server marks the tool read-only. `unmarked`: the tool is
# not marked read-only. `no-repository`: a built-in tool would read a folder that is not in a project's git repository.
Risk = Literal["none", "claims-read-only", "unmarked", "destructive", "no-repository"]
Cause = Literal[
    "settings", "key", "keychain", "rate-limit", "unreachable", "timeout", "not-found", "service", "broken-stream",
    "empty", "cut-short", "too-long", "steps", "stopped", "server", "storage", "crashed", "no-tools",
]  # fmt: skip
# The reasons for a tool call's failure that come from popup-mcp itself, not from an MCP server.
CallFault = Literal[
    "no-tool", "arguments", "schema", "cannot-start", "server-stopped", "call", "paired", "no-project", "outside",
    "folder", "hidden", "not-text", "too-large", "past-end", "unreadable", "no-git", "no-repository", "git",
    "no-result",
]  # fmt: skip


def new_id() -> str:
    return secrets.token_hex(6)


class _Item(Model):
    version: Literal[1] = 1
    id: str = Field(default_factory=new_id)
    # The id of the question that started this item's turn. For a question, its own id.
    turn: str


class Question(_Item):
    type: Literal["question"] = "question"
    text: Text
    # These three fields identify the request that was on screen when the question was asked. `about` is a hash.
    about: str = ""
    topic: Text = ""
    project: Text = ""


class _StepItem(_Item):
    """An item that the language model produced. Items from the same model response have the same `step`."""

    step: str
    # The model and API service that produced this item. The item's tool calls and extra fields are never sent to a
    # different model or service.
    service: Text = ""
    # Extra fields in the model's response, such as its reasoning. Only the first item of that response stores them.
    step_fields: dict[str, Any] | None = None


class Reply(_StepItem):
    type: Literal["reply"] = "reply"
    text: Text = ""
    is_whole: bool = False


class ToolCall(_StepItem):
    type: Literal["call"] = "call"
    # The call's id and function name, as the model sent them.
    call_id: Text
    function: Text
    # Any extra fields that the API service attached to the call.
    call_fields: dict[str, Any] | None = None
    tool: Text
    # The name of the MCP server that provides the tool. It is empty for a built-in tool.
    server: Text = ""
    # The arguments as the model sent them. They are usually JSON, but may be invalid.
    arguments: Text
    state: CallState = "running"
    risk: Risk = "none"
    # The call's progress from 0 to 1, or None if the server has not reported a total.
    progress: float | None = None
    progress_text: Text = ""
    seconds: float | None = None
    # The result sent to the model. For a large result this is a summary, and `stored` is the id of the full text.
    result: Text = ""
    stored: Annotated[str, Field(pattern=RESULT_ID)] | None = None
    # A code for the failure, so that the window can translate it. The message for the model is always English.
    fault: CallFault | None = None
    # What a built-in tool found, such as {"matches": 2, "files": 1}.
    counts: dict[str, int] = {}

    @property
    def is_over(self) -> bool:
        return self.state not in ("asking", "running")


class Problem(_Item):
    type: Literal["problem"] = "problem"
    cause: Cause
    # The error message from the service or the operating system.
    detail: Text = ""

    @property
    def ends_turn(self) -> bool:
        return self.cause != "server"


Item = Annotated[Question | Reply | ToolCall | Problem, Field(discriminator="type")]
_ITEMS: TypeAdapter[Item] = TypeAdapter(Item, config=ConfigDict(defer_build=True))


class Transcript:
    """The conversation's items in order, indexed by id."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self.items: dict[str, Item] = {}
        for item in items:
            self.put(item)

    def put(self, item: Item) -> None:
        """Add or replace an item. A repeated question is a retry, so drop its turn's errors and partial replies."""
        if isinstance(item, Question) and item.id in self.items:
            for old in [old for old in self.items.values() if old.turn == item.id]:
                if isinstance(old, Problem) or (isinstance(old, Reply) and not old.is_whole):
                    del self.items[old.id]
        self.items[item.id] = item

    def turns(self) -> list[list[Item]]:
        """Group the items by question, because lines from two processes may be interleaved in the file."""
        turns: dict[str, list[Item]] = {}
        for item in self.items.values():
            if isinstance(item, Question) or item.turn in turns:
                turns.setdefault(item.turn, []).append(item)
        return list(turns.values())


class Session:
    """One conversation. The window's assistant and a command may both have its files open.

    If the history is turned off in the settings, new items are kept only in memory.
    """

    def __init__(self) -> None:
        self.file = paths.data_folder() / "sessions" / "main.jsonl"
        self._results = self.file.with_suffix(".results")
        self.transcript = Transcript()
        self._unsaved_results: dict[str, str] = {}
        self._seen = (0, 0, 0)

    def refresh(self) -> bool:
        """Reload the file if another process has changed it. Return whether it was reloaded."""
        if (now := self._signature()) == self._seen:
            return False
        self._seen = now
        self.transcript = Transcript(filter(None, map(_parse, self._last_lines())))
        return True

    def latest_items(self) -> tuple[Item, ...]:
        """Return the items of the most recent turns, as many as the window shows."""
        return tuple(item for turn in self.transcript.turns()[-_TURNS_SHOWN:] for item in turn)

    def append(self, item: Item) -> None:
        self.transcript.put(item)
        if not settings.load().settings.history:
            return
        was_current = self._signature() == self._seen
        append_line(self.file, item.model_dump_json(exclude_none=True))
        if was_current:
            self._seen = self._signature()

    def clear(self) -> None:
        delete(self.file)
        if self._results.exists():
            shutil.rmtree(self._results)
        self.transcript = Transcript()
        self._unsaved_results.clear()

    def store(self, result_id: str, text: str) -> None:
        if settings.load().settings.history:
            write_whole(self._result_file(result_id), text)
        else:
            self._unsaved_results[result_id] = text

    def stored(self, result_id: str) -> str:
        if result_id in self._unsaved_results:
            return self._unsaved_results[result_id]
        return self._result_file(result_id).read_bytes().decode(errors="replace")

    def _result_file(self, result_id: str) -> Path:
        if not result_id.isalnum():
            raise FileNotFoundError(result_id)
        return self._results / f"{result_id}.txt"

    def _signature(self) -> tuple[int, int, int]:
        try:
            status = self.file.stat()
        except FileNotFoundError:
            return 0, 0, 0
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _last_lines(self) -> list[bytes]:
        try:
            with self.file.open("rb") as file:
                file.seek(max(0, self._seen[1] - _TAIL_BYTES))
                return file.readlines()
        except FileNotFoundError:
            return []


class _Draft(Model):
    version: Literal[1] = 1
    text: Text


def load_draft() -> str:
    """Return the unsent question that the person was typing when the window last ran, or "" if there is none."""
    saved = records.load(_Draft, _draft_file())
    return saved.text if saved else ""


def save_draft(text: str) -> None:
    if text:
        write_whole(_draft_file(), _Draft(text=text).model_dump_json())
    else:
        delete(_draft_file())


def _draft_file() -> Path:
    return paths.data_folder() / "sessions" / "main.draft.json"


def _parse(line: bytes) -> Item | None:
    try:
        return _ITEMS.validate_json(line.decode("utf-8", "replace"))
    except ValidationError:
        return None
