"""What every reader produces, the options that steer readers, and their limits."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from numbers import Real

import numpy as np

from explorer.errors import UserError


class DataError(UserError):
    """Data cannot be read as it is. The message says where, and what to do."""


class NeedsOption(DataError):
    """The data can be read once the option named by `option` is given."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


def listed(names: Iterable[object]) -> str:
    """Names for a message, with the middle of a long list left out."""
    shown = [repr(name) for name in names]
    return ", ".join(shown if len(shown) <= 8 else [*shown[:6], "…", shown[-1]])


@dataclass(frozen=True)
class ReadOptions:
    """The keyword arguments of `load_data`. None means "work it out"."""

    label: str | int | bool | None = None
    ignore: tuple[str | int, ...] = ()
    header: bool | None = None
    index: bool | None = None
    decimal: str | None = None
    key: str | None = None
    transpose: bool = False
    image_shape: tuple[int, ...] | bool | None = None
    resize: int | None = None
    patch_size: int | None = None
    n_patches: int | None = None
    split: str = "train"
    folder: str | None = None
    colour: bool = False
    bin_width: float | None = None  # False says that the numbers are not spike times
    start: float | None = None
    stop: float | None = None
    sample_rate: float | None = None

    def __post_init__(self) -> None:
        for name in "resize", "patch_size", "n_patches":
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int | np.integer) and value > 0):
                raise DataError(f"{name} must be a positive whole number, not {value!r}.")
        if self.decimal not in (None, ".", ","):
            raise DataError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.split not in ("train", "test"):
            raise DataError(f"split must be 'train' or 'test', not {self.split!r}.")
        ignore = (self.ignore,) if isinstance(self.ignore, str | int) else tuple(self.ignore)
        object.__setattr__(self, "ignore", ignore)
        if self.folder is not None:
            object.__setattr__(self, "folder", str(self.folder))
        self._check_times()

    def _check_times(self) -> None:
        for name in "bin_width", "sample_rate", "start", "stop":
            value, is_signed = getattr(self, name), name in ("start", "stop")
            if value is None or (name == "bin_width" and value is False):
                continue
            is_number = isinstance(value, Real) and not isinstance(value, bool)
            if not (is_number and math.isfinite(value) and (is_signed or value > 0)):
                kind = "number" if is_signed else "positive number"
                unit = "samples a second" if name == "sample_rate" else "seconds"
                raise DataError(f"{name} must be a {kind} of {unit}, not {value!r}.")
            object.__setattr__(self, name, float(value))
        if self.start is not None and self.stop is not None and self.stop <= self.start:
            raise DataError(f"stop ({self.stop:g} s) must come after start ({self.start:g} s).")

    def chosen(self) -> dict[str, object]:
        """The options that differ from their defaults."""
        values = {
            option.name: (getattr(self, option.name), option.default) for option in fields(self)
        }
        return {name: value for name, (value, default) in values.items() if value != default}


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Examples × features, with the numbers as they were given."""

    name: str
    examples: np.ndarray
    labels: np.ndarray | None = None
    image_shape: tuple[int, ...] | None = None  # (height, width), or (height, width, 3)
    feature_names: tuple[str, ...] | None = None
    example_names: tuple[str, ...] | None = None
    are_patches: bool = False
    notes: tuple[str, ...] = ()  # each choice that the reader made
    source: str | None = None  # what `load_data` needs to read this again, with `options`
    options: ReadOptions = field(default_factory=ReadOptions)
    truth: np.ndarray | None = None  # planted features × inputs
    bin_width: float | None = None  # in seconds, when the examples are spike counts
    bin_starts: np.ndarray | None = None  # in seconds. They jump over time that was not observed.
    position: np.ndarray | None = None  # the animal's, bins × (x, y). NaN where not tracked.

    @property
    def start_time(self) -> float | None:
        """When the first bin starts, in seconds."""
        return None if self.bin_starts is None else float(self.bin_starts[0])

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r}: {self.describe()}>"

    def describe(self) -> str:
        count, width = self.examples.shape
        if self.bin_width:
            return (
                f"{count:,} bins of {self.bin_width * 1000:g} ms, {width:,} unit{'s' * (width > 1)}"
            )
        kind = "patches" if self.are_patches else "images"
        kind = f"colour {kind}" if len(self.image_shape or ()) == 3 else kind
        what = "{} of {}×{}".format(kind, *self.image_shape) if self.image_shape else None
        classes = "no labels" if self.labels is None else f"{len(np.unique(self.labels))} classes"
        return f"{count:,} {what or f'examples of {width:,} features'}, {classes}"


@dataclass(frozen=True)
class Limits:
    unpacked_bytes: int = 4 * 10**9
    values: int = 10**9
    image_pixels: int = 80 * 10**6
    files: int = 500_000
    features: int = 10**7

    def check_bytes(self, name: str, size: int) -> None:
        if size > self.unpacked_bytes:
            raise DataError(
                f"{name} unpacks to more than the limit of {self.unpacked_bytes // 10**6:,} MB."
            )

    def check_values(self, name: str, count: int) -> None:
        if count > self.values:
            raise DataError(f"{name} holds more than the limit of {self.values:,} numbers.")

    def check_features(self, name: str, count: int, advice: str = "") -> None:
        if count > self.features:
            raise DataError(
                f"{name} has more than the limit of {self.features:,} features in an example. "
                + (advice or "If its columns are the examples, set the transpose option.")
            )

    def check_matrix(self, name: str, rows: int, columns: int, options: ReadOptions) -> None:
        """Refuse a matrix from its shape alone, before it is read."""
        if not options.bin_width:  # or else the numbers are times, and the units are checked
            self.check_features(name, rows if options.transpose else columns)
        self.check_values(name, rows * columns)
