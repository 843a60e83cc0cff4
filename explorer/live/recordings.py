"""A recording's analysis, with its rasters drawn ahead at each zoom so that panning is a slice."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.truth import Match, match_truth
from explorer.live.sources import Data
from explorer.live.store import Store
from explorer.pictures import level_bytes, ratio_shares
from explorer.recordings.assemblies.results import Analysis

COLUMNS = 400  # of a raster, at any zoom
ZOOM = 4  # each level has this many times as many bins in a column as the one before
KINDS = ("lifetime", "population")
COMPARED = ("recording", "shifted_recording", "model", "shifted_model")


class Level(NamedTuple):
    """Bytes, columns × rows."""

    bins_a_column: int
    counts: np.ndarray
    activity: np.ndarray


@dataclass(frozen=True, eq=False)
class Recording:
    dataset: Dataset
    analysis: Analysis
    order: np.ndarray  # of the units, by assembly
    homes: np.ndarray  # their assemblies in that order, or -1
    levels: tuple[Level, ...]
    shares: dict[tuple[str, str], np.ndarray]  # each histogram, by what it is of and its kind
    by_ica: int  # how many assemblies the standard method finds
    agreed: int
    recovered: Match | None


@dataclass(frozen=True)
class RecordingRequest:
    data: Data
    patience: ClassVar[float] = 90  # long enough to look at another tab meanwhile

    @property
    def name(self) -> str:
        return f"{self.data.id}-recording"

    @property
    def what(self) -> str:
        return f"Analysing {self.data.name}"

    def progress_path(self, store: Store) -> Path:
        return store.path(f"{self.name}-progress", 0)

    def make(self, folder: Path, store: Store, device: str) -> Recording:
        from explorer.recordings.assemblies import (
            finding,  # only errands need the readers and scikit-learn
        )

        dataset, progress = self.data.load(folder), self.progress_path(store)
        analysis = finding.analyse(dataset, progress=lambda done: store.write(progress, done))
        found, standard = analysis.found, finding.find_assemblies(dataset, "ica")
        agreement = finding.agreement(found, standard, dataset.examples)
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
