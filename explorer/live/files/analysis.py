"""A recording's analysis, with its rasters drawn ahead at each zoom so that panning is a slice."""

from collections.abc import Callable

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.truth import match_truth
from explorer.live.frames.pages.recording import COLUMNS, COMPARED, KINDS, ZOOM, Level, Recording
from explorer.pictures import level_bytes, ratio_shares
from explorer.recordings.assemblies import finding


def analyse(dataset: Dataset, progress: Callable[[float], object]) -> Recording:
    analysis = finding.analyse(dataset, progress=progress)
    found, standard = analysis.found, finding.find_assemblies(dataset, "ica")
    agreement = finding.agreement(found, standard)
    shares = {
        (name, kind): ratio_shares(getattr(getattr(analysis.sparseness, name), kind))
        for name in COMPARED
        for kind in KINDS
    }
    return Recording(
        dataset,
        analysis,
        found.order,
        found.assembly_of[found.order],
        _levels(dataset.examples, found.activity),
        shares,
        len(standard),
        int((agreement.correlations >= finding.AGREED).sum()),
        None if dataset.truth is None else match_truth(dataset.truth, found.patterns),
    )


def _levels(counts: np.ndarray, activity: np.ndarray) -> tuple[Level, ...]:
    levels: list[Level] = []
    counts = (counts - counts.min(axis=0)).astype(np.float32)
    while True:
        # Black is a unit's own high count, so that one fast unit does not wash the others out.
        high = np.maximum(np.quantile(counts[:: 1 + len(counts) // 20_000], 0.99, axis=0), 1e-9)
        peak = np.maximum(activity.max(axis=0), 1e-9)
        shown = level_bytes(counts / high) | 7, level_bytes(activity / peak) | 7
        levels.append(Level(ZOOM ** len(levels), *shown))
        if len(counts) <= COLUMNS:
            return tuple(levels)
        starts = np.arange(0, len(counts), ZOOM)
        counts, activity = (np.add.reduceat(each, starts) for each in (counts, activity))
