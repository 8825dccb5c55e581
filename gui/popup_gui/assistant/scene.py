"""Builds the description of the current request that the assistant's model is given.

The description never uses a draft, so it cannot leak an unsent answer or a typed secret.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

from popup_gui.hub.entry import Entry
from popup_gui.hub.origin import Origin
from popup_gui.hub.sessions.session import Session
from popup_gui.widgets.askers import asker_name
from popup_protocol.kinds.pictures import without_picture_data
from popup_protocol.privacy import is_credential_file, mask
from popup_protocol.text.visible import field_lines, one_line
from popup_protocol.wire.assistant import MOST_REQUEST_CHARACTERS, Scene

_MOST_OTHERS = 10
_MOST_CONTEXT_CHARACTERS = 8000
_START_OF_FILE_IN_DIFF = r"(?m)^(?=diff --git |--- .*\n\+\+\+ )"
_LEFT_OUT = "(Left out, because the file may hold credentials.)"


def about(shown: Entry | Session) -> str:
    """Return a short id for a request or session. The id stays the same after the GUI restarts."""
    name = shown.uid if isinstance(shown, Entry) else repr(tuple(shown.key))
    return hashlib.sha256(name.encode()).hexdigest()[:12]


def scene_of(shown: Entry | Session, origin: Origin, waiting: Sequence[Entry]) -> Scene:
    others = [other for other in waiting if other is not shown]
    inbox = [_summary(other) for other in others[:_MOST_OTHERS]]
    if len(others) > _MOST_OTHERS:
        inbox.append(f"and {len(others) - _MOST_OTHERS} more")
    if isinstance(shown, Entry):
        project, topic, parts = shown.payload.asker.project, _masked_topic(shown), [_request_text(shown)]
    else:
        project, topic, parts = origin.project, mask(origin.title), [f"The agent's state: {shown.report.state}"]
    context = {"The person's last instruction": origin.instruction, "What the agent said last": origin.said}
    # Put the context first, because text that is too long for the model is truncated at the end.
    parts[:0] = [f"{name}:\n{_beginning(text)}" for name, text in context.items() if text]
    return Scene(
        about=about(shown),
        project=project,
        machine=origin.machine,
        host=one_line(origin.host, 60),
        topic=one_line(topic),
        request="\n\n".join(parts),
        inbox=tuple(inbox),
    )


def _beginning(text: str) -> str:
    return _cut(mask(_without_credential_diffs(text[: 2 * _MOST_CONTEXT_CHARACTERS])), _MOST_CONTEXT_CHARACTERS)


def _request_text(entry: Entry) -> str:
    fields = {"kind": entry.payload.kind, "branch": entry.payload.asker.branch or None}
    text = "\n".join(field_lines(fields | _without_credential_files(without_picture_data(entry.payload.request))))
    return _cut(text)


def _cut(text: str, most: int = MOST_REQUEST_CHARACTERS) -> str:
    return text if len(text) <= most else f"{text[:most]}\n(The rest is left out.)"


def _without_credential_files(request: dict[str, Any]) -> dict[str, Any]:
    """Return a request's fields without the contents of any file that may hold credentials.

    Credentials in other text are masked later, by the assistant's process.
    """
    named = [
        request.get("path"),
        *(request.get("subject", "").split("\n") if request.get("action") != "command" else ()),
    ]
    for file in request.get("files", ()):
        named += [file.get(field) for field in ("path", "source", "realPath")]
    if any(name and is_credential_file(name) for name in named):
        return request | {field: _LEFT_OUT for field in ("diff", "content", "arguments") if request.get(field)}
    return {name: _without_credential_diffs(text) if isinstance(text, str) else text for name, text in request.items()}


def _without_credential_diffs(text: str) -> str:
    files = re.split(_START_OF_FILE_IN_DIFF, _cut(text))
    for place, file in enumerate(files[1:], 1):
        heading = file.split("\n", 2)[:2]
        if any(is_credential_file(word.strip('"')) for line in heading for word in line[:1000].split()[1:]):
            files[place] = "\n".join([*heading, _LEFT_OUT, ""])
    return "".join(files)


def _masked_topic(entry: Entry) -> str:
    # Mask credentials before `one_line` truncates the topic, because a truncated credential is not recognised.
    return mask(entry.topic[:2000])


def _summary(entry: Entry) -> str:
    asker = entry.payload.asker
    return f"{one_line(_masked_topic(entry), 80)} ({asker_name(asker.host, asker.project, entry.sender.machine)})"
