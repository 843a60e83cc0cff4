"""What both methods do with counts, which are bins × units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

ON_SHARE = 0.15  # of bins, for a unit that is busy enough to leave a choice
MEMBER_SHARE = 0.25  # of the second closest member's correlation with the activity
CHANCE_DEVIATIONS = 4
LEAST_MEMBERS = 2


def binarised(counts: np.ndarray) -> np.ndarray:
    """Whether each unit fired, or, for one that fires in most bins, fired more than usual."""
    on = np.empty(counts.shape[::-1], bool)
    for row, column in zip(on, counts.T, strict=True):
        levels, bins = np.unique(column, return_counts=True)
        above = 1 - np.cumsum(bins[:-1]) / len(column)
        row[:] = column > levels[np.abs(np.log(above / ON_SHARE)).argmin() if above.size else 0]
    return on.T


def shifted(counts: np.ndarray, seed: int | np.random.Generator) -> np.ndarray:
    """Each unit rolled round in time by its own amount: rates and bursts stay, co-firing goes."""
    random, (n_bins, n_units) = np.random.default_rng(seed), counts.shape
    # Each has a slot of its own. Free draws would now and then leave two units nearly aligned.
    slots = random.permutation(n_units) + random.uniform(0, 0.5, n_units)
    shifts = (slots * n_bins / n_units).astype(int)
    return np.array([np.roll(each, by) for each, by in zip(counts.T, shifts, strict=True)]).T


@dataclass(frozen=True, eq=False)
class Scores:
    """Z-scored counts. A unit that never varies is all zeros, with a deviation of 0."""

    values: np.ndarray
    deviations: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray) -> "Scores":
        values = np.empty(counts.shape, np.float32)
        np.subtract(counts, counts.mean(axis=0, dtype=np.float64), out=values, casting="unsafe")
        squares = np.einsum("ij,ij->j", values, values, dtype=np.float64)
        deviations = np.sqrt(squares / len(values)) * (counts.max(axis=0) > counts.min(axis=0))
        values /= np.where(deviations > 0, deviations, np.inf).astype(np.float32)
        return cls(values, deviations)

    @cached_property
    def correlations(self) -> np.ndarray:
        return (self.values.T @ self.values).astype(float) / len(self.values)

    def slopes(self, activity: np.ndarray) -> np.ndarray:
        """Each unit's slope on each column of `activity`, none negative: assemblies × units.

        Regressing on all at once stops an assembly from taking in the members of one that it
        overlaps. Free slopes would cancel each other, in pairs, where activities are alike.
        """
        from scipy.optimize import nnls

        if not activity.shape[1]:
            return np.zeros((0, len(self.deviations)))
        centred = (activity - activity.mean(axis=0, dtype=np.float64)).astype(np.float32)
        basis, triangle = np.linalg.qr(centred)
        return np.column_stack([nnls(triangle, each)[0] for each in self.values.T @ basis])


def members_of(correlations: np.ndarray, n_bins: int) -> np.ndarray:
    """From each unit's correlation with each activity: assemblies × units."""
    # The closest member is no yardstick, because one busy unit can all but set the activity.
    second = np.sort(correlations, axis=1)[:, -2, None]
    return correlations >= np.maximum(MEMBER_SHARE * second, CHANCE_DEVIATIONS / np.sqrt(n_bins))
