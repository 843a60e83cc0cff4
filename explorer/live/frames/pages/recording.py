"""A recording's answers as the page keeps them, and its rasters on a true time axis."""

import math
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.pictures import MODEL_COLOURS, SERIES
from explorer.recordings.periods import Period

MOST_ROWS = 300
COLUMNS = 400  # of a raster, at any zoom
MARGIN = 0.025  # of a raster's width, for the assemblies' numbers
KINDS = ("lifetime", "population")
COMPARED = ("recording", "shifted_recording", "model", "shifted_model")
NULLS = ("shift_95", "identity_95", "rate_95")
STATISTICS = ("active_units", "rates", "correlations")
_COLOURS = np.array([list(bytes.fromhex(each[1:])) for each in SERIES] + [[0, 0, 0]])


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
    """Drawn ahead at each zoom, so that panning is a slice."""

    start: float
    bin_width: float
    unit: str  # of time
    levels: tuple[Level, ...]
    order: np.ndarray  # of the units, by assembly
    homes: np.ndarray  # their assemblies in that order, or -1


@dataclass(frozen=True, eq=False)
class Answer:
    """Plain values alone, so that keeping it loads none of the libraries that made it."""

    report: str
    frame: Frame = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)  # of the figures for print, by plot
    figures: bytes = b""  # their numbers, pickled
    rasters: Rasters | None = None
    periods: tuple[Period, ...] = ()  # the two to compare, until others are chosen


def in_colour(levels: np.ndarray, assemblies: np.ndarray) -> np.ndarray:
    """Rows of grey bytes, each in its assembly's colour. Those in none stay black."""
    inks = _COLOURS[np.where(assemblies < 0, -1, assemblies % len(SERIES))][:, None]
    return (inks + (255 - inks) * (levels[:, :, None] / 255)).astype(np.uint8)


def fewer_rows(image: np.ndarray) -> np.ndarray:
    step = math.ceil(len(image) / MOST_ROWS)
    return np.minimum.reduceat(image, np.arange(0, len(image), step)) if step > 1 else image


def window(rasters: Rasters, level: Level, first_bin: int, **plots: str) -> Frame:
    """Each of `plots` names the plot for one picture: `own`, `sorted` or `activity`."""
    first = first_bin // level.bins_a_column
    count, step = min(COLUMNS, level.length - first), level.bins_a_column * rasters.bin_width
    rows = slice(*np.searchsorted(level.columns, [first, first + count]))
    shown, left, span = level.columns[rows] - first, rasters.start + first * step, count * step

    def spread(values: np.ndarray) -> np.ndarray:
        image = np.full((values.shape[1], count), 255, np.uint8)
        image[:, shown] = values[rows].T
        return image

    edges = np.concatenate([[-1], shown, [count]])
    gaps = [
        parts.box(left + (before + 1) * step, 0, (after - before - 1) * step, 1)
        for before, after in pairwise(edges)
        if after > before + 1
    ]
    counts, assemblies = spread(level.counts), np.arange(level.activity.shape[1])
    pictures = {
        "own": (counts, assemblies[:0]),
        "sorted": (in_colour(counts[rasters.order], rasters.homes), rasters.homes),
        "activity": (in_colour(spread(level.activity), assemblies), assemblies),
    }
    frame: Frame = {}
    for picture, plot in plots.items():
        image, homes = pictures[picture]
        placed = [parts.placed(fewer_rows(image), left, 0, span, 1)] if image.size else []
        frame |= parts.named(
            plot,
            images=parts.images(*placed),
            gaps=parts.boxes(*gaps),
            words=_numbers(homes, left - MARGIN * span / 2),
            x={"start": left - MARGIN * span, "end": left + span},
        )
    return frame


def _numbers(homes: np.ndarray, x: float) -> parts.Part:
    numbers, top = [], 0
    for home, group in groupby(homes.tolist()):
        count = len(list(group))
        if home >= 0 and count / len(homes) > 0.04:
            numbers.append(parts.word(x, (top + count / 2) / len(homes), str(home)))
        top += count
    return parts.words(*numbers)


def bands(periods: dict[str, Period]) -> Frame:
    """The chosen periods, over the whole recording."""
    return {
        f"periods.{name}": parts.boxes(parts.box(start, 0, stop - start, 1))
        for name, (start, stop) in periods.items()
    }


def nothing() -> Frame:
    """Clears the pictures of another recording or question."""
    rasters = "own", "sorted", "activity", "periods", "returns"
    points = [
        *(f"{kind}.{name}" for kind in KINDS for name in COMPARED[1:]),
        *(f"reactivation.{null}" for null in NULLS),
        *(f"{plot}.{model}" for plot in STATISTICS for model in ("data", *MODEL_COLOURS)),
        *(f"selectivity.{call}.dots" for call in ("called", "uncalled")),
    ]
    boxes = [
        *(f"{plot}.gaps" for plot in rasters),
        *(
            f"{plot}.{call}"
            for plot in ("reactivation", "selectivity")
            for call in ("called", "uncalled")
        ),
        "periods.find",
        "periods.test",
    ]
    return {
        **{f"{plot}.images": parts.images() for plot in (*rasters, "patterns", "tuning")},
        **{f"{plot}.words": parts.words() for plot in (*rasters, "reactivation", "tuning")},
        **{f"{kind}.bars": parts.columns(at=(), to=()) for kind in KINDS},
        **{name: parts.columns(x=(), y=()) for name in points},
        **{name: parts.boxes() for name in boxes},
        "tuning.labels": parts.words(),
        "patterns.title": parts.html("<b>Patterns</b>"),
    }
