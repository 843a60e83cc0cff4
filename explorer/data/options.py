"""The options of `load_data`, declared once. The flags and the page's fields derive from these."""
# ruff: noqa: RUF009 (each call gives a dataclass field)

import ast
import csv
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from explorer.data.errors import DataError

Name = str | int  # of a column or variable, or a position from 0
_MENTION = r"`(\w+)(?:=([^`]{0,200}))?`"  # of an option in a message, perhaps with a value
_EXPECTED = {
    "name": "a name, or a position from 0",
    "names": "names, or positions from 0",
    "text": "a name",
    "flag": "yes or no",
    "count": "a positive whole number",
    "shape": "a height and a width, such as 28x28",
    "time": "a number of seconds",
    "duration": "a positive number of seconds",
    "rate": "a positive number of samples a second",
}


@dataclass(frozen=True)
class Option:
    """One option of `load_data`: its name, wording and kind, and how its values are checked."""

    name: str
    default: Any
    label: str
    help: str
    kind: str  # a key of _EXPECTED, or "choice"
    menu: Mapping[str, object] | None = None  # what a page offers. The first is the default.
    off: str = ""  # the flag that sets it to False, if it may be. A page takes "none".

    def checked(self, value: Any) -> Any:
        """Return a value as plain Python, or raise a DataError that says what is allowed."""
        value = value.tolist() if hasattr(value, "tolist") else value
        if value is None or (value is True and self.off):
            return self.default
        if value is False and self.off:
            return value
        items = tuple(value) if isinstance(value, list | tuple | range | set) else (value,)
        items = tuple(item.item() if hasattr(item, "item") else item for item in items)
        is_number = type(value) in (int, float)
        match self.kind:
            case "name" | "names" if all(type(item) in (str, int) for item in items):
                if self.kind == "names" or len(items) == 1:
                    return items if self.kind == "names" else items[0]
            case "text" if isinstance(value, str | os.PathLike):
                return str(value)
            case "flag" if isinstance(value, bool):
                return value
            case "count" if is_number and isinstance(value, int) and value > 0:
                return value
            case "shape" if len(items) == 2 or items[2:] == (3,):
                if all(type(n) in (int, float) and n > 0 and n % 1 == 0 for n in items):
                    return tuple(map(int, items))
            case "time" | "duration" | "rate" if is_number and math.isfinite(value):
                if value > 0 or self.kind == "time":
                    return float(value)
            case "choice" if self.menu and type(value) is not bool and value in self.menu.values():
                return value
        allowed = _EXPECTED.get(self.kind) or " or ".join(map(repr, self.choices))
        raise DataError(f"`{self.name}` must be {allowed}, not {value!r:.40}.")

    @property
    def choices(self) -> list[Any]:
        """The values in the option's menu, other than None."""
        return [value for value in (self.menu or {}).values() if value is not None]

    def parsed(self, text: str) -> Any:
        """Return the checked value of text from a field, a flag or a menu."""
        if self.menu and text in self.menu:
            return self.menu[text]
        word: Any = text.strip()
        if not word or (self.off and word.lower() == "none"):
            return self.checked(False if word else text if text in self.choices else None)
        if self.kind == "names":
            word = [name.strip() for name in next(csv.reader([word], skipinitialspace=True))]
            word = list(filter(None, word))
        elif self.kind == "shape" and re.fullmatch(r"\d{1,9}( *[x×, ] *\d{1,9})+", word.lower()):
            word = list(map(int, re.findall(r"\d+", word)))
        elif self.kind == "count" and re.fullmatch(r"\d{1,12}|\d{1,3}(,\d{3}){1,3}", word):
            word = int(word.replace(",", ""))
        elif self.kind in ("time", "duration", "rate"):
            unclear = r",\d{3}|\.000" if self.kind == "rate" else r",\d{3}"
            if re.fullmatch(rf"-?[1-9]\d{{0,2}}({unclear})", word):
                ways = f"{word[:-4]}{word[-3:]} or {float(word.replace(',', '.')):g}"
                raise DataError(f"`{self.name}`: {word!r} could be {ways}. Type one of those.")
            if re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", word):
                word = float(word.replace(",", "."))
        return self.checked(word)

    def text(self, value: Any) -> str:
        """Return a value as a user would type or choose it: the inverse of `parsed`."""
        if chosen := [text for text, each in (self.menu or {}).items() if each == value]:
            return chosen[0]
        if value is None or value is False:
            return "" if value is None else "none"
        items = list(map(str, value if isinstance(value, list | tuple) else [value]))
        if self.kind == "names":
            items = ['"' + n.replace('"', '""') + '"' if re.search('[,"]', n) else n for n in items]
        return ("x" if self.kind == "shape" else ", ").join(items)


def _option(label: str, kind: str, help: str, default: Any = None, **details: Any) -> Any:
    """Return a dataclass field that carries an option's label, kind and help."""
    return field(default=default, metadata={"label": label, "kind": kind, "help": help, **details})


def _menu(label: str, kind: str, help: str, **menu: object) -> Any:
    """Return the field of an option with a menu, whose first entry is "automatic" (None)."""
    return _option(label, kind, help, menu={"automatic": None, **menu})


_SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
_MISSING = {"ask": None, "drop": "drop", "fill": "fill"}
_AXES = {str(axis): axis for axis in range(3)}
_ORDERS = {order: order for order in ("rows", "columns", "planes")}
_PATCHES = {"whole": None, **{f"{side}×{side} patches": side for side in (8, 14, 20)}}
_COLOURS, _SPLITS = {"grey": False, "kept": True}, {"train": "train", "test": "test"}


@dataclass(frozen=True)
class ReadOptions:
    """The options that say how to read some data, checked as they are set.

    None means "work it out". A column is given by its name, or by its position from 0.
    """

    label: Name | bool | None = _option(
        "Label column", "name", "The label's column or variable.", off="no-label"
    )
    ignore: tuple[Name, ...] = _option(
        "Leave out", "names", "Columns, units' ids, or images' files and folders to leave out.", ()
    )
    categories: tuple[Name, ...] = _option(
        "Categories", "names", "Columns that get a feature for each of their values.", ()
    )
    missing: str | None = _option(
        "Gaps", "choice", "Drop the rows with gaps, or fill them with medians.", menu=_MISSING
    )
    header: bool | None = _menu(
        "Header row", "flag", "Whether the first row names the columns.", yes=True, no=False
    )
    index: bool | None = _menu(
        "Index column", "flag", "Whether a column names or times the rows.", yes=True, no=False
    )
    skip_rows: int | None = _option("Rows to skip", "count", "How many rows lie above the table.")
    separator: str | None = _menu("Separator", "choice", "What divides cells.", **_SEPARATORS)
    decimal: str | None = _menu("Decimal mark", "choice", "The decimal mark.", point=".", comma=",")
    key: str | None = _option("Sheet or variable", "text", "The sheet, variable or file to read.")
    transpose: bool | None = _menu(
        "Examples are", "flag", "Whether columns are the examples.", rows=False, columns=True
    )
    feature_axis: int | None = _menu(
        "Features' axis", "choice", "Of three axes, the features'. The others are joined.", **_AXES
    )
    image_shape: tuple[int, ...] | bool | None = _option(
        "Image shape", "shape", "The height and width of an example's image.", off="no-images"
    )
    pixel_order: str | None = _menu(
        "Pixel order", "choice", "How each image was flattened.", **_ORDERS
    )
    colour: bool = _option("Colour", "flag", "Keep the images' colour.", False, menu=_COLOURS)
    resize: int | None = _option("Resize to", "count", "The side that whole images get.")
    patch_size: int | None = _option("Images", "count", "Cut patches this wide.", menu=_PATCHES)
    n_patches: int | None = _option("Patches", "count", "How many patches; 20,000 by default.")
    bin_width: float | None = _option(
        "Bin width, s", "duration", "The seconds in a bin of spikes, or in a row.", off="no-bins"
    )
    time: Name | bool | None = _option(
        "Time column", "name", "The column or variable of spike times.", off="no-time"
    )
    unit: tuple[Name, ...] | bool = _option(
        "Unit columns", "names", "The columns that together name a spike's unit.", (), off="no-unit"
    )
    trial: Name | bool | None = _option(
        "Trial column", "name", "Count spikes in each of this column's trials.", off="no-trial"
    )
    stimulus: Name | None = _option("Stimulus column", "name", "The column that labels trials.")
    start: float | None = _option("From, s", "time", "When counting starts, in seconds.")
    stop: float | None = _option("Until, s", "time", "When counting ends, in seconds.")
    sample_rate: float | None = _option("Sample rate, Hz", "rate", "Times ÷ this are seconds.")
    split: str = _option("Split", "choice", "The part of a named set.", "train", menu=_SPLITS)
    folder: str | None = _option("Folder", "text", "Where a named set's files are.")

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            object.__setattr__(self, name, option.checked(getattr(self, name)))
        if self.start is not None and self.stop is not None and self.stop <= self.start:
            raise DataError(f"`stop` ({self.stop:g} s) must come after `start` ({self.start:g} s).")

    def chosen(self) -> dict[str, Any]:
        """Return the options that differ from their defaults, as plain JSON for `from_json`."""
        return {name: value for name, value in vars(self).items() if value != OPTIONS[name].default}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "ReadOptions":
        """Build the options from plain values by name, refusing an unknown name."""
        if unknown := [name for name in values if name not in OPTIONS]:
            raise DataError(f"There is no option {unknown[0]!r:.40}. Use {', '.join(OPTIONS)}.")
        return cls(**values)

    @classmethod
    def from_texts(cls, texts: Mapping[str, str]) -> "ReadOptions":
        """Build the options from the text that was typed or chosen for each."""
        return cls(**{name: OPTIONS[name].parsed(text) for name, text in texts.items()})

    def names(self, option: str) -> tuple[Name, ...]:
        """Return the columns that an option names, as a tuple that is empty if it names none."""
        value = getattr(self, option)
        return value if isinstance(value, tuple) else (value,) * (type(value) in (str, int))

    @property
    def names_spike_columns(self) -> bool:
        """True if `time`, `unit`, `trial` or `stimulus` names a column."""
        return any(map(self.names, ("time", "unit", "trial", "stimulus")))

    @property
    def wants_spikes(self) -> bool:
        """True if the options suggest spike times, by a bin width or by naming a spike's column."""
        return bool(self.bin_width) or self.names_spike_columns

    @property
    def denies_spikes(self) -> bool:
        """True if the options rule out spike times.

        They do if `bin_width` or `time` is False, or if a label is named and nothing suggests
        spikes.
        """
        is_labelled = bool(self.names("label")) and not self.wants_spikes
        return self.bin_width is False or self.time is False or is_labelled


OPTIONS = {f.name: Option(f.name, f.default, **f.metadata) for f in fields(ReadOptions)}


def reworded(message: str, spell: Callable[[Option, Any], str]) -> str:
    """Return a message with each option in backticks rewritten by `spell(option, value)`.

    Where the message gives no value, `spell` gets None.
    """

    def spelt(found: re.Match[str]) -> str:
        """Return one mention rewritten, or unchanged if it is not a valid option and value."""
        try:
            option = OPTIONS[found[1]]
            return spell(option, option.checked(ast.literal_eval(found[2])) if found[2] else None)
        except (KeyError, ValueError, SyntaxError, TypeError):  # backticks in a user's own text
            return found[0]

    return re.sub(_MENTION, spelt, message)


def answers_in(message: str) -> list[tuple[Option, Any]]:
    """Return each option to which a question gives a value, with that value."""
    answers: list[tuple[Option, Any]] = []

    def note(option: Option, value: Any) -> str:
        """Add an option to the answers if it has a value."""
        answers.extend([(option, value)] * (value is not None))
        return ""

    reworded(message, note)
    return answers


def for_page(message: str) -> str:
    """Return a message with its options named by the labels of their fields on a page."""
    return reworded(message, lambda o, v: f"“{o.label}”" + f" to {o.text(v)}" * (v is not None))
