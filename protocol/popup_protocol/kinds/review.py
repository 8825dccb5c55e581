"""The request-review tool, which asks the person to approve a diff or plan, or to comment and request changes."""

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal, get_args

from pydantic import BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from popup_protocol.kinds.arguments import AnyCase, ToolRequest, Words
from popup_protocol.kinds.tool import Failure, Form, Result, UiTool, form_text, present
from popup_protocol.kinds.view import Changes, Choice, Input, Prose, View
from popup_protocol.language import Translate, translator
from popup_protocol.model import Language, Model, Text
from popup_protocol.privacy import MASK, is_credential_file, mask
from popup_protocol.storage.files import NotRegular, open_regular
from popup_protocol.storage.history import Outcome, Said, Syntax, Word
from popup_protocol.system import typed_paths
from popup_protocol.text import anchors
from popup_protocol.text.anchors import Lines, Place
from popup_protocol.text.diff import CODE, Diff, Kind, parse
from popup_protocol.text.formats import Format, format_of
from popup_protocol.text.visible import encodable, visible

KIND = "request-review"
MOST_BYTES = 4 << 20

Decision = Literal["approved", "changes_requested"]

_MOST_HISTORY_CHARACTERS = 20_000
_FORMATS: dict[str, Format] = {"patch": "diff", "diff": "diff", "md": "markdown", "plan": "markdown"}
_LONGEST_PATH = 1000
# The number of diff rows that can be parsed within a few milliseconds.
_QUICK_ROWS = 2000
# Matches a path that starts with a root, `~` or `.` and has an extension, or the name of a Markdown or diff file.
_PATH = r"(?:file:|[A-Za-z]:|~|\.{1,2})?[/\\]\S+\.[A-Za-z]{1,8}|[!-~]+\.(?:md|markdown|diff|patch)"

_FormatAlias = BeforeValidator(lambda value: _FORMATS.get(value, value) if isinstance(value, str) else value)


class Review(ToolRequest):
    """A diff or plan to review. After parsing, `content` and `format` are always set, and `path` is informational."""

    topic: Words = Field(description="A few words for the title bar.")
    content: Text = Field("", description="A unified diff, or Markdown.")
    path: Text | None = Field(None, description="Instead of content: a file's absolute path. At most 4 MiB.")
    title: Text | None = None
    format: Annotated[Format | None, _FormatAlias, AnyCase] = Field(None, description="Default: detected.")
    # Whether cancelling hands the prompt back to the host's terminal. Agents cannot set this.
    leaves_to_terminal: SkipJsonSchema[bool] = False
    # For a host's plan: the permission mode to switch to if the plan is approved. Agents cannot set this.
    next_mode: SkipJsonSchema[Text] = ""
    # The permission modes that the person may choose instead of `next_mode`.
    next_modes: SkipJsonSchema[tuple[Text, ...]] = ()

    synonyms = {"content": ("diff", "patch", "plan", "markdown", "text"), "path": ("file", "filePath")}

    def transcript(self) -> str:
        """The beginning of the content, without the lines of any file that holds credentials."""
        # Mask a little past the history's limit, because a credential that is cut in two would not be recognised.
        kept = self.content[: _MOST_HISTORY_CHARACTERS + 4000]
        if self.format == "diff":
            kept = _without_credential_files(kept, self.diff if self._is_parsed else parse(kept))
        elif self.is_credential_file:
            kept = MASK
        rest = len(self.content) - _MOST_HISTORY_CHARACTERS
        if rest > 0:
            kept = f"{mask(kept)[:_MOST_HISTORY_CHARACTERS]}\n\n… ({rest:,} more characters are not kept)"
        return "\n\n".join(filter(None, (self.title, self.path, kept)))

    def without_credentials(self) -> str:
        """Return the whole content with credentials masked."""
        if self.is_credential_file:
            return ""
        return mask(_without_credential_files(self.content, self.diff) if self.format == "diff" else self.content)

    @property
    def is_credential_file(self) -> bool:
        return self.format != "diff" and is_credential_file(self.path or "")

    @cached_property
    def diff(self) -> Diff:
        """The content parsed as a diff. Parsing is slow, so the window first reads this property on a worker thread."""
        return parse(self.content)

    @property
    def _is_parsed(self) -> bool:
        return "diff" in self.__dict__

    @cached_property
    def _known_places(self) -> set[tuple[object, ...]]:
        """A cache of validated comment positions, so that sending a comment need not search a large diff again."""
        return set()

    def check_places(self, places: Iterable[Place]) -> None:
        """Raise ValueError if a place names a file or a line that the content does not have."""
        unknown = [place for place in places if place.position not in self._known_places]
        if unknown and self.format == "diff":
            self._check_in_diff(unknown)
        elif unknown:
            anchors.check_in_text(self.content, unknown)
        self._known_places.update(place.position for place in unknown)

    def _check_in_diff(self, places: list[Place]) -> None:
        """Check that these comment positions exist in the diff.

        If the diff is not parsed yet, check its beginning first. That is quick, and early comments are usually there.
        """
        if not self._is_parsed:
            with suppress(ValueError):
                anchors.check_in_diff(parse(self.content, _QUICK_ROWS), places)
                return
        anchors.check_in_diff(self.diff, places)

    def place_of(self, lines: Lines, diff: Diff | None = None) -> Place:
        """Return the `Place` for a comment on these lines. Raise ValueError if they cannot be commented on.

        A caller that has parsed only the beginning of the diff can pass it as `diff`, to avoid parsing the rest.
        """
        if self.format == "diff":
            place = anchors.in_diff(self.diff if diff is None else diff, lines)
        else:
            place = anchors.in_text(self.content, lines)
        self._known_places.add(place.position)
        return place


class Comment(Place):
    """A review comment and its position. A view may set only `lines`, from which `Verdict.placed` finds the rest."""

    text: Words
    lines: Lines | None = None

    def wording(self) -> str:
        quoted = [] if self.quote is None else [f"> {line}" for line in self.quote.split("\n")]
        return "\n".join([self.label, *quoted, self.text])


class Verdict(Model):
    decision: Decision
    comments: tuple[Comment, ...] = ()
    note: Text = ""
    # One of the request's `next_modes`, if the person chose one.
    mode: Text | None = None

    def placed(self, request: Review) -> list[Comment]:
        return [
            Comment(**vars(request.place_of(comment.lines)), text=comment.text) if comment.lines else comment
            for comment in self.comments
        ]


def said_in_review(
    request: Review, decision: Decision | None, comments: Iterable[Comment], note: str
) -> tuple[Said, ...]:
    """Format a review's decision, comments and note for the history, whether or not they were sent."""
    words: dict[Decision | None, Word] = {"approved": "approved", "changes_requested": "changes requested", None: ""}
    texts = []
    for comment in comments:
        is_private = request.is_credential_file or is_credential_file(comment.file or "")
        texts.append((comment.model_copy(update={"quote": None}) if is_private else comment).wording())
    return (Said(word=words[decision]), *(Said(text=text, apart=True) for text in (*texts, note)))


class RequestReview(UiTool[Review, Verdict]):
    kind = KIND
    title = "Request a review"
    request_model = Review
    response_model = Verdict
    asks_consent = True
    description = (
        "Show the user a diff or a Markdown plan to comment on line by line, and wait. Prefer path (git diff "
        '--output=FILE) to typing it out. Only decision "approved" is consent. Address all comments and extraInfo. '
        'A comment has file, line, endLine, quote and text; with side "old", line counts in the old file.'
    )
    result_fields = {
        "decision": {"type": "string"},
        "comments": {"type": "array", "items": {"type": "object"}},
    }

    def parse(self, arguments: Mapping[str, Any]) -> Review:
        content = arguments.get("content")
        if isinstance(content, str) and content.strip():
            # The content may exceed the size limit for arguments, so validate the others with a placeholder for it.
            review = super().parse({**arguments, "content": "…"})
            content = encodable(content)
            if len(content) > MOST_BYTES or len(content.encode()) > MOST_BYTES:
                raise _too_large("content")
        else:
            review = super().parse(arguments)
            content = review.content
        if bool(content) == bool(review.path):
            problem = "both content and path were given, so send only one" if content else "content or path is required"
            raise Failure(f"Nothing was shown, because {problem}.")
        if review.path:
            path = _absolute(review.path)
            return with_content(review.model_copy(update={"path": encodable(str(path))}), _read_file(path))
        return with_content(review, content)

    def answered(self, request: Review, value: Verdict) -> Result:
        comments = [comment.plain() for comment in value.placed(request)]
        return present(decision=value.decision, comments=comments, extraInfo=value.note, nextMode=value.mode)

    def check(self, request: Review, value: Verdict) -> None:
        if value.mode is not None and value.mode not in request.next_modes:
            raise ValueError("that mode was not offered")
        request.check_places(value.placed(request))

    def work_ahead(self, request: Review) -> Callable[[], object] | None:
        is_long_diff = request.format == "diff" and request.content.count("\n") > _QUICK_ROWS
        return (lambda: request.diff) if is_long_diff else None

    def view(self, request: Review, tr: Translate) -> View:
        parts = [Prose(request.path, tone="quiet")] if request.path else []
        modes = tuple(Choice(mode_name(mode, tr), mode) for mode in request.next_modes)
        mode = Input("one", ("mode",), tr("After Approve"), choices=modes, default=request.next_mode)
        content = Changes(request.content) if request.format == "diff" else Prose(request.content, "markdown")
        return View(
            tr("Review"),
            request.title or request.topic,
            parts=tuple(parts),
            inputs=(
                Input("comments", ("comments",), tr("Comment"), parts=(content,)),
                Input("one", ("decision",), tr("Decision"), required=True, choices=decisions(tr)),
                *([mode] if modes else []),
                Input("text", ("note",), tr("Note for the agent")),
            ),
            cancel=tr("Answer in the terminal") if request.leaves_to_terminal else tr("Cancel"),
            takes_files=True,
        )

    def typed(self, request: Review, value: Verdict) -> list[str]:
        return [*(comment.text for comment in value.comments), value.note]

    def describe(self, request: Review) -> tuple[str, Syntax]:
        return request.transcript(), request.format or "markdown"

    def describe_answer(self, request: Review, value: Verdict) -> tuple[Said, ...]:
        return said_in_review(request, value.decision, value.placed(request), value.note)

    def outcome(self, value: Verdict) -> Outcome:
        return "confirmed" if value.decision == "approved" else "declined"

    def form(self, request: Review, language: Language) -> Form:
        # Set no default and do not list Approve first, so that a host that auto-fills forms cannot approve by itself.
        tr = translator(language)
        labels = [choice.label for choice in reversed(decisions(tr))]
        fields = {
            "decision": {"type": "string", "title": tr("Decision"), "enum": labels},
            "extraInfo": {"type": "string", "title": tr("Comments for the agent")},
        }
        parts = request.topic, request.title, request.path, request.content
        return Form(visible("\n\n".join(filter(None, parts))), fields, ["decision"])

    def read_form(self, request: Review, content: Mapping[str, Any]) -> Verdict:
        chosen = form_text(content, "decision")
        for language in get_args(Language):
            for choice in decisions(translator(language)):
                if choice.label == chosen:
                    return Verdict(decision=choice.value, note=form_text(content, "extraInfo"))
        raise ValueError("decision is not one of the options")


def decisions(tr: Translate) -> tuple[Choice, Choice]:
    return Choice(tr("Approve"), "approved"), Choice(tr("Request changes"), "changes_requested")


def mode_name(mode: str, tr: Translate) -> str:
    """Return a plain-language description of a host's permission mode."""
    names = {
        "default": tr("Ask before each edit"),
        "acceptEdits": tr("Accept every edit"),
        "auto": tr("Auto mode decides"),
        "dontAsk": tr("Deny what no rule allows"),
        "bypassPermissions": tr("Allow everything, with no prompts"),
    }
    return names.get(mode, mode)


def with_content(review: Review, content: str) -> Review:
    content = content.removeprefix("\ufeff")
    if not review.path and _is_only_a_path(content):
        raise Failure(
            "Nothing was shown, because content is only the path of a file. To have that file reviewed, give it as "
            "path and leave content out."
        )
    detected = review.format or format_of(content, review.path or "")
    for_hosts_only = {"leaves_to_terminal": False, "next_mode": "", "next_modes": ()}
    return review.model_copy(update={"content": content, "format": detected, **for_hosts_only})


def read_content(stream: BinaryIO, name: str) -> str:
    """Read the text to review. Bytes that are not UTF-8, as in a Latin-1 file, are spelled out like `\\xe9`."""
    data = stream.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise _too_large(name)
    if b"\0" in data[:16]:
        raise Failure(f"Nothing was shown, because {name} is binary or UTF-16. Save it as UTF-8 text.")
    if not (content := data.decode("utf-8-sig", "backslashreplace")).strip():
        raise Failure(f"Nothing was shown, because {name} is empty. There is nothing to review.")
    return content


def _without_credential_files(text: str, diff: Diff) -> str:
    """Mask every line of the files that hold credentials. `text` is the diff's source, or the beginning of it."""
    row_count = bisect_right(diff.lines, text.count("\n") + 1)
    files = takewhile(lambda file: file.row < row_count, diff.files)
    private = [file for file in files if is_credential_file(file.path) or is_credential_file(file.old_path)]
    if not private:
        return text
    lines = text.split("\n")
    for file in private:
        for row in range(file.row, min(file.end, row_count)):
            if diff.kinds[row] in CODE:
                lines[diff.lines[row] - 1] = " +-"[diff.kinds[row]] + MASK
            elif diff.kinds[row] == Kind.HUNK:
                # Drop the text after the hunk header's last "@@", because Git copies it from the file.
                lines[diff.lines[row] - 1] = diff.texts[row].rpartition("@@")[0] + "@@"
    return "\n".join(lines)


def _absolute(path: str) -> Path:
    try:
        return Path(path).expanduser().absolute()
    except (RuntimeError, OSError, ValueError) as error:
        raise Failure(f"Nothing was shown, because path {path[:300]!r} cannot be resolved: {error}") from None


def _read_file(path: Path) -> str:
    name = f"path {str(path)[:300]!r}"
    try:
        with open_regular(path) as file:
            return read_content(file, name)
    except NotRegular as what:
        cause = f"is {what}, not a regular file. Save the text to a file"
    except FileNotFoundError:
        cause = typed_paths.missing(str(path))
    except (OSError, ValueError) as error:
        cause = f"cannot be read: {getattr(error, 'strerror', None) or error}"
    raise Failure(f"Nothing was shown, because {name} {cause}.")


def _too_large(name: str) -> Failure:
    return Failure(f"Nothing was shown, because {name} is larger than 4 MiB. Ask for a review of one part at a time.")


def _is_only_a_path(content: str) -> bool:
    """Whether the content is just a file path. Showing only the path would let the person approve a plan unread."""
    text = content.strip()
    if len(text) > _LONGEST_PATH or "\n" in text:
        return False
    text = text.strip("`'\"").removeprefix("@")
    return re.fullmatch(_PATH, text) is not None or os.path.isfile(os.path.expanduser(typed_paths.meant(text)))  # noqa: PTH111, PTH113


TOOL = RequestReview()
