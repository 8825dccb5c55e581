"""One response of the model, put together from the chunks of its stream.

Services add fields of their own, such as the model's reasoning or a signature of it, and many refuse the next request
unless those fields come back. So every field that is not understood here is kept, under its own name.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from popup_broker.assistant.trouble import Trouble
from popup_protocol.storage.conversation import Reply, ToolCall, new_id
from popup_protocol.text.visible import encodable

Json = dict[str, Any]

MOST_REPLY_CHARACTERS = 200_000
MOST_CALLS_IN_STEP = 16
_CUT_SHORT = ("length", "model_length", "content_filter", "insufficient_system_resource", "error")
_MESSAGE_FIELDS = ("role", "index", "content", "refusal", "tool_calls", "function_call", "annotations")
_CALL_FIELDS = ("index", "id", "type", "function")
# Fields with these names are streamed in pieces, which must be concatenated. Other fields arrive whole.
_STREAMED = re.compile("reasoning|thinking|thought$|text$|summary$")
_THINKING_TAGS = ("<think>", "<thinking>", "<thought>")


@dataclass
class WantedCall:
    """A tool call as the model wrote it."""

    index: object = None
    id: str = ""
    name: str = ""
    arguments: str = ""
    own_fields: Json = field(default_factory=dict)


class Completion:
    """One response of the model. `on_text` is called with each piece of text, except the model's thinking."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self.calls: list[WantedCall] = []
        self.finish_reason = ""
        self._on_text = on_text
        self._thinking = _ThinkingFilter()
        self._shown: list[str] = []
        self._characters = 0
        self._own_fields: Json = {}
        self._blocks: list[Json] = []

    @property
    def text(self) -> str:
        text = "".join(self._shown) + self._thinking.unfinished_tag
        # Also drop thinking that has only a closing tag, because some chat templates put <think> in the prompt.
        thinking, closing, reply = text.partition("</think>\n")
        return reply.lstrip() if closing and "<think>" not in thinking and thinking.count("```") % 2 == 0 else text

    @property
    def own_fields(self) -> Json:
        """The service's extra fields, to be sent back to it, and the raw `content` if that differs from `text`."""
        if any(block.get("type") != "text" for block in self._blocks):
            return self._own_fields | {"content": self._blocks}
        written = "".join(block.get("text", "") for block in self._blocks)
        return self._own_fields | ({"content": written} if written.strip() != self.text.strip() else {})

    def add(self, choice: Json) -> None:
        """Add the `choice` of one streamed chunk, or of a whole response that was not streamed."""
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or choice.get("message") or {}
        content = delta.get("content") or delta.get("refusal") or []
        for block in content if isinstance(content, list) else [{"type": "text", "text": content}]:
            _append(self._blocks, block)
            if block.get("type") == "text" and (piece := self._thinking.pass_on(block["text"])):
                self._count(piece)
                self._shown.append(piece)
                self._on_text(piece)
        for part in delta.get("tool_calls") or ():
            self._add_to_call(part)
        _merge(self._own_fields, {name: value for name, value in delta.items() if name not in _MESSAGE_FIELDS})

    def check_usable(self) -> None:
        """Raises Trouble if the response was cut short or is empty."""
        if self.finish_reason in _CUT_SHORT:
            raise Trouble("cut-short", f"finish_reason: {self.finish_reason}")
        if not self.calls and not self.text.strip():
            raise Trouble("empty")

    def items(self, turn: str, step: str, service: str) -> tuple[Reply | None, list[ToolCall]]:
        """Return the response as a reply and tool calls to store. Whichever comes first also holds `own_fields`."""
        common: Json = {"turn": turn, "step": step, "service": service}
        first: Json = {"step_fields": _storable(self.own_fields)}
        reply = Reply(**common, **first, text=self.text, is_whole=True) if self._shown or self.text else None
        calls = [
            ToolCall(
                **common,
                **(first if reply is None and call is self.calls[0] else {}),
                call_id=call.id or new_id(),
                function=call.name or "unnamed",
                call_fields=_storable(call.own_fields),
                tool=call.name,
                arguments=call.arguments,
            )
            for call in self.calls[:MOST_CALLS_IN_STEP]
        ]
        return reply, calls

    def _add_to_call(self, part: Json) -> None:
        function = part.get("function") or {}
        call_id, name, piece = str(part.get("id") or ""), str(function.get("name") or ""), function.get("arguments")
        piece = piece if isinstance(piece, str) else "" if piece is None else json.dumps(piece)
        call = next((call for call in reversed(self.calls) if call.index == part.get("index")), None)
        if call is None or _begins_another_call(call, call_id, name):
            call = WantedCall(part.get("index"))
            self.calls.append(call)
        call.id, call.name = call_id or call.id, name or call.name
        call.arguments += piece
        self._count(name + piece)
        _merge(call.own_fields, {name: value for name, value in part.items() if name not in _CALL_FIELDS})

    def _count(self, piece: str) -> None:
        self._characters += len(piece)
        if self._characters > MOST_REPLY_CHARACTERS:
            raise Trouble("cut-short", f"A reply is limited to {MOST_REPLY_CHARACTERS:,} characters.")


def _storable(fields: Json) -> Json | None:
    return json.loads(encodable(json.dumps(fields, ensure_ascii=False))) or None


def _begins_another_call(latest: WantedCall, call_id: str, name: str) -> bool:
    """Whether a chunk starts a new tool call.

    The index and the name are not enough: some services give every call the same index, or none, and others repeat the
    name in each chunk.
    """
    if call_id and latest.id:
        return call_id != latest.id
    if not (name and latest.name):
        return False
    try:
        json.loads(latest.arguments)
    except ValueError:
        return name != latest.name
    return True


def _merge(whole: Json, pieces: Json) -> None:
    for name, value in pieces.items():
        old = whole.get(name)
        if isinstance(value, list) and isinstance(old, list | None):
            for item in value:
                _append(whole.setdefault(name, []), item)
        elif isinstance(value, dict) and isinstance(old, dict):
            _merge(old, value)
        elif isinstance(value, str) and isinstance(old, str):
            whole[name] = old + value if _STREAMED.match(name) else value or old
        elif value is not None:
            whole[name] = value


def _append(blocks: list[Any], new: Any) -> None:
    """Append a streamed content block, or merge it into the previous block if it is a continuation.

    Merging is needed because a service's signature is valid only for the whole block.
    """
    last = blocks[-1] if blocks else None
    if isinstance(last, dict) and isinstance(new, dict) and _is_piece_of(last, new):
        _merge(last, new)
    else:
        blocks.append(new)


def _is_piece_of(block: Json, new: Json) -> bool:
    is_streamed = any(_STREAMED.match(name) for name in block)
    return is_streamed and all(new.get(name) in (None, block.get(name)) for name in ("type", "index", "id"))


class _ThinkingFilter:
    """Removes a leading `<think>…</think>` from a streamed reply, even if the tags are split across chunks."""

    def __init__(self) -> None:
        self._has_reply_begun = False
        self._closing_tag = ""
        self._pending = ""

    @property
    def unfinished_tag(self) -> str:
        """Text held back because it may start a <think> tag. If the stream ends now, it is part of the reply."""
        return "" if self._has_reply_begun or self._closing_tag else self._pending

    def pass_on(self, piece: str) -> str:
        if self._has_reply_begun:
            return piece
        self._pending += piece
        if self._closing_tag:
            _, closed, rest = self._pending.partition(self._closing_tag)
            if not closed:
                self._pending = self._pending[-len(self._closing_tag) :]
                return ""
            self._closing_tag, self._pending = "", rest
        self._pending = self._pending.lstrip()
        for tag in _THINKING_TAGS:
            if self._pending.startswith(tag):
                self._closing_tag, self._pending = f"</{tag[1:]}", self._pending.removeprefix(tag)
                return self.pass_on("")
        self._has_reply_begun = not any(tag.startswith(self._pending) for tag in _THINKING_TAGS)
        return self._pending if self._has_reply_begun else ""
