"""What every question does with counts, which are bins × units, and how it reports progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np

from explorer.data.dataset import Dataset
from explorer.errors import UserError

Progress = Callable[[float], object]  # gets the share done, and may raise to stop the work
# The variance that chance allows comes from as many shifted copies as this much arithmetic buys.
LEAST_COPIES, MOST_COPIES, COPIES_WORK, CHANCE_DEVIATIONS = 50, 500, 4e10, 3
ON_SHARE = 0.15  # of bins, for a unit that is busy enough to leave a choice


def unseen(done: float) -> None:
    """Ignore a report of progress."""
    pass


@contextmanager
def progress_bar(is_shown: bool = True) -> Iterator[Progress]:
    if not is_shown:
        yield unseen
        return
    from tqdm.auto import tqdm

    with tqdm(total=100, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        yield lambda done: bar.update(int(100 * done) - bar.n)


def unit_names(recording: Dataset) -> np.ndarray:
    return np.array(recording.feature_names or range(recording.examples.shape[1]), dtype=str)


def checked_seed(random_state: object) -> int:
    if random_state is None:
        return int(np.random.default_rng().integers(2**32))
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    raise UserError(
        f"random_state must be None or a whole number from 0 to {2**32 - 1:,}, "
        f"not {random_state!r:.40}."
    )


def check_bins(recording: Dataset, least: int, question: str) -> None:
    """Raise a UserError if the recording has fewer than `least` bins.

    `question` goes into the message, and ends in a verb, as in "assemblies need".
    """
    n_bins, n_units = recording.examples.shape
    if n_bins < least:
        advice = "Use narrower bins or a longer recording."
        if not recording.bin_width and recording.labels is not None:
            advice = "If its rows are trials, count the spikes in bins of time instead."
        elif not recording.bin_width and n_units > n_bins:
            advice = "If its rows are the units, transpose it (transpose=True, or --transpose)."
        raise UserError(
            f"{recording.name} has {n_bins:,} bins of {n_units:,} units, and {question} at "
            f"least {least:,} bins. {advice}"
        )


def on_levels(counts: np.ndarray) -> np.ndarray:
    """Return the count above which each unit is on: 0, or more for one that fires in most bins."""
    chosen = np.empty(counts.shape[1], counts.dtype)
    for unit, column in enumerate(counts.T):
        levels, bins = np.unique(column, return_counts=True)
        above = 1 - np.cumsum(bins[:-1]) / len(column)
        chosen[unit] = levels[np.abs(np.log(above / ON_SHARE)).argmin() if above.size else 0]
    return chosen


def shifted(counts: np.ndarray, seed: int | np.random.Generator) -> np.ndarray:
    """Return the counts with each unit rolled round in time by its own random amount.

    Rates and bursts stay, and co-firing goes. The shift is quickest when each unit's bins lie
    together in memory (Fortran order).
    """
    random, (n_bins, n_units) = np.random.default_rng(seed), counts.shape
    # Each has a slot of its own. Free draws would now and then leave two units nearly aligned.
    slots = random.permutation(n_units) + random.uniform(0, 0.5, n_units)
    moved = np.empty((n_units, n_bins), counts.dtype)
    for row, unit, by in zip(moved, counts.T, (slots * n_bins / n_units).astype(int), strict=True):
        row[by:], row[:by] = unit[: n_bins - by], unit[n_bins - by :]
    return moved.T


@dataclass(frozen=True, eq=False)
class Scores:
    """Z-scored counts. A unit that never varies is all zeros, with a deviation of 0."""

    values: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray) -> "Scores":
        values = np.empty(counts.shape, np.float32, order="F")
        means = counts.mean(axis=0, dtype=np.float64)
        np.subtract(counts, means, out=values, casting="unsafe")
        squares = np.einsum("ij,ij->j", values, values, dtype=np.float64)
        deviations = np.sqrt(squares / len(values)) * (counts.max(axis=0) > counts.min(axis=0))
        values *= inverse(deviations).astype(np.float32)
        return cls(values, means, deviations)

    @cached_property
    def correlations(self) -> np.ndarray:
        return (self.values.T @ self.values).astype(float) / len(self.values)

    def principal_axes(
        self, random: np.random.Generator, progress: Progress = unseen
    ) -> tuple[np.ndarray, float]:
        """Return the axes that have more variance than shifted data's first, and that bound."""
        n_bins, n_units = self.values.shape
        affordable = int(COPIES_WORK / (n_bins * n_units * (n_units + 100)))
        largest = np.empty(np.clip(affordable, LEAST_COPIES, MOST_COPIES))
        for copy in range(len(largest)):
            moved = shifted(self.values, random)
            largest[copy] = np.linalg.eigvalsh(moved.T @ moved)[-1] / n_bins
            progress(copy / len(largest))
        bound = largest.mean() + CHANCE_DEVIATIONS * largest.std()
        variances, axes = np.linalg.eigh(self.correlations)
        return axes[:, variances > bound], float(bound)


def inverse(deviations: np.ndarray) -> np.ndarray:
    """Return one over each deviation, and 0 for a unit that never varies."""
    return 1 / np.where(deviations > 0, deviations, np.inf)
