"""The fields of the Your data drawer, and what their texts mean to a reader."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from explorer.data.dataset import ReadOptions
from explorer.errors import UserError


class Choice(NamedTuple):
    label: str
    options: Mapping[str, object]  # the first is the reader's default


class Typed(NamedTuple):
    label: str
    placeholder: str
    parse: Callable[[str], object]


def _label(text: str) -> str | bool:
    return False if text.lower() == "none" else text


def _names(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def _shape(text: str) -> tuple[int, ...] | bool:
    if text.lower() == "none":
        return False
    return tuple(int(side) for side in text.lower().replace("×", "x").split("x"))


def _number(text: str) -> float | bool:
    return False if text.lower() == "none" else float(text.replace(",", "."))


_UNSURE = {"automatic": None, "yes": True, "no": False}
_PATCHES = {f"{side}×{side} patches": side for side in (8, 14, 20)}
READ_FIELDS: dict[str, Choice | Typed] = {
    "transpose": Choice("Examples are", {"rows": False, "columns": True}),
    "label": Typed("Label column", "automatic, or none", _label),
    "ignore": Typed("Leave out columns", "name, name", _names),
    "header": Choice("Header row", _UNSURE),
    "index": Choice("Index column", _UNSURE),
    "decimal": Choice("Decimal mark", {"automatic": None, "point": ".", "comma": ","}),
    "key": Typed("Sheet or variable", "automatic", str),
    "image_shape": Typed("Image shape", "28x28, or none", _shape),
    "patch_size": Choice("Images", {"whole": None, **_PATCHES}),
    "colour": Choice("Colour", {"grey": False, "kept": True}),
    "bin_width": Typed("Spikes: bin width, s", "0.025, or none", _number),
    "start": Typed("Spikes: from, s", "automatic", _number),
    "stop": Typed("Spikes: until, s", "automatic", _number),
    "sample_rate": Typed("Spikes: sample rate, Hz", "automatic", _number),
}


def blank(name: str) -> str:
    field = READ_FIELDS[name]
    return next(iter(field.options)) if isinstance(field, Choice) else ""


def read_options(texts: Mapping[str, str]) -> ReadOptions:
    values: dict[str, Any] = {}
    for name, text in texts.items():
        field = READ_FIELDS[name]
        if text.strip() == blank(name):
            continue
        try:
            values[name] = (
                field.options[text] if isinstance(field, Choice) else field.parse(text.strip())
            )
        except (KeyError, ValueError):
            example = field.placeholder if isinstance(field, Typed) else ", ".join(field.options)
            raise UserError(f"{field.label} cannot be {text!r:.40}. Try: {example}.") from None
    return ReadOptions(**values)
