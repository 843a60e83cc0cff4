"""What the answers share: rasters at each zoom, a report's HTML, and figures for Export."""

import pickle
from collections.abc import Iterable
from html import escape

import numpy as np

from explorer.data.dataset import Dataset
from explorer.live.frames.pages.recording import COLUMNS, Answer, Level, Rasters
from explorer.live.frames.parts import Figure, Frame
from explorer.pictures import level_bytes
from explorer.recordings.assemblies.results import Assemblies
from explorer.recordings.periods import bin_edges

ZOOM = 4  # each level has this many times as many bins in a column as the one before


def answered(
    lines: Iterable[str],
    frame: Frame,
    figures: dict[str, tuple[str, Figure]],
    notes: Iterable[str] = (),
    rasters: Rasters | None = None,
) -> Answer:
    """`lines` are HTML, and `notes` are text. `figures` gives each plot's title and numbers."""
    report = [f"<p>{line}</p>" for line in lines]
    report += [f'<p class="warning">{escape(note)}</p>' for note in notes]
    titles = {plot: title for plot, (title, _) in figures.items()}
    numbers = pickle.dumps({plot: figure for plot, (_, figure) in figures.items()})
    return Answer("".join(report), frame, titles, numbers, rasters)


def rasters_of(dataset: Dataset, found: Assemblies | None = None) -> Rasters:
    counts, (starts, width) = dataset.examples, bin_edges(dataset)
    units = np.arange(counts.shape[1])
    order, homes = (
        (units, -np.ones_like(units))
        if found is None
        else (found.order, found.assembly_of[found.order])
    )
    activity = np.zeros((len(counts), 0)) if found is None else found.transform(dataset)
    columns = np.maximum.accumulate(np.floor((starts - starts[0]) / width + 0.5).astype(np.int64))
    counts, sizes = (
        (counts - counts.min(axis=0)).astype(np.float32),
        np.ones((len(counts), 1), np.float32),
    )
    levels: list[Level] = []
    while True:
        # Means, since a column at the edge of a gap holds fewer bins.
        rates, means = counts / sizes, activity / sizes
        # Black is a unit's own high count, so that one fast unit does not wash the others out.
        high = np.maximum(np.quantile(rates[:: 1 + len(rates) // 20_000], 0.99, axis=0), 1e-9)
        shown = (
            level_bytes(rates / high) | 7,
            level_bytes(means / np.maximum(means.max(axis=0), 1e-9)) | 7,
        )
        levels.append(Level(ZOOM ** len(levels), columns, *shown))
        if levels[-1].length <= COLUMNS:
            unit = "s" if dataset.bin_width else "bins"
            return Rasters(float(starts[0]), width, unit, tuple(levels), order, homes)
        columns, firsts = np.unique(columns // ZOOM, return_index=True)
        counts, activity, sizes = (
            np.add.reduceat(each, firsts) for each in (counts, activity, sizes)
        )
