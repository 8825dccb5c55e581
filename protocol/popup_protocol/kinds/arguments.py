"""Lenient parsing of tool arguments: each unambiguous variant that models send is converted to the standard form."""

from abc import abstractmethod
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, model_validator
from pydantic_core import from_json

from popup_protocol.model import Model, Text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is blank, so give it some text")
    return text


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        try:
            value = from_json(value)
        except ValueError as error:
            raise ValueError(f"is a string that is not valid JSON ({error}), so send a real array") from None
    return [value] if isinstance(value, dict) else value


def as_strings(value: Any) -> Any:
    """Wrap a string in a list. If the string is a JSON array of strings, return that array instead."""
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        if isinstance(items := from_json(value), list) and all(isinstance(item, str) for item in items):
            return items
    return [value]


def _as_object(value: Any) -> Any:
    """Decode the value if it is a string that holds a JSON object. Otherwise return it unchanged."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError):
            return from_json(value)
    return value


Words = Annotated[Text, AfterValidator(_not_blank)]
LenientList = BeforeValidator(_as_list)
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Arguments(Model):
    """A lenient model: it accepts field names in any case style, synonyms, and null or blank optional values."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    # Maps each field's name to the names that other tools use for that field.
    synonyms: ClassVar[dict[str, tuple[str, ...]]] = {}

    @classmethod
    def reshape(cls, value: Any) -> Any:
        """Expand a shorthand, such as a bare string given in place of an object, into the full object."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, value: Any) -> Any:
        value = cls.reshape(_without_id(_as_object(value)))
        if not isinstance(value, dict):
            return value
        spellings = _spellings(cls)
        given: dict[str, list[tuple[bool, str, Any]]] = {}
        for key, item in value.items():
            known = spellings.get(key) or spellings.get(_folded(key))
            if known and known[0] == "type" and isinstance(item, str) and _folded(item.strip()) in _switches(cls):
                # If `type` is the name of a boolean field, such as "multiselect", set that field to true.
                known, item = spellings[_folded(item.strip())], True
            if known is None or item is None:
                continue
            field, required, is_synonym = known
            if required or not isinstance(item, str) or item.strip():
                given.setdefault(field, []).append((is_synonym, key, item))
        return {field: _agreed(field, candidates) for field, candidates in given.items()}


class ToolRequest(Arguments):
    """The base class for a tool call's arguments, which describe the request to show to the person."""

    topic: Words

    @abstractmethod
    def transcript(self) -> str:
        """The request as plain text, for the history."""


def _agreed(field: str, candidates: list[tuple[bool, str, Any]]) -> Any:
    """Choose a field's value from the (is a synonym, key, value) entries sent for it. Raise ValueError on a clash."""
    if len(candidates) > 1:
        # Prefer the field's own name, because a synonym sent alongside it may mean something else. Boolean values are
        # an exception: they must all agree.
        own = [entry for entry in candidates if not entry[0] or isinstance(entry[2], bool)]
        candidates = own or candidates
        if any(item != candidates[0][2] for _, _, item in candidates):
            names = " and ".join(key for _, key, _ in candidates)
            raise ValueError(f"{names} disagree, so send only {field}")
    return candidates[0][2]


def _without_id(value: Any) -> Any:
    """Drop the `id` key that models often add, because it would stop `reshape` from recognising a shorthand."""
    if isinstance(value, dict) and "id" in value:
        return {key: item for key, item in value.items() if key != "id"}
    return value


@cache
def _switches(model: type[Arguments]) -> set[str]:
    """Return every accepted spelling of the names of the model's boolean fields."""
    names = {field.alias or name for name, field in model.model_fields.items() if field.annotation is bool}
    return {spelling for spelling, (field, _, _) in _spellings(model).items() if field in names}


def _folded(name: object) -> str:
    return str(name).replace("_", "").replace("-", "").lower()


@cache
def _spellings(model: type[Arguments]) -> dict[str, tuple[str, bool, bool]]:
    """Map each accepted key to (its field's name, whether that field is required, whether the key is a synonym)."""
    return {
        _folded(spelling): (field.alias or name, field.is_required(), spelling != name)
        for name, field in model.model_fields.items()
        for spelling in (*model.synonyms.get(name, ()), name)
    }
