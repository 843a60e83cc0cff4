"""State to and from JSON's values. It comes back from a browser, so its types say what is allowed.

State is made of frozen dataclasses, tuples, dicts, recipes and simple values. In
`Annotated[kind, allowed]`, the value, or a collection's length, must be `in allowed`.
"""

import base64
import json
import math
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, NewType, TypeVar, Union, get_args, get_origin, get_type_hints

from explorer.runs.families import DEFAULT_FAMILY, FAMILIES, family_named
from explorer.runs.recipe import BaseRecipe

T = TypeVar("T")
Count = Annotated[int, range(10**12)]
LongText = NewType("LongText", str)  # any other text is short
_USUAL = {name: family.recipe() for name, family in FAMILIES.items()}


def to_plain(value: object) -> object:
    """Return a piece of state as values that JSON can hold.

    A recipe keeps only its family and the settings that differ from the defaults. Bytes become base
    64.
    """
    if isinstance(value, BaseRecipe):
        return {"family": value.family} | value.differences(_USUAL[value.family])
    if is_dataclass(value):
        return {each.name: to_plain(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, tuple):
        return list(map(to_plain, value))
    if isinstance(value, dict):
        return {name: to_plain(item) for name, item in value.items()}
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def from_plain(kind: type[T], plain: object) -> T:
    """Rebuild a value of type `kind` from JSON's values, checking it against that type.

    Raises a ValueError unless `plain` is what `to_plain` could make of a `kind`.
    """
    try:
        return _read(kind, plain)
    except (TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise ValueError(f"This is no {kind.__name__}: {error}") from error


@cache
def _hints(kind: type) -> dict[str, Any]:
    """Return the types of a class's fields, with their `Annotated` bounds."""
    return get_type_hints(kind, include_extras=True)


def _read(kind: Any, plain: Any) -> Any:
    """Return `plain` converted to the type `kind`, part by part, or raise if it does not fit."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        value = _read(arguments[0], plain)
        _require((len(value) if isinstance(value, tuple | dict | bytes) else value) in arguments[1])
        return value
    if origin in (Union, UnionType):  # with None
        return None if plain is None else _read(arguments[0], plain)
    if origin is tuple:
        _require(isinstance(plain, list))
        return tuple(_read(arguments[0], item) for item in plain)
    if origin is dict:
        return {_read(arguments[0], k): _read(arguments[1], v) for k, v in plain.items()}
    if kind is BaseRecipe:
        settings = dict(plain.items())
        return family_named(settings.pop("family", DEFAULT_FAMILY)).recipe(**settings)
    if is_dataclass(kind) and isinstance(kind, type):
        return kind(**{name: _read(_hints(kind)[name], item) for name, item in plain.items()})
    if hasattr(kind, "_fields"):
        return kind(*(_read(*each) for each in zip(_hints(kind).values(), plain, strict=True)))
    if kind is LongText:
        _require(isinstance(plain, str))
        return plain
    if kind is bytes:
        return base64.b64decode(plain, validate=True)
    _require(
        type(plain) is kind or (kind is Any and type(plain) in (str, int, float, bool, NoneType))
    )
    _require(not isinstance(plain, float) or math.isfinite(plain))
    _require(not isinstance(plain, str) or len(plain) <= 10_000)
    return plain


def _require(condition: bool) -> None:
    """Raise a ValueError unless the condition holds."""
    if not condition:
        raise ValueError("A value is not of the kind that it should be.")


def to_json(plain: object) -> str:
    """Return plain values as compact JSON, and refuse NaN, which a browser could not read."""
    return json.dumps(plain, separators=(",", ":"), allow_nan=False)
