"""A recording's spikes and its assemblies' activity, on a true time axis and at several zooms."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import Literal, NamedTuple, Self

import numpy as np

from explorer.data.dataset import Dataset
from explorer.pictures.axes import Axis, Span, linear_span
from explorer.pictures.colours import SERIES, rgb, tinted
from explorer.pictures.layers import (
    Boxes,
    Images,
    Marks,
    Words,
    box,
    boxes,
    images,
    placed,
    word,
    words,
)
from explorer.pictures.picture import Design, Drawing, Picture
from explorer.pictures.tiles import level_bytes
from explorer.recordings.periods import Period, bin_edges

COLUMNS, MOST_ROWS = 400, 300  # of a raster, at any zoom
ZOOM = 4  # each level has this many times as many bins in a column as the one before
PERIOD_COLOURS = {"find": SERIES[3], "test": SERIES[5], "before": SERIES[2]}
_MARGIN = 0.025  # of a raster's width, for the assemblies' numbers
_INKS = np.array([*map(rgb, SERIES), (0, 0, 0)])

_SPIKES = Design(
    "Recording",
    {
        "images": Images(is_coarse=True),
        "gaps": Boxes("#F6EBC8"),
        "words": Words(size=0.85),
        **{name: Boxes(f"{colour}44", colour, 3) for name, colour in PERIOD_COLOURS.items()},
    },
    Axis(),
    Axis("Unit", is_on_page=False),
    decimals=6,
    print_size=(10, 3.6),
)
Rows = Literal["own", "sorted", "activity"]
TIMELINES: dict[Rows, Design] = {
    "own": _SPIKES,
    "sorted": replace(_SPIKES, title="Sorted by assembly", x=Axis(is_on_page=False)),
    "activity": replace(
        _SPIKES,
        title="Each assembly's activity",
        y=Axis("Assembly", is_on_page=False),
        print_size=(10, 2.2),
    ),
}
_CAPTIONS = {
    "own": "units (rows) × time. Dark is active, and yellow was not recorded.",
    "sorted": "units in none are black",
    "activity": "",
}


class Level(NamedTuple):
    """One zoom. Columns count from the first bin, and those in a gap are not kept."""

    bins_a_column: int
    columns: np.ndarray
    counts: np.ndarray  # bytes, kept columns × units
    activity: np.ndarray  # bytes, kept columns × assemblies

    @property
    def length(self) -> int:
        return int(self.columns[-1]) + 1


class Rasters(NamedTuple):
    """A recording drawn ahead at each zoom, so that panning is a slice."""

    start: float
    bin_width: float
    unit: str  # of time
    levels: tuple[Level, ...]
    order: np.ndarray  # of the units, by assembly
    homes: np.ndarray  # their assemblies in that order, or -1

    @classmethod
    def of(
        cls, recording: Dataset, activity: np.ndarray, order: np.ndarray, homes: np.ndarray
    ) -> Self:
        """`activity` is bins × assemblies, of which there may be none."""
        counts, (starts, width) = recording.examples, bin_edges(recording)
        columns = np.floor((starts - starts[0]) / width + 0.5).astype(np.int64)
        columns = np.maximum.accumulate(columns)
        counts = (counts - counts.min(axis=0)).astype(np.float32)
        sizes, levels = np.ones((len(counts), 1), np.float32), list[Level]()
        while True:
            # Means, since a column at the edge of a gap holds fewer bins.
            rates, means = counts / sizes, activity / sizes
            # Black is a unit's own high count, so that one fast unit does not wash the others out.
            high = np.maximum(np.quantile(rates[:: 1 + len(rates) // 20_000], 0.99, axis=0), 1e-9)
            peaks = np.maximum(means.max(axis=0), 1e-9)
            shades = level_bytes(rates / high) | 7, level_bytes(means / peaks) | 7
            levels.append(Level(ZOOM ** len(levels), columns, *shades))
            if levels[-1].length <= COLUMNS:
                unit = "s" if recording.bin_width else "bins"
                return cls(float(starts[0]), width, unit, tuple(levels), order, homes)
            columns, firsts = np.unique(columns // ZOOM, return_index=True)
            counts, activity, sizes = (
                np.add.reduceat(each, firsts) for each in (counts, activity, sizes)
            )


def fewer_rows(image: np.ndarray) -> np.ndarray:
    """Return the image with neighbouring rows merged into their darkest, if it has too many."""
    step = math.ceil(len(image) / MOST_ROWS)
    return np.minimum.reduceat(image, np.arange(0, len(image), step)) if step > 1 else image


@dataclass(frozen=True, eq=False)
class Timeline(Picture):
    """A window on a recording: its units as given or sorted by assembly, or those assemblies."""

    rasters: Rasters
    rows: Rows
    zoom: int = -1  # the number of a level
    first_bin: int = 0
    periods: Mapping[str, Period] = field(default_factory=dict)  # to mark, by their names
    names_time: bool = False  # under its axis, for which a page has no room

    @property
    def design(self) -> Design:
        time = Axis(f"Time, {self.rasters.unit}")
        return replace(TIMELINES[self.rows], x=time) if self.names_time else TIMELINES[self.rows]

    def caption(self) -> str:
        return _CAPTIONS[self.rows]

    def gist(self, drawing: Drawing) -> str:
        level, unit = self.rasters.levels[self.zoom], self.rasters.unit
        rows = (level.activity if self.rows == "activity" else level.counts).shape[1]
        return f"{rows} rows, up to {drawing.x.end:,.6g} {unit}"

    def for_print(self) -> "Timeline":
        return replace(self, names_time=True)

    def draw(self) -> Drawing:
        rasters, level = self.rasters, self.rasters.levels[self.zoom]
        first = self.first_bin // level.bins_a_column
        count, step = min(COLUMNS, level.length - first), level.bins_a_column * rasters.bin_width
        kept = slice(*np.searchsorted(level.columns, [first, first + count]))
        shown, left, span = level.columns[kept] - first, rasters.start + first * step, count * step

        values = (level.activity if self.rows == "activity" else level.counts)[kept]
        image = np.full((values.shape[1], count), 255, np.uint8)
        image[:, shown] = values.T
        homes = np.arange(len(image) if self.rows == "activity" else 0)
        if self.rows == "sorted":
            image, homes = image[rasters.order], rasters.homes
        if self.rows != "own":
            image = tinted(image, _INKS[np.where(homes < 0, -1, homes % len(SERIES))][:, None])

        gaps = (
            box(left + (before + 1) * step, 0, (after - before - 1) * step, 1)
            for before, after in pairwise([-1, *shown, count])
            if after > before + 1
        )
        marks = {
            "images": images(placed(fewer_rows(image), left, 0, span, 1))
            if image.size
            else images(),
            "gaps": boxes(*gaps),
            "words": _numbers(homes, left - _MARGIN * span / 2),
        }
        for name, (start, stop) in self.periods.items():
            marks[name] = boxes(box(start, 0, stop - start, 1))
        time = linear_span(left - _MARGIN * span, left + span)
        if not self.names_time:
            ticks = {place: f"{text} {rasters.unit}" for place, text in time.ticks.items()}
            time = replace(time, ticks=ticks)
        return Drawing(marks, time, Span(-1, 0))


def _numbers(homes: np.ndarray, x: float) -> Marks:
    """Return each assembly's number beside its rows, if they are tall enough."""
    numbers, top = [], 0
    for home, group in groupby(homes.tolist()):
        count = len(list(group))
        if home >= 0 and count / len(homes) > 0.04:
            numbers.append(word(x, (top + count / 2) / len(homes), str(home)))
        top += count
    return words(*numbers)
