"""A `View` is a request as data that any renderer can draw: parts to read, and inputs to fill in.

Building a view parses no text, so the Qt dialogs can take their strings from it and parse only the visible parts.
`view_json.as_json` parses all the text, for renderers that must not parse markup themselves.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

from popup_protocol.kinds.pictures import Picture
from popup_protocol.text.blocks import Syntax

# The keys and positions that lead to one place in a response's value, such as ("replies", 0, "note").
Path = tuple[str | int, ...]
Tone = Literal["", "quiet", "info", "success", "warning", "danger"]


T = TypeVar("T")


@dataclass(frozen=True)
class Lazy(Generic[T]):
    """A sequence whose items are made when they are asked for, since one request can have 40,000 options."""

    count: int
    make: Callable[[int], T]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> T:
        return self.make(range(self.count)[index])

    def __iter__(self) -> Iterator[T]:
        return map(self.make, range(self.count))


class Spans(str):
    """A label in which `code spans` are styled. Any other string in a view is shown as it is."""

    __slots__ = ()


class Pieces(str):
    """A label that mixes plain text with code, such as a path or a rule. Each piece has a flag that marks code."""

    pieces: Sequence[tuple[str, bool]]

    @classmethod
    def of(cls, pieces: Sequence[tuple[str, bool]]) -> Self:
        label = cls("".join(text for text, _ in pieces))
        label.pieces = pieces
        return label


@dataclass(frozen=True)
class Prose:
    """A block of plain text, Markdown or code. It can have a label, such as "Folder" before a command's folder."""

    type: ClassVar[str] = "text"
    text: str
    syntax: Syntax = "plain"
    # The programming language of code.
    language: str = ""
    label: str = ""
    tone: Tone = ""
    # The ranges of plain text or code to highlight, each as (start, end, reason).
    marks: tuple[tuple[int, int, str], ...] = ()


@dataclass(frozen=True)
class Changes:
    """A unified diff."""

    type: ClassVar[str] = "diff"
    text: str


@dataclass(frozen=True)
class Image:
    type: ClassVar[str] = "picture"
    label: str
    # None if the picture did not arrive.
    picture: Picture | None


@dataclass(frozen=True)
class Progress:
    type: ClassVar[str] = "progress"
    percent: float


Part = Prose | Changes | Image | Progress


@dataclass(frozen=True)
class Choice:
    label: str
    # The value written at `Input.path` when this choice is selected. In a multi-select input each value is a list, and
    # the selected lists are concatenated.
    value: Any
    description: str = ""
    badge: str = ""
    tone: Tone = ""
    # Extra content shown with the choice, such as a preview, a picture or a warning about its grants.
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True)
class Input:
    """One thing for the person to choose or type. Typed text goes to `path` as a string."""

    type: Literal["one", "several", "text", "number", "path", "secret", "comments"]
    path: Path
    label: str
    # A short name for the input, of one or two words.
    header: str = ""
    # A one-line hint on how to answer, such as "Choose one".
    how: str = ""
    placeholder: str = ""
    required: bool = False
    choices: tuple[Choice, ...] | Lazy[Choice] = ()
    # The answer that the agent suggests, in the same format as the value written at `path`.
    default: Any = None
    least: float | None = None
    most: float | None = None
    # For a note: send it only if this decision is chosen. None means that it is sent with any decision.
    only_with: Any = None
    # For "Other": a text input that counts as one more choice.
    other: "Input | None" = None
    note: "Input | None" = None
    # Related content: the reviewed text for a comments input, or the preview for an "Other" input.
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True)
class View:
    # The display name of the request's kind, such as "Question".
    name: str
    title: str
    parts: tuple[Part, ...] = ()
    inputs: tuple[Input, ...] | Lazy[Input] = ()
    # The response's value before any input is filled in.
    blank: dict[str, Any] = field(default_factory=dict)
    tone: Tone = ""
    # The label of the cancel button, which sends the status "cancelled". If it is empty, there is no such button.
    cancel: str = ""
    takes_files: bool = False
    # The reason why this request can be answered only in the desktop window. It is empty if any view can answer it.
    desk_only: str = ""
