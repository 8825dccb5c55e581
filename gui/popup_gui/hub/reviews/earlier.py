"""Finds the previously reviewed version of an agent's plan or diff, and compares it with the new version."""

from collections.abc import Callable, Iterable
from itertools import islice

from popup_gui.hub.reviews.store import Reviewed
from popup_protocol.kinds.review import Review
from popup_protocol.text.diff import Diff, Kind, as_source, parse
from popup_protocol.text.since import Since, compare

Versions = Iterable[tuple[Reviewed, Callable[[], str]]]

_MOST_TRIED = 5
# A review beyond these limits is not compared, because comparing would use hundreds of MiB and delay keyboard input.
MOST_LINES, MOST_FILES = 250_000, 20_000
_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 20_000, 20_000
_PHRASE_CHARACTERS = 8
# The fraction of phrases that two plans must share to count as versions of one plan. The lower value applies if they
# have the same topic, path or first line.
_LEAST_SHARE_IF_NAMED, _LEAST_SHARE = 0.1, 0.4


def since_last_review(request: Review, versions: Versions) -> Since | None:
    """Return the changes since the newest of `versions` that covers the same work, if any. This is slow."""
    is_plan = request.format != "diff"
    tried = list(islice((one for one in versions if one[0].is_plan == is_plan), _MOST_TRIED))
    # Test `tried` first, because counting the files parses the whole diff, and the first frame waits for that.
    if not tried or request.content.count("\n") > MOST_LINES or (not is_plan and len(request.diff.files) > MOST_FILES):
        return None
    for reviewed, read in tried:
        if (text := read()).count("\n") > MOST_LINES:
            return None
        if is_plan and _is_same_text(request, reviewed, text):
            return compare(as_source(text), as_source(request.content), reviewed.comments, is_plan)
        if not is_plan and _are_same_changes(request, reviewed, earlier := parse(text)):
            if len(earlier.files) > MOST_FILES:
                return None
            since = compare(earlier, request.diff, reviewed.comments, is_plan)
            since.viewed = set(reviewed.viewed) - since.changed_files
            return since
    return None


def _is_same_text(request: Review, reviewed: Reviewed, text: str) -> bool:
    old, new = _phrases(text), _phrases(request.content)
    is_named_alike = request.topic == reviewed.topic or request.path == reviewed.path
    is_named_alike |= text[:200].partition("\n")[0] == request.content[:200].partition("\n")[0]
    least = _LEAST_SHARE_IF_NAMED if is_named_alike else _LEAST_SHARE
    return bool(text) and len(old & new) >= least * min(len(old), len(new))


def _are_same_changes(request: Review, reviewed: Reviewed, earlier: Diff) -> bool:
    """Whether two diffs are versions of the same work.

    They must share a file. If the earlier diff was approved, they must also share a changed line.
    """
    diff = request.diff
    if not (diff.files or earlier.files):
        return _is_same_text(request, reviewed, earlier.source)
    paths = {file.path for file in earlier.files}
    if not any(file.path in paths for file in diff.files):
        return False
    return not reviewed.was_approved or not _changed_lines(earlier).isdisjoint(_changed_lines(diff))


def _phrases(text: str) -> set[str]:
    words = " ".join(text[:_SAMPLE_CHARACTERS].split())
    return {words[start : start + _PHRASE_CHARACTERS] for start in range(max(1, len(words) - _PHRASE_CHARACTERS + 1))}


def _changed_lines(diff: Diff) -> set[tuple[int, str]]:
    """Return (kind, text) for the added and removed lines near the diff's start that contain a letter or digit."""
    rows = zip(diff.kinds[:_SAMPLE_ROWS], diff.texts, strict=False)
    return {(kind, text) for kind, text in rows if kind in (Kind.ADDED, Kind.REMOVED) and any(map(str.isalnum, text))}
