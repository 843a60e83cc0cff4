"""What every reader produces, and the limits that it keeps to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from explorer.data.errors import DataError
from explorer.data.layout import Layout
from explorer.data.options import ReadOptions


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
    notes: tuple[str, ...] = ()  # what was left out or changed
    source: str | None = None  # what `load_data` needs to read this again, with `options`
    options: ReadOptions = field(default_factory=ReadOptions)
    truth: np.ndarray | None = None  # planted features × inputs
    bin_width: float | None = None  # in seconds, when the examples are spike counts
    bin_starts: np.ndarray | None = None  # in seconds. They jump over time that was not observed.
    position: np.ndarray | None = None  # the animal's, bins × (x, y). NaN where not tracked.
    layout: Layout = field(default_factory=Layout)
    categories: Mapping[str, slice] = field(default_factory=dict)  # each such column's features
    fills: np.ndarray | None = None  # with missing="fill", the value for a gap in each feature
    gaps: tuple[np.ndarray, ...] | None = None  # the rows and the features that were filled

    @property
    def start_time(self) -> float | None:
        """The time in seconds at which the first bin starts, or None if there are no bins."""
        return None if self.bin_starts is None else float(self.bin_starts[0])

    @property
    def column_names(self) -> Sequence[str]:
        """The features' own names, or else "x0", "x1" and so on."""
        return self.feature_names or [f"x{i}" for i in range(self.examples.shape[1])]

    @property
    def label_name(self) -> str | None:
        """The name of the table's column that gave the labels."""
        return next((each.name for each in self.layout.columns if each.role == "label"), None)

    def column_of(self, feature: int) -> str:
        """Return the name of the table's column that a feature came from."""
        for name, features in self.categories.items():
            if features.start <= feature < features.stop:
                return name
        return self.feature_names[feature] if self.feature_names else f"column [{feature}]"

    def with_rows(self, rows: np.ndarray | slice) -> "Dataset":
        """Return the data set with only some rows, and their labels, names, times and positions."""
        arrays = "examples", "labels", "bin_starts", "position"
        kept = {n: values[rows] for n in arrays if (values := getattr(self, n)) is not None}
        if self.example_names is not None:
            kept["example_names"] = tuple(np.array(self.example_names, object)[rows])
        return replace(self, **kept, gaps=None)

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r}: {self.describe()}>"

    def describe(self) -> str:
        """Return the data's size and kind in a phrase, such as "4,000 images of 8×8, no labels"."""
        count, width = self.examples.shape
        plural = "s" * (width > 1)
        if self.bin_width:
            return f"{count:,} bins of {self.bin_width * 1000:g} ms, {width:,} unit{plural}"
        kind = "patches" if self.are_patches else "images"
        kind = f"colour {kind}" if len(self.image_shape or ()) == 3 else kind
        what = "{} of {}×{}".format(kind, *self.image_shape) if self.image_shape else None
        classes = (
            "no labels"
            if self.labels is None
            else f"{len(set(self.labels.tolist()) - {''})} classes"
        )
        return f"{count:,} {what or f'examples of {width:,} feature{plural}'}, {classes}"


@dataclass(frozen=True)
class Limits:
    """The largest input that the readers accept."""

    unpacked_bytes: int = 4 * 10**9
    values: int = 10**9
    image_pixels: int = 80 * 10**6
    files: int = 500_000
    features: int = 10**7

    def check_bytes(self, name: str, size: int) -> None:
        """Refuse a file whose unpacked size is past the limit."""
        if size > self.unpacked_bytes:
            raise DataError(
                f"{name} unpacks to more than the limit of {self.unpacked_bytes // 10**6:,} MB."
            )

    def check_files(self, name: str, count: int) -> None:
        """Refuse a count of files or images that is past the limit."""
        if count > self.files:
            raise DataError(f"{name} holds more than the limit of {self.files:,} files or images.")

    def check_values(self, name: str, count: int) -> None:
        """Refuse a total count of numbers that is past the limit."""
        if count > self.values:
            raise DataError(f"{name} holds more than the limit of {self.values:,} numbers.")

    def check_features(self, name: str, count: int, advice: str = "") -> None:
        """Refuse a count of features that is past the limit, with `advice` in the message."""
        if count > self.features:
            raise DataError(
                f"{name} has more than the limit of {self.features:,} features in an example. "
                + (advice or "If its columns are the examples, set `transpose=True`.")
            )

    def check_matrix(self, name: str, rows: int, columns: int, options: ReadOptions) -> None:
        """Refuse a matrix whose shape is past a limit, before the matrix is read."""
        if not options.wants_spikes:  # or else the numbers are times, and the units are checked
            self.check_features(name, rows if options.transpose else columns)
        self.check_values(name, rows * columns)
