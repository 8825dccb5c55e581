"""A view as JSON data, for a renderer in another process. docs/views.md describes the shapes."""

from dataclasses import fields, is_dataclass
from typing import Any

from pydantic.alias_generators import to_camel

from popup_protocol.kinds.pictures import Picture
from popup_protocol.kinds.view import Changes, Lazy, Pieces, Prose, Spans, View
from popup_protocol.text import export
from popup_protocol.text.diff import parse
from popup_protocol.text.direction import as_code
from popup_protocol.text.visible import visible

# Renderers copy these attributes into the response, so they are exported unchanged.
_VERBATIM = ("value", "path", "blank", "default", "only_with")


def as_json(view: View) -> dict[str, Any]:
    """Convert a view to JSON data, parsing its text and escaping invisible characters. A large request is slow."""
    return _object(view)


def _plain(item: Any) -> Any:
    if isinstance(item, Spans):
        return export.spans(item)
    if isinstance(item, Pieces):
        return [
            {"text": as_code(visible(text)), "code": True} if is_code else export.words(text)
            for text, is_code in item.pieces
        ]
    if isinstance(item, str):
        return export.words(item)
    if isinstance(item, tuple | Lazy):
        return [_plain(one) for one in item]
    if isinstance(item, Picture):
        return {"type": item.media_type, **item.plain()}
    if isinstance(item, Changes):
        return {"type": item.type, **export.diff(parse(item.text))}
    if isinstance(item, Prose):
        blocks = export.blocks(item.text, item.syntax, item.language, item.marks)
        return _object(item, without=("text", "syntax", "language", "marks")) | {"blocks": blocks}
    return _object(item) if is_dataclass(item) else item


def _object(item: Any, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """Convert a dataclass to a JSON object, leaving out the attributes that have their default value."""
    data = {"type": item.type} if hasattr(item, "type") else {}
    for attribute in fields(item):
        name, value = attribute.name, getattr(item, attribute.name)
        if name not in without and value is not None and value != attribute.default:
            data[to_camel(name) if "_" in name else name] = value if name in _VERBATIM else _plain(value)
    return data
