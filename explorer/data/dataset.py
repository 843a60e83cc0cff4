"""What every reader produces, the options that steer readers, and their limits."""

from dataclasses import dataclass, field, fields

import numpy as np

from explorer.errors import UserError


class DataError(UserError):
    """Data cannot be read as it is. The message says where, and what to do."""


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
    image_shape: tuple[int, int] | bool | None = None
    resize: int | None = None
    patch_size: int | None = None
    n_patches: int | None = None
    split: str = "train"
    folder: str | None = None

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
    image_shape: tuple[int, int] | None = None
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
        kind = "patches" if self.are_patches else "images"
        what = "{} of {}×{}".format(kind, *self.image_shape) if self.image_shape else None
        classes = "no labels" if self.labels is None else f"{len(np.unique(self.labels))} classes"
        return f"{count:,} {what or f'examples of {width:,} features'}, {classes}"


@dataclass(frozen=True)
class Limits:
    unpacked_bytes: int = 4 * 10**9
    values: int = 10**9
    image_pixels: int = 80 * 10**6
    files: int = 500_000

    def check_bytes(self, name: str, size: int) -> None:
        if size > self.unpacked_bytes:
            raise DataError(
                f"{name} unpacks to more than the limit of {self.unpacked_bytes // 10**6:,} MB."
            )

    def check_values(self, name: str, count: int) -> None:
        if count > self.values:
            raise DataError(f"{name} holds more than the limit of {self.values:,} numbers.")
