"""What real recordings contain besides assemblies: artefacts, wild values, bad units and drift.

Each would pass for units firing together, or hide those that do. So each is taken out before a
search or a test, and a note names it. A recording that has none is left exactly as it is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.errors import listed
from explorer.recordings.counts import Scores, inverse, on_levels, unit_names

LEAST_UNITS_FOR_ARTEFACTS, HIT_SHARE, MOST_ARTEFACTS = 10, 0.8, 0.02
BEYOND_USUAL = 3  # × how far the busiest hundredth of the bins lies above the median bin
WILD_BEYOND, WILD_RANK = 5, 10  # × how far a unit's tenth highest value lies above its median
LEAST_FIRING_BINS = 5
DUPLICATE_ABOVE, OTHERS_BELOW = 0.9, 0.7  # a pair's correlation, and any third unit's with it
BLOCK_BINS, BLOCK_SECONDS, LEAST_BLOCKS = 100, 2.5, 10
SLOW_DEVIATIONS = 4


@dataclass(frozen=True, eq=False)
class Cleaned:
    """A recording without its nuisances. A unit that was left out is all zeros."""

    given: Dataset
    counts: np.ndarray  # of the bins that are kept
    drift: np.ndarray | None  # each unit's slow departure from its mean, in each of those bins
    left_out: np.ndarray  # the numbers of the other bins
    block: int  # the bins within which rates are taken to be steady
    notes: tuple[str, ...]

    @cached_property
    def scores(self) -> Scores:
        """The z-scores of the counts, less their drift."""
        return Scores.of(self.counts if self.drift is None else self.counts - self.drift)

    def name_bins(self, bins: np.ndarray) -> str:
        """Return text that lists some of the kept bins, by their places in the given recording."""
        kept = np.delete(np.arange(len(self.given.examples)), self.left_out)
        return _listed_bins(self.given, kept[bins])

    def on(self, levels: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Return whether each unit is above its level, with its chance of that made steady.

        Bins are switched off at random where a unit's rate has drifted up, and on where it has
        drifted down. An RBM would otherwise learn the drift.
        """
        on = self.counts > levels
        if self.drift is None or (drift := slow_changes(on, self.block)) is None:
            return on
        usual = on.mean(axis=0, dtype=np.float32)
        chance, draws = (usual + drift).clip(1e-6, 1 - 1e-6), random.random(on.shape, np.float32)
        return np.where(on, draws < usual / chance, draws < (usual - chance) / (1 - chance))


def cleaned(recording: Dataset) -> Cleaned:
    """Return the recording without its artefacts, wild values, bad units and drift."""
    names, notes = unit_names(recording), list[str]()
    counts, left_out = recording.examples, artefact_bins(recording.examples)
    if len(left_out):
        counts = np.delete(counts, left_out, axis=0)
        notes.append(
            f"Bins in which far more units fire than in any others are left out as artefacts: "
            f"{len(left_out):,}, at {_listed_bins(recording, left_out)}."
        )
    limits = _limits(counts)
    if (is_wild := (counts < limits[0]) | (counts > limits[1])).any():
        counts, units = counts.clip(*limits), names[is_wild.any(axis=0)].tolist()
        notes.append(f"Wild values are clipped: {is_wild.sum():,}, in the units {listed(units)}.")

    is_rare = _are_rare(counts)
    if is_rare.any():
        counts = counts * ~is_rare
        notes.append(
            f"Units that fire in under {LEAST_FIRING_BINS} bins are left out: "
            f"{listed(names[is_rare].tolist())}."
        )
    for first, second in _duplicates(Scores.of(counts).correlations):
        counts = counts * (np.arange(len(names)) != second)
        notes.append(
            f"Unit {str(names[second])!r} is left out, because it is nearly a copy of unit "
            f"{str(names[first])!r}."
        )

    block = max(BLOCK_BINS, round(BLOCK_SECONDS / (recording.bin_width or np.inf)))
    if (drift := slow_changes(counts, block)) is not None:
        span = f"{block * recording.bin_width:g} s" if recording.bin_width else f"{block} bins"
        notes.append(
            f"Some rates drift, or some units come or go. Changes that are slower than about "
            f"{span} are taken out, and do not count as firing together."
        )
    return Cleaned(recording, counts, drift, left_out, block, tuple(notes))


def _listed_bins(recording: Dataset, bins: np.ndarray) -> str:
    """Return text that lists the bins' numbers, with their times if the recording has any."""
    if recording.bin_starts is None:
        return f"bins {listed(bins.tolist())}"
    return (
        f"{listed(recording.bin_starts[bins].round(3).tolist())} s (bins {listed(bins.tolist())})"
    )


def artefact_bins(counts: np.ndarray) -> np.ndarray:
    """Return the rare bins in which nearly all the units are on, or far more than ever else."""
    units = np.count_nonzero(counts.max(axis=0) > counts.min(axis=0))
    if units < LEAST_UNITS_FOR_ARTEFACTS:
        return np.zeros(0, int)
    hit = (counts > on_levels(counts)).sum(axis=1)
    median, busiest, busy = np.quantile(hit, [0.5, 0.99, 1 - MOST_ARTEFACTS])
    is_apart = hit - median > BEYOND_USUAL * max(busiest - median, 2)
    hits_all = (hit >= HIT_SHARE * units) & (busy < HIT_SHARE * units * 0.75)
    return np.flatnonzero(hits_all | (is_apart & (hit >= units / 3)))


def _limits(counts: np.ndarray) -> np.ndarray:
    """Return the least and the greatest value that is believed of each unit: 2 × units."""
    limits = np.empty((2, counts.shape[1]), np.float32)
    for unit, column in enumerate(counts.T):
        ordered = np.sort(column).astype(float)
        median = ordered[len(ordered) // 2]
        distances = np.sort(abs(ordered[ordered != median] - median))
        # A sparse unit has few values besides its median, and half of those are believed.
        rank = min(WILD_RANK, len(distances) // 2 + 1)
        reach = WILD_BEYOND * distances[-rank] if len(distances) else 0
        limits[:, unit] = median - reach, median + reach
    return np.nextafter(limits, np.array([[-np.inf], [np.inf]], np.float32))


def _are_rare(counts: np.ndarray) -> np.ndarray:
    """Return which units fire so seldom that one coincidence would correlate them strongly."""
    firing = (counts > counts.min(axis=0)).sum(axis=0)
    return (firing > 0) & (firing < LEAST_FIRING_BINS)


def _duplicates(correlations: np.ndarray) -> list[tuple[int, int]]:
    """Return the pairs of units that are much more like each other than like any third."""
    pairs = []
    for first, second in np.argwhere(np.triu(correlations, 1) > DUPLICATE_ABOVE).tolist():
        others = np.delete(correlations[first], [first, second])
        if others.max(initial=0) < OTHERS_BELOW * correlations[first, second]:
            pairs.append((first, second))
    return pairs


def slow_changes(counts: np.ndarray, block: int) -> np.ndarray | None:
    """Return the part of the counts that changes more slowly than a block, or None if none does.

    One unit's rate is too noisy to follow, so this looks for the combinations of units whose means
    in neighbouring blocks are alike. Assemblies, which come and go within a block, give none.
    """
    if (n_blocks := len(counts) // block) < LEAST_BLOCKS:
        return None
    edges = np.linspace(0, len(counts), n_blocks + 1).astype(int)
    means = np.add.reduceat(counts, edges[:-1], dtype=float) / np.diff(edges)[:, None]
    means -= means.mean(axis=0)
    # Scaled by the changes from block to block, to which drift adds little.
    noise = np.sqrt(np.square(np.diff(means, axis=0)).mean(axis=0) / 2)
    courses, sizes, axes = np.linalg.svd(means * inverse(noise), full_matrices=False)
    # Noise alone gives a course whose neighbouring values correlate by about 1 / √blocks.
    likeness = (courses[1:] * courses[:-1]).sum(axis=0)
    is_slow = (likeness > min(SLOW_DEVIATIONS / np.sqrt(n_blocks), 0.6)) & (sizes > 1e-6)
    if not is_slow.any():
        return None
    slow = (courses * sizes)[:, is_slow] @ axes[is_slow] * noise
    return np.repeat(slow.astype(np.float32), np.diff(edges), axis=0)
